"""Loading a task's configurations and creating its environment, without Isaac Lab's command line."""

import argparse
import contextlib
import io
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
from isaaclab.app import launch_simulation, validate_launch
from isaaclab.cli import load_external_tasks
from isaaclab_tasks.utils import resolve_task_config
from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

from humanoid_horizon.errors import InputError
from humanoid_horizon.physics.presets import get_preset_name
from humanoid_horizon.tasks.settings import devices, rules, validation
from humanoid_horizon.tasks.settings.overrides import (
    get_override_key,
    refuse_ineffective_overrides,
    refuse_overrides,
    validate_override_path,
)

_SELECTORS = ("physics=", "presets=", "renderer=")
_OVERRIDE_PREFIXES = (*_SELECTORS, "env.", "agent.")

_AGENT_ENTRY_POINT = "rsl_rl_cfg_entry_point"
_OPTION_SETTINGS = {"num_envs": "env.scene.num_envs", "seed": "agent.seed", "max_iterations": "agent.max_iterations"}
"""Isaac Lab's options that overwrite a setting."""

_DEFAULT_ENV_CLASS = "humanoid_horizon.tasks.env:TransportEnv"
_TASK_ATTRIBUTE = "__task"
"""Holds the task's name in ``cfg.sim``. Isaac Lab's serialization skips attributes that start with two underscores."""


def _check_task(task: str) -> None:
    """Raise :class:`InputError` unless ``task`` is registered with our environment class or a configuration for it."""
    load_external_tasks()
    known_tasks = [name for name, spec in gym.registry.items() if "humanoid_horizon" in str(spec.entry_point)]
    if task in known_tasks:
        return
    if task in gym.registry and "env_cfg_entry_point" in gym.registry[task].kwargs:
        with contextlib.redirect_stdout(io.StringIO()):
            cfg_classes = type(load_cfg_from_registry(task, "env_cfg_entry_point")).__mro__
        if any(cfg_class.__module__.startswith("humanoid_horizon.") for cfg_class in cfg_classes):
            return
    raise InputError(f"there is no task {task!r}. The tasks are {', '.join(known_tasks)}")


def is_override(argument: str) -> bool:
    """Return whether the command-line ``argument`` is a ``KEY=VALUE`` override or a preset selector."""
    return argument.startswith(_OVERRIDE_PREFIXES) and "=" in argument


def compose_configs(
    task: str, overrides: Sequence[str], playing: bool = False, agent_entry_point: str = _AGENT_ENTRY_POINT
) -> tuple[Any, Any]:
    """Return the environment and agent configurations of ``task`` with ``overrides`` applied, not yet validated."""
    _check_task(task)
    if invalid := [argument for argument in overrides if not is_override(argument)]:
        raise InputError(f"{invalid[0]!r} is neither an option nor an override such as physics=NAME or env.NAME=VALUE")
    refuse_ineffective_overrides(overrides)

    def apply_overrides(arguments: Sequence[str]) -> tuple[Any, Any]:
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                env_cfg, agent_cfg = resolve_task_config(task, agent_entry_point, playing, overrides=list(arguments))
        except ValueError as error:
            raise InputError(" ".join(str(error).split())) from error
        vars(env_cfg.sim)[_TASK_ATTRIBUTE] = task
        return env_cfg, agent_cfg

    try:
        return apply_overrides(overrides)
    except (AttributeError, KeyError, TypeError):  # Isaac Lab does not say which override it could not apply.
        for index, override in enumerate(overrides):
            selectors = [argument for argument in overrides[index:] if argument.startswith(_SELECTORS)]
            env_cfg, agent_cfg = apply_overrides([*overrides[:index], *selectors])
            validate_override_path(override, {"env": env_cfg, "agent": agent_cfg})
        raise


def load_task_config(task: str, overrides: Sequence[str] = (), playing: bool = False) -> tuple[Any, Any]:
    """Return the validated environment and agent configurations of ``task``, with overrides such as ``env.room=3``."""
    env_cfg, agent_cfg = compose_configs(task, overrides, playing)
    validation.validate_env_settings(env_cfg)
    validation.validate_agent_settings(agent_cfg)
    return env_cfg, agent_cfg


