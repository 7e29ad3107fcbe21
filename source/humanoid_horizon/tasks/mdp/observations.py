"""The observation terms. :mod:`.observation_layout` has their fields, frames and units."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import torch

from humanoid_horizon.robot.mirror import mirrored
from humanoid_horizon.robot.symmetry import compute_joint_mirror
from humanoid_horizon.tasks.mdp import observation_kernels as kernels
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.observation_layout import (
    GAIT_CLOCK,
    GRASP_STATE,
    OBSTACLES,
    PATH_AHEAD,
    PLACED_OBJECT,
    TASK_STATE,
    ObservationLayout,
    compute_body_state_mirror,
    make_body_state_layout,
)
from humanoid_horizon.tasks.mdp.struct_allocation import copy_scalars

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def _run_kernel(env: TransportEnv, kernel: Any, layout: ObservationLayout, *inputs: Any) -> torch.Tensor:
    """Return the (N, ``layout.width``) tensor that ``kernel`` computes from ``inputs``."""
    out = torch.empty(env.num_envs, layout.width, device=env.device)
    transport(env).launch_kernel(kernel, *inputs, out)
    return out


@mirrored(compute_body_state_mirror)
def body_state(env: TransportEnv) -> torch.Tensor:
    """The pelvis height, and the position, 6D rotation, linear velocity and angular velocity of each link."""
    command, layout = transport(env), make_body_state_layout(env.cfg.robot)
    offsets = copy_scalars(kernels.BodyStateOffsets, layout.offsets)
    return _run_kernel(env, kernels.body_state, layout, offsets, command.wp_bodies, command.wp_progress)


@mirrored(TASK_STATE.mirror)
def task_state(env: TransportEnv) -> torch.Tensor:
    """The object's pose and velocity, the goal pose and the waypoint."""
    command = transport(env)
    return _run_kernel(env, kernels.task_state, TASK_STATE, command.wp_bodies, command.wp_progress, command.wp_route)


@mirrored(PATH_AHEAD.mirror)
def path_ahead(env: TransportEnv) -> torch.Tensor:
    """The waypoint's bearing, a point beyond it, the base pose at the end of the path, and the remaining length."""
    command = transport(env)
    return _run_kernel(env, kernels.path_ahead, PATH_AHEAD, command.wp_bodies, command.wp_progress, command.wp_route)


@mirrored(GRASP_STATE.mirror)
def grasp_state(env: TransportEnv) -> torch.Tensor:
    """The object's size and mass, the hands' offsets from their grasp points, contacts, and the offset to the goal."""
    command = transport(env)
    return _run_kernel(env, kernels.grasp_state, GRASP_STATE, command.wp_bodies, command.wp_rooms, command.wp_progress)


@mirrored(OBSTACLES.mirror)
def obstacles(env: TransportEnv) -> torch.Tensor:
    """The proximity and the height of the first obstacle along each horizontal ray."""
    command = transport(env)
    return _run_kernel(env, kernels.obstacles, OBSTACLES, command.wp_bodies, command.wp_rooms, command.wp_progress)


@mirrored(PLACED_OBJECT.mirror)
def placed_object(env: TransportEnv) -> torch.Tensor:
    """The position of the nearest placed object and its distance from its goal. Both fade to zero at 1.5 m."""
    command = transport(env)
    return _run_kernel(env, kernels.placed_object, PLACED_OBJECT, command.wp_bodies, command.wp_progress)


@mirrored(compute_joint_mirror)
def joint_positions(env: TransportEnv) -> torch.Tensor:
    """The joint angles (N, J). This is Isaac Lab's ``joint_pos`` with a declared mirror matrix."""
    return env.scene["robot"].data.joint_pos.torch


@mirrored(compute_joint_mirror)
def previous_action(env: TransportEnv) -> torch.Tensor:
    """The previous action (N, J). Unlike Isaac Lab's ``last_action``, it is clipped and is part of the start state."""
    return env.action_manager.get_term("targets").raw_actions


@mirrored(GAIT_CLOCK.mirror)
def gait_clock(env: TransportEnv) -> torch.Tensor:
    """The sine and cosine of a periodic clock that depends only on time."""
    angle = 2 * math.pi * env.get_gait_phase()
    return torch.stack([angle.sin(), angle.cos()], dim=1)


def bps_encoding(env: TransportEnv) -> torch.Tensor:
    """The object's basis point set encoding (N, 600): the vectors from 200 fixed points to its surface."""
    command = transport(env)
    return env.rooms.bps_encoding.flatten(0, 1).index_select(0, command.room * command.cfg.num_stages + command.stage)


def stage_state(env: TransportEnv) -> torch.Tensor:
    """The critic's privileged input (N, 8): the task state that affects the reward but is not part of the scene."""
    command = transport(env)
    progress, route = command.progress, command.route
    placed_in_episode = (command.stage > command.stream) * (progress.placed.sum(1) - command.stream)
    settled_fraction = (progress.settled_steps / command.cfg.stage_rule.settle_steps).clamp(max=1.0)
    columns = (
        command.gate_open,
        progress.carried_enough,
        progress.lifted,
        progress.done_steps > 0,
        settled_fraction,
        route.leg,
        route.remaining,
        placed_in_episode,
    )
    return torch.stack([column.float() for column in columns], dim=1)


def motion_window(env: TransportEnv) -> torch.Tensor:
    """The discriminator's input (N, WINDOW_LENGTH, F): the episode's latest AMP feature frames, newest first."""
    return env.motion_history.update_window()
