"""An episode's frames together with its result. :mod:`humanoid_horizon.robot.recording_format` defines the file."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from humanoid_horizon.evaluation.episode_result import EpisodeResult
from humanoid_horizon.robot.recording_format import (
    RecordedFrames,
    read_frames,
    read_outcome_json,
    translate_field_errors,
    write_frames,
)

_OUTCOME_ADAPTER = TypeAdapter(EpisodeResult)


@dataclass(frozen=True, eq=False)
class Recording(RecordedFrames):
    """The frames of one episode and, if it was evaluated, its result."""

    outcome: EpisodeResult | None = None


def save_recording(recording: Recording, path: str | Path) -> None:
    """Write ``recording`` atomically to exactly ``path``, with no suffix added."""
    outcome_json = _OUTCOME_ADAPTER.dump_json(recording.outcome).decode() if recording.outcome else None
    write_frames(path, recording, outcome_json)


def load_outcome(path: str | Path) -> EpisodeResult | None:
    """Return the outcome of the recording at ``path``, if it has one, without reading its poses."""
    outcome_json = read_outcome_json(path)
    with translate_field_errors(path, "outcome"):
        return None if outcome_json is None else _OUTCOME_ADAPTER.validate_json(outcome_json)


def load_recording(path: str | Path) -> Recording:
    """Return the recording at ``path``. Raise ``InputError`` if the file is invalid."""
    return Recording(**vars(read_frames(path)), outcome=load_outcome(path))
