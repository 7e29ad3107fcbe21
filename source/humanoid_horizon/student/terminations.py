"""The termination terms of the student tasks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch

from humanoid_horizon.student.observations import get_observation_term, is_camera_step
from humanoid_horizon.tasks.mdp.terminations import stages_over

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def on_camera_step(env: TransportEnv, ended: Callable[[TransportEnv], torch.Tensor]) -> torch.Tensor:
    """The termination term ``ended``, evaluated in camera steps only.

    A reset needs a new image, and the renderer draws all environments at once, so a reset in another step would cost
    an extra rendering pass.
    """
    return ended(env) & is_camera_step(env)


def stages_over_unless_typed(env: TransportEnv) -> torch.Tensor:
    """The term ``stages_over``, except that an episode with a typed instruction has no time limit."""
    is_over = stages_over(env)
    is_over[list(get_observation_term(env, "instruction").typed_texts)] = False
    return is_over
