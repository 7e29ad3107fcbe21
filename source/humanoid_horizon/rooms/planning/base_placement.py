"""Base placement: where the robot stands to grasp an object or to place it, and how feasible that is.

Lengths are in metres. A cost is in metres of path, so that the path search can add it.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from humanoid_horizon.robot.workspace import Workspace
from humanoid_horizon.rooms.box_geometry import compute_clearance, compute_min_gap
from humanoid_horizon.rooms.columns import ObjectPose, Payload
from humanoid_horizon.rooms.obstacles import MAX_WALKABLE_HEIGHT, MIN_OVERHEAD_HEIGHT

FEASIBLE, MARGINAL, INFEASIBLE = 0, 1, 2
"""The grades of a base pose or a path: it meets every margin, misses a margin, or violates a limit."""
SIDE_COUNT = 4
"""The robot faces an object along one of the object's horizontal axes."""

_MIN_TOE_CLEARANCE = 0.17
"""The distance to the object's near face that is kept even if it needs more than the extended reach."""
_MIN_REACH_STEP, _MAX_REACH_STEP = 0.005, 0.05
_LENGTH_TOLERANCE = 1e-3
_MAX_PENETRATION = 0.03
"""The depth to which an obstacle may overlap the held object, or the corridor between the robot and the object."""
_ELBOW_CLEARANCE = 0.05
_MAX_HIP_HEIGHT = 1.0
# Heights relative to the hands, at which obstacles count for each clearance.
_HAND_BOTTOM, _HAND_TOP = -0.06, 0.15
_ELBOW_BOTTOM, _ELBOW_TOP = 0.03, 0.5
_CORRIDOR_CENTER, _CORRIDOR_HALF_HEIGHT = 0.2, 0.25
_CORRIDOR_HALF_WIDTH = 0.1

_REACH_WEIGHT = 8.0
_LONG_REACH, _LONG_REACH_WEIGHT = 0.5, 12.0
_GRASP_WIDTH_COST, _GRASP_WIDTH_WEIGHT = 2.0, 10.0
_PREFERRED_HIP_CLEARANCE, _HIP_WEIGHT = 0.4, 2.0
_PREFERRED_ARM_CLEARANCE, _ARM_WEIGHT = 0.15, 4.0
_MAX_DEFICIT, _DEFICIT_WEIGHT = 1.0, 20.0
_GRADE_COSTS = (0.0, 12.0, 60.0)


class Violation(IntEnum):
    """The first constraint that makes a base pose ``INFEASIBLE``."""

    NONE = 0
    BODY_CLEARANCE = 1
    HAND_CLEARANCE = 2
    OBJECT_CLEARANCE = 3
    ARM_CLEARANCE = 4
    OBJECT_SIZE = 5


class BasePlacement(NamedTuple):
    """The position of a base pose with a given heading, and its evaluation."""

    x: float
    y: float
    cost: float
    grade: int
    violation: Violation


@njit(cache=True)
def rotate_payload(payload: np.ndarray, side: int) -> np.ndarray:
    """Return ``payload`` in the frame of a robot whose heading is the object's yaw plus ``side`` times 90 degrees."""
    rotated = payload.copy()
    for _ in range(side):
        rotated[Payload.HALF_X], rotated[Payload.HALF_Y] = rotated[Payload.HALF_Y], rotated[Payload.HALF_X]
        rotated[Payload.GRASP_X], rotated[Payload.GRASP_Y] = rotated[Payload.GRASP_Y], -rotated[Payload.GRASP_X]
        half_x, half_y = rotated[Payload.GRASP_HALF_X], rotated[Payload.GRASP_HALF_Y]
        rotated[Payload.GRASP_HALF_X], rotated[Payload.GRASP_HALF_Y] = half_y, half_x
    return rotated


