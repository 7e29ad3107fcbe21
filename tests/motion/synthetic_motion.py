"""Synthetic motions of the humanoid, and writers of BVH and Isaac Lab files. An import must reproduce the motion."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES
from humanoid_horizon.robot.kinematics import compute_forward_kinematics

THIGH_LENGTH, SHIN_LENGTH, ANKLE_HEIGHT = 0.42, 0.41, 0.05


@dataclass
class Motion:
    fps: float
    root_pos: np.ndarray
    root_quat: np.ndarray
    joint_pos: np.ndarray

    def compute_link_poses(self):
        return compute_forward_kinematics(self.root_pos, self.root_quat, self.joint_pos, HUMANOID)


def interpolate_keyframes(time, keyframes):
    """Interpolate the (time, value) pairs ``keyframes`` with a cosine, so that the velocity is zero at each."""
    times, values = np.transpose(keyframes)
    index = np.interp(time, times, np.arange(len(times)))
    return np.interp(np.floor(index) + (1 - np.cos(np.pi * (index % 1))) / 2, np.arange(len(times)), values)


def make_sagittal_motion(fps, pelvis, ankles, angles, heading=0.0):
    """Return a motion with level feet, from the (forward, up) trajectories of the pelvis and of both ankles."""
    joint_pos = np.zeros((len(pelvis[0]), len(JOINT_NAMES)))
    for side, ankle in zip(("right", "left"), ankles, strict=True):
        forward, down = ankle[0] - pelvis[0], pelvis[1] - ankle[1]
        knee = np.arccos((forward**2 + down**2 - THIGH_LENGTH**2 - SHIN_LENGTH**2) / (2 * THIGH_LENGTH * SHIN_LENGTH))
        thigh_angle = np.arctan2(SHIN_LENGTH * np.sin(knee), THIGH_LENGTH + SHIN_LENGTH * np.cos(knee))
        hip = -np.arctan2(forward, down) - thigh_angle
        angles = {f"{side}_hip_pitch": hip, f"{side}_knee": knee, f"{side}_ankle_pitch": -hip - knee, **angles}
    for name, angle in angles.items():
        joint_pos[:, JOINT_NAMES.index(name)] = angle
    rotation = Rotation.from_euler("z", heading)
    root_pos = rotation.apply(np.stack([pelvis[0], 0 * pelvis[0], pelvis[1]], axis=1))
    return Motion(fps, root_pos, np.tile(rotation.as_quat(), (len(root_pos), 1)), joint_pos)


def make_walk(fps=30, seconds=3.0, stride=0.6, heading=0.0, swing=0.3):
    """Return a walk with a period of one second, in which each foot is in contact for 60% of the period."""
    time = np.arange(round(seconds * fps) + 1) / fps
    ankles, angles = [], {"abdomen_twist": 0.1 * np.sin(2 * np.pi * time), "neck_twist": 0.3 * np.sin(2 * np.pi * time)}
    for side, phase_offset, y_sign in (("right", 0.0, -1), ("left", 0.5, 1)):
        cycle, phase = np.divmod(time + phase_offset, 1)
        forward = stride * (cycle - phase_offset + 0.3 + interpolate_keyframes(phase, [(0.6, 0), (1, 1)]))
        ankles.append((forward, ANKLE_HEIGHT + 0.08 * np.sin(np.pi * np.clip((phase - 0.6) / 0.4, 0, 1)) ** 2))
        angles[f"{side}_shoulder_pitch"] = swing * np.cos(2 * np.pi * phase)
        angles[f"{side}_shoulder_roll"], angles[f"{side}_shoulder_twist"] = 0.15 * y_sign, 0.2 * y_sign
        angles[f"{side}_elbow"] = -0.5 + swing * np.cos(2 * np.pi * phase)
    return make_sagittal_motion(fps, (stride * time, 0.83 + 0 * time), ankles, angles, heading)


class Posture(NamedTuple):
    pelvis_height: float
    abdomen_pitch: float
    shoulder_pitch: float
    elbow_angle: float


STAND = Posture(0.87, 0, 0, -0.2)
FLOOR_REACH = Posture(0.58, 1.2, -1.3, -0.1)
TABLE_REACH = Posture(0.87, 0.3, -1.1, -0.3)
CARRY = Posture(0.87, 0, -0.1, -1.3)


def make_posture_sequence(*postures, fps=30, extra_angles=None):
    """Return a motion with fixed feet and one second between ``postures``. ``extra_angles`` has a value for each."""
    time = np.arange((len(postures) - 1) * fps + 1) / fps

    def interpolate_values(values):
        return interpolate_keyframes(time, list(enumerate(values)))

    height, abdomen, shoulder, elbow = map(interpolate_values, np.transpose(postures))
    angles = {"abdomen_pitch": abdomen}
    for side in ("right", "left"):
        angles |= {f"{side}_shoulder_pitch": shoulder, f"{side}_elbow": elbow}
    angles |= {name: interpolate_values(values) for name, values in (extra_angles or {}).items()}
    ankle = (0 * time, ANKLE_HEIGHT + 0 * time)
    return make_sagittal_motion(fps, (0.4 * (height - STAND.pelvis_height), height), [ankle, ankle], angles)


class SkeletonJoint(NamedTuple):
    """A BVH joint, or an end site if ``name`` is empty, that is fixed to the humanoid's ``link`` at ``offset``."""

    name: str
    link: str
    offset: tuple
    children: list


