"""Detection of the T-pose, or another calibration pose, that precedes the motion in many files."""

import numpy as np

from humanoid_horizon.motion.filters import normalize_vectors
from humanoid_horizon.motion.retargeting.segments import ELBOWS, FEET, HANDS, SHOULDERS

_ARMS = np.transpose([SHOULDERS, ELBOWS, HANDS])
"""(2, 3): the segment indices of the right and the left arm."""

T_POSE_TOLERANCE = np.radians(25)
"""The maximum angle between each arm segment and the shoulder axis in a T-pose."""
MAX_TRANSITION_SECONDS = 1.5
TRANSITION_ANGLE = np.radians(60)
"""The mean deviation of the arms from the T-pose below which the transition may still be in progress."""
MAX_FOOT_DISPLACEMENT = 0.15
"""In metres. A foot that is farther from its initial position has taken a step."""
MAX_STEPPING_SECONDS = 0.5
"""A T-pose that lasts longer than this after a step is part of the motion."""
MAX_SEGMENT_SPEED, MAX_SEGMENT_STEP = 8.0, 0.15
"""In m/s and in metres per frame. A first frame is discontinuous if a segment exceeds its usual speed by either."""


def _count_leading_true(mask: np.ndarray) -> int:
    return int(np.append(mask, False).argmin())


def _count_t_pose_frames(pos: np.ndarray, fps: float) -> int:
    """Return the length of a leading T-pose and of the transition from it, or 0 if the arms never leave it."""
    arms = pos[:, _ARMS]
    outward = normalize_vectors(arms[:, :, 0] - arms[:, ::-1, 0])
    directions = normalize_vectors(np.diff(arms, axis=2))
    angles = np.arccos(np.clip(np.vecdot(directions, outward[:, :, None]), -1, 1))
    t_pose_count = _count_leading_true(angles.max(axis=(1, 2)) < T_POSE_TOLERANCE)
    foot_displacement = np.linalg.norm(pos[:t_pose_count, FEET] - pos[0, FEET], axis=-1).max(axis=1)
    stepping_frame_count = np.count_nonzero(foot_displacement > MAX_FOOT_DISPLACEMENT)
    if t_pose_count in (0, len(pos)) or stepping_frame_count > MAX_STEPPING_SECONDS * fps:
        return 0
    # The transition ends when the arms are far from the T-pose and have nearly stopped moving away from it.
    deviation = angles[t_pose_count - 1 : t_pose_count + round(MAX_TRANSITION_SECONDS * fps)].mean(axis=(1, 2))
    rate = np.diff(deviation)
    is_near = deviation[:-1] < min(TRANSITION_ANGLE, 0.8 * deviation.max())
    return t_pose_count + _count_leading_true((is_near | (rate > 0.1 * np.maximum.accumulate(rate)))[1:])


def _count_discontinuous_frames(pos: np.ndarray, fps: float) -> int:
    """Return how many leading frames move implausibly fast, as in a jump or a short blend from any rest pose."""
    steps = np.linalg.norm(np.diff(pos[: max(3, round(fps))], axis=0), axis=-1).max(axis=-1)
    if len(steps) < 2:
        return 0
    typical_step = np.median(steps[1:])
    if steps[0] <= min(MAX_SEGMENT_STEP, MAX_SEGMENT_SPEED / fps) + 4 * typical_step:
        return 0
    return _count_leading_true(steps > 0.1 * steps[0] + 2 * typical_step)


def count_calibration_frames(pos: np.ndarray, fps: float) -> int:
    """Return the number of frames of the segment positions ``pos`` (T, 15, 3), in metres, that precede the motion."""
    return max(_count_t_pose_frames(pos, fps), _count_discontinuous_frames(pos, fps))
