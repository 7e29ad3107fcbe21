"""Inference of a carried object, which motion capture seldom records, from the motion of the hands.

Lengths are in metres, at the scale of ``REFERENCE_LEG_LENGTH``.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from scipy import ndimage

from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.filters import find_true_spans, normalize_vectors
from humanoid_horizon.motion.retargeting.foot_contacts import align_with_floor
from humanoid_horizon.motion.retargeting.segments import ELBOWS, HANDS, PELVIS, SHOULDERS, TORSO
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion
from humanoid_horizon.motion.retargeting.target_robot import TargetRobot
from humanoid_horizon.motion.soles import compute_sole_offsets
from humanoid_horizon.utils.control_rate import CONTROL_HZ

OBJECT_OFFSET = 0.12
"""The distance along the forearms from the wrists to the object's center."""
MIN_GRASP_WIDTH, MAX_GRASP_WIDTH = 0.17, 0.75
"""The range of the distance between the wrists. Clasped hands are closer."""
MIN_CARRY_HEIGHT = 0.7
"""The minimum height of a carried object."""
MIN_PELVIS_HEIGHT = 0.6
"""A lower pelvis indicates sitting, kneeling or squatting."""
CARRY_FRAMES = CONTROL_HZ // 2
"""The minimum duration of the carrying posture."""
MAX_CARRY_WIDTH_CHANGE = 0.09
"""A rigid object keeps the distance between the wrists within this range for ``CARRY_FRAMES``."""
MAX_GRASP_WIDTH_CHANGE = 0.13
"""The maximum difference between that distance in a grasp or a release and in the carry."""
MIN_FORWARD_OFFSET = 0.13
"""The minimum distance of the object ahead of the pelvis."""
MIN_PRESSED_FORWARD_OFFSET, MIN_PRESSED_FOREARM_COSINE = 0.05, 0.5
"""A smaller distance suffices if the forearms point forward, as with an object pressed to the abdomen."""
MIN_GRASP_LATERAL_FRACTION, MIN_CARRY_LATERAL_FRACTION = 0.75, 0.85
"""The lateral component of the vector between the wrists, divided by its length."""
GRASP_GAP_FRAMES = 5
"""Shorter interruptions of the grasp posture are ignored."""
MIN_FOREARM_ELEVATION = np.radians(-55)
"""Below this angle to the horizontal, the arms hang."""
GUARD_FOREARM_ELEVATION, GUARD_ELBOW_FLEXION, MAX_GUARD_HEIGHT = np.radians(25), np.radians(75), 0.35
"""A boxing guard exceeds both angles, and its hands are less than this height above the shoulders."""
REGULAR_SWING_SPEED, REGULAR_SWING_CORRELATION = 0.15, 0.9
"""A counter-swing of the arms excludes a carry if it exceeds both this speed, in m/s, and this correlation."""
INDEPENDENT_SWING_SPEED = 0.35
"""In m/s: the counter-swing speed that excludes a carry at any correlation."""
PUNCH_SPEED = 2.5
"""In m/s: a relative speed of the hands that is too high for a grasp or a release."""
REACH_HEIGHT, REACH_DISTANCE = 0.55, 0.1
"""A reach takes one wrist below this height, or both wrists this far ahead of their position in the carry."""
REACH_FRAMES = 3 * CONTROL_HZ // 2
"""The interval before the carrying posture that is searched for a reach."""
TRANSPORT_DISTANCE = 1.0
"""Walking this far in the carrying posture is evidence of an object even without a reach."""


@dataclass(frozen=True)
class _HandFeatures:
    """Per-frame measurements of the hands, each of shape (T,)."""

    width: np.ndarray
    """The distance between the wrists."""
    lowest_height: np.ndarray
    """The height of the lower wrist."""
    extension: np.ndarray
    """The distance of the rear wrist ahead of the pelvis."""
    reach: np.ndarray
    """How far forward and down the point between the hands is. It peaks at a grasp and at a release."""
    is_grasping: np.ndarray
    """The hands are side by side, in front of the body or overhead."""
    is_carrying: np.ndarray
    """They also move as one rigid body, with the forearms in a posture that supports a payload."""
    is_independent: np.ndarray
    """The arms swing in opposition, or one of them strikes."""

    def select_frames(self, frames: slice) -> "_HandFeatures":
        """Return the features of ``frames``, which may have a negative step."""
        return _HandFeatures(**{name: values[frames] for name, values in vars(self).items()})