def make_chain(*joints, children=()):
    """Nest ``joints``, each (name, link) or (name, link, x, y, z), above ``children``. Return a list of the first."""
    for name, link, *offset in reversed(joints):
        children = [SkeletonJoint(name, link, offset or (0, 0, 0), children)]
    return children


def make_skeleton(spine, neck=("Neck",), toe="ToeBase", hip_joints=False):
    """Return the root of a hierarchy with MotionBuilder's names, which ACCAD, CMU, Mixamo and LAFAN1 all vary."""
    legs, arms = [], []
    for prefix, y_sign in (("Left", 1), ("Right", -1)):
        side = prefix.lower()
        legs += make_chain(
            *[(f"{prefix[0]}HipJoint", "pelvis", 0, 0, 0.06)] * hip_joints,
            (f"{prefix}UpLeg", f"{side}_thigh"),
            (f"{prefix}Leg", f"{side}_shin"),
            (f"{prefix}Foot", f"{side}_foot"),
            *[(f"{prefix}{toe}", f"{side}_foot", 0.12, 0, -0.04), ("", f"{side}_foot", 0.17, 0, -0.04)] * bool(toe),
        )
        arms += make_chain(
            (f"{prefix}Shoulder", "torso", 0, 0.04 * y_sign, 0.22),
            (f"{prefix}Arm", f"{side}_upper_arm"),
            (f"{prefix}ForeArm", f"{side}_lower_arm"),
            (f"{prefix}Hand", f"{side}_hand"),
            (f"{prefix}HandIndex1", f"{side}_hand", 0, 0, -0.08),
            ("", f"{side}_hand", 0, 0, -0.12),
        )
    head = make_chain(*[(name, "head") for name in neck], ("Head", "head", 0, 0, 0.1), ("", "head", 0, 0, 0.26))
    spine_joints = [(name, "torso", 0, 0, 0.06 * index) for index, name in enumerate(spine)]
    torso = make_chain(*spine_joints, children=head + arms)
    return make_chain(("Hips", "pelvis", 0, 0, 0.06), children=legs + torso)[0]


def make_t_pose_axes(leg_abduction=0.0):
    """Return a ``get_axes`` for which every joint has the world's axes in a T-pose that faces z, with y up."""

    def get_axes(link):
        roll = np.pi / 2 if re.search("arm|hand", link) else leg_abduction if re.search("thigh|shin", link) else 0
        return Rotation.from_euler("x", -roll if link.startswith("left") else roll) * UP_ROTATIONS["y"].inv()

    return get_axes


def get_bone_aligned_axes(link):
    """Return joint axes whose x is along the bone, so that the rest pose is not a human pose."""
    pitch = 0 if "foot" in link else -90 if link in ("pelvis", "torso", "head") else 90
    return Rotation.from_euler("YX", [pitch, 90], degrees=True)


