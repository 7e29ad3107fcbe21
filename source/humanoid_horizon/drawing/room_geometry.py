"""A scene as arrays of shapes."""

from dataclasses import dataclass

import numpy as np

from humanoid_horizon.drawing.primitives import (
    IDENTITY_QUAT,
    ShapeRow,
    convert_boxes_to_shapes,
    make_box_outline,
    pack_boxes,
    transform_shapes,
)
from humanoid_horizon.drawing.shading import SHADING
from humanoid_horizon.rooms.collision_boxes import WALL_COUNT
from humanoid_horizon.rooms.columns import Box, LocalBox, ObjectPose
from humanoid_horizon.rooms.room_batch import RoomBatch, pack_rooms
from humanoid_horizon.rooms.schema import Item, Scene
from humanoid_horizon.utils.math_numpy import make_yaw_quat

_GOAL_COLOR, _GOAL_HALF_THICKNESS = (0.1, 0.72, 0.35), 0.009
_FOOTPRINT_COLOR, _FOOTPRINT_HALF_THICKNESS = (0.45, 0.47, 0.52), 0.006
_FLOOR_HALF_THICKNESS = 0.01


@dataclass(frozen=True)
class RoomGeometry:
    """Arrays (N, 14) with the columns of ``primitives.ShapeRow``. All but ``objects`` are in room coordinates."""

    floor: np.ndarray
    """One thin box. The ray tracer uses a plane instead."""
    walls: np.ndarray
    furniture: np.ndarray
    footprints: np.ndarray
    """The bottom edges of all goals."""
    goals: list[np.ndarray]
    """For each object, the outline of its bounding box at its goal."""
    objects: list[np.ndarray]
    """For each object, its collision boxes in its own frame."""


def _remove_mesh_dependency[T: Item](item: T) -> T:
    """Return ``item``, or its bounding box if only a mesh file defines its shape."""
    return item.model_copy(update={"category": "box", "mesh": None}) if item.mesh and not item.parts else item


def pack_room_without_meshes(scene: Scene) -> RoomBatch[np.ndarray]:
    """Return ``scene`` as a batch of one room, without opening any mesh file."""
    items = {key: tuple(map(_remove_mesh_dependency, getattr(scene, key))) for key in ("furniture", "objects")}
    return pack_rooms([scene.model_copy(update=items)])


def _make_floor(room_size: tuple[float, float]) -> np.ndarray:
    center = (0.0, 0.0, -_FLOOR_HALF_THICKNESS)
    half_extents = (room_size[0] / 2, room_size[1] / 2, _FLOOR_HALF_THICKNESS)
    return convert_boxes_to_shapes(pack_boxes([center], IDENTITY_QUAT, half_extents, SHADING.floor_colors[0]))


def build_room_geometry(scene: Scene) -> RoomGeometry:
    """Return the shapes of ``scene``."""
    batch = pack_room_without_meshes(scene)
    boxes = batch.fixed_parts[0]
    quats = make_yaw_quat(boxes[:, Box.YAW])
    fixed_shapes = convert_boxes_to_shapes(
        pack_boxes(boxes[:, Box.CENTER], quats, boxes[:, Box.HALF_EXTENTS], batch.fixed_colors[0])
    )
    goals, footprints = [], []
    for size, goal_pose in zip(batch.object_size[0], batch.object_goal[0], strict=True):
        position, quat = goal_pose[ObjectPose.POSITION], make_yaw_quat(goal_pose[ObjectPose.YAW])
        goals.append(transform_shapes(make_box_outline(size / 2, _GOAL_COLOR, _GOAL_HALF_THICKNESS), position, quat))
        edges = make_box_outline(size / 2, _FOOTPRINT_COLOR, _FOOTPRINT_HALF_THICKNESS)
        footprints.append(transform_shapes(edges[edges[:, ShapeRow.Z] < 0], position, quat))
    objects = [
        convert_boxes_to_shapes(
            pack_boxes(parts[:, LocalBox.CENTER], IDENTITY_QUAT, parts[:, LocalBox.HALF_EXTENTS], color)
        )
        for parts, color in zip(batch.object_parts[0], batch.object_colors[0], strict=True)
    ]
    return RoomGeometry(
        floor=_make_floor(scene.room.size),
        walls=fixed_shapes[:WALL_COUNT],
        furniture=fixed_shapes[WALL_COUNT:],
        footprints=np.concatenate(footprints),
        goals=goals,
        objects=objects,
    )
