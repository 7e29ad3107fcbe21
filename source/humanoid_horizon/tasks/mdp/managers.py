"""Subclasses of Isaac Lab's managers, for the points of a step at which ``ManagerBasedRLEnv`` has no hook."""

from collections.abc import Callable
from typing import Any

import torch
from isaaclab.managers import RecorderManager, RewardManager, TerminationManager


def _adopt_state(manager: object, original: object) -> None:
    """Make ``manager`` share the terms and buffers of ``original``.

    The environment constructs only the stock classes. Constructing a manager again would instantiate its terms twice,
    and would discard the changes that startup events have made to them.
    """
    vars(manager).update(vars(original))


class HookedTerminationManager(TerminationManager):
    """Replaces ``original``, and calls ``hook`` before the terms: the first point of a step after the physics."""

    def __init__(self, original: TerminationManager, hook: Callable[[], None]) -> None:
        _adopt_state(self, original)
        self._hook = hook

    def compute(self) -> torch.Tensor:
        self._hook()
        return super().compute()


class GatedRewardManager(RewardManager):
    """Replaces ``original``, and gives no reward in an environment where any mask in ``gates`` is false."""

    def __init__(self, original: RewardManager) -> None:
        _adopt_state(self, original)
        self.gates: list[torch.Tensor] = []
        """Masks (N,) that their owners update in place."""

    def compute(self, dt: float) -> torch.Tensor:
        previous_sums = self._episode_sum_buf.clone()
        reward = super().compute(dt)
        for is_open in self.gates:  # The logged per-term rewards are gated too.
            torch.where(is_open[:, None], self._episode_sum_buf, previous_sums, out=self._episode_sum_buf)
            self._step_reward.masked_fill_(~is_open[:, None], 0.0)
            reward.masked_fill_(~is_open, 0.0)
        return reward


class StateRecorderManager(RecorderManager):
    """Manages recorder terms that read only the task state.

    The environment calls its ``record_post_step`` before the terminations. Terms in ``cfg.recorders`` would instead
    cost a second computation of all observations in every step.
    """

    def get_term(self, name: str) -> Any:
        """Return the recorder term ``name``."""
        return self._terms[name]
