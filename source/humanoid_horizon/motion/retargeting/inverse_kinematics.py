"""Whole-body inverse kinematics, batched over frames.

A configuration is the root position followed by the J joint angles. The root orientation is given.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.robot.geometry import Vec3
from humanoid_horizon.robot.kinematics import compute_kinematics
from humanoid_horizon.robot.spec import RobotSpec

ITERATION_COUNT = 5
BATCH_SIZE = 256
"""The number of frames that are solved together, which bounds the memory."""
MAX_STEP = 0.4
"""The maximum change of any coordinate in one iteration, in metres or radians."""


@dataclass(frozen=True)
class Marker:
    """A point that is fixed to a link."""

    link: int
    weight: float
    """The factor on its position error."""
    offset: Vec3 = (0.0, 0.0, 0.0)


def compute_marker_positions(markers: Sequence[Marker], link_pos: np.ndarray, link_quat: np.ndarray) -> np.ndarray:
    """Return the world positions (T, M, 3) of ``markers``, for the link poses (T, L, 3) and xyzw (T, L, 4)."""
    positions = [
        link_pos[:, marker.link] + Rotation.from_quat(link_quat[:, marker.link]).apply(marker.offset)
        for marker in markers
    ]
    return np.stack(positions, axis=1)


def _find_dependencies(robot: RobotSpec, markers: Sequence[Marker]) -> tuple[np.ndarray, np.ndarray]:
    """Return the marker indices and the hinge indices of all pairs in which the hinge moves the marker."""
    parents, is_in_chain = robot.parent_indices, np.zeros((len(markers), robot.link_count), bool)
    for marker_index, marker in enumerate(markers):
        link = marker.link
        while link >= 0:
            is_in_chain[marker_index, link] = True
            link = parents[link]
    marker_indices, hinge_indices = np.nonzero(is_in_chain[:, robot.hinge_link_indices])
    return marker_indices, hinge_indices


def _solve_batch(
    robot: RobotSpec,
    markers: Sequence[Marker],
    target_positions: np.ndarray,
    root_quat: np.ndarray,
    prior: np.ndarray,
    prior_weights: np.ndarray,
) -> np.ndarray:
    lower, upper = np.r_[[-np.inf] * 3, robot.joint_lower_limits], np.r_[[np.inf] * 3, robot.joint_upper_limits]
    marker_weights = np.array([marker.weight for marker in markers])[:, None]
    marker_indices, hinge_indices = _find_dependencies(robot, markers)
    hinge_links = np.array(robot.hinge_link_indices)[hinge_indices]
    jacobian = np.zeros((*prior.shape, len(markers), 3))  # Transposed: one row for each coordinate.
    jacobian[:, :3] = np.eye(3)[:, None] * marker_weights
    configuration = prior
    for _ in range(ITERATION_COUNT):
        kinematics = compute_kinematics(configuration[:, :3], root_quat, configuration[:, 3:], robot)
        positions = compute_marker_positions(markers, kinematics.link_pos, kinematics.link_quat)
        levers = (positions[:, marker_indices] - kinematics.link_pos[:, hinge_links]) * marker_weights[marker_indices]
        jacobian[:, 3 + hinge_indices, marker_indices] = np.cross(kinematics.hinge_axes[:, hinge_indices], levers)
        rows = jacobian.reshape(*prior.shape, -1)
        residuals = ((target_positions - positions) * marker_weights).reshape(len(prior), -1)
        descent = np.matvec(rows, residuals) + prior_weights**2 * (prior - configuration)
        # A coordinate at a limit is excluded from the step if the descent direction points beyond that limit.
        is_free = ~(((configuration <= lower) & (descent < 0)) | ((configuration >= upper) & (descent > 0)))
        rows = rows * is_free[..., None]
        hessian = rows @ rows.swapaxes(1, 2) + np.diag(prior_weights**2)
        step = np.linalg.solve(hessian, (descent * is_free)[..., None])[..., 0]
        step *= MAX_STEP / np.maximum(np.abs(step).max(axis=1, keepdims=True), MAX_STEP)
        configuration = np.clip(configuration + step, lower, upper)
    return configuration


def solve_inverse_kinematics(
    robot: RobotSpec,
    markers: Sequence[Marker],
    target_positions: np.ndarray,
    root_quat: np.ndarray,
    prior: np.ndarray,
    prior_weights: np.ndarray,
) -> np.ndarray:
    """Return configurations (T, 3 + J) within the joint limits that minimize the marker errors, by Gauss-Newton.

    Args:
        target_positions: (T, M, 3), for the M ``markers``.
        root_quat: (T, 4), xyzw.
        prior: (T, 3 + J), the initial guess. The solution is regularized towards it, which prevents jumps at
            singularities such as a straight knee.
        prior_weights: (3 + J,), the factor on each coordinate's deviation from ``prior``.
    """
    solutions = []
    for start in range(0, len(prior), BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        solutions.append(
            _solve_batch(robot, markers, target_positions[batch], root_quat[batch], prior[batch], prior_weights)
        )
    return np.concatenate(solutions)
