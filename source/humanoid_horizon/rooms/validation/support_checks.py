"""Checks for overlapping and unsupported bodies at every stage of a scene. Lengths are in metres."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.box_geometry import compute_clearance, compute_footprint_gaps, make_oriented_boxes
from humanoid_horizon.rooms.collision_boxes import WALL_COUNT
from humanoid_horizon.rooms.columns import OrientedBox
from humanoid_horizon.rooms.obstacle_boxes import compute_obstacle_mask
from humanoid_horizon.rooms.obstacles import MAX_WALKABLE_HEIGHT
from humanoid_horizon.rooms.schema import Pose, Scene
from humanoid_horizon.rooms.validation.bodies import NamedBody, make_body, stack_boxes
from humanoid_horizon.rooms.validation.diagnostics import Diagnostic, Severity, label_objects

MAX_OBJECT_PENETRATION = 0.015
"""The depth to which an object or the robot may overlap another body. It allows for rounded coordinates."""
MAX_FURNITURE_PENETRATION = 0.05
"""The depth to which furniture may overlap a wall or other furniture."""
MAX_SUPPORT_GAP = 0.03
"""The height above its support at which an object may start or end."""
_UNDERSIDE_SAMPLES = np.linspace(-0.98, 0.98, 9)
"""The coordinates at which an underside is sampled along each axis, as fractions of its half extent."""


class _Support(NamedTuple):
    """The highest surface under a body."""

    name: str
    height: float
    contact_boxes: np.ndarray
    """The boxes under the body whose tops are within ``MAX_SUPPORT_GAP`` of its underside."""


def _compute_tops(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, OrientedBox.Z] + boxes[:, OrientedBox.HALF_Z]


def _list_body_indices(bodies: Sequence[NamedBody]) -> np.ndarray:
    """Return, for each row of ``stack_boxes(bodies)``, the index of its body."""
    return np.repeat(np.arange(len(bodies)), [len(body.boxes) for body in bodies])


def _find_max_penetration(boxes: np.ndarray, others: Sequence[NamedBody]) -> tuple[float, int]:
    """Return the greatest depth to which ``boxes`` penetrate one of ``others``, and the index of that body."""
    other_boxes = stack_boxes(others)
    other_z, other_half_z = other_boxes[:, OrientedBox.Z], other_boxes[:, OrientedBox.HALF_Z]
    depths = np.full(len(other_boxes), -np.inf)
    for box in boxes:
        vertical_depths = other_half_z + box[OrientedBox.HALF_Z] - abs(other_z - box[OrientedBox.Z])
        depths = np.maximum(depths, np.minimum(-compute_footprint_gaps(other_boxes, box), vertical_depths))
    return depths.max(), _list_body_indices(others)[depths.argmax()]


def _sample_underside(boxes: np.ndarray) -> np.ndarray:
    """Return a grid of points (N, 2) on the underside of each of the lowest ``boxes``."""
    bottoms = boxes[:, OrientedBox.Z] - boxes[:, OrientedBox.HALF_Z]
    u, v = (axis.ravel() for axis in np.meshgrid(_UNDERSIDE_SAMPLES, _UNDERSIDE_SAMPLES))
    return np.vstack(
        [
            np.column_stack([x + u * half_x * cos - v * half_y * sin, y + u * half_x * sin + v * half_y * cos])
            for x, y, _, half_x, half_y, _, cos, sin in boxes[bottoms < bottoms.min() + MAX_SUPPORT_GAP]
        ]
    )


def _find_support(body: NamedBody, pose: Pose, others: Sequence[NamedBody]) -> _Support:
    """Return the highest surface, of ``others`` or the floor, under ``body``, which is at ``pose``."""
    boxes, height = stack_boxes(others), pose.position[2]
    tops = _compute_tops(boxes)
    overlaps_footprint = np.any([compute_footprint_gaps(boxes, box) < 0 for box in body.boxes], axis=0)
    is_below = (tops <= height + MAX_OBJECT_PENETRATION) & overlaps_footprint
    if not is_below.any():
        return _Support("the floor", 0.0, boxes[is_below])
    name = others[_list_body_indices(others)[is_below][tops[is_below].argmax()]].name
    return _Support(name, tops[is_below].max(initial=0.0), boxes[is_below & (tops >= height - MAX_SUPPORT_GAP)])


def _describe_instability(body: NamedBody, pose: Pose, others: Sequence[NamedBody]) -> str | None:
    """Return why ``body`` would not remain at rest at ``pose``, or None if it would."""
    height = pose.position[2]
    if height <= MAX_SUPPORT_GAP:
        return None
    support = _find_support(body, pose, others)
    if support.height < height - MAX_SUPPORT_GAP:
        return (
            f"floating: its underside is at {height:g} m, and what is below it ends at {support.height:.3g} m: "
            f"{support.name}"
        )
    contact_points = [
        (x, y)
        for x, y in _sample_underside(body.boxes)
        if compute_clearance(support.contact_boxes, x, y, -np.inf, np.inf) <= 0
    ]
    offsets = np.reshape(contact_points, (-1, 2)) - pose.position[:2]
    bearings = np.sort(np.arctan2(offsets[:, 1], offsets[:, 0]))
    # The center is inside the support polygon if no two adjacent bearings are more than pi apart.
    if len(bearings) and np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi + 1e-6:
        return None
    return f"would fall: its center is past the edge of {support.name}"


def _check_object_pose(
    entry: str, body: NamedBody, pose: Pose, others: Sequence[NamedBody], workspace: Workspace
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if ``body`` at ``pose`` overlaps the floor or one of ``others``, is unstable or too high."""
    height = pose.position[2]
    depth, other_index = _find_max_penetration(body.boxes, others)
    if height < -MAX_OBJECT_PENETRATION:
        yield Diagnostic(entry, f"overlaps the floor by {-height:g} m")
    elif depth > MAX_OBJECT_PENETRATION:
        top = _compute_tops(others[other_index].boxes).max()
        hint = f"; to rest on it, set z to {top:.3g}" if top <= MAX_WALKABLE_HEIGHT else ""
        yield Diagnostic(entry, f"overlaps {others[other_index].name} by {depth:.2f} m{hint}")
    elif cause := _describe_instability(body, pose, others):
        yield Diagnostic(entry, cause)
    elif height > workspace.max_underside_height:
        support_name, limit = _find_support(body, pose, others).name, workspace.max_underside_height
        yield Diagnostic(entry, f"out of reach: {height:g} m up on {support_name}, and the limit is {limit:g} m")


