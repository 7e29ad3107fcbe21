"""Horizontal distance queries on upright boxes. In every query, ``boxes`` is (N, OrientedBox), in metres."""

import math

import numpy as np
from numba import njit

from humanoid_horizon.rooms.columns import Box, OrientedBox

_SUPPORT_MARGIN = 0.04
"""Metres. A box whose top is at most this far above another's underside counts as below it."""
_MIN_BLOCKING_DEPTH = 0.0201
"""Metres. A line that penetrates a footprint by less than this is not blocked by it."""


def make_oriented_boxes(boxes: np.ndarray) -> np.ndarray:
    """Convert ``boxes``, (N, Box) or a single row, to float64 (N, OrientedBox)."""
    boxes = np.asarray(boxes, np.float64).reshape(-1, len(Box))
    yaws = boxes[:, Box.YAW, None]
    return np.hstack([boxes[:, : Box.YAW], np.cos(yaws), np.sin(yaws)])


@njit(cache=True, inline="always")
def compute_point_distance(boxes: np.ndarray, index: int, x: float, y: float) -> float:
    """Return the signed distance from (x, y) to the footprint of ``boxes[index]``. It is negative inside."""
    dx, dy = x - boxes[index, OrientedBox.X], y - boxes[index, OrientedBox.Y]
    cos, sin = boxes[index, OrientedBox.COS], boxes[index, OrientedBox.SIN]
    gap_x = abs(dx * cos + dy * sin) - boxes[index, OrientedBox.HALF_X]
    gap_y = abs(dy * cos - dx * sin) - boxes[index, OrientedBox.HALF_Y]
    return math.sqrt(gap_x * gap_x + gap_y * gap_y) if gap_x > 0 and gap_y > 0 else max(gap_x, gap_y)


@njit(cache=True, inline="always")
def _overlaps_height_range(boxes: np.ndarray, index: int, min_height: float, max_height: float) -> bool:
    z, half_z = boxes[index, OrientedBox.Z], boxes[index, OrientedBox.HALF_Z]
    return z + half_z > min_height and z - half_z < max_height


@njit(cache=True)
def compute_clearance(boxes: np.ndarray, x: float, y: float, min_height: float, max_height: float) -> float:
    """Return the signed distance from (x, y) to the nearest box that overlaps the height range, or infinity."""
    clearance = np.inf
    for index in range(len(boxes)):
        if _overlaps_height_range(boxes, index, min_height, max_height):
            clearance = min(clearance, compute_point_distance(boxes, index, x, y))
    return clearance


@njit(cache=True)
def compute_footprint_gaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Return the gaps (N,) between the footprints of ``box`` and of each of ``boxes``. They are negative in overlap.

    A gap is measured along the best of the four separating axes.
    """
    half_x, half_y = box[OrientedBox.HALF_X], box[OrientedBox.HALF_Y]
    cos, sin = box[OrientedBox.COS], box[OrientedBox.SIN]
    gaps = np.empty(len(boxes))
    for index in range(len(boxes)):
        dx, dy = boxes[index, OrientedBox.X] - box[OrientedBox.X], boxes[index, OrientedBox.Y] - box[OrientedBox.Y]
        other_half_x, other_half_y = boxes[index, OrientedBox.HALF_X], boxes[index, OrientedBox.HALF_Y]
        other_cos, other_sin = boxes[index, OrientedBox.COS], boxes[index, OrientedBox.SIN]
        relative_cos = abs(cos * other_cos + sin * other_sin)
        relative_sin = abs(cos * other_sin - sin * other_cos)
        gaps[index] = max(
            abs(dx * cos + dy * sin) - half_x - other_half_x * relative_cos - other_half_y * relative_sin,
            abs(dy * cos - dx * sin) - half_y - other_half_x * relative_sin - other_half_y * relative_cos,
            abs(dx * other_cos + dy * other_sin) - other_half_x - half_x * relative_cos - half_y * relative_sin,
            abs(dy * other_cos - dx * other_sin) - other_half_y - half_x * relative_sin - half_y * relative_cos,
        )
    return gaps


@njit(cache=True)
def compute_min_gap(boxes: np.ndarray, box: np.ndarray) -> float:
    """Return the smallest footprint gap from ``box`` to the ``boxes`` that are neither below nor above it."""
    z, half_z = box[OrientedBox.Z], box[OrientedBox.HALF_Z]
    min_gap = np.inf
    for index, gap in enumerate(compute_footprint_gaps(boxes, box)):
        if _overlaps_height_range(boxes, index, z - half_z + _SUPPORT_MARGIN, z + half_z):
            min_gap = min(min_gap, gap)
    return min_gap


@njit(cache=True)
def is_line_blocked(boxes: np.ndarray, x0: float, y0: float, x1: float, y1: float) -> bool:
    """Return whether the line from (x0, y0) to (x1, y1) crosses a footprint that contains neither endpoint."""
    dx, dy = x1 - x0, y1 - y0
    length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    line_box = np.array([x0 + dx / 2, y0 + dy / 2, 0.0, length / 2, 0.0, 0.0, dx / length, dy / length])
    for index, gap in enumerate(compute_footprint_gaps(boxes, line_box)):
        if (
            gap < -_MIN_BLOCKING_DEPTH
            and compute_point_distance(boxes, index, x0, y0) > 0
            and compute_point_distance(boxes, index, x1, y1) > 0
        ):
            return True
    return False
