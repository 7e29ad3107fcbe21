"""An estimate of how many pairs of collision shapes can touch at once in each room."""

import numpy as np
from numba import njit

from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.rooms.box_geometry import compute_footprint_gaps, make_oriented_boxes
from humanoid_horizon.rooms.columns import Box, LocalBox, ObjectPose, OrientedBox
from humanoid_horizon.rooms.room_batch import RoomBatch

ROBOT_PAIR_COUNT = 14
"""A humanoid on a plain floor, fallen or holding an object."""
MIN_OBJECT_PAIR_COUNT = 4
"""An object that has left its start and goal may lie on any side."""

_MAX_PENETRATION = 0.05
"""A top face up to this many metres above a part's bottom face still supports it."""
_CONTACT_MARGIN = 0.01
"""Metres. A pair with at most this much more clearance than the closest pair counts as touching."""
_MAX_FLOORING_HEIGHT = 0.15
"""The robot may step on, or drop an object on, any fixed part whose top is below this many metres."""
_YAWS = np.arange(4) * np.pi / 4
_GOAL_OFFSETS = np.array([(x, y) for x in (-0.7, 0.0, 0.7) for y in (-0.7, 0.0, 0.7)])
"""Sampled displacements from a goal, as fractions of the goal tolerance."""


@njit(cache=True)
def _count_resting_pairs(parts: np.ndarray, poses: np.ndarray, supports: np.ndarray) -> int:
    """Return the maximum, over ``poses`` (K, 4), of the touching pairs once ``parts`` (P, 6) has settled vertically.

    ``supports`` (F, 8) has the rows of :func:`make_oriented_boxes`. The floor is one more support.
    """
    max_count, tops = 0, supports[:, OrientedBox.Z] + supports[:, OrientedBox.HALF_Z]
    clearances = np.empty(len(parts) * (len(supports) + 1))
    for x, y, z, yaw in poses:
        cos, sin, count = np.cos(yaw), np.sin(yaw), 0
        for u, v, w, half_x, half_y, half_z in parts:
            box = np.array([x + cos * u - sin * v, y + sin * u + cos * v, z + w, half_x, half_y, half_z, cos, sin])
            clearances[count] = bottom = z + w - half_z
            count += 1
            for index, gap in enumerate(compute_footprint_gaps(supports, box)):
                if gap < _CONTACT_MARGIN and tops[index] < bottom + _MAX_PENETRATION:
                    clearances[count] = bottom - tops[index]
                    count += 1
        threshold = max(clearances[:count].min(), 0.0) + _CONTACT_MARGIN
        max_count = max(max_count, int((clearances[:count] < threshold).sum()))
    return max_count


def _sample_poses(positions: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Return (K * Y, 4): each of ``positions`` (K, 3) with each of ``yaws`` (Y,)."""
    return np.column_stack([positions.repeat(len(yaws), axis=0), np.tile(yaws, len(positions))])


def _transform_parts(parts: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Return ``parts`` (P, 6) at ``pose`` (4,), as boxes (P, 7) in the room's frame."""
    yaw = pose[ObjectPose.YAW]
    cos, sin = np.cos(yaw), np.sin(yaw)
    centers = (
        parts[:, LocalBox.CENTER] @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + pose[ObjectPose.POSITION]
    )
    return np.column_stack([centers, parts[:, LocalBox.HALF_EXTENTS], np.full(len(parts), yaw)])


def _count_flooring_pairs(parts: np.ndarray, flooring: np.ndarray) -> int:
    """Return the maximum pair count of ``parts`` (P, 6) when centered on any box of ``flooring`` (F, 8)."""
    positions = flooring[:, [OrientedBox.X, OrientedBox.Y, OrientedBox.Z]]
    positions[:, 2] += flooring[:, OrientedBox.HALF_Z] - (parts[:, LocalBox.Z] - parts[:, LocalBox.HALF_Z]).min()
    return _count_resting_pairs(parts, _sample_poses(positions, _YAWS), flooring) if len(flooring) else 0


def _estimate_room(rooms: RoomBatch, room: int, goal_tolerance: float, foot_parts: np.ndarray) -> int:
    fixed = make_oriented_boxes(rooms.fixed_parts[room, rooms.fixed_parts[room, :, Box.HALF_X] > 0])
    flooring = fixed[fixed[:, OrientedBox.Z] + fixed[:, OrientedBox.HALF_Z] < _MAX_FLOORING_HEIGHT]
    objects = [parts[parts[:, LocalBox.HALF_X] > 0].astype(float) for parts in rooms.object_parts[room]]
    starts, goals = rooms.object_start[room].astype(float), rooms.object_goal[room].astype(float)
    object_boxes = [
        make_oriented_boxes(np.vstack([_transform_parts(parts, start), _transform_parts(parts, goal)]))
        for parts, start, goal in zip(objects, starts, goals, strict=True)
    ]
    resting_count = dropped_extra_count = 0
    for index, (parts, start, goal) in enumerate(zip(objects, starts, goals, strict=True)):
        supports = np.vstack([fixed, *object_boxes[:index], *object_boxes[index + 1 :]])
        positions = goal[ObjectPose.POSITION] + np.pad(goal_tolerance * _GOAL_OFFSETS, [(0, 0), (0, 1)])
        poses = np.vstack([start, _sample_poses(positions, goal[ObjectPose.YAW] + _YAWS)])
        count = max(_count_resting_pairs(parts, poses, supports), MIN_OBJECT_PAIR_COUNT)
        resting_count += count
        dropped_count = max(_count_flooring_pairs(parts, flooring), len(parts))
        dropped_extra_count = max(dropped_extra_count, dropped_count - count)
    # Two feet, and as much again for the limbs of a fallen robot.
    feet_extra_count = 4 * max(_count_flooring_pairs(foot_parts, flooring) - 1, 0)
    return ROBOT_PAIR_COUNT + feet_extra_count + resting_count + dropped_extra_count


def estimate_pair_counts(rooms: RoomBatch, goal_tolerance: float, robot: RobotSpec) -> np.ndarray:
    """Return (R,): the pairs of ``robot``, of each object at its start or near its goal, and of one dropped object.

    An object rests on the floor, on furniture or on another object. ``goal_tolerance`` is in metres.
    """
    foot_parts = np.array([[0, 0, 0, *robot.foot_box.half_extents]], float)
    return np.array([_estimate_room(rooms, room, goal_tolerance, foot_parts) for room in range(len(rooms.start))])
