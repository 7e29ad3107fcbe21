"""Planning of one path segment, an approach or a carry: the best base pose at its end, and the path to it."""

import math

import numpy as np
from numba import njit

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.columns import BasePose, ObjectPose, OrientedBox, Payload
from humanoid_horizon.rooms.planning.astar import ClearanceThresholds, search_path
from humanoid_horizon.rooms.planning.base_placement import (
    FEASIBLE,
    INFEASIBLE,
    MARGINAL,
    SIDE_COUNT,
    compute_held_payload,
    evaluate_base_pose,
    rotate_payload,
)
from humanoid_horizon.rooms.planning.distance_field import (
    CELL_SIZE,
    MAX_CLEARANCE,
    interpolate_clearance,
    rasterize_obstacles,
)
from humanoid_horizon.rooms.planning.smoothing import compute_path_length, resample_path, shortcut_path, smooth_path
from humanoid_horizon.rooms.stage_limits import WAYPOINT_COUNT

_PAYLOAD_MARGIN = 0.1
"""Metres of clearance that a carry requires beyond the object's half width."""
_MAX_REQUIRED_CLEARANCE = MAX_CLEARANCE - 0.05
_SEARCH_MARGIN = 0.04
"""Metres that the search adds to the required clearance, to allow for the grid's resolution and for smoothing."""

_LEAD_IN_LENGTH = 0.4
"""Metres. The lead-in is the straight end of a path, along the heading of its base pose."""
_LEAD_IN_WEIGHT = 2.0
"""The cost of each metre by which a lead-in is shorter than ``_LEAD_IN_LENGTH``."""
_LEAD_IN_STEP = CELL_SIZE / 2
_LEAD_IN_MARGIN = 0.1
"""Metres above the required clearance. With less clearance, a lead-in ends where its clearance starts to decrease."""
_LEAD_IN_TOLERANCE = 0.005

_ENDPOINT_RADIUS, _CLEARANCE_GRADIENT = 0.2, 0.3
"""Beyond this distance from an endpoint, the clearance that a path requires increases at this rate per metre."""
_GRADING_TOLERANCE = 0.02
_MAX_GRADING_SAMPLES = 4000
_BOX_WIDTH = len(OrientedBox)
_BASE_POSE_WIDTH = len(BasePose)


@njit(cache=True)
def _stack_obstacles(fixed_boxes: np.ndarray, payloads: np.ndarray, object_poses: np.ndarray, stage: int) -> np.ndarray:
    """Return ``fixed_boxes``, then the other objects' bounding boxes, then that of object ``stage``."""
    boxes = np.empty((len(fixed_boxes) + len(payloads), _BOX_WIDTH))
    for index in range(len(fixed_boxes)):
        for column in range(_BOX_WIDTH):
            boxes[index, column] = fixed_boxes[index, column]
    for index in range(len(payloads)):
        box = boxes[len(fixed_boxes) + (index - stage - 1) % len(payloads)]
        x, y, z, yaw = object_poses[index]
        box[OrientedBox.X], box[OrientedBox.Y], box[OrientedBox.Z] = x, y, z
        box[OrientedBox.HALF_X] = payloads[index, Payload.HALF_X]
        box[OrientedBox.HALF_Y] = payloads[index, Payload.HALF_Y]
        box[OrientedBox.HALF_Z] = payloads[index, Payload.HALF_Z]
        box[OrientedBox.COS], box[OrientedBox.SIN] = math.cos(yaw), math.sin(yaw)
    return boxes


@njit(cache=True)
def _find_lead_in_length(
    field: np.ndarray, x: float, y: float, heading: float, start: np.ndarray, required_clearance: float
) -> float:
    """Return the length of the lead-in to the base pose (x, y, heading), for a path from ``start`` (2,)."""
    cos, sin = math.cos(heading), math.sin(heading)
    max_length = _LEAD_IN_LENGTH
    if (x - start[0]) ** 2 + (y - start[1]) ** 2 < (2 * _LEAD_IN_LENGTH) ** 2:
        max_length = min(_LEAD_IN_LENGTH, ((x - start[0]) * cos + (y - start[1]) * sin) / 2)
    length, clearance = 0.0, interpolate_clearance(field, x, y)
    while length + _LEAD_IN_STEP <= max_length + 1e-6:
        next_length = length + _LEAD_IN_STEP
        next_clearance = interpolate_clearance(field, x - next_length * cos, y - next_length * sin)
        if next_clearance < min(clearance - _LEAD_IN_TOLERANCE, required_clearance + _LEAD_IN_MARGIN):
            break
        length, clearance = next_length, next_clearance
    return length


