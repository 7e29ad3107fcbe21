"""Sampling of objects, and of candidate starts and goals for them, in a furnished room. Lengths are in metres."""

import math
from collections.abc import Sequence

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import (
    compute_clearance,
    compute_footprint_gaps,
    compute_min_gap,
    make_oriented_boxes,
)
from humanoid_horizon.rooms.catalog import CATALOG, get_family, sample_appearance
from humanoid_horizon.rooms.catalog.objects import OBJECT_CATEGORIES
from humanoid_horizon.rooms.columns import OrientedBox
from humanoid_horizon.rooms.generation.goal_relations import SURFACE_RELATIONS, compute_goal_pose, list_goal_relations
from humanoid_horizon.rooms.generation.poses import transform_to_room
from humanoid_horizon.rooms.generation.quotas import LONG_OBJECT_THRESHOLD, ObjectRequirements
from humanoid_horizon.rooms.generation.room_types import ROOM_TYPES
from humanoid_horizon.rooms.obstacles import MIN_OVERHEAD_HEIGHT
from humanoid_horizon.rooms.schema import Furniture, Goal, Item, Movable, Pose, Room, Start
from humanoid_horizon.utils.rng import SeededRng

MAX_OBJECT_TOP = 1.45
"""The maximum height of the top of an object that rests on a surface."""
ROBOT_START_OBJECT_CLEARANCE = 0.5
_ROBOT_START_FURNITURE_CLEARANCE = 0.45
# These four are slightly below round values, so that no rounded coordinate equals a threshold.
_MIN_OBJECT_GAP = 0.15 - 5e-4
_MIN_SURFACE_MARGIN = 0.0199
_MIN_FURNITURE_GAP_ON_SURFACE = 0.0195
_MIN_FURNITURE_GAP_ON_FLOOR = 0.1195
_MIN_SURFACE_HEIGHT = 0.1
_MAX_START_OFFSET = 3.0
"""Along each axis, from the previous goal to the start of an object on the floor."""
_START_WALL_MARGIN = 0.3
_START_EDGE_MARGIN = 0.04
_MAX_START_YAW_NOISE = 0.2
"""Radians, for an object on a surface."""


def compute_oriented_bounds(item: Item, pose: Pose) -> np.ndarray:
    """Return the bounding box (OrientedBox,) of ``item`` at ``pose``."""
    return make_oriented_boxes(collision_boxes.compute_bounding_box(item, pose))[0]


def compute_square_bounds(item: Item, pose: Pose) -> np.ndarray:
    """Return the box (OrientedBox,) that contains ``item`` at ``pose``, rotated by any multiple of 90 degrees."""
    box = compute_oriented_bounds(item, pose)
    box[OrientedBox.HALF_XY] = box[OrientedBox.HALF_XY].max()
    return box


def _fits_on(item: Item, piece: Furniture) -> bool:
    fits_footprint = max(item.size[:2]) + _MIN_SURFACE_MARGIN <= min(piece.size[:2])
    return CATALOG[piece.category].is_surface and fits_footprint and item.size[2] + piece.size[2] <= MAX_OBJECT_TOP


