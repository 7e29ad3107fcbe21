"""The nominal plan of a scene: every approach and carry, on the assumption that each ends exactly as planned.

The checker, the generator, the step limits, the floor plans and the environment's base poses all derive from
:func:`plan_segments`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.columns import BasePose, ObjectPose
from humanoid_horizon.rooms.planning.planner import PathSegment, RoomPlanner, make_payloads
from humanoid_horizon.rooms.room_batch import RoomBatch
from humanoid_horizon.rooms.schema import Item, Pose, Scene
from humanoid_horizon.rooms.stage_limits import compute_step_limit


class Transport(NamedTuple):
    """The planner's input for one object."""

    payload: np.ndarray
    """(Payload,)"""
    start: np.ndarray
    """(ObjectPose,)"""
    goal: np.ndarray
    """(ObjectPose,)"""


class NominalSegment(NamedTuple):
    """A segment of the nominal plan, and the state from which it was planned."""

    segment: PathSegment
    stage: int
    is_carrying: bool
    payloads: np.ndarray
    """(S, Payload)"""
    object_poses: np.ndarray
    """(S, ObjectPose): the objects of earlier stages are at their goals, and the others at their starts."""
    target: np.ndarray
    """(ObjectPose,): the pose of the stage's object for an approach, and its goal for a carry."""


def make_transport(item: Item, start: Pose, goal: Pose) -> Transport:
    """Return the planner's input for moving ``item`` from ``start`` to ``goal``."""
    return Transport(
        make_payloads(np.array(item.size), collision_boxes.compute_grasp_region(item)),
        collision_boxes.compute_center_pose(item, start),
        collision_boxes.compute_center_pose(item, goal),
    )


def _compute_placed_yaw(start_yaw: np.floating, approach: PathSegment, carry: PathSegment) -> float | np.floating:
    """Return ``start_yaw`` plus the robot's rotation during ``carry``, in the precision of ``start_yaw``."""
    if isinstance(start_yaw, np.float32):
        return start_yaw + (np.float32(carry.heading) - np.float32(approach.heading))
    return math.remainder(start_yaw + carry.heading - approach.heading, math.tau)


def plan_segments(
    planner: RoomPlanner, start_position: Sequence[float] | np.ndarray, transports: Sequence[Transport]
) -> Iterator[NominalSegment]:
    """Yield the approach and the carry of each of ``transports``, each starting where the previous segment ends.

    Between segments, the state is rounded to the dtype of the transports' poses: float64 from a scene, and float32
    from a ``RoomBatch``, as in the simulator.
    """
    payloads, poses, goals = map(np.array, zip(*transports, strict=True))

    def round_position(position: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.array(position, poses.dtype).astype(np.float64)

    position = round_position(start_position)
    for stage, goal in enumerate(goals.astype(np.float64)):
        stage_poses = poses.astype(np.float64)
        approach = planner.plan_segment(payloads, stage, stage_poses, position)
        yield NominalSegment(approach, stage, False, payloads, stage_poses, stage_poses[stage])
        carry = planner.plan_segment(payloads, stage, stage_poses, round_position(approach.path[-1]), goal)
        yield NominalSegment(carry, stage, True, payloads, stage_poses, goal)
        poses[stage, ObjectPose.POSITION] = goal[ObjectPose.POSITION]
        poses[stage, ObjectPose.YAW] = _compute_placed_yaw(poses[stage, ObjectPose.YAW], approach, carry)
        position = round_position(carry.path[-1])


def compute_nominal_plan(scene: Scene, workspace: Workspace) -> list[NominalSegment]:
    """Return the approach and the carry of each object of ``scene``, in order, with the state before each."""
    fixed_parts = collision_boxes.compute_fixed_parts(scene.room.size, scene.furniture)
    transports = [make_transport(item, item.start, item.goal) for item in scene.objects]
    return list(plan_segments(RoomPlanner(scene.room.size, fixed_parts, workspace), scene.start.position, transports))


def plan_scene(scene: Scene, workspace: Workspace = HUMANOID.workspace) -> list[PathSegment]:
    """Return the approach and the carry of each object of ``scene``, in order."""
    return [nominal.segment for nominal in compute_nominal_plan(scene, workspace)]


def sum_stage_lengths(segments: Sequence[PathSegment]) -> list[float]:
    """Return each stage's path length in metres, given the approach and the carry of every stage in order."""
    return [approach.length + carry.length for approach, carry in zip(segments[::2], segments[1::2], strict=True)]


def plan_step_limits(scene: Scene, workspace: Workspace = HUMANOID.workspace) -> list[int]:
    """Return each stage's step limit. It depends only on the nominal plan, so all episodes of a scene share it."""
    return [compute_step_limit(length) for length in sum_stage_lengths(plan_scene(scene, workspace))]


def plan_base_poses(room_batch: RoomBatch[np.ndarray], workspace: Workspace = HUMANOID.workspace) -> np.ndarray:
    """Return the nominal base poses (R, S, 2, BasePose), float32, for grasping and then for placing each object."""
    payloads = make_payloads(room_batch.object_size, room_batch.object_grasp_region)
    base_poses = np.empty((*room_batch.object_mass.shape, 2, len(BasePose)), np.float32)
    for room in range(len(base_poses)):
        planner = RoomPlanner(room_batch.room_size[room], room_batch.fixed_parts[room], workspace)
        transports = list(map(Transport, payloads[room], room_batch.object_start[room], room_batch.object_goal[room]))
        for nominal in plan_segments(planner, room_batch.start[room, BasePose.XY], transports):
            base_poses[room, nominal.stage, int(nominal.is_carrying)] = nominal.segment.base_pose
    return base_poses
