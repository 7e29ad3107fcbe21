"""The classification of an episode's stages as successes or as failures with a cause."""

from dataclasses import dataclass, field
from typing import NamedTuple

from humanoid_horizon.evaluation.episode_result import EpisodeResult, FailureCause, StageResult
from humanoid_horizon.rooms.schema import Scene

_MISPLACEMENT_MARGIN = 0.4
"""Metres. An object released within this distance beyond the goal tolerance was misplaced; further out, dropped."""


class StepSample(NamedTuple):
    """The task state of one environment in one step. All but the first two fields are those of ``progress``."""

    stage_over: bool
    is_upright: bool
    stage: int
    done: bool
    carried_enough: bool
    reached: bool
    lifted: bool
    held: bool
    fallen: bool
    unstable: bool
    goal_distance: list[float]
    tolerance: float
    step_limit: int


def classify_stage_failure(sample: StepSample) -> FailureCause | None:
    """Return the failure cause of the stage that ends with ``sample``, or None if it succeeded."""
    distance = sample.goal_distance[sample.stage]
    if sample.done and sample.carried_enough:
        return None
    if not sample.lifted:
        return "no grasp" if sample.reached else "never arrived"
    if sample.done:  # The object was not carried for the required fraction of its path.
        return "dropped"
    if sample.held or (distance <= sample.tolerance and sample.is_upright):
        return "out of time"
    return "misplaced" if distance < sample.tolerance + _MISPLACEMENT_MARGIN else "dropped"


@dataclass
class EpisodeEvaluator:
    """Builds the result of one episode from its samples."""

    scene: Scene
    index: int
    step_count: int = 0
    causes: list[FailureCause | None] = field(default_factory=list)
    """The failure cause of each stage that has ended."""
    end_steps: list[int] = field(default_factory=list)
    step_limits: list[int] = field(default_factory=list)
    disturbed_steps: dict[int, int] = field(default_factory=dict)
    """By stage index, the first step in which its placed object was outside the goal tolerance."""
    first_failure: tuple[FailureCause, int] | None = None
    """Its cause and step."""

    def update_status(self, sample: StepSample, step: int) -> bool:
        """Process the ``sample`` of ``step``, and return whether the episode has ended.

        A step may be omitted if no stage ends in it, the robot does not fall, and no placed object is disturbed.
        """
        self.step_count = step
        for index, cause in enumerate(self.causes):
            if not cause and sample.goal_distance[index] > sample.tolerance:
                self.disturbed_steps.setdefault(index, step)
                self._record_failure("disturbed")
        terminal_cause: FailureCause | None = "unstable" if sample.unstable else "fell" if sample.fallen else None
        if terminal_cause or sample.stage_over:
            self.causes.append(terminal_cause or classify_stage_failure(sample))
            self.end_steps.append(step)
            self.step_limits.append(sample.step_limit)
            self._record_failure(self.causes[-1])
        return bool(terminal_cause) or len(self.causes) == len(self.scene.objects)

    def build_result(self) -> EpisodeResult:
        """Return the episode's result. The stages after a fall or a divergence count as failed."""
        stages = [
            StageResult(
                self.causes[k] is None,
                self.causes[k],
                item.category,
                item.mass,
                self.end_steps[k],
                step_limit=self.step_limits[k],
                disturbed_step=self.disturbed_steps.get(k),
            )
            if k < len(self.causes)
            else StageResult(False, None, item.category, item.mass, self.step_count)
            for k, item in enumerate(self.scene.objects)
        ]
        cause, step = self.first_failure or (None, None)
        return EpisodeResult(self.scene.name, self.index, stages, cause is None, cause, step, self.step_count)

    def _record_failure(self, cause: FailureCause | None) -> None:
        if cause and not self.first_failure:
            self.first_failure = (cause, self.step_count)
