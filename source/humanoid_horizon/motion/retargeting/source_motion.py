"""The skeleton-independent motion that each file reader produces and the retargeter consumes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.clip import compute_sample_indices
from humanoid_horizon.motion.filters import apply_low_pass, normalize_vectors, remove_sign_flips
from humanoid_horizon.motion.retargeting.calibration_pose import count_calibration_frames
from humanoid_horizon.motion.retargeting.segments import PELVIS, REFERENCE_LEG_LENGTH, SEGMENT_COUNT
from humanoid_horizon.utils.control_rate import CONTROL_HZ
from humanoid_horizon.utils.math_numpy import compute_yaw, make_yaw_quat


@dataclass(frozen=True, eq=False)
class SourceMotion:
    """The world poses of the body segments at the control rate. The z axis is up; the floor may be at any height."""

    pos: np.ndarray
    """(T, 15, 3), in the order of ``SEGMENT_NAMES``."""
    quat: np.ndarray
    """(T, 15, 4), xyzw."""
    dropped_frame_count: int = 0
    """The number of source frames of a leading calibration pose, which ``pos`` and ``quat`` omit."""

    @property
    def frame_count(self) -> int:
        return len(self.pos)

    def get_rotation(self, segment: int) -> Rotation:
        """Return the T orientations of the segment with the index ``segment``."""
        return Rotation.from_quat(self.quat[:, segment])

    def select_frames(self, frames: slice) -> "SourceMotion":
        """Return the motion in ``frames``."""
        return replace(self, pos=self.pos[frames], quat=self.quat[frames])

    def move_to_origin(self) -> "SourceMotion":
        """Return the motion translated and rotated so that the pelvis starts above the origin with zero yaw."""
        rotation = Rotation.from_quat(make_yaw_quat(-compute_yaw(self.quat[0, PELVIS])))
        pos = (self.pos - self.pos[0, PELVIS] * [1, 1, 0]) @ rotation.as_matrix().T
        quats = [(rotation * self.get_rotation(segment)).as_quat() for segment in range(SEGMENT_COUNT)]
        return replace(self, pos=pos, quat=np.stack(quats, axis=1))


def compute_reference_scale(path: Path, hip: np.ndarray, knee: np.ndarray, ankle: np.ndarray) -> float:
    """Return the factor that scales the joint positions (..., 3), in any unit, to ``REFERENCE_LEG_LENGTH``."""
    length = np.median(np.linalg.norm(knee - hip, axis=-1) + np.linalg.norm(ankle - knee, axis=-1))
    if length < 1e-9:
        raise InputError(f"{path}: the legs have no length: the hip, knee and ankle joints coincide")
    return REFERENCE_LEG_LENGTH / float(length)


def build_source_motion(path: Path, pos: np.ndarray, quat: np.ndarray, fps: float) -> SourceMotion:
    """Drop a leading calibration pose from segment poses at ``fps``, low-pass filter them, and resample them."""
    dropped_frame_count = count_calibration_frames(pos, fps)
    pos, quat = pos[dropped_frame_count:], quat[dropped_frame_count:]
    sample_indices = compute_sample_indices(len(pos), fps, CONTROL_HZ)
    if len(sample_indices) < 2:
        scope = f" after its {dropped_frame_count} frame(s) of calibration pose" if dropped_frame_count else ""
        raise InputError(f"{path}: lasts less than 1/{CONTROL_HZ} s{scope}, the minimum duration")

    def resample_trajectory(trajectory: np.ndarray) -> np.ndarray:
        degree = min(3, len(trajectory) - 1)
        return make_interp_spline(np.arange(len(trajectory)), apply_low_pass(trajectory, fps), k=degree)(sample_indices)

    segments = range(SEGMENT_COUNT)
    positions = [resample_trajectory(pos[:, segment]) for segment in segments]
    quats = [normalize_vectors(resample_trajectory(remove_sign_flips(quat[:, segment]))) for segment in segments]
    return SourceMotion(np.stack(positions, axis=1), np.stack(quats, axis=1), dropped_frame_count)
