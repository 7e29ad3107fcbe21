"""Joint targets for a statically balanced posture, an open-loop stepping pattern, and two-link arm IK."""

import warp as wp

from humanoid_horizon.warm_start.controller.robot_model import (
    ABDOMEN_PITCH,
    ABDOMEN_STIFFNESS,
    ANKLE_HEIGHT,
    ANKLE_PITCH,
    ANKLE_ROLL,
    ANKLE_STIFFNESS,
    ELBOW,
    ELBOW_STIFFNESS,
    FOREARM_LENGTH,
    HEAD_CENTER_HEIGHT,
    HIP_PITCH,
    HIP_ROLL,
    HIP_STIFFNESS,
    HIP_TWIST,
    KNEE,
    KNEE_STIFFNESS,
    LEFT_ARM,
    LEFT_LEG,
    NECK_HEIGHT,
    NECK_PITCH,
    RIGHT_ARM,
    RIGHT_LEG,
    ROBOT_MASS,
    SHIN_LENGTH,
    SHOULDER_OFFSET,
    SHOULDER_PITCH,
    SHOULDER_ROLL,
    SHOULDER_STIFFNESS,
    SHOULDER_TWIST,
    THIGH_LENGTH,
    UPPER_ARM_LENGTH,
    WAIST_LENGTH,
    JointVector,
)

wp.set_module_options({"enable_backward": False})

GRAVITY = 9.81

SQUAT, LEAN, HEAD_TILT = range(3)
"""The elements of a ``bend``: the squat depth (0 to 1.3), the torso's forward lean and the head's backward tilt."""
MASS, LEVER_ARM = range(2)
"""The elements of a ``payload``: the supported mass, and its distance in front of the base."""
FORWARD, LATERAL, YAW_RATE = range(3)
"""The elements of a ``velocity_command``, in m/s and rad/s, in the heading frame."""


@wp.struct
class Posture:
    """A configuration in the sagittal plane. Positions are (forward, up) from the base."""

    shin_angle: float
    """Forward from the vertical."""
    thigh_angle: float
    """Backward from the vertical."""
    pelvis_pitch: float
    abdomen_pitch: float
    neck_pitch: float
    knee: wp.vec2
    pelvis: wp.vec2
    waist: wp.vec2
    shoulder: wp.vec2
    head: wp.vec2
    abdomen_torque: float
    """The gravity torques, in N m, at the abdomen and at each hip, knee and ankle."""
    hip_torque: float
    knee_torque: float
    ankle_torque: float


@wp.func
def _make_segment(angle: float, length: float) -> wp.vec2:
    """Return the (forward, up) vector of ``length`` that is ``angle`` forward from the vertical."""
    return length * wp.vec2(wp.sin(angle), wp.cos(angle))


