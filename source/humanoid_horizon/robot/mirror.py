"""Mirror matrices: signed permutations that map a quantity to its value in the left-right reflection of the world."""

from collections.abc import Callable

import numpy as np

from humanoid_horizon.robot.spec import RobotSpec

type MirrorPart = np.ndarray | Callable[[RobotSpec], np.ndarray]
"""A mirror matrix, or a function that returns it for a robot."""

SCALAR = np.eye(1)
PSEUDOSCALAR = -np.eye(1)
"""Of a scalar that changes sign, such as a yaw or a lateral offset."""
VECTOR = np.diag([1.0, -1.0, 1.0])
ANGULAR_VECTOR = -VECTOR
"""Of an angular velocity or a torque."""
PLANAR_POSE = np.diag([1.0, -1.0, -1.0])
"""Of x, y and yaw."""
ROTATION_6D = np.kron(np.eye(2), VECTOR)
"""Of a rotation, represented by its x axis and its z axis."""

_PARTS_ATTRIBUTE = "mirror_parts"


def concatenate_mirrors(*parts: np.ndarray) -> np.ndarray:
    """Return the mirror matrix of concatenated quantities: the block-diagonal matrix of ``parts``."""
    # scipy.linalg.block_diag is avoided: task configurations import this module, and SciPy must load after Kit.
    blocks = [np.atleast_2d(part) for part in parts]
    size, start = sum(map(len, blocks)), 0
    matrix = np.zeros((size, size))
    for block in blocks:
        matrix[start : start + len(block), start : start + len(block)] = block
        start += len(block)
    return matrix


def swap_sides(part: np.ndarray) -> np.ndarray:
    """Return the mirror matrix of a right and a left quantity, concatenated, each with the mirror matrix ``part``."""
    return np.kron(np.eye(2)[::-1], part)


def mirrored[F: Callable](*parts: MirrorPart) -> Callable[[F], F]:
    """Return a decorator that declares the mirror matrix of an observation term: the block diagonal of ``parts``.

    A part that depends on the robot is a function of its ``RobotSpec``, such as ``compute_joint_mirror``.
    """

    def declare_mirror(term: F) -> F:
        setattr(term, _PARTS_ATTRIBUTE, parts)
        return term

    return declare_mirror


def get_term_mirror(term: Callable, robot: RobotSpec) -> np.ndarray | None:
    """Return the mirror matrix that :func:`mirrored` declared for ``term``, or None if it declared none."""
    parts = getattr(term, _PARTS_ATTRIBUTE, None)
    if parts is None:
        return None
    return concatenate_mirrors(*(part(robot) if callable(part) else part for part in parts))
