"""Checks of the sizes, masses and poses of a scene's entries, each on its own. Lengths are in metres."""

import math
from collections.abc import Iterator, Sequence

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.schema import Movable, Pose, Scene
from humanoid_horizon.rooms.validation.diagnostics import Diagnostic, Severity, label_furniture, label_objects

MIN_ROOM_SIDE, MAX_ROOM_SIDE = 1.0, 50.0
MIN_OBJECT_LENGTH, MAX_OBJECT_LENGTH = 0.05, 3.0
MIN_OBJECT_MASS, MAX_OBJECT_MASS = 0.01, 100.0
MAX_FURNITURE_HEIGHT = 10.0
_MAX_YAW = math.tau + 0.01
# A size that is refused is attributed to a wrong unit if its longest side is at least this after conversion.
_MIN_PLAUSIBLE_ROOM, _MIN_PLAUSIBLE_FURNITURE, _MIN_PLAUSIBLE_OBJECT = 2.0, 0.2, 0.1


def _describe_oversize(size: tuple[float, ...], limit: float, min_plausible: float) -> str:
    """Return why ``size`` is refused. A unit is suggested if it puts ``max(size)`` in [min_plausible, limit]."""
    for unit, units_per_metre in (("centimetres", 100), ("millimetres", 1000)):
        if min_plausible <= max(size) / units_per_metre <= limit:
            return f"the size {list(size)} looks like {unit}; give metres, up to {limit:.3g}"
    return f"the size {list(size)} is over the limit of {limit:.3g} m"


def _check_pose(entry: str, pose: Pose, scene: Scene, is_furniture: bool = False) -> Iterator[Diagnostic]:
    """Check that ``pose`` is in the room, and that its yaw is in radians. Furniture may be centered inside a wall."""
    margin = collision_boxes.WALL_THICKNESS if is_furniture else 0.0
    half_x, half_y = (side / 2 for side in scene.room.size)
    x, y, _ = pose.position
    if abs(x) > half_x + margin or abs(y) > half_y + margin:
        cause = (
            f"the position {list(pose.position)} is outside the room, which spans x = {-half_x:g} to {half_x:g} "
            f"and y = {-half_y:g} to {half_y:g}"
        )
        yield Diagnostic(entry, cause, Severity.NONFATAL_ERROR if is_furniture else Severity.ERROR)
    if abs(pose.yaw) > _MAX_YAW:
        yield Diagnostic(entry, f"the yaw {pose.yaw:g} looks like degrees; give radians", Severity.WARNING)


def _check_object_size(entry: str, item: Movable, workspace: Workspace) -> Iterator[Diagnostic]:
    width = round(collision_boxes.compute_min_grasp_width(item), 3)
    if max(item.size) > MAX_OBJECT_LENGTH:
        yield Diagnostic(entry, _describe_oversize(item.size, MAX_OBJECT_LENGTH, _MIN_PLAUSIBLE_OBJECT))
    elif max(item.size) < MIN_OBJECT_LENGTH:
        yield Diagnostic(entry, f"too small to grasp: no side of {list(item.size)} reaches {MIN_OBJECT_LENGTH:g} m")
    elif width > workspace.max_object_width:
        cause = f"too wide to grasp: {width:g} m at its narrowest, and the limit is {workspace.max_object_width:g} m"
        yield Diagnostic(entry, cause)
    elif width > workspace.max_grasp_width:
        cause = f"hard to grasp: {width:g} m at its narrowest, over {workspace.max_grasp_width:g} m"
        yield Diagnostic(entry, cause, Severity.WARNING)


def _check_object_mass(entry: str, mass: float, workspace: Workspace) -> Iterator[Diagnostic]:
    if not MIN_OBJECT_MASS <= mass <= MAX_OBJECT_MASS:
        hint = "; if it is in grams, give kilograms" if MIN_OBJECT_MASS <= mass / 1000 <= MAX_OBJECT_MASS else ""
        yield Diagnostic(entry, f"the mass {mass:g} is outside {MIN_OBJECT_MASS:g} to {MAX_OBJECT_MASS:g} kg{hint}")
    elif mass > workspace.max_payload:
        cause = f"the mass {mass:g} kg is over the robot's maximum payload of {workspace.max_payload:g} kg"
        yield Diagnostic(entry, cause, Severity.WARNING)


def check_ranges(
    scene: Scene, workspace: Workspace, furniture_labels: Sequence[str] | None = None
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each size, mass, pose or landmark index of ``scene`` that is out of range."""
    if max(scene.room.size) > MAX_ROOM_SIDE:
        yield Diagnostic("room", _describe_oversize(scene.room.size, MAX_ROOM_SIDE, _MIN_PLAUSIBLE_ROOM))
    elif min(scene.room.size) < MIN_ROOM_SIDE:
        yield Diagnostic("room", f"the size {list(scene.room.size)} is under {MIN_ROOM_SIDE:g} m a side")
    yield from _check_pose("start", Pose(position=(*scene.start.position, 0.0), yaw=scene.start.yaw), scene)

    max_furniture_length = min(math.hypot(*scene.room.size) + 1, 2 * MAX_ROOM_SIDE)
    for entry, piece in zip(furniture_labels or label_furniture(scene), scene.furniture, strict=True):
        width, depth, height = piece.size
        if max(width, depth) > max_furniture_length:
            cause = _describe_oversize(piece.size, max_furniture_length, _MIN_PLAUSIBLE_FURNITURE)
            yield Diagnostic(entry, f"larger than the room: {cause}")
        elif height > MAX_FURNITURE_HEIGHT:
            cause = _describe_oversize(piece.size, MAX_FURNITURE_HEIGHT, _MIN_PLAUSIBLE_FURNITURE)
            yield Diagnostic(entry, f"too tall: {cause}")
        yield from _check_pose(entry, piece, scene, is_furniture=True)

    for entry, item in zip(label_objects(scene), scene.objects, strict=True):
        yield from _check_object_size(entry, item, workspace)
        yield from _check_object_mass(entry, item.mass, workspace)
        yield from _check_pose(f"{entry} start", item.start, scene)
        yield from _check_pose(f"{entry} goal", item.goal, scene)
        if item.goal.landmark is not None and item.goal.landmark >= len(scene.furniture):
            cause = f"its landmark, furniture[{item.goal.landmark}], does not exist"
            yield Diagnostic(f"{entry} goal", cause, Severity.NONFATAL_ERROR)
