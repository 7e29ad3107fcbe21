"""The target points of a two-handed grasp, on two opposite side faces of an object."""

import warp as wp

from humanoid_horizon.robot.warp_robot import WarpRobot
from humanoid_horizon.rooms.columns import LocalBox
from humanoid_horizon.tasks.mdp.state import RoomArrays
from humanoid_horizon.utils.math_warp import apply_smoothstep, make_yaw_quat

wp.set_module_options({"enable_backward": False})

_HEIGHT_ABOVE_COM = 0.17
"""Metres. An object that is grasped above its center of mass hangs upright."""
_TOP_MARGIN = 0.05
"""The minimum distance from a grasp point to the top of the grasp region."""
_MAX_DEPTH_FRACTION = 0.6
"""The maximum offset from the middle of a side face, as a fraction of its half depth."""
_DEPTH_BIAS, _WIDE_BIAS_REDUCTION = 0.024, 0.018
"""The hands roll towards the robot while they carry, so they start this far beyond the center of mass. They roll less
with the arms spread, so the bias decreases with the object's width."""
_WIDE_HALF_WIDTH, _WIDE_TRANSITION = 0.22, 0.14
"""The half width at which the reduction begins, and the interval over which it becomes complete."""


@wp.struct
class Grasp:
    """The grasp of an object by a robot with a given heading, in the room frame."""

    center: wp.vec3
    """The midpoint between the hands."""
    hand_offset: wp.vec3
    """From ``center`` to the center of the left hand at contact."""
    half_width: float
    half_depth: float
    """The distance from ``center`` to the face nearest to the robot."""
    height: float
    """The height of ``center`` above the object's underside."""


@wp.func
def compute_grasp(
    robot: WarpRobot, rooms: RoomArrays, room: int, index: int, center: wp.vec3, rotation: wp.quat, yaw: float
) -> Grasp:
    """Return the grasp of object ``index`` at ``center`` and ``rotation``, for a robot with the heading ``yaw``.

    It uses the pair of side faces whose normal is closest to the robot's lateral axis.
    """
    region, size = rooms.object_grasp_region[room, index], rooms.object_size[room, index]
    region_center = wp.vec3(region[LocalBox.X], region[LocalBox.Y], region[LocalBox.Z])
    region_half = wp.vec3(region[LocalBox.HALF_X], region[LocalBox.HALF_Y], region[LocalBox.HALF_Z])
    left = wp.quat_rotate_inv(rotation, wp.quat_rotate(make_yaw_quat(yaw), wp.vec3(0.0, 1.0, 0.0)))
    width_axis = wp.where(wp.abs(left[0]) > wp.abs(left[1]), 0, 1)
    com, depth_axis = rooms.object_com[room, index], 1 - width_axis

    preferred_z = wp.max(wp.max(com[2] + _HEIGHT_ABOVE_COM, robot.min_grasp_height - 0.5 * size[2]), region_center[2])
    z = wp.min(region_center[2] + region_half[2] - _TOP_MARGIN, preferred_z)
    local_center = wp.vec3(region_center[0], region_center[1], z)
    wideness = apply_smoothstep((region_half[width_axis] - _WIDE_HALF_WIDTH) / _WIDE_TRANSITION)
    bias = _DEPTH_BIAS - _WIDE_BIAS_REDUCTION * wideness
    forward_sign = wp.sign(left[width_axis]) * wp.where(width_axis == 1, 1.0, -1.0)
    local_center[depth_axis] = wp.clamp(
        com[depth_axis] + bias * forward_sign,
        region_center[depth_axis] - _MAX_DEPTH_FRACTION * region_half[depth_axis],
        region_center[depth_axis] + _MAX_DEPTH_FRACTION * region_half[depth_axis],
    )
    local_offset = wp.vec3()
    local_offset[width_axis] = wp.sign(left[width_axis]) * (region_half[width_axis] + robot.hand_radius)

    grasp = Grasp()
    grasp.center = center + wp.quat_rotate(rotation, local_center)
    grasp.hand_offset = wp.quat_rotate(rotation, local_offset)
    grasp.half_width = region_half[width_axis]
    grasp.half_depth = 0.5 * size[depth_axis] + forward_sign * local_center[depth_axis]
    grasp.height = z + 0.5 * size[2]
    return grasp
