"""Compare collision-box tops with vertical rays cast on the mesh, wherever a 0.22 m square would rest on a recessed
flat surface such as a seat or a mattress.

    python benchmarks/mesh_surfaces.py DIRECTORY...

Reads the COLLADA files (in their declared unit) and Y-up OBJ files (at 0.75 m per unit) under each directory.
"""

import sys
from pathlib import Path

import collada
import numpy as np
from scipy import ndimage

from humanoid_horizon.rooms.columns import UnitBox
from humanoid_horizon.rooms.meshes.decomposition import compute_mesh_parts
from humanoid_horizon.rooms.meshes.loading import read_triangles
from humanoid_horizon.rooms.schema import MAX_FURNITURE_PARTS
from humanoid_horizon.rooms.validation.support_checks import MAX_OBJECT_PENETRATION

RAY_SPACING = 0.02
FOOTPRINT_RAYS = 11
MAX_EXTENT = 4.0
"""Metres. Larger meshes are walls and floors."""


def load_mesh(path: Path) -> np.ndarray:
    """Return Z-up triangles (N, 3, 3) in metres, with their minimum corner at the origin."""
    triangles, _ = read_triangles(path)
    if path.suffix.lower() == ".obj":
        triangles = 0.75 * triangles[..., [0, 2, 1]] * (1, -1, 1)
    else:
        triangles = triangles * collada.Collada(str(path)).assetInfo.unitmeter
    return triangles - triangles.min(axis=(0, 1))


def cast_rays(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the height of the highest triangle over each of ``points`` (..., 2), or -1 where there is none."""
    heights = np.full(points.shape[:-1], -1.0)
    for origin, edges in zip(triangles[:, 0], triangles[:, 1:] - triangles[:, :1], strict=True):
        if abs(np.linalg.det(edges[:, :2])) > 1e-12:
            weights = (points - origin[:2]) @ np.linalg.inv(edges[:, :2])
            is_hit = (weights >= 0).all(axis=-1) & (weights.sum(axis=-1) <= 1)
            heights = np.where(is_hit, np.maximum(heights, origin[2] + weights @ edges[:, 2]), heights)
    return heights


def measure_errors(path: Path) -> np.ndarray:
    """Return, for each flat placement below the mesh's top, how far the boxes rise above the mesh, in metres."""
    triangles = load_mesh(path)
    size = triangles.max(axis=(0, 1))
    if size.max() > MAX_EXTENT or size.min() < RAY_SPACING:
        return np.empty(0)
    points = np.stack(np.meshgrid(*(np.arange(0.0101, side, RAY_SPACING) for side in size[:2])), axis=-1)
    mesh_tops = cast_rays(triangles, points)
    up_axis = "y" if path.suffix.lower() == ".obj" else "z"
    parts = np.array(compute_mesh_parts(path, tuple(size.tolist()), up_axis, MAX_FURNITURE_PARTS)) * size.repeat(2)
    is_inside = (
        (points[..., None, :] >= parts[:, [UnitBox.X0, UnitBox.Y0]])
        & (points[..., None, :] <= parts[:, [UnitBox.X1, UnitBox.Y1]])
    ).all(axis=-1)
    box_tops = np.where(is_inside, parts[:, UnitBox.Z1], -1).max(axis=-1)
    highest = ndimage.maximum_filter(mesh_tops, FOOTPRINT_RAYS + 2, mode="constant", cval=-1)
    lowest = ndimage.minimum_filter(mesh_tops, FOOTPRINT_RAYS + 2, mode="constant", cval=-1)
    is_flat = (highest - lowest <= 0.02) & (lowest > 0.05) & (highest < size[2] - 0.03)
    errors = ndimage.maximum_filter(box_tops, FOOTPRINT_RAYS) - ndimage.maximum_filter(mesh_tops, FOOTPRINT_RAYS)
    return errors[is_flat]


if __name__ == "__main__":
    paths = sorted(path for directory in sys.argv[1:] for path in Path(directory).rglob("*"))
    for path in paths:
        if path.suffix.lower() in (".obj", ".dae") and len(errors := measure_errors(path)):
            median, fraction = 1000 * np.median(errors), np.mean(abs(errors) <= MAX_OBJECT_PENETRATION)
            summary = f"median {median:5.1f} mm, {fraction:6.1%} of {len(errors)} within {MAX_OBJECT_PENETRATION} m"
            print(f"{path.name:<40} {summary}")
