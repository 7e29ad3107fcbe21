"""The rewards of the expert's task."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

import torch
import warp as wp

from humanoid_horizon.robot.warp_robot import ROOT_LINK
from humanoid_horizon.tasks.mdp.state import (
    CARRY,
    BodyState,
    PathState,
    RoomArrays,
    StageState,
    compute_world_to_heading,
    get_body_position,
)
from humanoid_horizon.tasks.mdp.struct_allocation import copy_scalars
from humanoid_horizon.utils.math_warp import get_xy
from humanoid_horizon.warm_start.controller.robot_model import ANKLE_HEIGHT, JOINT_COUNT
from humanoid_horizon.warm_start.controller.state import (
    CARRYING,
    LOWERING,
    RISING,
    WALKING,
    ControllerState,
    get_grasp_weight,
)
from humanoid_horizon.warm_start.controller.whole_body_targets import (
    FORWARD,
    LATERAL,
    YAW_RATE,
    compute_foot_lift,
    get_side_sign,
)
from humanoid_horizon.warm_start.mdp.commands import get_controller
from humanoid_horizon.warm_start.mdp.tracking_errors import TrackingErrors, compute_tracking_errors

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

wp.set_module_options({"enable_backward": False})

_SWING_HEIGHT = 0.09
"""The target height of a foot in the middle of its swing, in metres."""
_FIRST_FOOT_CONTACT = 2
"""The index of the right foot in ``StageState.contacts``."""


@wp.struct
class TrackingWeights:
    """The weights of :func:`tracking_reward`. They are set from the term's ``weights`` parameter, by name."""

    foot_height: float
    posture: float
    joint_pos: float
    hands: float
    object: float
    object_uprightness: float
    base_pose: float
    foot_slip: float
    torso_angular_velocity: float
    undesired_contact: float
    other_object_velocity: float
    rising_joint_error: float
    linear_velocity: float
    yaw_rate: float
    phase_completion: float
    grasp_loss: float
    misplaced_object: float
    unsettled_object: float


@wp.func
def _apply_gaussian(squared_error: float, width: float) -> float:
    return wp.exp(-squared_error / width)


@wp.func
def _is_walking(state: ControllerState, env: int) -> bool:
    return state.phase[env] == WALKING or state.phase[env] == CARRYING or state.gait_weight[env] > 0.5


@wp.func
def _compute_object_reward(
    stage_state: StageState, path_state: PathState, state: ControllerState, env: int, errors: TrackingErrors
) -> float:
    """Reward an object that is at rest before the lift, tracks its target in the hands, then settles at its goal."""
    if errors.expects_payload:
        squared_error = wp.length_sq(errors.payload)
        tracking = 0.45 * _apply_gaussian(squared_error, 0.03) + 0.35 * _apply_gaussian(squared_error, 0.004)
        return tracking + wp.where(stage_state.held[env], 0.25, 0.0)
    if state.phase[env] > LOWERING and path_state.leg[env] == CARRY:
        # The first 0.1 m is not penalized, or the policy would push the object closer with its shins.
        excess_distance = wp.max(stage_state.goal_distance[env, int(stage_state.stage[env])] - 0.1, 0.0)
        settling = float(wp.min(stage_state.settled_steps[env], 1)) - 0.2
        return 0.5 * _apply_gaussian(wp.pow(excess_distance, 2.0), 0.008) + settling
    return 0.8 * _apply_gaussian(wp.length_sq(stage_state.object_vel[env]), 0.1)


