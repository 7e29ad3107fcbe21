"""The observations of the residual policy. Vectors are in the heading frame unless stated otherwise."""

from typing import TYPE_CHECKING

import numpy as np
import torch
import warp as wp

from humanoid_horizon.robot.mirror import ANGULAR_VECTOR, PLANAR_POSE, SCALAR, VECTOR, mirrored, swap_sides
from humanoid_horizon.robot.symmetry import compute_joint_mirror
from humanoid_horizon.robot.warp_robot import ROOT_LINK
from humanoid_horizon.tasks.mdp.observation_layout import ObservationLayout
from humanoid_horizon.tasks.mdp.state import (
    BodyState,
    PathState,
    RoomArrays,
    StageState,
    compute_world_to_heading,
    get_body_position,
)
from humanoid_horizon.utils.math_warp import clamp_norm, write_vec3
from humanoid_horizon.warm_start.controller.robot_model import CONTROLLER_ROBOT, JOINT_COUNT
from humanoid_horizon.warm_start.controller.state import (
    CARRYING,
    FINISHED,
    RELEASING,
    RISING,
    WALKING,
    ControllerState,
    get_grasp_weight,
    get_phase_fraction,
)
from humanoid_horizon.warm_start.controller.whole_body_targets import LEAN, LEVER_ARM, MASS, SQUAT, compute_posture
from humanoid_horizon.warm_start.mdp.commands import get_controller
from humanoid_horizon.warm_start.mdp.tracking_errors import compute_tracking_errors

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

wp.set_module_options({"enable_backward": False})

_JOINT_MIRROR = compute_joint_mirror(CONTROLLER_ROBOT)
TRACKING_STATE = ObservationLayout(
    up_in_pelvis_frame=VECTOR,
    root_linear_velocity=VECTOR,
    root_angular_velocity=ANGULAR_VECTOR,
    velocity_command=PLANAR_POSE,
    gait_clock=np.diag([-1, -1, 1]),
    squat=SCALAR,
    lean=SCALAR,
    payload_mass=SCALAR,
    reach_weight=SCALAR,
    hand_gap=SCALAR,
    phase_fraction=SCALAR,
    base_pose_error=PLANAR_POSE,
    hand_errors=swap_sides(VECTOR),
    payload_error=VECTOR,
    grasp_center=VECTOR,
    object_up=VECTOR,
    object_relative_velocity=VECTOR,
    foot_positions=swap_sides(VECTOR),
    grasp_dimensions=np.eye(3),
    root_height=SCALAR,
    foot_heights=swap_sides(SCALAR),
    object_mass=SCALAR,
    object_clearance=SCALAR,
    payload_moment=SCALAR,
    pelvis_height_error=SCALAR,
    object_pitch_rate=SCALAR,
    arm_contacts=swap_sides(SCALAR),
    foot_contacts=swap_sides(SCALAR),
    phase=np.eye(FINISHED),
    joint_errors=_JOINT_MIRROR,
    joint_velocities=_JOINT_MIRROR,
)
"""The fields of :func:`controller_state` before the residual. Those of the object fade in with the grasp weight."""
_COLUMN = TRACKING_STATE.offsets
_MAX_BASE_POSE_ERROR = 0.4


