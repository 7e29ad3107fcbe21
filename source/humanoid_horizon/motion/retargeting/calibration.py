"""Conversion of a BVH skeleton's motion to the poses of the body segments.

A skeleton's rest pose and joint axes are arbitrary: those of ACCAD and LAFAN1 are not a human pose. So the constant
rotation between each segment and its skeleton joint is estimated from the motion itself.
"""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.filters import apply_low_pass, compute_speed, normalize_vectors
from humanoid_horizon.motion.retargeting.bvh import Bvh
from humanoid_horizon.motion.retargeting.joint_mapping import ARM_JOINTS, LEG_JOINTS, describe_joint, match_joints
from humanoid_horizon.motion.retargeting.segments import ARM_SEGMENTS, LEG_SEGMENTS, SEGMENT_NAMES, SIDES
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion, build_source_motion, compute_reference_scale

X, Y, Z = np.eye(3)
UP_AXES = {"y": Y, "z": Z, "x": X, "-y": -Y, "-z": -Z, "-x": -X}
MAX_SHIN_TILT = np.radians(55)
"""The maximum angle between a shin and the vertical at which its foot can be flat on the floor."""
TOE_PITCH = np.radians(25)
"""The typical angle by which the line from the ankle to the toe joint descends in a flat foot."""
MIN_TOE_DISTANCE = 0.02
"""In metres. A toe joint that is closer to the ankle defines no direction."""
UPRIGHT_FRAME_FRACTION, FLAT_FOOT_FRAME_FRACTION = 0.25, 0.12
"""The fractions of the frames from which the trunk and a foot are calibrated."""

# The cosine between the body's mean long axis and a candidate up axis.
_STANDING_ALIGNMENT, _MIN_ALIGNMENT, _MIN_GROUNDED_ALIGNMENT = 0.95, 0.8, 0.2
_MAX_FLOOR_OFFSET = 0.15
"""In metres. A skeleton whose lowest joint is this close to zero along an axis may be on the floor."""
_CONCLUSIVE_KNEE_EVIDENCE, _SWAPPED_LEG_EVIDENCE = 0.25, -0.15
"""Thresholds on the mean sines of the knee and toe angles about the left axis, which are positive in a human."""

type JointPositions = Mapping[str, np.ndarray]
"""World positions (T, 3), by joint role."""
type JointRotations = Mapping[str, Rotation]
"""T world orientations, by joint role."""


def _make_orientation(up: np.ndarray, left: np.ndarray) -> Rotation:
    """Return the orientations whose z axis is along ``up`` (T, 3) and whose y axis is closest to ``left``."""
    z = normalize_vectors(up)
    x = normalize_vectors(np.cross(left, z))
    return Rotation.from_matrix(np.stack([x, np.cross(z, x), z], axis=-1))


