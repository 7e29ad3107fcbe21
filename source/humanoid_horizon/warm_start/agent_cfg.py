"""The settings with which PPO trains the expert's residual policy."""

from isaaclab.utils import configclass

from humanoid_horizon.tasks.agent_cfg import ActorCfg, CriticCfg, PpoCfg, TransportAgentCfg
from humanoid_horizon.warm_start.controller.robot_model import CONTROLLER_ROBOT

_ARM_INIT_STD, _OTHER_INIT_STD = 0.3, 0.5
"""In units of each joint's ``exploration_scale``."""
_ARM_LINKS = [index for names in CONTROLLER_ROBOT.roles.arms for index in CONTROLLER_ROBOT.get_link_indices(names)]


@configclass
class ResidualActorCfg(ActorCfg):
    """An actor whose output is added to the controller's action."""

    state_group: str = "guide_state"
    origin_group: str | None = "guide_action"
    shape_group: str | None = None
    action_origin: list[float] | None = None
    hidden_dims: list[int] = [256, 256, 128]
    action_unit: list[float] = (CONTROLLER_ROBOT.exploration_scale / CONTROLLER_ROBOT.action_scale).tolist()
    init_std: list[float] = [
        _ARM_INIT_STD if link in _ARM_LINKS else _OTHER_INIT_STD for link in CONTROLLER_ROBOT.hinge_link_indices
    ]


@configclass
class ResidualCriticCfg(CriticCfg):
    privileged_group: str | None = None


@configclass
class ResidualPpoCfg(PpoCfg):
    num_mini_batches: int = 6
    lam: float = 0.92
    learning_rate: float = 5e-4
    desired_kl: float = 0.05
    advantage_limit: float = 2.0
    entropy_coef: float = 0.0005
    bound_loss_coef: float = 1.0
    critic_warm_up: int = 0


@configclass
class ExpertAgentCfg(TransportAgentCfg):
    """PPO without AMP, from random weights."""

    initial_checkpoint: str | None = None
    num_steps_per_env: int = 16
    actor_network: ActorCfg = ResidualActorCfg()
    critic_network: CriticCfg = ResidualCriticCfg()
    algorithm: PpoCfg = ResidualPpoCfg()