@wp.func
def compute_posture(bend: wp.vec3, payload: wp.vec2) -> Posture:
    """Return the posture with ``bend`` in which the centre of mass, including ``payload``, is over the feet."""
    posture, squat, lean = Posture(), bend[SQUAT], bend[LEAN]
    payload_moment, total_mass = payload[MASS] * payload[LEVER_ARM], ROBOT_MASS + payload[MASS]
    torso_pitch = 0.02 + lean - 0.008 * payload[MASS] * wp.max(1.0 - 1.5 * lean, 0.0)
    posture.thigh_angle = 0.1 + 1.2 * squat + (0.22 * lean + 0.012 * payload_moment) * wp.max(1.0 - squat, 0.0)
    posture.pelvis_pitch = wp.min(0.02 + 0.68 * lean - 0.002 * payload[MASS], 2.33 - posture.thigh_angle)
    posture.abdomen_pitch = torso_pitch - posture.pelvis_pitch
    posture.neck_pitch = -bend[HEAD_TILT]
    # First moments of mass, in kg m, of the links above the waist and above the hips. The shin angle is solved so that
    # the overall centre of mass is at ``com_target``, over the middle of the feet.
    waist_moment = 4.95 * wp.sin(torso_pitch) + 0.3
    hip_moment = waist_moment + 6.5 * wp.sin(posture.pelvis_pitch)
    com_target = 0.025 + 0.015 * wp.min(squat + lean, 1.0) + 0.007 * payload_moment * wp.min(0.5 + lean, 1.0)
    knee_forward = (total_mass * com_target - payload_moment - hip_moment + 16.2 * wp.sin(posture.thigh_angle)) / 47.1
    posture.shin_angle = wp.max(wp.asin(wp.clamp(knee_forward / SHIN_LENGTH, -0.5, 0.75)), 0.12 - posture.thigh_angle)
    posture.knee = wp.vec2(0.0, ANKLE_HEIGHT) + _make_segment(posture.shin_angle, SHIN_LENGTH)
    posture.pelvis = posture.knee + _make_segment(-posture.thigh_angle, THIGH_LENGTH)
    posture.waist = posture.pelvis + _make_segment(posture.pelvis_pitch, WAIST_LENGTH)
    posture.shoulder = posture.waist + _make_segment(torso_pitch - 0.08, SHOULDER_OFFSET[2])
    neck = posture.waist + _make_segment(torso_pitch, NECK_HEIGHT)
    posture.head = neck + _make_segment(torso_pitch + posture.neck_pitch, HEAD_CENTER_HEIGHT)
    posture.abdomen_torque = GRAVITY * (waist_moment + payload_moment - payload[MASS] * posture.waist[0])
    posture.hip_torque = GRAVITY * (0.5 * (hip_moment + payload_moment - payload[MASS] * posture.pelvis[0]))
    posture.knee_torque = GRAVITY * (0.5 * (total_mass - 7.6) * (posture.knee[0] - com_target))
    posture.ankle_torque = GRAVITY * (0.5 * total_mass * com_target)
    return posture


@wp.func
def compute_nominal_reach(half_width: float) -> float:
    """Return the largest shoulder-to-hand distance at which the elbow still clears an object of ``half_width``."""
    return 0.48 - 0.3 * wp.clamp(half_width - 0.19, 0.0, 0.08)


@wp.func
def add_gravity_compensation(joint_pos: JointVector, posture: Posture) -> JointVector:
    """Return the PD targets at which the abdomen and the legs hold ``joint_pos`` against the torques of ``posture``."""
    targets = JointVector(joint_pos)
    targets[ABDOMEN_PITCH] = joint_pos[ABDOMEN_PITCH] - posture.abdomen_torque / ABDOMEN_STIFFNESS
    for side_index in range(2):
        leg = wp.where(side_index == 0, RIGHT_LEG, LEFT_LEG)
        targets[leg + HIP_PITCH] = joint_pos[leg + HIP_PITCH] + posture.hip_torque / HIP_STIFFNESS
        targets[leg + KNEE] = joint_pos[leg + KNEE] - posture.knee_torque / KNEE_STIFFNESS
        targets[leg + ANKLE_PITCH] = joint_pos[leg + ANKLE_PITCH] + posture.ankle_torque / ANKLE_STIFFNESS
    return targets


@wp.func
def get_side_sign(side_index: int) -> float:
    """Return ``side``: -1 for ``side_index`` 0, the right limb, and 1 for the left limb."""
    return 2.0 * float(side_index) - 1.0


@wp.func
def compute_foot_lift(gait_angle: float, side: float) -> float:
    """Return the normalized height of a foot: 0 in its support phase, and up to 1 in the middle of its swing."""
    return wp.clamp((-side * wp.sin(gait_angle) - 0.1) / 0.9, 0.0, 1.0)


@wp.func
def compute_stride_position(gait_angle: float, side: float) -> float:
    """Return the normalized position of a foot along its stride: -1 at lift-off and 1 at touchdown."""
    return side * wp.cos(gait_angle)


