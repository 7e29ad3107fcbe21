"""The schedules of the warm start's DAgger runs."""

import pytest

from humanoid_horizon.warm_start.distillation import FINE_TUNING, FROM_SCRATCH

PROGRESS = (0.0, 0.025, 0.15, 0.5, 1.0)


@pytest.mark.parametrize(
    ("cfg", "expected_betas", "expected_learning_rates"),
    [
        (FROM_SCRATCH, [1.0, 11 / 12, 0.5, 0.0, 0.0], [2e-3, 2e-3, 2e-3, 1.44e-3, 4e-5]),
        (FINE_TUNING, [1.0, 0.5, 0.0, 0.0, 0.0], [2e-5, 3.2e-4, 1e-3, 7.2e-4, 2e-5]),
    ],
)
def test_beta_and_learning_rate_schedules(cfg, expected_betas, expected_learning_rates):
    assert list(map(cfg.compute_beta, PROGRESS)) == pytest.approx(expected_betas)
    assert list(map(cfg.compute_learning_rate, PROGRESS)) == pytest.approx(expected_learning_rates)
