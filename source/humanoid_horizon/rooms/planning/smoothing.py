"""Shortcutting, resampling and smoothing of a path. In every function, ``points`` is a polyline (N, 2) in metres."""

import math

import numpy as np
from numba import njit

from humanoid_horizon.rooms.planning.astar import ClearanceThresholds, compute_cost_per_metre
from humanoid_horizon.rooms.planning.distance_field import CELL_SIZE, interpolate_clearance

_MAX_LINE_SAMPLES = 500
_SHORTCUT_COST_TOLERANCE = 0.01
_SMOOTHING_PASSES = 3
_SMOOTHING_MARGIN = 0.05
"""Metres above the required clearance. With that much clearance, smoothing may move a point towards an obstacle."""
_CLEARANCE_LOSS_TOLERANCE = 0.003
"""Metres. With less clearance than the above, one smoothing pass may reduce it by at most this."""


@njit(cache=True, inline="always")
def _compute_distance(points: np.ndarray, first: int, last: int) -> float:
    return math.sqrt((points[last, 0] - points[first, 0]) ** 2 + (points[last, 1] - points[first, 1]) ** 2)


@njit(cache=True)
def compute_path_length(points: np.ndarray) -> float:
    """Return the arc length of ``points``."""
    length = 0.0
    for k in range(1, len(points)):
        length += _compute_distance(points, k - 1, k)
    return length


@njit(cache=True)
def _compute_line_cost(
    field: np.ndarray, points: np.ndarray, first: int, last: int, thresholds: ClearanceThresholds
) -> float:
    """Return the cost of the straight line from ``points[first]`` to ``points[last]``."""
    length = _compute_distance(points, first, last)
    sample_count = min(int(length / CELL_SIZE) + 1, _MAX_LINE_SAMPLES)
    total_cost = 0.0
    for k in range(sample_count):
        fraction = (k + 0.5) / sample_count
        x = points[first, 0] + fraction * (points[last, 0] - points[first, 0])
        y = points[first, 1] + fraction * (points[last, 1] - points[first, 1])
        total_cost += compute_cost_per_metre(interpolate_clearance(field, x, y), thresholds)
    return total_cost * length / sample_count


@njit(cache=True)
def shortcut_path(field: np.ndarray, points: np.ndarray, thresholds: ClearanceThresholds) -> list[tuple[float, float]]:
    """Replace each run of ``points`` by a straight line where that costs no more, and return the remaining vertices."""
    vertices = [(points[0, 0], points[0, 1])]
    run_start, run_cost = 0, 0.0
    for k in range(1, len(points)):
        step_cost = _compute_line_cost(field, points, k - 1, k, thresholds)
        run_cost += step_cost
        max_line_cost = run_cost + _SHORTCUT_COST_TOLERANCE
        if k > run_start + 1 and _compute_line_cost(field, points, run_start, k, thresholds) > max_line_cost:
            run_start, run_cost = k - 1, step_cost
            vertices.append((points[run_start, 0], points[run_start, 1]))
    vertices.append((points[-1, 0], points[-1, 1]))
    return vertices


@njit(cache=True)
def resample_path(points: np.ndarray, count: int) -> np.ndarray:
    """Return ``count`` points at equal arc lengths along ``points``, including both endpoints."""
    length = compute_path_length(points)
    samples = np.empty((count, 2))
    k, edge_start = 1, 0.0  # The current edge ends at points[k], and begins at this arc length.
    for index in range(count):
        arc_length = length * index / (count - 1)
        while k < len(points) - 1 and edge_start + _compute_distance(points, k - 1, k) < arc_length:
            edge_start += _compute_distance(points, k - 1, k)
            k += 1
        fraction = min((arc_length - edge_start) / max(_compute_distance(points, k - 1, k), 1e-9), 1.0)
        for axis in range(2):
            samples[index, axis] = points[k - 1, axis] + fraction * (points[k, axis] - points[k - 1, axis])
    return samples


@njit(cache=True)
def smooth_path(field: np.ndarray, points: np.ndarray, required_clearance: float) -> None:
    """Average each interior point with its neighbors, in place, unless that moves it too near an obstacle."""
    for _ in range(_SMOOTHING_PASSES):
        for k in range(1, len(points) - 1):
            x = (points[k - 1, 0] + 2 * points[k, 0] + points[k + 1, 0]) / 4
            y = (points[k - 1, 1] + 2 * points[k, 1] + points[k + 1, 1]) / 4
            clearance = interpolate_clearance(field, points[k, 0], points[k, 1])
            min_clearance = min(required_clearance + _SMOOTHING_MARGIN, clearance - _CLEARANCE_LOSS_TOLERANCE)
            if interpolate_clearance(field, x, y) >= min_clearance:
                points[k, 0], points[k, 1] = x, y