@wp.kernel
def _write_tracking_state(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    state: ControllerState,
    gait_phase: wp.array[float],
    out: wp.array2d[float],
) -> None:
    env = wp.tid()
    robot, room, stage, phase = bodies.robot, int(stage_state.room[env]), int(stage_state.stage[env]), state.phase[env]
    to_heading, up = compute_world_to_heading(bodies, env), wp.vec3(0.0, 0.0, 1.0)
    root_pos, root_vel = stage_state.root_pos[env], stage_state.root_vel[env]
    floor_height, bend, payload = stage_state.floor_height[env], state.bend[env], state.payload[env]

    root_quat = wp.transform_get_rotation(bodies.pose[env, ROOT_LINK])
    root_angular_vel = wp.spatial_bottom(bodies.velocity[env, ROOT_LINK])
    write_vec3(out, env, _COLUMN.up_in_pelvis_frame, wp.quat_rotate_inv(root_quat, up))
    write_vec3(out, env, _COLUMN.root_linear_velocity, wp.quat_rotate(to_heading, root_vel))
    write_vec3(out, env, _COLUMN.root_angular_velocity, wp.quat_rotate(to_heading, root_angular_vel))
    out[env, _COLUMN.root_height] = root_pos[2] - floor_height
    out[env, _COLUMN.pelvis_height_error] = root_pos[2] - floor_height - compute_posture(bend, payload).pelvis[1]
    for joint in range(JOINT_COUNT):
        out[env, _COLUMN.joint_errors + joint] = bodies.joint_pos[env, joint] - state.joint_targets[env][joint]
        out[env, _COLUMN.joint_velocities + joint] = bodies.joint_vel[env, joint]

    gait_angle, base_pose_error = wp.tau * gait_phase[env], wp.vec3(state.base_pose_error[env])
    if phase >= RISING:  # The same value before and after a stage transition: the next base pose is behind the robot.
        base_pose_error = wp.vec3(-_MAX_BASE_POSE_ERROR, 0.0, 0.0)
    base_pose_error = wp.min(wp.max(base_pose_error, wp.vec3(-_MAX_BASE_POSE_ERROR)), wp.vec3(_MAX_BASE_POSE_ERROR))
    phase_fraction = wp.where(phase == WALKING or phase == CARRYING, 0.0, get_phase_fraction(state, env))
    gait_clock = state.gait_weight[env] * wp.vec3(wp.sin(gait_angle), wp.cos(gait_angle), 1.0)
    write_vec3(out, env, _COLUMN.velocity_command, state.velocity_command[env])
    write_vec3(out, env, _COLUMN.gait_clock, gait_clock)
    write_vec3(out, env, _COLUMN.base_pose_error, base_pose_error)
    out[env, _COLUMN.squat] = bend[SQUAT]
    out[env, _COLUMN.lean] = bend[LEAN]
    out[env, _COLUMN.payload_mass] = payload[MASS]
    out[env, _COLUMN.reach_weight] = state.reach_weight[env]
    out[env, _COLUMN.hand_gap] = state.hand_gap[env]
    out[env, _COLUMN.phase_fraction] = wp.where(phase == FINISHED, 1.0, phase_fraction)
    for index in range(FINISHED):
        out[env, _COLUMN.phase + index] = wp.where(wp.min(phase, RISING) == index, 1.0, 0.0)

    errors, grasp_weight = compute_tracking_errors(bodies, rooms, stage_state, state, env), get_grasp_weight(state, env)
    grasp_center = clamp_norm(wp.quat_rotate(to_heading, errors.grasp.center - root_pos), 1.0)
    grasp_dimensions = wp.vec3(errors.grasp.half_width, errors.grasp.half_depth, errors.grasp.height)
    object_up = wp.quat_rotate(to_heading * stage_state.object_quat[env], up)
    object_vel = wp.quat_rotate(to_heading, stage_state.object_vel[env] - root_vel)
    object_angular_vel = wp.quat_rotate(to_heading, wp.spatial_bottom(bodies.object_velocity[env, stage]))
    write_vec3(out, env, _COLUMN.payload_error, wp.quat_rotate(to_heading, errors.payload))
    write_vec3(out, env, _COLUMN.grasp_center, grasp_weight * grasp_center)
    write_vec3(out, env, _COLUMN.grasp_dimensions, grasp_weight * grasp_dimensions)
    write_vec3(out, env, _COLUMN.object_up, grasp_weight * object_up)
    write_vec3(out, env, _COLUMN.object_relative_velocity, grasp_weight * object_vel)
    out[env, _COLUMN.object_mass] = grasp_weight * rooms.object_mass[room, stage]
    out[env, _COLUMN.object_clearance] = grasp_weight * wp.min(stage_state.clearance[env], 0.2)
    out[env, _COLUMN.payload_moment] = grasp_weight * (payload[MASS] * payload[LEVER_ARM])
    out[env, _COLUMN.object_pitch_rate] = 0.2 * grasp_weight * object_angular_vel[1]

    contacts = stage_state.contacts[env]
    for side_index in range(2):
        hand_error = wp.quat_rotate(to_heading, wp.where(side_index == 0, errors.right_hand, errors.left_hand))
        foot_pos = get_body_position(bodies, env, wp.where(side_index == 0, robot.right_foot, robot.left_foot))
        write_vec3(out, env, _COLUMN.hand_errors + 3 * side_index, grasp_weight * clamp_norm(hand_error, 0.3))
        write_vec3(out, env, _COLUMN.foot_positions + 3 * side_index, wp.quat_rotate(to_heading, foot_pos - root_pos))
        out[env, _COLUMN.foot_heights + side_index] = foot_pos[2] - floor_height
        # A policy that observed an arm contact during the release would grasp the object again.
        out[env, _COLUMN.arm_contacts + side_index] = wp.where(phase >= RELEASING, 0.0, contacts[side_index])
        out[env, _COLUMN.foot_contacts + side_index] = contacts[2 + side_index]


@mirrored(TRACKING_STATE.mirror, compute_joint_mirror)
def controller_state(env: "TransportEnv") -> torch.Tensor:
    """The fields of :data:`TRACKING_STATE`, followed by the previous residual (J)."""
    controller, out = get_controller(env), torch.empty(env.num_envs, TRACKING_STATE.width, device=env.device)
    controller.launch_kernel(_write_tracking_state, out)
    return torch.cat([out, controller.previous_residual], dim=1)


def controller_action(env: "TransportEnv") -> torch.Tensor:
    """The controller's action (J), to which the residual is added."""
    return get_controller(env).command