@njit(cache=True)
def compute_held_payload(payload: np.ndarray, object_pose: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return ``payload`` in the frame of a robot at ``position`` (2,) that holds it by the side that faces it."""
    dx, dy = object_pose[ObjectPose.X] - position[0], object_pose[ObjectPose.Y] - position[1]
    cos, sin = math.cos(object_pose[ObjectPose.YAW]), math.sin(object_pose[ObjectPose.YAW])
    bearing = math.atan2(dy * cos - dx * sin + payload[Payload.GRASP_Y], dx * cos + dy * sin + payload[Payload.GRASP_X])
    return rotate_payload(payload, round(bearing / (math.pi / 2)) % SIDE_COUNT)


@njit(cache=True)
def _find_reach(
    boxes: np.ndarray, payload: np.ndarray, grasp_x: float, grasp_y: float, cos: float, sin: float, workspace: Workspace
) -> tuple[float, float]:
    """Return the distance from the base pose to the grasp region's center, and the clearance around the base pose.

    The base pose moves back from the object, against the heading (``cos``, ``sin``), until the body has clearance.
    """
    near_face_distance = payload[Payload.HALF_X] + payload[Payload.GRASP_X]
    reach = max(near_face_distance + workspace.toe_clearance, workspace.min_reach)
    reach = min(reach, max(workspace.extended_reach, near_face_distance + _MIN_TOE_CLEARANCE))
    x, y = grasp_x - reach * cos, grasp_y - reach * sin
    clearance = compute_clearance(boxes, x, y, MAX_WALKABLE_HEIGHT, MIN_OVERHEAD_HEIGHT)
    while clearance < workspace.body_clearance and reach < workspace.extended_reach:
        step = max(min(workspace.body_clearance - clearance + 1e-4, _MAX_REACH_STEP), _MIN_REACH_STEP)
        next_reach = min(reach + step, workspace.extended_reach)
        x, y = grasp_x - next_reach * cos, grasp_y - next_reach * sin
        next_clearance = compute_clearance(boxes, x, y, MAX_WALKABLE_HEIGHT, MIN_OVERHEAD_HEIGHT)
        if 0 < next_clearance < clearance:
            break
        reach, clearance = next_reach, next_clearance
    return reach, clearance


@njit(cache=True)
def evaluate_base_pose(
    boxes: np.ndarray, payload: np.ndarray, target: np.ndarray, heading: float, workspace: Workspace
) -> BasePlacement:
    """Position the robot, facing ``heading``, to hold an object at ``target`` (ObjectPose,) and evaluate the result.

    ``boxes`` (N, OrientedBox) are the obstacles, and ``payload`` (Payload,) is in the robot's frame.
    """
    half_x, half_y, half_z, offset_x, offset_y, offset_z, _, grasp_half_y, grasp_half_z = payload
    center_x, center_y, center_z = target[ObjectPose.X], target[ObjectPose.Y], target[ObjectPose.Z]
    cos, sin = math.cos(heading), math.sin(heading)
    grasp_x, grasp_y = center_x + offset_x * cos - offset_y * sin, center_y + offset_x * sin + offset_y * cos
    grasp_width = 2 * grasp_half_y
    reach, body_clearance = _find_reach(boxes, payload, grasp_x, grasp_y, cos, sin, workspace)
    x, y = grasp_x - reach * cos, grasp_y - reach * sin

    hip_x, hip_y = x - workspace.hip_offset * cos, y - workspace.hip_offset * sin
    hip_clearance = compute_clearance(boxes, hip_x, hip_y, MAX_WALKABLE_HEIGHT, _MAX_HIP_HEIGHT)
    hand_z = center_z + offset_z + grasp_half_z / 2
    hand_clearance = elbow_clearance = np.inf
    for sign in (-1.0, 1.0):
        lateral = sign * (grasp_width + workspace.hand_clearance) / 2
        hand_x, hand_y = grasp_x - lateral * sin, grasp_y + lateral * cos
        clearance = compute_clearance(boxes, hand_x, hand_y, hand_z + _HAND_BOTTOM, hand_z + _HAND_TOP)
        hand_clearance = min(hand_clearance, clearance)
        lateral = sign * max(abs(lateral), workspace.elbow_half_span)
        elbow_x = grasp_x - workspace.elbow_offset * cos - lateral * sin
        elbow_y = grasp_y - workspace.elbow_offset * sin + lateral * cos
        clearance = compute_clearance(boxes, elbow_x, elbow_y, hand_z + _ELBOW_BOTTOM, hand_z + _ELBOW_TOP)
        elbow_clearance = min(elbow_clearance, clearance)
    # The object must fit at this heading, and the corridor between it and the robot must be free for the arms.
    object_gap = compute_min_gap(boxes, np.array([center_x, center_y, center_z, half_x, half_y, half_z, cos, sin]))
    corridor_center = ((x + grasp_x) / 2, (y + grasp_y) / 2, hand_z + _CORRIDOR_CENTER)
    corridor_half_extents = (reach / 2, _CORRIDOR_HALF_WIDTH, _CORRIDOR_HALF_HEIGHT)
    corridor_gap = compute_min_gap(boxes, np.array(corridor_center + corridor_half_extents + (cos, sin)))

    violation = Violation.NONE
    if grasp_width > workspace.grasp_width_limit + _LENGTH_TOLERANCE or reach > workspace.reach_limit:
        violation = Violation.OBJECT_SIZE
    elif body_clearance < workspace.body_clearance_limit:
        violation = Violation.BODY_CLEARANCE
    elif hand_clearance < 0.0:
        violation = Violation.HAND_CLEARANCE
    elif object_gap < -_MAX_PENETRATION:
        violation = Violation.OBJECT_CLEARANCE
    elif corridor_gap < -_MAX_PENETRATION:
        violation = Violation.ARM_CLEARANCE

    # The total length by which the margins are missed.
    deficit = (
        max(workspace.body_clearance - body_clearance, 0.0)
        + max(workspace.hip_clearance - hip_clearance, 0.0)
        + max(reach - workspace.max_reach, 0.0)
    )
    deficit += (
        max(workspace.hand_clearance / 2 - hand_clearance, 0.0)
        + max(_ELBOW_CLEARANCE - elbow_clearance, 0.0)
        + max(-object_gap, 0.0)
        + max(-corridor_gap, 0.0)
    )
    deficit += max(grasp_width - workspace.grasp_width_limit, 0.0)
    grade = INFEASIBLE if violation != Violation.NONE else MARGINAL if deficit > _LENGTH_TOLERANCE else FEASIBLE

    reach_cost = _REACH_WEIGHT * (reach - workspace.min_reach) + _LONG_REACH_WEIGHT * max(reach - _LONG_REACH, 0.0)
    width_error = max(workspace.min_grasp_width - grasp_width, grasp_width - workspace.max_grasp_width, 0.0)
    width_cost = _GRASP_WIDTH_COST + _GRASP_WIDTH_WEIGHT * width_error if width_error > _LENGTH_TOLERANCE else 0.0
    clearance_cost = _HIP_WEIGHT * max(_PREFERRED_HIP_CLEARANCE - hip_clearance, 0.0)
    clearance_cost += _ARM_WEIGHT * max(_PREFERRED_ARM_CLEARANCE - min(hand_clearance, elbow_clearance), 0.0)
    cost = reach_cost + width_cost + clearance_cost + _DEFICIT_WEIGHT * min(deficit, _MAX_DEFICIT) + _GRADE_COSTS[grade]
    return BasePlacement(x, y, cost, grade, violation)
