"""Tables of valid ranges, and of settings that would have no effect.

They are keyed by dotted path, so they also cover Isaac Lab's fields and fields that a subclass declares again.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Range(NamedTuple):
    """An interval of valid numbers. For a list setting it applies to each item."""

    minimum: float
    maximum: float = math.inf
    exclude_minimum: bool = False
    exclude_maximum: bool = False

    def includes(self, number: float) -> bool:
        """Return whether ``number`` is in the interval."""
        above = number > self.minimum if self.exclude_minimum else number >= self.minimum
        return above and (number < self.maximum if self.exclude_maximum else number <= self.maximum)

    def __str__(self) -> str:
        lower = f"{'>' if self.exclude_minimum else '>='} {self.minimum}"
        if math.isinf(self.maximum):
            return lower
        return f"{lower} and {'<' if self.exclude_maximum else '<='} {self.maximum}"


def _prefix_keys[T](prefix: str, value: T, names: str) -> dict[str, T]:
    return {f"{prefix}.{name}": value for name in names.split()}


_POSITIVE, _NON_NEGATIVE, _FRACTION = Range(0, exclude_minimum=True), Range(0), Range(0, 1)
MAX_SEED = 2**32 - 1
"""NumPy's limit."""
_STAGE_RULE_KEY, _PATH_TRACKING_KEY = "env.commands.transport.stage_rule", "env.commands.transport.path_tracking"
_PARAMETERIZED_REWARDS = (
    *("approach_speed", "approach_distance", "hands", "lift", "object_speed", "object_to_waypoint", "object_to_goal"),
    *("object_orientation", "placement", "jostling"),
)

RANGES: dict[str, Range] = {
    **_prefix_keys("env", Range(1), "num_objects camera_period resolution scene.num_envs sim.render_interval"),
    **_prefix_keys("env", _NON_NEGATIVE, "room only_stage num_rerenders_on_reset scene.env_spacing"),
    "env.goal_tolerance": _POSITIVE,
    "env.seed": Range(-1, MAX_SEED),
    "env.events.start.params.epoch_steps": Range(1),
    "env.curriculum.hard_rooms.params.floor": _POSITIVE,
    "env.curriculum.hard_rooms.params.rate": _FRACTION,
    "env.gait_period_steps": Range(2),
    **_prefix_keys(
        _STAGE_RULE_KEY, _POSITIVE, "settle_speed carry_clearance touch_force bump_force arrival_distance fall_height"
    ),
    f"{_STAGE_RULE_KEY}.settle_steps": Range(1),
    f"{_STAGE_RULE_KEY}.max_tilt_deg": Range(0, 180, exclude_minimum=True),
    f"{_STAGE_RULE_KEY}.min_carried_fraction": _FRACTION,
    **_prefix_keys(
        _PATH_TRACKING_KEY, _POSITIVE, "look_ahead max_deviation max_object_shift max_object_rotation drop_speed"
    ),
    **_prefix_keys(_PATH_TRACKING_KEY, Range(1), "replan_interval_steps drop_steps"),
    **{
        f"env.rewards.{term}.params.{name}": _POSITIVE
        for term in _PARAMETERIZED_REWARDS
        for name in ("speed", "height", "decay", "fine_decay", "accuracy_scale", "radius")
    },
    "env.terminations.toppled.params.min_uprightness": Range(-1, 1),
    "env.terminations.stages_over.params.linger": _NON_NEGATIVE,
    "env.sim.physics.num_substeps": Range(1),
    **_prefix_keys("env.sim.physics.solver_cfg", Range(1), "num_threads iterations ls_iterations nconmax njmax"),
    "env.sim.physics.solver_cfg.impratio": _POSITIVE,
    "env.sim.physics.solver_cfg.tolerance": _NON_NEGATIVE,
    "agent.seed": Range(-1, MAX_SEED),
    "agent.clip_actions": _POSITIVE,
    **_prefix_keys("agent", Range(1), "num_steps_per_env max_iterations save_interval critic_network.hidden_dims"),
    **_prefix_keys("agent.actor_network", Range(1), "hidden_dims shape_dims"),
    **_prefix_keys("agent.actor_network", _POSITIVE, "action_unit init_std"),
    "agent.algorithm.gamma": Range(0, 1, exclude_maximum=True),
    **_prefix_keys("agent.algorithm", _FRACTION, "lam beta_decay"),
    **_prefix_keys(
        "agent.algorithm",
        Range(1),
        "num_learning_epochs num_mini_batches annealing_updates replay_size batch_size gradient_steps",
    ),
    **_prefix_keys(
        "agent.algorithm",
        _POSITIVE,
        "clip_param learning_rate desired_kl advantage_limit critic_learning_rate max_grad_norm",
    ),
    **_prefix_keys(
        "agent.algorithm",
        _NON_NEGATIVE,
        "symmetry_loss_coef anchor_loss_coef critic_warm_up value_loss_coef bound_loss_coef entropy_coef "
        "controller_rate simulated_detector_updates",
    ),
    **_prefix_keys("agent.algorithm.amp", Range(1), "hidden_dims steps replay_size"),
    "agent.algorithm.amp.batch_size": Range(2),
    "agent.algorithm.amp.learning_rate": _POSITIVE,
    "agent.algorithm.amp.replay_admission": _FRACTION,
    **_prefix_keys(
        "agent.algorithm.amp", _NON_NEGATIVE, "gradient_penalty logit_penalty weight_decay style_weight cap_floor"
    ),
}

