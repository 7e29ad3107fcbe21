"""The definition of an obstacle, shared by the planner, the checker, the observations and the scripted controller."""

_ROUNDING_MARGIN = 1e-6
"""Gives a box exactly at a threshold the same classification in float32 and in float64."""
MAX_WALKABLE_HEIGHT = 0.04 + _ROUNDING_MARGIN
"""Metres. A box whose top is at most this high, such as a rug, is part of the floor."""
MIN_OVERHEAD_HEIGHT = 1.7 - _ROUNDING_MARGIN
"""Metres. A box whose underside is at least this high, such as a lintel, is overhead."""


def is_obstacle(bottom: float, top: float) -> bool:
    """Return whether a box between the heights ``bottom`` and ``top`` obstructs walking.

    Numba and Warp both compile this function, so it must stay within the subset of Python that both accept.
    """
    return top > MAX_WALKABLE_HEIGHT and bottom < MIN_OVERHEAD_HEIGHT
