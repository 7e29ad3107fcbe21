"""The action term: normalized actions as PD position targets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from isaaclab.managers import ActionTerm, ActionTermCfg
from isaaclab.utils import configclass

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


class JointTargetAction(ActionTerm):
    """Clips one action per joint to [-1, 1], and maps it affinely to a PD target.

    A reset does not clear ``raw_actions``, because the start state includes the previous action.
    """

    def __init__(self, cfg: ActionTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        self.offset = torch.tensor(env.cfg.robot.action_offset, dtype=torch.float32, device=self.device)
        self.scale = torch.tensor(env.cfg.robot.action_scale, dtype=torch.float32, device=self.device)
        self._actions = torch.zeros(self.num_envs, len(self.scale), device=self.device)
        self.target_change = torch.zeros_like(self._actions)
        """(N, J): the change of each PD target in the last step, in radians."""

    @property
    def action_dim(self) -> int:
        return len(self.scale)

    @property
    def raw_actions(self) -> torch.Tensor:
        return self._actions

    @property
    def processed_actions(self) -> torch.Tensor:
        return torch.addcmul(self.offset, self._actions, self.scale)

    def process_actions(self, actions: torch.Tensor) -> None:
        actions = actions.clamp(-1.0, 1.0)
        torch.mul(actions - self._actions, self.scale, out=self.target_change)
        self._actions.copy_(actions)

    def apply_actions(self) -> None:
        self._asset.actuators.target_command.set_position_index(value=self.processed_actions)


@configclass
class JointTargetActionCfg(ActionTermCfg):
    """Configuration of :class:`JointTargetAction`."""

    class_type: type = JointTargetAction
    asset_name: str = "robot"
