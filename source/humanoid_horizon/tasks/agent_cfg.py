"""The learner's settings. Override one on the command line as ``agent.NAME=VALUE``."""

import sys
from typing import Any, Literal

from isaaclab.utils import configclass
from isaaclab_rl.rsl_rl import RslRlBaseRunnerCfg

from humanoid_horizon import weights
from humanoid_horizon.tasks.actor_defaults import FROM_ROBOT
from humanoid_horizon.tasks.runs.run_id import PROCESS_RUN_ID
from humanoid_horizon.tasks.settings.devices import AUTO_DEVICE, get_active_learner_device
from humanoid_horizon.tasks.settings.overrides import refuse_ineffective_overrides
from humanoid_horizon.tasks.settings.validation import validate_agent_settings


@configclass
class ActorCfg:
    """The arguments of :class:`~humanoid_horizon.learning.networks.Actor`.

    A per-joint setting with the value ``auto`` is derived from the environment's robot.
    """

    state_group: str = "policy"
    shape_group: str | None = "shape"
    origin_group: str | None = None
    hidden_dims: list[int] = [512, 256, 256]
    shape_dims: list[int] = [32, 16]
    action_unit: list[float] | Literal["auto"] = FROM_ROBOT
    action_origin: list[float] | Literal["auto"] | None = FROM_ROBOT
    init_std: list[float] | Literal["auto"] = FROM_ROBOT


@configclass
class CriticCfg:
    """The value network."""

    hidden_dims: list[int] = [256, 256]
    privileged_group: str | None = "privileged"
    """The observation group that only the critic receives."""


@configclass
class PpoCfg:
    """The arguments of :class:`~humanoid_horizon.learning.ppo.BoundedPPO`."""

    class_name: str = "humanoid_horizon.learning.ppo:BoundedPPO"
    num_learning_epochs: int = 2
    num_mini_batches: int = 8
    gamma: float = 0.985
    lam: float = 0.9
    clip_param: float = 0.2
    learning_rate: float = 5e-5
    """The actor's initial learning rate. The adaptive schedule adjusts it to reach ``desired_kl``."""
    schedule: Literal["adaptive", "fixed"] = "adaptive"
    desired_kl: float = 0.006
    annealing_updates: int | None = None
    """The number of updates over which ``desired_kl`` decays to 5% of its value, which averages out gradient noise."""
    mirror: bool = True
    """Whether to also train on the mirror image of each rollout. Disable it for an asymmetric reward."""
    symmetry_loss_coef: float = 0.025
    """The weight of the loss between the action in a mirrored state and the mirrored action."""
    anchor_loss_coef: float = 0.008
    """The weight of the regularization towards ``initial_checkpoint``. Set it to 0 to learn a different behavior."""
    advantage_limit: float = 4.0
    """Advantages are clipped at this many standard deviations."""
    critic_learning_rate: float = 1e-3
    critic_warm_up: int = 15
    """The number of updates at the start of a run in which only the critic is trained."""
    value_loss_coef: float = 1.0
    bound_loss_coef: float = 10.0
    """The weight of the penalty on mean actions outside [-1, 1]."""
    entropy_coef: float = 0.0
    max_grad_norm: float = 1.0


@configclass
class AmpCfg:
    """The discriminator and the style reward."""

    motion_group: str = "motion"
    hidden_dims: list[int] = [256, 128]
    learning_rate: float = 2e-4
    batch_size: int = 512
    """Reference windows per gradient step. The policy supplies as many: half from the rollout, half from the replay."""
    steps: int = 4
    """The discriminator's gradient steps per update."""
    replay_size: int = 4096
    replay_admission: float = 0.03
    """The fraction of a rollout's sampled windows that is stored once the replay buffer is full."""
    gradient_penalty: float = 20.0
    logit_penalty: float = 0.01
    weight_decay: float = 1e-4
    style_weight: float = 0.5
    """The weight of the style reward. 0 trains on the task reward alone."""
    cap_floor: float = 0.4
    """The style reward is capped at the larger of this value and the task reward."""


@configclass
class AmpPpoCfg(PpoCfg):
    """The arguments of :class:`~humanoid_horizon.learning.amp.AmpPPO`."""

    class_name: str = "humanoid_horizon.learning.amp:AmpPPO"
    amp: AmpCfg = AmpCfg()


@configclass
class RunnerCfg(RslRlBaseRunnerCfg):
    """The runner settings that teachers and students share."""

    experiment_name: str = "humanoid_horizon"
    run_name: str = PROCESS_RUN_ID
    device: str = AUTO_DEVICE
    """The learner's device. While an environment is open, the default reads as the one selected by ``--device``."""
    init_at_random_ep_len: bool = False
    check_for_nan: bool = False
    """Unnecessary: the task resets an environment with a non-finite state before it computes observations."""
    obs_groups: dict[str, list[str]] = {}

    def __getattribute__(self, name: str) -> Any:
        # `isaaclab train` and `isaaclab play` call no method of an agent configuration. They look up the deprecated
        # attribute `policy` once the overrides are applied, before they create the environment, and leave only the
        # overrides in sys.argv.
        if name == "policy" and "policy" not in self.__dataclass_fields__:
            refuse_ineffective_overrides(sys.argv[1:])
            validate_agent_settings(self)
        value = object.__getattribute__(self, name)
        return get_active_learner_device() if name == "device" and value == AUTO_DEVICE else value


@configclass
class TransportAgentCfg(RunnerCfg):
    """PPO with AMP, under rsl_rl's stock runner."""

    class_name: str = "OnPolicyRunner"
    initial_checkpoint: str | None = str(weights.SINGLE_OBJECT)
    """The initial weights, or ``None`` for random ones. ``--checkpoint`` resumes a run instead."""
    num_steps_per_env: int = 32
    max_iterations: int = 1000
    save_interval: int = 50
    actor_network: ActorCfg = ActorCfg()
    critic_network: CriticCfg = CriticCfg()
    algorithm: PpoCfg = AmpPpoCfg()
