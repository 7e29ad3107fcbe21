"""Weighted A* on a distance field, with a cost that increases as the clearance decreases."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from humanoid_horizon.rooms.planning.distance_field import CELL_SIZE, to_cell_coordinate, to_metres

_HEURISTIC_WEIGHT = 1.25
"""Above 1, the search is faster but suboptimal. Shortcutting the path recovers most of the difference."""
_PREFERRED_CLEARANCE_WEIGHT = 10.0
_REQUIRED_CLEARANCE_WEIGHT = 40.0
_IMPASSABLE_COST = 300.0
_IMPASSABLE_WEIGHT = 1000.0


class ClearanceThresholds(NamedTuple):
    """The clearances, in metres, below which a path's cost increases."""

    preferred: float
    required: float
    passable: float
    """With less clearance the robot cannot pass, even sideways."""


@njit(cache=True, inline="always")
def compute_cost_per_metre(clearance: float, thresholds: ClearanceThresholds) -> float:
    """Return the cost of one metre of path at ``clearance``. It is 1 in free space."""
    cost = 1.0 + _PREFERRED_CLEARANCE_WEIGHT * max(thresholds.preferred - clearance, 0.0) ** 2
    if clearance < thresholds.required:
        cost += _REQUIRED_CLEARANCE_WEIGHT * (thresholds.required - clearance)
    if clearance < thresholds.passable - CELL_SIZE / 2:
        cost += _IMPASSABLE_COST + _IMPASSABLE_WEIGHT * (thresholds.passable - clearance)
    return cost


@njit(cache=True, inline="always")
def _find_nearest_cell(point: np.ndarray, nx: int, ny: int) -> int:
    """Return the flat index of the cell nearest to ``point`` (2,) in an ``nx`` by ``ny`` grid."""
    return round(to_cell_coordinate(point[0], nx)) * ny + round(to_cell_coordinate(point[1], ny))


@njit(cache=True)
def search_path(
    field: np.ndarray, start: np.ndarray, goals: np.ndarray, goal_costs: np.ndarray, thresholds: ClearanceThresholds
) -> tuple[np.ndarray, int]:
    """Return a path (N, 2) from ``start`` (2,) to one of ``goals`` (G, 2), and the index of that goal.

    The search minimizes the path's cost plus the goal's entry in ``goal_costs`` (G,). Obstacles have a high but
    finite cost, so a path always exists.
    """
    nx, ny = field.shape
    costs = np.full(nx * ny, np.inf, np.float32)
    parents = np.full(nx * ny, -1, np.int32)
    is_closed = np.zeros(nx * ny, np.bool_)
    goal_cells = [_find_nearest_cell(goal, nx, ny) for goal in goals]
    start_cell = _find_nearest_cell(start, nx, ny)
    costs[start_cell] = 0.0
    # An entry is (priority, node). The node is a cell's flat index, or -1 - k for terminating at goal k.
    queue = [(0.0, start_cell)]
    while queue[0][1] >= 0:
        _, cell = heapq.heappop(queue)
        if is_closed[cell]:
            continue
        is_closed[cell] = True
        for k in range(len(goals)):
            if cell == goal_cells[k]:
                heapq.heappush(queue, (costs[cell] + goal_costs[k], -1 - k))
        row, column = divmod(cell, ny)
        for i in range(max(row - 1, 0), min(row + 2, nx)):
            for j in range(max(column - 1, 0), min(column + 2, ny)):
                neighbor = i * ny + j
                if is_closed[neighbor]:
                    continue
                step_length = CELL_SIZE if i == row or j == column else CELL_SIZE * math.sqrt(2.0)
                cost = np.float32(costs[cell] + step_length * compute_cost_per_metre(field[i, j], thresholds))
                if cost < costs[neighbor]:
                    costs[neighbor], parents[neighbor] = cost, cell
                    x, y, heuristic = to_metres(i, nx), to_metres(j, ny), np.inf
                    for k in range(len(goals)):
                        distance = math.sqrt((x - goals[k, 0]) ** 2 + (y - goals[k, 1]) ** 2)
                        heuristic = min(heuristic, _HEURISTIC_WEIGHT * distance + goal_costs[k])
                    heapq.heappush(queue, (np.float64(np.float32(cost + heuristic)), neighbor))

    goal_index = -1 - queue[0][1]
    cells = [goal_cells[goal_index]]
    while parents[cells[-1]] >= 0:
        cells.append(parents[cells[-1]])
    points = np.empty((max(len(cells), 2), 2))
    for k, cell in enumerate(cells[::-1]):
        points[k, 0], points[k, 1] = to_metres(cell // ny, nx), to_metres(cell % ny, ny)
    for axis in range(2):
        points[0, axis], points[-1, axis] = start[axis], goals[goal_index, axis]
    return points, goal_index
