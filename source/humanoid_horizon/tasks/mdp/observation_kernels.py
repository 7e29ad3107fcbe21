"""The Warp kernels of the observation terms. :mod:`.observation_layout` declares the fields that they write."""

import math

import warp as wp

from humanoid_horizon.robot.warp_robot import ROOT_LINK
from humanoid_horizon.rooms.columns import BasePose, Box, ObjectPose
from humanoid_horizon.tasks.mdp import observation_layout
from humanoid_horizon.tasks.mdp.floor import BOUNDS_HALF_Z, BOUNDS_YAW, compute_upright_bounds, is_obstacle
from humanoid_horizon.tasks.mdp.grasp import compute_grasp
from humanoid_horizon.tasks.mdp.observation_layout import RAY_COUNT, RAY_LENGTH
from humanoid_horizon.tasks.mdp.state import (
    BodyState,
    PathState,
    RoomArrays,
    StageState,
    compute_root_yaw,
    compute_world_to_heading,
    get_body_position,
    get_object_position,
    get_object_rotation,
    get_pose_position,
)
from humanoid_horizon.utils.math_warp import (
    clamp_norm,
    get_xy,
    make_yaw_quat,
    rotate_2d,
    wrap_angle,
    write_rotation_6d,
    write_vec3,
)

wp.set_module_options({"enable_backward": False})

_TASK = observation_layout.TASK_STATE.offsets
_PATH = observation_layout.PATH_AHEAD.offsets
_GRASP = observation_layout.GRASP_STATE.offsets
_OBSTACLES = observation_layout.OBSTACLES.offsets
_PLACED = observation_layout.PLACED_OBJECT.offsets

# The following scales, and the clipping limits in the kernels, define the inputs of the shipped policies.
_END_RANGE = 1.5
"""``end_proximity`` rises from 0 at this remaining path length to 1 at one metre less."""
_BEARING_FADE_DISTANCE = 0.4
"""The bearing of a nearer waypoint fades to 0, because it is ill-conditioned."""
_GRASP_RANGE, _GRASP_FADE_DISTANCE = 1.3, 0.5
"""The fields that depend on the grasp direction are 0 beyond this distance from the object, and fade in over this."""
_PLACED_OBJECT_RANGE = 1.5
_RAY_STEP_COS, _RAY_STEP_SIN = math.cos(2 * math.pi / RAY_COUNT), math.sin(2 * math.pi / RAY_COUNT)


@wp.struct
class BodyStateOffsets:
    """The offsets of ``make_body_state_layout(robot)``."""

    root_height: int
    link_positions: int
    link_rotations: int
    link_linear_velocities: int
    link_angular_velocities: int


