"""The findings of a scene check, and the labels by which they refer to the entries of a scene file."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from humanoid_horizon.rooms.schema import Scene


class Severity(IntEnum):
    """``scenes check`` fails on either kind of error. Training and evaluation refuse a scene only for ``ERROR``."""

    WARNING = 0
    NONFATAL_ERROR = 1
    ERROR = 2


class Diagnostic(NamedTuple):
    """A finding about one entry of a scene."""

    entry: str
    cause: str
    severity: Severity = Severity.ERROR

    def __str__(self) -> str:
        return f"{self.entry}: {self.cause}"


def has_severity(diagnostics: Iterable[Diagnostic], min_severity: Severity) -> bool:
    """Return whether any of ``diagnostics`` has ``min_severity`` or a higher one."""
    return any(diagnostic.severity >= min_severity for diagnostic in diagnostics)


def label_furniture(scene: Scene) -> list[str]:
    """Return the name that messages use for each piece of ``scene.furniture``."""
    return [f"furniture[{index}] ({piece.category})" for index, piece in enumerate(scene.furniture)]


def label_objects(scene: Scene) -> list[str]:
    """Return the name that messages use for each of ``scene.objects``."""
    return [f"objects[{index}] ({item.category})" for index, item in enumerate(scene.objects)]
