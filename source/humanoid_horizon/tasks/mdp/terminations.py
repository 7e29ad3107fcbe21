"""The termination terms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from humanoid_horizon.tasks.mdp.commands import transport

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def fell(env: TransportEnv) -> torch.Tensor:
    """A link that may not touch the floor is in contact below the stage rule's ``fall_height``."""
    return transport(env).progress.fallen


def diverged(env: TransportEnv) -> torch.Tensor:
    """The simulator's state is not finite, or is implausibly large."""
    return transport(env).progress.unstable


def toppled(env: TransportEnv, min_uprightness: float = 0.5) -> torch.Tensor:
    """The object is not held, and the cosine of its tilt is below ``min_uprightness``. The policy cannot recover."""
    progress = transport(env).progress
    return (progress.uprightness < min_uprightness) & ~progress.held


def stages_over(env: TransportEnv, linger: int = 24) -> torch.Tensor:
    """A timeout: the episode's last stage has reached its step limit, or has been done for ``linger`` steps.

    The extra steps test whether the robot can stand up from the state in which the next stage will start.
    """
    command = transport(env)
    progress = command.progress
    is_over = torch.where(
        progress.done_steps > 0, progress.done_steps > linger, progress.stage_steps >= progress.step_limit
    )
    is_last = True if command.cfg.parallel else command.stage + 1 == command.cfg.num_stages
    return is_over & is_last & ~progress.fallen & ~progress.unstable
