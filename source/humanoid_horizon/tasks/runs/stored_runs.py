"""Reading a run's settings from a checkpoint, or from the ``params/*.yaml`` beside one of version 0.4.0 or earlier."""

from pathlib import Path
from typing import Any

from humanoid_horizon import weights
from humanoid_horizon.learning import migrations
from humanoid_horizon.learning.checkpoint_resolution import read_manifest
from humanoid_horizon.tasks.launch import load_task_config
from humanoid_horizon.tasks.runs.run_settings import (
    ANNEALING_UPDATES,
    CHECKPOINT_SETTINGS,
    MAX_ITERATIONS,
    UNINHERITED_SETTINGS,
    RunSettings,
    flatten_settings,
    format_override,
    is_within,
    serialize_configs,
)
from humanoid_horizon.tasks.settings.rules import get_refusal

_ALWAYS_STORED = ("env.scene.num_envs", "agent.seed", MAX_ITERATIONS, ANNEALING_UPDATES)


def read_run_settings(checkpoint_path: Path, saved: dict[str, Any]) -> RunSettings | None:
    """Return the settings of the run that wrote the checkpoint ``saved``, or ``None`` if there is no record."""
    if "run_settings" in saved:
        return RunSettings(**saved["run_settings"])
    run_directory = checkpoint_path.resolve().parent
    manifest = read_manifest(run_directory)
    if manifest is None or "optimizer_state_dict" not in saved or not (run_directory / "params").is_dir():
        return None
    (_, task), params = manifest, migrations.read_run_params(run_directory)
    flat_params = flatten_settings(params)
    overrides = [f"physics={saved['description']['physics']}", *migrations.recover_preset_overrides(flat_params)]
    defaults = serialize_configs(*load_task_config(task, overrides))
    for key, value, default in migrations.iterate_recovered_settings(params, defaults, _is_not_inherited):
        if key in CHECKPOINT_SETTINGS:
            value, default = (weights.get_shipped_name(path) or path for path in (value, default))
        if key in _ALWAYS_STORED or value != default:
            overrides.append(format_override(key, value))
    working_directory = str(flat_params.get("env.log_dir")).replace("\\", "/").rpartition("/logs/rsl_rl/")[0]
    return RunSettings(task, overrides, working_directory or str(Path.cwd()), 0, flat_params["env.sim.device"] == "cpu")


def _is_not_inherited(key: str) -> bool:
    return get_refusal(key) is not None or is_within(key, UNINHERITED_SETTINGS)
