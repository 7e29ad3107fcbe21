"""Conversions of files that earlier releases wrote. The rest of the code handles only the current formats.

Scenes, clips and recordings are still in format 1 and need no conversion. ``tests/formats`` has a file of every format.

One constraint has no code here: a stored optimizer state identifies parameters by index, so a network must keep
creating its parameters in the same order.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
import yaml

from humanoid_horizon.errors import InputError

_ORIGINAL_ROBOT_NAME = "humanoid28"

MOVED_CLASSES = {
    "humanoid_horizon.learning.student_dagger:StudentDagger": "humanoid_horizon.student.dagger:StudentDagger",
}
"""The current ``MODULE:NAME`` of each class that a stored run can name in a ``class_name`` setting."""

_DERIVED_KEYS = re.compile(
    r"env\.scene\.(?!num_envs$|robot\.actuators\.).*|env\.(viewer|recorders|video_recorders)\b.*"
    r"|env\.sim\.(?!gravity$|physics\.).*|.*\.(nconmax|njmax|gpu_\w+|_\w+)"
)
"""Keys in the ``params/*.yaml`` of version 0.4.0 whose values the environment or the launcher computed."""
_CALLABLE_NAME = re.compile(r"[\w.]+\.\w+:[\w.]+")


def get_robot_name(description: Mapping[str, Any]) -> str:
    """Return the robot of a checkpoint's ``description``. Up to version 0.4.0 there was one, and it was not stored."""
    return description.get("robot", _ORIGINAL_ROBOT_NAME)


def get_annealing_state(saved: Mapping[str, Any], fallback_duration: int | None) -> dict[str, Any]:
    """Return the checkpoint's arguments of ``LinearAnnealing``. Up to version 0.4.0 the schedule began at update 0."""
    return saved.get("annealing", {"duration": fallback_duration})


def migrate_student_weights(saved: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    """Return the ``student_state_dict`` of the checkpoint ``saved`` in format 2.

    Format 1 gathered and masked the inputs of the action head, by ``head_sources`` and ``head_mask``. Format 2 folds
    both operations into the first layer's weights.
    """
    weights = dict(saved["student_state_dict"])
    if saved["version"] == 1:
        source_columns, mask = weights.pop("network.head_sources"), weights.pop("network.head_mask")
        masked = weights["network.motor.hidden.0.weight"].float() * mask
        weights["network.motor.hidden.0.weight"] = torch.zeros_like(masked).index_add(1, source_columns, masked)
    return weights


def migrate_adam_state(state: Mapping[str, Any], gradient_shape: torch.Size) -> dict[str, Any]:
    """Return one parameter's optimizer ``state`` in SOAP's layout. Early releases trained with Adam.

    Adam's ``step`` is a tensor, and its moments have the parameter's shape. It has no eigenbases, which SOAP treats as
    identity matrices. A state that SOAP wrote is returned unchanged.
    """
    moments = {name: state[name].reshape(gradient_shape) for name in ("exp_avg", "exp_avg_sq")}
    return {**state, **moments, "step": int(state["step"])}


class _ParamsLoader(yaml.SafeLoader):
    """Reads Isaac Lab's dumps without constructing Python objects: any tagged value but a tuple becomes ``None``."""


_ParamsLoader.add_multi_constructor("tag:yaml.org,2002:python/", lambda *_: None)
_ParamsLoader.add_constructor(
    "tag:yaml.org,2002:python/tuple", lambda loader, node: tuple(loader.construct_sequence(node, deep=True))
)


def read_run_params(run_directory: Path) -> dict[str, Any]:
    """Return the ``env`` and ``agent`` configurations that Isaac Lab dumped to ``run_directory/params``.

    They are the only record of a run's settings up to version 0.4.0. Later checkpoints have ``run_settings``.
    """
    params = {}
    for name, required_key in (("env", "scenes"), ("agent", "algorithm")):
        path = run_directory / "params" / f"{name}.yaml"
        try:
            params[name] = yaml.load(path.read_bytes(), _ParamsLoader)
        except yaml.YAMLError:
            params[name] = None
        if not isinstance(params[name], dict) or required_key not in params[name]:
            raise InputError(f"{path}: is incomplete or not valid YAML, so the run's settings cannot be recovered")
    return params


def recover_preset_overrides(flat_params: Mapping[str, Any]) -> list[str]:
    """Return the overrides that select a run's presets other than physics, from its params by dotted key."""
    overrides = []
    if any(".paper_rewards:" in str(value) for key, value in flat_params.items() if key.startswith("env.rewards.")):
        overrides.append("presets=paper_reward")
    if flat_params.get("env.scene.camera.renderer_cfg.renderer_type") == "isaac_rtx":
        overrides.append("renderer=isaacsim_rtx")
    return overrides


def iterate_recovered_settings(
    params: Mapping[str, Any], defaults: Mapping[str, Any], is_excluded: Callable[[str], bool], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    """Yield the dotted key, the stored value and the current default of each setting that a user could have changed.

    Args:
        params: The result of :func:`read_run_params`, or a section of it.
        defaults: The current default configurations, in the same layout.
        is_excluded: Returns whether to omit a dotted key and everything below it.
        prefix: The dotted key of the section, with a trailing dot.
    """
    for name, value in params.items():
        key, default = f"{prefix}{name}", defaults.get(name)
        if is_excluded(key) or "." in name:
            continue
        if isinstance(value, dict):
            if isinstance(default, dict):
                yield from iterate_recovered_settings(value, default, is_excluded, f"{key}.")
        elif name == "class_name" and name in defaults:
            yield key, MOVED_CLASSES.get(value, value), default
        else:
            is_known = name in defaults or prefix.endswith(".params.")
            # Any other MODULE:NAME is a term's function or a manager's class, which the current code supplies.
            is_code = isinstance(value, str) and _CALLABLE_NAME.fullmatch(value)
            if is_known and not is_code and not _DERIVED_KEYS.fullmatch(key):
                yield key, value, default
