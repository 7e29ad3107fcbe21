"""Covering the occupied cells of a voxel grid with a few boxes: split into many, then merge the cheapest pairs.

A *block* is a (2, 3) array of cell indices: the first cell, and one past the last.
"""

import heapq
import itertools

import numpy as np

from humanoid_horizon.rooms.meshes.voxels import VoxelGrid

_INITIAL_BLOCK_COUNT = 64
_REFINEMENT_BLOCK_COUNT = 12
_REFINEMENT_PASSES = 2
_COST_PER_BOX = 0.008
"""Pairs whose merging costs less than this are merged even when the box count is within the maximum."""


def _to_slices(block: np.ndarray) -> tuple[slice, ...]:
    return tuple(slice(start, stop) for start, stop in block.T.tolist())


def _sum_layers(values: np.ndarray) -> list[np.ndarray]:
    """Return, for each axis, the sums of ``values`` (X, Y, Z) over the other two."""
    return [values.sum(axis=other_axes) for other_axes in ((1, 2), (0, 2), (0, 1))]


def _crop_block(block: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the smallest block that holds the cells of ``block`` with nonzero ``weight``."""
    indices = [np.flatnonzero(layers) for layers in _sum_layers(weight[_to_slices(block)])]
    return block[0] + np.array([[axis_indices[0], axis_indices[-1] + 1] for axis_indices in indices]).T


def _split_block(block: np.ndarray, weight: np.ndarray, cost: np.ndarray) -> list[np.ndarray]:
    """Return the halves of ``block`` with the least Gini impurity between occupied ``weight`` and free ``cost``."""
    candidates = []
    cells = _to_slices(block)
    for axis, layers in enumerate(zip(_sum_layers(weight[cells]), _sum_layers(cost[cells]), strict=True)):
        if len(layers[0]) > 1:
            below, above = np.cumsum(layers, axis=1)[:, :-1], np.cumsum(np.fliplr(layers), axis=1)[:, -2::-1]
            impurity = below.prod(axis=0) / below.sum(axis=0) + above.prod(axis=0) / above.sum(axis=0)
            candidates.append((impurity.min(), axis, block[0, axis] + impurity.argmin() + 1))
    _, axis, index = min(candidates)
    lower, upper = block.copy(), block.copy()
    lower[1, axis] = upper[0, axis] = index
    return [lower, upper]


def _partition_cells(weight: np.ndarray, cost: np.ndarray, block_count: int) -> np.ndarray:
    """Return up to ``block_count`` disjoint blocks that cover the nonzero ``weight``, by splitting the costliest."""
    heap: list[tuple[float, list[list[int]]]] = []
    halves = [np.array([(0, 0, 0), weight.shape])]
    while True:
        for half in halves:
            block = _crop_block(half, weight)
            heapq.heappush(heap, (-cost[_to_slices(block)].sum(), block.tolist()))
        if len(heap) >= block_count or heap[0][0] == 0:
            return np.array([block for _, block in heap])
        halves = _split_block(np.array(heapq.heappop(heap)[1]), weight, cost)


def _sum_blocks(summed_table: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return the sums over the cells from ``start`` to ``stop`` (..., 3), given their summed-volume table."""
    corners = (np.maximum(start, stop), start)
    terms = [
        (-1) ** (x + y + z) * summed_table[corners[x][..., 0], corners[y][..., 1], corners[z][..., 2]]
        for x, y, z in itertools.product((0, 1), repeat=3)
    ]
    return np.sum(terms, axis=0)


def _merge_blocks(blocks: np.ndarray, summed_cost: np.ndarray, max_count: int) -> np.ndarray:
    """Merge the pair of ``blocks`` that adds the least cost, repeatedly, until at most ``max_count`` remain."""
    start, stop = blocks.transpose(1, 0, 2).copy()
    is_active = np.ones(len(blocks), bool)

    def compute_merge_costs(rows: np.ndarray) -> np.ndarray:
        """Return the cost (len(rows), len(blocks)) that merging each pair would add."""
        block_costs = _sum_blocks(summed_cost, start, stop)
        merged_costs = _sum_blocks(
            summed_cost, np.minimum(start, start[rows, None]), np.maximum(stop, stop[rows, None])
        )
        overlap_costs = _sum_blocks(
            summed_cost, np.maximum(start, start[rows, None]), np.minimum(stop, stop[rows, None])
        )
        is_pair = is_active & (np.arange(len(blocks)) != rows[:, None])
        return np.where(is_pair, merged_costs - block_costs - block_costs[rows, None] + overlap_costs, np.inf)

    costs = compute_merge_costs(np.arange(len(blocks)))
    while is_active.sum() > max_count or costs.min() < _COST_PER_BOX:
        i, j = np.unravel_index(costs.argmin(), costs.shape)
        start[i], stop[i], is_active[j] = np.minimum(start[i], start[j]), np.maximum(stop[i], stop[j]), False
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = compute_merge_costs(np.array([i]))[0]
    return np.stack([start[is_active], stop[is_active]], axis=1)


def _mask_blocks(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for block in blocks:
        mask[_to_slices(block)] = True
    return mask


def _refine_blocks(blocks: np.ndarray, grid: VoxelGrid, summed_cost: np.ndarray, max_count: int) -> np.ndarray:
    """Undo poor greedy merges: split each block in turn, merge again, and keep the result if it costs less."""

    def compute_total_cost(candidate: np.ndarray) -> float:
        return grid.cost[_mask_blocks(candidate, grid.cost.shape)].sum() + _COST_PER_BOX * len(candidate)

    best_cost = compute_total_cost(blocks)
    for _ in range(_REFINEMENT_PASSES * len(blocks)):
        # The blocks are a queue: the first is split, and its replacements are appended.
        candidate, blocks = blocks[1:], np.roll(blocks, -1, axis=0)
        uncovered_weight = grid.weight * ~_mask_blocks(candidate, grid.weight.shape)
        if uncovered_weight.any():
            new_blocks = _partition_cells(uncovered_weight, grid.cost, _REFINEMENT_BLOCK_COUNT)
            candidate = _merge_blocks(np.vstack([candidate, new_blocks]), summed_cost, max_count)
        if (cost := compute_total_cost(candidate)) < best_cost:
            blocks, best_cost = candidate, cost
    return blocks


def _shrink_boxes(boxes: np.ndarray, cell_bounds: np.ndarray) -> np.ndarray:
    """Shrink each box in turn to the ``cell_bounds`` (N, 2, 3) that no other box covers, and drop the empty ones."""

    def find_covered_cells(box: np.ndarray) -> np.ndarray:
        return ((cell_bounds[:, 0] >= box[0]) & (cell_bounds[:, 1] <= box[1])).all(axis=1)

    boxes, coverage = boxes.copy(), np.array([find_covered_cells(box) for box in boxes])
    for index in np.argsort(-np.ptp(boxes, axis=1).prod(axis=1), kind="stable"):
        exclusive = cell_bounds[coverage[index] & (coverage.sum(axis=0) == 1)]
        boxes[index] = exclusive[:, 0].min(axis=0, initial=np.inf), exclusive[:, 1].max(axis=0, initial=-np.inf)
        coverage[index] = find_covered_cells(boxes[index])
    return boxes[coverage.any(axis=1)]


def fit_boxes(grid: VoxelGrid, max_count: int) -> np.ndarray:
    """Return at most ``max_count`` boxes (N, 2, 3), as minimum and maximum corners, that cover the occupied cells."""
    summed_cost = np.pad(grid.cost.cumsum(0).cumsum(1).cumsum(2), (1, 0))
    blocks = _merge_blocks(_partition_cells(grid.weight, grid.cost, _INITIAL_BLOCK_COUNT), summed_cost, max_count)
    blocks = _refine_blocks(blocks, grid, summed_cost, max_count)
    cell_bounds = [grid.bounds[_to_slices(block)].reshape(-1, 2, 3) for block in blocks]
    boxes = np.array([(bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)) for bounds in cell_bounds])
    return _shrink_boxes(boxes, grid.bounds[grid.weight > 0])
