"""The paper's humanoid: 15 links and 28 hinges, 1.6 m tall. With all angles at zero it stands with its arms down.

A three-axis joint rotates about pitch (+y), then roll (+x), then twist (-z). That order puts gimbal lock at 90 degrees
of roll, away from deep squats and from arms that reach forward to grasp.
"""

from dataclasses import replace

from humanoid_horizon.robot.geometry import Shape
from humanoid_horizon.robot.spec import Hinge, Joint, Link, LinkRoles, RobotSpec
from humanoid_horizon.robot.workspace import Workspace

_PITCH, _ROLL, _TWIST = (0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, -1.0)


def _make_limb_shapes(top: float, bottom: float, radius: float) -> tuple[Shape]:
    """Return a vertical capsule whose caps are centered ``top`` and ``bottom`` metres below the link's origin."""
    return (Shape("capsule", (0.0, 0.0, -(top + bottom) / 2), radius, (0.0, 0.0, (bottom - top) / 2)),)


def _make_limb_joint(side: str, joint: Joint) -> Joint:
    """Return the joint of ``side``, given the right ``joint`` without its prefix. The left negates roll and twist."""
    hinges = []
    for hinge in joint.hinges:
        if side == "left" and hinge.axis != _PITCH:
            lower, upper = hinge.limits_deg
            # The subtraction avoids a negative zero.
            hinge = replace(hinge, limits_deg=(-upper, -lower), rest_angle=0.0 - hinge.rest_angle)
        hinges.append(replace(hinge, name=f"{side}_{hinge.name}"))
    return replace(joint, name=f"{side}_{joint.name}", hinges=tuple(hinges))


_ABDOMEN = (
    Hinge("abdomen_pitch", _PITCH, (-60, 90)),
    Hinge("abdomen_roll", _ROLL, (-60, 60)),
    Hinge("abdomen_twist", _TWIST, (-50, 50)),
)
_NECK = (
    Hinge("neck_pitch", _PITCH, (-40, 60), exploration_scale=0.05),
    Hinge("neck_roll", _ROLL, (-50, 50), exploration_scale=0.05),
    Hinge("neck_twist", _TWIST, (-45, 45), exploration_scale=0.05),
)
_SHOULDER = (
    Hinge("shoulder_pitch", _PITCH, (-180, 60), rest_angle=0.1),
    Hinge("shoulder_roll", _ROLL, (-85, 45), rest_angle=-0.1),
    Hinge("shoulder_twist", _TWIST, (-90, 90)),
)
_ELBOW = (Hinge("elbow", _PITCH, (-160, 0), rest_angle=-0.4),)
_HIP = (
    Hinge("hip_pitch", _PITCH, (-140, 60), rest_angle=-0.15, exploration_scale=0.3),
    Hinge("hip_roll", _ROLL, (-60, 20), exploration_scale=0.2),
    Hinge("hip_twist", _TWIST, (-35, 60), exploration_scale=0.2),
)
_KNEE = (Hinge("knee", _PITCH, (0, 160), rest_angle=0.22, exploration_scale=0.35),)
_ANKLE = (
    Hinge("ankle_pitch", _PITCH, (-55, 55), rest_angle=-0.07, exploration_scale=0.3),
    Hinge("ankle_roll", _ROLL, (-30, 30), exploration_scale=0.2),
    Hinge("ankle_twist", _TWIST, (-40, 40)),
)


def _make_trunk_links() -> tuple[Link, ...]:
    abdomen = Joint("abdomen", _ABDOMEN, stiffness=1000, damping=60, torque_limit=200, armature=0.02)
    neck = Joint("neck", _NECK, stiffness=100, damping=6, torque_limit=50, armature=0.01)
    pelvis = (Shape("capsule", (0.0, 0.0, 0.06), 0.085, (0.0, 0.04, 0.0)), Shape("sphere", (0.0, 0.0, 0.19), 0.075))
    torso = (Shape("sphere", (0.0, 0.0, 0.12), 0.11), Shape("capsule", (-0.01, 0.0, 0.225), 0.05, (0.0, 0.12, 0.0)))
    head = (Shape("sphere", (0.0, 0.0, 0.17), 0.095),)
    visor = Shape("capsule", (0.07, 0.0, 0.185), 0.032, (0.0, 0.03, 0.0))  # It shows which way the head faces.
    return (
        Link("pelvis", None, (0.0, 0.0, 0.0), 10.0, pelvis),
        Link("torso", "pelvis", (0.0, 0.0, 0.24), 13.0, torso, abdomen),
        Link("head", "torso", (0.0, 0.0, 0.22), 4.0, head, neck, markers=(visor,)),
    )


