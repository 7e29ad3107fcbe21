"""One step of the scripted controller: phase transitions, then task-space targets, then joint targets."""

import warp as wp

from humanoid_horizon.tasks.mdp.grasp import compute_grasp
from humanoid_horizon.tasks.mdp.state import (
    APPROACH,
    CARRY,
    BodyState,
    PathState,
    RoomArrays,
    StageState,
    get_body_position,
    get_pose_position,
)
from humanoid_horizon.utils.math_warp import (
    apply_smoothstep,
    clamp_norm,
    compute_yaw,
    get_xy,
    make_yaw_quat,
    wrap_angle,
)
from humanoid_horizon.warm_start.controller.grasp_planning import (
    CLOSED_GAP,
    MAX_BEND,
    OPEN_GAP,
    compute_carry_offset,
    compute_hand_force,
    find_reaching_bend,
    interpolate_hand_height,
    make_grasp_site,
)
from humanoid_horizon.warm_start.controller.robot_model import (
    HAND_RADIUS,
    REST_HAND_OFFSET,
    SHOULDER_OFFSET,
    TOE_LENGTH,
)
from humanoid_horizon.warm_start.controller.state import (
    CARRYING,
    FINISHED,
    LIFTING,
    LOWERING,
    REACHING,
    RELEASING,
    RISING,
    SQUEEZING,
    WALKING,
    ControllerInputs,
    ControllerState,
    get_phase_fraction,
)
from humanoid_horizon.warm_start.controller.velocity_command import compute_velocity_command
from humanoid_horizon.warm_start.controller.whole_body_targets import (
    FORWARD,
    LEAN,
    MASS,
    SQUAT,
    add_gravity_compensation,
    compute_elbow_direction,
    compute_leg_and_spine_angles,
    compute_nominal_reach,
    compute_posture,
    compute_stride_position,
    get_side_sign,
    solve_arm_ik,
)

wp.set_module_options({"enable_backward": False})

_MAX_FORWARD_REACH = 0.66
"""Of the hands, from the base."""
_ARRIVAL_PATH_LENGTH, _ARRIVAL_DISTANCE, _ARRIVAL_YAW_ERROR, _ARRIVAL_SPEED = 0.3, 0.07, 0.18, 0.4
"""A walk ends when the remaining path, the position error, the yaw error and the speed are below these."""
_ARRIVAL_RELAXATION_STEPS = 50.0
"""The last three tolerances grow by their initial value in this many steps near the base pose."""
_SQUEEZE_STEPS, _RELEASE_STEPS = 10.0, 6.0
_SQUEEZE_TIMEOUT_STEPS, _LOWER_TIMEOUT_STEPS = 8.0, 22.0
"""The extra steps to wait for both hands to hold the object, and for the lowered object to come to rest."""
_MIN_LIFT_STEPS, _MAX_UNHELD_STEPS = 10.0, 8
"""After ``_MIN_LIFT_STEPS`` of the lift, the grasp is lost if the object is not held for ``_MAX_UNHELD_STEPS``."""
_MAX_WALKING_BEND = 0.45
"""The robot steps only while its squat depth plus half of its lean is below this."""
_MAX_VELOCITY_CHANGE = wp.constant(wp.vec3(0.095, 0.08, 0.3))
_MAX_GAIT_WEIGHT_CHANGE = 0.15
"""Rate limits per step."""


