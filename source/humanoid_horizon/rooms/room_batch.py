"""Scenes as zero-padded arrays, so that rooms with different furniture can be simulated in one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.basis_point_set import compute_bps_encoding
from humanoid_horizon.rooms.columns import LocalBox
from humanoid_horizon.rooms.obstacle_boxes import compute_obstacle_boxes
from humanoid_horizon.rooms.schema import Movable, Scene

WALL_COLOR = (0.88, 0.86, 0.82)
FURNITURE_COLOR = (0.6, 0.55, 0.5)
OBJECT_COLOR = (0.8, 0.58, 0.32)


@dataclass(frozen=True)
class RoomBatch[Array]:
    """R rooms with S objects each, as float32 arrays in each room's frame. Padding rows are zero.

    An object's frame has its origin at the center of its bounding box. Shapes name their layout in :mod:`.columns`.
    """

    room_size: Array
    """(R, 2): the floor's extents along x and y."""
    start: Array
    """(R, BasePose): the robot's initial pose."""
    fixed_parts: Array
    """(R, F, Box): the four walls, then the furniture's collision boxes."""
    fixed_colors: Array
    """(R, F, 3): the RGB color of each of ``fixed_parts``."""
    fixed_bounds: Array
    """(R, B, Box): the four walls, then the bounding box of each piece of furniture."""
    fixed_obstacles: Array
    """(R, O, Box): the four walls, then the boxes of the furniture that obstruct walking."""
    object_parts: Array
    """(R, S, P, LocalBox): the collision boxes, in the object's frame."""
    object_colors: Array
    """(R, S, 3): RGB colors."""
    object_size: Array
    """(R, S, 3): the full extents of the bounding box."""
    object_mass: Array
    """(R, S): kilograms."""
    object_com: Array
    """(R, S, 3): the center of mass, in the object's frame."""
    object_inertia: Array
    """(R, S, 3, 3): the inertia tensor about the center of mass."""
    object_start: Array
    """(R, S, ObjectPose): the initial pose."""
    object_goal: Array
    """(R, S, ObjectPose): the goal pose."""
    object_grasp_region: Array
    """(R, S, LocalBox): the box whose side faces the hands squeeze, in the object's frame."""
    bps_encoding: Array
    """(R, S, 600): the basis point set encoding of the object's shape."""

    def map_arrays[Result](self, convert: Callable[[Array], Result]) -> "RoomBatch[Result]":
        """Return a batch with ``convert`` applied to every array, such as a conversion to tensors."""
        return RoomBatch(**{field.name: convert(getattr(self, field.name)) for field in fields(self)})


def _stack_with_padding(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack 2D ``arrays`` of equal width as float32, appending zero rows to the shorter ones."""
    stacked = np.zeros((len(arrays), max(map(len, arrays)), arrays[0].shape[1]), np.float32)
    for rows, array in zip(stacked, arrays, strict=True):
        rows[: len(array)] = array
    return stacked


def _list_fixed_colors(scene: Scene) -> np.ndarray:
    """Return the color (F, 3) of each wall and of each collision box of the furniture."""
    colors = [WALL_COLOR] * collision_boxes.WALL_COUNT
    for piece in scene.furniture:
        colors += [piece.color or FURNITURE_COLOR] * len(collision_boxes.compute_local_parts(piece))
    return np.array(colors)


def pack_rooms(scenes: Sequence[Scene]) -> RoomBatch[np.ndarray]:
    """Return ``scenes`` as a batch. Raise ``InputError`` unless they all have the same object count."""
    object_counts = sorted({len(scene.objects) for scene in scenes})
    if len(object_counts) != 1:
        raise InputError(f"the scenes of one batch must have the same object count; found {object_counts}")

    def map_objects(get_value: Callable[[Movable], Any]) -> np.ndarray:
        return np.array([[get_value(item) for item in scene.objects] for scene in scenes], np.float32)

    def map_scenes(get_rows: Callable[[Scene], np.ndarray]) -> np.ndarray:
        return _stack_with_padding([get_rows(scene) for scene in scenes])

    objects = [item for scene in scenes for item in scene.objects]
    parts = _stack_with_padding([collision_boxes.compute_local_parts(item) for item in objects])
    # (R, S, 4, 3): the center of mass, then the three rows of the inertia tensor.
    mass_properties = map_objects(lambda item: np.vstack(collision_boxes.compute_mass_properties(item, item.mass)))
    return RoomBatch(
        room_size=np.array([scene.room.size for scene in scenes], np.float32),
        start=np.array([(*scene.start.position, scene.start.yaw) for scene in scenes], np.float32),
        fixed_parts=map_scenes(lambda scene: collision_boxes.compute_fixed_parts(scene.room.size, scene.furniture)),
        fixed_colors=map_scenes(_list_fixed_colors),
        fixed_bounds=map_scenes(lambda scene: collision_boxes.compute_fixed_bounds(scene.room.size, scene.furniture)),
        fixed_obstacles=map_scenes(compute_obstacle_boxes),
        object_parts=parts.reshape(len(scenes), object_counts[0], -1, len(LocalBox)),
        object_colors=map_objects(lambda item: item.color or OBJECT_COLOR),
        object_size=map_objects(lambda item: item.size),
        object_mass=map_objects(lambda item: item.mass),
        object_com=mass_properties[:, :, 0].copy(),
        object_inertia=mass_properties[:, :, 1:].copy(),
        object_start=map_objects(lambda item: collision_boxes.compute_center_pose(item, item.start)),
        object_goal=map_objects(lambda item: collision_boxes.compute_center_pose(item, item.goal)),
        object_grasp_region=map_objects(collision_boxes.compute_grasp_region),
        bps_encoding=map_objects(lambda item: compute_bps_encoding(collision_boxes.compute_local_parts(item))),
    )
