"""The result of one evaluated episode. Its field names are keys in ``evaluate --json`` and in recordings."""

from typing import Annotated, NamedTuple

from pydantic import AfterValidator
from pydantic.dataclasses import dataclass

FAILURE_CAUSES = ("never arrived", "no grasp", "dropped", "misplaced", "disturbed", "fell", "out of time", "unstable")
"""The causes for which a stage or an episode fails. ``unstable`` means that the simulation diverged."""


def _validate_cause(cause: str) -> str:
    if cause not in FAILURE_CAUSES:
        raise ValueError(f"{cause!r} is not one of {', '.join(FAILURE_CAUSES)}")
    return cause


type FailureCause = Annotated[str, AfterValidator(_validate_cause)]


@dataclass
class StageResult:
    """The result of transporting one object. A stage that never started has ``success=False`` and no ``cause``."""

    success: bool
    cause: FailureCause | None
    category: str
    """The category of the object."""
    mass: float
    """The mass of the object, in kilograms."""
    end_step: int
    """Counted from the start of the episode."""
    step_limit: int | None = None
    """The stage's step limit. None if the stage never started, or in a recording that predates this field."""
    disturbed_step: int | None = None
    """The first step at which the placed object left its goal tolerance."""


class Failure(NamedTuple):
    """One failure event in an episode."""

    step: int
    cause: str
    object_index: int | None


@dataclass
class EpisodeResult:
    """The result of running all stages of one scene in order."""

    scene: str
    """The name of the scene."""
    index: int
    """The index of the episode within its evaluation."""
    stages: list[StageResult]
    success: bool
    cause: FailureCause | None
    """The cause of the first failure, which can be ``disturbed`` or ``fell`` even if no stage has that cause."""
    failure_step: int | None
    """The step of the first failure."""
    steps: int
    """The length of the episode, in control steps."""
    recording: str | None = None
    """The file name of the recording."""

    @property
    def status(self) -> str:
        """``success``, or the cause of the first failure."""
        return "success" if self.success else self.cause or "failed"

    @property
    def placed_count(self) -> int:
        """The number of stages that succeeded."""
        return sum(stage.success for stage in self.stages)

    @property
    def failures(self) -> list[Failure]:
        """One event for each failed stage and each disturbed object, in chronological order."""
        failures = sorted(
            Failure(step, cause, index)
            for index, stage in enumerate(self.stages)
            for step, cause in ((stage.end_step, stage.cause), (stage.disturbed_step, "disturbed"))
            if cause and step is not None
        )
        if self.failure_step is None:
            return failures
        # In a recording without disturbed_step, the first failure may belong to no stage.
        duplicate = next((failure for failure in failures if failure.cause == self.cause), None)
        first = Failure(self.failure_step, self.status, duplicate.object_index if duplicate else None)
        return [first, *(failure for failure in failures if failure is not duplicate)]

    @property
    def sort_key(self) -> tuple[bool, int]:
        """The key that orders failed episodes before successful ones, and each group by index."""
        return self.success, self.index