@wp.func
def _compute_inputs(
    bodies: BodyState, rooms: RoomArrays, stage_state: StageState, state: ControllerState, env: int
) -> ControllerInputs:
    """Return the inputs of this step for the environment ``env``."""
    room, stage, robot = int(stage_state.room[env]), int(stage_state.stage[env]), bodies.robot
    object_pos, object_quat, yaw = stage_state.object_pos[env], stage_state.object_quat[env], stage_state.yaw[env]
    heading, mass = make_yaw_quat(yaw), rooms.object_mass[room, stage]
    right_foot = get_body_position(bodies, env, robot.right_foot)
    left_foot = get_body_position(bodies, env, robot.left_foot)
    feet_center = 0.5 * (right_foot + left_foot)
    pelvis_forward = compute_posture(state.bend[env], state.payload[env]).pelvis[0]
    base_from_pelvis = stage_state.root_pos[env] - wp.quat_rotate(heading, wp.vec3(pelvis_forward, 0.0, 0.0))
    base = wp.lerp(feet_center, base_from_pelvis, wp.max(state.gait_weight[env], 0.3))
    base_pos = wp.vec3(base[0], base[1], stage_state.floor_height[env])
    grasp = compute_grasp(robot, rooms, room, stage, object_pos, object_quat, yaw)
    hand_center = 0.5 * (
        get_body_position(bodies, env, robot.right_hand) + get_body_position(bodies, env, robot.left_hand)
    )
    half_height = 0.5 * rooms.object_size[room, stage][2]
    height_above_center = wp.clamp(wp.quat_rotate_inv(object_quat, hand_center - object_pos)[2], -0.1, half_height)
    goal = wp.quat_rotate_inv(heading, get_pose_position(stage_state.goal[env]) - base_pos)
    # An object that is placed on the toes never comes to rest, and one foot may be ahead of the other.
    foot_stagger = wp.abs(wp.quat_rotate_inv(heading, right_foot - left_foot)[0])
    feet_forward = wp.quat_rotate_inv(heading, feet_center - base_pos)[0]
    toes_forward = 0.5 * foot_stagger * (1.0 - state.gait_weight[env]) + feet_forward + TOE_LENGTH
    is_on_floor = goal[2] - half_height < 0.05
    reach = wp.min(goal[0], wp.max(0.56 - 0.006 * mass, goal[0] - wp.where(is_on_floor, 0.05, 0.0)))
    reach = wp.max(reach, grasp.half_depth + wp.where(is_on_floor, wp.clamp(toes_forward + 0.07, 0.24, 0.3), 0.27))
    object_up = wp.quat_rotate_inv(heading, wp.quat_rotate(object_quat, wp.vec3(0.0, 0.0, 1.0)))
    hands_forward = wp.quat_rotate_inv(heading, hand_center - base_pos)[0]
    object_angular_vel = wp.quat_rotate_inv(heading, wp.spatial_bottom(bodies.object_velocity[env, stage]))

    inputs = ControllerInputs()
    inputs.base_pos = base_pos
    inputs.heading = heading
    inputs.grasp = grasp
    inputs.hand_center = hand_center
    inputs.placement = wp.vec3(
        wp.min(reach, _MAX_FORWARD_REACH), wp.clamp(goal[1], -0.08, 0.08), goal[2] + height_above_center - 0.02
    )
    inputs.upright_reach = hands_forward - object_up[0] * (half_height + height_above_center)
    inputs.damping_offset = wp.clamp(0.018 * object_angular_vel[1], -0.05, 0.05)
    inputs.carry_offset = compute_carry_offset(rooms, room, stage, object_pos, grasp)
    inputs.object_mass = mass
    return inputs


@wp.func
def _advance_timer(stage_state: StageState, path_state: PathState, state: ControllerState, env: int) -> bool:
    """Advance ``state.timer`` by one step, and return whether the phase is complete."""
    phase, error = state.phase[env], state.base_pose_error[env]
    if phase == WALKING or phase == CARRYING:
        relaxation = 1.0 + state.timer[env] / _ARRIVAL_RELAXATION_STEPS
        expected_path = wp.where(phase == WALKING, APPROACH, CARRY)
        is_near = path_state.remaining[env] < _ARRIVAL_PATH_LENGTH and path_state.leg[env] == expected_path
        state.timer[env] = wp.where(is_near, state.timer[env] + 1.0, 0.0)
        return (
            is_near
            and wp.length(get_xy(error)) < _ARRIVAL_DISTANCE * relaxation
            and wp.abs(error[2]) < _ARRIVAL_YAW_ERROR * relaxation
            and wp.length(get_xy(stage_state.root_vel[env])) < _ARRIVAL_SPEED * relaxation
            and state.bend[env][SQUAT] < 0.05
        )
    state.timer[env] += 1.0
    if phase >= RISING and path_state.leg[env] == APPROACH:
        return phase == FINISHED or state.timer[env] >= 0.55 * state.duration[env]
    extra_steps = wp.where(phase == SQUEEZING and not stage_state.held[env], _SQUEEZE_TIMEOUT_STEPS, 0.0)
    if phase == LOWERING and stage_state.held[env]:
        is_at_rest = (
            stage_state.uprightness[env] > 0.992
            and stage_state.clearance[env] < 0.012
            and wp.length(stage_state.object_vel[env]) < 0.2
        )
        extra_steps = wp.where(is_at_rest, -2.0, _LOWER_TIMEOUT_STEPS)
    return phase < FINISHED and state.timer[env] >= state.duration[env] + extra_steps


