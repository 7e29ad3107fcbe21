"""The teacher's task observations, computed from a student's estimates.

This is the whole interface between estimation and control. It mirrors :mod:`humanoid_horizon.tasks.mdp.observations`,
and a test compares the two. Everything is in the heading frame, with heights above the floor.
"""

from typing import NamedTuple

import torch
from torch.nn import functional

from humanoid_horizon.student.geometry import clamp_norm, compute_length
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle, rotate_2d

RAY_COUNT = 12
HAND_RADIUS = 0.04


class ObjectEstimate(NamedTuple):
    """The object to move, and the robot's contacts."""

    box: torch.Tensor
    """(N, 7)"""
    tilt: torch.Tensor
    """(N, 2): the x and y of the object's z axis."""
    velocity: torch.Tensor
    """(N, 6): linear, then angular."""
    proportions: torch.Tensor
    """(N, 5): the center of mass, then the grasp region's height and half height, divided by the half extents."""
    mass: torch.Tensor
    clearance: torch.Tensor
    contacts: torch.Tensor
    """(N, 4): right and left arm on the object, right and left foot on the floor."""


class Route(NamedTuple):
    """Where the robot is going."""

    waypoint: torch.Tensor
    """(N, 3)"""
    far_waypoint: torch.Tensor
    """(N, 2)"""
    base_pose: torch.Tensor
    """(N, 3): the planar pose at the end of the path."""
    remaining_length: torch.Tensor
    goal: torch.Tensor
    """(N, 4): center and yaw."""


class Grasp(NamedTuple):
    """The points on the object's side faces for the hands of a robot that faces +x."""

    center: torch.Tensor
    to_left_hand: torch.Tensor
    half_width: torch.Tensor
    half_depth: torch.Tensor
    height: torch.Tensor
    """Above the object's underside."""


def compute_object_axes(yaw: torch.Tensor, tilt: torch.Tensor) -> torch.Tensor:
    """Return the x, y and z axes (N, 3, 3), as rows, of a box that is rotated by ``yaw`` and then tilted."""
    tilt, level_x = clamp_norm(tilt, 0.98), angle_to_direction(yaw)
    z_axis = torch.cat([tilt, (1 - tilt.square().sum(1, keepdim=True)).sqrt()], dim=1)
    lean = (tilt * level_x).sum(1, keepdim=True)
    x_axis = torch.cat([level_x - tilt * lean / (1 + z_axis[:, 2:]), -lean], dim=1)
    return torch.stack([x_axis, torch.linalg.cross(z_axis, x_axis), z_axis], dim=1)


def compute_grasp(estimate: ObjectEstimate, axes: torch.Tensor) -> Grasp:
    """Return the grasp on the pair of faces that is most nearly to the left and right."""
    half_extents, half_height = estimate.box[:, 3:6], estimate.box[:, 5:6]
    is_across_x = (axes[:, 0, 1:2].abs() > axes[:, 1, 1:2].abs()).float()
    across_mask = torch.cat([is_across_x, 1 - is_across_x], dim=1)
    across = across_mask * axes[:, :2, 1].sign()
    away = torch.cat([across[:, 1:], -across[:, :1]], dim=1)
    half_width, half_depth = (
        (mask * half_extents[:, :2]).sum(1, keepdim=True) for mask in (across_mask, 1 - across_mask)
    )
    center_of_mass = estimate.proportions[:, :3] * half_extents
    grip_z, grip_half_height = (estimate.proportions[:, 3:] * half_height).split(1, dim=1)
    z = torch.maximum(torch.maximum(center_of_mass[:, 2:] + 0.17, 0.55 - half_height), grip_z)
    z = torch.minimum(grip_z + grip_half_height - 0.05, z)
    spread = ((half_width - 0.22) / 0.14).clamp(0, 1)
    depth = (away * center_of_mass[:, :2]).sum(1, keepdim=True) + 0.024 - 0.018 * spread.square() * (3 - 2 * spread)
    center = estimate.box[:, :3] + (torch.cat([away * depth, z], dim=1)[..., None] * axes).sum(1)
    to_left_hand = ((across * (half_width + HAND_RADIUS))[..., None] * axes[:, :2]).sum(1)
    return Grasp(center, to_left_hand, half_width, half_depth + depth, z + half_height)


