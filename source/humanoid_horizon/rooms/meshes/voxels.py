"""Voxelization of a mesh on a rectilinear grid whose planes follow the mesh's flat surfaces.

All coordinates are fractions of the mesh's bounding box.
"""

from typing import NamedTuple

import numpy as np
import trimesh
from numba import njit

_UNIFORM_CELL_COUNT = 24
_SAMPLE_COUNT = 20_000
_MIN_NORMAL_ALIGNMENT = 0.95
"""A face is perpendicular to an axis if the cosine between its normal and the axis is at least this."""
_MAX_PLANES_PER_AXIS = 16
_MIN_PLANE_AREA_FRACTION = 0.001
_PLANE_TOLERANCE = 0.004
"""Faces within this distance of one another, in metres, belong to one plane."""
_PLANE_MARGIN = 1e-5
_MIN_CELL_WIDTH = 0.02
"""Volumes treat a cell as at least this wide, because a thin sheet is as much an obstacle as a thick one."""
_FOOTPRINT_COST_FACTOR = 3
"""Multiplies the cost of cells outside the mesh's footprint, where a box would block free floor."""
_CLEARANCE_RANGE = (0.004, 0.054)
"""The heights above a support surface, in metres, that collision boxes should leave free."""
_CLEARANCE_COST = 2.0
"""The cost of filling that range over the whole footprint, as a fraction of the bounding box's volume."""


class VoxelGrid(NamedTuple):
    """The cells that collision boxes must cover, and the cost of covering the others."""

    bounds: np.ndarray
    """(X, Y, Z, 2, 3): the minimum and maximum corners of the geometry in a cell; +inf and -inf in a free cell."""
    weight: np.ndarray
    """(X, Y, Z): the volume of an occupied cell, which intersects the surface or is interior; 0 in a free cell."""
    cost: np.ndarray
    """(X, Y, Z): the volume of a free cell, plus penalties; 0 in an occupied cell."""


def _find_cell_edges(coordinates: np.ndarray, tolerance: float) -> np.ndarray:
    """Return uniform cell edges, plus one on each side of every cluster of ``coordinates`` within ``tolerance``."""
    plane_edges, remaining = [0.0, 1.0], np.sort(coordinates)
    for _ in range(_MAX_PLANES_PER_AXIS):
        counts = np.searchsorted(remaining, remaining + tolerance, side="right") - np.arange(len(remaining))
        if counts.max(initial=0) < _MIN_PLANE_AREA_FRACTION * _SAMPLE_COUNT:
            break
        start, stop = counts.argmax(), counts.argmax() + counts.max()
        plane_edges += [remaining[start] - _PLANE_MARGIN, remaining[stop - 1] + _PLANE_MARGIN]
        remaining = np.delete(remaining, slice(start, stop))
    uniform_edges = np.linspace(0, 1, _UNIFORM_CELL_COUNT + 1)
    is_distinct = abs(uniform_edges[:, None] - plane_edges).min(axis=1) > 0.25 / _UNIFORM_CELL_COUNT
    return np.unique(np.clip([*plane_edges, *uniform_edges[is_distinct]], 0, 1))


@njit(cache=True)
def _clip_polygon(polygon: np.ndarray, axis: int, limit: float, sign: float) -> np.ndarray:
    """Return the part of the convex ``polygon`` (N, 3) where ``sign * (coordinate - limit) <= 0`` on ``axis``."""
    clipped, count = np.empty((2 * len(polygon), 3)), 0
    for index in range(len(polygon)):
        before, after = sign * (polygon[index - 1, axis] - limit), sign * (polygon[index, axis] - limit)
        if before * after < 0:
            for column in range(3):
                step = polygon[index, column] - polygon[index - 1, column]
                clipped[count, column] = polygon[index - 1, column] + step * before / (before - after)
            count += 1
        if after <= 0:
            for column in range(3):
                clipped[count, column] = polygon[index, column]
            count += 1
    return clipped[:count]


