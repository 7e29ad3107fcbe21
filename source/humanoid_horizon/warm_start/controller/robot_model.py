"""The robot that the scripted controller is compiled for, and the constants that derive from it."""

from typing import Any

import warp as wp

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec

CONTROLLER_ROBOT = HUMANOID
"""The controller's closed-form IK, mass moments, forces and speeds are valid for this robot only."""

JOINT_COUNT = CONTROLLER_ROBOT.joint_count
JointVector: Any = wp.types.vector(JOINT_COUNT, wp.float32)

ABDOMEN_PITCH, NECK_PITCH, RIGHT_ARM, LEFT_ARM, RIGHT_LEG, LEFT_LEG = map(
    CONTROLLER_ROBOT.joint_names.index,
    ("abdomen_pitch", "neck_pitch", "right_shoulder_pitch", "left_shoulder_pitch", "right_hip_pitch", "left_hip_pitch"),
)
"""Joint indices. That of a limb is the index of its first hinge."""
SHOULDER_PITCH, SHOULDER_ROLL, SHOULDER_TWIST, ELBOW = range(4)
"""Offsets from ``RIGHT_ARM`` or ``LEFT_ARM``."""
HIP_PITCH, HIP_ROLL, HIP_TWIST, KNEE, ANKLE_PITCH, ANKLE_ROLL = range(6)
"""Offsets from ``RIGHT_LEG`` or ``LEFT_LEG``."""

ABDOMEN_STIFFNESS, SHOULDER_STIFFNESS, ELBOW_STIFFNESS, HIP_STIFFNESS, KNEE_STIFFNESS, ANKLE_STIFFNESS = (
    float(CONTROLLER_ROBOT.hinge_joints[index].stiffness)
    for index in (ABDOMEN_PITCH, LEFT_ARM, LEFT_ARM + ELBOW, LEFT_LEG, LEFT_LEG + KNEE, LEFT_LEG + ANKLE_PITCH)
)

WAIST_LENGTH, NECK_HEIGHT, UPPER_ARM_LENGTH, FOREARM_LENGTH, THIGH_LENGTH, SHIN_LENGTH = (
    abs(CONTROLLER_ROBOT.get_link(name).offset[2])
    for name in ("torso", "head", "left_lower_arm", "left_hand", "left_shin", "left_foot")
)
"""``WAIST_LENGTH`` is from the pelvis to the waist, which is the torso's origin. ``NECK_HEIGHT`` is above the waist."""
HEAD_CENTER_HEIGHT = CONTROLLER_ROBOT.get_link(CONTROLLER_ROBOT.roles.head).shapes[0].center[2]
"""Above the neck."""
SHOULDER_OFFSET = wp.constant(wp.vec3(*CONTROLLER_ROBOT.get_link("left_upper_arm").offset))
"""From the waist to the left shoulder."""
REST_HAND_OFFSET = wp.constant(wp.vec3(0.05, 0.055, -0.515))
"""From the left shoulder to the left hand, with the arm at rest."""
HAND_RADIUS = CONTROLLER_ROBOT.hand_radius
ANKLE_HEIGHT = CONTROLLER_ROBOT.foot_box.half_extents[2] - CONTROLLER_ROBOT.foot_box.center[2]
TOE_LENGTH = CONTROLLER_ROBOT.foot_box.half_extents[0] + CONTROLLER_ROBOT.foot_box.center[0]
"""From the ankle to the front of the foot."""
ROBOT_MASS = CONTROLLER_ROBOT.mass


def check_robot_supported(robot: RobotSpec) -> None:
    """Raise :class:`InputError` unless ``robot`` is the one that the controller is compiled for."""
    if robot != CONTROLLER_ROBOT:
        raise InputError(
            f"The warm start does not support env.robot={robot.name}: its scripted controller is written for the "
            f"unmodified {CONTROLLER_ROBOT.name}"
        )