@wp.kernel
def body_state(offsets: BodyStateOffsets, bodies: BodyState, progress: StageState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    to_heading, root = compute_world_to_heading(bodies, env), get_body_position(bodies, env, ROOT_LINK)
    out[env, offsets.root_height] = root[2] - progress.floor_height[env]
    for k in range(bodies.robot.link_count):
        if k != ROOT_LINK:
            position = wp.quat_rotate(to_heading, get_body_position(bodies, env, k) - root)
            write_vec3(out, env, offsets.link_positions + 3 * (k - 1), position)
        rotation = to_heading * wp.transform_get_rotation(bodies.pose[env, k])
        linear_velocity = wp.quat_rotate(to_heading, wp.spatial_top(bodies.velocity[env, k]))
        angular_velocity = wp.quat_rotate(to_heading, wp.spatial_bottom(bodies.velocity[env, k]))
        write_rotation_6d(out, env, offsets.link_rotations + 6 * k, rotation)
        write_vec3(out, env, offsets.link_linear_velocities + 3 * k, linear_velocity)
        write_vec3(out, env, offsets.link_angular_velocities + 3 * k, angular_velocity)


@wp.kernel
def task_state(bodies: BodyState, progress: StageState, route: PathState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    to_heading, root, goal = compute_world_to_heading(bodies, env), progress.root_pos[env], progress.goal[env]
    angular_velocity = wp.spatial_bottom(bodies.object_velocity[env, int(progress.stage[env])])
    write_vec3(out, env, _TASK.object_position, wp.quat_rotate(to_heading, progress.object_pos[env] - root))
    write_rotation_6d(out, env, _TASK.object_rotation, to_heading * progress.object_quat[env])
    write_vec3(out, env, _TASK.object_linear_velocity, wp.quat_rotate(to_heading, progress.object_vel[env]))
    write_vec3(out, env, _TASK.object_angular_velocity, wp.quat_rotate(to_heading, angular_velocity))
    write_vec3(out, env, _TASK.goal_position, wp.quat_rotate(to_heading, get_pose_position(goal) - root))
    write_rotation_6d(out, env, _TASK.goal_rotation, to_heading * make_yaw_quat(goal[ObjectPose.YAW]))
    write_vec3(out, env, _TASK.waypoint, wp.quat_rotate(to_heading, route.waypoint[env] - root))


@wp.func
def _rotate_horizontal(rotation: wp.quat, offset: wp.vec2) -> wp.vec3:
    return wp.quat_rotate(rotation, wp.vec3(offset[0], offset[1], 0.0))


@wp.kernel
def path_ahead(bodies: BodyState, progress: StageState, route: PathState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    to_heading, position = compute_world_to_heading(bodies, env), get_xy(progress.root_pos[env])
    base_pose, remaining = route.stance[env], route.remaining[env]
    waypoint = _rotate_horizontal(to_heading, get_xy(route.waypoint[env]) - position)
    far_point = _rotate_horizontal(to_heading, route.ahead[env] - position)
    end_offset = clamp_norm(_rotate_horizontal(to_heading, get_xy(base_pose) - position), 0.5)
    end_yaw = wrap_angle(base_pose[BasePose.YAW] - compute_root_yaw(bodies, env))
    proximity = wp.clamp(_END_RANGE - remaining, 0.0, 1.0)
    bearing = wp.atan2(waypoint[1], waypoint[0]) * wp.min(wp.length(waypoint) / _BEARING_FADE_DISTANCE, 1.0)
    out[env, _PATH.far_point] = far_point[0]
    out[env, _PATH.far_point + 1] = far_point[1]
    out[env, _PATH.waypoint_bearing] = bearing
    write_vec3(out, env, _PATH.end_pose, proximity * wp.vec3(end_offset[0], end_offset[1], end_yaw))
    out[env, _PATH.end_proximity] = proximity
    out[env, _PATH.end_yaw_cosine] = proximity * wp.cos(end_yaw)
    out[env, _PATH.clipped_end_yaw] = proximity * wp.clamp(end_yaw, -0.4, 0.4)
    out[env, _PATH.clipped_remaining_length] = wp.min(remaining, 0.6)
    out[env, _PATH.remaining_length] = wp.min(remaining, 2.5)
    out[env, _PATH.absolute_bearing] = wp.abs(bearing)
    out[env, _PATH.clipped_bearing] = wp.clamp(bearing, -0.8, 0.8)
    out[env, _PATH.clipped_lateral_offset] = wp.clamp(waypoint[1], -0.2, 0.2)


@wp.kernel
def grasp_state(bodies: BodyState, rooms: RoomArrays, progress: StageState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    room, stage, to_heading = int(progress.room[env]), int(progress.stage[env]), compute_world_to_heading(bodies, env)
    root, center, goal = progress.root_pos[env], progress.object_pos[env], progress.goal[env]
    yaw = compute_root_yaw(bodies, env)
    grasp = compute_grasp(bodies.robot, rooms, room, stage, center, progress.object_quat[env], yaw)
    proximity = wp.clamp((_GRASP_RANGE - wp.length(get_xy(center - root))) / _GRASP_FADE_DISTANCE, 0.0, 1.0)
    right_error = grasp.center - grasp.hand_offset - get_body_position(bodies, env, bodies.robot.right_hand)
    left_error = grasp.center + grasp.hand_offset - get_body_position(bodies, env, bodies.robot.left_hand)
    object_height, floor_height = rooms.object_size[room, stage][2], progress.floor_height[env]
    out[env, _GRASP.half_width] = proximity * grasp.half_width
    out[env, _GRASP.half_depth] = proximity * grasp.half_depth
    out[env, _GRASP.object_height] = object_height
    out[env, _GRASP.object_mass] = rooms.object_mass[room, stage]
    out[env, _GRASP.height_on_object] = grasp.height
    out[env, _GRASP.height_above_floor] = wp.min(grasp.center[2] - floor_height, 1.6)
    write_vec3(out, env, _GRASP.hand_errors, proximity * clamp_norm(wp.quat_rotate(to_heading, right_error), 0.3))
    write_vec3(out, env, _GRASP.hand_errors + 3, proximity * clamp_norm(wp.quat_rotate(to_heading, left_error), 0.3))
    grasp_center = clamp_norm(wp.quat_rotate(to_heading, grasp.center - root), 1.0)
    write_vec3(out, env, _GRASP.grasp_center, proximity * grasp_center)

    to_goal = wp.quat_rotate(to_heading, get_pose_position(goal) - center)
    horizontal = clamp_norm(wp.vec3(to_goal[0], to_goal[1], 0.0), 0.4)
    write_vec3(out, env, _GRASP.goal_offset, wp.vec3(horizontal[0], horizontal[1], wp.clamp(to_goal[2], -0.6, 0.6)))
    out[env, _GRASP.goal_distance] = wp.min(wp.length(to_goal), 0.5)
    out[env, _GRASP.horizontal_goal_distance] = wp.length(horizontal)
    out[env, _GRASP.goal_surface_height] = goal[ObjectPose.Z] - 0.5 * object_height - floor_height
    for k in range(4):
        out[env, _GRASP.contacts + k] = progress.contacts[env][k]
    out[env, _GRASP.clearance] = wp.clamp(progress.clearance[env], 0.0, 0.25)
    out[env, _GRASP.misalignment] = proximity * wp.normalize(wp.quat_rotate(to_heading, grasp.hand_offset))[0]


@wp.func
def _cast_rays(
    out: wp.array2d[float], env: int, offset: wp.vec2, yaw: float, half: wp.vec2, box_yaw: float, top: float
) -> None:
    """Intersect the rays with one rectangle, from ``offset`` relative to its center, and keep the nearer hits."""
    if wp.length(offset) > wp.length(half) + RAY_LENGTH:
        return
    origin = rotate_2d(offset, wp.cos(box_yaw), -wp.sin(box_yaw))
    if wp.length(wp.max(wp.abs(origin) - half, wp.vec2())) > RAY_LENGTH:
        return
    direction = wp.vec2(wp.cos(yaw - box_yaw), wp.sin(yaw - box_yaw))
    for k in range(RAY_COUNT):
        inverse = wp.vec2(1.0 / (direction[0] + 1e-9), 1.0 / (direction[1] + 1e-9))
        lower, upper = wp.cw_mul(-half - origin, inverse), wp.cw_mul(half - origin, inverse)
        entry_distance, exit_distance = wp.max(wp.max(wp.min(lower, upper)), 0.0), wp.min(wp.max(lower, upper))
        proximity = 1.0 - entry_distance / RAY_LENGTH
        if entry_distance <= exit_distance and proximity > out[env, _OBSTACLES.proximities + k]:
            out[env, _OBSTACLES.proximities + k] = proximity
            out[env, _OBSTACLES.heights + k] = proximity * wp.min(top, 1.5)
        direction = rotate_2d(direction, _RAY_STEP_COS, _RAY_STEP_SIN)


@wp.kernel
def obstacles(bodies: BodyState, rooms: RoomArrays, progress: StageState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    room, position, boxes = int(progress.room[env]), get_xy(progress.root_pos[env]), rooms.fixed_obstacles
    yaw = compute_root_yaw(bodies, env)
    for k in range(out.shape[1]):
        out[env, k] = 0.0
    for k in range(boxes.shape[1]):
        if boxes[room, k, Box.HALF_X] > 0.0:
            center = wp.vec2(boxes[room, k, Box.X], boxes[room, k, Box.Y])
            half = wp.vec2(boxes[room, k, Box.HALF_X], boxes[room, k, Box.HALF_Y])
            top = boxes[room, k, Box.Z] + boxes[room, k, Box.HALF_Z] - progress.floor_height[env]
            _cast_rays(out, env, position - center, yaw, half, boxes[room, k, Box.YAW], top)
    for k in range(bodies.object_pose.shape[1]):
        other = get_object_position(bodies, env, k)
        if k != int(progress.stage[env]) and wp.length(position - get_xy(other)) < 2.0 * RAY_LENGTH:
            bounds = compute_upright_bounds(get_object_rotation(bodies, env, k), rooms.object_size[room, k])
            if is_obstacle(other[2] - bounds[BOUNDS_HALF_Z], other[2] + bounds[BOUNDS_HALF_Z]):
                top = other[2] + bounds[BOUNDS_HALF_Z] - progress.floor_height[env]
                half = wp.vec2(bounds[0], bounds[1])
                _cast_rays(out, env, position - get_xy(other), yaw, half, bounds[BOUNDS_YAW], top)


@wp.kernel
def placed_object(bodies: BodyState, progress: StageState, out: wp.array2d[float]) -> None:
    env = wp.tid()
    min_distance, offset, goal_distance = float(_PLACED_OBJECT_RANGE), wp.vec3(), float(0.0)
    for k in range(progress.placed.shape[1]):
        candidate = get_object_position(bodies, env, k) - progress.root_pos[env]
        if progress.placed[env, k] and wp.length(get_xy(candidate)) < min_distance:
            min_distance = wp.length(get_xy(candidate))
            offset = candidate
            goal_distance = wp.min(progress.goal_distance[env, k], 0.3)
    weight = _PLACED_OBJECT_RANGE - min_distance
    write_vec3(out, env, _PLACED.position, weight * wp.quat_rotate(compute_world_to_heading(bodies, env), offset))
    out[env, _PLACED.goal_distance] = weight * goal_distance
