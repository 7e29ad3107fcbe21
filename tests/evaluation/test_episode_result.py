"""The result of one episode."""

import pytest

from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult


def test_unknown_failure_cause_is_rejected():
    with pytest.raises(ValueError, match="'droped' is not one of"):
        StageResult(False, "droped", "box", 1.0, 1)


def test_failures_include_a_disturbance_after_the_first_failure():
    stages = [StageResult(False, "no grasp", "box", 1, 9), StageResult(True, None, "box", 1, 20, disturbed_step=25)]
    episode = EpisodeResult("room", 0, [*stages, StageResult(False, "fell", "box", 1, 30)], False, "no grasp", 9, 30)
    assert episode.failures == [(9, "no grasp", 0), (25, "disturbed", 1), (30, "fell", 2)]
