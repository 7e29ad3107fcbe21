"""The paper's three mechanisms, for any task with stages: Parallel Training, Dynamic Starting and Reward Gating.

A stream is the group of environments whose episodes begin at one stage.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from isaaclab.managers import CommandTerm, CommandTermCfg, EventTermCfg, ManagerTermBase, RewardTermCfg
from isaaclab.utils import configclass

from humanoid_horizon.tasks.mdp.managers import GatedRewardManager

if TYPE_CHECKING:
    from isaaclab.envs import ManagerBasedRLEnv

type EnvIds = torch.Tensor | Sequence[int] | slice | None
type StartState = dict[str, torch.Tensor]
"""Named tensors with a row for each environment."""

_INITIAL_FAILURE_RATE = 0.3


def resolve_env_ids(env: ManagerBasedRLEnv, env_ids: EnvIds) -> torch.Tensor:
    """Convert any of Isaac Lab's selections of environments to a tensor of indices."""
    return torch.arange(env.num_envs, device=env.device)[slice(None) if env_ids is None else env_ids]


class StageCommand(CommandTerm):
    """Parallel Training: environment k trains stage k mod S, in a room that is sampled at every reset.

    A task extends this with its own goals, and calls :meth:`finish` for the environments that complete their stage.
    """

    cfg: StageCommandCfg

    def __init__(self, cfg: StageCommandCfg, env: ManagerBasedRLEnv) -> None:
        super().__init__(cfg, env)
        stream_count = cfg.num_stages if cfg.parallel else 1
        if self.num_envs < stream_count:
            raise ValueError(f"num_envs={self.num_envs}: parallel training needs one for each of {stream_count} stages")
        self.stream = torch.arange(self.num_envs, device=self.device) % stream_count
        """The stage at which each environment's episodes begin."""
        if cfg.only_stage is not None:
            self.stream.fill_(cfg.only_stage)
        self.stage = self.stream.clone()
        self.room = torch.zeros_like(self.stream)
        self.room_weights = torch.ones(stream_count, cfg.num_rooms, device=self.device)
        """(streams, rooms): the unnormalized probability of sampling each room."""
        self.succeeded = torch.zeros(self.num_envs, dtype=torch.bool, device=self.device)
        """Whether :meth:`finish` has been called for the environment in this episode."""
        self.gate_open = torch.ones_like(self.succeeded)
        """Whether the episode still receives rewards."""
        self.on_finish: list[Callable[[torch.Tensor], None]] = []
        """Callbacks that :meth:`finish` calls with its ``env_ids``."""

    @property
    def command(self) -> torch.Tensor:
        """The current stage, (N, 1)."""
        return self.stage[:, None].float()

    def assign(self, env_ids: torch.Tensor) -> None:
        """Sample the room and set the first stage of the episodes that begin in ``env_ids``."""
        self.stage[env_ids] = self.stream[env_ids]
        self.room[env_ids] = torch.multinomial(self.room_weights[self.stream[env_ids]], 1)[:, 0]

    def finish(self, env_ids: torch.Tensor) -> None:
        """Mark the stage of ``env_ids`` as succeeded. Their current state must be a valid start for the next stage."""
        self.succeeded[env_ids] = True
        for callback in self.on_finish:
            callback(env_ids)

    def _resample_command(self, env_ids: EnvIds) -> None:
        self.succeeded[env_ids] = False
        self.gate_open[env_ids] = True

    def _update_command(self) -> None:
        """Do nothing: only a subclass advances the stage."""

    def _update_metrics(self) -> None:
        """Do nothing: only a subclass has metrics."""


@configclass
class StageCommandCfg(CommandTermCfg):
    """Configuration of :class:`StageCommand`."""

    class_type: type = StageCommand
    resampling_time_range: tuple[float, float] = (1e9, 1e9)
    num_stages: int = 1
    num_rooms: int = 1
    parallel: bool = True
    """If False, every episode begins at the first stage."""
    only_stage: int | None = None
    """If set, every episode begins at this stage."""


