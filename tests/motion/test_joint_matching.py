"""Joint names are matched by side and body part in any common spelling."""

from pathlib import Path

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.retargeting.importer import ImportOptions, import_motion
from humanoid_horizon.motion.retargeting.joint_mapping import read_mapping

from .synthetic_motion import make_chain, make_walk, write_bvh

CASES = Path(__file__).with_name("cases")

# The link and the offset of each slot. The *_twist, *_helper and *_leaf slots are not at anatomical joints.
LEG_SLOTS = {
    "hip_helper": ("pelvis", 0, 0, 0.03),
    "hip": ("thigh",),
    "hip_twist": ("thigh", 0, 0, -0.2),
    "knee": ("shin",),
    "knee_twist": ("shin", 0, 0, -0.2),
    "ankle": ("foot",),
    "toe": ("foot", 0.12, 0, -0.04),
}
ARM_SLOTS = {
    "clavicle": ("torso", 0, 0, 0.22),
    "shoulder": ("upper_arm",),
    "shoulder_twist": ("upper_arm", 0, 0, -0.14),
    "elbow": ("lower_arm",),
    "elbow_twist": ("lower_arm", 0, 0, -0.13),
    "wrist": ("hand",),
    "wrist_leaf": ("hand", 0, 0, -0.08),
}
# The name format, and the names of the leg slots and of the arm slots. A hyphen omits a slot.
CONVENTIONS = {
    "motionbuilder": ("{Side}{}", "- UpLeg - Leg - Foot ToeBase", "Shoulder Arm - ForeArm - Hand HandIndex1"),
    "roll joints": (
        "Actor1:{Side}{}",
        "Hip UpLeg UpLegRoll Leg LegRoll Foot ToeBase",
        "Shoulder Arm ArmRoll ForeArm ForeArmRoll Hand InHandIndex",
    ),
    "snake case": ("{s}_{}", "- up_leg - low_leg - foot toes", "shoulder up_arm - low_arm - hand -"),
    "no separators": ("rig{side}{}", "- upperleg - lowerleg - foot toe", "shoulder upperarm - lowerarm - hand -"),
    "unreal": (
        "{}_{s}",
        "- thigh thigh_twist_01 calf calf_twist_01 foot ball",
        "clavicle upperarm upperarm_twist_01 lowerarm lowerarm_twist_01 hand wrist_inner",
    ),
    "rigify": (
        "DEF-{}.{S}",
        "pelvis thigh thigh.001 shin shin.001 foot toe",
        "shoulder upper_arm upper_arm.001 forearm forearm.001 hand palm.01",
    ),
    "biped": ("Bip01 {S} {}", "- Thigh - Calf - Foot Toe0", "Clavicle UpperArm - Forearm ForeTwist Hand Finger0"),
    "smpl": ("m_avg_{S}_{}", "- Hip - Knee - Ankle Foot", "Collar Shoulder - Elbow - Wrist Hand"),
    "xsens": ("{Side}{}", "- UpperLeg - LowerLeg - Foot Toe", "Shoulder UpperArm - ForeArm - Hand -"),
    "daz": (
        "{s}{}",
        "Buttock ThighBend ThighTwist Shin - Foot Toe",
        "Collar ShldrBend ShldrTwist ForearmBend ForearmTwist Hand Mid1",
    ),
    "vrm": ("J_Bip_{S}_{}", "- UpperLeg - LowerLeg - Foot ToeBase", "Shoulder UpperArm - LowerArm - Hand Index1"),
    "kinect": ("{}{Side}", "- Hip - Knee - Ankle Foot", "- Shoulder - Elbow - Wrist Hand"),
    "acclaim": ("{s}{}", "hipjoint femur - tibia - foot toes", "clavicle humerus - radius - wrist hand"),
    "makehuman": (
        "{}.{S}",
        "pelvis upperleg01 upperleg02 lowerleg01 lowerleg02 foot toe1-1",
        "shoulder01 upperarm01 upperarm02 lowerarm01 lowerarm02 wrist metacarpal1",
    ),
    "leg is the thigh": ("{Side}{}", "Hip Leg - Shin - Foot Toe", "Shoulder Arm - Elbow - Hand -"),
    "leg is the shin": ("{}_{S}", "- Hip - Leg - Foot Toe", "- Shoulder - Arm - Hand -"),
    "unknown qualifier": (
        "{}.{s}",
        "- thigh_stretch - leg_stretch - foot toes_01",
        "shoulder arm_stretch - forearm_stretch - hand -",
    ),
}