@wp.func
def _enter_phase(
    rooms: RoomArrays, stage_state: StageState, state: ControllerState, env: int, inputs: ControllerInputs, phase: int
) -> None:
    """Switch to ``phase``, and plan its bend and its duration."""
    grasp_center = wp.quat_rotate_inv(inputs.heading, inputs.grasp.center - inputs.base_pos)
    if phase == REACHING or phase == LOWERING:
        hands, object_pos = wp.vec3(grasp_center), wp.vec3(stage_state.object_pos[env])
        if phase == LOWERING:
            hands = inputs.placement
            goal_height = stage_state.goal[env][2] - inputs.base_pos[2]
            object_pos = inputs.base_pos + wp.quat_rotate(inputs.heading, wp.vec3(hands[0], hands[1], goal_height))
        room, stage = int(stage_state.room[env]), int(stage_state.stage[env])
        object_yaw = compute_yaw(stage_state.object_quat[env])
        site = make_grasp_site(room, stage, object_pos, object_yaw, inputs.base_pos, stage_state.yaw[env])
        hand_target = wp.vec2(wp.min(hands[0], _MAX_FORWARD_REACH), hands[2])
        state.full_bend[env] = find_reaching_bend(rooms, site, hand_target, inputs.grasp.half_width)
    elif phase == LIFTING:
        state.lift_start[env] = grasp_center
        state.carry_height[env] = inputs.carry_offset[1]
    elif phase == RELEASING:
        state.hand_center[env] = inputs.hand_center - wp.quat_rotate(inputs.heading, wp.vec3(0.015, 0.0, 0.0))
    elif phase == RISING or phase == WALKING:
        state.full_bend[env] = state.bend[env]
    payload_steps = float(0.0)
    if phase == LIFTING or phase == LOWERING:  # A payload that is moved quickly inward or outward starts to oscillate.
        travel = wp.where(phase == LIFTING, state.lift_start[env][0], inputs.placement[0]) - inputs.carry_offset[0]
        payload_steps = 0.3 * inputs.object_mass + 25.0 * wp.max(travel, 0.08)
    motion_steps = 12.0 + 6.0 * state.full_bend[env][SQUAT] + 3.0 * state.full_bend[env][LEAN] + payload_steps
    state.duration[env] = wp.where(
        phase == SQUEEZING, _SQUEEZE_STEPS, wp.where(phase == RELEASING, _RELEASE_STEPS, motion_steps)
    )
    state.landing_offset[env] = 0.0
    state.timer[env] = 0.0
    state.phase[env] = phase