CHOICES = {
    "env.sim.physics.solver_cfg.solver": ("newton", "cg"),
    "env.sim.physics.solver_cfg.integrator": ("euler", "rk4", "implicit", "implicitfast"),
    "env.sim.physics.solver_cfg.cone": ("elliptic", "pyramidal"),
    "env.events.start.mode": ("reset",),
}
"""The valid values of settings that Isaac Lab annotates as any string."""

REQUIRED_GROUPS = {
    "env.sim.physics",
    "env.sim.physics.solver_cfg",
    "env.commands.transport",
    "env.actions.targets",
    "env.events.start",
    *(f"env.scene.{name}" for name in ("floor", "robot", "room", "objects", "contacts", "camera")),
}
"""Terms, scene entities and other groups of settings that cannot be disabled with None."""

_FROM_SCENES = "it is derived from the rooms; use env.scenes"
STAGE_RULE_ADVICE = (
    f"the stage rule ends episodes and its step limit is fixed; it is set by env.goal_tolerance and {_STAGE_RULE_KEY}"
)

DERIVED_SETTINGS = {
    "env.commands.transport.parallel": "use env.parallel_training",
    "env.commands.transport.only_stage": "use env.only_stage",
    "env.commands.transport.num_stages": "use env.num_objects",
    "env.commands.transport.goal_tolerance": "use env.goal_tolerance",
    "env.commands.transport.num_rooms": _FROM_SCENES,
    "env.events.start.params.enabled": "use env.dynamic_starting",
    "env.rewards.gate": "use env.reward_gating or env.gate_every_object",
    **_prefix_keys("env.scene", _FROM_SCENES, "room.spawn objects.rigid_objects contacts.filter_prim_paths_expr"),
    **_prefix_keys("env", "the control rate is fixed at 30 Hz; use env.sim.physics.num_substeps", "decimation sim.dt"),
    "env.sim.learner_device": "use agent.device",
}
"""Settings that the environment computes from others, with the advice for a user who sets one."""

DERIVED_CAMERA_SETTINGS = {
    **_prefix_keys("env.scene.camera", "use env.resolution", "width height"),
    "env.scene.camera.data_types": "use env.depth",
    "env.scene.camera.update_period": "use env.camera_period",
    "env.scene.camera.renderer_cfg.depth_clipping_behavior": "a student's depth is clipped to the camera's range",
}
"""Derived settings of a student task. Another task may define ``scene.camera`` as it needs."""

DERIVED_PHYSX_SETTINGS = {
    "env.scene.robot": "PhysX replaces the robot's configuration; use physics=mujoco_cpu or physics=newton_mjwarp",
    "env.scene.env_spacing": _FROM_SCENES,
    "env.sim.render_interval": "PhysX renders once per control step",
}

UNUSED_SETTINGS = {
    **_prefix_keys(
        "env", STAGE_RULE_ADVICE, "episode_length_s is_finite_horizon commands.transport.resampling_time_range"
    ),
    "env.actions.targets.clip": "actions are clipped to [-1, 1]; use agent.clip_actions for a narrower range",
    "env.scene.robot.init_state": "each episode starts at its scene's start pose; use env.scenes",
    **_prefix_keys("env.sim.physics.solver_cfg", "use physics=NAME", "solver_type class_type use_mujoco_cpu"),
    "env.class_type": "the task's registered entry point selects the environment class; use --task",
    **_prefix_keys(
        "agent", "use --checkpoint FILE, --checkpoint RUN_DIRECTORY or --checkpoint latest", "resume load_run"
    ),
    "agent.init_at_random_ep_len": STAGE_RULE_ADVICE,
    "agent.empirical_normalization": "the networks always normalize their observations",
    "agent.obs_groups": "use agent.actor_network.state_group or agent.critic_network.privileged_group",
    "agent.class_name": "the task selects the runner; use agent.algorithm.class_name for another algorithm",
}
"""Fields inherited from Isaac Lab and rsl_rl that these tasks and learners do not support."""

PYTHON_ONLY_SETTINGS = {
    "env.seed": "use --seed",
    "env.sim.device": "use --device",
    "env.log_dir": "use --experiment_name or --run_name",
    "env.robot": "set `robot` in a subclass of TransportEnvCfg",
    "agent.load_checkpoint": "use --checkpoint",
}
"""Settings that Python code may set and an override may not. The commands overwrite most of them."""

TRAINING_SETTINGS = _prefix_keys(
    "agent", "only train uses it", "algorithm max_iterations save_interval num_steps_per_env logger"
)


def find_advice(key: str, table: Mapping[str, str]) -> str | None:
    """Return the entry of ``table`` for ``key`` or for one of its ancestors, or None."""
    return next((advice for path, advice in table.items() if f"{key}.".startswith(f"{path}.")), None)


def get_refusal(key: str) -> str | None:
    """Return the advice for a ``key`` that no command accepts as an override, or None if it is accepted."""
    return find_advice(key, DERIVED_SETTINGS | DERIVED_CAMERA_SETTINGS | UNUSED_SETTINGS | PYTHON_ONLY_SETTINGS)
