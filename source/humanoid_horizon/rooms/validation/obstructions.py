"""Identification of the bodies that make a planned path or base pose marginal or infeasible."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.box_geometry import compute_clearance
from humanoid_horizon.rooms.columns import ObjectPose, Payload
from humanoid_horizon.rooms.obstacles import MAX_WALKABLE_HEIGHT, MIN_OVERHEAD_HEIGHT
from humanoid_horizon.rooms.planning.base_placement import (
    FEASIBLE,
    MARGINAL,
    SIDE_COUNT,
    Violation,
    compute_held_payload,
    evaluate_base_pose,
    rotate_payload,
)
from humanoid_horizon.rooms.planning.nominal_plan import NominalSegment
from humanoid_horizon.rooms.planning.planner import PathSegment
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.validation.bodies import NamedBody, stack_boxes

_SEARCH_RADIUS = 2.0
"""Metres from the object's center, beyond its half diagonal. No constraint on a base pose extends further."""
_BOTTLENECK_MARGIN = 0.2
"""Metres. The second nearest body is part of a bottleneck if it is less than this much further than the nearest."""
_BARRIER_BOTTOM, _BARRIER_TOP = 0.15, 1.0
"""Metres. The robot can pass neither under nor over a box that spans both heights."""
_MIN_BODY_RADIUS = 0.08
"""Metres. Less than half the torso's depth, so that :func:`is_enclosed` has no false positives."""
_VIOLATION_MESSAGES = {
    Violation.BODY_CLEARANCE: "no clearance to stand within the {reach:g} m reach",
    Violation.HAND_CLEARANCE: "no clearance for the hands at the object's sides",
    Violation.OBJECT_CLEARANCE: "no clearance around the object's bounding box as it is held",
    Violation.ARM_CLEARANCE: "no clearance for the arms between the humanoid and the object",
}


def _join_names(bodies: Sequence[NamedBody]) -> str:
    return " and ".join(body.name for body in bodies)


def _find_blockers(
    bodies: Sequence[NamedBody],
    payload: np.ndarray,
    target: np.ndarray,
    heading: float,
    max_grade: int,
    workspace: Workspace,
) -> list[NamedBody]:
    """Return a minimal subset of ``bodies`` whose removal gives the base pose a grade of ``max_grade`` or better.

    The result is empty if the base pose has that grade already, or lacks it even in an empty room.
    """

    def exceeds_grade(obstacles: Sequence[NamedBody]) -> bool:
        return evaluate_base_pose(stack_boxes(obstacles), payload, target, heading, workspace).grade > max_grade

    if exceeds_grade([]):
        return []
    accepted: list[NamedBody] = []
    blockers: list[NamedBody] = []
    for body in bodies:
        (blockers if exceeds_grade([*accepted, body]) else accepted).append(body)
    return blockers


def describe_base_pose(nominal: NominalSegment, bodies: Sequence[NamedBody], workspace: Workspace) -> str:
    """Return why the base pose at the end of ``nominal`` is not ``FEASIBLE``, naming the ``bodies`` responsible."""
    segment, target, payload = nominal.segment, nominal.target, nominal.payloads[nominal.stage]
    if nominal.is_carrying:
        payload = compute_held_payload(payload, nominal.object_poses[nominal.stage], segment.path[0])
    radius, (x, y) = _SEARCH_RADIUS + math.hypot(*payload[Payload.HALF_XY]), target[ObjectPose.XY]
    nearby = [body for body in bodies if compute_clearance(body.boxes, x, y, -np.inf, np.inf) < radius]
    is_marginal = segment.base_pose_grade == MARGINAL
    max_grade = FEASIBLE if is_marginal else MARGINAL
    planned_side = round((segment.heading - target[ObjectPose.YAW]) / (math.pi / 2))
    for offset in range(SIDE_COUNT):
        heading = segment.heading + offset * math.pi / 2
        held_payload = payload if nominal.is_carrying else rotate_payload(payload, (planned_side + offset) % SIDE_COUNT)
        if blockers := _find_blockers(nearby, held_payload, target, heading, max_grade, workspace):
            if is_marginal:
                return f"less clearance to stand and reach than in any benchmark room, beside {_join_names(blockers)}"
            violation = evaluate_base_pose(stack_boxes(nearby), held_payload, target, heading, workspace).violation
            message = _VIOLATION_MESSAGES[violation].format(reach=workspace.extended_reach)
            return f"obstructed by {_join_names(blockers)}: {message}"
    max_reach = workspace.max_reach if is_marginal else workspace.extended_reach
    depth, width = 2 * payload[Payload.HALF_XY]
    return (
        f"from every accessible side, the object's footprint of {depth:.2f} x {width:.2f} m needs a reach "
        f"over {max_reach:g} m or a grasp wider than {workspace.grasp_width_limit:g} m"
    )


def describe_bottleneck(segment: PathSegment, bodies: Sequence[NamedBody]) -> str:
    """Return the position of the bottleneck of ``segment``, and the one or two ``bodies`` that form it."""
    x, y = segment.bottleneck
    distances = np.array(
        [compute_clearance(body.boxes, x, y, MAX_WALKABLE_HEIGHT, MIN_OVERHEAD_HEIGHT) for body in bodies]
    )
    max_distance = max(distances.min(), 0.0) + _BOTTLENECK_MARGIN
    nearest_indices = sorted(index for index in distances.argsort()[:2] if distances[index] < max_distance)
    return f"{_join_names([bodies[index] for index in nearest_indices])} at ({x:.2f}, {y:.2f})"


def is_enclosed(
    scene: Scene, static_bodies: Sequence[NamedBody], nominal: NominalSegment, workspace: Workspace
) -> bool:
    """Return whether barriers keep the robot out of reach of the target of ``nominal``, whatever path it takes."""
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    barriers = [
        shapely.Polygon(corners * (half_x, half_y) @ np.array([[cos, sin], [-sin, cos]]) + (x, y))
        for x, y, z, half_x, half_y, half_z, cos, sin in stack_boxes(static_bodies)
        if z - half_z <= _BARRIER_BOTTOM and z + half_z >= _BARRIER_TOP
    ]
    floor = shapely.Polygon(corners * scene.room.size / 2)
    regions = shapely.get_parts(floor - shapely.union_all(barriers).buffer(_MIN_BODY_RADIUS))
    start_region = min(regions, key=shapely.Point(scene.start.position).distance)
    max_distance = workspace.arm_reach_limit + math.hypot(*nominal.payloads[nominal.stage, Payload.HALF_XY])
    return start_region.distance(shapely.Point(nominal.target[ObjectPose.XY])) > max_distance
