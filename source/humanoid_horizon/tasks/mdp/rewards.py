"""The default reward terms: the paper's eight, modified to reward carrying and releasing, and additional terms.

Each lies in [0, 1], except :func:`earlier_placements`. A ``decay`` is the rate of an exponential, per metre or per
radian, and a ``speed`` is in m/s. :mod:`.paper_rewards` has the terms as published.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from humanoid_horizon.rooms.columns import ObjectPose
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.state import CARRY

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

NEAR_GOAL_MARGIN = 0.1
"""Metres beyond the goal tolerance within which the terms that releasing the object would forfeit stay at 1."""
_SPEED_WEIGHT, _HEADING_WEIGHT = 0.65, 0.35
_BRAKING_START, _BRAKING_LENGTH = 0.7, 0.4
"""Metres. From this remaining path length, a lower bound of the walking reward rises to 1 over this length."""
_ARRIVAL_LENGTH = 0.3
"""The remaining path length below which :func:`approach_distance` is 1."""
_HOLD_WEIGHT, _CLEARANCE_WEIGHT = 0.25, 0.75


def get_goal_distance(env: TransportEnv) -> torch.Tensor:
    """Return the 3D distance (N,) from the object's center to its goal."""
    command = transport(env)
    return command.progress.goal_distance.gather(1, command.stage[:, None])[:, 0]


def is_near_goal(env: TransportEnv, distance: torch.Tensor) -> torch.Tensor:
    """Return whether ``distance`` (N,) is below the goal tolerance plus ``NEAR_GOAL_MARGIN``."""
    return distance < transport(env).progress.tolerance + NEAR_GOAL_MARGIN


def _is_delivered(env: TransportEnv) -> torch.Tensor:
    """Return whether the object has been carried to a position above its goal."""
    progress = transport(env).progress
    horizontal_distance = (progress.object_pos[:, :2] - progress.goal[:, ObjectPose.XY]).norm(dim=1)
    return progress.carried_enough & is_near_goal(env, horizontal_distance)


def _is_carrying(env: TransportEnv) -> torch.Tensor:
    command = transport(env)
    return command.progress.carried & (command.route.leg == CARRY)


def _compute_walking_reward(env: TransportEnv, speed: float) -> torch.Tensor:
    """Return the reward for the velocity towards the waypoint, up to ``speed``, and for facing the waypoint.

    Both parts are linear, so that turning in place also has a gradient. The end of the path is exempt, for braking.
    """
    command = transport(env)
    progress, route = command.progress, command.route
    direction = torch.nn.functional.normalize(route.waypoint[:, :2] - progress.root_pos[:, :2], dim=1)
    speed_reward = ((direction * progress.root_vel[:, :2]).sum(1) / speed).clamp(0.0, 1.0)
    heading_cosine = direction[:, 0] * progress.yaw.cos() + direction[:, 1] * progress.yaw.sin()
    heading_reward = 1 - heading_cosine.clamp(-1.0, 1.0).acos() / torch.pi
    lower_bound = ((_BRAKING_START - route.remaining) / _BRAKING_LENGTH).clamp(max=1.0)
    return torch.maximum(_SPEED_WEIGHT * speed_reward + _HEADING_WEIGHT * heading_reward, lower_bound)


def approach_speed(env: TransportEnv, speed: float = 1.4) -> torch.Tensor:
    """Walking along the path to the object."""
    return _compute_walking_reward(env, speed).masked_fill(transport(env).route.leg == CARRY, 1.0)


def approach_distance(env: TransportEnv, decay: float = 0.5) -> torch.Tensor:
    """Proximity to the grasp base pose, by path length."""
    route = transport(env).route
    return torch.exp(-decay * (route.remaining - _ARRIVAL_LENGTH).clamp(min=0.0)).masked_fill(route.leg == CARRY, 1.0)


