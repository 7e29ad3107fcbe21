"""The validation of resolved environment and agent configurations. Every command and ``gym.make`` go through it."""

from collections.abc import Mapping
from typing import Any

from isaaclab.utils import to_dict

from humanoid_horizon.errors import InputError
from humanoid_horizon.physics.presets import get_preset_name
from humanoid_horizon.tasks.actor_defaults import resolve_actor_cfg
from humanoid_horizon.tasks.settings import devices, rules
from humanoid_horizon.tasks.settings.tree import get_children, is_config, validate_tree

_SETTINGS_APPLIED = "__settings_applied"


def mark_settings_applied(cfg: Any) -> None:
    """Record that the derived settings of ``cfg`` hold computed values. Copies of ``cfg`` keep the mark."""
    vars(cfg.sim)[_SETTINGS_APPLIED] = True


def has_applied_settings(cfg: Any) -> bool:
    """Return whether :func:`mark_settings_applied` was called on ``cfg``."""
    return _SETTINGS_APPLIED in vars(cfg.sim)


def validate_env_settings(cfg: Any) -> None:
    """Raise InputError for an unknown key, an invalid value, or a setting without effect in the environment ``cfg``."""
    derived, unused = dict(rules.DERIVED_SETTINGS), dict(rules.UNUSED_SETTINGS)
    if {"resolution", "depth"} <= cfg.__dataclass_fields__.keys():
        derived |= rules.DERIVED_CAMERA_SETTINGS
    elif getattr(cfg.scene, "camera", None) is None:
        unused["env.camera_period"] = "this task has no camera; use a task that ends in -RGB or -Depth"
    if is_config(cfg.sim.physics) and get_preset_name(cfg.sim.physics) == "physx":
        derived |= rules.DERIVED_PHYSX_SETTINGS
    skipped = derived if has_applied_settings(cfg) else ["env.sim.learner_device"]
    validate_tree(cfg, "env", derived | unused, [*skipped, "env.robot"])  # A RobotSpec validates itself.
    if cfg.only_stage is not None:
        if cfg.only_stage >= cfg.num_objects:
            raise InputError(f"env.only_stage={cfg.only_stage}: expected 0 to {cfg.num_objects - 1}")
        if not cfg.parallel_training:
            raise InputError(f"env.only_stage={cfg.only_stage} requires env.parallel_training=True")
    cfg.scene.check_renderers(cfg.sim.physics)


def validate_env_count(cfg: Any) -> None:
    """Raise InputError if ``cfg`` has fewer environments than stages to train in parallel."""
    if cfg.parallel_training and cfg.scene.num_envs < cfg.num_objects:
        raise InputError(
            f"--num_envs {cfg.scene.num_envs} (env.scene.num_envs): parallel training of {cfg.num_objects} stages "
            f"needs at least {cfg.num_objects} environments"
        )


def validate_agent_settings(cfg: Any) -> None:
    """Raise InputError for an unknown key, an invalid value, or a setting without effect in the agent ``cfg``."""
    unused = dict(rules.UNUSED_SETTINGS)
    if getattr(cfg.algorithm, "schedule", None) == "fixed":
        for name in ("desired_kl", "annealing_updates"):
            unused[f"agent.algorithm.{name}"] = "it requires agent.algorithm.schedule=adaptive"
    validate_tree(cfg, "agent", unused)
    if cfg.device != devices.AUTO_DEVICE:
        devices.validate_device(cfg.device, "agent.device=")
    for name, values in get_children(getattr(cfg, "actor_network", None)).items():
        if values == [] and (name != "shape_dims" or cfg.actor_network.shape_group):
            raise InputError(f"agent.actor_network.{name}=[]: expected at least one value")


def validate_agent_for_env(agent: Mapping[str, Any], env_cfg: Any) -> None:
    """Raise InputError if ``agent``, the dictionary that rsl_rl receives, conflicts with ``env_cfg``."""
    if agent["max_iterations"] < 1:  # Isaac Lab applies --max_iterations after validate_agent_settings.
        raise InputError(f"--max_iterations {agent['max_iterations']}: expected a value >= 1")
    if "actor_network" in agent:
        resolve_actor_cfg(agent["actor_network"], env_cfg.robot)
    algorithm = agent["algorithm"]
    groups = [name for name, group in get_children(env_cfg.observations).items() if group is not None]
    sections = {name: agent.get(name) for name in ("actor_network", "critic_network")}
    for section, settings in (sections | {"algorithm.amp": algorithm.get("amp")}).items():
        for name, group in (settings or {}).items():
            if name.endswith("_group") and group is not None and group not in groups:
                raise InputError(
                    f"agent.{section}.{name}={group!r}: env.observations has no such group; "
                    f"expected one of {', '.join(groups)}"
                )
    sample_count = env_cfg.scene.num_envs * agent["num_steps_per_env"]
    batch_count = algorithm.get("num_mini_batches")
    if batch_count and not devices.is_inference(env_cfg) and sample_count < max(batch_count, 2):
        raise InputError(
            f"--num_envs {env_cfg.scene.num_envs} and agent.num_steps_per_env={agent['num_steps_per_env']} give "
            f"{sample_count} samples per iteration; agent.algorithm.num_mini_batches={batch_count} needs at least "
            f"{max(batch_count, 2)}"
        )


def validate_clips(cfg: Any) -> None:
    """Raise InputError unless each source in ``cfg.clips`` has motion files."""
    from humanoid_horizon.motion.sources import list_motion_files  # It imports SciPy.

    sources = [cfg.clips] if isinstance(cfg.clips, str) else cfg.clips
    if not sources:
        raise InputError(
            "env.clips=[]: expected at least one source; agent.algorithm.amp.style_weight=0 disables style"
        )
    for source in sources:
        try:
            list_motion_files(str(source))
        except InputError as error:
            raise InputError(f"env.clips: {error}") from error


def validate_training(env_cfg: Any, agent_cfg: Any) -> None:
    """Run every check that applies before a learner is built. It needs no simulator."""
    validate_env_settings(env_cfg)
    validate_env_count(env_cfg)
    validate_agent_settings(agent_cfg)
    validate_agent_for_env(to_dict(agent_cfg), env_cfg)
    validate_clips(env_cfg)
