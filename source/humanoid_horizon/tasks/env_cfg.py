"""The configuration of the transport tasks: their MDP terms and settings."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING, Any

from isaaclab.envs import ManagerBasedRLEnvCfg
from isaaclab.envs.mdp import is_terminated
from isaaclab.managers import (
    CurriculumTermCfg,
    DatasetExportMode,
    EventTermCfg,
    ObservationGroupCfg,
    ObservationTermCfg,
    RecorderManagerBaseCfg,
    RecorderTermCfg,
    RewardTermCfg,
    TerminationTermCfg,
)
from isaaclab.sim import SimulationCfg
from isaaclab.utils import configclass
from isaaclab_tasks.utils import PresetCfg
from isaaclab_tasks.utils.hydra import resolve_presets
from isaaclab_visualizers.viser import ViserVisualizerCfg

from humanoid_horizon.errors import InputError
from humanoid_horizon.physics.presets import SUBSTEPS, get_preset_name
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.rooms.stage_limits import BASE_STAGE_STEPS, GOAL_TOLERANCE
from humanoid_horizon.tasks.mdp import events, observations, paper_rewards, rewards, streams, terminations
from humanoid_horizon.tasks.mdp.actions import JointTargetActionCfg
from humanoid_horizon.tasks.mdp.commands import TransportCommandCfg
from humanoid_horizon.tasks.mdp.nan_guard import DivergenceRecorder
from humanoid_horizon.tasks.scene_cfg import TransportSceneCfg
from humanoid_horizon.tasks.settings import devices, validation
from humanoid_horizon.tasks.settings.tree import make_group_error
from humanoid_horizon.tasks.settings.type_hints import is_literal
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.room_writer import RoomSlots


_VIEWER = ViserVisualizerCfg(
    bind_address="127.0.0.1", visible_env_indices=[0], eye=(1.5, -3.0, 9.0), lookat=(0, 0, 0.3)
)
"""The settings of the visualizer that ``--viz`` selects: it shows the first environment, and binds to localhost."""

_USES_VALIDATION_SCENES = "__uses_validation_scenes"


def _make_simulation_cfg() -> SimulationCfg:
    return SimulationCfg(dt=1 / CONTROL_HZ, physics=devices.make_physics_presets(), default_visualizer_cfg=_VIEWER)


def per_step(func: object, weight: float, **params: object) -> RewardTermCfg:
    """Return a reward term with ``weight`` per control step. Isaac Lab's weights are per second."""
    return RewardTermCfg(func=func, weight=weight * CONTROL_HZ, params=params)


@configclass
class CommandsCfg:
    transport = TransportCommandCfg()


@configclass
class ActionsCfg:
    targets = JointTargetActionCfg()


@configclass
class PolicyObservationsCfg(ObservationGroupCfg):
    """The paper's observations are ``body_state`` and ``task_state``."""

    body_state = ObservationTermCfg(func=observations.body_state, clip=(-5.0, 5.0))
    task_state = ObservationTermCfg(func=observations.task_state, clip=(-5.0, 5.0))
    gait_clock = ObservationTermCfg(func=observations.gait_clock)
    previous_action = ObservationTermCfg(func=observations.previous_action)
    joint_positions = ObservationTermCfg(func=observations.joint_positions)
    path_ahead = ObservationTermCfg(func=observations.path_ahead)
    grasp_state = ObservationTermCfg(func=observations.grasp_state)
    obstacles = ObservationTermCfg(func=observations.obstacles)
    placed_object = ObservationTermCfg(func=observations.placed_object)


@configclass
class ShapeObservationsCfg(ObservationGroupCfg):
    shape_code = ObservationTermCfg(func=observations.bps_encoding)


@configclass
class CriticObservationsCfg(ObservationGroupCfg):
    stage_state = ObservationTermCfg(func=observations.stage_state)


@configclass
class MotionObservationsCfg(ObservationGroupCfg):
    motion_window = ObservationTermCfg(func=observations.motion_window)


@configclass
class ObservationsCfg:
    policy: ObservationGroupCfg | None = PolicyObservationsCfg()
    shape: ObservationGroupCfg | None = ShapeObservationsCfg()
    privileged: ObservationGroupCfg | None = CriticObservationsCfg()
    motion: ObservationGroupCfg | None = MotionObservationsCfg()


@configclass
class EventsCfg:
    start = EventTermCfg(
        func=streams.DynamicStart,
        mode="reset",
        params={
            "command_name": "transport",
            "capture": events.capture_state,
            "restore": events.restore_state,
            "stand_in": events.make_default_state,
        },
    )


