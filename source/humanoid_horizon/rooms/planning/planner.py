"""The planner's interface: paths and base poses from the current positions of the robot and the objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.box_geometry import make_oriented_boxes
from humanoid_horizon.rooms.columns import BasePose, Box
from humanoid_horizon.rooms.planning.base_placement import FEASIBLE
from humanoid_horizon.rooms.planning.distance_field import build_distance_field
from humanoid_horizon.rooms.planning.segment import compute_segment
from humanoid_horizon.rooms.room_batch import RoomBatch
from humanoid_horizon.rooms.stage_limits import WAYPOINT_COUNT

_MAX_COORDINATE = 100.0
"""Coordinates from a simulation that has diverged are clamped to this magnitude."""


class PathSegment(NamedTuple):
    """A planned approach or carry."""

    path: np.ndarray
    """(32, 2): evenly spaced points from the robot's position to the base pose."""
    length: float
    heading: float
    """The yaw of the base pose, in [-pi, pi)."""
    base_pose_grade: int
    path_grade: int
    bottleneck: tuple[float, float]
    """The point of the path that determines ``path_grade``; its first point if that is ``FEASIBLE``."""

    @property
    def is_feasible(self) -> bool:
        """Whether the path and the base pose meet every margin."""
        return self.base_pose_grade == self.path_grade == FEASIBLE

    @property
    def base_pose(self) -> tuple[float, float, float]:
        """The x, y and yaw of the robot at the end of the path."""
        x, y = self.path[-1]
        return x, y, self.heading


def make_payloads(sizes: np.ndarray, grasp_regions: np.ndarray) -> np.ndarray:
    """Return float64 payloads (..., Payload) from ``sizes`` (..., 3) and ``grasp_regions`` (..., LocalBox).

    The values are rounded to float32, so that a scene and its ``RoomBatch`` give the same payloads.
    """
    return np.concatenate([sizes / 2, grasp_regions], axis=-1).astype(np.float32).astype(np.float64)


class RoomPlanner:
    """Plans path segments in one room, whose static collision boxes are ``fixed_parts`` (F, Box)."""

    def __init__(self, room_size: Sequence[float] | np.ndarray, fixed_parts: np.ndarray, workspace: Workspace) -> None:
        is_used = fixed_parts[:, Box.HALF_Z] > 0
        self._fixed_boxes = make_oriented_boxes(fixed_parts[is_used].astype(np.float32))
        self._field = build_distance_field(room_size, self._fixed_boxes)
        self._workspace = Workspace(*map(float, workspace))  # An integer field would make Numba compile again.

    def plan_segment(
        self,
        payloads: np.ndarray,
        stage: int,
        object_poses: np.ndarray,
        position: np.ndarray,
        goal: np.ndarray | None = None,
    ) -> PathSegment:
        """Plan the approach from ``position`` (2,) to object ``stage`` or, given its ``goal``, the carry.

        ``payloads`` is (S, Payload), ``object_poses`` (S, ObjectPose) and ``goal`` (ObjectPose,). All arrays must be
        contiguous float64.
        """
        is_carrying = goal is not None
        target = object_poses[stage] if goal is None else goal
        fields = compute_segment(
            self._field,
            self._fixed_boxes,
            payloads,
            object_poses,
            stage,
            target,
            position,
            is_carrying,
            self._workspace,
        )
        return PathSegment(*fields)


def _clamp_coordinates(values: np.ndarray) -> np.ndarray:
    """Return ``values`` as finite, contiguous float64. NaN becomes the lower bound."""
    return np.fmin(np.fmax(np.ascontiguousarray(values, np.float64), -_MAX_COORDINATE), _MAX_COORDINATE)


class Planner:
    """Plans path segments for N environments, each in one of the rooms of ``room_batch``.

    Both methods take ``rooms`` (N,), ``stages`` (N,), ``object_poses`` (N, S, ObjectPose) and the robot's
    ``positions`` (N, 2). They return ``paths`` (N, 32, 2), ``base_poses`` (N, BasePose) and ``is_feasible`` (N,).
    Where ``is_feasible`` is false, the plan has the lowest cost found, but misses a margin or crosses an obstacle.
    """

    def __init__(self, room_batch: RoomBatch[np.ndarray], workspace: Workspace = HUMANOID.workspace) -> None:
        self._room_planners = [
            RoomPlanner(room_size, fixed_parts, workspace)
            for room_size, fixed_parts in zip(room_batch.room_size, room_batch.fixed_parts, strict=True)
        ]
        self._payloads = make_payloads(room_batch.object_size, room_batch.object_grasp_region)
        self._goals = room_batch.object_goal.astype(np.float64)

    def plan_approach(
        self, rooms: np.ndarray, stages: np.ndarray, object_poses: np.ndarray, positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Plan to a base pose for grasping the stage's object."""
        return self._plan_batch(rooms, stages, object_poses, positions, is_carrying=False)

    def plan_carry(
        self, rooms: np.ndarray, stages: np.ndarray, object_poses: np.ndarray, positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Plan to a base pose for placing the stage's object at its goal, held by the side that faces the robot."""
        return self._plan_batch(rooms, stages, object_poses, positions, is_carrying=True)

    def _plan_batch(
        self, rooms: np.ndarray, stages: np.ndarray, object_poses: np.ndarray, positions: np.ndarray, is_carrying: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        object_poses, positions = _clamp_coordinates(object_poses), _clamp_coordinates(positions)
        paths = np.empty((len(rooms), WAYPOINT_COUNT, 2), np.float32)
        base_poses, is_feasible = np.empty((len(rooms), len(BasePose)), np.float32), np.empty(len(rooms), bool)
        for row, (room, stage) in enumerate(zip(rooms.tolist(), stages.tolist(), strict=True)):
            goal = self._goals[room, stage] if is_carrying else None
            planner = self._room_planners[room]
            segment = planner.plan_segment(self._payloads[room], stage, object_poses[row], positions[row], goal)
            paths[row], base_poses[row, BasePose.YAW] = segment.path, segment.heading
            is_feasible[row] = segment.is_feasible
        base_poses[:, BasePose.XY] = paths[:, -1]
        return paths, base_poses, is_feasible
