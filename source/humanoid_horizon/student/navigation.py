"""From the search's status and the map to the route that the controller follows."""

import torch
from torch.nn import functional

from humanoid_horizon.student.geometry import clamp_norm, compute_length
from humanoid_horizon.student.mapping import FAR_AWAY
from humanoid_horizon.student.planner import LOOKAHEAD_DISTANCE, evaluate_base_poses, follow_path, plan_path
from humanoid_horizon.student.state import State, Status, update_where
from humanoid_horizon.student.teacher_inputs import ObjectEstimate, Route
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle, transform_to_local, wrap_angle

REPLAN_INTERVAL = 18
"""Control steps. The last metre of a path is planned again only if the target moves or the robot deviates."""
GOAL_TOLERANCE = 0.2
SCAN_HEADING_ERROR = 1.0
"""The constant heading error, in radians, that makes the controller turn on the spot."""
RETREAT_STEPS = (30, 52)
"""The steps after letting go in which the robot walks backwards, in case the object rests on a foot."""


def _get_target_pose(state: State) -> torch.Tensor:
    """Return the planar pose of the object or, while it is carried, of its goal."""
    return torch.where(
        state["status"] == Status.CARRYING, state["goal"][:, [0, 1, 3]], state["object_box"][:, [0, 1, 6]]
    )


def _is_holding_position(state: State) -> torch.Tensor:
    """Return whether the robot is scanning or standing, and so steers back to ``hold_position``."""
    status, has_retreated = state["status"], state["loose_steps"] >= RETREAT_STEPS[1]
    return (status == Status.SCANNING) | (status > Status.PLACED) | ((status == Status.PLACED) & has_retreated)


def _plan_route(state: State, grasp_height: torch.Tensor) -> State:
    pose, box, status = state["pose"], state["object_box"], state["status"]
    is_carrying, target_pose = status == Status.CARRYING, _get_target_pose(state)
    center_z = torch.where(is_carrying, state["goal"][:, 2:3], box[:, 2:3])
    target = torch.cat([target_pose[:, :2], center_z, box[:, 3:6], target_pose[:, 2:]], dim=1)
    is_held_sideways = (box[:, 6:] - pose[:, 2:]).sin().abs() > 0.5**0.5
    is_sideways = torch.where(is_carrying, is_held_sideways.float(), box.new_tensor([0, 1, 0, 1]))[..., None]
    half_sizes = box[:, None, 3:5] * (1 - is_sideways) + box[:, None, [4, 3]] * is_sideways
    base_poses = evaluate_base_poses(state["obstacles"], target, half_sizes, center_z + grasp_height)
    # The side of the previous plan is preferred, so that noise does not make the robot alternate between two.
    has_plan = compute_length(target_pose[:, :2] - state["planned_target"][:, :2]) < 0.3
    is_same_side = ((base_poses.heading - state["base_heading"][:, None]).cos() > 0.7) & has_plan[:, None]
    base_poses = base_poses._replace(cost=base_poses.cost - 0.7 * is_same_side)

    object_obstacle = torch.cat([box[:, :2] + FAR_AWAY * is_carrying, box[:, 2:]], dim=1)
    carry_clearances = functional.pad((half_sizes[:, 0, 1:] + 0.1).clamp(0.36, 0.65), (0, 1), value=0.62)
    plan = plan_path(
        torch.cat([state["obstacles"], object_obstacle[:, None]], dim=1),
        pose[:, :2],
        target_pose[:, :2],
        base_poses,
        torch.where(is_carrying, carry_clearances, box.new_tensor([0.28, 0.5])),
        state["viewpoints"],
        status == Status.EXPLORING,
    )
    return {
        "path": plan.path,
        "base_heading": plan.heading,
        "base_reach": plan.reach,
        "planned_target": target_pose,
        "steps_to_replan": torch.full_like(status, REPLAN_INTERVAL),
    }


