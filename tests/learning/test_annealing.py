"""The annealing schedule across resumes."""

import pytest

from humanoid_horizon.learning.annealing import LinearAnnealing


@pytest.mark.parametrize(
    ("previous_duration", "duration", "max_iterations", "expected_fractions"),
    [
        (None, 40, 40, [1.0, 0.5, 0.0]),
        (100, 40, 40, [0.4, 0.2, 0.0]),
        (100, 100, 100, [0.4, 0.32, 0.24]),
        (100, 100, 10, [0.4, 0.2, 0.0]),
        (100, None, 40, [1.0, 1.0, 1.0]),
    ],
)
def test_a_resumed_schedule_is_continuous(previous_duration, duration, max_iterations, expected_fractions):
    schedule = LinearAnnealing(previous_duration).resume(60, duration, max_iterations)
    assert [schedule.get_fraction(update_count) for update_count in (60, 80, 100)] == pytest.approx(expected_fractions)
