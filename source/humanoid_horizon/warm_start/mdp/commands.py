"""The scripted controller as a command term."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import torch
from isaaclab.managers import CommandTerm, CommandTermCfg
from isaaclab.utils import configclass

from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.streams import EnvIds
from humanoid_horizon.tasks.mdp.struct_allocation import allocate_struct
from humanoid_horizon.warm_start.controller.state import FINISHED, PHASE_NAMES, RISING, ControllerState
from humanoid_horizon.warm_start.controller.state_machine import step_controller

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

OUTCOMES = (*(f"lost_in_{name}" for name in PHASE_NAMES), "out_of_time", "misplaced", "placed")
"""The logged outcomes of an episode that began at the start of its stage. The first ones are indexed by phase."""
_TIMED_OUT, _MISPLACED, _PLACED = map(OUTCOMES.index, ("out_of_time", "misplaced", "placed"))
_OUTCOME_DECAY = 0.999
"""Per episode, so the logged fractions cover about the last 1,000 episodes."""
_MAX_RESIDUAL = 4.0
_HAND_COUNT = 2


class ScriptedControllerCommand(CommandTerm):
    """Steps the scripted controller in every environment. The command is its joint targets, as an action (N, J)."""

    cfg: ScriptedControllerCommandCfg

    def __init__(self, cfg: ScriptedControllerCommandCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        robot = env.cfg.robot
        self.wp_state, self.state = allocate_struct(
            ControllerState, SimpleNamespace, self.num_envs, _HAND_COUNT, self.device
        )
        self.previous_residual = torch.zeros(self.num_envs, robot.joint_count, device=self.device)
        """The result of :meth:`compute_residual` at the end of the last step."""
        self._outcome_counts = torch.zeros(len(OUTCOMES), device=self.device)
        self._action_offset, self._action_scale, self._exploration_scale = (
            torch.tensor(values, dtype=torch.float32, device=self.device)
            for values in (robot.action_offset, robot.action_scale, robot.exploration_scale)
        )

    @property
    def command(self) -> torch.Tensor:
        return ((self.state.joint_targets - self._action_offset) / self._action_scale).clamp(-1.0, 1.0)

    def launch_kernel(self, kernel: Any, *arguments: Any) -> None:
        """Launch ``kernel`` with the arguments of ``step_controller``, followed by ``arguments``."""
        task = transport(self._env)
        structs = (task.wp_bodies, task.wp_rooms, task.wp_progress, task.wp_route, self.wp_state)
        task.launch_kernel(kernel, *structs, self._env.get_gait_phase(), *arguments)

    def compute_residual(self) -> torch.Tensor:
        """Return the last action minus the command, (N, J), in units of the robot's ``exploration_scale``."""
        action = self._env.action_manager.get_term("targets").raw_actions
        residual = (action - self.command) * self._action_scale / self._exploration_scale
        return residual.clamp(-_MAX_RESIDUAL, _MAX_RESIDUAL)

    def reset(self, env_ids: EnvIds = None) -> dict[str, float]:
        fractions = (self._outcome_counts / self._outcome_counts.sum().clamp(min=1e-6)).tolist()
        return super().reset(env_ids) | dict(zip(OUTCOMES, fractions, strict=True))

    def record_outcomes(self, env_ids: torch.Tensor) -> None:
        """Count the outcomes of the episodes that end in ``env_ids``. Call it before their state is reset."""
        env_ids = env_ids[self.state.is_full_episode[env_ids]]
        phase, has_failed = self.state.phase[env_ids], self._env.termination_manager.terminated[env_ids]
        outcomes = torch.where(phase == FINISHED, _MISPLACED, _TIMED_OUT)
        outcomes = torch.where(transport(self._env).succeeded[env_ids], _PLACED, outcomes)
        outcomes = torch.where(has_failed, phase.clamp(max=RISING), outcomes)
        decayed_counts = self._outcome_counts * _OUTCOME_DECAY ** len(env_ids)
        self._outcome_counts = decayed_counts + outcomes.bincount(minlength=len(OUTCOMES))

    def _update_command(self) -> None:
        self.previous_residual = self.compute_residual()
        self.launch_kernel(step_controller)

    def _resample_command(self, env_ids: EnvIds) -> None:
        """Do nothing: the start event resets the controller's state together with the simulator's."""

    def _update_metrics(self) -> None:
        """Do nothing: :meth:`record_outcomes` updates the metrics when episodes end."""


@configclass
class ScriptedControllerCommandCfg(CommandTermCfg):
    """Configuration of :class:`ScriptedControllerCommand`. The remaining episodes begin at the start of their stage."""

    class_type: type = ScriptedControllerCommand
    resampling_time_range: tuple[float, float] = (1e9, 1e9)
    at_object: float = 0.4
    """The fraction of episodes that begin at the grasp base pose, with empty hands."""
    holding: float = 0.3
    """The fraction of episodes that begin with the object in the hands."""
    holding_at_goal: float = 0.7
    """Of those, the fraction that begin at the placement base pose. The others begin at the grasp base pose."""


def get_controller(env: Any) -> ScriptedControllerCommand:
    """Return the scripted controller of ``env``."""
    return env.command_manager.get_term("guide")
