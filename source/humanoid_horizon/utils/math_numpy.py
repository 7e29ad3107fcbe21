"""Conversions between yaw angles and xyzw quaternions, on NumPy arrays."""

import numpy as np
from numpy.typing import ArrayLike


def compute_yaw(quat: ArrayLike) -> np.ndarray:
    """Return the yaw (...,) of the quaternions ``quat`` (..., 4), which need not be normalized.

    The yaw is measured on the rotated y axis, which stays horizontal in a deep forward bend.
    """
    x, y, z, w = np.moveaxis(np.asarray(quat, dtype=float), -1, 0)
    return np.arctan2(2 * (w * z - x * y), w * w - x * x + y * y - z * z)


def make_yaw_quat(yaw: ArrayLike) -> np.ndarray:
    """Return the quaternions (..., 4) of rotations by ``yaw`` (...,) about the z axis."""
    half_angle = np.asarray(yaw, dtype=float) / 2
    zero = np.zeros_like(half_angle)
    return np.stack([zero, zero, np.sin(half_angle), np.cos(half_angle)], axis=-1)
