"""Success and failure rates over the episodes of an evaluation."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy.stats import binomtest

from humanoid_horizon.evaluation.episode_result import FAILURE_CAUSES, EpisodeResult, StageResult
from humanoid_horizon.rooms.stage_limits import GOAL_TOLERANCE

PAPER_STEPS_PER_OBJECT = 300
MASS_BIN_EDGES = (5.0, 10.0, 15.0)
MASS_BIN_LABELS = ("under 5 kg", "5 to 10 kg", "10 to 15 kg", "15 kg or more")


class Rate(NamedTuple):
    """A binomial proportion: ``event_count`` events in ``trial_count`` trials."""

    event_count: int
    trial_count: int

    @classmethod
    def from_trials(cls, trials: Iterable[bool]) -> "Rate":
        """Return the proportion of ``trials`` that are true."""
        values = list(trials)
        return cls(sum(values), len(values))

    @property
    def fraction(self) -> float:
        """The proportion, from 0 to 1."""
        return self.event_count / self.trial_count

    @property
    def interval(self) -> tuple[float, float]:
        """The Wilson 95% confidence interval of ``fraction``."""
        low, high = binomtest(self.event_count, self.trial_count).proportion_ci(method="wilson")
        return float(low), float(high)

    def format_cells(self) -> tuple[str, str, str]:
        """Return the counts, the percentage and the confidence interval as table cells."""
        low, high = self.interval
        return f"{self.event_count}/{self.trial_count}", f"{self.fraction:.1%}", f"{low:.1%} to {high:.1%}"


@dataclass
class EvaluationResult:
    """The settings and the episode results of one evaluation. Its field names are keys in ``evaluate --json``."""

    task: str
    scenes: str
    checkpoint: str
    physics: str
    seed: int
    results: Annotated[list[EpisodeResult], Field(min_length=1)]
    overrides: Sequence[str] = ()
    """The ``key=value`` overrides of the task's settings, as given on the command line."""
    goal_tolerance: float = GOAL_TOLERANCE
    """In metres."""
    episodes_per_scene: int = 1

    @property
    def succ(self) -> list[Rate]:
        """The success rate of each stage (Succ1, Succ2, ...). A stage that never started counts as failed."""
        stage_count = max(len(episode.stages) for episode in self.results)
        return [
            Rate.from_trials(episode.stages[index].success for episode in self.results if index < len(episode.stages))
            for index in range(stage_count)
        ]

    @property
    def succ_all(self) -> Rate:
        """The success rate of complete episodes (SuccAll)."""
        return Rate.from_trials(episode.success for episode in self.results)

    @property
    def succ_all_within_paper_budget(self) -> Rate:
        """SuccAll with the paper's time limit of ``PAPER_STEPS_PER_OBJECT`` steps per stage."""
        return Rate.from_trials(
            episode.success and episode.steps <= PAPER_STEPS_PER_OBJECT * len(episode.stages)
            for episode in self.results
        )

    @property
    def mean_steps(self) -> float:
        """The mean length of an episode, in control steps."""
        return fmean(episode.steps for episode in self.results)

    def compute_success_rates(self) -> dict[str, Rate]:
        """Return all success rates, by their row labels in the table and the report."""
        stages = {f"Succ{number}": rate for number, rate in enumerate(self.succ, 1)}
        return stages | {"SuccAll": self.succ_all, "SuccAll in the paper's time": self.succ_all_within_paper_budget}

    def compute_failure_rates_by_cause(self) -> dict[str, Rate]:
        """Return for each cause the proportion of all episodes whose first failure has that cause."""
        counts = Counter(episode.cause for episode in self.results if not episode.success)
        return {cause: Rate(counts[cause], len(self.results)) for cause in FAILURE_CAUSES}

    def compute_failure_rates_by_category(self) -> dict[str, Rate]:
        """Return the failure rate of started stages for each object category, in descending order of rate."""
        rates = self._compute_stage_failure_rates(lambda stage: stage.category)
        return dict(sorted(rates.items(), key=lambda item: (-item[1].fraction, item[0])))

    def compute_failure_rates_by_mass(self) -> dict[str, Rate]:
        """Return the failure rate of started stages for each non-empty mass bin, in ascending order of mass."""
        rates = self._compute_stage_failure_rates(
            lambda stage: MASS_BIN_LABELS[bisect.bisect(MASS_BIN_EDGES, stage.mass)]
        )
        return {label: rates[label] for label in MASS_BIN_LABELS if label in rates}

    def _compute_stage_failure_rates(self, get_group: Callable[[StageResult], str]) -> dict[str, Rate]:
        started_stages = [stage for episode in self.results for stage in episode.stages if stage.success or stage.cause]
        started_counts = Counter(map(get_group, started_stages))
        failed_counts = Counter(get_group(stage) for stage in started_stages if not stage.success)
        return {group: Rate(failed_counts[group], started_count) for group, started_count in started_counts.items()}

    def to_json(self) -> dict[str, Any]:
        """Return the settings, the metrics and all episode results as JSON-serializable data."""

        def serialize_rates(rates: dict[str, Rate]) -> dict[str, dict[str, int]]:
            return {name: {"failed": rate.event_count, "tried": rate.trial_count} for name, rate in rates.items()}

        settings = asdict(self)
        results = settings.pop("results")
        episode_rates = {"succ_all": self.succ_all, "succ_all_within_paper_budget": self.succ_all_within_paper_budget}
        cause_rates = self.compute_failure_rates_by_cause()
        return {
            **settings,
            "episodes": len(results),
            "succ": [rate.fraction for rate in self.succ],
            **{name: rate.fraction for name, rate in episode_rates.items()},
            "intervals": {
                "succ": [list(rate.interval) for rate in self.succ],
                **{name: list(rate.interval) for name, rate in episode_rates.items()},
            },
            "failures_by_cause": {cause: rate.event_count for cause, rate in cause_rates.items()},
            "failures_by_category": serialize_rates(self.compute_failure_rates_by_category()),
            "failures_by_mass": serialize_rates(self.compute_failure_rates_by_mass()),
            "mean_steps": self.mean_steps,
            "results": results,
        }

    def format_table(self) -> str:
        """Return a plain-text table of the success rates and the failure causes, with counts and intervals."""
        sections = {"Success": self.compute_success_rates(), "First failure": self.compute_failure_rates_by_cause()}
        lines = [", ".join([f"{self.task} on {self.scenes}", self.physics, f"seed {self.seed}", *self.overrides])]
        for title, rates in sections.items():
            header = (title, "episodes", "rate", "95% interval")
            rows = [header, *((name, *rate.format_cells()) for name, rate in rates.items())]
            lines += ["", *("{:<28}{:>11}{:>9}{:>19}".format(*row) for row in rows)]
        return "\n".join([*lines, "", f"Mean episode: {self.mean_steps:.0f} steps"])
