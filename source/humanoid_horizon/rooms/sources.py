"""Loading of scenes from a source: the name of a split, ``train:N``, a scene file or a directory of them."""

import re
import sys
from pathlib import Path

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.schema import Furniture, Item, Scene, list_scene_files, read_scene
from humanoid_horizon.rooms.schema_errors import MAX_LISTED_ERRORS
from humanoid_horizon.rooms.splits import SPLIT_SIZES, load_split
from humanoid_horizon.rooms.stage_limits import GOAL_TOLERANCE
from humanoid_horizon.rooms.validation.diagnostics import Diagnostic, Severity, label_furniture, label_objects

MAX_ROOM_COUNT = 100_000
MAX_WARNING_LINES = 20


def _truncate_objects(scene: Scene, object_count: int) -> Scene:
    """Return ``scene`` with its first ``object_count`` objects. The others become furniture at their start poses."""
    extra_furniture = [
        Furniture(**{key: getattr(item, key) for key in Item.model_fields}, **dict(item.start))
        for item in scene.objects[object_count:]
    ]
    fields = {"objects": scene.objects[:object_count], "furniture": (*scene.furniture, *extra_furniture)}
    return scene.model_copy(update=fields)


def _load_files(paths: list[Path], object_count: int, goal_tolerance: float, workspace: Workspace) -> list[Scene]:
    """Read and check ``paths``. An ``ERROR`` raises ``InputError``; other findings are printed, most severe first."""
    # Deferred: the checker imports Numba and SciPy, which loading a task's configuration must not.
    from humanoid_horizon.rooms.validation.checker import check_scene

    scenes: list[Scene] = []
    warnings: list[tuple[Path, Diagnostic]] = []
    for path in paths:
        scene = read_scene(path)
        if len(scene.objects) < object_count:
            raise InputError(f"{path}: the task moves {object_count} objects, but this scene has {len(scene.objects)}")
        furniture_labels = label_furniture(scene) + label_objects(scene)[object_count:]
        scenes.append(_truncate_objects(scene, object_count))
        diagnostics = check_scene(scenes[-1], goal_tolerance, furniture_labels, workspace)
        if errors := [diagnostic for diagnostic in diagnostics if diagnostic.severity == Severity.ERROR]:
            raise InputError(f"{path}: {'; '.join(map(str, errors[:MAX_LISTED_ERRORS]))}")
        warnings += [(path, diagnostic) for diagnostic in diagnostics]
    for path, diagnostic in sorted(warnings, key=lambda warning: -warning[1].severity)[:MAX_WARNING_LINES]:
        print(f"warning: {path}: {diagnostic}", file=sys.stderr)
    if len(warnings) > MAX_WARNING_LINES:
        print(f"warning: {len(warnings) - MAX_WARNING_LINES} more; `scenes check` lists them all", file=sys.stderr)
    return scenes


def load_scenes(
    source: str, object_count: int, goal_tolerance: float = GOAL_TOLERANCE, workspace: Workspace = HUMANOID.workspace
) -> list[Scene]:
    """Return the scenes of ``source``, each with ``object_count`` objects. ``+`` joins several sources.

    A split's name takes precedence over a directory of that name, which is written ``./train``. Files are checked
    against ``goal_tolerance`` and ``workspace``. The rooms of a split depend on neither.
    """
    if source in SPLIT_SIZES:
        return load_split(source, object_count)
    if source and (path := Path(source).expanduser()).exists():
        return _load_files(list_scene_files(path), object_count, goal_tolerance, workspace)
    if "+" in source:
        sources = [part.strip() for part in source.split("+")]
        return [scene for part in sources for scene in load_scenes(part, object_count, goal_tolerance, workspace)]
    if match := re.fullmatch(r"train:([0-9]+)", source):
        if not 1 <= int(match[1]) <= MAX_ROOM_COUNT:
            raise InputError(f"{source}: the number of rooms must be 1 to {MAX_ROOM_COUNT}")
        return load_split("train", object_count, int(match[1]))
    raise InputError(f"{source!r} is not a file, a directory, train:N or one of {', '.join(SPLIT_SIZES)}")
