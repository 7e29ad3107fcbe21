"""The settings that a training run stores in its checkpoints, and how a resumed run inherits them."""

import ast
import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from isaaclab_tasks.utils.hydra import collect_presets
from isaaclab_tasks.utils.parse_cfg import load_cfg_from_registry

from humanoid_horizon import weights
from humanoid_horizon.motion.sources import NAMED_SOURCES
from humanoid_horizon.physics.presets import get_preset_name
from humanoid_horizon.rooms.splits import SPLIT_SIZES
from humanoid_horizon.tasks.actor_defaults import resolve_actor_cfg
from humanoid_horizon.tasks.launch import compose_configs

PRESET_SELECTORS = ("physics", "presets", "renderer")
MAX_ITERATIONS, ANNEALING_UPDATES = "agent.max_iterations", "agent.algorithm.annealing_updates"
CHECKPOINT_SETTINGS = ("agent.initial_checkpoint", "agent.teacher_checkpoint")
UNINHERITED_SETTINGS = ("agent.run_name", "agent.device", "env.sim.device", "env.sim.learner_device")
_UNCOMPARED_SETTINGS = (
    *UNINHERITED_SETTINGS,
    *(f"agent.{name}" for name in ("save_interval", "experiment_name", "logger", "wandb_project", "neptune_project")),
    MAX_ITERATIONS,
    "env.sim.physics.solver_cfg.num_threads",
)
"""Settings that do not affect the trained weights."""


@dataclasses.dataclass(frozen=True)
class RunSettings:
    """The task and overrides that reproduce a run. Options such as ``--num_envs`` are stored as their overrides."""

    task: str
    overrides: list[str]
    working_directory: str
    """Relative paths in ``overrides`` are relative to it."""
    start_update: int
    """The number of updates before the run's first."""
    is_on_cpu: bool

    def get_value(self, key: str) -> Any:
        """Return the value of the override of ``key``, or ``None``."""
        return parse_overrides(self.overrides).get(key)

    def rebase_overrides(self) -> list[str]:
        """Return ``overrides`` with scene and clip paths that are valid in the current working directory."""
        origin = Path(self.working_directory)
        if origin == Path.cwd():
            return self.overrides

        def rebase_path(source: str) -> str:
            is_path = source not in (*SPLIT_SIZES, *NAMED_SOURCES) and os.path.exists(origin / source)
            return str(origin / source) if is_path else source

        rebased = []
        for override in self.overrides:
            ((key, value),) = parse_overrides([override]).items()
            if key == "env.scenes":
                parts = [str(value)] if os.path.exists(origin / str(value)) else str(value).split("+")
                override = format_override(key, "+".join(rebase_path(part.strip()) for part in parts))
            elif key == "env.clips":
                paths = rebase_path(value) if isinstance(value, str) else [rebase_path(source) for source in value]
                override = format_override(key, paths)
            rebased.append(override)
        return rebased


def _parse_value(text: str) -> Any:
    """Parse an override's value by Isaac Lab's rules."""
    constants = {"true": True, "false": False, "none": None, "null": None}
    try:
        return constants[text.lower()] if text.lower() in constants else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def parse_overrides(overrides: Sequence[str]) -> dict[str, Any]:
    """Return the last value of each key in ``KEY=VALUE`` arguments."""
    return {key: _parse_value(text) for key, _, text in (override.partition("=") for override in overrides)}


def format_override(key: str, value: Any) -> str:
    """Return the ``KEY=VALUE`` argument that Isaac Lab parses to ``value``."""
    return f"{key}={value}" if isinstance(value, str) and _parse_value(value) == value else f"{key}={value!r}"


def is_within(key: str, sections: Sequence[str]) -> bool:
    """Return whether the dotted ``key`` is one of ``sections`` or lies below one."""
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


