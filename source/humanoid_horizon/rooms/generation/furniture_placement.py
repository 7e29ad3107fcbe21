"""Sampling of the furniture of an empty room. Lengths are in metres."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import compute_footprint_gaps, make_oriented_boxes
from humanoid_horizon.rooms.catalog import CATALOG, sample_appearance
from humanoid_horizon.rooms.columns import Box, OrientedBox
from humanoid_horizon.rooms.generation.poses import transform_to_room
from humanoid_horizon.rooms.generation.room_types import ROOM_TYPES, FurnitureGroup
from humanoid_horizon.rooms.schema import Furniture, Pose, Room
from humanoid_horizon.utils.rng import SeededRng

MIN_FURNITURE_COUNT = 8
MIN_FLOOR_COVERAGE = 0.155
WALL_GAP = 0.02
_PIECE_GAP = 0.02
"""Between adjacent pieces of one group."""
_MIN_GROUP_GAP = 0.01
"""From a group to the walls and to the other groups."""
_FREESTANDING_WALL_MARGIN = 1.2
_SURFACE_LENGTH_PER_OBJECT = 0.7
"""The total width of tables and other support surfaces that a room should have for each object."""
_AISLE_WIDTH = 0.95
"""The free floor in front of a piece at a wall, and on all sides of a freestanding one."""
_MAX_PLACEMENT_ATTEMPTS = 20


class _WallPosition(NamedTuple):
    wall_index: int
    """The wall's direction, in steps of 90 degrees counterclockwise from +y."""
    offset: float
    """The distance along the wall from its midpoint."""


def compute_floor_coverage(room: Room, furniture: Sequence[Furniture]) -> float:
    """Return the fraction of the floor's area that the bounding boxes of ``furniture`` cover."""
    return sum(piece.size[0] * piece.size[1] for piece in furniture) / math.prod(room.size)


def is_against_wall(room: Room, piece: Furniture) -> bool:
    """Return whether the back of ``piece`` is at a wall."""
    x, y, _ = transform_to_room(piece, 0, piece.size[1] / 2 + 2 * WALL_GAP).position
    return abs(x) > room.size[0] / 2 or abs(y) > room.size[1] / 2


def _sample_group(rng: SeededRng, group: FurnitureGroup) -> list[Furniture]:
    """Return the pieces of ``group`` in its own frame: centered on x = 0, with the row's backs along y = 0."""

    def sample_piece(categories: str) -> Furniture:
        appearance = sample_appearance(rng, rng.choice(categories.split("|")))
        return Furniture.model_validate(appearance | {"position": (0, 0, 0)})

    row = [sample_piece(categories) for categories in group.row.split()][:: rng.choice((1, -1))]
    half_width = sum(piece.size[0] + _PIECE_GAP for piece in row) / 2
    row_depth = max(piece.size[1] for piece in row)
    placements, x = [], -half_width
    for piece in row:
        width, depth, _ = piece.size
        placements.append((piece, x + width / 2 + _PIECE_GAP / 2, -depth / 2, 0.0))
        x += width + _PIECE_GAP
    if group.front_piece:
        categories, gap_range = group.front_piece
        piece = sample_piece(categories)
        placements.append((piece, 0.0, -row_depth - rng.uniform(*gap_range) - piece.size[1] / 2, math.pi))
    if group.end_piece:
        piece = sample_piece(group.end_piece)
        x = half_width + _PIECE_GAP + piece.size[1] / 2
        placements += [(piece, sign * x, -row_depth / 2, -sign * math.pi / 2) for sign in (1, -1)]
    return [piece.model_copy(update={"position": (x, y, 0.0), "yaw": yaw}) for piece, x, y, yaw in placements]


