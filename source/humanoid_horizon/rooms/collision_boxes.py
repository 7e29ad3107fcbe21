"""The collision boxes, grasp region and mass properties of an item, in metres and kilograms.

An item's frame has its origin at the center of its bounding box. Shapes name their layout in :mod:`.columns`.
"""

from collections.abc import Sequence

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.catalog import CATALOG
from humanoid_horizon.rooms.catalog.primitives import Part
from humanoid_horizon.rooms.columns import LocalBox, ObjectPose, UnitBox
from humanoid_horizon.rooms.schema import Furniture, Item, Pose

WALL_COUNT = 4
WALL_HEIGHT = 2.2
WALL_THICKNESS = 0.2
_MAX_CONNECTED_GAP = 0.005
"""Metres. Parts at most this far apart are connected."""


def _get_unit_parts(item: Item) -> np.ndarray:
    """Return the parts (P, UnitBox) that ``item`` lists, or else those of its category."""
    if item.parts is not None:
        return np.array([Part(*part) for part in item.parts])
    if item.category not in CATALOG:
        raise InputError(f"the mesh {item.mesh!r} has no collision parts yet: open the scene with read_scene")
    return np.array(CATALOG[item.category].parts)


def compute_local_parts(item: Item) -> np.ndarray:
    """Return the collision boxes (P, LocalBox) of ``item`` in its own frame."""
    unit_parts = _get_unit_parts(item)
    lower, upper = unit_parts[:, UnitBox.LOWER], unit_parts[:, UnitBox.UPPER]
    return np.hstack([((lower + upper) / 2 - 0.5) * item.size, (upper - lower) / 2 * item.size])


def compute_part_corners(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and the maximum corners, (P, 3) each, of ``parts`` (P, LocalBox)."""
    centers, half_extents = parts[:, LocalBox.CENTER], parts[:, LocalBox.HALF_EXTENTS]
    return centers - half_extents, centers + half_extents


def _find_largest_section(parts: np.ndarray) -> np.ndarray:
    """Return the bounding box (LocalBox,) of the horizontal section of ``parts`` (P, LocalBox) with the most volume.

    A section has the height range of one part, and includes the parts connected to it at its mid-height. It joins
    the boxes that approximate one round or hollow body, but not separate ones such as the legs of a stool.
    """
    lower, upper = compute_part_corners(parts)
    gaps = np.maximum(lower[:, None] - upper, lower - upper[:, None])
    is_touching = (gaps[..., :2] <= _MAX_CONNECTED_GAP).all(axis=2)
    sections, volumes = [], []
    for index, (z, half_z) in enumerate(parts[:, [LocalBox.Z, LocalBox.HALF_Z]]):
        is_level = (lower[:, LocalBox.Z] <= z) & (z <= upper[:, LocalBox.Z])
        is_member = np.linalg.matrix_power(is_touching & is_level, len(parts))[index]
        minimum, maximum = lower[is_member, :2].min(axis=0), upper[is_member, :2].max(axis=0)
        sections.append([*(minimum + maximum) / 2, z, *(maximum - minimum) / 2, half_z])
        areas = parts[is_member, LocalBox.HALF_XY].prod(axis=1)
        volumes.append(areas @ np.minimum(parts[is_member, LocalBox.HALF_Z], half_z))
    return np.array(sections[np.argmax(volumes)])


def compute_grasp_region(item: Item) -> np.ndarray:
    """Return the box (LocalBox,) whose side faces the hands squeeze.

    It is a mesh's largest section, a movable category's first part, or else the part with the most volume.
    """
    parts = compute_local_parts(item)
    if item.mesh is not None:
        return _find_largest_section(parts)
    if item.parts is None and CATALOG[item.category].mass:
        return parts[0]
    return parts[np.argmax(parts[:, LocalBox.HALF_EXTENTS].prod(axis=1))]


def compute_min_grasp_width(item: Item) -> float:
    """Return the smaller horizontal extent of the grasp region of ``item``."""
    return 2 * compute_grasp_region(item)[LocalBox.HALF_XY].min()


def compute_mass_properties(item: Item, mass: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the center of mass (3,) in the item's frame, and the inertia tensor (3, 3) about it."""
    parts = compute_local_parts(item)
    centers, half_extents = parts[:, LocalBox.CENTER], parts[:, LocalBox.HALF_EXTENTS]
    masses = half_extents.prod(axis=1) * _get_unit_parts(item)[:, UnitBox.DENSITY]
    masses *= mass / masses.sum()
    center_of_mass = masses @ centers / mass
    offsets = centers - center_of_mass
    second_moment = (offsets.T * masses) @ offsets + np.diag(masses @ half_extents**2 / 3)
    return center_of_mass, np.trace(second_moment) * np.eye(3) - second_moment


def compute_center_pose(item: Item, pose: Pose) -> np.ndarray:
    """Convert ``pose``, which locates the underside of ``item``, to the pose (ObjectPose,) of its center."""
    x, y, z = pose.position
    return np.array([x, y, z + item.size[2] / 2, pose.yaw])


def compute_bounding_box(item: Item, pose: Pose) -> np.ndarray:
    """Return the bounding box (Box,) of ``item`` at ``pose``, in the room's frame."""
    x, y, z = pose.position
    width, depth, height = item.size
    return np.array([x, y, z + height / 2, width / 2, depth / 2, height / 2, pose.yaw])


def compute_room_frame_parts(item: Item, pose: Pose) -> np.ndarray:
    """Return the collision boxes (P, Box) of ``item`` at ``pose``, in the room's frame."""
    parts, origin = compute_local_parts(item), compute_center_pose(item, pose)[ObjectPose.POSITION]
    cos, sin = np.cos(pose.yaw), np.sin(pose.yaw)
    offsets = parts[:, LocalBox.CENTER] @ np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
    return np.hstack([offsets + origin, parts[:, LocalBox.HALF_EXTENTS], np.full((len(parts), 1), pose.yaw)])


def make_wall_boxes(room_size: Sequence[float]) -> np.ndarray:
    """Return the walls (4, Box) at +x, -x, +y and -y, immediately outside the floor."""
    half_thickness, half_height = WALL_THICKNESS / 2, WALL_HEIGHT / 2
    x, y = room_size[0] / 2 + half_thickness, room_size[1] / 2 + half_thickness
    x_walls = [[sign * x, 0, half_height, half_thickness, y + half_thickness, half_height, 0] for sign in (1, -1)]
    y_walls = [[0, sign * y, half_height, x - half_thickness, half_thickness, half_height, 0] for sign in (1, -1)]
    return np.array(x_walls + y_walls)


def compute_fixed_parts(room_size: Sequence[float], furniture: Sequence[Furniture]) -> np.ndarray:
    """Return the walls, then the collision boxes of ``furniture``, as (F, Box)."""
    return np.vstack([make_wall_boxes(room_size), *(compute_room_frame_parts(piece, piece) for piece in furniture)])


def compute_fixed_bounds(room_size: Sequence[float], furniture: Sequence[Furniture]) -> np.ndarray:
    """Return the walls, then the bounding boxes of ``furniture``, as (B, Box)."""
    return np.vstack([make_wall_boxes(room_size), *(compute_bounding_box(piece, piece) for piece in furniture)])
