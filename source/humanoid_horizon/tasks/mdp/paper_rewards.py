"""The paper's eight reward terms, each in [0, 1]. They reward pushing an object along the floor as much as carrying it.

A ``decay`` is the rate of an exponential, per metre or per radian, and a ``speed`` is in m/s.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from isaaclab.managers import ManagerTermBase, RewardTermCfg
from isaaclab.utils.math import quat_apply_inverse, quat_error_magnitude

from humanoid_horizon.rooms.columns import LocalBox, ObjectPose
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.path_tracking import WAYPOINT_HEIGHT
from humanoid_horizon.tasks.mdp.rewards import get_goal_distance, is_near_goal
from humanoid_horizon.tasks.mdp.state import CARRY
from humanoid_horizon.utils.math_torch import make_yaw_quat

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

_ARRIVAL_DISTANCE = 0.5
"""Metres, from the pelvis to the object or to the end of the path."""
_SPEED_ERROR_WEIGHT = 2.0
_MAX_FLOOR_LEVEL = 0.1
"""An object whose underside is lower than this many metres is on the floor."""
_SURFACE_POINT_COUNT = 50
_GRID_SIZE = 7
"""The number of candidate surface points along each edge of a box."""


def _compute_speed_reward(
    target: torch.Tensor, position: torch.Tensor, velocity: torch.Tensor, speed: float
) -> torch.Tensor:
    """Return a Gaussian of the difference between ``speed`` and the component of ``velocity`` towards ``target``."""
    closing_speed = (torch.nn.functional.normalize(target - position, dim=1) * velocity).sum(1)
    return torch.exp(-_SPEED_ERROR_WEIGHT * (speed - closing_speed) ** 2)


def _compute_object_distance(env: TransportEnv) -> torch.Tensor:
    progress = transport(env).progress
    return (progress.object_pos[:, :2] - progress.root_pos[:, :2]).norm(dim=1)


def _is_object_near_goal(env: TransportEnv) -> torch.Tensor:
    return is_near_goal(env, get_goal_distance(env))


def _has_arrived(env: TransportEnv) -> torch.Tensor:
    return (_compute_object_distance(env) < _ARRIVAL_DISTANCE) | _is_object_near_goal(env)


def _select_object_target(env: TransportEnv) -> torch.Tensor:
    """Return the waypoint (N, 3) during the carry, and the goal before it and at the end of the path."""
    command = transport(env)
    is_on_path = (command.route.leg == CARRY) & (command.route.remaining > _ARRIVAL_DISTANCE)
    return torch.where(is_on_path[:, None], command.route.waypoint, command.progress.goal[:, ObjectPose.POSITION])


def _sample_surface_points(parts: torch.Tensor) -> torch.Tensor:
    """Return farthest-point samples (n, _SURFACE_POINT_COUNT, 3) of n objects that consist of boxes (n, P, 6)."""
    ticks = torch.linspace(-1, 1, _GRID_SIZE, device=parts.device)
    grid = torch.cartesian_prod(ticks, ticks, ticks)
    unit_surface = grid[grid.abs().amax(1) == 1]
    parts = torch.where(parts[..., LocalBox.HALF_X, None] > 0, parts, parts[:, :1])[:, :, None]
    candidates = (parts[..., LocalBox.CENTER] + parts[..., LocalBox.HALF_EXTENTS] * unit_surface).flatten(1, 2)
    samples, distances = [], torch.full(candidates.shape[:2], torch.inf, device=parts.device)
    for _ in range(_SURFACE_POINT_COUNT):
        samples.append(candidates[torch.arange(len(candidates)), distances.argmax(1)])
        distances = torch.minimum(distances, (candidates - samples[-1][:, None]).norm(dim=-1))
    return torch.stack(samples, dim=1)


def approach_speed(env: TransportEnv, speed: float = 1.5) -> torch.Tensor:
    """Walking at ``speed`` towards the waypoint, or towards the object at the end of the path."""
    command = transport(env)
    progress, route = command.progress, command.route
    is_on_path = (route.leg != CARRY) & (route.remaining > _ARRIVAL_DISTANCE)
    target = torch.where(is_on_path[:, None], route.waypoint, progress.object_pos)
    reward = _compute_speed_reward(target[:, :2], progress.root_pos[:, :2], progress.root_vel[:, :2], speed)
    return reward.masked_fill(_has_arrived(env), 1.0)


def approach_distance(env: TransportEnv, decay: float = 0.5) -> torch.Tensor:
    """Proximity of the pelvis to the object."""
    return torch.exp(-decay * _compute_object_distance(env)).masked_fill(_has_arrived(env), 1.0)


class HandProximity(ManagerTermBase):
    """Proximity of each hand to the nearest of 50 points on the object's surface."""

    def __init__(self, cfg: RewardTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        parts = env.rooms.object_parts
        self._points = _sample_surface_points(parts.flatten(0, 1)).unflatten(0, parts.shape[:2])
        self._hand_links = env.cfg.robot.get_link_indices(env.cfg.robot.roles.hands)

    def __call__(self, env: TransportEnv, decay: float = 5.0) -> torch.Tensor:
        command = transport(env)
        hand_positions = env.scene["robot"].data.body_link_pose_w.torch[:, self._hand_links, :3]
        offsets = hand_positions - (env.scene.env_origins + command.progress.object_pos)[:, None]
        local_offsets = quat_apply_inverse(command.progress.object_quat[:, None].expand(-1, 2, -1), offsets)
        points = self._points[command.room, command.stage]
        distances = (local_offsets[:, :, None] - points[:, None]).norm(dim=-1).amin(-1)
        return torch.exp(-decay * distances).mean(1).nan_to_num().masked_fill(_is_object_near_goal(env), 1.0)


def lift(env: TransportEnv, height: float = WAYPOINT_HEIGHT) -> torch.Tensor:
    """The object's rise towards ``height`` metres above the higher of start and goal; 1 if both are on the floor."""
    command = transport(env)
    index = (command.room, command.stage)
    start_z, goal_z = env.rooms.object_start[index][:, ObjectPose.Z], command.progress.goal[:, ObjectPose.Z]
    highest_z = torch.maximum(start_z, goal_z)
    is_on_floor = highest_z - env.rooms.object_size[index][:, 2] / 2 < _MAX_FLOOR_LEVEL
    rise = ((command.progress.object_pos[:, 2] - start_z) / (highest_z + height - start_z)).clamp(0.0, 1.0)
    return rise.masked_fill(is_on_floor | _is_object_near_goal(env), 1.0)


def object_speed(env: TransportEnv, speed: float = 1.5) -> torch.Tensor:
    """The object moving at ``speed`` towards its waypoint."""
    progress = transport(env).progress
    reward = _compute_speed_reward(_select_object_target(env), progress.object_pos, progress.object_vel, speed)
    return reward.masked_fill(_is_object_near_goal(env), 1.0)


def object_to_waypoint(env: TransportEnv, decay: float = 1.0) -> torch.Tensor:
    """Proximity of the object to its waypoint."""
    return torch.exp(-decay * (_select_object_target(env) - transport(env).progress.object_pos).norm(dim=1))


def object_to_goal(env: TransportEnv, decay: float = 5.0) -> torch.Tensor:
    """Proximity of the object to its goal."""
    return torch.exp(-decay * get_goal_distance(env))


def object_orientation(env: TransportEnv, decay: float = 2.0) -> torch.Tensor:
    """Alignment of the object's orientation with the goal's, including yaw."""
    progress = transport(env).progress
    goal_quat = make_yaw_quat(progress.goal[:, ObjectPose.YAW])
    return torch.exp(-decay * quat_error_magnitude(progress.object_quat, goal_quat))