class _FurnitureLayout:
    """The furniture placed in a room so far, and the aisles that must remain free."""

    def __init__(self, rng: SeededRng, room: Room) -> None:
        self.pieces: list[Furniture] = []
        self._rng, self._room = rng, room
        self._occupied_boxes = make_oriented_boxes(collision_boxes.make_wall_boxes(room.size))
        self._aisle_boxes = np.empty((0, len(OrientedBox)))
        self._first_position: _WallPosition | None = None

    def _sample_frame(self, group: FurnitureGroup, half_width: float, depth: float) -> tuple[Pose, _WallPosition]:
        """Return a candidate pose for the frame of ``group``, and its position along the wall behind it."""
        wall_index = self._rng.choice(range(collision_boxes.WALL_COUNT))
        if group.placement == "opposite" and self._first_position:
            wall_index = (self._first_position.wall_index + 2) % collision_boxes.WALL_COUNT
        wall_half_length, wall_distance = (side / 2 for side in self._room.size[:: -1 if wall_index % 2 else 1])
        max_offset, distance = wall_half_length - half_width - WALL_GAP, wall_distance - WALL_GAP
        offset = self._rng.uniform(-max_offset, max_offset)
        if group.placement == "corner":
            offset = math.copysign(max_offset, offset)
        elif group.placement == "opposite" and self._first_position:
            offset = -self._first_position.offset
        elif group.placement == "freestanding":
            margin = _FREESTANDING_WALL_MARGIN
            offset = self._rng.uniform(margin - wall_half_length, wall_half_length - margin)
            distance = self._rng.uniform(margin - wall_distance, wall_distance - margin) + depth / 2
        wall_frame = Pose(position=(0, 0, 0), yaw=wall_index * math.pi / 2)
        return transform_to_room(wall_frame, offset, distance), _WallPosition(wall_index, offset)

    def _compute_aisle_box(self, piece: Furniture) -> np.ndarray:
        """Return the bounding box (Box,) of ``piece``, extended by the floor that must remain free around it."""
        if is_against_wall(self._room, piece):
            box = collision_boxes.compute_bounding_box(piece, transform_to_room(piece, 0, -_AISLE_WIDTH / 2))
            box[Box.HALF_Y] += _AISLE_WIDTH / 2
            return box
        box = collision_boxes.compute_bounding_box(piece, piece)
        if not piece.category.endswith("_chair"):
            box[Box.HALF_XY] += _AISLE_WIDTH
        return box

    def _is_free(self, box: np.ndarray) -> bool:
        """Return whether ``box`` (OrientedBox,) is clear of the walls, the furniture and the aisles."""
        return bool(
            compute_footprint_gaps(self._occupied_boxes, box).min() >= _MIN_GROUP_GAP
            and (compute_footprint_gaps(self._aisle_boxes, box) >= 0).all()
        )

    def try_add_group(self, group: FurnitureGroup) -> bool:
        """Add ``group`` if it and its aisles fit and none of its categories is present. Return whether it was added."""
        local_pieces = _sample_group(self._rng, group)
        if {piece.category for piece in local_pieces} & {piece.category for piece in self.pieces}:
            return False
        half_width = max(
            abs(piece.position[0]) + piece.size[1 if abs(piece.yaw) == math.pi / 2 else 0] / 2 for piece in local_pieces
        )
        for _ in range(_MAX_PLACEMENT_ATTEMPTS):
            frame, wall_position = self._sample_frame(group, half_width, local_pieces[0].size[1])
            pieces = [
                piece.model_copy(update=dict(transform_to_room(frame, *piece.position, piece.yaw)))
                for piece in local_pieces
            ]
            bounding_boxes = [collision_boxes.compute_bounding_box(piece, piece) for piece in pieces]
            boxes = make_oriented_boxes(np.array(bounding_boxes))
            if not all(map(self._is_free, boxes)):
                continue
            aisle_boxes = make_oriented_boxes(np.array([self._compute_aisle_box(piece) for piece in pieces]))
            if all(compute_footprint_gaps(self._occupied_boxes, aisle_box).min() > 0 for aisle_box in aisle_boxes):
                self.pieces += pieces
                self._occupied_boxes = np.vstack([self._occupied_boxes, boxes])
                self._aisle_boxes = np.vstack([self._aisle_boxes, aisle_boxes])
                self._first_position = self._first_position or wall_position
                return True
        return False


def sample_furniture(rng: SeededRng, room: Room, object_count: int) -> list[Furniture] | None:
    """Return enough furniture for a room with ``object_count`` objects, or None if the sampled pieces do not fit."""
    room_type, layout = ROOM_TYPES[room.type], _FurnitureLayout(rng, room)
    if not all(layout.try_add_group(group) for group in room_type.required_groups):
        return None
    remaining_count = int(object_count / 4 + rng.random())
    for group in rng.shuffled(room_type.freestanding_groups):
        if remaining_count and layout.try_add_group(group):
            remaining_count -= 1
    optional_groups = rng.shuffled(room_type.optional_groups)
    for group in optional_groups:
        surface_length = sum(piece.size[0] for piece in layout.pieces if CATALOG[piece.category].is_surface)
        if CATALOG[group.row].is_surface and surface_length < _SURFACE_LENGTH_PER_OBJECT * object_count:
            layout.try_add_group(group)
    min_count = MIN_FURNITURE_COUNT + object_count * 2 // 5
    for group in optional_groups:
        if len(layout.pieces) >= min_count and compute_floor_coverage(room, layout.pieces) >= MIN_FLOOR_COVERAGE:
            return layout.pieces
        layout.try_add_group(group)
    return None
