"""A recording prepared for drawing: its shapes, its poses, its timeline events and its cameras."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from humanoid_horizon.drawing import framing
from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.primitives import cull_near_walls, transform_body_shapes
from humanoid_horizon.drawing.robot_shapes import build_link_shapes
from humanoid_horizon.drawing.room_geometry import RoomGeometry, build_room_geometry
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.episode_result import EpisodeResult
from humanoid_horizon.evaluation.recording import Recording, load_recording
from humanoid_horizon.robot.geometry import RobotGeometry
from humanoid_horizon.rooms.schema import Scene, parse_scene

DEFAULT_VIDEO_SIZE = (640, 400)
MAX_COORDINATE = 1e4
"""Metres. A larger coordinate means that the simulation diverged."""
_OVERVIEW_FRAME_COUNT = 100
"""The approximate number of frames that the overview camera is fitted to."""
_MAX_OVERVIEW_HEIGHT = 3.0
"""Metres, or the robot's height if that is greater. The overview ignores motion above it, or outside the room."""


@dataclass(frozen=True)
class ViewOptions:
    """Which frames of a replay to show, and how. Each output format uses some of the fields."""

    frames: range
    azimuth: float | None = None
    """The camera's azimuth in radians, or None for the least occluded one."""
    size: tuple[int, int] = DEFAULT_VIDEO_SIZE
    """The width and height of a video, in pixels."""
    speed: float = 1.0
    follow: bool = False
    """Whether the camera follows the robot."""


class TimelineEvent(NamedTuple):
    """A labeled frame that the user can jump to."""

    label: str
    frame: int
    is_failure: bool = False


@dataclass(frozen=True)
class Replay:
    """T frames of B dynamic bodies: the robot's links, root first, and then the objects."""

    path: Path
    fps: float
    scene: Scene
    room: RoomGeometry
    robot: RobotGeometry
    positions: np.ndarray
    """(T, B, 3), all finite."""
    quats: np.ndarray
    """(T, B, 4), xyzw and normalized."""
    stage: np.ndarray
    """(T,): the index of the object that is being transported."""
    outcome: EpisodeResult | None

    @property
    def frame_count(self) -> int:
        return len(self.stage)

    @cached_property
    def body_shapes(self) -> list[np.ndarray]:
        """The shapes of each dynamic body, in its own frame."""
        return build_link_shapes(self.robot) + self.room.objects

    @property
    def captions(self) -> list[str]:
        """For each stage, its number and its instruction."""
        stage_count = len(self.scene.objects)
        return [
            f"Stage {number} of {stage_count}: {item.instruction or item.category.replace('_', ' ')}"
            for number, item in enumerate(self.scene.objects, 1)
        ]

    @property
    def events(self) -> list[TimelineEvent]:
        """The start, each stage transition, each failure and the end, in chronological order."""
        last_frame = self.frame_count - 1
        transition_frames = (np.flatnonzero(np.diff(self.stage)) + 1).tolist()
        events = [TimelineEvent("Start", 0)]
        events += [TimelineEvent(f"Stage {self.stage[frame] + 1}", frame) for frame in transition_frames]
        for step, cause, object_index in self.outcome.failures if self.outcome else ():
            label = f"Failure: {cause}"
            # Labels are dictionary keys in the USD stage and the Isaac Sim panel, so they must be unique.
            if object_index is not None and any(event.label == label for event in events):
                label += f" (object {object_index + 1})"
            events.append(TimelineEvent(label, min(max(step, 0), last_frame), is_failure=True))
        return sorted([*events, TimelineEvent("End", last_frame)], key=lambda event: event.frame)

    def select_events(self, frames: range) -> list[TimelineEvent]:
        """Return the events within ``frames``, with the start and the end moved to its first and last frame."""
        inner_events = (event for event in self.events[1:-1] if event.frame in frames)
        return [TimelineEvent("Start", frames[0]), *inner_events, TimelineEvent("End", frames[-1])]

    def plan_overview(self, azimuth: float | None = None, aspect_ratio: float = framing.DEFAULT_ASPECT_RATIO) -> Camera:
        """Return a static camera that frames the entire episode, by default from the least occluded azimuth."""
        width, depth = self.scene.room.size
        bounds = np.array([width / 2, depth / 2, max(_MAX_OVERVIEW_HEIGHT, self.robot.height)])
        stride = max(1, self.frame_count // _OVERVIEW_FRAME_COUNT)
        body_positions = self.positions[::stride].reshape(-1, 3).clip(-bounds, bounds)
        goal_positions = np.array([item.goal.position for item in self.scene.objects])
        return framing.plan_overview(
            body_positions, goal_positions, self.room.furniture, self.robot.height, azimuth, aspect_ratio
        )

    def plan_close_ups(self, frames: np.ndarray, azimuth: float | None = None) -> list[Camera]:
        """Return a camera on the robot for each of ``frames``, all on one side of it, or all at ``azimuth``."""
        link_pos, root_quat = self.positions[frames, : len(self.robot.links)], self.quats[frames, 0]
        return framing.plan_close_ups(link_pos, root_quat, self.room.furniture, self.robot.height, azimuth)

    def build_visible_shapes(self, frame: int, camera: Camera) -> np.ndarray:
        """Return all shapes (N, 14) of ``frame`` in room coordinates, except the walls near ``camera``."""
        return np.concatenate(
            [
                transform_body_shapes(self.body_shapes, self.positions[frame], self.quats[frame]),
                cull_near_walls(self.room.walls, camera.eye),
                self.room.furniture,
                self.room.footprints,
                self.room.goals[self.stage[frame]],
            ]
        )


def _sanitize_poses(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and unit quaternions of all bodies. An invalid frame repeats the last valid one."""
    positions = np.concatenate([recording.body_pos, recording.object_pos], axis=1)
    quats = np.concatenate([recording.body_quat, recording.object_quat], axis=1)
    norms = np.linalg.norm(quats, axis=2, keepdims=True)
    is_valid = (np.abs(positions) < MAX_COORDINATE).all(axis=(1, 2))
    is_valid &= ((norms > 0) & np.isfinite(norms)).all(axis=(1, 2))
    if not is_valid[0]:
        raise InputError("its first frame has a pose that is not finite, or a zero quaternion")
    source_frames = np.maximum.accumulate(np.arange(len(is_valid)) * is_valid)
    return positions[source_frames], quats[source_frames] / norms[source_frames]


def open_replay(path: Path) -> Replay:
    """Load the recording at ``path`` and prepare it for drawing. Raise ``InputError`` if it is invalid."""
    recording = load_recording(path)
    try:
        scene = parse_scene(recording.scene)
        object_count = recording.object_pos.shape[1]
        if not 1 <= object_count <= len(scene.objects):
            raise InputError(f"it records {object_count} objects, but its scene has {len(scene.objects)}")
        scene = scene.model_copy(update={"objects": scene.objects[:object_count]})
        room = build_room_geometry(scene)
        positions, quats = _sanitize_poses(recording)
    except InputError as error:
        raise InputError(f"{path} cannot be replayed: {error}") from error
    stage = recording.stage.clip(0, object_count - 1)
    return Replay(path, recording.fps, scene, room, recording.geometry, positions, quats, stage, recording.outcome)
