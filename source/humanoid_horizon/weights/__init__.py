"""The pretrained policies in the package."""

from pathlib import Path
from typing import Any

SINGLE_OBJECT = Path(__file__).with_name("single_object.pt")
"""The warm start's result, and the default of ``agent.initial_checkpoint``."""

TEACHER = Path(__file__).with_name("teacher.pt")
"""The default policy of ``play`` and ``evaluate``, for any number of objects."""

RGB_STUDENT, DEPTH_STUDENT = (Path(__file__).with_name(f"student_{kind}.pt") for kind in ("rgb", "depth"))
"""The default policies of the camera tasks. The RGB student is that of version 0.4.0: it memorized its rooms."""

BY_NAME = {path.stem: path for path in (TEACHER, SINGLE_OBJECT, RGB_STUDENT, DEPTH_STUDENT)}
"""The names that every checkpoint option and setting accepts."""


def get_pretrained_path(description: dict[str, Any]) -> Path:
    """Return the default policy of the task whose configuration's ``build_description()`` is ``description``."""
    if "camera" in description:
        return DEPTH_STUDENT if description["camera"]["depth"] else RGB_STUDENT
    return TEACHER


def get_shipped_name(path: str | Path | None) -> str | None:
    """Return the key in :data:`BY_NAME` if ``path`` is a shipped file of this or another installation."""
    parts = Path(path or "").parts[-3:]
    return next((name for name, shipped in BY_NAME.items() if shipped.parts[-3:] == parts), None)