def cast_obstacle_rays(pose: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """Return the ``obstacles`` term, for a planar ``pose`` among ``boxes`` (N, B, 7) in any common frame."""
    start = rotate_2d(pose[:, None, :2] - boxes[..., :2], -boxes[..., 6:])
    angles = (
        pose[:, None, 2:] - boxes[..., 6:] + torch.arange(RAY_COUNT, device=pose.device) * (2 * torch.pi / RAY_COUNT)
    )
    inverse_x, inverse_y = 1 / (angles.cos() + 1e-9), 1 / (angles.sin() + 1e-9)
    middle_x, middle_y = -start[..., :1] * inverse_x, -start[..., 1:] * inverse_y
    span_x, span_y = boxes[..., 3:4] * inverse_x.abs(), boxes[..., 4:5] * inverse_y.abs()
    entry, leave = (
        torch.maximum(middle_x - span_x, middle_y - span_y).relu(),
        torch.minimum(middle_x + span_x, middle_y + span_y),
    )
    nearness, nearest = ((1 - entry).relu() * (entry <= leave)).max(1)
    return torch.cat([nearness, nearness * (boxes[..., 2] + boxes[..., 5]).gather(1, nearest).clamp(max=1.5)], dim=1)


def compute_placed_object_term(centers: torch.Tensor, is_placed: torch.Tensor, pelvis: torch.Tensor) -> torch.Tensor:
    """Return the ``placed_object`` term for ``centers`` (N, K, 3). A placed object is taken to be 5 cm off its goal."""
    weights = (1.5 - compute_length(centers[..., :2])).relu() * is_placed
    weights = weights * (weights >= weights.amax(1, keepdim=True))
    return (weights * functional.pad(centers - pelvis[:, None], (0, 1), value=0.05)).sum(1)


def compute_task_terms(
    estimate: ObjectEstimate, route: Route, pelvis: torch.Tensor, hands: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Return the ``task_state``, ``path_ahead`` and ``grasp_state`` terms. ``hands`` (N, 2, 3) are right, then left."""
    center, half_height, goal = estimate.box[:, :3], estimate.box[:, 5:6], route.goal[:, :3]
    axes = compute_object_axes(estimate.box[:, 6:], estimate.tilt)
    goal_rotation = functional.pad(functional.pad(angle_to_direction(route.goal[:, 3:]), (0, 3)), (0, 1), value=1.0)
    task_state = [
        center - pelvis,
        axes[:, 0],
        axes[:, 2],
        estimate.velocity,
        goal - pelvis,
        goal_rotation,
        route.waypoint - pelvis,
    ]

    remaining, waypoint, heading_error = route.remaining_length, route.waypoint[:, :2], route.base_pose[:, 2:]
    bearing = direction_to_angle(waypoint) * (compute_length(waypoint) / 0.4).clamp(max=1)
    pose_error = [clamp_norm(route.base_pose[:, :2], 0.5), heading_error, torch.ones_like(bearing), heading_error.cos()]
    arrival = (1.5 - remaining).clamp(0, 1) * torch.cat([*pose_error, heading_error.clamp(-0.4, 0.4)], dim=1)
    path_ahead = [
        route.far_waypoint,
        bearing,
        arrival,
        remaining.clamp(max=0.6),
        remaining.clamp(max=2.5),
        bearing.abs(),
    ]
    path_ahead += [bearing.clamp(-0.8, 0.8), waypoint[:, 1:].clamp(-0.2, 0.2)]

    grasp, nearness = compute_grasp(estimate, axes), ((1.3 - compute_length(center[:, :2])) / 0.5).clamp(0, 1)
    hand_offsets = grasp.center[:, None] + torch.stack([-grasp.to_left_hand, grasp.to_left_hand], dim=1) - hands
    to_goal, level_to_goal = goal - center, clamp_norm((goal - center)[:, :2], 0.4)
    grasp_state = [
        nearness * grasp.half_width,
        nearness * grasp.half_depth,
        2 * half_height,
        estimate.mass,
        grasp.height,
    ]
    grasp_state += [grasp.center[:, 2:].clamp(max=1.6), nearness * clamp_norm(hand_offsets, 0.3).flatten(1)]
    grasp_state += [nearness * clamp_norm(grasp.center - pelvis, 1.0), level_to_goal, to_goal[:, 2:].clamp(-0.6, 0.6)]
    grasp_state += [compute_length(to_goal).clamp(max=0.5), compute_length(level_to_goal), goal[:, 2:] - half_height]
    grasp_state += [estimate.contacts, estimate.clearance.clamp(0.0, 0.25)]
    grasp_state += [nearness * grasp.to_left_hand[:, :1] / (grasp.half_width + HAND_RADIUS)]
    return {
        "task_state": torch.cat(task_state, dim=1).clamp(-5, 5),
        "path_ahead": torch.cat(path_ahead, dim=1),
        "grasp_state": torch.cat(grasp_state, dim=1),
    }


class TrueObjectState(NamedTuple):
    """What the simulator's own observation terms say about the object. Only training reads it."""

    center: torch.Tensor
    yaw: torch.Tensor
    tilt: torch.Tensor
    velocity: torch.Tensor
    mass: torch.Tensor
    clearance: torch.Tensor
    contacts: torch.Tensor


def read_true_object_state(terms: dict[str, torch.Tensor]) -> TrueObjectState:
    """Return the object's state from the simulator's ``terms``."""
    task_state, grasp_state = terms["task_state"], terms["grasp_state"]
    x_axis, z_axis = task_state[:, 3:6], task_state[:, 6:9]
    y_axis = torch.linalg.cross(z_axis, x_axis)
    yaw = torch.atan2(x_axis[:, 1:2] - y_axis[:, :1], x_axis[:, :1] + y_axis[:, 1:2])
    center = task_state[:, :3] + functional.pad(terms["body_state"][:, :1], (2, 0))
    mass, clearance, contacts = grasp_state[:, 3:4], grasp_state[:, 25:26], grasp_state[:, 21:25]
    return TrueObjectState(center, yaw, z_axis[:, :2], task_state[:, 9:15], mass, clearance, contacts)


def substitute_true_object(
    terms: dict[str, torch.Tensor], true_terms: dict[str, torch.Tensor], is_same_object: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Return a student's ``terms`` with the true foot contacts and, where ``is_same_object`` (N, 1), the true object.

    The path and the goal stay the student's, so that the teacher's action on these terms follows the student's plan.
    """
    columns = torch.arange(27, device=is_same_object.device)
    is_true = {
        "task_state": is_same_object & (columns < 15),
        "grasp_state": (is_same_object & ((columns < 15) | (columns >= 21))) | (columns == 23) | (columns == 24),
        "shape_latent": is_same_object,
    }
    return terms | {name: torch.where(mask, true_terms[name], terms[name]) for name, mask in is_true.items()}