@configclass
class RewardsCfg:
    approach_speed = per_step(rewards.approach_speed, 0.4)
    approach_distance = per_step(rewards.approach_distance, 0.1)
    hands = per_step(rewards.hands, 0.3)
    lift = per_step(rewards.lift, 0.2)
    object_speed = per_step(rewards.object_speed, 0.4)
    object_to_waypoint = per_step(rewards.object_to_waypoint, 0.2)
    object_to_goal = per_step(rewards.object_to_goal, 0.3)
    object_orientation = per_step(rewards.object_orientation, 0.5)
    placement = per_step(rewards.placement, 0.8)
    earlier_placements = per_step(rewards.earlier_placements, 3.2)
    bumping = per_step(rewards.undesired_contacts, -0.25)
    crowding = per_step(rewards.non_arm_object_contact, -0.3)
    jostling = per_step(rewards.other_object_velocity, -0.5)
    target_change = per_step(rewards.target_change, -1.0)
    failure = per_step(is_terminated, -50.0)


@configclass
class PaperRewardsCfg:
    approach_speed = per_step(paper_rewards.approach_speed, 0.1)
    approach_distance = per_step(paper_rewards.approach_distance, 0.1)
    hands = per_step(paper_rewards.HandProximity, 0.1)
    lift = per_step(paper_rewards.lift, 0.1)
    object_speed = per_step(paper_rewards.object_speed, 0.2)
    object_to_waypoint = per_step(paper_rewards.object_to_waypoint, 0.2)
    object_to_goal = per_step(paper_rewards.object_to_goal, 0.1)
    object_orientation = per_step(paper_rewards.object_orientation, 0.1)


@configclass
class RewardPresetCfg(PresetCfg):
    """``presets=paper_reward`` selects the reward as published."""

    default = RewardsCfg()
    paper_reward = PaperRewardsCfg()


@configclass
class TerminationsCfg:
    fell = TerminationTermCfg(func=terminations.fell)
    unstable = TerminationTermCfg(func=terminations.diverged)
    toppled: TerminationTermCfg | None = TerminationTermCfg(func=terminations.toppled)
    stages_over = TerminationTermCfg(func=terminations.stages_over, time_out=True)


@configclass
class CurriculumCfg:
    hard_rooms: CurriculumTermCfg | None = CurriculumTermCfg(
        func=streams.HardRoomsFirst, params={"command_name": "transport"}
    )


@configclass
class StateRecordersCfg(RecorderManagerBaseCfg):
    """Recorder terms of which only ``record_post_step`` is called, before the terminations. No dataset is written."""

    dataset_export_mode: DatasetExportMode = DatasetExportMode.EXPORT_NONE
    divergence: RecorderTermCfg | None = RecorderTermCfg(class_type=DivergenceRecorder)
    episodes: RecorderTermCfg | None = None
    """Set by ``evaluate``."""