@wp.func
def _update_task_targets(stage_state: StageState, state: ControllerState, env: int, inputs: ControllerInputs) -> None:
    """Update the bend, the payload and the targets of the hands. From ``RELEASING`` on, ``hand_center`` is constant."""
    phase, fraction = state.phase[env], get_phase_fraction(state, env)
    state.carry_height[env] += wp.clamp(inputs.carry_offset[1] - state.carry_height[env], -0.01, 0.02)
    pelvis_forward = compute_posture(wp.vec3(), state.payload[env]).pelvis[0]
    carry_center = wp.vec3(pelvis_forward + inputs.carry_offset[0], 0.0, state.carry_height[env])
    center = wp.quat_rotate_inv(inputs.heading, inputs.grasp.center - inputs.base_pos)
    bend_weight, payload_weight, gap, reach_weight = float(1.0), float(0.0), float(CLOSED_GAP), float(1.0)
    release_gap = OPEN_GAP + 0.03
    if phase == WALKING:
        state.full_bend[env] = wp.max(0.85 * state.full_bend[env] - wp.vec3(0.01), wp.vec3())
        gap = release_gap
        reach_weight = wp.max(state.reach_weight[env] - 0.07, 0.0)
    elif phase == REACHING:
        bend_weight = apply_smoothstep(fraction)
        gap = OPEN_GAP
        reach_weight = wp.min(1.15 * fraction, 1.0)
    elif phase == SQUEEZING:
        approach_gap = wp.lerp(OPEN_GAP, 0.04, fraction / 0.55)
        gap = wp.where(fraction < 0.55, approach_gap, wp.lerp(0.04, gap, wp.min((fraction - 0.55) / 0.3, 1.0)))
    elif phase == LIFTING:
        # The horizontal motion starts late, so that the object is first raised past the knees.
        center = wp.lerp(state.lift_start[env], carry_center, apply_smoothstep(1.4 * fraction - 0.4))
        center[2] = interpolate_hand_height(state.lift_start[env][2], carry_center[2], state.full_bend[env], fraction)
        bend_weight = 1.0 - apply_smoothstep(fraction)
        payload_weight = wp.min(5.0 * fraction, 1.0)
    elif phase == CARRYING:
        center = carry_center
        bend_weight = 0.0
        payload_weight = 1.0
    elif phase == LOWERING:
        if fraction > 0.6 and stage_state.clearance[env] < 0.015:
            landing_error = inputs.upright_reach - inputs.placement[0] - state.landing_offset[env]
            state.landing_offset[env] += wp.clamp(landing_error, -0.015, 0.015)
        landing_offset = wp.vec3(state.landing_offset[env], 0.0, 0.0)
        center = wp.lerp(carry_center, inputs.placement, apply_smoothstep(1.3 * fraction)) + landing_offset
        height = interpolate_hand_height(inputs.placement[2], carry_center[2], state.full_bend[env], 1.0 - fraction)
        center[2] = height - 0.003 * wp.max(state.timer[env] - state.duration[env], 0.0)
        bend_weight = apply_smoothstep(fraction)
        payload_weight = wp.min(8.0 * (1.0 - fraction), 1.0)
    elif phase == RELEASING:
        gap = wp.lerp(gap, release_gap, wp.min(0.3 + fraction, 1.0))
    else:
        bend_weight = wp.where(phase == RISING, 1.0 - apply_smoothstep(fraction), 0.0)
        gap = release_gap
        reach_weight = bend_weight
    if phase > WALKING and phase < RELEASING:
        damping_offset = wp.vec3(wp.where(stage_state.carried[env], inputs.damping_offset, 0.0), 0.0, 0.0)
        state.hand_center[env] = inputs.base_pos + wp.quat_rotate(inputs.heading, center + damping_offset)
        state.half_width[env] = inputs.grasp.half_width
    state.bend[env] = bend_weight * state.full_bend[env]
    state.payload[env] = wp.vec2(payload_weight * inputs.object_mass, wp.clamp(center[0], 0.0, _MAX_FORWARD_REACH))
    state.hand_gap[env] = gap
    state.reach_weight[env] = reach_weight


