"""Filters and other operations on trajectories: arrays whose first axis is time."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

from humanoid_horizon.utils.control_rate import CONTROL_HZ

CUTOFF_HZ = 7.0
"""Ordinary human motion is below this frequency, and marker noise is above it."""


def apply_low_pass(trajectory: np.ndarray, fps: float = CONTROL_HZ) -> np.ndarray:
    """Remove frequencies above ``CUTOFF_HZ``, with zero phase shift and with the velocities at the ends preserved."""
    if fps <= 2 * CUTOFF_HZ:
        return trajectory
    padding = min(len(trajectory) - 1, round(3 * fps / CUTOFF_HZ))
    return sosfiltfilt(butter(2, CUTOFF_HZ, fs=fps, output="sos"), trajectory, axis=0, padlen=padding)


def compute_speed(points: np.ndarray, fps: float = CONTROL_HZ) -> np.ndarray:
    """Return the speed (T, ...) of ``points`` (T, ..., 3), by central differences."""
    return np.linalg.norm(np.gradient(points, axis=0), axis=-1) * fps


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    """Scale ``vectors`` to unit length along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def remove_sign_flips(quats: np.ndarray) -> np.ndarray:
    """Return the rotations ``quats`` (T, 4), with each quaternion in the hemisphere of the previous one."""
    flips = np.where(np.sum(quats[1:] * quats[:-1], axis=-1, keepdims=True) < 0, -1.0, 1.0)
    return np.concatenate([quats[:1], quats[1:] * np.cumprod(flips, axis=0)])


def find_true_spans(mask: np.ndarray) -> list[slice]:
    """Return each maximal span of consecutive true elements of ``mask`` (T,)."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def interpolate_gaps(trajectory: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
    """Interpolate ``trajectory`` (T, ...) linearly where ``is_valid`` (T,) is false. Return zeros if it always is."""
    if not is_valid.any():
        return np.zeros_like(trajectory)
    frames = np.arange(len(trajectory))
    return np.apply_along_axis(lambda column: np.interp(frames, frames[is_valid], column[is_valid]), 0, trajectory)


def apply_smoothstep(value: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    """Return the cubic Hermite step from 0 where ``value`` is ``zero_at`` to 1 where it is ``one_at``."""
    fraction = np.clip((value - zero_at) / (one_at - zero_at), 0, 1)
    return fraction * fraction * (3 - 2 * fraction)
