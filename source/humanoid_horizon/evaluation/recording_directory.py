"""Listing the episodes in a directory of recordings, and grouping them by status."""

from pathlib import Path
from typing import NamedTuple

from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.episode_result import EpisodeResult
from humanoid_horizon.evaluation.recording import load_outcome

NO_OUTCOME, UNREADABLE = "no outcome", "unreadable"


class EpisodeEntry(NamedTuple):
    """The path of a recording, and the outcome that it stores."""

    path: Path
    status: str
    """``outcome.status``, ``NO_OUTCOME`` or ``UNREADABLE``."""
    outcome: EpisodeResult | None = None

    @property
    def label(self) -> str:
        """A one-line description, for a list or a menu."""
        if (outcome := self.outcome) is None:
            return self.path.name
        return f"{outcome.index}: {outcome.scene}, {outcome.placed_count} of {len(outcome.stages)} placed"


def _read_entry(path: Path) -> EpisodeEntry:
    try:
        outcome = load_outcome(path)
    except (InputError, OSError):
        return EpisodeEntry(path, UNREADABLE)  # The error is reported when the user opens this recording.
    return EpisodeEntry(path, outcome.status if outcome else NO_OUTCOME, outcome)


def list_episodes(source: Path) -> list[EpisodeEntry]:
    """Return an entry for each recording in the directory ``source``, or for the single recording ``source``.

    The order is: failures, successes, recordings without an outcome, unreadable files.
    """
    if not source.exists():
        raise InputError(f"{source} does not exist")
    paths = sorted(source.glob("*.npz")) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"{source} has no recordings (.npz); create them with humanoid-horizon evaluate --record")
    return sorted(map(_read_entry, paths), key=_get_sort_key)


def _get_sort_key(entry: EpisodeEntry) -> tuple[bool, bool, tuple[int, ...]]:
    return entry.status == UNREADABLE, entry.outcome is None, entry.outcome.sort_key if entry.outcome else ()


def group_by_status(entries: list[EpisodeEntry]) -> dict[str, list[EpisodeEntry]]:
    """Return ``entries`` grouped by status. Their order is preserved, within and among the groups."""
    groups: dict[str, list[EpisodeEntry]] = {}
    for entry in entries:
        groups.setdefault(entry.status, []).append(entry)
    return groups
