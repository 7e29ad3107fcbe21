"""A reference motion of a robot, and its file format."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.archive import read_motion_archive
from humanoid_horizon.motion.file_limits import check_motion_length
from humanoid_horizon.robot.body import DEFAULT_ROBOT_NAME, HUMANOID
from humanoid_horizon.robot.kinematics import compute_forward_kinematics
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.utils.npz import read_float_array, read_quaternions, require_keys, write_archive

FORMAT = "humanoid-horizon/clip"
VERSION = 1
_METADATA_KEYS = ("format", "version", "name", "fps", "joint_names")
_TRAJECTORY_KEYS = ("root_pos", "root_quat", "joint_pos", "object_pos", "object_held")
_CHECKSUM_KEY = "import_checksum"


@dataclass(frozen=True, eq=False)
class Clip:
    """T poses of ``robot`` at a fixed frame rate, in metres and radians. The z axis is up and the floor is at z = 0."""

    name: str
    fps: float
    root_pos: np.ndarray
    """(T, 3)."""
    root_quat: np.ndarray
    """(T, 4), xyzw."""
    joint_pos: np.ndarray
    """(T, J), in the order of ``robot.joint_names``."""
    object_pos: np.ndarray
    """(T, 3): the center of the carried object, which is stationary while not held. Zero if the clip has none."""
    object_held: np.ndarray
    """(T,) bool: whether both hands hold the object."""
    robot: RobotSpec = HUMANOID

    @property
    def frame_count(self) -> int:
        return len(self.root_pos)

    @property
    def duration(self) -> float:
        """The time from the first frame to the last, in seconds."""
        return (self.frame_count - 1) / self.fps

    def compute_link_poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the world positions (T, L, 3) and xyzw quaternions (T, L, 4) of the robot's links."""
        return compute_forward_kinematics(self.root_pos, self.root_quat, self.joint_pos, self.robot)


def _compute_checksum(arrays: Mapping[str, np.ndarray]) -> str:
    """Return the SHA-256 of all ``arrays`` of a clip file except the checksum itself."""
    digest = hashlib.sha256()
    for key in sorted(arrays.keys() - {_CHECKSUM_KEY}):
        digest.update(np.asarray(arrays[key]).tobytes())
    return digest.hexdigest()


def is_unmodified_import(arrays: Mapping[str, np.ndarray]) -> bool:
    """Return whether ``arrays`` are a clip as ``motion import`` wrote it. Version 0.4 clips have no checksum."""
    if _CHECKSUM_KEY not in arrays:
        return str(arrays.get("format")) == FORMAT and arrays.keys() == {*_METADATA_KEYS, *_TRAJECTORY_KEYS}
    return str(arrays[_CHECKSUM_KEY]) == _compute_checksum(arrays)


def save_clip(clip: Clip, path: str | Path, *, is_import: bool = False) -> None:
    """Write ``clip`` atomically to exactly ``path``. ``is_import`` allows a later ``motion import`` to replace it."""
    arrays = {key: getattr(clip, key).astype(bool if key == "object_held" else np.float32) for key in _TRAJECTORY_KEYS}
    arrays |= dict(format=FORMAT, version=VERSION, name=clip.name, fps=float(clip.fps))
    arrays |= dict(robot=clip.robot.name, joint_names=clip.robot.joint_names)
    arrays[_CHECKSUM_KEY] = _compute_checksum(arrays) if is_import else ""
    write_archive(path, arrays)


def load_clip(path: str | Path, robot: RobotSpec = HUMANOID) -> Clip:
    """Read a file that ``save_clip`` wrote. Raise ``InputError`` if it is invalid or not a clip of ``robot``."""
    return parse_clip(Path(path), read_motion_archive(Path(path)), robot)


def _check_robot(path: Path, arrays: Mapping[str, np.ndarray], robot: RobotSpec) -> None:
    """Raise ``InputError`` unless the robot name and the joint names in ``arrays`` are those of ``robot``."""
    stored_name = str(arrays.get("robot", DEFAULT_ROBOT_NAME))
    joint_names = tuple(map(str, arrays["joint_names"].ravel()))
    if joint_names != robot.joint_names:
        differences = ", ".join(sorted(set(joint_names) ^ set(robot.joint_names))) or "their order"
        cause = f"the joints differ in {differences}"
    elif stored_name != robot.name:
        cause = f"it names the robot {stored_name!r}"
    else:
        return
    raise InputError(f"{path}: is for another robot than {robot.name!r}: {cause}. Import its source for this robot")


def parse_clip(path: Path, arrays: Mapping[str, np.ndarray], robot: RobotSpec) -> Clip:
    """Validate the ``arrays`` of the file at ``path``, and return them as a clip of ``robot``."""
    if str(arrays.get("format")) != FORMAT or "version" not in arrays:
        raise InputError(f"{path}: is not a clip file. Convert it with `humanoid-horizon motion import`")
    if (version := read_float_array(path, arrays, "version", ())) > VERSION:
        raise InputError(
            f"{path}: has clip format {version:g}, from a newer version of humanoid-horizon; this one reads {VERSION}"
        )
    require_keys(path, arrays, _METADATA_KEYS + _TRAJECTORY_KEYS, "a complete clip file")
    _check_robot(path, arrays, robot)
    frame_count, fps = arrays["object_held"].size, float(read_float_array(path, arrays, "fps", ()))
    check_motion_length(path, frame_count, fps)
    return Clip(
        name=str(arrays["name"]),
        fps=fps,
        root_pos=read_float_array(path, arrays, "root_pos", (frame_count, 3)),
        root_quat=read_quaternions(path, arrays, "root_quat", (frame_count,)),
        joint_pos=read_float_array(path, arrays, "joint_pos", (frame_count, robot.joint_count)),
        object_pos=read_float_array(path, arrays, "object_pos", (frame_count, 3)),
        object_held=read_float_array(path, arrays, "object_held", (frame_count,)).astype(bool),
        robot=robot,
    )


def slice_clip(clip: Clip, frames: slice) -> Clip:
    """Return the ``frames`` of ``clip``."""
    return replace(clip, **{key: getattr(clip, key)[frames] for key in _TRAJECTORY_KEYS})


def compute_sample_indices(frame_count: int, fps: float, target_fps: float) -> np.ndarray:
    """Return the fractional index of each frame at ``target_fps`` in a motion of ``frame_count`` frames at ``fps``."""
    step = fps / target_fps
    return np.minimum(np.arange(int((frame_count - 1) / step + 1e-6) + 1) * step, frame_count - 1)


def resample_clip(clip: Clip, fps: float) -> Clip:
    """Return ``clip`` at the frame rate ``fps``, by linear interpolation."""
    if fps == clip.fps:
        return clip
    frame_indices = np.arange(clip.frame_count)
    sample_indices = compute_sample_indices(clip.frame_count, clip.fps, fps)

    def interpolate_trajectory(trajectory: np.ndarray) -> np.ndarray:
        return make_interp_spline(frame_indices, trajectory, k=1)(sample_indices)

    return replace(
        clip,
        fps=fps,
        root_pos=interpolate_trajectory(clip.root_pos),
        root_quat=Slerp(frame_indices, Rotation.from_quat(clip.root_quat))(sample_indices).as_quat(),
        joint_pos=interpolate_trajectory(clip.joint_pos),
        object_pos=interpolate_trajectory(clip.object_pos),
        object_held=clip.object_held[np.rint(sample_indices).astype(int)],
    )
