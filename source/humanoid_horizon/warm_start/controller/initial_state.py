"""The state of the controller, and the matching poses of the robot and the object, at the start of an episode."""

import warp as wp

from humanoid_horizon.robot.warp_robot import WarpRobot
from humanoid_horizon.tasks.mdp.floor import find_standing_height
from humanoid_horizon.tasks.mdp.grasp import compute_grasp
from humanoid_horizon.tasks.mdp.state import RoomArrays, StageState
from humanoid_horizon.utils.math_warp import make_yaw_quat
from humanoid_horizon.warm_start.controller.grasp_planning import CLOSED_GAP, compute_carry_offset, compute_hand_force
from humanoid_horizon.warm_start.controller.robot_model import (
    HAND_RADIUS,
    REST_HAND_OFFSET,
    SHOULDER_OFFSET,
    JointVector,
)
from humanoid_horizon.warm_start.controller.state import CARRYING, WALKING, ControllerState
from humanoid_horizon.warm_start.controller.whole_body_targets import (
    MASS,
    add_gravity_compensation,
    compute_elbow_direction,
    compute_leg_and_spine_angles,
    compute_posture,
    get_side_sign,
    solve_arm_ik,
)

wp.set_module_options({"enable_backward": False})


@wp.kernel
def reset_controller(
    robot: WarpRobot,
    rooms: RoomArrays,
    stage_state: StageState,
    state: ControllerState,
    env_ids: wp.array[wp.int64],
    base_poses: wp.array[wp.vec3],
    is_holding: wp.array[wp.bool],
    root_poses: wp.array[wp.transform],
    joint_positions: wp.array[JointVector],
    object_poses: wp.array[wp.transform],
) -> None:
    """Reset ``state`` in ``env_ids`` for a robot that stands at ``base_poses`` (x, y, yaw).

    The arrays have a row for each of ``env_ids``. The kernel writes ``root_poses`` and ``joint_positions``. Where
    ``is_holding`` is set, it also moves ``object_poses`` between the hands, and keeps their rotation.
    """
    row = wp.tid()
    env, base_pose = int(env_ids[row]), base_poses[row]
    room, stage, heading = int(stage_state.room[env]), int(stage_state.stage[env]), make_yaw_quat(base_pose[2])
    base_pos = wp.vec3(base_pose[0], base_pose[1], find_standing_height(robot, rooms, room, base_pose))
    object_quat = wp.transform_get_rotation(object_poses[row])
    grasp = compute_grasp(robot, rooms, room, stage, wp.vec3(), object_quat, base_pose[2])
    approximate_object_pos = base_pos + wp.quat_rotate(heading, wp.vec3(0.4, 0.0, 0.0))
    carry_offset = compute_carry_offset(rooms, room, stage, approximate_object_pos, grasp)
    payload = wp.vec2(wp.where(is_holding[row], rooms.object_mass[room, stage], 0.0), carry_offset[0] - 0.02)
    posture, pitch_axis = compute_posture(wp.vec3(), payload), wp.vec3(0.0, 1.0, 0.0)
    root_pos = base_pos + wp.quat_rotate(heading, wp.vec3(posture.pelvis[0], 0.0, posture.pelvis[1] + 0.002))
    root_poses[row] = wp.transform(root_pos, heading * wp.quat_from_axis_angle(pitch_axis, posture.pelvis_pitch))
    carry_center = wp.vec3(posture.pelvis[0] + carry_offset[0], 0.0, carry_offset[1])
    hand_center = base_pos + wp.quat_rotate(heading, carry_center)
    if is_holding[row]:
        object_poses[row] = wp.transform(hand_center - grasp.center, object_quat)
    angles = compute_leg_and_spine_angles(posture, 0.0, 0.0, wp.vec3())
    targets = add_gravity_compensation(angles, posture)
    torso = wp.quat_from_axis_angle(pitch_axis, posture.pelvis_pitch + posture.abdomen_pitch)
    reach_weight = wp.where(is_holding[row], 1.0, 0.0)
    for side_index in range(2):
        side = get_side_sign(side_index)
        hand_offset, force = wp.cw_mul(REST_HAND_OFFSET, wp.vec3(1.0, side, 1.0)), wp.vec3()
        if is_holding[row]:
            lateral = side * (SHOULDER_OFFSET[1] - grasp.half_width - HAND_RADIUS)
            hand_offset = carry_center - wp.vec3(posture.shoulder[0], lateral, posture.shoulder[1])
            force = compute_hand_force(wp.vec3(0.0, -side, 0.0), payload[MASS], CLOSED_GAP, payload[MASS])
        hand_target = wp.quat_rotate_inv(torso, hand_offset)
        elbow_direction = compute_elbow_direction(side, grasp.half_width, reach_weight)
        angles = solve_arm_ik(angles, side, hand_target, elbow_direction, wp.vec3())
        targets = solve_arm_ik(targets, side, hand_target, elbow_direction, wp.quat_rotate_inv(torso, force))
        state.hand_correction[env, side_index] = wp.vec3()
    joint_positions[row] = angles
    state.joint_targets[env] = targets
    state.phase[env] = wp.where(is_holding[row], CARRYING, WALKING)
    state.timer[env] = 0.0
    state.duration[env] = 1.0
    state.full_bend[env] = wp.vec3()
    state.bend[env] = wp.vec3()
    state.payload[env] = payload
    state.gait_weight[env] = 0.0
    state.velocity_command[env] = wp.vec3()
    state.carry_height[env] = carry_offset[1]
    state.reach_weight[env] = reach_weight
    state.hand_center[env] = hand_center
    state.half_width[env] = grasp.half_width