def update_route(state: State, estimate: ObjectEstimate) -> tuple[State, Route]:
    """Switch between approach and carry, plan where needed, and return the new state and the route."""
    status, pose, box, goal = state["status"], state["pose"], state["object_box"], state["goal"]
    is_lifted = (status == Status.APPROACHING) & (state["loose_steps"] == 0) & (estimate.clearance >= 0.05)
    is_released = ((status == Status.CARRYING) | (status == Status.PLACED)) & (state["loose_steps"] >= 10)
    is_dropped = is_released & (state["is_moving"] == 0) & (compute_length(box[:, :3] - goal[:, :3]) > GOAL_TOLERANCE)
    status = torch.where(is_released & (state["loose_steps"] >= RETREAT_STEPS[0]), float(Status.PLACED), status)
    status = torch.where(is_dropped, float(Status.APPROACHING), status + is_lifted)
    # A scan that follows a put-down keeps clear of the object.
    hold_position = pose[:, :2] - 0.15 * (status == Status.CARRYING) * angle_to_direction(pose[:, 2:])
    hold_position = torch.where(_is_holding_position(state | {"status": status}), state["hold_position"], hold_position)
    state = state | {"status": status, "hold_position": hold_position}

    target_pose = _get_target_pose(state)
    target_shift = target_pose - state["planned_target"]
    turn = wrap_angle(target_shift[:, 2:], torch.pi / 2)
    has_target_moved = (compute_length(target_shift[:, :2]) > 0.08) | (turn.abs() > 0.25)
    is_due = (state["remaining_length"] > 1.0) | (has_target_moved & (state["is_moving"] == 0))
    needs_plan = is_lifted | is_dropped | (state["steps_to_replan"] == 0) | ((state["steps_to_replan"] == 1) & is_due)
    state["steps_to_replan"] = (state["steps_to_replan"] - 1).clamp(min=1)
    grasp_height = estimate.box[:, 5:6] * (estimate.proportions[:, 3:4] + estimate.proportions[:, 4:] / 2)
    is_walking = (status >= Status.EXPLORING) & (status <= Status.CARRYING)
    state = update_where(needs_plan & is_walking, _plan_route, state, grasp_height)

    # The base pose follows the refined estimate of the target between plans, until the object is touched.
    is_fixed = (status == Status.APPROACHING) & (state["is_moving"] > 0)
    target_pose = torch.where(is_fixed & has_target_moved, state["planned_target"], target_pose)
    heading = state["base_heading"] + wrap_angle(target_pose[:, 2:] - state["base_heading"], torch.pi / 2)
    base = target_pose[:, :2] - state["base_reach"] * angle_to_direction(heading)
    base = torch.where(status == Status.EXPLORING, state["path"][:, -1], base)
    progress = follow_path(torch.cat([state["path"], base[:, None]], dim=1), pose[:, :2])
    state["remaining_length"] = torch.where(is_walking, progress.remaining_length, 2.5)
    waypoint_height = torch.maximum(state["object_rest_height"], goal[:, 2:3]) + 0.1
    route = Route(
        torch.cat([transform_to_local(pose, progress.waypoint), waypoint_height], dim=1),
        transform_to_local(pose, progress.far_waypoint),
        torch.cat([transform_to_local(pose, base), wrap_angle(heading - pose[:, 2:])], dim=1),
        progress.remaining_length,
        torch.cat([transform_to_local(pose, goal[:, :3]), goal[:, 3:] - pose[:, 2:]], dim=1),
    )
    return state, route


def substitute_virtual_task(state: State, estimate: ObjectEstimate, route: Route) -> tuple[ObjectEstimate, Route]:
    """Where the student has no object to move, return a virtual object and route that make it search or stand.

    The teacher knows only transport. It turns on the spot at a base pose with the wrong heading, walks towards a
    distant object, steps back to a base pose behind it, and stands still in front of an object that is at its goal.
    """
    status, zero = state["status"], torch.zeros_like(state["status"])
    is_scanning, is_exploring = status == Status.SCANNING, status == Status.EXPLORING
    is_retreating = (status == Status.PLACED) & (state["loose_steps"] < RETREAT_STEPS[1])
    is_virtual, is_active = (
        (status <= Status.EXPLORING) | (status >= Status.PLACED),
        is_scanning | is_exploring | is_retreating,
    )
    heading = SCAN_HEADING_ERROR * is_scanning + direction_to_angle(route.waypoint) * is_exploring
    direction = angle_to_direction(heading)
    base = clamp_norm(transform_to_local(state["pose"], state["hold_position"]), 0.3) * _is_holding_position(state)
    base = base + (2.0 * is_exploring - 0.2 * is_retreating) * direction
    center = functional.pad(base + (0.55 - 0.1 * is_active) * direction, (0, 1), value=0.19)
    virtual_estimate = ObjectEstimate(
        torch.cat([center, zero + status.new_tensor([0.19, 0.19, 0.19]), heading], dim=1),
        0 * estimate.tilt,
        0 * estimate.velocity,
        zero + status.new_tensor([0, 0, 0, 0, 1]),
        zero + 7,
        zero,
        estimate.contacts * status.new_tensor([0, 0, 1, 1]),
    )
    virtual_route = Route(
        functional.pad(clamp_norm(base, LOOKAHEAD_DISTANCE), (0, 1), value=0.29),
        clamp_norm(base, 2.2 * LOOKAHEAD_DISTANCE),
        torch.cat([base, heading], dim=1),
        compute_length(base),
        functional.pad(center + is_active * status.new_tensor([-1.5, 1, 0]), (0, 1)),
    )
    return (
        ObjectEstimate(*(torch.where(is_virtual, *pair) for pair in zip(virtual_estimate, estimate, strict=True))),
        Route(*(torch.where(is_virtual, *pair) for pair in zip(virtual_route, route, strict=True))),
    )