def hands(env: TransportEnv, decay: float = 5.0, fine_decay: float = 25.0) -> torch.Tensor:
    """Proximity of each hand to its grasp point. ``fine_decay`` rewards a grasp that keeps the object level."""
    gaps = transport(env).progress.grasp_gap
    reward = (torch.exp(-decay * gaps) + torch.exp(-fine_decay * gaps)).mean(1) / 2
    return reward.masked_fill(_is_delivered(env), 1.0)


def lift(env: TransportEnv, height: float = 0.12) -> torch.Tensor:
    """Holding the object with both arms, and its clearance up to ``height`` metres."""
    progress = transport(env).progress
    reward = progress.held * (_HOLD_WEIGHT + _CLEARANCE_WEIGHT * (progress.clearance / height).clamp(0.0, 1.0))
    return reward.masked_fill(_is_delivered(env), 1.0)


def object_speed(env: TransportEnv, speed: float = 1.3) -> torch.Tensor:
    """Carrying the object along the path to its goal."""
    return (_compute_walking_reward(env, speed) * _is_carrying(env)).masked_fill(_is_delivered(env), 1.0)


def object_to_waypoint(env: TransportEnv, decay: float = 0.4) -> torch.Tensor:
    """Proximity to the place base pose, by path length, while carrying."""
    reward = torch.exp(-decay * transport(env).route.remaining) * _is_carrying(env)
    return reward.masked_fill(_is_delivered(env), 1.0)


def object_to_goal(env: TransportEnv, decay: float = 5.0) -> torch.Tensor:
    """Proximity of the object to its goal, if it was carried."""
    return torch.exp(-decay * get_goal_distance(env)) * transport(env).progress.carried_enough


def object_orientation(env: TransportEnv, decay: float = 2.0) -> torch.Tensor:
    """Uprightness of the object. Its yaw is ignored."""
    return torch.exp(-decay * transport(env).progress.uprightness.clamp(-1.0, 1.0).acos())


def placement(env: TransportEnv, accuracy_scale: float = 0.12) -> torch.Tensor:
    """The object was carried and is settled. One third is a Gaussian in the goal distance over ``accuracy_scale``."""
    progress = transport(env).progress
    accuracy = torch.exp(-((get_goal_distance(env) / accuracy_scale) ** 2))
    return ((progress.settled_steps > 0) & progress.carried_enough) * (2 + accuracy) / 3


def earlier_placements(env: TransportEnv) -> torch.Tensor:
    """The number of objects that this episode's earlier stages have placed. It makes advancing better than waiting."""
    command = transport(env)
    return command.progress.placed.sum(1) - command.stream


def undesired_contacts(env: TransportEnv) -> torch.Tensor:
    """A link other than a foot presses on something other than the object."""
    return transport(env).progress.bumping.float()


def non_arm_object_contact(env: TransportEnv) -> torch.Tensor:
    """A link outside the arms touches the object. An object on the toes or against the head never settles."""
    return transport(env).progress.crowding.float()


def other_object_velocity(env: TransportEnv, speed: float = 0.2) -> torch.Tensor:
    """The sum of the other objects' speeds, as a fraction of ``speed``."""
    speeds = env.scene["objects"].data.body_com_vel_w.torch[..., :3].norm(dim=2)
    total_speed = speeds.scatter(1, transport(env).stage[:, None], 0.0).sum(1)
    return (1 / speed * total_speed).nan_to_num().clamp(max=1.0)


def target_change(env: TransportEnv) -> torch.Tensor:
    """The mean squared change of the PD targets in one step, in square radians."""
    return env.action_manager.get_term("targets").target_change.square().mean(1).nan_to_num().clamp(max=1.0)


def is_placed_object_disturbed(env: TransportEnv, every: bool = False) -> torch.Tensor:
    """Return the reward gate's condition: the previous object, or with ``every`` any placed one, is off its goal."""
    command = transport(env)
    is_disturbed = command.find_disturbed_objects()
    return is_disturbed.any(1) if every else is_disturbed.gather(1, (command.stage[:, None] - 1).clamp(min=0))[:, 0]
