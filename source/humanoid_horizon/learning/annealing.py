"""A linear decay that stays continuous when training resumes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinearAnnealing:
    """Decays from ``start_fraction`` at ``start_update`` to 0, over ``duration`` updates. ``None`` disables it."""

    duration: int | None
    start_update: int = 0
    start_fraction: float = 1.0

    def get_fraction(self, update_count: int) -> float:
        """Return the factor in [0, 1] that applies after ``update_count`` updates."""
        if not self.duration:
            return 1.0
        return self.start_fraction * max(1 - (update_count - self.start_update) / self.duration, 0.0)

    def resume(self, update_count: int, duration: int | None, max_iterations: int | None) -> "LinearAnnealing":
        """Return the schedule of a run that resumes after ``update_count`` updates of this one.

        rsl_rl counts ``max_iterations`` from the resume. So does a ``duration`` that has changed or that equals
        ``max_iterations``, starting from the current fraction. Any other schedule continues unchanged.
        """
        if duration == self.duration != max_iterations:
            return self
        return LinearAnnealing(duration, update_count, self.get_fraction(update_count))