class _Onset(Enum):
    """What precedes a carry or, in reversed time, what follows it."""

    CLIP_BOUNDARY = auto()
    REACH = auto()
    INDEPENDENT_ARMS = auto()
    UNKNOWN = auto()


def _compute_object_center(pos: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """Return the center (T, 3) of a held object, for segment positions ``pos`` at ``scale`` times the reference."""
    return (pos[:, HANDS] + scale * OBJECT_OFFSET * normalize_vectors(pos[:, HANDS] - pos[:, ELBOWS])).mean(axis=1)


def _measure_counter_swing(velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the speed (T,) of the arms' counter-swing, and its regularity (T,) as a correlation coefficient.

    ``velocity`` (T, 3) is that of the left wrist relative to the right, in the torso frame. In a swing about the
    shoulders the hand that moves forward also rises, so the x and z components are correlated. The yaw and the roll
    of a carried object change each of them independently.
    """
    forward, up = velocity[:, 0], velocity[:, 2]
    products = np.stack([forward * up, forward**2, up**2])
    covariance, *variances = np.maximum(ndimage.uniform_filter1d(products, CONTROL_HZ, axis=1), 0)
    return np.sqrt(covariance), covariance / np.sqrt(np.prod(variances, axis=0) + 1e-12)


def _compute_hand_features(source: SourceMotion) -> _HandFeatures:
    """Compute the features of a ``source`` whose floor is at z = 0."""
    pos = source.pos
    left = normalize_vectors((pos[:, SHOULDERS[1]] - pos[:, SHOULDERS[0]]) * [1, 1, 0])
    forward = np.cross(left, [0, 0, 1])
    center, separation = _compute_object_center(pos), pos[:, HANDS[1]] - pos[:, HANDS[0]]
    forward_offset, height = np.vecdot(center - pos[:, PELVIS], forward), center[:, 2]
    above_shoulders = height - pos[:, SHOULDERS, 2].mean(axis=1)
    width, lateral_width = np.linalg.norm(separation, axis=1), np.vecdot(separation, left)

    velocity = np.gradient(source.get_rotation(TORSO).apply(separation, inverse=True), axis=0) * CONTROL_HZ
    swing_speed, swing_correlation = _measure_counter_swing(velocity)
    is_punching = np.linalg.norm(velocity, axis=1) > PUNCH_SPEED
    is_independent = (swing_speed > INDEPENDENT_SWING_SPEED) | is_punching
    is_regular_swing = (swing_speed > REGULAR_SWING_SPEED) & (swing_correlation > REGULAR_SWING_CORRELATION)
    is_swinging = is_independent | is_regular_swing

    forearms = normalize_vectors(pos[:, HANDS] - pos[:, ELBOWS])
    points_forward = np.vecdot(forearms, forward[:, None]).min(axis=1) > MIN_PRESSED_FOREARM_COSINE
    is_pressed = points_forward & (forward_offset > MIN_PRESSED_FORWARD_OFFSET)
    is_in_front = is_pressed | (forward_offset > MIN_FORWARD_OFFSET)
    is_grasping = (is_in_front | (above_shoulders > 0)) & (lateral_width > MIN_GRASP_LATERAL_FRACTION * width)
    is_grasping &= (width > MIN_GRASP_WIDTH) & (width < MAX_GRASP_WIDTH)
    is_grasping |= ndimage.binary_closing(is_grasping, np.ones(GRASP_GAP_FRAMES))
    is_grasping &= ~is_punching

    elevation = np.arcsin(np.clip(forearms[..., 2], -1, 1)).mean(axis=1)
    upper_arms = normalize_vectors(pos[:, ELBOWS] - pos[:, SHOULDERS])
    is_flexed = np.vecdot(forearms, upper_arms).mean(axis=1) < np.cos(GUARD_ELBOW_FLEXION)
    is_guard = is_flexed & (elevation > GUARD_FOREARM_ELEVATION) & (above_shoulders < MAX_GUARD_HEIGHT)
    is_supporting = (elevation > MIN_FOREARM_ELEVATION) & (height > MIN_CARRY_HEIGHT) & ~is_guard
    is_supporting &= pos[:, PELVIS, 2] > MIN_PELVIS_HEIGHT
    is_level = ndimage.uniform_filter1d(lateral_width - MIN_CARRY_LATERAL_FRACTION * width, CARRY_FRAMES) > 0
    is_rigid = ndimage.morphological_gradient(width, CARRY_FRAMES) < MAX_CARRY_WIDTH_CHANGE
    is_carrying = is_grasping & is_supporting & is_level & is_rigid & ~is_swinging
    return _HandFeatures(
        width=width,
        lowest_height=pos[:, HANDS, 2].min(axis=1),
        extension=np.vecdot(pos[:, HANDS] - pos[:, [PELVIS]], forward[:, None]).min(axis=1),
        reach=forward_offset + np.maximum(MIN_CARRY_HEIGHT - height, 0),
        is_grasping=is_grasping,
        is_carrying=ndimage.binary_opening(is_carrying, np.ones(CARRY_FRAMES)),
        is_independent=is_independent,
    )


def _find_grasp(features: _HandFeatures, span: slice) -> tuple[int, _Onset]:
    """Return the first frame in which the object is held, and what precedes it.

    ``span`` is a span of grasping frames that contains a carry. On time-reversed arguments, this finds the release.
    """
    carry_frames = span.start + np.flatnonzero(features.is_carrying[span])
    first, middle = int(carry_frames[0]), int(carry_frames[len(carry_frames) // 2])
    width_differs = np.abs(features.width[span.start : first] - features.width[first]) > MAX_GRASP_WIDTH_CHANGE
    start = span.start + int(np.flatnonzero(width_differs).max(initial=-1)) + 1
    stop = min(first + CONTROL_HZ, middle + 1)
    grasp = start + int(features.reach[start:stop].argmax())
    approach = features.select_frames(slice(max(0, min(grasp, first - REACH_FRAMES)), stop))
    carry_extension = np.quantile(features.extension[carry_frames], 0.25)
    if first == 0:
        return 0, _Onset.CLIP_BOUNDARY
    if approach.lowest_height.min() < REACH_HEIGHT or features.extension[grasp] > carry_extension + REACH_DISTANCE:
        return grasp, _Onset.REACH
    if features.is_independent[max(0, first - CONTROL_HZ) : first].any():
        return first, _Onset.INDEPENDENT_ARMS
    return (0, _Onset.CLIP_BOUNDARY) if start == 0 and first < CARRY_FRAMES else (first, _Onset.UNKNOWN)


def detect_held_frames(source: SourceMotion, target: TargetRobot) -> np.ndarray:
    """Return a mask (T,) of the frames in which both hands hold an object, from the grasp to the release.

    Empty hands can have the carrying posture too. So a carry also needs a reach at one end, or transport, or to fill
    the clip. One that adjoins or contains an arm swing or a punch needs both a reach and transport.
    """
    sole_offsets = compute_sole_offsets(target.robot) / target.scale
    features, frame_count = _compute_hand_features(align_with_floor(source, sole_offsets)), source.frame_count
    reversed_features = features.select_frames(slice(None, None, -1))
    held_mask = np.zeros(frame_count, bool)
    for span in find_true_spans(features.is_grasping):
        if not features.is_carrying[span].any():
            continue
        grasp, before = _find_grasp(features, span)
        release, after = _find_grasp(reversed_features, slice(frame_count - span.stop, frame_count - span.start))
        carry_frames = span.start + np.flatnonzero(features.is_carrying[span])
        is_transport = math.hypot(*np.ptp(source.pos[carry_frames, PELVIS, :2], axis=0)) > TRANSPORT_DISTANCE
        onsets = {before, after}
        is_interrupted = features.is_independent[carry_frames[0] : carry_frames[-1]].any()
        if is_interrupted or _Onset.INDEPENDENT_ARMS in onsets:
            is_held = _Onset.REACH in onsets and is_transport
        else:
            is_held = _Onset.REACH in onsets or is_transport or onsets == {_Onset.CLIP_BOUNDARY}
        held_mask[grasp : frame_count - release] = is_held
    return held_mask


def add_object(clip: Clip, is_held: np.ndarray, target: TargetRobot) -> Clip:
    """Return ``clip`` with an object between the hands where ``is_held`` (T,) is true.

    In every other frame the object is at its position in the nearest held frame.
    """
    object_pos = np.zeros((clip.frame_count, 3))
    if is_held.any():
        (nearest_held,) = ndimage.distance_transform_edt(~is_held, return_distances=False, return_indices=True)
        link_pos, _ = clip.compute_link_poses()
        object_pos = _compute_object_center(link_pos[:, target.segment_links], target.scale)[nearest_held]
    return replace(clip, object_pos=object_pos, object_held=is_held)
