"""Conversion of a motion file in any supported format to a clip."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.archive import read_motion_archive
from humanoid_horizon.motion.clip import Clip, parse_clip, resample_clip, slice_clip
from humanoid_horizon.motion.retargeting.bvh import read_bvh
from humanoid_horizon.motion.retargeting.calibration import convert_bvh
from humanoid_horizon.motion.retargeting.grasp_detection import add_object, detect_held_frames
from humanoid_horizon.motion.retargeting.isaaclab_amp import convert_amp_clip
from humanoid_horizon.motion.retargeting.retarget import RetargetingError, retarget_motion
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion
from humanoid_horizon.motion.retargeting.target_robot import TargetRobot
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.utils.control_rate import CONTROL_HZ

SUFFIXES = (".bvh", ".npz")


@dataclass(frozen=True)
class ImportOptions:
    """The target robot, and overrides of what the importer detects in a file."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    """Joint names for some of ``joint_mapping.ROLES``."""
    up_axis: str | None = None
    """A key of ``calibration.UP_AXES``."""
    held_spans: tuple[slice, ...] | None = None
    """The frames in which an object is held, as indices into the untrimmed clip."""
    frames: slice = slice(0, None)
    """The frames to keep, as indices into the untrimmed clip."""
    robot: RobotSpec = HUMANOID


class ImportResult(NamedTuple):
    """The result of importing one file."""

    clip: Clip
    error: RetargetingError | None
    """None if the source is a clip file, which needs no retargeting."""
    first_frame: int
    """The index of the clip's first frame in the untrimmed clip."""
    dropped_frame_count: int
    """The number of source frames of a leading calibration pose."""


def _build_held_mask(path: Path, spans: tuple[slice, ...], frame_count: int) -> np.ndarray:
    is_held = np.zeros(frame_count, bool)
    for span in spans:
        if span.stop is not None and span.stop > frame_count:
            raise InputError(f"{path}: --held names frame {span.stop - 1}, but the clip's last is {frame_count - 1}")
        is_held[span] = True
    return is_held


def _read_source(path: Path, options: ImportOptions) -> SourceMotion | Clip:
    """Read the motion in ``path`` at the control rate."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: is neither .bvh nor .npz. Export the motion as BVH")
    try:
        if path.suffix.lower() == ".bvh":
            return convert_bvh(read_bvh(path), options.mapping, options.up_axis)
        arrays = read_motion_archive(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if "format" in arrays:
        return resample_clip(parse_clip(path, arrays, options.robot), CONTROL_HZ)
    return convert_amp_clip(path, arrays)


def import_motion(path: Path, options: ImportOptions | None = None) -> ImportResult:
    """Convert the motion in ``path`` to a clip at the control rate. Carries are detected before trimming."""
    options = options or ImportOptions()
    source = _read_source(path, options)
    frame_count = source.frame_count
    frames = range(frame_count)[options.frames]
    if len(frames) < min(2, frame_count):
        raise InputError(f"{path}: --frames selects {len(frames)} of the frames 0:{frame_count - 1}; a clip needs 2")
    is_held = None if options.held_spans is None else _build_held_mask(path, options.held_spans, frame_count)
    if isinstance(source, Clip):
        clip = source if is_held is None else add_object(source, is_held, TargetRobot(options.robot))
        return ImportResult(slice_clip(clip, options.frames), None, frames.start, 0)
    target = TargetRobot(options.robot)
    if is_held is None:
        is_held = detect_held_frames(source, target)
    clip, error = retarget_motion(path.stem, source.select_frames(options.frames), target)
    clip = add_object(clip, is_held[options.frames], target)
    return ImportResult(clip, error, frames.start, source.dropped_frame_count)
