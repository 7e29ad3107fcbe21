"""Success and failure rates, and the paper's results that the report shows beside them."""

import json

import numpy as np
import pytest

from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult
from humanoid_horizon.evaluation.metrics import EvaluationResult, Rate
from humanoid_horizon.evaluation.paper_results import get_paper_results


def make_episode(index, steps, cause=None):
    success = cause is None
    stages = [StageResult(True, None, "box", 6.0, steps // 2), StageResult(success, cause, "crate", 12.0, steps)]
    return EpisodeResult("room", index, stages, success, cause, None if success else steps, steps)


@pytest.fixture
def evaluation():
    """Two successes, on either side of the paper's time limit, a drop, and a fall that has NumPy scalars."""
    fall_stages = [
        StageResult(np.False_, "fell", "box", np.float32(4), np.int64(9)),
        StageResult(False, None, "lamp", 20.0, 9),
    ]
    results = [make_episode(0, 600), make_episode(1, 601), make_episode(2, 590, "dropped")]
    return EvaluationResult(
        "task", "validation", "a.pt", "physx", 3, [*results, EpisodeResult("s", 3, fall_stages, False, "fell", 9, 9)]
    )


def test_json_aggregates_the_episodes(evaluation):
    data = json.loads(json.dumps(evaluation.to_json()))
    assert (data["episodes"], data["succ"], data["succ_all"]) == (4, [0.75, 0.5], 0.5)
    assert (data["succ_all_within_paper_budget"], data["mean_steps"]) == (0.25, 450)
    assert data["intervals"]["succ_all"] == pytest.approx([0.150, 0.850], abs=1e-3)
    assert {cause: count for cause, count in data["failures_by_cause"].items() if count} == {"dropped": 1, "fell": 1}
    assert data["failures_by_category"] == {"crate": {"failed": 1, "tried": 3}, "box": {"failed": 1, "tried": 4}}
    masses = [(mass_bin, *counts.values()) for mass_bin, counts in data["failures_by_mass"].items()]
    assert masses == [("under 5 kg", 1, 1), ("5 to 10 kg", 0, 3), ("10 to 15 kg", 1, 3)]
    assert [EpisodeResult(**result) for result in data["results"]] == evaluation.results


def test_table_has_counts_and_intervals(evaluation):
    lines = [" ".join(line.split()) for line in evaluation.format_table().splitlines()]
    assert {"Succ1 3/4 75.0% 30.1% to 95.4%", "fell 1/4 25.0% 4.6% to 69.9%"} <= set(lines)


def test_interval_of_zero_events_has_the_wilson_upper_bound():
    assert Rate(0, 10).interval == pytest.approx((0, 1.96**2 / (10 + 1.96**2)), abs=1e-4)


@pytest.mark.parametrize(
    ("task", "scenes", "object_count", "expected_rate_count", "expected_succ_all"),
    [
        ("HH-Transport-2Obj", "train", 2, 3, "80.4%"),
        ("HH-Transport-2Obj", "unseen", 2, 3, "78.0%"),
        ("HH-Transport-2Obj-Depth", "unseen", 2, 1, "73.7%†"),
        ("HH-Transport-5Obj", "train", 5, 6, "60.2%"),
        ("HH-Transport-3Obj", "train", 3, 0, None),
    ],
)
def test_most_similar_paper_experiment_is_selected(task, scenes, object_count, expected_rate_count, expected_succ_all):
    rates = get_paper_results(task, scenes, object_count).rates
    assert (len(rates), rates.get("SuccAll")) == (expected_rate_count, expected_succ_all)
