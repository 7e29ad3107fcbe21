"""Random furnished rooms for the detector's training. They have no task sequence, so they need no planner."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import compute_min_gap, make_oriented_boxes
from humanoid_horizon.rooms.catalog import CATALOG, sample_appearance
from humanoid_horizon.rooms.generation.furniture_placement import sample_furniture
from humanoid_horizon.rooms.generation.poses import transform_to_room
from humanoid_horizon.rooms.generation.room_types import ROOM_TYPES
from humanoid_horizon.rooms.schema import Item, Pose, Room
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.perception.detector import FIRST_CATEGORY, UNKNOWN_ITEM
from humanoid_horizon.utils.rng import SeededRng


class PlacedItem(NamedTuple):
    """An item in a synthetic room."""

    class_index: int
    is_movable: bool
    bounds: np.ndarray
    """(7,): center, half extents and yaw."""
    parts: np.ndarray
    """(P, 7), likewise."""
    color: Sequence[float]


class RoomSampler:
    """Samples rooms with the generator's furniture layouts, extra furniture at any yaw, and up to ten objects."""

    def __init__(self, categories: Sequence[Category], rng: np.random.Generator) -> None:
        self.rng, self.room_rng = rng, SeededRng(f"perception-{rng.integers(2**62)}")
        self.categories = {category.name: category for category in categories}
        self.class_indices = {name: FIRST_CATEGORY + index for index, name in enumerate(self.categories)}
        # A user's categories appear in no furniture layout, so they are drawn more often.
        weighted = [entry for entry in categories for _ in range(1 if entry.name in CATALOG else 8)]
        self.object_categories = [category for category in weighted if category.is_movable]
        self.furniture_categories = [category for category in weighted if not category.is_movable]

    def sample_item(self, category: Category) -> Item:
        """Return an item of ``category`` with a random size and color."""
        if category.name in CATALOG:
            item = Item.model_construct(None, **sample_appearance(self.room_rng, category.name))
        else:
            item = category.make_item()
        if category.name not in CATALOG or self.rng.random() < 0.2:
            item = item.model_copy(update={"size": tuple(item.size * self.rng.uniform(0.88, 1.12, 3))})
        return item

    def sample_color(self, nominal: Sequence[float] | None) -> Sequence[float]:
        """Return ``nominal`` in three cases out of four, and otherwise any color."""
        return self.rng.uniform(0.1, 0.95, 3).tolist() if nominal is None or self.rng.random() < 0.25 else nominal

    def sample_room(self) -> tuple[tuple[float, float], list[PlacedItem]]:
        """Return the size of a new room and its items."""
        rng, furniture = self.rng, None
        while not furniture:
            object_count = int(rng.choice([1, 2, 2, 2, 3, 5, 10]))
            area, aspect = rng.uniform(21, 27) + 2.2 * object_count, math.exp(rng.uniform(-0.35, 0.35))
            size = (round(math.sqrt(area * aspect), 2), round(math.sqrt(area / aspect), 2))
            furniture = sample_furniture(
                self.room_rng, Room(type=self.room_rng.choice(list(ROOM_TYPES)), size=size), object_count
            )
        items = [self._place_item(piece, piece) for piece in furniture]
        surfaces = [piece for piece in furniture if self.categories[piece.category].has_surface]
        extras = [
            self.sample_item(self.room_rng.choice(self.furniture_categories)) for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        extras += [self._sample_unknown_item() for _ in range(rng.random() < 0.25)]
        objects = [self.sample_item(self.room_rng.choice(self.object_categories)) for _ in range(rng.integers(4, 11))]
        for index, item in enumerate(extras + objects):
            obstacles = make_oriented_boxes(
                np.vstack([collision_boxes.make_wall_boxes(size), *(placed.bounds for placed in items)])
            )
            supports = surfaces if index >= len(extras) and rng.random() < 0.5 else []
            for _ in range(8):
                pose = self._sample_pose(item, size, supports)
                if compute_min_gap(
                    obstacles, make_oriented_boxes(collision_boxes.compute_bounding_box(item, pose))[0]
                ) > (0.02 if pose.position[2] else 0.1):
                    items.append(self._place_item(item, pose))
                    break
        return size, items

    def _sample_pose(self, item: Item, room_size: Sequence[float], surfaces: Sequence) -> Pose:
        """Return a pose on one of ``surfaces`` that fits ``item``, or else on the floor."""
        rng, length = self.rng, max(item.size[:2])
        fitting = [piece for piece in surfaces if min(piece.size[:2]) > length and piece.size[2] + item.size[2] < 1.55]
        if not fitting:
            x, y = rng.uniform(-0.5, 0.5, 2) * np.subtract(room_size, 0.5)
            return Pose.model_construct(position=(x, y, 0.0), yaw=rng.uniform(-math.pi, math.pi))
        support = self.room_rng.choice(fitting)
        x, y = rng.uniform(-0.5, 0.5, 2) * np.subtract(support.size[:2], length)
        yaw = rng.integers(4) * math.pi / 2 + rng.normal() * rng.choice([0.03, 0.12, 0.4])
        return transform_to_room(support, float(x), float(y), support.size[2], float(yaw))

    def _sample_unknown_item(self) -> Item:
        """Return a stack of random boxes, which teaches the detector to report obstacles of no known category."""
        rng = self.rng
        levels = np.linspace(0, 1, rng.integers(3, 6))
        parts = rng.uniform(0, 0.45, (len(levels) - 1, 4)) * (1, -1, 1, -1) + (0, 1, 0, 1)
        parts[rng.integers(len(parts))] = (0, 1, 0, 1)
        parts = np.column_stack([parts, levels[:-1], levels[1:]])
        return Item.model_construct(category="", size=tuple(rng.uniform(0.3, (1.6, 1.0, 1.8))), parts=parts.tolist())

    def _place_item(self, item: Item, pose: Pose) -> PlacedItem:
        is_movable = item.category in self.categories and self.categories[item.category].is_movable
        bounds, parts = (
            collision_boxes.compute_bounding_box(item, pose),
            collision_boxes.compute_room_frame_parts(item, pose),
        )
        class_index = self.class_indices.get(item.category, UNKNOWN_ITEM)
        return PlacedItem(class_index, is_movable, bounds, parts, self.sample_color(item.color))