@wp.func
def _update_joint_targets(
    bodies: BodyState,
    stage_state: StageState,
    state: ControllerState,
    env: int,
    inputs: ControllerInputs,
    gait_angle: float,
) -> None:
    """Compute ``state.joint_targets`` from the task-space targets, and update the feedback terms of the hands."""
    phase, fraction, half_width = state.phase[env], get_phase_fraction(state, env), state.half_width[env]
    robot, heading, gait_weight = bodies.robot, inputs.heading, state.gait_weight[env]
    posture = compute_posture(state.bend[env], state.payload[env])
    angles = compute_leg_and_spine_angles(posture, gait_angle, gait_weight, state.velocity_command[env])
    targets = add_gravity_compensation(angles, posture)
    lateral_axis = wp.quat_rotate(heading, wp.vec3(0.0, 1.0, 0.0))
    grasp_axis = wp.normalize(wp.vec3(inputs.grasp.hand_offset[0], inputs.grasp.hand_offset[1], 0.0))
    if phase == LIFTING:
        grasp_axis = wp.normalize(wp.lerp(grasp_axis, lateral_axis, apply_smoothstep(fraction)))
    elif phase != REACHING and phase != SQUEEZING and phase != RELEASING:
        grasp_axis = lateral_axis
    # During a walk the IK uses the nominal torso pose. Compensating for the measured sway would make the arms vibrate,
    # and vibrating hands slip.
    measured_torso = wp.transform_get_rotation(bodies.pose[env, robot.torso])
    torso_pitch = posture.pelvis_pitch + posture.abdomen_pitch
    nominal_torso = heading * wp.quat_from_axis_angle(wp.vec3(0.0, 1.0, 0.0), torso_pitch)
    nominal_waist = inputs.base_pos + wp.quat_rotate(heading, wp.vec3(posture.waist[0], 0.0, posture.waist[1]))
    torso = wp.quat_slerp(measured_torso, nominal_torso, gait_weight)
    waist = wp.lerp(get_body_position(bodies, env, robot.torso), nominal_waist, gait_weight)
    for side_index in range(2):
        side = get_side_sign(side_index)
        shoulder = waist + wp.quat_rotate(torso, wp.cw_mul(SHOULDER_OFFSET, wp.vec3(1.0, side, 1.0)))
        hand_target = state.hand_center[env] + side * (half_width + HAND_RADIUS + state.hand_gap[env]) * grasp_axis
        if phase == SQUEEZING and stage_state.contacts[env][side_index] == 0.0:
            # A contact point that is 1 cm off tilts the payload by several degrees.
            hand = wp.where(side_index == 0, robot.right_hand, robot.left_hand)
            error = hand_target - get_body_position(bodies, env, hand)
            error = wp.quat_rotate_inv(heading, error - wp.dot(error, grasp_axis) * grasp_axis)
            state.hand_correction[env, side_index] = clamp_norm(
                state.hand_correction[env, side_index] + 0.25 * error, 0.08
            )
        elif phase != SQUEEZING:
            state.hand_correction[env, side_index] = 0.9 * state.hand_correction[env, side_index]
        grasp_offset = wp.quat_rotate_inv(heading, hand_target - shoulder) + state.hand_correction[env, side_index]
        if phase == SQUEEZING or (fraction > 0.7 and (phase == REACHING or phase == LOWERING)):
            # Bend further if balancing has left the object out of reach.
            overreach = wp.clamp(wp.length(grasp_offset) - compute_nominal_reach(half_width) - 0.045, 0.0, 0.05)
            squat_weight = wp.clamp(-grasp_offset[2] / 0.3, 0.0, 1.0)
            bend_change = overreach * wp.vec3(0.2 * squat_weight, 0.3, 0.0)
            state.full_bend[env] = wp.min(state.full_bend[env] + bend_change, MAX_BEND)
        arm_swing = (
            -0.11 * state.velocity_command[env][FORWARD] * gait_weight * compute_stride_position(gait_angle, side)
        )
        # With the torso leaning forward, hands at their rest offset would touch a tall object.
        retraction = wp.where(phase >= RISING or phase == WALKING, wp.min(2.5 * state.bend[env][LEAN], 1.0), 0.0)
        rest_offset = wp.vec3(
            REST_HAND_OFFSET[0] + arm_swing - 0.1 * retraction,
            (REST_HAND_OFFSET[1] + 0.1 * retraction) * side,
            REST_HAND_OFFSET[2] + 0.03 * retraction,
        )
        # The hands move outward and upward before they move forward, to clear the edge of a table.
        early_weight = apply_smoothstep(1.6 * state.reach_weight[env])
        late_weight = apply_smoothstep(1.25 * state.reach_weight[env] - 0.25)
        offset = rest_offset + wp.cw_mul(grasp_offset - rest_offset, wp.vec3(late_weight, early_weight, early_weight))
        inward = -side * wp.normalize(inputs.grasp.hand_offset)
        force = compute_hand_force(inward, inputs.object_mass, state.hand_gap[env], state.payload[env][MASS])
        targets = solve_arm_ik(
            targets,
            side,
            wp.quat_rotate_inv(torso, wp.quat_rotate(heading, offset)),
            compute_elbow_direction(side, half_width, early_weight),
            wp.quat_rotate_inv(measured_torso, force),
        )
    state.joint_targets[env] = targets


