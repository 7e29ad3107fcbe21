"""The paper's basis point set (BPS) encoding, computed exactly for a shape made of boxes."""

import numpy as np

from humanoid_horizon.rooms.columns import LocalBox

POINT_COUNT = 200
_SEED = 13


def _sample_basis_points() -> np.ndarray:
    rng = np.random.RandomState(_SEED)  # NumPy guarantees this generator's sequence across versions.
    directions = rng.normal(size=(POINT_COUNT, 3))
    radii = rng.uniform(size=(POINT_COUNT, 1)) ** (1 / 3)
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * radii


BASIS_POINTS = _sample_basis_points()
"""(200, 3): fixed points, uniformly distributed in the unit ball."""


def compute_bps_encoding(parts: np.ndarray) -> np.ndarray:
    """Return the vectors, flattened to (600,), from each basis point to the nearest point on any part's surface.

    ``parts`` (P, LocalBox) are first centered on the centroid of their surfaces and scaled to radius 1.
    """
    centers, half_extents = parts[:, LocalBox.CENTER], parts[:, LocalBox.HALF_EXTENTS]
    areas = (half_extents * np.roll(half_extents, 1, axis=1)).sum(axis=1)
    centers = centers - areas @ centers / areas.sum()
    radius = np.linalg.norm(np.abs(centers) + half_extents, axis=1).max()
    points = BASIS_POINTS[:, None] - centers / radius
    face_distances = np.abs(points) - half_extents / radius
    # A point outside a box is projected along each axis where it is outside, and one inside onto the nearest face.
    is_projected = (face_distances > 0) | (np.arange(3) == face_distances.argmax(axis=2)[..., None])
    vectors = -np.sign(points) * face_distances * is_projected
    return vectors[np.arange(POINT_COUNT), (vectors**2).sum(axis=2).argmin(axis=1)].ravel()