@wp.func
def _compute_pose_reward(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    state: ControllerState,
    env: int,
    gait_angle: float,
    weights: TrackingWeights,
) -> float:
    """Return the weighted sum of the position tracking rewards and the penalties."""
    robot, errors = bodies.robot, compute_tracking_errors(bodies, rooms, stage_state, state, env)
    squared_foot_error, foot_slip = float(0.0), float(0.0)
    for side_index in range(2):
        foot = wp.where(side_index == 0, robot.right_foot, robot.left_foot)
        lift = _SWING_HEIGHT * state.gait_weight[env] * compute_foot_lift(gait_angle, get_side_sign(side_index))
        sole_height = get_body_position(bodies, env, foot)[2] - stage_state.floor_height[env] - ANKLE_HEIGHT
        squared_foot_error += wp.pow(sole_height - lift, 2.0)
        foot_speed = wp.length(get_xy(wp.spatial_top(bodies.velocity[env, foot])))
        foot_slip += stage_state.contacts[env][_FIRST_FOOT_CONTACT + side_index] * foot_speed
    squared_joint_error = float(0.0)
    for joint in range(JOINT_COUNT):
        joint_error = bodies.joint_pos[env, joint] - state.joint_targets[env][joint]
        squared_joint_error += joint_error * joint_error
    other_object_speed = float(0.0)
    for index in range(stage_state.placed.shape[1]):
        if index != int(stage_state.stage[env]):
            other_object_speed += wp.length(wp.spatial_top(bodies.object_velocity[env, index]))

    posture_error = errors.squared_tilt / 0.05 + errors.pelvis_height * errors.pelvis_height / 0.01
    squared_hand_error = wp.length_sq(errors.right_hand) + wp.length_sq(errors.left_hand)
    hand_reward = 0.5 * (_apply_gaussian(squared_hand_error, 0.02) + _apply_gaussian(squared_hand_error, 0.0025))
    object_tilt, base_error = 1.0 - stage_state.uprightness[env], state.base_pose_error[env]
    base_pose_error = wp.length_sq(get_xy(base_error)) / 0.03 + base_error[2] * base_error[2] / 0.1
    commanded_angular_vel = wp.vec3(0.0, 0.0, state.velocity_command[env][YAW_RATE])
    torso_error = wp.length_sq(wp.spatial_bottom(bodies.velocity[env, robot.torso]) - commanded_angular_vel)
    return (
        weights.foot_height * _apply_gaussian(squared_foot_error, 0.003)
        + weights.posture * _apply_gaussian(posture_error, 1.0)
        + weights.joint_pos * _apply_gaussian(squared_joint_error, 1.2)
        + weights.hands * wp.where(get_grasp_weight(state, env) > 0.95, hand_reward, 0.7)
        + weights.object * _compute_object_reward(stage_state, path_state, state, env, errors)
        + weights.object_uprightness * (_apply_gaussian(object_tilt, 0.15) + _apply_gaussian(object_tilt, 0.02))
        + weights.base_pose * wp.where(_is_walking(state, env), 0.8, _apply_gaussian(base_pose_error, 1.0))
        - weights.foot_slip * wp.min(foot_slip, 1.0)
        - weights.torso_angular_velocity * wp.min(torso_error, 8.0) * state.gait_weight[env]
        - wp.where(stage_state.bumping[env], weights.undesired_contact, 0.0)
        - wp.min(weights.other_object_velocity * other_object_speed, 1.5)
        - wp.where(state.phase[env] >= RISING, weights.rising_joint_error * wp.sqrt(squared_joint_error), 0.0)
    )


@wp.func
def _compute_velocity_factor(
    bodies: BodyState, stage_state: StageState, state: ControllerState, env: int, weights: TrackingWeights
) -> float:
    """Return 1 minus the weighted errors of the velocity command.

    The errors are linear: under a Gaussian, the policy twists the pelvis at the commanded rate and then snaps it back.
    """
    command = state.velocity_command[env]
    velocity = wp.quat_rotate(compute_world_to_heading(bodies, env), stage_state.root_vel[env])
    forward_speed = velocity[0] * wp.where(_is_walking(state, env), 1.0, 0.3)
    linear_error = wp.length(wp.vec2(forward_speed - command[FORWARD], velocity[1] - command[LATERAL]))
    yaw_rate_error = wp.abs(wp.spatial_bottom(bodies.velocity[env, ROOT_LINK])[2] - command[YAW_RATE])
    return 1.0 - weights.linear_velocity * linear_error - weights.yaw_rate * yaw_rate_error


@wp.func
def _compute_event_reward(stage_state: StageState, state: ControllerState, env: int, weights: TrackingWeights) -> float:
    """Return the bonus for a completed phase, and the penalties for a lost grasp and for an unsettled object."""
    phase = state.phase[env]
    # The last phase has no bonus: bootstrapping at a time-out would value it as if it were repeated in every step.
    bonus = wp.where(state.phase_completed[env] and phase < RISING, weights.phase_completion, 0.0)
    reward = wp.where(state.grasp_lost[env], -weights.grasp_loss, bonus)
    if phase > LOWERING and stage_state.lifted[env] and stage_state.settled_steps[env] == 0:
        is_misplaced = stage_state.goal_distance[env, int(stage_state.stage[env])] > stage_state.tolerance[env]
        reward -= wp.where(is_misplaced, weights.misplaced_object, weights.unsettled_object)
    return reward


@wp.kernel
def _compute_tracking_reward(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    state: ControllerState,
    gait_phase: wp.array[float],
    weights: TrackingWeights,
    reward: wp.array[float],
) -> None:
    env = wp.tid()
    gait_angle = wp.tau * gait_phase[env]
    pose_reward = _compute_pose_reward(bodies, rooms, stage_state, path_state, state, env, gait_angle, weights)
    # A product, not a sum: otherwise standing still in an accurate pose would earn more than a lift that may fail.
    dense_reward = _compute_velocity_factor(bodies, stage_state, state, env, weights) * (pose_reward + 0.8) / 5.0
    reward[env] = wp.max(dense_reward, 0.0) + _compute_event_reward(stage_state, state, env, weights)


def tracking_reward(env: "TransportEnv", weights: dict[str, float]) -> torch.Tensor:
    """A dense reward of up to about 1 for tracking the controller, plus event rewards. It is 0 at a termination.

    ``weights`` has a value for each field of :class:`TrackingWeights`. Those of the penalties are positive too.
    """
    weight_struct = copy_scalars(TrackingWeights, SimpleNamespace(**weights))
    reward = torch.empty(env.num_envs, device=env.device)
    get_controller(env).launch_kernel(_compute_tracking_reward, weight_struct, reward)
    return reward.masked_fill_(env.termination_manager.terminated, 0.0)


def residual_change(env: "TransportEnv") -> torch.Tensor:
    """The mean squared change of the residual since the previous step."""
    controller = get_controller(env)
    return (controller.compute_residual() - controller.previous_residual).square().mean(1)