class ObjectSampler:
    """Samples objects and poses in one furnished room."""

    def __init__(self, rng: SeededRng, room: Room, furniture: Sequence[Furniture]) -> None:
        self.rng, self.room, self.furniture = rng, room, furniture
        self.fixed_bounds = make_oriented_boxes(collision_boxes.compute_fixed_bounds(room.size, furniture))
        """(B, OrientedBox): the walls and the furniture's bounding boxes."""
        self._goal_relations = list_goal_relations(room, furniture)

    def sample_robot_start(self) -> Start:
        """Return a start pose with clearance to stand. The aisles guarantee that one exists."""
        while True:
            x, y = (self.rng.uniform(-side / 2, side / 2) for side in self.room.size)
            clearance = compute_clearance(self.fixed_bounds, x, y, 0.0, MIN_OVERHEAD_HEIGHT)
            if round(clearance, 6) >= _ROBOT_START_FURNITURE_CLEARANCE:
                return Start(position=(x, y), yaw=self.rng.yaw())

    def sample_object(self, requirements: ObjectRequirements, others: Sequence[Movable]) -> tuple[Item, float] | None:
        """Return an object that meets ``requirements`` and its mass, or None if no category has one.

        Its family differs from those of the furniture and of ``others``. It fits on a surface if it needs one.
        """
        excluded_categories = ROOM_TYPES[self.room.type].excluded_objects.split()
        used_families = {get_family(item.category) for items in (self.furniture, others) for item in items}
        for name in self.rng.shuffled(OBJECT_CATEGORIES):
            category = OBJECT_CATEGORIES[name]
            assert category.mass
            min_mass = max(category.mass[0], requirements.mass_range[0])
            max_mass = min(category.mass[1], requirements.mass_range[1])
            is_long = max(category.width[0], category.height[0]) > LONG_OBJECT_THRESHOLD
            is_available = name not in excluded_categories and get_family(name) not in used_families
            if is_available and min_mass < max_mass and is_long == requirements.is_long:
                item = Item.model_validate(sample_appearance(self.rng, name))
                if not requirements.uses_surface or any(_fits_on(item, piece) for piece in self.furniture):
                    return item, self.rng.uniform(min_mass, max_mass, 1)
        return None

    def sample_floor_start(self, previous_position: Sequence[float]) -> Pose:
        """Return a pose on the floor near ``previous_position``. It may be occupied."""
        x, y = (
            self.rng.uniform(
                max(coordinate - _MAX_START_OFFSET, _START_WALL_MARGIN - side / 2),
                min(coordinate + _MAX_START_OFFSET, side / 2 - _START_WALL_MARGIN),
            )
            for coordinate, side in zip(previous_position[:2], self.room.size, strict=True)
        )
        return Pose(position=(x, y, 0.0), yaw=self.rng.yaw())

    def sample_surface_start(self, item: Item) -> Pose:
        """Return a pose on the front half of a surface that ``item`` fits on. It may be occupied."""
        piece = self.rng.choice([piece for piece in self.furniture if _fits_on(item, piece)])
        max_x, max_y = (max((side - max(item.size[:2])) / 2 - _START_EDGE_MARGIN, 0.0) for side in piece.size[:2])
        yaw = self.rng.choice(range(4)) * math.pi / 2
        yaw += self.rng.uniform(-1, 1) * min(_MAX_START_YAW_NOISE, max_x, max_y)
        x, y = self.rng.uniform(-max_x, max_x), self.rng.uniform(-max_y, 0)
        return transform_to_room(piece, x, y, piece.size[2], yaw)

    def is_free(self, box: np.ndarray, occupied_boxes: np.ndarray) -> bool:
        """Return whether ``box`` is in the room, and clear of the furniture and of ``occupied_boxes``."""
        is_inside = abs(box[OrientedBox.X]) < self.room.size[0] / 2 and abs(box[OrientedBox.Y]) < self.room.size[1] / 2
        is_on_surface = box[OrientedBox.Z] - box[OrientedBox.HALF_Z] > _MIN_SURFACE_HEIGHT
        min_furniture_gap = _MIN_FURNITURE_GAP_ON_SURFACE if is_on_surface else _MIN_FURNITURE_GAP_ON_FLOOR
        return (
            is_inside
            and compute_min_gap(self.fixed_bounds, box) > min_furniture_gap
            and not (compute_footprint_gaps(occupied_boxes, box) < _MIN_OBJECT_GAP).any()
        )

    def list_free_goals(self, item: Item, is_on_surface: bool, occupied_boxes: np.ndarray) -> list[Goal]:
        """Return the goals, on surfaces or else on the floor, at which ``item`` is clear of ``occupied_boxes``."""
        goals = []
        for index, relation in self._goal_relations:
            landmark = self.furniture[index]
            if (relation in SURFACE_RELATIONS) == is_on_surface and (not is_on_surface or _fits_on(item, landmark)):
                pose = compute_goal_pose(landmark, relation, item.size)
                if self.is_free(compute_square_bounds(item, pose), occupied_boxes):
                    goals.append(Goal(position=pose.position, yaw=pose.yaw, landmark=index, relation=relation))
        return goals
