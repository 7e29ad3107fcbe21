"""A robot's left-right symmetry, derived from the positions of its links and the axes of its hinges."""

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.spec import LENGTH_TOLERANCE, Hinge, Link, RobotSpec

_POSITION_SIGNS = np.array([1.0, -1.0, 1.0])
_AXIS_SIGNS = -_POSITION_SIGNS
"""A reflection also reverses the sense of a rotation."""


def compute_link_mirror(robot: RobotSpec) -> np.ndarray:
    """Return the (L, L) permutation matrix that exchanges each link with its mirror image."""
    return np.eye(robot.link_count)[_find_mirror_links(robot)]


def compute_joint_mirror(robot: RobotSpec) -> np.ndarray:
    """Return the (J, J) signed permutation matrix that mirrors joint positions, joint velocities and actions."""
    names = robot.joint_names
    indices, signs = [], []
    for link, mirror_index in zip(robot.links, _find_mirror_links(robot), strict=True):
        for hinge, mirror_hinge in zip(_get_hinges(link), _get_hinges(robot.links[mirror_index]), strict=True):
            indices.append(names.index(mirror_hinge.name))
            signs.append(_compute_hinge_sign(robot, hinge, mirror_hinge))
    return np.eye(len(names))[indices] * signs


def _get_hinges(link: Link) -> tuple[Hinge, ...]:
    return link.joint.hinges if link.joint else ()


def _find_mirror_links(robot: RobotSpec) -> list[int]:
    """Return the index of each link's mirror image: the child of its parent's image that has the mirrored offset."""
    parent_indices, mirror_indices = robot.parent_indices, [0]
    for link, parent_index in zip(robot.links[1:], parent_indices[1:], strict=True):
        candidates = [
            index
            for index, other in enumerate(robot.links)
            if parent_indices[index] == mirror_indices[parent_index]
            and np.allclose(other.offset, _POSITION_SIGNS * link.offset, atol=LENGTH_TOLERANCE)
            and len(_get_hinges(other)) == len(_get_hinges(link))
        ]
        if len(candidates) != 1:
            raise _make_asymmetry_error(robot, f"link {link.name!r} has {len(candidates)} mirror images, expected 1")
        mirror_indices += candidates
    return mirror_indices


def _compute_hinge_sign(robot: RobotSpec, hinge: Hinge, mirror_hinge: Hinge) -> int:
    """Return the factor, 1 or -1, from the angle of ``hinge`` to that of ``mirror_hinge`` in the mirrored pose."""
    for sign in (1, -1):
        axes_match = np.allclose(mirror_hinge.axis, sign * _AXIS_SIGNS * hinge.axis, atol=1e-3)
        if axes_match and np.allclose(mirror_hinge.limits_deg, np.sort(np.multiply(sign, hinge.limits_deg)), atol=0.01):
            return sign
    raise _make_asymmetry_error(robot, f"the axis or limits of {hinge.name!r} do not mirror {mirror_hinge.name!r}")


def _make_asymmetry_error(robot: RobotSpec, cause: str) -> InputError:
    return InputError(f"robot {robot.name!r} is not symmetric: {cause}. Train it with agent.algorithm.mirror=False")