def import_skeleton(tmp_path, name_format, leg_names, arm_names, mapping=None):
    """Return the joint angles of a walk that is written with the given joint names."""

    def build_limbs(slots, names):
        limbs = []
        for side in ("left", "right"):
            spellings = dict(side=side, Side=side.title(), s=side[0], S=side[0].upper())
            joints = [
                (name_format.format(name, **spellings), link if link in ("pelvis", "torso") else f"{side}_{link}", *xyz)
                for name, (link, *xyz) in zip(names.split(), slots.values(), strict=True)
                if name != "-"
            ]
            limbs += make_chain(*joints)
        return limbs

    torso = make_chain(("Spine", "torso"), children=make_chain(("Head", "head")) + build_limbs(ARM_SLOTS, arm_names))
    (root,) = make_chain(("Hips", "pelvis"), children=build_limbs(LEG_SLOTS, leg_names) + torso)
    path = write_bvh(tmp_path / "walk.bvh", make_walk(seconds=0.3), root=root, name_format="{}")
    return import_motion(path, ImportOptions(mapping or {})).clip.joint_pos


@pytest.fixture(scope="module")
def expected_angles(tmp_path_factory):
    return import_skeleton(tmp_path_factory.mktemp("reference"), *CONVENTIONS["motionbuilder"])


@pytest.mark.parametrize("convention", list(CONVENTIONS)[1:])
def test_naming_convention_does_not_change_the_clip(tmp_path, expected_angles, convention):
    assert import_skeleton(tmp_path, *CONVENTIONS[convention]) == pytest.approx(expected_angles, abs=1e-3)


@pytest.mark.parametrize("name", ["names_biovision_up_low", "names_letter_prefix", "names_side_suffix"])
def test_standing_pose_imports_in_each_spelling(name):
    clip, error, *_ = import_motion(CASES / f"{name}.bvh")
    assert np.degrees(np.abs(clip.joint_pos)).max() < 3
    assert error.hands < 0.02 and error.feet < 0.01


@pytest.mark.parametrize("with_mapping", [True, False])
def test_helper_joint_is_not_matched(with_mapping):
    mapping = read_mapping(CASES / "helper_joint_mapping.json") if with_mapping else {}
    clip = import_motion(CASES / "helper_joint.bvh", ImportOptions(mapping)).clip
    assert np.degrees(np.abs(clip.joint_pos)).max() < 3


def test_exact_name_in_mapping_selects_a_joint_that_looks_like_a_helper(tmp_path, expected_angles):
    names = ("{Side}{}", "UpLeg UpLeg_ - Leg - Foot Toe", "Shoulder Arm - ForeArmRoll ForeArm Hand -")
    mapping = {f"{side}_hip": f"{side.title()}UpLeg_" for side in ("left", "right")}
    mapping |= {f"{side}_elbow": f"{side.title()}ForeArmRoll" for side in ("left", "right")}
    assert import_skeleton(tmp_path, *names, mapping) == pytest.approx(expected_angles, abs=1e-3)


@pytest.mark.parametrize(
    ("leg_names", "arm_names", "missing_roles"),
    [
        ("- UpLeg - Wade LegTwist Foot Toe", "Shoulder Arm - ForeArm - Hand -", "right_knee, left_knee"),
        ("- UpLeg - Leg - Foot Toe", "Shoulder Arm - Unterarm - Hand -", "right_elbow, left_elbow"),
        ("- UpLeg - Leg - Foot Toe", "Shoulder Arm - ForeArm - Mano HandIndex1", "right_wrist, left_wrist"),
    ],
)
def test_adjacent_joint_does_not_replace_a_joint_with_an_unknown_name(tmp_path, leg_names, arm_names, missing_roles):
    with pytest.raises(InputError, match=rf"found no joint for {missing_roles}\."):
        import_skeleton(tmp_path, "{Side}{}", leg_names, arm_names)


def test_mapping_with_a_conflicting_duplicate_key_is_rejected(tmp_path):
    (tmp_path / "mapping.json").write_text('{"left_hip": "LeftUpLeg", "left_hip": "RightUpLeg"}')
    with pytest.raises(InputError, match="'left_hip' has two values"):
        read_mapping(tmp_path / "mapping.json")