UP_ROTATIONS = {"y": Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), "z": Rotation.identity()}
UP_ROTATIONS["x"] = UP_ROTATIONS["y"].inv()
SPINE = ("Spine", "Spine1", "Spine2")
SKELETONS = {
    "accad": dict(
        root=make_skeleton(("ToSpine", "Spine", "Spine1")), get_axes=get_bone_aligned_axes, order="ZXY", scale=110
    ),
    "cmu": dict(
        root=make_skeleton(("LowerBack", "Spine", "Spine1"), ("Neck", "Neck1"), hip_joints=True),
        get_axes=make_t_pose_axes(np.radians(20)),
        order="ZYX",
        scale=0.45 / 0.0254,
    ),
    "mixamo": dict(
        root=make_skeleton(SPINE), get_axes=make_t_pose_axes(), order="ZXY", scale=100, name_format="mixamorig:{}"
    ),
    "lafan1": dict(root=make_skeleton(SPINE, toe="Toe"), get_axes=get_bone_aligned_axes, order="ZYX", scale=103),
}


def format_bvh(
    motion, root, get_axes, order, scale, name_format="{}", up_axis="y", position_channels=False, bone_scales=None
):
    """Return the text of a BVH file of ``motion``.

    Args:
        get_axes: Returns the rotation of a joint's axes relative to its link, given the link's name.
        order: The order of the rotation channels.
        scale: File units per metre.
        position_channels: Whether every joint has position channels, and not only the root.
        bone_scales: The factor on the bone that ends at a joint, by the joint's name without its side.
    """
    link_pos, link_quat = motion.compute_link_poses()
    to_file_axes, columns = UP_ROTATIONS[up_axis], []

    def format_joint(joint, parent_pos, parent_rotation):
        link_index = HUMANOID.get_link_index(joint.link)
        link_rotation = to_file_axes * Rotation.from_quat(link_quat[:, link_index])
        pos = scale * (to_file_axes.apply(link_pos[:, link_index]) + link_rotation.apply(joint.offset))
        rotation = link_rotation * get_axes(joint.link)
        bone_scale = (bone_scales or {}).get(re.sub("Left|Right", "", joint.name), 1.0)
        offset = parent_rotation.inv().apply(pos - parent_pos) * bone_scale
        lines = ["{", "OFFSET {:.6f} {:.6f} {:.6f}".format(*offset[0])]
        if not joint.name:
            return ["End Site", *lines, "}"]
        channels = [f"{axis}rotation" for axis in order]
        if position_channels or joint is root:
            channels = ["Xposition", "Yposition", "Zposition", *channels]
            columns.append(offset)
        columns.append((parent_rotation.inv() * rotation).as_euler(order, degrees=True, suppress_warnings=True))
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        lines += ["  " + line for child in joint.children for line in format_joint(child, pos, rotation)]
        return [f"{'ROOT' if joint is root else 'JOINT'} {name_format.format(joint.name)}", *lines, "}"]

    header = ["HIERARCHY", *format_joint(root, 0.0, Rotation.identity())]
    header += ["MOTION", f"Frames: {len(link_pos)}", f"Frame Time: {1 / motion.fps:.6f}"]
    return "\n".join(header + [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns)]) + "\n"


def write_bvh(path, motion, skeleton="mixamo", **overrides):
    """Write ``motion`` with the ``format_bvh`` arguments of ``SKELETONS[skeleton]``, and return ``path``."""
    path.write_text(format_bvh(motion, **SKELETONS[skeleton] | overrides), encoding="utf-8")
    return path


def make_amp_arrays(motion):
    """Return the arrays of an Isaac Lab AMP clip of ``motion``."""
    link_pos, link_quat = motion.compute_link_poses()
    quat_wxyz = link_quat[..., [3, 0, 1, 2]]
    return dict(fps=motion.fps, body_names=HUMANOID.link_names, body_positions=link_pos, body_rotations=quat_wxyz)
