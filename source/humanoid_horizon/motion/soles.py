"""The corners of a robot's soles, and their slip along the floor."""

import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.robot.spec import RobotSpec

_SUPPORT_DECAY_HEIGHT = 0.005
"""In metres. A corner's weight in the slip decays exponentially with its height above the lowest corner."""


def compute_sole_offsets(robot: RobotSpec) -> np.ndarray:
    """Return the corners (2, 4, 3) of the right and the left sole, each in the frame of its foot."""
    signs = [(x, y, -1) for x, y in itertools.product((-1, 1), repeat=2)]
    boxes = [robot.get_link(name).shapes[0] for name in robot.roles.feet]
    return np.array([box.center + np.multiply(box.half_extents, signs) for box in boxes])


def compute_sole_corners(foot_pos: np.ndarray, foot_quat: np.ndarray, sole_offsets: np.ndarray) -> np.ndarray:
    """Return the world positions (T, 2, 4, 3) of ``sole_offsets``, for foot poses (T, 2, 3) and xyzw (T, 2, 4)."""
    rotations = Rotation.from_quat(foot_quat.reshape(-1, 4)).as_matrix().reshape(-1, 2, 3, 3)
    return foot_pos[:, :, None] + sole_offsets @ rotations.swapaxes(-1, -2)


def compute_robot_sole_corners(link_pos: np.ndarray, link_quat: np.ndarray, robot: RobotSpec) -> np.ndarray:
    """Return :func:`compute_sole_corners` for the link poses (T, L, 3) and (T, L, 4) of ``robot``."""
    feet = robot.get_link_indices(robot.roles.feet)
    return compute_sole_corners(link_pos[:, feet], link_quat[:, feet], compute_sole_offsets(robot))


def compute_slip(corners: np.ndarray) -> np.ndarray:
    """Return the xy displacement (T, 2, 2) since the previous frame of the weight-bearing ``corners`` of each sole."""
    height = corners[..., 2]
    weights = np.exp((height.min(axis=2, keepdims=True) - height) / _SUPPORT_DECAY_HEIGHT)
    displacement = np.diff(corners[..., :2], axis=0, prepend=corners[:1, ..., :2])
    return np.average(displacement, axis=2, weights=np.broadcast_to(weights[..., None], displacement.shape))
