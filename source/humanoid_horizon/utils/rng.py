"""A random number generator whose output is the same on every machine and in every version of Python."""

import math
import random
from collections.abc import Iterable, Sequence


class SeededRng:
    """Uses only ``random.random``, the one method whose sequence Python guarantees across versions."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed).random

    def uniform(self, low: float, high: float, digits: int = 2) -> float:
        """Return a uniform sample between ``low`` and ``high``, rounded to ``digits`` decimals."""
        return round(low + (high - low) * self.random(), digits)

    def yaw(self) -> float:
        """Return a uniform angle in [-pi, pi], rounded to two decimals."""
        return self.uniform(-math.pi, math.pi)

    def choice[T](self, options: Sequence[T]) -> T:
        """Return a uniformly selected element of ``options``."""
        return options[int(self.random() * len(options))]

    def shuffled[T](self, options: Iterable[T]) -> list[T]:
        """Return a random permutation of ``options``."""
        return sorted(options, key=lambda _: self.random())
