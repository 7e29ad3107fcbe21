"""Collision boxes for a mesh file, in the orientation and at the size of its scene entry."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.meshes.box_fitting import fit_boxes
from humanoid_horizon.rooms.meshes.loading import read_triangles
from humanoid_horizon.rooms.meshes.voxels import voxelize_mesh

_MIN_PART_THICKNESS = 0.01
"""As a fraction of the bounding box."""
_DEFAULT_AXIS_BIAS = 0.1
"""The format's conventional up axis is chosen unless the other one reduces the distortion by more than this."""

_TO_Z_UP = {
    "x": np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "z": np.eye(3),
}


def _infer_up_axis(triangles: np.ndarray, size: Sequence[float], default_axis: str) -> str:
    """Return the up axis, "y" or "z", that best gives the mesh the proportions of ``size``."""
    extents = np.ptp(triangles, axis=(0, 1))
    extents = np.maximum(extents, extents.max() * 1e-3)
    distortions = {axis: np.log(np.divide(size, abs(_TO_Z_UP[axis]) @ extents)).std() for axis in "yz"}
    return min("yz", key=lambda axis: distortions[axis] - _DEFAULT_AXIS_BIAS * (axis == default_axis))


@lru_cache(maxsize=1024)
def _decompose_mesh(
    path: Path, mtime_ns: int, size: tuple[float, ...], up_axis: str | None, max_part_count: int
) -> tuple[tuple[float, ...], ...]:
    """Implement :func:`compute_mesh_parts`. ``mtime_ns`` is only part of the cache key."""
    triangles, declared_axis = read_triangles(path)
    up_axis = up_axis or declared_axis or _infer_up_axis(triangles, size, "y" if path.suffix.lower() == ".obj" else "z")
    vertices = triangles.reshape(-1, 3) @ _TO_Z_UP[up_axis].T
    extents = np.ptp(vertices, axis=0)
    is_flat = extents <= extents.max() * 1e-6
    vertices = (vertices - vertices.min(axis=0)) / np.where(is_flat, 1.0, extents)
    boxes = fit_boxes(voxelize_mesh(vertices.reshape(-1, 3, 3), np.array(size)), max_part_count)
    # A thin box is thickened towards its minimum corner, so that a table's top keeps its height.
    upper = np.where(is_flat, 1.0, np.maximum(boxes[:, 1], _MIN_PART_THICKNESS))
    lower = np.minimum(boxes[:, 0], upper - _MIN_PART_THICKNESS)
    return tuple(tuple(part.ravel().round(4).tolist()) for part in np.stack([lower, upper], axis=-1))


def compute_mesh_parts(
    path: Path, size: tuple[float, ...], up_axis: str | None, max_part_count: int
) -> tuple[tuple[float, ...], ...]:
    """Return at most ``max_part_count`` boxes that cover the mesh at ``path``, scaled to ``size`` in metres.

    Each is x0, x1, y0, y1, z0, z1 as fractions of the bounding box. If ``up_axis`` is None, the file declares it or
    it is inferred from ``size``.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return _decompose_mesh(path, path.stat().st_mtime_ns, size, up_axis, max_part_count)
