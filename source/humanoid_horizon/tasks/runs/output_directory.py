"""Output directories that record their settings, so that a repeated command can resume in them."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.sources import list_motion_files
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.utils.atomic_write import write_text_atomically

SETTINGS_FILE = "settings.json"
DIGESTS_KEY = "digests"
"""Maps the name of an input to the digest of its contents. Directories of version 0.4.0 lack it."""


def compute_scenes_digest(scenes: Iterable[Scene]) -> str:
    """Return a digest of loaded scenes. It covers their meshes' collision parts, and ignores the files' formatting."""
    documents = [scene.model_dump(mode="json", exclude_defaults=True) for scene in scenes]
    return hashlib.sha256(json.dumps(documents, sort_keys=True).encode()).hexdigest()


def compute_clips_digest(sources: str | Sequence[str]) -> str:
    """Return a digest of the files that ``env.clips`` denotes."""
    digest = hashlib.sha256()
    for source in [sources] if isinstance(sources, str) else sources:
        for path in list_motion_files(source):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def check_same_settings(source: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Raise :class:`InputError`, naming each difference, unless ``source`` was made with ``settings``."""
    differences = [
        f"{name} {stored[name]} (now {value})"
        for name, value in settings.items()
        if name != DIGESTS_KEY and stored[name] != value
    ]
    differences += [
        f"other contents of {name}"
        for name, digest in settings[DIGESTS_KEY].items()
        if stored.get(DIGESTS_KEY, {}).get(name, digest) != digest
    ]
    if differences:
        raise InputError(f"{source}: holds runs with {', '.join(differences)}. Restore those, or give another --out")


def claim_output_directory(
    directory: Path, command: str, settings: Mapping[str, Any], output_patterns: Sequence[str]
) -> None:
    """Record ``settings`` in ``directory``, or check them against the recorded ones.

    Args:
        directory: The value of ``--out``.
        command: The command's name, for error messages.
        settings: JSON values that determine the outputs, with :data:`DIGESTS_KEY` among them.
        output_patterns: Glob patterns of the outputs. A match in a directory without a record is a user's file.
    """
    path = directory / SETTINGS_FILE
    if directory.exists() and not directory.is_dir():
        raise InputError(f"--out={directory} is a file; expected a directory")
    if path.exists():
        stored = _read_settings(path, command, settings)
        check_same_settings(directory, stored, settings)
        if stored.get(DIGESTS_KEY):
            return
        print(f"[INFO]: {path} has no digests of its scenes and clips. Recording their current contents.")
    elif existing_path := next((match for pattern in output_patterns for match in directory.glob(pattern)), None):
        raise InputError(
            f"{existing_path}: {command} writes this path, and {directory} has no {SETTINGS_FILE} to show that it "
            "was made with the same settings. Move it, or give another --out"
        )
    directory.mkdir(parents=True, exist_ok=True)
    write_text_atomically(path, json.dumps(settings, indent=1) + "\n")


def _read_settings(path: Path, command: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except ValueError:
        stored = None
    if (
        not isinstance(stored, dict)
        or stored.keys() | {DIGESTS_KEY} != settings.keys()
        or not isinstance(stored.get(DIGESTS_KEY, {}), dict)
    ):
        raise InputError(f"{path}: is not a settings file of {command}. Move it, or give another --out")
    return stored
