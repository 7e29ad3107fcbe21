"""The link indices and dimensions of a robot, as an argument of Warp kernels."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import warp as wp

from humanoid_horizon.robot.spec import RobotSpec

ROOT_LINK = 0
"""The index of the pelvis in every robot."""
NO_SIDE, RIGHT_SIDE, LEFT_SIDE = -1, 0, 1


@wp.struct
class WarpRobot:
    """The values of a :class:`~humanoid_horizon.robot.spec.RobotSpec` that kernels read. Links are indices."""

    link_count: int
    """Use it in place of the width of the simulator's link arrays, which may end with gimbal links."""
    joint_count: int
    torso: int
    head: int
    right_hand: int
    left_hand: int
    right_foot: int
    left_foot: int
    hand_radius: float
    fall_height: float
    min_grasp_height: float
    footprint_half_extents: wp.vec2
    arm_side: wp.array[int]
    """(L,): ``RIGHT_SIDE`` or ``LEFT_SIDE`` for a link of an arm, else ``NO_SIDE``."""
    foot_side: wp.array[int]
    """(L,): the same for the feet."""
    may_touch_floor: wp.array[wp.bool]
    """(L,)."""
    parents: wp.array[int]
    """(L,), with -1 for the root."""
    jointed_links: wp.array[int]
    """The links that have a joint."""
    key_links: wp.array[int]


@functools.cache
def get_warp_robot(robot: RobotSpec, device: str) -> Any:
    """Return the :class:`WarpRobot` of ``robot``, with its arrays on ``device``. The instance is shared."""
    roles, result = robot.roles, WarpRobot()
    result.link_count, result.joint_count = robot.link_count, robot.joint_count
    result.torso, result.head = robot.get_link_indices([roles.torso, roles.head])
    result.right_hand, result.left_hand = robot.get_link_indices(roles.hands)
    result.right_foot, result.left_foot = robot.get_link_indices(roles.feet)
    result.hand_radius, result.fall_height = robot.hand_radius, robot.fall_height
    result.min_grasp_height = robot.min_grasp_height
    result.footprint_half_extents = wp.vec2(*robot.footprint_half_extents)
    result.arm_side = wp.array(_label_sides(robot, roles.arms), int, device=device)
    result.foot_side = wp.array(_label_sides(robot, [[foot] for foot in roles.feet]), int, device=device)
    may_touch_floor = [name in roles.floor_contacts for name in robot.link_names]
    result.may_touch_floor = wp.array(may_touch_floor, wp.bool, device=device)
    result.parents = wp.array(robot.parent_indices, int, device=device)
    result.jointed_links = wp.array(sorted(set(robot.hinge_link_indices)), int, device=device)
    result.key_links = wp.array(robot.get_link_indices(roles.key_links), int, device=device)
    return result


def _label_sides(robot: RobotSpec, link_names: Sequence[Iterable[str]]) -> list[int]:
    """Return the side of each link, given the ``link_names`` of the right side and of the left side."""
    sides = {name: side for side in (RIGHT_SIDE, LEFT_SIDE) for name in link_names[side]}
    return [sides.get(name, NO_SIDE) for name in robot.link_names]
