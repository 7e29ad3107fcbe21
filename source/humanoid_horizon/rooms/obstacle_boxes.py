"""A room's static obstacles, as the boxes that the obstacle rays and the scripted controller use."""

import numpy as np
import shapely

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.columns import Box, ObjectPose
from humanoid_horizon.rooms.obstacles import is_obstacle
from humanoid_horizon.rooms.schema import Furniture, Scene

MAX_RECESS_DEPTH = 0.1
"""Metres. No feasible path or base pose is this near an obstacle, so a shallower recess can be treated as filled."""


def compute_obstacle_mask(boxes: np.ndarray) -> list[bool]:
    """Return whether each of ``boxes``, (N, Box) or (N, OrientedBox), obstructs walking."""
    return [is_obstacle(z - half_z, z + half_z) for z, half_z in boxes[:, [Box.Z, Box.HALF_Z]].tolist()]


def _compute_piece_boxes(piece: Furniture) -> np.ndarray:
    """Return boxes (N, Box) that cover the parts of ``piece`` that are obstacles.

    The parts are merged into their bounding box unless it contains walkable floor, as a door frame's does.
    """
    parts = collision_boxes.compute_room_frame_parts(piece, piece)
    mask = compute_obstacle_mask(parts)
    if sum(mask) <= 1:
        return parts[mask]
    lower, upper = collision_boxes.compute_part_corners(collision_boxes.compute_local_parts(piece)[mask])
    minimum, maximum = lower.min(axis=0), upper.max(axis=0)
    footprints = shapely.box(*(lower[:, :2] - MAX_RECESS_DEPTH).T, *(upper[:, :2] + MAX_RECESS_DEPTH).T)
    bounds = shapely.box(*minimum[:2], *maximum[:2])
    if not (shapely.covers(footprints, bounds).any() or shapely.union_all(footprints).covers(bounds)):
        return parts[mask]
    x, y, z = (minimum + maximum) / 2
    cos, sin = np.cos(piece.yaw), np.sin(piece.yaw)
    origin = collision_boxes.compute_center_pose(piece, piece)[ObjectPose.POSITION]
    center = origin + (x * cos - y * sin, x * sin + y * cos, z)
    return np.array([[*center, *(maximum - minimum) / 2, piece.yaw]])


def compute_obstacle_boxes(scene: Scene) -> np.ndarray:
    """Return the walls, then the furniture's obstacles, as (N, Box)."""
    return np.vstack([collision_boxes.make_wall_boxes(scene.room.size), *map(_compute_piece_boxes, scene.furniture)])
