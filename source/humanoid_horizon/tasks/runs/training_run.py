"""The task's part of Isaac Lab's ``train`` and ``play``, on our commands and on the stock ones alike."""

import dataclasses
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from isaaclab_rl.entrypoints.common import CHECKPOINT_SELECTORS, resolve_checkpoint_selector
from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import get_hidden_dims, read_checkpoint
from humanoid_horizon.learning.checkpoint_resolution import (
    get_experiment_directory,
    list_checkpoints,
    read_manifest,
    resolve_checkpoint,
)
from humanoid_horizon.tasks.actor_defaults import resolve_actor_cfg
from humanoid_horizon.tasks.launch import is_override
from humanoid_horizon.tasks.runs.run_settings import (
    ANNEALING_UPDATES,
    CHECKPOINT_SETTINGS,
    MAX_ITERATIONS,
    UNINHERITED_SETTINGS,
    RunSettings,
    find_differences,
    flatten_settings,
    format_override,
    is_within,
    merge_overrides,
    parse_overrides,
)
from humanoid_horizon.tasks.runs.stored_runs import read_run_settings
from humanoid_horizon.tasks.settings.overrides import get_override_key

SETTINGS_ARE_INHERITED = ContextVar("SETTINGS_ARE_INHERITED", default=False)
"""True under our ``train``, where a setting differs from the resumed run's only if the user gave it."""
PLAYBACK_DIRECTORY: ContextVar[Path | None] = ContextVar("PLAYBACK_DIRECTORY", default=None)
"""Under our ``play``, the checkpoint's directory. Isaac Lab's log directory is then a temporary one."""

_MAX_NAMED_DIFFERENCES = 12
_RECORDED_SETTINGS = ("agent.seed", "agent.experiment_name", "agent.logger", "agent.wandb_project")
"""Options can set these, so the overrides alone do not determine them."""
_TEACHER_TASK, _STUDENT_TASK = "HH-Transport-2Obj", "HH-Transport-2Obj-RGB"
"""The tasks whose agent configurations have the default network sizes."""


class TrainingRun:
    """Implements :class:`humanoid_horizon.learning.environment.Run`."""

    def __init__(self, env: Any, agent_cfg: dict[str, Any], overrides: list[str], previous: RunSettings | None) -> None:
        self.directory, self._is_claimed = Path(env.cfg.log_dir), False
        self.export_directory = (PLAYBACK_DIRECTORY.get() or self.directory) / "exported"
        self._env, self._overrides, self._previous = env, overrides, previous
        self._agent_settings = flatten_settings(agent_cfg, "agent.")

    def claim_directory(self) -> None:
        """Mark the run directory as this run's, or raise :class:`InputError` if another run has done so."""
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            (self.directory / ".claimed").touch(exist_ok=self._is_claimed)
        except FileExistsError:
            raise InputError(f"{self.directory}: belongs to another run. Give another --run_name") from None
        self._is_claimed = True

    def begin_training(self, update_count: int) -> dict[str, Any]:
        """Claim the run directory, compare the settings with the resumed run's, and return them for storage."""
        self.claim_directory()
        settings = self._record_settings(update_count)
        if self._previous:
            _check_resumed_settings(self._previous, settings)
        return dataclasses.asdict(settings)

    def _record_settings(self, update_count: int) -> RunSettings:
        task, env_cfg = self._env.spec.id, self._env.cfg
        values = {key: self._agent_settings[key] for key in (*_RECORDED_SETTINGS, MAX_ITERATIONS, ANNEALING_UPDATES)}
        values["env.scene.num_envs"] = env_cfg.scene.num_envs
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            values["agent.seed"] -= int(os.environ["RANK"])  # Isaac Lab added the rank.
        given = [
            override for override in self._overrides if not is_within(get_override_key(override), UNINHERITED_SETTINGS)
        ]
        overrides = merge_overrides(task, [f"physics={self._env.physics_preset}"], given)
        overrides = merge_overrides(task, overrides, [format_override(*item) for item in values.items()])
        return RunSettings(task, overrides, str(Path.cwd()), update_count, env_cfg.sim.device == "cpu")


def _check_resumed_settings(previous: RunSettings, current: RunSettings) -> None:
    differences = find_differences(previous, current)
    if SETTINGS_ARE_INHERITED.get():
        for key in differences.keys() & CHECKPOINT_SETTINGS:
            raise InputError(
                f"{key}={differences[key][1]} has no effect with --checkpoint, which holds the run's networks "
                f"(from {differences[key][0]}). To start a new run from it, omit --checkpoint"
            )
    elif differences:
        named = [f"{key} (run: {before}; now: {after})" for key, (before, after) in differences.items()]
        omitted_count = len(named) - _MAX_NAMED_DIFFERENCES
        raise InputError(
            f"Cannot resume with settings that differ from the run's: {', '.join(named[:_MAX_NAMED_DIFFERENCES])}"
            + (f" and {omitted_count} more" if omitted_count > 0 else "")
            + ". Use `humanoid-horizon train`, which inherits the run's settings and accepts changes, or give "
            + shlex.join(["--task", previous.task, *previous.rebase_overrides()])
        )


