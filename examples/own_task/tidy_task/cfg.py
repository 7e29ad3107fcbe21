"""Two objects, in our own rooms, handled gently."""

from pathlib import Path

import torch
from isaaclab.envs import ManagerBasedRLEnv
from isaaclab.utils import configclass

from humanoid_horizon.tasks.env_cfg import RewardsCfg, TransportEnvCfg, per_step
from humanoid_horizon.tasks.mdp.commands import transport

ROOMS = str(Path(__file__).with_name("rooms"))


def rough_handling(env: ManagerBasedRLEnv, speed: float) -> torch.Tensor:
    """How much faster than ``speed`` the object rises or sinks, at most 1."""
    return (transport(env).progress.object_vel[:, 2].abs() - speed).clamp(0.0, 1.0)


@configclass
class TidyRewardsCfg(RewardsCfg):
    rough_handling = per_step(rough_handling, -0.2, speed=0.6)


@configclass
class TidyEnvCfg(TransportEnvCfg):
    num_objects: int = 2
    scenes: str = ROOMS
    validation_scenes: str = ROOMS
    rewards: object = TidyRewardsCfg()