@njit(cache=True)
def _grade_path(
    field: np.ndarray, path: np.ndarray, length: float, required_clearance: float, passable_clearance: float
) -> tuple[int, tuple[float, float]]:
    """Return the grade of ``path``, and the point with the least clearance among those that have this grade.

    A path may have as little clearance as its two endpoints, and must gain clearance with the distance from them.
    """
    points = resample_path(path, min(int(2 * length / CELL_SIZE) + 2, _MAX_GRADING_SAMPLES))
    start_clearance = interpolate_clearance(field, path[0, 0], path[0, 1])
    end_clearance = interpolate_clearance(field, path[-1, 0], path[-1, 1])
    grade, min_clearance, bottleneck_index = FEASIBLE, np.inf, 0
    for index in range(len(points)):
        arc_length = length * index / (len(points) - 1)
        start_bound = start_clearance + _CLEARANCE_GRADIENT * max(arc_length - _ENDPOINT_RADIUS, 0.0)
        end_bound = end_clearance + _CLEARANCE_GRADIENT * max(length - arc_length - _ENDPOINT_RADIUS, 0.0)
        endpoint_bound = min(start_bound, end_bound) - _GRADING_TOLERANCE
        clearance = interpolate_clearance(field, points[index, 0], points[index, 1])
        if clearance < min(required_clearance, endpoint_bound) or clearance < 0:
            point_grade = INFEASIBLE if clearance < min(passable_clearance, endpoint_bound) else MARGINAL
            if point_grade > grade or (point_grade == grade and clearance < min_clearance):
                grade, min_clearance, bottleneck_index = point_grade, clearance, index
    return grade, (points[bottleneck_index, 0], points[bottleneck_index, 1])


@njit(cache=True, nogil=True)
def compute_segment(
    fixed_field: np.ndarray,
    fixed_boxes: np.ndarray,
    payloads: np.ndarray,
    object_poses: np.ndarray,
    stage: int,
    target: np.ndarray,
    start: np.ndarray,
    is_carrying: bool,
    workspace: Workspace,
) -> tuple[np.ndarray, float, float, int, int, tuple[float, float]]:
    """Plan from ``start`` (2,) to a base pose at ``target``, and return the fields of a ``PathSegment``.

    ``fixed_field`` is the distance field of ``fixed_boxes`` (F, OrientedBox). ``payloads`` (S, Payload) and
    ``object_poses`` (S, ObjectPose) describe all objects. ``target`` (ObjectPose,) is the pose of object ``stage``
    or, if ``is_carrying``, its goal.
    """
    boxes = _stack_obstacles(fixed_boxes, payloads, object_poses, stage)
    field = fixed_field.copy()
    rasterize_obstacles(field, boxes[len(fixed_boxes) : len(boxes) - int(is_carrying)])
    payload = payloads[stage]
    required_clearance, preferred_clearance = workspace.walk_clearance, workspace.preferred_walk_clearance
    if is_carrying:
        payload = compute_held_payload(payload, object_poses[stage], start)
        required_clearance = max(workspace.carry_clearance, payload[Payload.HALF_Y] + _PAYLOAD_MARGIN)
        required_clearance = min(required_clearance, _MAX_REQUIRED_CLEARANCE)
        preferred_clearance = workspace.preferred_carry_clearance

    base_poses, base_pose_grades = np.empty((SIDE_COUNT, _BASE_POSE_WIDTH)), np.empty(SIDE_COUNT, np.int64)
    lead_in_starts, side_costs = np.empty((SIDE_COUNT, 2)), np.empty(SIDE_COUNT)
    for side in range(SIDE_COUNT):
        heading = target[ObjectPose.YAW] + side * math.pi / 2
        held_payload = payload if is_carrying else rotate_payload(payload, side)
        x, y, cost, grade, _ = evaluate_base_pose(boxes[:-1], held_payload, target, heading, workspace)
        base_poses[side, BasePose.X], base_poses[side, BasePose.Y], base_poses[side, BasePose.YAW] = x, y, heading
        base_pose_grades[side] = grade
        lead_in_length = _find_lead_in_length(field, x, y, heading, start, required_clearance)
        lead_in_starts[side, 0] = x - lead_in_length * math.cos(heading)
        lead_in_starts[side, 1] = y - lead_in_length * math.sin(heading)
        side_costs[side] = np.float32(cost + _LEAD_IN_WEIGHT * (_LEAD_IN_LENGTH - lead_in_length))

    passable_clearance = workspace.passage_clearance_limit
    thresholds = ClearanceThresholds(preferred_clearance, required_clearance + _SEARCH_MARGIN, passable_clearance)
    points, side = search_path(field, start, lead_in_starts, side_costs, thresholds)
    vertices = shortcut_path(field, points, thresholds)
    vertices.append((base_poses[side, BasePose.X], base_poses[side, BasePose.Y]))
    path = resample_path(np.array(vertices), 2 * WAYPOINT_COUNT)
    smooth_path(field, path, required_clearance)
    path = resample_path(path, WAYPOINT_COUNT)
    length = compute_path_length(path)
    heading = (base_poses[side, BasePose.YAW] + math.pi) % (2 * math.pi) - math.pi
    path_grade, bottleneck = _grade_path(field, path, length, required_clearance, passable_clearance)
    return path, length, heading, base_pose_grades[side], path_grade, bottleneck