def _average_in_joint_frame(
    joint: Rotation, vectors: np.ndarray, frames: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Average ``vectors`` over ``frames`` in the coordinates of ``joint``. Return that mean in the world, (T, 3)."""
    return joint.apply(joint.apply(vectors, inverse=True)[frames].mean(axis=0))


def _select_lowest(cost: np.ndarray, fraction: float) -> np.ndarray:
    """Return a mask of the ``fraction`` of the elements with the lowest ``cost``, including ties."""
    return cost <= np.quantile(cost, fraction) + 1e-4


def _compute_midpoint(positions: JointPositions, part: str) -> np.ndarray:
    return (positions[f"left_{part}"] + positions[f"right_{part}"]) / 2


def _compute_lateral_vector(positions: JointPositions, part: str) -> np.ndarray:
    """Return the vectors (T, 3) from the right to the left joint of ``part``."""
    return positions[f"left_{part}"] - positions[f"right_{part}"]


def _detect_up_axis(path: Path, positions: JointPositions) -> str:
    """Return ``y`` or ``z``: the axis along which the skeleton stands or, in a bent posture, has the floor at zero."""
    long_axis = normalize_vectors(_compute_midpoint(positions, "shoulder") - _compute_midpoint(positions, "ankle"))
    mean_long_axis = normalize_vectors(long_axis.mean(axis=0))
    alignment = {axis: UP_AXES[axis] @ mean_long_axis for axis in ("y", "z")}
    if max(alignment.values()) < _STANDING_ALIGNMENT:  # Sitting, kneeling or crawling.
        lowest = np.median(np.min(list(positions.values()), axis=0), axis=0)
        grounded_axes = [
            axis
            for axis in alignment
            if alignment[axis] > _MIN_GROUNDED_ALIGNMENT and abs(UP_AXES[axis] @ lowest) < _MAX_FLOOR_OFFSET
        ]
        if len(grounded_axes) == 1:
            return grounded_axes[0]
    if max(alignment.values()) < _MIN_ALIGNMENT:
        raise InputError(f"{path}: the skeleton stands along neither y nor z. Pass `motion import --up AXIS`")
    return max(alignment, key=alignment.__getitem__)


def _estimate_trunk_orientations(positions: JointPositions, rotations: JointRotations) -> dict[str, Rotation]:
    """Return the orientations of pelvis, torso and head, assumed to be aligned where the spine is most upright."""
    spine = _compute_midpoint(positions, "shoulder") - _compute_midpoint(positions, "hip")
    is_upright = _select_lowest(-spine[:, 2], UPRIGHT_FRAME_FRACTION)

    def estimate_orientation(role: str, left: np.ndarray) -> Rotation:
        joint = rotations[role]
        return _make_orientation(
            _average_in_joint_frame(joint, spine, is_upright), _average_in_joint_frame(joint, left)
        )

    pelvis = estimate_orientation("pelvis", _compute_lateral_vector(positions, "hip"))
    torso = estimate_orientation("chest", _compute_lateral_vector(positions, "shoulder"))
    return {"pelvis": pelvis, "torso": torso, "head": estimate_orientation("head", torso.apply(Y))}


def _estimate_limb_orientations(
    limb: list[np.ndarray], upper_joint: Rotation, parent: Rotation, flexion_sign: float
) -> tuple[Rotation, Rotation]:
    """Return the orientations of the two segments between the three joint positions ``limb``.

    ``flexion_sign`` is the sign of the hinge angle in flexion. The plane of a flexed limb gives the hinge axis. A
    straighter limb uses the mean axis in the frame of ``upper_joint``. A limb that never flexes is assumed to have no
    twist relative to ``parent``.
    """
    upper, lower = normalize_vectors(limb[0] - limb[1]), normalize_vectors(limb[1] - limb[2])
    flexion_axis = flexion_sign * np.cross(upper, lower)
    flexion_sine = np.linalg.norm(flexion_axis, axis=1, keepdims=True)
    left, bisector = parent.apply(Y), normalize_vectors(upper + parent.apply(Z))
    untwisted_axis = left - 2 * bisector * np.vecdot(bisector, left)[:, None]
    weighted_axes = flexion_axis * flexion_sine**2 + 0.01 * untwisted_axis
    mean_axis = normalize_vectors(_average_in_joint_frame(upper_joint, weighted_axes))
    hinge_axis = mean_axis + 4 * flexion_axis * np.maximum(np.vecdot(flexion_axis, mean_axis), 0)[:, None] ** 2
    return _make_orientation(upper, hinge_axis), _make_orientation(lower, hinge_axis)


def _estimate_foot_orientation(
    leg: list[np.ndarray], toe: np.ndarray, ankle_joint: Rotation, shin: Rotation, fps: float
) -> Rotation:
    """Return the orientations of a foot, assumed to be flat where it is low and slow under an upright shin."""
    hip, _, ankle = leg
    is_upright = shin.apply(Z)[:, 2] > np.cos(MAX_SHIN_TILT)
    if not is_upright.any():
        return _estimate_unplanted_foot_orientation(toe - ankle, ankle_joint, shin)
    speed = compute_speed(apply_low_pass(np.stack([ankle, toe], axis=1), fps), fps).sum(axis=1)
    cost = ankle[:, 2] + 0.15 * speed - 0.4 * (hip - ankle)[:, 2]
    flat_frames = np.flatnonzero(is_upright)[_select_lowest(cost[is_upright], FLAT_FOOT_FRAME_FRACTION)]
    forward = _average_in_joint_frame(ankle_joint, (toe - ankle) * [1, 1, 0], flat_frames)
    if np.vecdot(forward, shin.apply(X))[flat_frames].mean() < MIN_TOE_DISTANCE:  # No child joint, or only a heel.
        forward = _average_in_joint_frame(ankle_joint, shin.apply(X), flat_frames)
    up = _average_in_joint_frame(ankle_joint, Z, flat_frames)
    return _make_orientation(up, np.cross(up, forward))


def _estimate_unplanted_foot_orientation(ankle_to_toe: np.ndarray, ankle_joint: Rotation, shin: Rotation) -> Rotation:
    """Return the orientations of a foot that is never flat on the floor, as in kneeling, from ``TOE_PITCH``."""
    left = normalize_vectors(_average_in_joint_frame(ankle_joint, shin.apply(Y)))
    toe = _average_in_joint_frame(ankle_joint, ankle_to_toe)
    if np.linalg.norm(np.cross(toe[0], left[0])) < MIN_TOE_DISTANCE:  # The ankle has no child joint.
        return _make_orientation(_average_in_joint_frame(ankle_joint, shin.apply(Z)), left)
    return _make_orientation(np.cross(toe, left), left) * Rotation.from_euler("y", -TOE_PITCH)


def _check_distinct_positions(bvh: Bvh, nodes: Mapping[str, int], positions: JointPositions) -> None:
    """Raise ``InputError`` if the two joints that define a limb segment or a lateral axis coincide in any frame."""
    pairs = [
        (f"{side}_{upper}", f"{side}_{lower}")
        for side in SIDES
        for limb in (LEG_JOINTS, ARM_JOINTS)
        for upper, lower in pairwise(limb)
    ]
    for first, second in (*pairs, ("right_hip", "left_hip"), ("right_shoulder", "left_shoulder")):
        if (is_coincident := np.linalg.norm(positions[first] - positions[second], axis=1) < 1e-6).any():
            raise InputError(
                f"{bvh.path}: {describe_joint(bvh, nodes, first)} and {describe_joint(bvh, nodes, second)} have the"
                f" same position in frame {is_coincident.argmax()}. Correct their OFFSET or position channels, or name"
                " other joints with `motion import --mapping`"
            )


def _stack_sides(positions: JointPositions, part: str) -> np.ndarray:
    """Return the positions (2, T, 3) of the right and the left joint of ``part``."""
    return np.stack([positions[f"{side}_{part}"] for side in SIDES])


def _check_sides(bvh: Bvh, nodes: Mapping[str, int], positions: JointPositions) -> None:
    """Raise ``InputError`` if the legs or the arms are on the wrong sides, judged by the knees and the toes.

    The evidence is relative to the legs, so it does not depend on the posture or on the up axis.
    """
    left = normalize_vectors(_compute_lateral_vector(positions, "hip"))
    hip, knee, ankle, toe = (_stack_sides(positions, part) for part in (*LEG_JOINTS, "toe"))
    thigh, shin = normalize_vectors(hip - knee), normalize_vectors(knee - ankle)
    knee_evidence = np.vecdot(np.cross(thigh, shin), left).mean()
    toe_evidence = np.vecdot(np.cross(shin, normalize_vectors(toe - ankle)), left).mean()
    legs_swapped = knee_evidence < _CONCLUSIVE_KNEE_EVIDENCE and knee_evidence + toe_evidence < _SWAPPED_LEG_EVIDENCE
    shoulder_axis = normalize_vectors(_compute_lateral_vector(positions, "shoulder"))
    arms_swapped = legs_swapped != (np.vecdot(shoulder_axis, left).mean() < 0)
    roles = ["left_hip"] * int(legs_swapped) + ["left_shoulder"] * int(arms_swapped)
    if joints := " and ".join(describe_joint(bvh, nodes, role) for role in roles):
        raise InputError(
            f"{bvh.path}: left and right are swapped: {joints}"
            f" {'are' if roles[1:] else 'is'} on the right side of the body, judged by the direction of the knees and"
            " the toes. Exchange the sides with `motion import --mapping`"
        )


def _estimate_segment_poses(
    positions: JointPositions, rotations: JointRotations, fps: float
) -> dict[str, tuple[np.ndarray, Rotation]]:
    """Return the positions (T, 3) and the orientations of each of ``SEGMENT_NAMES``."""
    trunk = _estimate_trunk_orientations(positions, rotations)
    origins = {"pelvis": _compute_midpoint(positions, "hip"), "torso": positions["chest"], "head": positions["head"]}
    poses = {name: (origins[name], trunk[name]) for name in trunk}
    for side in SIDES:
        arm, leg = ([positions[f"{side}_{part}"] for part in limb] for limb in (ARM_JOINTS, LEG_JOINTS))
        upper_arm, lower_arm = _estimate_limb_orientations(arm, rotations[f"{side}_shoulder"], trunk["torso"], -1)
        thigh, shin = _estimate_limb_orientations(leg, rotations[f"{side}_hip"], trunk["pelvis"], 1)
        foot = _estimate_foot_orientation(leg, positions[f"{side}_toe"], rotations[f"{side}_ankle"], shin, fps)
        orientations = (upper_arm, lower_arm, lower_arm, thigh, shin, foot)
        for segment, origin, orientation in zip(ARM_SEGMENTS + LEG_SEGMENTS, arm + leg, orientations, strict=True):
            poses[f"{side}_{segment}"] = (origin, orientation)
    return poses


def convert_bvh(bvh: Bvh, mapping: Mapping[str, str], up_axis: str | None) -> SourceMotion:
    """Return the motion of ``bvh``. ``up_axis`` is a key of ``UP_AXES``, or None to detect it from the posture."""
    nodes = match_joints(bvh, mapping)
    node_poses = bvh.compute_world_poses(set(nodes.values()))
    positions = {role: node_poses[node][0] for role, node in nodes.items()}
    scale = compute_reference_scale(bvh.path, *(_stack_sides(positions, part) for part in LEG_JOINTS))
    positions = {role: scale * position for role, position in positions.items()}
    _check_distinct_positions(bvh, nodes, positions)
    _check_sides(bvh, nodes, positions)
    to_z_up = Rotation.align_vectors(Z, UP_AXES[up_axis or _detect_up_axis(bvh.path, positions)])[0]
    positions = {role: to_z_up.apply(position) for role, position in positions.items()}
    rotations = {role: to_z_up * node_poses[node][1] for role, node in nodes.items()}
    try:
        segment_poses = _estimate_segment_poses(positions, rotations, bvh.fps)
    except ValueError as error:
        joints = ", ".join(describe_joint(bvh, nodes, role) for role in ("pelvis", "chest", "head"))
        raise InputError(f"{bvh.path}: the hips and the shoulders define no orientation for {joints}") from error
    pos = np.stack([segment_poses[name][0] for name in SEGMENT_NAMES], axis=1)
    quat = np.stack([segment_poses[name][1].as_quat() for name in SEGMENT_NAMES], axis=1)
    return build_source_motion(bvh.path, pos, quat, bvh.fps)
