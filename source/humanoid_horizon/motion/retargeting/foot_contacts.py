"""Detection of foot contacts in a source motion, and correction of its floor height, foot tilt and foot sliding.

``sole_offsets`` (2, 4, 3) are the result of :func:`~humanoid_horizon.motion.soles.compute_sole_offsets`, at the scale
of the motion. Lengths are in metres.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.spatial.transform import Rotation

from humanoid_horizon.motion.filters import (
    apply_low_pass,
    apply_smoothstep,
    compute_speed,
    find_true_spans,
    interpolate_gaps,
    normalize_vectors,
)
from humanoid_horizon.motion.retargeting.segments import FEET
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion
from humanoid_horizon.motion.soles import compute_slip, compute_sole_corners
from humanoid_horizon.utils.control_rate import CONTROL_HZ

MAX_CONTACT_SPEED = 0.35
"""In m/s. A foot near the floor is in contact if one of its corners is slower than this."""
MAX_CONTACT_HEIGHT = 0.05
FALLBACK_CONTACT_QUANTILE = 0.2
"""If no contact is detected, this fraction of the foot heights, the lowest, defines the floor."""
FLAT_SOLE_TOLERANCE = 0.02
"""The height difference between a sole's corners that halves its weight in the floor estimate."""
MAX_SLIP_CORRECTION = 0.04
"""At either end of one contact. Larger slip is assumed to be part of the motion."""

# Each of these is the interval of a smoothstep, as the value that gives 0 and the value that gives 1.
_SMALL_TILT_DEGREES = (20, 4)
_TOE_DOWN_SINE = (0, -0.05)
_LOW_HEEL_HEIGHT = (0.04, 0.015)
_SOLE_DOWN_DEGREES = (90, 60)


def compute_source_sole_corners(source: SourceMotion, sole_offsets: np.ndarray) -> np.ndarray:
    """Return the world positions (T, 2, 4, 3) of ``sole_offsets`` on the feet of ``source``."""
    return compute_sole_corners(source.pos[:, FEET], source.quat[:, FEET], sole_offsets)


def detect_foot_contacts(corners: np.ndarray) -> np.ndarray:
    """Return a mask (T, 2) of the feet that are stationary and near the lowest foot height within one second."""
    height = corners[..., 2].min(axis=2)
    # Human toes bend, so the tip of a rigid foot in the same pose penetrates the floor. Its center does not.
    floor_height = minimum_filter1d(corners[..., 2].mean(axis=2).min(axis=1), 2 * CONTROL_HZ)
    is_stationary = compute_speed(corners).min(axis=2) < MAX_CONTACT_SPEED
    return is_stationary & (height < floor_height[:, None] + MAX_CONTACT_HEIGHT)


def align_with_floor(source: SourceMotion, sole_offsets: np.ndarray) -> SourceMotion:
    """Return ``source`` with its floor at z = 0 in every frame, even if the captured floor slopes or drifts."""
    corners = compute_source_sole_corners(source, sole_offsets)
    height, in_contact = corners[..., 2].min(axis=2), detect_foot_contacts(corners)
    if not in_contact.any():  # As on a treadmill, or in an airborne motion.
        in_contact = height <= np.quantile(height, FALLBACK_CONTACT_QUANTILE)
    # A flat foot gives the most accurate estimate of the floor height.
    weights = in_contact / (1 + (np.ptp(corners[..., 2], axis=2) / FLAT_SOLE_TOLERANCE) ** 2)
    weight_sum = gaussian_filter1d(weights.sum(axis=1), CONTROL_HZ / 2)
    height_sum = gaussian_filter1d((weights * height).sum(axis=1), CONTROL_HZ / 2)
    floor_height = interpolate_gaps(height_sum / np.maximum(weight_sum, 1e-9), weight_sum > 1e-4)
    return replace(source, pos=source.pos - floor_height[:, None, None] * [0, 0, 1])


def _level_foot(foot: Rotation, heel_height: np.ndarray, in_contact: np.ndarray) -> Rotation:
    """Return the orientations ``foot``, made level while ``in_contact`` unless the foot rolls over its heel or toe.

    ``heel_height`` (T,) is the height that the sole would have if it were level. A foot that pitches forward while
    that height stays low is level too: markers on a shoe produce this pitch in a squat.
    """
    up = foot.apply([0, 0, 1])
    tilt = np.arccos(np.clip(up[:, 2], -1, 1))
    heel_down = apply_smoothstep(foot.apply([1, 0, 0])[:, 2], *_TOE_DOWN_SINE)
    heel_down *= apply_smoothstep(heel_height, *_LOW_HEEL_HEIGHT)
    # In kneeling the ankle is low too, but the sole faces up.
    heel_down *= apply_smoothstep(np.degrees(tilt), *_SOLE_DOWN_DEGREES)
    nearly_level = apply_smoothstep(np.degrees(tilt), *_SMALL_TILT_DEGREES)
    fraction = gaussian_filter1d(in_contact * 1.0, 1.0) * np.maximum(nearly_level, heel_down)
    return Rotation.from_rotvec(normalize_vectors(np.cross(up, [0, 0, 1])) * (fraction * tilt)[:, None]) * foot


def plant_feet(source: SourceMotion, sole_offsets: np.ndarray) -> SourceMotion:
    """Return ``source``, whose floor is at z = 0, with no sliding of feet in contact and no floor penetration."""
    contacts = detect_foot_contacts(compute_source_sole_corners(source, sole_offsets))
    pos, quat = source.pos.copy(), source.quat.copy()
    for side, foot in enumerate(FEET):
        heel_height = pos[:, foot, 2] + sole_offsets[side, 0, 2]
        quat[:, foot] = _level_foot(source.get_rotation(foot), heel_height, contacts[:, side]).as_quat()
    corners = compute_sole_corners(pos[:, FEET], quat[:, FEET], sole_offsets)
    drift = np.cumsum(compute_slip(corners), axis=0)
    for side, foot in enumerate(FEET):
        in_contact, height = contacts[:, side], corners[:, side, :, 2].min(axis=1)
        for span in find_true_spans(in_contact):
            drift[span, side] -= drift[span, side].mean(axis=0)
        correction = np.clip(drift[:, side], -MAX_SLIP_CORRECTION, MAX_SLIP_CORRECTION)
        pos[:, foot, :2] -= apply_low_pass(interpolate_gaps(correction, in_contact))
        pos[:, foot, 2] -= np.minimum(interpolate_gaps(height, in_contact), height)
    return replace(source, pos=pos, quat=quat)
