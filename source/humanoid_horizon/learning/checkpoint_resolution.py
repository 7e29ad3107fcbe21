"""Resolution of a checkpoint reference to a verified checkpoint file."""

import json
import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from humanoid_horizon import weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import is_intact, read_checkpoint

DEFAULT_EXPERIMENT = "humanoid_horizon"
_SELECTORS = ("latest", "best")
"""Isaac Lab's selectors. They are equivalent under rsl_rl, which does not rank checkpoints."""


def resolve_checkpoint(
    reference: str | Path,
    task: str | None = None,
    experiment_name: str = DEFAULT_EXPERIMENT,
    setting: str = "--checkpoint",
) -> Path:
    """Return the intact checkpoint file that ``reference`` denotes, or raise :class:`InputError`.

    Args:
        reference: A file, a run directory, ``latest``, or a key of :data:`humanoid_horizon.weights.BY_NAME`.
        task: The task whose runs ``latest`` searches. ``None`` searches the runs of every teacher task.
        experiment_name: The subdirectory of ``logs/rsl_rl`` that ``latest`` searches.
        setting: The option or setting that supplied ``reference``, for error messages.
    """
    if not str(reference):
        raise InputError(f"{setting} is empty; expected a file, a run directory, latest or the name of shipped weights")
    path = Path(reference).expanduser()
    if reference in (*_SELECTORS, *weights.BY_NAME):
        if path.is_file() or list_checkpoints(path):
            raise InputError(
                f"{setting}={reference} is both a reserved name and a local path. Write ./{reference} for the path, "
                "or rename it"
            )
        if reference in _SELECTORS:
            return _find_latest_checkpoint(task, experiment_name, f"{setting}={reference}")
        path = weights.BY_NAME[str(reference)]
    elif path.is_dir():
        if newest := next(_iterate_intact_checkpoints(path), None):
            return newest
        file_names = ", ".join(sorted(file.name for file in path.glob("*.pt"))[:5])
        raise InputError(
            f"{setting}={reference} is a directory with no complete model_N.pt"
            + (f". Name one of its files: {file_names}" if file_names else "")
        )
    elif not path.is_file():
        raise InputError(
            f"{reference}: there is no such checkpoint file. {setting} takes a file, a run directory, latest, "
            f"or one of {', '.join(weights.BY_NAME)}"
        )
    read_checkpoint(path)
    return path


def get_experiment_directory(experiment_name: str) -> Path:
    """Return the directory in which Isaac Lab creates the run directories of ``experiment_name``."""
    return Path("logs", "rsl_rl", experiment_name).absolute()


def read_manifest(run_directory: Path) -> tuple[datetime, str] | None:
    """Return the creation time and the task from Isaac Lab's ``run.json``, or ``None`` if it is absent or invalid."""
    try:
        manifest = json.loads((run_directory / "run.json").read_bytes())
        return datetime.fromisoformat(manifest["created_at"]), manifest["task"]
    except (OSError, KeyError, TypeError, ValueError):
        return None


def list_checkpoints(run_directory: Path) -> list[Path]:
    """List a run's checkpoints, newest first. ``warm-start`` and ``ablate`` name theirs ``latest.pt``."""
    numbered = [
        (int(match[1]), path)
        for path in run_directory.glob("model_*.pt")
        if (match := re.fullmatch(r"model_(\d+)\.pt", path.name))
    ]
    return [*run_directory.glob("latest.pt"), *(path for _, path in sorted(numbered, reverse=True))]


def _iterate_intact_checkpoints(run_directory: Path) -> Iterator[Path]:
    for path in list_checkpoints(run_directory):
        if is_intact(path):
            yield path
        else:
            print(f"[INFO]: Skipping {path}, which is truncated or corrupt.", file=sys.stderr)


def _find_latest_checkpoint(task: str | None, experiment_name: str, argument: str) -> Path:
    root = get_experiment_directory(experiment_name)
    runs = [(manifest, directory) for directory in root.glob("*/") if (manifest := read_manifest(directory))]
    for (_, run_task), directory in sorted(runs, reverse=True):
        path = next(_iterate_intact_checkpoints(directory), None) if task in (None, run_task) else None
        if path and (task or "actor_cfg" in read_checkpoint(path)):
            return path
    raise InputError(f"{argument}: {root} has no checkpoint of {task or 'a teacher'}")
