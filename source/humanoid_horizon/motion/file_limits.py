"""Limits on the size and the length of a motion file."""

from pathlib import Path

from humanoid_horizon.errors import InputError

MAX_BYTES = 2 * 10**9
MAX_FRAMES = 2_000_000
MAX_SECONDS = 2 * 3600
MAX_JOINTS = 1000
MIN_FPS, MAX_FPS = 1, 2000


def check_file_size(path: Path) -> None:
    """Raise ``InputError`` if the file at ``path`` is larger than ``MAX_BYTES``."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: is {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:g} GB. Split the file")


def check_motion_length(path: Path, frame_count: int, fps: float) -> None:
    """Raise ``InputError`` if ``frame_count`` is too small to define a velocity, or it or ``fps`` is out of range."""
    if not MIN_FPS <= fps <= MAX_FPS:
        raise InputError(f"{path}: has {fps:g} frames per second; the rate must be from {MIN_FPS} to {MAX_FPS}")
    if frame_count < 2:
        raise InputError(f"{path}: has {frame_count} frame(s); a motion needs at least 2")
    if frame_count > MAX_FRAMES or frame_count / fps > MAX_SECONDS:
        raise InputError(
            f"{path}: has {frame_count:,} frames ({frame_count / fps / 3600:.1f} hours); the limits are"
            f" {MAX_FRAMES:,} frames and {MAX_SECONDS / 3600:g} hours. Split the file"
        )
