"""Retargeting of a source motion to a robot's joint angles."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.filters import apply_low_pass, interpolate_gaps, remove_sign_flips
from humanoid_horizon.motion.retargeting.foot_contacts import (
    align_with_floor,
    compute_source_sole_corners,
    detect_foot_contacts,
    plant_feet,
)
from humanoid_horizon.motion.retargeting.inverse_kinematics import (
    Marker,
    compute_marker_positions,
    solve_inverse_kinematics,
)
from humanoid_horizon.motion.retargeting.segments import ELBOWS, FEET, HANDS, KNEES, PELVIS, SHOULDERS
from humanoid_horizon.motion.retargeting.source_motion import SourceMotion
from humanoid_horizon.motion.retargeting.target_robot import EULER_SEQUENCE, EULER_SIGNS, SEGMENT_JOINTS, TargetRobot
from humanoid_horizon.motion.soles import compute_robot_sole_corners, compute_slip, compute_sole_offsets
from humanoid_horizon.robot.kinematics import compute_forward_kinematics
from humanoid_horizon.utils.control_rate import CONTROL_HZ

SOLE_MARKER_WEIGHT, HAND_MARKER_WEIGHT, JOINT_MARKER_WEIGHT = 2.0, 0.5, 0.15
ROOT_PRIOR_WEIGHTS = (1.0, 1.0, 0.7)
UNMAPPED_HINGE_PRIOR_WEIGHT = 10.0
"""Keeps a hinge that has no counterpart in the source motion at its rest angle."""
GIMBAL_LOCK_ROLL = np.radians(55)
"""Beyond this roll, pitch and twist are ill-conditioned. Their prior is interpolated, and the solver corrects it."""


@dataclass(frozen=True)
class RetargetingError:
    """The deviation of a clip from its source motion, which is scaled to the robot's leg length."""

    hands: float
    """The mean distance from the robot's hands to the source's wrists, in metres."""
    feet: float
    """The mean distance between the ankles, in metres."""
    sliding: float
    """The mean horizontal speed of a foot in contact, in m/s."""

    def __str__(self) -> str:
        return f"hands {self.hands * 100:.1f} cm, feet {self.feet * 100:.1f} cm, sliding {self.sliding * 100:.1f} cm/s"


def _make_segment_markers(sole_offsets: np.ndarray) -> list[Marker]:
    """Return the markers that the robot tracks, with a segment index as the ``link`` of each."""
    markers = []
    for foot, corners in zip(FEET, sole_offsets, strict=True):
        markers += [Marker(foot, SOLE_MARKER_WEIGHT, tuple(corner)) for corner in corners]
    markers += [Marker(hand, HAND_MARKER_WEIGHT) for hand in HANDS]
    markers += [Marker(segment, JOINT_MARKER_WEIGHT) for segment in SHOULDERS + ELBOWS + KNEES]
    return markers


def _compute_source_angles(source: SourceMotion, target: TargetRobot) -> np.ndarray:
    """Return the hinge angles (T, J) that reproduce the segment orientations of ``source``, clipped to the limits."""
    lower, upper = target.robot.joint_lower_limits, target.robot.joint_upper_limits
    center = (lower + upper) / 2
    angles = np.tile(np.array(target.robot.rest_pose, float), (source.frame_count, 1))
    for joint in SEGMENT_JOINTS:
        hinges = target.get_hinge_indices(joint)
        rotation = source.get_rotation(joint.parent).inv() * source.get_rotation(joint.child)
        euler = rotation.as_euler(EULER_SEQUENCE, suppress_warnings=True) * EULER_SIGNS
        wrapped = (euler[:, : len(hinges)] - center[hinges] + np.pi) % (2 * np.pi) - np.pi + center[hinges]
        angles[:, hinges] = np.clip(wrapped, lower[hinges], upper[hinges])
        pitch_and_twist, roll = hinges[::2], euler[:, 1]
        angles[:, pitch_and_twist] = interpolate_gaps(angles[:, pitch_and_twist], np.abs(roll) < GIMBAL_LOCK_ROLL)
    return angles


def _make_prior_weights(target: TargetRobot) -> np.ndarray:
    """Return the weights (3 + J,) of the root position and the joint angles."""
    weights = np.full(target.robot.joint_count, UNMAPPED_HINGE_PRIOR_WEIGHT)
    for joint in SEGMENT_JOINTS:
        weights[target.get_hinge_indices(joint)] = joint.prior_weight
    return np.concatenate([ROOT_PRIOR_WEIGHTS, weights])


def _solve_poses(
    source: SourceMotion, target: TargetRobot, root_quat: np.ndarray, sole_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the root positions (T, 3) and joint angles (T, J) that track ``source`` with its feet planted."""
    robot, planted = target.robot, plant_feet(source, sole_offsets)
    segment_markers = _make_segment_markers(sole_offsets)
    solution = solve_inverse_kinematics(
        robot,
        markers=[replace(marker, link=target.segment_links[marker.link]) for marker in segment_markers],
        target_positions=compute_marker_positions(segment_markers, planted.pos, planted.quat),
        root_quat=root_quat,
        prior=np.hstack([source.pos[:, PELVIS], _compute_source_angles(source, target)]),
        prior_weights=_make_prior_weights(target),
    )
    solution = apply_low_pass(solution)
    return solution[:, :3], np.clip(solution[:, 3:], robot.joint_lower_limits, robot.joint_upper_limits)


def _compute_penetration_correction(corners: np.ndarray) -> np.ndarray:
    """Return a smooth vertical translation (T, 3) that raises all sole ``corners`` to the floor or above."""
    depth = np.maximum(-corners[..., 2].min(axis=(1, 2)), 0)
    return np.outer(gaussian_filter1d(maximum_filter1d(depth, 5), 1.0, radius=2), [0, 0, 1])


def retarget_motion(name: str, source: SourceMotion, target: TargetRobot) -> tuple[Clip, RetargetingError]:
    """Return a clip of ``target.robot`` that follows ``source`` and has no object, and its deviation."""
    robot, sole_offsets = target.robot, compute_sole_offsets(target.robot)
    source = align_with_floor(replace(source, pos=target.scale * source.pos).move_to_origin(), sole_offsets)
    root_quat = remove_sign_flips(source.quat[:, PELVIS])
    root_pos, joint_pos = _solve_poses(source, target, root_quat, sole_offsets)

    link_pos, link_quat = compute_forward_kinematics(root_pos, root_quat, joint_pos, robot)
    corners = compute_robot_sole_corners(link_pos, link_quat, robot)
    correction = _compute_penetration_correction(corners)

    distances = np.linalg.norm(link_pos[:, target.segment_links] + correction[:, None] - source.pos, axis=-1)
    in_contact = detect_foot_contacts(compute_source_sole_corners(source, sole_offsets))
    sliding_speeds = np.linalg.norm(compute_slip(corners), axis=-1)[in_contact] * CONTROL_HZ
    error = RetargetingError(
        hands=distances[:, HANDS].mean(),
        feet=distances[:, FEET].mean(),
        sliding=sliding_speeds.sum() / max(sliding_speeds.size, 1),
    )
    object_pos, object_held = np.zeros_like(root_pos), np.zeros(source.frame_count, bool)
    return Clip(name, CONTROL_HZ, root_pos + correction, root_quat, joint_pos, object_pos, object_held, robot), error