def _make_arm_links(side: str, y_sign: float) -> tuple[Link, ...]:
    shoulder = Joint("shoulder", _SHOULDER, stiffness=400, damping=24, torque_limit=100, armature=0.02)
    elbow = Joint("elbow", _ELBOW, stiffness=300, damping=18, torque_limit=70, armature=0.01)
    shoulder, elbow = (_make_limb_joint(side, joint) for joint in (shoulder, elbow))
    upper_arm, lower_arm = _make_limb_shapes(0.04, 0.23, 0.045), _make_limb_shapes(0.04, 0.19, 0.036)
    shoulder_offset = (-0.02, 0.18 * y_sign, 0.24)
    hand = (Shape("sphere", (0.0, 0.0, 0.0), 0.04),)
    return (
        Link(f"{side}_upper_arm", "torso", shoulder_offset, 1.5, upper_arm, shoulder),
        Link(f"{side}_lower_arm", f"{side}_upper_arm", (0.0, 0.0, -0.28), 1.0, lower_arm, elbow),
        Link(f"{side}_hand", f"{side}_lower_arm", (0.0, 0.0, -0.26), 0.5, hand, friction=1.2),
    )


def _make_leg_links(side: str, y_sign: float) -> tuple[Link, ...]:
    hip = Joint("hip", _HIP, stiffness=500, damping=30, torque_limit=200, armature=0.02)
    knee = Joint("knee", _KNEE, stiffness=500, damping=30, torque_limit=150, armature=0.02)
    ankle = Joint("ankle", _ANKLE, stiffness=400, damping=24, torque_limit=90, armature=0.01)
    hip, knee, ankle = (_make_limb_joint(side, joint) for joint in (hip, knee, ankle))
    thigh, shin = _make_limb_shapes(0.06, 0.36, 0.055), _make_limb_shapes(0.045, 0.345, 0.047)
    foot = (Shape("box", (0.05, 0.0, -0.025), half_extents=(0.115, 0.048, 0.025)),)
    return (
        Link(f"{side}_thigh", "pelvis", (0.0, 0.09 * y_sign, 0.0), 5.5, thigh, hip),
        Link(f"{side}_shin", f"{side}_thigh", (0.0, 0.0, -0.42), 2.8, shin, knee),
        Link(f"{side}_foot", f"{side}_shin", (0.0, 0.0, -0.41), 1.0, foot, ankle),
    )


HUMANOID = RobotSpec(
    name="humanoid28",
    links=(
        *_make_trunk_links(),
        *_make_arm_links("right", -1.0),
        *_make_arm_links("left", 1.0),
        *_make_leg_links("right", -1.0),
        *_make_leg_links("left", 1.0),
    ),
    roles=LinkRoles(
        torso="torso",
        head="head",
        hands=("right_hand", "left_hand"),
        feet=("right_foot", "left_foot"),
        arms=(("right_upper_arm", "right_lower_arm", "right_hand"), ("left_upper_arm", "left_lower_arm", "left_hand")),
        floor_contacts=("right_foot", "left_foot", "right_lower_arm", "right_hand", "left_lower_arm", "left_hand"),
        key_links=("left_hand", "right_hand", "left_foot", "right_foot", "head"),
    ),
    self_collision_groups=(("right_thigh", "right_shin", "right_foot"), ("left_thigh", "left_shin", "left_foot")),
    workspace=Workspace(
        min_reach=0.40,
        max_reach=0.58,
        extended_reach=0.70,
        reach_limit=0.8,
        arm_reach_limit=1.0,
        min_grasp_width=0.2,
        max_grasp_width=0.6,
        grasp_width_limit=0.9,
        max_object_width=0.7,
        max_underside_height=1.6,
        max_payload=20.0,
        toe_clearance=0.25,
        body_clearance=0.22,
        body_clearance_limit=0.12,
        hip_offset=0.33,
        hip_clearance=0.14,
        hand_clearance=0.12,
        elbow_offset=0.22,
        elbow_half_span=0.28,
        walk_clearance=0.28,
        preferred_walk_clearance=0.5,
        carry_clearance=0.36,
        preferred_carry_clearance=0.62,
        passage_clearance_limit=0.17,
        half_depth=0.11,
        half_width=0.21,
        half_height=0.8,
    ),
    height=1.6,
    rest_height=0.876,
    footprint_half_extents=(0.2, 0.16),
    fall_height=0.15,
    min_grasp_height=0.55,
    gait_period_steps=24,
)

JOINT_NAMES = HUMANOID.joint_names
"""The order of the joints in the humanoid's actions and clips."""
DEFAULT_ROBOT_NAME = HUMANOID.name
"""The robot of a stored file that names none."""
