"""Export of scenes as one scene file each."""

import os
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.schema import Scene, serialize_scene
from humanoid_horizon.utils.atomic_write import write_atomically

_MAX_LISTED_CONFLICTS = 5


def _has_text(path: Path, expected_text: str) -> bool:
    """Return whether ``path`` is a file that holds ``expected_text``, ignoring a BOM and the line endings."""
    return path.is_file() and path.read_text(encoding="utf-8-sig", errors="replace") == expected_text


def export_scenes(scenes: Sequence[Scene], output_directory: Path) -> int:
    """Write each scene to ``output_directory/NAME.json`` unless that file exists, and return the count written.

    If an existing file has other content, raise ``InputError`` before anything is written.
    """
    if output_directory.exists() and not output_directory.is_dir():
        raise InputError(f"--out={output_directory} is a file; expected a directory")
    texts = {output_directory / f"{scene.name}.json": serialize_scene(scene) for scene in scenes}
    missing = {path: text for path, text in texts.items() if not os.path.lexists(path)}
    if conflicts := [path.name for path, text in texts.items() if path not in missing and not _has_text(path, text)]:
        unlisted_count = len(conflicts) - _MAX_LISTED_CONFLICTS
        names = ", ".join(conflicts[:_MAX_LISTED_CONFLICTS]) + (f" and {unlisted_count} more" * (unlisted_count > 0))
        raise InputError(
            f"--out={output_directory}: exporting would overwrite files that differ from the benchmark's: {names}. "
            "Nothing was written; move them or choose another directory"
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    for path, text in missing.items():
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8", newline="\n")
    return len(missing)
