"""A grid of signed distances to the nearest obstacle, centered on the room's origin."""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from humanoid_horizon.rooms.box_geometry import compute_point_distance
from humanoid_horizon.rooms.obstacles import is_obstacle

CELL_SIZE = 0.1
"""Metres."""
MAX_CLEARANCE = 0.7
"""Metres. The field is truncated at this distance, so the planner treats any greater clearance as equal to it."""

_is_obstacle = njit(inline="always")(is_obstacle)


@njit(cache=True, inline="always")
def to_cell_coordinate(coordinate: float, cell_count: int) -> float:
    """Convert ``coordinate`` from metres to a fractional cell index, clamped to an axis of ``cell_count`` cells."""
    return min(max(coordinate / CELL_SIZE + (cell_count - 1) / 2, 0.0), cell_count - 1.001)


@njit(cache=True, inline="always")
def to_metres(index: int, cell_count: int) -> float:
    """Return the coordinate of the center of cell ``index`` on an axis of ``cell_count`` cells."""
    return (index - (cell_count - 1) / 2) * CELL_SIZE


@njit(cache=True)
def rasterize_obstacles(field: np.ndarray, boxes: np.ndarray) -> None:
    """Add those of ``boxes`` (N, OrientedBox) that obstruct walking to ``field``, in place."""
    nx, ny = field.shape
    for index in range(len(boxes)):
        x, y, z, half_x, half_y, half_z, cos, sin = boxes[index]
        if not _is_obstacle(z - half_z, z + half_z):
            continue
        range_x = abs(cos) * half_x + abs(sin) * half_y + MAX_CLEARANCE
        range_y = abs(sin) * half_x + abs(cos) * half_y + MAX_CLEARANCE
        for i in range(int(to_cell_coordinate(x - range_x, nx)), int(to_cell_coordinate(x + range_x, nx)) + 2):
            for j in range(int(to_cell_coordinate(y - range_y, ny)), int(to_cell_coordinate(y + range_y, ny)) + 2):
                field[i, j] = min(field[i, j], compute_point_distance(boxes, index, to_metres(i, nx), to_metres(j, ny)))


@njit(cache=True, inline="always")
def interpolate_clearance(field: np.ndarray, x: float, y: float) -> float:
    """Return the bilinear interpolation of ``field`` at (x, y), in metres."""
    u, v = to_cell_coordinate(x, field.shape[0]), to_cell_coordinate(y, field.shape[1])
    i, j = int(u), int(v)
    u, v = u - i, v - j
    lower = (1 - v) * field[i, j] + v * field[i, j + 1]
    upper = (1 - v) * field[i + 1, j] + v * field[i + 1, j + 1]
    return (1 - u) * lower + u * upper


def build_distance_field(room_size: Sequence[float] | np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return the float32 distance field of a room whose static obstacles are among ``boxes`` (N, OrientedBox)."""
    shape = [math.ceil(round(float(side) / CELL_SIZE, 3)) + 1 for side in room_size]
    field = np.full(shape, MAX_CLEARANCE, np.float32)
    rasterize_obstacles(field, boxes)
    return field
