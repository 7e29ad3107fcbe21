"""The default physics preset, simulation device and learner device."""

import copy
import re
import sys
from typing import Any, NamedTuple

import torch

from humanoid_horizon.errors import InputError
from humanoid_horizon.physics.presets import PhysicsPresetCfg, get_preset_name
from humanoid_horizon.tasks.settings.tree import get_children, is_config

AUTO_DEVICE = "auto"
"""The default of ``agent.device``: the learner device of the open environment."""
MAX_CPU_INFERENCE_ENVS = 512
"""Up to this many environments, ``play`` and ``evaluate`` default to ``mujoco_cpu`` even with CUDA."""

_ISAAC_LAB_DEFAULT_DEVICE = "cuda:0"
# Isaac Lab's serialization and validation skip attributes that start with two underscores.
_ALTERNATIVES, _INFERENCE = "__default_alternatives", "__inference"


class Backend(NamedTuple):
    """A physics preset and the devices that go with it."""

    preset: str
    simulation_device: str
    learner_device: str


def select_backend(
    cuda_available: bool, device: str | None = None, inference_env_count: int | None = None, preset: str | None = None
) -> Backend:
    """Return the backend of a run.

    Args:
        cuda_available: Whether the machine has a CUDA device.
        device: The value of ``--device``, or None if it was not given.
        inference_env_count: The number of environments in ``play`` or ``evaluate``, or None in training.
        preset: The value of ``physics=``, or None if it was not given.
    """
    if device is None:
        is_small = inference_env_count is not None and inference_env_count <= MAX_CPU_INFERENCE_ENVS
        prefers_cpu = is_small and preset in (None, "mujoco_cpu")
        device = "cuda:0" if cuda_available and not prefers_cpu else "cpu"
    preset = preset or ("mujoco_cpu" if device == "cpu" else "newton_mjwarp")
    return Backend(preset, "cpu" if preset == "mujoco_cpu" else device, device)


def validate_device(device: Any, setting: str = "--device ") -> None:
    """Raise InputError unless this machine has ``device``. ``setting`` precedes the value in the message."""
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", str(device))
    if not match:
        raise InputError(f"{setting}{device}: expected cpu, cuda or cuda:N")
    if device != "cpu" and not torch.cuda.is_available():
        raise InputError(f"{setting}{device}: PyTorch finds no CUDA device on this machine; use {setting}cpu")
    if int(match[1] or 0) >= max(torch.cuda.device_count(), 1):
        raise InputError(f"{setting}{device}: the last CUDA device is cuda:{torch.cuda.device_count() - 1}")


def make_physics_presets() -> PhysicsPresetCfg:
    """Return the presets, with a ``default`` that :func:`update_default_preset` can recognize and replace."""
    presets = PhysicsPresetCfg()
    alternatives = {name: getattr(presets, name) for name in ("mujoco_cpu", "newton_mjwarp")}
    presets.default = copy.deepcopy(alternatives[select_backend(torch.cuda.is_available()).preset])
    vars(presets.default)[_ALTERNATIVES] = alternatives
    return presets


def mark_inference(cfg: Any) -> None:
    """Record that the environment ``cfg`` runs a policy without training it."""
    vars(cfg.sim)[_INFERENCE] = True


def is_inference(cfg: Any) -> bool:
    """Return whether :func:`mark_inference` was called on ``cfg``."""
    return _INFERENCE in vars(cfg.sim)


def update_default_preset(cfg: Any, device: str | None = None) -> None:
    """Replace a default physics preset with the one for ``device`` and ``cfg.scene.num_envs``, keeping overrides.

    An explicit preset stays. So does any preset in a malformed ``cfg``, which the validation then reports.
    """
    physics = cfg.sim.physics
    alternatives = getattr(physics, _ALTERNATIVES, None)
    if alternatives is None or not isinstance(cfg.scene.num_envs, int):
        return
    current, selected = get_preset_name(physics), _select_for_cfg(cfg, device, None).preset
    if selected != current and is_config(physics.solver_cfg):
        cfg.sim.physics = copy.deepcopy(alternatives[selected])
        _copy_changes(physics, alternatives[current], cfg.sim.physics)
        vars(cfg.sim.physics)[_ALTERNATIVES] = alternatives


def apply_devices(cfg: Any, device: str | None) -> Backend:
    """Make the physics preset of the validated ``cfg`` final, and set its simulation and learner devices."""
    if device is not None:
        validate_device(device)
    vars(cfg.sim.physics).pop(_ALTERNATIVES, None)
    backend = _select_for_cfg(cfg, "cuda:0" if device == "cuda" else device, get_preset_name(cfg.sim.physics))
    cfg.sim.device, cfg.sim.learner_device = backend.simulation_device, backend.learner_device
    return backend


def get_requested_device(cfg: Any) -> str | None:
    """Return ``cfg.sim.device``, or None for the value that Isaac Lab writes when ``--device`` is not given.

    After :func:`apply_devices` it returns the device that reproduces the same backend.
    """
    if learner_device := getattr(cfg.sim, "learner_device", None):
        return learner_device if get_preset_name(cfg.sim.physics) == "mujoco_cpu" else cfg.sim.device
    return None if cfg.sim.device == _ISAAC_LAB_DEFAULT_DEVICE else cfg.sim.device


def get_active_learner_device() -> str:
    """Return the learner device of the open environment, or ``AUTO_DEVICE`` if none is open."""
    module = sys.modules.get("isaaclab.sim.simulation_context")  # Importing it before Kit starts could load USD.
    simulation = module.SimulationContext.instance() if module else None
    return getattr(simulation.cfg, "learner_device", simulation.device) if simulation else AUTO_DEVICE


def _select_for_cfg(cfg: Any, device: str | None, preset: str | None) -> Backend:
    return select_backend(torch.cuda.is_available(), device, cfg.scene.num_envs if is_inference(cfg) else None, preset)


def _copy_changes(source: Any, original: Any, target: Any) -> None:
    """Copy to ``target`` each setting in which ``source`` differs from ``original``."""
    originals = get_children(original)
    for name, value in get_children(source).items():
        if is_config(value) and is_config(originals.get(name)):
            _copy_changes(value, originals[name], getattr(target, name))
        elif name not in originals or value != originals[name]:
            setattr(target, name, value)