def _parse_run_options(argv: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Return the options in ``argv`` that affect the configurations, and the overrides."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in _OPTION_SETTINGS:
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--device")
    parser.add_argument("--agent", default=_AGENT_ENTRY_POINT)
    parser.add_argument("--distributed", action="store_true")
    parser.add_argument("--train_env_cfg", action="store_true")
    try:
        options = parser.parse_known_args(argv)[0]
    except argparse.ArgumentError as error:
        raise InputError(str(error)) from error
    overrides = []
    for previous, argument in zip(["", *argv], argv, strict=False):
        may_be_option_value = previous.startswith("-") and "=" not in previous
        if is_override(argument) or not (may_be_option_value or argument.startswith(("-", "hydra."))):
            overrides.append(argument)
    return options, overrides


def resolve_run_arguments(task: str, argv: Sequence[str], playing: bool) -> tuple[list[str], Any, Any]:
    """Validate the arguments of Isaac Lab's ``train`` or ``play`` before a simulator starts.

    Returns:
        ``argv`` with the selected device and physics preset, so that Isaac Lab's summary names them, and the
        environment and agent configurations.
    """
    options, overrides = _parse_run_options(argv)
    for name, key in _OPTION_SETTINGS.items():
        if (value := getattr(options, name)) is not None:
            if not rules.RANGES[key].includes(value):
                raise InputError(f"--{name} {value} ({key}): expected a value {rules.RANGES[key]}")
            conflicting = [argument for argument in overrides if argument != f"{key}={value}"]
            refuse_overrides(conflicting, {key: f"--{name} {value} sets the same value; give only one of them"})
            overrides.append(f"{key}={value}")
    if options.device is not None:
        devices.validate_device(options.device)
    env_cfg, agent_cfg = compose_configs(task, overrides, playing and not options.train_env_cfg, options.agent)
    displayed_preset = get_preset_name(env_cfg.sim.physics)
    if playing:
        devices.mark_inference(env_cfg)
    backend = env_cfg.resolve(options.device)
    validation.validate_training(env_cfg, agent_cfg)
    if playing:
        architecture_keys = (".hidden_dims", ".class_name")  # Isaac Lab's play builds the whole learner.
        training_only = [
            argument for argument in overrides if not get_override_key(argument).endswith(architecture_keys)
        ]
        refuse_overrides(training_only, rules.TRAINING_SETTINGS)
    additions = [f"physics={backend.preset}"] if backend.preset != displayed_preset else []
    if options.device is None and not options.distributed:
        additions += ["--device", backend.learner_device]
    return [*argv, *additions], env_cfg, agent_cfg


def _load_env_class(cfg: Any) -> Any:
    """Import the entry point of the task that ``cfg`` was loaded for, or ``TransportEnv`` if it was built directly."""
    task = getattr(cfg.sim, _TASK_ATTRIBUTE, None)
    entry_point = gym.spec(task).entry_point if task else _DEFAULT_ENV_CLASS
    return pkgutil.resolve_name(entry_point) if isinstance(entry_point, str) else entry_point


@contextlib.contextmanager
def open_env(cfg: Any, **kwargs: Any) -> Iterator[Any]:
    """Validate ``cfg``, launch its simulator, and yield its task's environment, created with ``kwargs``.

    Closing Kit ends the process, so the caller must write its outputs inside the ``with`` block. An exception passes
    through Isaac Lab's launcher, which prints it and gives Kit a non-zero exit status.
    """
    launcher_args = {"device": cfg.resolve().simulation_device}
    try:
        validate_launch(cfg, launcher_args)
    except ValueError as error:
        raise InputError(str(error)) from error
    with contextlib.ExitStack() as stack:
        with contextlib.redirect_stdout(io.StringIO()):
            stack.enter_context(launch_simulation(cfg, launcher_args))
            env = _load_env_class(cfg)(cfg, **kwargs)  # Under Kit, USD can be imported only after the launch.
        stack.callback(env.close)
        yield env
        sys.stdout.flush()