def _check_furniture_overlaps(scene: Scene, static_bodies: Sequence[NamedBody]) -> Iterator[Diagnostic]:
    has_mesh = [False] * WALL_COUNT + [bool(piece.mesh) for piece in scene.furniture]
    for index, body in enumerate(static_bodies[WALL_COUNT:], WALL_COUNT):
        depth, other_index = _find_max_penetration(body.boxes, static_bodies[:index])
        if depth > MAX_FURNITURE_PENETRATION:
            # A mesh's boxes only approximate it, so a chair under a table may appear to overlap.
            severity = Severity.WARNING if has_mesh[index] or has_mesh[other_index] else Severity.NONFATAL_ERROR
            yield Diagnostic(body.name, f"overlaps {static_bodies[other_index].name} by {depth:.2f} m", severity)


def _check_robot_start(
    scene: Scene, static_bodies: Sequence[NamedBody], objects: Sequence[NamedBody], workspace: Workspace
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if the robot starts inside an object or a static obstacle. It is placed on top of a rug."""
    bodies = [*(NamedBody(name, boxes[compute_obstacle_mask(boxes)]) for name, boxes in static_bodies), *objects]
    half_extents = (workspace.half_depth, workspace.half_width, workspace.half_height)
    robot_box = np.array([*scene.start.position, workspace.half_height, *half_extents, scene.start.yaw])
    depth, other_index = _find_max_penetration(make_oriented_boxes(robot_box), bodies)
    if depth > MAX_OBJECT_PENETRATION:
        yield Diagnostic("start", f"the humanoid overlaps {bodies[other_index].name} by {depth:.2f} m")


def check_supports(scene: Scene, static_bodies: Sequence[NamedBody], workspace: Workspace) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each body that overlaps another, floats or would fall, at the start or after any stage."""
    yield from _check_furniture_overlaps(scene, static_bodies)

    labels, poses = label_objects(scene), [item.start for item in scene.objects]
    objects = list(map(make_body, labels, scene.objects, poses))

    def list_bodies_except(*object_indices: int) -> list[NamedBody]:
        return [*static_bodies, *(body for index, body in enumerate(objects) if index not in object_indices)]

    def depends_on(index: int, support_index: int) -> bool:
        """Return whether object ``index`` is stable now, and would not be without object ``support_index``."""
        body, pose = objects[index], poses[index]
        return (
            len(_find_support(body, pose, [objects[support_index]]).contact_boxes) > 0
            and _describe_instability(body, pose, list_bodies_except(index, support_index)) is not None
            and _describe_instability(body, pose, list_bodies_except(index)) is None
        )

    yield from _check_robot_start(scene, static_bodies, objects, workspace)
    for index, body in enumerate(objects):
        yield from _check_object_pose(f"{body.name} start", body, poses[index], list_bodies_except(index), workspace)

    for stage, (label, item) in enumerate(zip(labels, scene.objects, strict=True)):
        for index, body in enumerate(objects):
            if index != stage and depends_on(index, stage):
                yield Diagnostic(label, f"is moved while {body.name} rests on it")
        poses[stage], objects[stage] = item.goal, make_body(f"{label} at its goal", item, item.goal)
        yield from _check_object_pose(f"{label} goal", objects[stage], item.goal, list_bodies_except(stage), workspace)