@njit(cache=True)
def _slice_polygon(polygon: np.ndarray, axis: int, edges: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Return the cell index and the clipped part of ``polygon`` for each cell that it spans along ``axis``."""
    low, high = np.inf, -np.inf
    for vertex_index in range(len(polygon)):
        low, high = min(low, polygon[vertex_index, axis]), max(high, polygon[vertex_index, axis])
    slices = []
    for index in range(len(edges) - 1):
        if high <= edges[index + 1] or index == len(edges) - 2:
            slices.append((index, polygon))
            break
        if low < edges[index + 1]:
            slices.append((index, _clip_polygon(polygon, axis, edges[index + 1], 1.0)))
            polygon = _clip_polygon(polygon, axis, edges[index + 1], -1.0)
    return slices


@njit(cache=True)
def _rasterize_triangles(triangles: np.ndarray, edges: tuple[np.ndarray, ...], bounds: np.ndarray) -> None:
    """Extend each cell's ``bounds``, in place, by the parts of ``triangles`` that lie in that cell."""
    for triangle in triangles:
        for x, slab in _slice_polygon(triangle, 0, edges[0]):
            for y, column in _slice_polygon(slab, 1, edges[1]):
                for z, polygon in _slice_polygon(column, 2, edges[2]):
                    for index in range(len(polygon)):
                        for axis in range(3):
                            bounds[x, y, z, 0, axis] = min(bounds[x, y, z, 0, axis], polygon[index, axis])
                            bounds[x, y, z, 1, axis] = max(bounds[x, y, z, 1, axis], polygon[index, axis])


def _find_occupied_cells(surface: np.ndarray) -> np.ndarray:
    """Return the cells that ``surface`` hides from above and from all four sides.

    Unlike a flood fill, this tolerates holes, such as the open underside of many furniture models.
    """
    occupied = np.ones_like(surface)
    for axis in range(3):
        occupied &= np.flip(np.logical_or.accumulate(np.flip(surface, axis), axis), axis)
    for axis in range(2):
        occupied &= np.logical_or.accumulate(surface, axis)
    return occupied


def _compute_clearance_cost(
    points: np.ndarray, sample_area: float, edges: list[np.ndarray], height: float
) -> np.ndarray:
    """Return the cost (X, Y, Z) of the cells above ``points`` (N, 3), samples of horizontal faces.

    ``sample_area`` is the fraction of the footprint that each represents, and ``height`` the mesh's height in metres.
    """
    x, y = (np.searchsorted(edges[axis][1:-1], points[:, axis]) for axis in range(2))
    heights = ((edges[2] - points[:, 2:]) * height).clip(*_CLEARANCE_RANGE)
    cost = np.zeros([len(axis_edges) - 1 for axis_edges in edges])
    np.add.at(cost, (x, y), np.diff(heights))
    return cost * _CLEARANCE_COST * sample_area / np.ptp(_CLEARANCE_RANGE)


def voxelize_mesh(triangles: np.ndarray, size: np.ndarray) -> VoxelGrid:
    """Voxelize ``triangles`` (N, 3, 3), which span the unit cube. ``size`` (3,) is that cube's extent in metres."""
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    mesh = trimesh.Trimesh(triangles.reshape(-1, 3) * size, faces, process=False)
    points, face_indices = trimesh.sample.sample_surface(mesh, _SAMPLE_COUNT, seed=0)[:2]
    points = points / size
    is_perpendicular = abs(mesh.face_normals[face_indices]) >= _MIN_NORMAL_ALIGNMENT
    edges = [
        _find_cell_edges(points[is_perpendicular[:, axis], axis], _PLANE_TOLERANCE / max(size[axis], 0.2))
        for axis in range(3)
    ]

    bounds = np.empty((*(len(axis_edges) - 1 for axis_edges in edges), 2, 3))
    bounds[..., 0, :], bounds[..., 1, :] = np.inf, -np.inf
    _rasterize_triangles(np.ascontiguousarray(triangles), tuple(edges), bounds)
    surface = np.isfinite(bounds[..., 0, 0])
    occupied = _find_occupied_cells(surface)
    interior = np.nonzero(occupied & ~surface)
    for axis, indices in enumerate(interior):
        bounds[(*interior, 0, axis)], bounds[(*interior, 1, axis)] = edges[axis][indices], edges[axis][indices + 1]

    sample_area = mesh.area / _SAMPLE_COUNT / (size[0] * size[1])
    volume = np.einsum("i,j,k", *(np.maximum(np.diff(axis_edges), _MIN_CELL_WIDTH) for axis_edges in edges))
    cost = volume * np.where(occupied.any(axis=2, keepdims=True), 1, _FOOTPRINT_COST_FACTOR)
    cost += _compute_clearance_cost(points[is_perpendicular[:, 2]], sample_area, edges, size[2])
    return VoxelGrid(bounds, volume * occupied, cost * ~occupied)