def merge_overrides(task: str, earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    """Return ``later``, preceded by the overrides in ``earlier`` that it does not replace.

    Isaac Lab refuses two presets of one setting, so a later preset replaces the earlier one, with the overrides of
    that preset's fields.
    """
    presets = collect_presets(load_cfg_from_registry(task, "env_cfg_entry_point"), "env")

    def list_selections(overrides: Sequence[str]) -> dict[str, str]:
        selections: dict[str, str] = {}
        for key, value in (override.split("=", 1) for override in _split_selectors(overrides)):
            selectable = presets if key in PRESET_SELECTORS else presets.keys() & {key}
            selections |= {path: value for path in selectable if value in presets[path]}
        return selections

    earlier_selections, later_selections = list_selections(earlier), list_selections(later)
    replaced_sections = [key for key in parse_overrides(later) if key not in (*PRESET_SELECTORS, *presets)]
    replaced_sections += [
        path for path, name in later_selections.items() if name != earlier_selections.get(path, "default")
    ]
    kept = [
        override
        for override in _split_selectors(earlier)
        if not list_selections([override]).keys() & later_selections.keys()
        and not is_within(override.partition("=")[0], replaced_sections)
    ]
    return [*kept, *later]


def _split_selectors(overrides: Sequence[str]) -> Iterator[str]:
    """Yield ``overrides``, with ``presets=a,b`` as ``presets=a`` and ``presets=b``."""
    for override in overrides:
        key, _, value = override.partition("=")
        names = value.split(",") if key in PRESET_SELECTORS else [value]
        yield from (f"{key}={name.strip() if key in PRESET_SELECTORS else name}" for name in names)


def inherit_overrides(
    run: RunSettings, task: str, given: Sequence[str], update_count: int, is_on_cpu: bool = False
) -> list[str]:
    """Return the overrides that resume ``run`` after ``update_count`` updates, apart from those in ``given``.

    The default budget is the rest of the run's, or as much again if none remains. Annealing that ended with the run's
    budget ends with the new one. ``is_on_cpu`` means ``--device cpu``, which replaces a GPU run's physics preset.
    """
    inherited = [
        override
        for override in run.rebase_overrides()
        if not (is_on_cpu and not run.is_on_cpu and override == "physics=newton_mjwarp")
    ]
    budget = run.get_value(MAX_ITERATIONS)
    remaining_count = run.start_update + budget - update_count
    new_budget = parse_overrides(given).get(MAX_ITERATIONS, remaining_count if remaining_count > 0 else budget)
    keys = [MAX_ITERATIONS, *([ANNEALING_UPDATES] if run.get_value(ANNEALING_UPDATES) == budget else [])]
    inherited = merge_overrides(task, inherited, [format_override(key, new_budget) for key in keys])
    merged = merge_overrides(task, inherited, given)
    return merged[: len(merged) - len(given)]


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the leaves of nested dictionaries by dotted key, with tuples as lists."""
    leaves: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping) and value:
            leaves |= flatten_settings(value, f"{prefix}{name}.")
        else:
            leaves[f"{prefix}{name}"] = list(value) if isinstance(value, tuple) else value
    return leaves


def serialize_configs(env_cfg: Any, agent_cfg: Any) -> dict[str, Any]:
    """Return both configurations as dictionaries under ``env`` and ``agent``, with the actor's ``auto`` resolved."""
    agent = agent_cfg.to_dict()
    if "actor_network" in agent:
        agent["actor_network"] = resolve_actor_cfg(agent["actor_network"], env_cfg.robot)
    return {"env": env_cfg.to_dict(), "agent": agent}


def find_differences(previous: RunSettings, current: RunSettings) -> dict[str, tuple[Any, Any]]:
    """Return the previous and the current value of each resolved setting that affects learning and differs."""
    before, after = _resolve_settings(previous), _resolve_settings(current)
    ignored = list(_UNCOMPARED_SETTINGS)
    if before["physics"] != after["physics"]:
        ignored.append("env.sim.physics")
    if before.get(ANNEALING_UPDATES) and after.get(ANNEALING_UPDATES):  # It may follow the new budget.
        ignored.append(ANNEALING_UPDATES)
    # A term that is disabled on one side is reported once, not once for each of its fields.
    disabled_terms = [key for key in before.keys() ^ after.keys() if (before | after)[key] is None]
    return {
        key: (before.get(key, "enabled"), after.get(key, "enabled"))
        if key in disabled_terms
        else (before.get(key, "absent"), after.get(key, "absent"))
        for key in before | after
        if not is_within(key, ignored)
        and (key in disabled_terms or (before.get(key) != after.get(key) and not is_within(key, disabled_terms)))
    }


def _resolve_settings(run: RunSettings) -> dict[str, Any]:
    env_cfg, agent_cfg = compose_configs(run.task, run.rebase_overrides())  # An earlier run may not validate.
    settings = {"physics": get_preset_name(env_cfg.sim.physics)}
    settings |= flatten_settings(serialize_configs(env_cfg, agent_cfg))
    for key in settings.keys() & CHECKPOINT_SETTINGS:
        settings[key] = weights.get_shipped_name(settings[key]) or settings[key]
    for key in ("env.scenes", "env.clips"):
        sources = settings[key] if isinstance(settings[key], list) else str(settings[key]).split("+")
        settings[key] = "+".join(
            os.path.abspath(source)
            if source not in (*SPLIT_SIZES, *NAMED_SOURCES) and os.path.exists(source)
            else source
            for source in sources
        )
    return settings
