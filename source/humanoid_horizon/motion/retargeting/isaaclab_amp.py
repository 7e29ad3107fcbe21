"""Conversion of the AMP clips of Isaac Lab's 28-DoF humanoid to a source motion."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.file_limits import check_motion_length
from humanoid_horizon.motion.retargeting.segments import FEET, HIPS, KNEES, SEGMENT_NAMES
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion, build_source_motion, compute_reference_scale
from humanoid_horizon.utils.npz import read_float_array, read_quaternions, require_keys


def convert_amp_clip(path: Path, arrays: Mapping[str, np.ndarray]) -> SourceMotion:
    """Return the motion in the ``arrays`` of the file at ``path``.

    The file's bodies have the names and axes of the segments. Its joint angles are ignored, because its hinges differ
    from those of the target robot.
    """
    require_keys(path, arrays, ("fps", "body_names", "body_positions", "body_rotations"), "an Isaac Lab AMP clip")
    body_names = [str(name) for name in arrays["body_names"].ravel()]
    if missing := [name for name in SEGMENT_NAMES if name not in body_names]:
        raise InputError(
            f"{path}: is for another robot than Isaac Lab's 28-DoF humanoid: it has no {', '.join(missing)}"
        )
    frame_count, fps = len(np.atleast_1d(arrays["body_positions"])), float(read_float_array(path, arrays, "fps", ()))
    check_motion_length(path, frame_count, fps)
    body_indices = [body_names.index(name) for name in SEGMENT_NAMES]
    pos = read_float_array(path, arrays, "body_positions", (frame_count, len(body_names), 3))[:, body_indices]
    quat_wxyz = read_quaternions(path, arrays, "body_rotations", (frame_count, len(body_names)))[:, body_indices]
    scale = compute_reference_scale(path, pos[:, HIPS], pos[:, KNEES], pos[:, FEET])
    return build_source_motion(path, scale * pos, np.roll(quat_wxyz, -1, axis=-1), fps)