class DynamicStart(ManagerTermBase):
    """Dynamic Starting, a reset event: a stage starts from the previous stage's last success in the same room.

    ``capture(env, ids)`` reads a state and ``restore(env, ids, state)`` writes one. ``stand_in(env, ids)`` returns the
    default state, which is used for the first stage, and for a later one until a state has been captured. Captured
    states take effect every ``epoch_steps`` steps. If ``enabled`` is False, the default state is always used.
    """

    def __init__(self, cfg: EventTermCfg, env: ManagerBasedRLEnv) -> None:
        super().__init__(cfg, env)
        self.starts: dict[tuple[int, int], StartState] = {}
        """The start state of each (stage, room)."""
        self._pending: dict[tuple[int, int], StartState] = {}
        self._epoch = 0
        self._command: Any = None

    def __call__(
        self,
        env: ManagerBasedRLEnv,
        env_ids: EnvIds,
        command_name: str,
        capture: Callable[..., StartState],
        restore: Callable[..., None],
        stand_in: Callable[..., StartState],
        epoch_steps: int = 32,
        enabled: bool = True,
    ) -> None:
        if self._command is None:  # Isaac Lab builds events before commands.
            self._command = env.command_manager.get_term(command_name)
            if enabled and self._command.cfg.parallel:
                self._command.on_finish.append(self._capture_starts)
        self._advance_epoch()
        ids = resolve_env_ids(env, env_ids)
        self._command.assign(ids)
        state = stand_in(env, ids)
        for row, key in enumerate(self._list_keys(ids, stage_offset=0) if enabled else ()):
            for name, value in self.starts.get(key, {}).items():
                state[name][row] = value
        restore(env, ids, state)

    def state_dict(self) -> dict[str, Any]:
        """Return the start states, including those that are pending until the next epoch."""
        starts = self.starts | self._pending
        names = next(iter(starts.values()), {})
        rows = {name: torch.stack([state[name] for state in starts.values()]) for name in names}
        return {"keys": list(starts), "states": rows}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore the result of :meth:`state_dict`."""
        self._pending = {}
        self.starts = {
            tuple(key): {name: rows[row].to(self.device, copy=True) for name, rows in saved["states"].items()}
            for row, key in enumerate(saved["keys"])
        }

    def _list_keys(self, ids: torch.Tensor, stage_offset: int) -> list[tuple[int, int]]:
        stages, rooms = self._command.stage[ids] + stage_offset, self._command.room[ids]
        return list(zip(stages.tolist(), rooms.tolist(), strict=True))

    def _advance_epoch(self) -> None:
        epoch = self._env.common_step_counter // self.cfg.params["epoch_steps"]
        if epoch != self._epoch:
            self.starts |= self._pending
            self._pending, self._epoch = {}, epoch

    def _capture_starts(self, ids: torch.Tensor) -> None:
        self._advance_epoch()
        ids = ids[self._command.stage[ids] + 1 < self._command.cfg.num_stages]
        if not len(ids):
            return
        state = self.cfg.params["capture"](self._env, ids)
        finite = torch.stack([value.reshape(len(ids), -1).isfinite().all(1) for value in state.values()]).all(0)
        for row, (key, is_finite) in enumerate(zip(self._list_keys(ids, stage_offset=1), finite.tolist(), strict=True)):
            if is_finite:
                self._pending[key] = {name: value[row].clone() for name, value in state.items()}


class RewardGate(ManagerTermBase):
    """Reward Gating, a reward term: once ``violated(env, **kwargs)`` is true, the episode gets no further reward.

    At the first reset it replaces the environment's reward manager with a :class:`~.managers.GatedRewardManager`, which
    gates all terms. It also writes ``extras["reward_gate"]``, with which the learner gates the style reward.
    """

    def __init__(self, cfg: RewardTermCfg, env: ManagerBasedRLEnv) -> None:
        super().__init__(cfg, env)
        self._command = env.command_manager.get_term(cfg.params["command_name"])
        self._is_installed = False

    def reset(self, env_ids: EnvIds = None) -> None:
        if not self._is_installed:  # The reward manager does not exist yet while it constructs its terms.
            if not isinstance(self._env.reward_manager, GatedRewardManager):
                self._env.reward_manager = GatedRewardManager(self._env.reward_manager)
            self._env.reward_manager.gates.append(self._command.gate_open)
            self._is_installed = True

    def __call__(
        self,
        env: ManagerBasedRLEnv,
        command_name: str,
        violated: Callable[..., torch.Tensor],
        kwargs: dict[str, Any] | None = None,
    ) -> torch.Tensor:
        if not self._is_installed:
            raise RuntimeError("RewardGate requires a call of env.reset() before the first env.step()")
        self._command.gate_open &= ~violated(env, **(kwargs or {}))
        env.extras["reward_gate"] = self._command.gate_open.clone()
        return torch.zeros(self.num_envs, device=self.device)


class HardRoomsFirst(ManagerTermBase):
    """A curriculum term: each stream samples rooms with a probability that increases with their failure rate.

    A room's weight is ``floor`` plus its failure rate, an exponential moving average with the step size ``rate``.
    """

    def __init__(self, cfg: Any, env: ManagerBasedRLEnv) -> None:
        super().__init__(cfg, env)
        self._command = env.command_manager.get_term(cfg.params["command_name"])
        self._failure_rates = torch.full_like(self._command.room_weights, _INITIAL_FAILURE_RATE)

    def __call__(
        self, env: ManagerBasedRLEnv, env_ids: EnvIds, command_name: str, floor: float = 0.3, rate: float = 0.4
    ) -> torch.Tensor:
        ids = resolve_env_ids(env, env_ids)
        ids = ids[env.episode_length_buf[ids] > 0]
        index = (self._command.stream[ids], self._command.room[ids])
        self._failure_rates[index] = self._failure_rates[index].lerp((~self._command.succeeded[ids]).float(), rate)
        torch.add(self._failure_rates, floor, out=self._command.room_weights)
        return self._failure_rates.mean()

    def state_dict(self) -> dict[str, Any]:
        """Return the failure rates."""
        return {"failure": self._failure_rates.clone()}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore the result of :meth:`state_dict`, unless the number of streams has changed."""
        if saved["failure"].shape == self._failure_rates.shape:
            self._failure_rates.copy_(saved["failure"])
