"""The ``.npz`` format of a recording: the poses of a robot's links and of the objects in each frame.

Both training and evaluation write recordings, so this module depends on neither. It treats the scene and the outcome
as opaque JSON text. :mod:`humanoid_horizon.evaluation.recording` parses the outcome.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import RobotGeometry
from humanoid_horizon.utils.npz import read_archive, require_keys, write_archive

VERSION = 1
POSE_KEYS = ("body_pos", "body_quat", "object_pos", "object_quat")
_FRAME_KEYS = ("fps", "scene", "body_names", "stage", *POSE_KEYS)


@dataclass(frozen=True, eq=False)
class RecordedFrames:
    """T frames of a robot with L links and of S objects, in room coordinates, with xyzw quaternions."""

    fps: float
    scene: str
    """The JSON text of the scene file."""
    body_pos: np.ndarray
    """(T, L, 3)"""
    body_quat: np.ndarray
    """(T, L, 4)"""
    object_pos: np.ndarray
    """(T, S, 3): the centers of the bounding boxes."""
    object_quat: np.ndarray
    """(T, S, 4)"""
    stage: np.ndarray
    """(T,): the index of the object that is being transported."""
    geometry: RobotGeometry = field(default=HUMANOID.geometry, kw_only=True)
    """The names and shapes of the L links."""

    def __post_init__(self) -> None:
        if not 0 < self.fps < np.inf:
            raise ValueError(f"fps is {self.fps}; expected a positive number")
        if self.stage.ndim != 1 or not len(self.stage):
            raise ValueError(f"stage has shape {self.stage.shape}; expected (frame_count,) with at least one frame")
        link_axes = (len(self.stage), len(self.geometry.links))
        object_axes = (len(self.stage), *self.object_pos.shape[1:2])
        expected_shapes = ((*link_axes, 3), (*link_axes, 4), (*object_axes, 3), (*object_axes, 4))
        for key, expected_shape in zip(POSE_KEYS, expected_shapes, strict=True):
            if (shape := getattr(self, key).shape) != expected_shape:
                raise ValueError(f"{key} has shape {shape}; expected {expected_shape}")


def split_poses(poses: np.ndarray, link_count: int) -> dict[str, np.ndarray]:
    """Split ``poses`` (T, L + S, 7), of ``link_count`` links and then the objects, into the arrays of ``POSE_KEYS``."""
    links, objects = poses[:, :link_count], poses[:, link_count:]
    return dict(zip(POSE_KEYS, (links[..., :3], links[..., 3:], objects[..., :3], objects[..., 3:]), strict=True))


def write_frames(path: str | Path, frames: RecordedFrames, outcome_json: str | None = None) -> None:
    """Write a recording atomically to exactly ``path``, with no suffix added."""
    arrays: dict[str, Any] = {
        "version": VERSION,
        "fps": frames.fps,
        "scene": frames.scene,
        "body_names": frames.geometry.link_names,
        "robot": frames.geometry.to_json(),
        "stage": frames.stage.astype(np.int32),
        **{key: getattr(frames, key).astype(np.float32) for key in POSE_KEYS},
    }
    if outcome_json is not None:
        arrays["outcome"] = outcome_json
    write_archive(path, arrays, compress=True)


def read_frames(path: str | Path) -> RecordedFrames:
    """Return the frames of the recording at ``path``. Raise ``InputError`` if the file is invalid."""
    arrays = _read_arrays(path, required_keys=_FRAME_KEYS, optional_keys=("robot",))
    with translate_field_errors(path, "robot"):
        return RecordedFrames(
            fps=float(arrays["fps"]),
            scene=_decode_text(arrays["scene"]),
            stage=arrays["stage"].astype(int),
            geometry=_parse_geometry(arrays),
            **{key: arrays[key].astype(float) for key in POSE_KEYS},
        )


def read_outcome_json(path: str | Path) -> str | None:
    """Return the outcome's JSON text, if the recording at ``path`` has one. The poses are not decompressed."""
    arrays = _read_arrays(path, required_keys=("body_names",), optional_keys=("robot", "outcome"))
    with translate_field_errors(path, "robot"):
        _parse_geometry(arrays)  # A listing marks the recording of an unknown robot as unreadable.
        return _decode_text(arrays["outcome"]) if "outcome" in arrays else None


@contextmanager
def translate_field_errors(path: str | Path, json_key: str) -> Iterator[None]:
    """Raise ``InputError`` in place of a conversion error. A validation error refers to the JSON under ``json_key``."""
    try:
        yield
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, (json_key, *first_error["loc"])))
        raise InputError(f"{path}: {location}: {first_error['msg']}") from error
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a usable recording: {error}") from error


def _read_arrays(
    path: str | Path, required_keys: Collection[str], optional_keys: Collection[str]
) -> dict[str, np.ndarray]:
    """Return the given arrays. The version is checked first, because a newer version may have other keys."""
    arrays = read_archive(path, {"version", *required_keys, *optional_keys})
    require_keys(path, arrays, ["version"], "a recording")
    with translate_field_errors(path, "version"):
        version = int(arrays["version"])
    if version > VERSION:
        raise InputError(
            f"{path} is a version {version} recording, newer than version {VERSION}, which this release reads: "
            "upgrade humanoid-horizon"
        )
    require_keys(path, arrays, required_keys, "a recording")
    return arrays


def _decode_text(array: np.ndarray) -> str:
    return array.astype(str).item()


def _parse_geometry(arrays: Mapping[str, np.ndarray]) -> RobotGeometry:
    """Return the robot's geometry. Files without the key ``robot`` are recordings of the default humanoid."""
    geometry = RobotGeometry.from_json(_decode_text(arrays["robot"])) if "robot" in arrays else HUMANOID.geometry
    link_names = tuple(arrays["body_names"].astype(str).tolist())
    if link_names != geometry.link_names:
        raise ValueError(f"it was recorded with another robot than {geometry.name!r}: body_names is {link_names}")
    return geometry
