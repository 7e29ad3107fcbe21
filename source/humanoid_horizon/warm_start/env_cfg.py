"""The expert's task. The names of its terms and groups are stored in checkpoints and logs."""

from typing import Any

from isaaclab.managers import ObservationGroupCfg, ObservationTermCfg, TerminationTermCfg
from isaaclab.utils import configclass

from humanoid_horizon.tasks.env_cfg import CommandsCfg, ObservationsCfg, TransportEnvCfg, per_step
from humanoid_horizon.tasks.mdp.observations import obstacles
from humanoid_horizon.tasks.settings.devices import Backend
from humanoid_horizon.warm_start.controller.robot_model import check_robot_supported
from humanoid_horizon.warm_start.mdp import events, observations, rewards, terminations
from humanoid_horizon.warm_start.mdp.commands import ScriptedControllerCommandCfg


@configclass
class ExpertCommandsCfg(CommandsCfg):
    guide = ScriptedControllerCommandCfg()


@configclass
class ControllerStateCfg(ObservationGroupCfg):
    guide_state = ObservationTermCfg(func=observations.controller_state)
    obstacles = ObservationTermCfg(func=obstacles)


@configclass
class ControllerActionCfg(ObservationGroupCfg):
    guide_action = ObservationTermCfg(func=observations.controller_action)


@configclass
class ExpertObservationsCfg(ObservationsCfg):
    guide_state = ControllerStateCfg()
    guide_action = ControllerActionCfg()


@configclass
class ExpertRewardsCfg:
    following = per_step(
        rewards.tracking_reward,
        1.0,
        weights={
            # Position tracking.
            "foot_height": 0.8,
            "posture": 0.6,
            "joint_pos": 0.6,
            "hands": 1.0,
            "object": 1.2,
            "object_uprightness": 0.45,
            "base_pose": 0.4,
            # Penalties.
            "foot_slip": 0.3,
            "torso_angular_velocity": 0.08,
            "undesired_contact": 0.6,
            "other_object_velocity": 5.0,
            "rising_joint_error": 1.2,
            # Velocity errors, which scale the sum of the above.
            "linear_velocity": 0.7,
            "yaw_rate": 0.42,
            # Events.
            "phase_completion": 2.0,
            "grasp_loss": 20.0,
            "misplaced_object": 0.8,
            "unsettled_object": 0.3,
        },
    )
    residual_change = per_step(rewards.residual_change, -0.02)


@configclass
class ExpertTerminationsCfg:
    lost = TerminationTermCfg(func=terminations.tracking_failure)
    script_over = TerminationTermCfg(func=terminations.stage_timeout, time_out=True)


@configclass
class ExpertEnvCfg(TransportEnvCfg):
    """The transport task with Parallel Training, in which the policy is rewarded for tracking the controller."""

    reward_gating: bool = False
    commands: CommandsCfg = ExpertCommandsCfg()
    observations: ObservationsCfg = ExpertObservationsCfg()
    rewards: Any = ExpertRewardsCfg()
    terminations: Any = ExpertTerminationsCfg()

    def __post_init__(self) -> None:
        self.events.start.params.update(
            stand_in=events.sample_start_state, capture=events.capture_state, restore=events.restore_state
        )
        if hard_rooms := self.curriculum.hard_rooms:
            hard_rooms.params["floor"] = 0.15

    def resolve(self, device: str | None = None) -> Backend:
        check_robot_supported(self.robot)
        return super().resolve(device)