@configclass
class TransportEnvCfg(ManagerBasedRLEnvCfg):
    """Transport ``num_objects`` objects in sequence. Override a setting on the command line as ``env.NAME=VALUE``."""

    robot: RobotSpec = HUMANOID
    """The scene, the observations, the actions and the planner's clearances are derived from it."""
    num_objects: int = 1
    scenes: str = "train"
    """A split of the benchmark, a scene file, or a directory of scene files."""
    validation_scenes: str = "validation"
    """Replaces ``scenes`` in ``play`` and ``evaluate``."""
    room: int | None = None
    """Use only the scene with this zero-based index."""
    clips: list[str] | str = ["builtin", "isaaclab-walk"]
    """Reference motions: clip or BVH files, or directories of them."""

    parallel_training: bool = True
    """Train each stage in its own group of environments. If False, every episode runs all the stages."""
    only_stage: int | None = None
    """Assign all environments to the stage with this zero-based index, to train the stages sequentially."""
    dynamic_starting: bool = True
    """Start a stage in the final state of the previous one. If False, the default start state is always used."""
    reward_gating: bool = True
    """Give no further reward in an episode once a placed object is disturbed."""
    gate_every_object: bool = False
    """Apply the reward gate to every placed object. The paper applies it only to the previous one."""

    goal_tolerance: float = GOAL_TOLERANCE
    """Metres, in the stage rule. The protocol's is 0.2; the paper's students may have been scored at 0.4."""
    gait_period_steps: int | None = None
    """The period of the gait clock, in control steps. None selects the robot's."""
    camera_period: int = 1
    """Control steps from one image to the next, in a task with a camera."""

    sim: SimulationCfg = field(default_factory=_make_simulation_cfg)
    decimation: int = 1
    episode_length_s: float = BASE_STAGE_STEPS / CONTROL_HZ
    """Only scales the logged rewards: the stage rule ends episodes."""
    scene: TransportSceneCfg = TransportSceneCfg()
    commands: CommandsCfg = CommandsCfg()
    actions: ActionsCfg = ActionsCfg()
    observations: ObservationsCfg = ObservationsCfg()
    events: EventsCfg = EventsCfg()
    rewards: Any = RewardPresetCfg()
    terminations: Any = TerminationsCfg()
    curriculum: Any = CurriculumCfg()
    state_recorders: StateRecordersCfg = StateRecordersCfg()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("scene", "sim") and is_literal(value):  # `isaaclab train` reads these before any validation.
            raise make_group_error(f"env.{name}", value)
        if name == "scenes":
            self.__dict__.pop(_USES_VALIDATION_SCENES, None)
        elif name == "validation_scenes" and _USES_VALIDATION_SCENES in vars(self):
            self.__dict__["scenes"] = value  # Isaac Lab applies overrides after play_mode().
        object.__setattr__(self, name, value)

    def play_mode(self) -> None:
        """Run complete episodes in one room, as the evaluation protocol does."""
        self.scene.num_envs = 1
        self.scenes = self.validation_scenes
        self.__dict__[_USES_VALIDATION_SCENES] = True
        self.room = 0
        self.parallel_training, self.only_stage = False, None
        self.terminations.toppled = None
        self.curriculum.hard_rooms = None
        self.commands.transport.debug_vis = True
        devices.mark_inference(self)
        devices.update_default_preset(self)

    def validate_config(self) -> None:
        """Validate the settings. ``validate()`` calls this, which Isaac Lab does only after :meth:`apply_settings`."""
        if not validation.has_applied_settings(self):
            validation.validate_env_settings(self)

    def resolve(self, device: str | None = None) -> devices.Backend:
        """Validate the settings, and select the physics preset and the devices. The environment calls this first.

        ``device`` is the value of ``--device``. Without it, a ``sim.device`` other than Isaac Lab's default is used.
        """
        resolve_presets(self)
        device = device or devices.get_requested_device(self)
        devices.update_default_preset(self, device)
        validation.validate_env_settings(self)
        validation.validate_env_count(self)
        validation.validate_clips(self)
        return devices.apply_devices(self, device)

    def bind_agent(self, env: Any, agent_cfg: dict[str, Any]) -> None:
        """Validate ``agent_cfg`` for ``env`` and default ``epoch_steps`` to its rollout length. Learners call this."""
        validation.validate_agent_for_env(agent_cfg, self)
        params = env.event_manager.get_term_cfg("start").params
        if "epoch_steps" in params and "epoch_steps" not in self.events.start.params:
            params["epoch_steps"] = agent_cfg["num_steps_per_env"]

    def prepare_run(self, env: Any, agent_cfg: dict[str, Any]) -> Any:
        """Resolve the checkpoints in ``agent_cfg``, and return the run's record. The learners call this."""
        from humanoid_horizon.tasks.runs.training_run import prepare_run

        return prepare_run(env, agent_cfg)

    def build_description(self) -> dict[str, Any]:
        """Return the task-specific entries of :meth:`TransportEnv.build_description`."""
        return {}

    def load_scenes(self) -> list[Scene]:
        """Return the scenes that ``scenes`` and ``room`` select."""
        scenes = load_scenes(str(self.scenes), self.num_objects, self.goal_tolerance, self.robot.workspace)
        if self.room is not None and self.room not in range(len(scenes)):
            raise InputError(f"env.room={self.room}: {self.scenes} has rooms 0 to {len(scenes) - 1}")
        return scenes if self.room is None else [scenes[self.room]]

    def apply_settings(self, slots: RoomSlots) -> None:
        """Propagate the top-level settings to the scene and the terms, after the overrides and the room loading."""
        validation.mark_settings_applied(self)
        is_physx = get_preset_name(self.sim.physics) == "physx"
        self.scene.configure_robot(self.robot, is_physx)
        self.scene.configure_rooms(slots, is_physx)
        if is_physx:
            self._apply_physx_settings(room_count=len(slots.fixed))
        command = self.commands.transport
        command.num_stages, command.num_rooms = self.num_objects, len(slots.fixed)
        command.parallel, command.only_stage = self.parallel_training, self.only_stage
        command.goal_tolerance = self.goal_tolerance
        self.events.start.params["enabled"] = self.dynamic_starting
        vars(self.rewards).pop("gate", None)
        if self.reward_gating:  # It is added here so that every rewards configuration gets it.
            condition = {"violated": rewards.is_placed_object_disturbed, "kwargs": {"every": self.gate_every_object}}
            self.rewards.gate = per_step(streams.RewardGate, 1.0, command_name="transport", **condition)

    def _apply_physx_settings(self, room_count: int) -> None:
        min_env_count = room_count * (self.num_objects if self.parallel_training else 1)
        if self.scene.num_envs < min_env_count:
            raise InputError(
                f"PhysX needs an environment for each room and stream: use --num_envs {min_env_count} or more"
            )
        self.decimation = self.sim.render_interval = SUBSTEPS  # PhysX has no substeps.
        self.sim.dt = 1 / (CONTROL_HZ * SUBSTEPS)


@configclass
class Transport1ObjEnvCfg(TransportEnvCfg):
    num_objects: int = 1


@configclass
class Transport2ObjEnvCfg(TransportEnvCfg):
    num_objects: int = 2


@configclass
class Transport3ObjEnvCfg(TransportEnvCfg):
    num_objects: int = 3


@configclass
class Transport5ObjEnvCfg(TransportEnvCfg):
    num_objects: int = 5


@configclass
class Transport10ObjEnvCfg(TransportEnvCfg):
    num_objects: int = 10