@wp.func
def compute_leg_and_spine_angles(
    posture: Posture, gait_angle: float, gait_weight: float, velocity_command: wp.vec3
) -> JointVector:
    """Return the joint angles of ``posture`` plus ``gait_weight`` times the stepping pattern, with the arms at 0."""
    angles = JointVector()
    angles[ABDOMEN_PITCH] = posture.abdomen_pitch
    angles[NECK_PITCH] = posture.neck_pitch
    forward, lateral, yaw_rate = velocity_command[FORWARD], velocity_command[LATERAL], velocity_command[YAW_RATE]
    # When stepping in place, the heel moves back more than the knee moves forward, where an object may be.
    walking_speed = wp.clamp(forward, 0.0, 1.2)
    hip_fraction = 0.34 + 0.11 * walking_speed
    for side_index in range(2):
        side, leg = get_side_sign(side_index), wp.where(side_index == 0, RIGHT_LEG, LEFT_LEG)
        lift = gait_weight * compute_foot_lift(gait_angle, side)
        stride = gait_weight * compute_stride_position(gait_angle, side)
        # The knee flexes most early in the swing, and is nearly straight at touchdown.
        flexion = lift * (0.72 + 0.1 * walking_speed - 0.3 * forward * stride)
        angles[leg + HIP_PITCH] = (
            -posture.thigh_angle - posture.pelvis_pitch - hip_fraction * flexion - 0.26 * forward * stride
        )
        # The step width grows with the yaw rate and the lateral speed, so that the feet do not collide.
        abduction = 0.015 + 0.025 * wp.abs(yaw_rate) + 0.1 * wp.abs(lateral)
        angles[leg + HIP_ROLL] = 0.25 * lateral * stride + side * abduction
        angles[leg + HIP_TWIST] = -0.19 * yaw_rate * stride
        angles[leg + KNEE] = posture.shin_angle + posture.thigh_angle + flexion
        angles[leg + ANKLE_PITCH] = -posture.shin_angle - (0.92 - hip_fraction) * flexion + 0.16 * forward * stride
        angles[leg + ANKLE_ROLL] = -angles[leg + HIP_ROLL]
    return angles


@wp.func
def solve_arm_ik(
    joint_targets: JointVector, side: float, hand_target: wp.vec3, elbow_direction: wp.vec3, force: wp.vec3
) -> JointVector:
    """Return ``joint_targets`` with one arm set by two-link IK, and offset so that the hand exerts ``force``.

    ``hand_target`` is relative to the shoulder, and all vectors are in the torso's frame.
    """
    upper, lower = UPPER_ARM_LENGTH, FOREARM_LENGTH
    distance = wp.clamp(wp.length(hand_target), 0.15, upper + lower - 0.008)
    to_hand = wp.normalize(hand_target)
    to_elbow = wp.normalize(elbow_direction - wp.dot(elbow_direction, to_hand) * to_hand)
    cos = (upper * upper + distance * distance - lower * lower) / (2.0 * upper * distance)
    sin = wp.sqrt(wp.max(1.0 - cos * cos, 0.0))
    z_axis, x_axis = -(cos * to_hand + sin * to_elbow), sin * to_hand - cos * to_elbow  # Of the upper arm.
    y_axis = wp.cross(z_axis, x_axis)
    pitch = wp.atan2(z_axis[0], z_axis[2])
    if pitch > 2.0:
        pitch = pitch - wp.tau
    roll, twist = -wp.asin(z_axis[1]), -wp.atan2(x_axis[1], y_axis[1])
    elbow = -wp.acos((distance * distance - upper * upper - lower * lower) / (2.0 * upper * lower))
    deflection = wp.cross(distance * to_hand, force) / SHOULDER_STIFFNESS
    elbow_torque = wp.dot(wp.cross(distance * to_hand + upper * z_axis, force), y_axis)
    targets, arm = JointVector(joint_targets), wp.where(side < 0.0, RIGHT_ARM, LEFT_ARM)
    targets[arm + SHOULDER_PITCH] = pitch + deflection[1]
    targets[arm + SHOULDER_ROLL] = roll + deflection[0] * wp.cos(pitch) - deflection[2] * wp.sin(pitch)
    targets[arm + SHOULDER_TWIST] = twist - wp.dot(deflection, z_axis)
    targets[arm + ELBOW] = elbow + elbow_torque / ELBOW_STIFFNESS
    return targets


@wp.func
def compute_elbow_direction(side: float, half_width: float, reach_weight: float) -> wp.vec3:
    """Return the direction of the elbow: backward at ``reach_weight`` 0, and outward at 1.

    It points further outward for a larger ``half_width``, so that the hand touches the object before the forearm.
    """
    outward = 0.55 + 2.0 * wp.max(half_width - 0.12, 0.0) + 9.0 * wp.max(half_width - 0.2, 0.0)
    return wp.lerp(wp.vec3(-1.0, 0.1 * side, 0.0), wp.vec3(-0.45, side * outward, -0.55), reach_weight)
