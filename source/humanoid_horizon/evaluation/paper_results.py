"""The success rates that the paper (Humanoid Horizon, arXiv 2610.08320) reports, for comparison in the report."""

from typing import NamedTuple

# Each row is Succ1, Succ2, ..., SuccAll. A dagger marks a rate from a secondary source.
_TWO_OBJECT_TRAIN_RATES = ("96.6%", "81.3%", "80.4%")
_TWO_OBJECT_UNSEEN_RATES = ("97.1%", "79.3%", "78.0%")
_FIVE_OBJECT_RATES = ("96.5%†", "85.2%†", "82.2%", "75.4%†", "66.5%", "60.2%")
_STUDENT_RATES = {"-RGB": "75.6%†", "-Depth": "73.7%†"}
"""SuccAll with two objects, by the suffix of the task name."""


class PaperResults(NamedTuple):
    """The rates of one experiment in the paper."""

    rates: dict[str, str]
    """Formatted percentages, with the keys of ``EvaluationResult.compute_success_rates``."""
    note: str
    """Names the experiment, and how its conditions differ from the evaluation protocol."""


def get_paper_results(task: str, scenes: str, object_count: int) -> PaperResults:
    """Return the paper's experiment that is most similar to evaluating ``task`` on the split ``scenes``."""
    student_rate = next((rate for suffix, rate in _STUDENT_RATES.items() if task.endswith(suffix)), None)
    rates: tuple[str, ...]
    if object_count == 2 and student_rate:
        rates, experiment = (student_rate,), "its student with two objects"
    elif object_count == 2 and scenes == "train":
        rates, experiment = _TWO_OBJECT_TRAIN_RATES, "two objects in its 350 training scenes"
    elif object_count == 2:
        rates, experiment = _TWO_OBJECT_UNSEEN_RATES, "two objects in its 66 unseen scenes"
    elif object_count == 5 and not student_rate:
        rates, experiment = _FIVE_OBJECT_RATES, "five objects"
    else:
        return PaperResults({}, "The paper has results for two and five objects only, and none for this task.")
    note = (
        f"The paper's results (arXiv 2610.08320) are for {experiment}. They are not directly comparable: its rooms, "
        "objects and physics differ, and its only criterion is that an object ends within 20 cm of its goal. Here it "
        "must also be carried, released, upright and at rest. The paper's time limit is 300 steps per object."
    )
    if any("†" in rate for rate in rates):
        note += " † From second-hand notes on the paper."
    stage_rates = {f"Succ{number}": rate for number, rate in enumerate(rates[:-1], 1)}
    return PaperResults(stage_rates | {"SuccAll": rates[-1]}, note)
