"""Footprints of boxes, and the height of the surface below one: the floor, a rug or furniture."""

import warp as wp

from humanoid_horizon.robot.warp_robot import WarpRobot
from humanoid_horizon.rooms import obstacles
from humanoid_horizon.rooms.columns import BasePose, Box
from humanoid_horizon.rooms.obstacles import MAX_WALKABLE_HEIGHT
from humanoid_horizon.tasks.mdp.state import RoomArrays
from humanoid_horizon.utils.math_warp import compute_yaw, get_xy, rotate_2d

wp.set_module_options({"enable_backward": False})

is_obstacle = wp.func(obstacles.is_obstacle)
BOUNDS_HALF_Z, BOUNDS_YAW = 2, 3
"""Indices into the result of :func:`compute_upright_bounds`."""


@wp.func
def compute_upright_bounds(rotation: wp.quat, size: wp.vec3) -> wp.vec4:
    """Return the half extents and the yaw of the upright bounding box of a box with ``size`` and ``rotation``."""
    yaw = compute_yaw(rotation)
    half = wp.vec3()
    for axis in range(3):
        edge = wp.vec3()
        edge[axis] = 0.5 * size[axis]
        edge = wp.quat_rotate(rotation, edge)
        horizontal = rotate_2d(get_xy(edge), wp.cos(yaw), -wp.sin(yaw))
        half += wp.vec3(wp.abs(horizontal[0]), wp.abs(horizontal[1]), wp.abs(edge[2]))
    return wp.vec4(half[0], half[1], half[2], yaw)


@wp.func
def rectangles_overlap(a: wp.vec2, a_half: wp.vec2, a_yaw: float, b: wp.vec2, b_half: wp.vec2, b_yaw: float) -> bool:
    """Return whether two rectangles, each a center, half extents and a yaw, overlap (separating axis test)."""
    if wp.length(a - b) > wp.length(a_half) + wp.length(b_half):
        return False
    c, s = wp.abs(wp.cos(a_yaw - b_yaw)), wp.abs(wp.sin(a_yaw - b_yaw))
    in_a, in_b = rotate_2d(b - a, wp.cos(a_yaw), -wp.sin(a_yaw)), rotate_2d(b - a, wp.cos(b_yaw), -wp.sin(b_yaw))
    return (
        wp.abs(in_a[0]) < a_half[0] + c * b_half[0] + s * b_half[1]
        and wp.abs(in_a[1]) < a_half[1] + s * b_half[0] + c * b_half[1]
        and wp.abs(in_b[0]) < b_half[0] + c * a_half[0] + s * a_half[1]
        and wp.abs(in_b[1]) < b_half[1] + s * a_half[0] + c * a_half[1]
    )


@wp.func
def find_support_height(
    rooms: RoomArrays, room: int, center: wp.vec2, half: wp.vec2, yaw: float, max_height: float
) -> float:
    """Return the highest top, up to ``max_height``, of the static parts that overlap a rectangle; 0 if none does."""
    parts, height = rooms.fixed_parts, float(0.0)
    for k in range(parts.shape[1]):
        top = parts[room, k, Box.Z] + parts[room, k, Box.HALF_Z]
        if top > height and top <= max_height:
            part_center = wp.vec2(parts[room, k, Box.X], parts[room, k, Box.Y])
            part_half = wp.vec2(parts[room, k, Box.HALF_X], parts[room, k, Box.HALF_Y])
            if rectangles_overlap(center, half, yaw, part_center, part_half, parts[room, k, Box.YAW]):
                height = top
    return height


@wp.func
def find_floor_height(rooms: RoomArrays, room: int, point: wp.vec2) -> float:
    """Return the height of the walkable surface at ``point``. The footprint of 2 x 2 cm bridges gaps between tiles."""
    return find_support_height(rooms, room, point, wp.vec2(0.01), 0.0, MAX_WALKABLE_HEIGHT)


@wp.func
def find_standing_height(robot: WarpRobot, rooms: RoomArrays, room: int, base_pose: wp.vec3) -> float:
    """Return the height of the highest walkable surface under the feet at ``base_pose`` (x, y, yaw)."""
    center = wp.vec2(base_pose[BasePose.X], base_pose[BasePose.Y])
    return find_support_height(
        rooms, room, center, robot.footprint_half_extents, base_pose[BasePose.YAW], MAX_WALKABLE_HEIGHT
    )


@wp.kernel
def add_standing_heights(
    robot: WarpRobot,
    rooms: RoomArrays,
    room_ids: wp.array[wp.int64],
    base_poses: wp.array[wp.vec3],
    heights: wp.array[float],
) -> None:
    """Add :func:`find_standing_height` of each of ``base_poses`` to ``heights``."""
    row = wp.tid()
    heights[row] = heights[row] + find_standing_height(robot, rooms, int(room_ids[row]), base_poses[row])