def prepare_run(env: Any, agent_cfg: dict[str, Any]) -> TrainingRun | None:
    """Resolve the checkpoints and ``auto`` values in ``agent_cfg``, and take the network sizes from the checkpoint.

    Returns ``None`` unless Isaac Lab's ``train`` or ``play`` made ``env``. Those leave the overrides in ``sys.argv``.
    """
    if "actor_network" in agent_cfg:
        agent_cfg["actor_network"] = resolve_actor_cfg(agent_cfg["actor_network"], env.cfg.robot)
    is_launched = bool(env.cfg.log_dir and env.spec)
    overrides = _list_overrides(sys.argv[1:]) if is_launched else []
    given_keys, task = set(parse_overrides(overrides)), env.spec.id if env.spec else None
    experiment_name, previous, saved = agent_cfg["experiment_name"], None, {}
    if path := _find_runner_checkpoint(env, agent_cfg) if is_launched else None:
        saved = read_checkpoint(path)
        _adopt_network_sizes(agent_cfg, saved, path, given_keys)
        agent_cfg["resumed_checkpoint"] = str(path)
        if previous := read_run_settings(path, saved) if _is_training(env, path) else None:
            agent_cfg["resumed_annealing_updates"] = previous.get_value(ANNEALING_UPDATES)
    elif reference := agent_cfg.get("initial_checkpoint"):
        path = resolve_checkpoint(reference, task, experiment_name, "agent.initial_checkpoint")
        agent_cfg["initial_checkpoint"] = str(path)
        _adopt_initial_sizes(agent_cfg, path, given_keys)
    if "teacher_checkpoint" in agent_cfg and "teacher" not in saved:
        reference = agent_cfg["teacher_checkpoint"]
        path = resolve_checkpoint(reference, None, experiment_name, "agent.teacher_checkpoint")
        agent_cfg["teacher_checkpoint"] = str(path)
    if not is_launched:
        return None
    run = TrainingRun(env, agent_cfg, overrides, previous)
    if read_manifest(run.directory) and (not saved or _is_training(env, Path(agent_cfg["resumed_checkpoint"]))):
        run.claim_directory()  # Before Isaac Lab writes params/ in it.
    if playback_directory := PLAYBACK_DIRECTORY.get():
        env.cfg.log_dir = str(playback_directory)  # Recordings of divergences must outlast the temporary directory.
    return run


def _list_overrides(arguments: Sequence[str]) -> list[str]:
    """Return the ``KEY=VALUE`` arguments, without the prefixes that Hydra and Isaac Lab allow before a key."""
    return [override for argument in arguments if is_override(override := argument.lstrip("+-"))]


def _is_training(env: Any, checkpoint_path: Path) -> bool:
    """Return whether ``log_dir`` is a new directory, as in ``train``. ``play`` sets it to the checkpoint's."""
    return Path(env.cfg.log_dir).resolve() not in (checkpoint_path.parent.resolve(), checkpoint_path.resolve().parent)


def _find_runner_checkpoint(env: Any, agent_cfg: dict[str, Any]) -> Path | None:
    """Return the file that the runner is about to load. Isaac Lab copies ``--checkpoint`` to ``load_checkpoint``."""
    reference = agent_cfg["load_checkpoint"]
    if reference in CHECKPOINT_SELECTORS:
        root, pattern = str(get_experiment_directory(agent_cfg["experiment_name"])), r"model_.*\.pt"
        return Path(
            resolve_checkpoint_selector(root, reference, library="rsl_rl", task=env.spec.id, checkpoint_pattern=pattern)
        )
    if os.path.isfile(reference):
        return Path(reference)
    return next(iter(list_checkpoints(Path(env.cfg.log_dir))), None)  # Stock play without --checkpoint.


def _get_network_sizes(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checkpoint's layer sizes, by the key of their setting below ``agent``."""
    if "student_cfg" in saved:
        architecture = saved["student_cfg"].get("architecture")  # An atlas student has none.
        return {"student_network.architecture": architecture} if architecture else {}
    sizes = {f"actor_network.{name}": list(saved["actor_cfg"][name]) for name in ("hidden_dims", "shape_dims")}
    for section, network in (("critic_network", "critic"), ("algorithm.amp", "discriminator")):
        if state_dict := saved.get(f"{network}_state_dict"):
            sizes[f"{section}.hidden_dims"] = get_hidden_dims(state_dict)
    return sizes


def _adopt_initial_sizes(agent_cfg: dict[str, Any], path: Path, given_keys: set[str]) -> None:
    """Take from ``agent.initial_checkpoint`` the sizes that neither an override nor the task's class changes."""
    is_student = "student_network" in agent_cfg
    defaults = load_cfg_from_registry(
        _STUDENT_TASK if is_student else _TEACHER_TASK, "rsl_rl_cfg_entry_point"
    ).to_dict()
    settings, default_settings = flatten_settings(agent_cfg, "agent."), flatten_settings(defaults, "agent.")
    fixed_keys = given_keys | {key for key, value in settings.items() if value != default_settings.get(key)}
    _adopt_network_sizes(agent_cfg, read_checkpoint(path), path, fixed_keys, allow_mismatch=is_student)


def _adopt_network_sizes(
    agent_cfg: dict[str, Any], saved: Mapping[str, Any], path: Path, fixed_keys: set[str], allow_mismatch: bool = False
) -> None:
    """Write the checkpoint's sizes into ``agent_cfg``, except at ``fixed_keys``, where they must match."""
    settings = flatten_settings(agent_cfg)
    for key, size in _get_network_sizes(saved).items():
        if settings.get(key, size) == size:
            continue
        if f"agent.{key}" not in fixed_keys:
            *sections, name = key.split(".")
            section = agent_cfg
            for section_name in sections:
                section = section[section_name]
            section[name] = size
        elif not allow_mismatch:
            raise InputError(
                f"{path}: needs agent.{key}={size}, not {settings[key]}. Omit that setting, or start from random "
                "weights with agent.initial_checkpoint=None and no --checkpoint"
            )
