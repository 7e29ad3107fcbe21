"""What the learners require of an environment, beyond rsl_rl's ``VecEnv``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import torch


class Run(Protocol):
    """An invocation of Isaac Lab's ``train`` or ``play``."""

    directory: Path
    """Isaac Lab's log directory: the new run directory when training, the checkpoint's directory when playing."""
    export_directory: Path
    """The final location of ``play``'s exports. The runner writes them to ``directory/exported``."""

    def begin_training(self, update_count: int) -> dict[str, Any]:
        """Return the settings to store in checkpoints, or raise ``InputError`` if training must not start."""


class LearnerEnvCfg(Protocol):
    """The methods of an environment's configuration that run before a learner is built.

    ``agent_cfg`` is the runner's configuration dictionary, which both methods may modify.
    """

    def bind_agent(self, env: Any, agent_cfg: dict[str, Any]) -> None:
        """Raise ``InputError`` if ``agent_cfg`` conflicts with ``env``, and apply the settings that depend on both."""

    def prepare_run(self, env: Any, agent_cfg: dict[str, Any]) -> Run | None:
        """Resolve the derived values in ``agent_cfg``. Return ``None`` unless Isaac Lab's commands created ``env``."""


class LearnerEnv(Protocol):
    """The unwrapped environment of any learner."""

    before_playback: Callable[[], None] | None
    """If set, the environment calls it once, after ``play`` has exported the policy and before the first step."""

    @property
    def cfg(self) -> LearnerEnvCfg:
        """The environment's configuration."""

    def build_description(self) -> dict[str, Any]:
        """Return the JSON values that checkpoints and exports store about the robot, its actions and observations.

        The learners read ``robot``, ``joint_names``, ``action_offset``, ``action_scale`` and ``observations``, which
        maps each group to the ``[name, width]`` pairs of its terms.
        """

    def get_mirror_matrices(self, group: str) -> tuple[torch.Tensor, torch.Tensor] | None:
        """Return the signed permutations that mirror the observation ``group`` and the action, or ``None``."""

    def state_dict(self) -> dict[str, Any]:
        """Return the environment's state that a resumed run restores."""

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore the result of :meth:`state_dict`."""


class MotionSampler(Protocol):
    """A source of reference motion."""

    def sample(self, count: int, /) -> torch.Tensor:
        """Return ``count`` random windows of AMP features, shape (count, frames, frame_size)."""


class AmpEnv(LearnerEnv, Protocol):
    """The unwrapped environment of :class:`~humanoid_horizon.learning.amp.AmpPPO`."""

    @property
    def reference_motions(self) -> MotionSampler:
        """The reference motion, with the same features as the policy's motion observations."""