@wp.kernel
def step_controller(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    state: ControllerState,
    gait_phase: wp.array[float],
) -> None:
    """Advance ``state`` by one control step in each environment."""
    env = wp.tid()
    inputs, phase = _compute_inputs(bodies, rooms, stage_state, state, env), int(state.phase[env])
    base_pose = path_state.stance[env]
    offset = wp.quat_rotate_inv(
        inputs.heading, wp.vec3(base_pose[0], base_pose[1], inputs.base_pos[2]) - inputs.base_pos
    )
    offset[0] -= wp.where(phase >= CARRYING, 0.03, 0.0)  # Clearance between the toes and the placed object.
    state.base_pose_error[env] = wp.vec3(offset[0], offset[1], wrap_angle(base_pose[2] - stage_state.yaw[env]))
    state.phase_completed[env] = _advance_timer(stage_state, path_state, state, env)
    expects_grasp = phase == CARRYING or (phase == LIFTING and state.timer[env] > _MIN_LIFT_STEPS)
    state.grasp_lost[env] = expects_grasp and stage_state.loose_steps[env] > _MAX_UNHELD_STEPS
    if state.grasp_lost[env] or state.phase_completed[env]:
        phase = wp.where(phase >= RISING and path_state.leg[env] == APPROACH, WALKING, phase + 1)
        phase = wp.where(state.grasp_lost[env], RISING, phase)
        _enter_phase(rooms, stage_state, state, env, inputs, phase)

    desired_velocity = wp.vec3()
    is_upright = state.bend[env][SQUAT] + 0.5 * state.bend[env][LEAN] < _MAX_WALKING_BEND
    is_stepping = phase == WALKING or phase == CARRYING or (phase == LIFTING and get_phase_fraction(state, env) > 0.85)
    if is_upright and (phase == WALKING or (phase == CARRYING and path_state.leg[env] == CARRY)):
        desired_velocity = compute_velocity_command(
            bodies, rooms, stage_state, path_state, env, inputs.base_pos, state.base_pose_error[env], phase == CARRYING
        )
    if phase == FINISHED and state.timer[env] > 6.0 and stage_state.settled_steps[env] == 0:
        desired_velocity = wp.vec3(-0.3, 0.0, 0.0)  # Step back: the object may be leaning on the legs.
        is_stepping = True
    velocity_error = desired_velocity - state.velocity_command[env]
    state.velocity_command[env] += wp.min(wp.max(velocity_error, -_MAX_VELOCITY_CHANGE), _MAX_VELOCITY_CHANGE)
    weight_error = wp.where(is_stepping and is_upright, 1.0, 0.0) - state.gait_weight[env]
    state.gait_weight[env] += wp.clamp(weight_error, -_MAX_GAIT_WEIGHT_CHANGE, _MAX_GAIT_WEIGHT_CHANGE)
    _update_task_targets(stage_state, state, env, inputs)
    _update_joint_targets(bodies, stage_state, state, env, inputs, wp.tau * gait_phase[env])
