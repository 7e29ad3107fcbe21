"""The walking velocity command: path following, obstacle avoidance, and the final approach to the base pose."""

import warp as wp

from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.tasks.mdp.floor import compute_upright_bounds, is_obstacle
from humanoid_horizon.tasks.mdp.state import BodyState, PathState, RoomArrays, StageState, get_object_position
from humanoid_horizon.utils.math_warp import apply_smoothstep, get_xy, rotate_2d

wp.set_module_options({"enable_backward": False})

MAX_LATERAL_SPEED, MAX_BACKWARD_SPEED = 0.4, 0.42
_MIN_PATH_SPEED = 0.3
"""The speed along the path that obstacle avoidance cannot reduce, once the robot faces along the path."""
_MAX_OBJECT_DISTANCE = 1.8
"""Movable objects that are further from the base are not avoided."""


@wp.struct
class Footprint:
    """The two discs that avoid obstacles, of the robot and of its payload, in the room frame."""

    robot_center: wp.vec2
    robot_radius: float
    payload_center: wp.vec3
    """The centre of the payload's underside."""
    payload_radius: float
    payload_velocity: wp.vec2
    """The velocity that the commanded yaw rate gives the payload."""
    payload_weight: float
    """The weight of the payload's velocity corrections, from 0 to 1."""


@wp.func
def _compute_correction(
    velocity: wp.vec2, offset: wp.vec2, half_extents: wp.vec2, yaw: float, radius: float
) -> wp.vec2:
    """Return the change of ``velocity`` that stops a disc of ``radius`` at the edge of a rectangle.

    ``offset`` is from the centre of the rectangle to that of the disc.
    """
    if wp.length(offset) > wp.length(half_extents) + radius + 0.6:
        return wp.vec2()
    cos, sin = wp.cos(yaw), wp.sin(yaw)
    in_rectangle = rotate_2d(offset, cos, -sin)
    separation = rotate_2d(in_rectangle - wp.min(wp.max(in_rectangle, -half_extents), half_extents), cos, sin)
    normal, min_normal_speed = wp.normalize(separation), wp.min(2.5 * (radius - wp.length(separation)), 0.35)
    return normal * wp.max(min_normal_speed - wp.dot(velocity, normal), 0.0)


@wp.func
def _avoid_box(
    velocity: wp.vec2, footprint: Footprint, center: wp.vec2, half_extents: wp.vec2, yaw: float, top_height: float
) -> wp.vec2:
    """Return ``velocity``, corrected so that neither disc of ``footprint`` enters one upright box."""
    robot_offset = footprint.robot_center - center
    corrected = velocity + _compute_correction(velocity, robot_offset, half_extents, yaw, footprint.robot_radius)
    if footprint.payload_weight > 0.0 and top_height > footprint.payload_center[2]:
        payload_velocity, payload_offset = (
            corrected + footprint.payload_velocity,
            get_xy(footprint.payload_center) - center,
        )
        correction = _compute_correction(payload_velocity, payload_offset, half_extents, yaw, footprint.payload_radius)
        corrected += footprint.payload_weight * correction
    return corrected


@wp.func
def _avoid_obstacles(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    env: int,
    footprint: Footprint,
    desired_velocity: wp.vec2,
    is_carrying: bool,
) -> wp.vec2:
    """Return ``desired_velocity``, in the room frame, corrected for the static obstacles and the movable objects."""
    room, bounds, velocity = int(stage_state.room[env]), rooms.fixed_obstacles, wp.vec2(desired_velocity)
    for index in range(bounds.shape[1]):
        top_height = bounds[room, index, Box.Z] + bounds[room, index, Box.HALF_Z]
        if bounds[room, index, Box.HALF_X] > 0.0:
            center = wp.vec2(bounds[room, index, Box.X], bounds[room, index, Box.Y])
            half_extents = wp.vec2(bounds[room, index, Box.HALF_X], bounds[room, index, Box.HALF_Y])
            velocity = _avoid_box(velocity, footprint, center, half_extents, bounds[room, index, Box.YAW], top_height)
    for index in range(bodies.object_pose.shape[1]):
        position = get_object_position(bodies, env, index)
        is_payload = is_carrying and index == int(stage_state.stage[env])
        if not is_payload and wp.length(get_xy(position) - footprint.robot_center) < _MAX_OBJECT_DISTANCE:
            rotation = wp.transform_get_rotation(bodies.object_pose[env, index])
            box = compute_upright_bounds(rotation, rooms.object_size[room, index])
            half_xy, half_height, yaw = wp.vec2(box[0], box[1]), box[2], box[3]
            if is_obstacle(position[2] - half_height, position[2] + half_height):
                velocity = _avoid_box(velocity, footprint, get_xy(position), half_xy, yaw, position[2] + half_height)
    return velocity


@wp.func
def compute_velocity_command(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    env: int,
    base_pos: wp.vec3,
    base_pose_error: wp.vec3,
    is_carrying: bool,
) -> wp.vec3:
    """Return the forward speed, lateral speed and yaw rate that follow the path to its base pose.

    ``base_pose_error`` is the x, y and yaw of that base pose in the heading frame.
    """
    room, stage, remaining = int(stage_state.room[env]), int(stage_state.stage[env]), path_state.remaining[env]
    size, effective_mass = (
        rooms.object_size[room, stage],
        wp.where(is_carrying, rooms.object_mass[room, stage] + 3.0, 0.0),
    )
    max_speed, max_yaw_rate = 1.5 - 0.015 * effective_mass, 2.7 - 0.045 * effective_mass
    cos, sin = wp.cos(stage_state.yaw[env]), wp.sin(stage_state.yaw[env])
    to_waypoint = wp.normalize(rotate_2d(get_xy(path_state.waypoint[env] - base_pos), cos, -sin))
    to_base_pose = wp.normalize(get_xy(base_pose_error))
    distance = wp.max(remaining - 0.1, wp.length(get_xy(base_pose_error)))
    far_weight = apply_smoothstep((distance - 0.24) / 0.55)
    direction = wp.normalize(wp.lerp(to_base_pose, to_waypoint, apply_smoothstep((remaining - 0.15) / 0.2)))
    yaw_error = far_weight * wp.atan2(direction[1], direction[0]) + (1.0 - far_weight) * base_pose_error[2]
    yaw_rate = wp.clamp((4.5 - far_weight) * yaw_error, -max_yaw_rate, max_yaw_rate)
    turn_weight = apply_smoothstep(wp.abs(yaw_error) - 0.3)
    speed = wp.min(wp.min(3.2 * distance, wp.sqrt(2.1 * distance)), max_speed)
    # Far from the base pose the yaw rate corrects the direction, and lateral steps would only slow the walk.
    desired = speed * wp.vec2(direction[0], direction[1] * (1.0 - 0.65 * far_weight))
    desired[0] = wp.max(desired[0] * (1.0 - 0.6 * far_weight * turn_weight), -MAX_BACKWARD_SPEED)

    footprint = Footprint()
    footprint.robot_center = get_xy(base_pos)
    footprint.robot_radius = 0.17 + far_weight * (0.04 + 0.15 * turn_weight)
    footprint.payload_center = stage_state.object_pos[env] - wp.vec3(0.0, 0.0, 0.5 * size[2] + 0.03)
    footprint.payload_radius = 0.45 * wp.length(get_xy(size))
    footprint.payload_velocity = yaw_rate * rotate_2d(
        get_xy(footprint.payload_center) - footprint.robot_center, 0.0, 1.0
    )
    footprint.payload_weight = wp.where(is_carrying, apply_smoothstep((distance - 0.3) / 0.4), 0.0)
    corrected = _avoid_obstacles(bodies, rooms, stage_state, env, footprint, rotate_2d(desired, cos, sin), is_carrying)
    velocity = wp.lerp(desired, rotate_2d(corrected, cos, -sin), apply_smoothstep(distance / 0.25))
    # The planner models a narrow passage more accurately than the discs do, so they must not stop the robot in one.
    speed_deficit = wp.max(wp.min(speed, _MIN_PATH_SPEED) - wp.dot(velocity, direction), 0.0)
    velocity += direction * speed_deficit * (1.0 - apply_smoothstep(wp.abs(yaw_error) - 0.2))
    forward_limit = wp.where(velocity[0] > 0.0, max_speed, MAX_BACKWARD_SPEED)
    velocity /= wp.max(wp.length(wp.vec2(velocity[0] / forward_limit, velocity[1] / MAX_LATERAL_SPEED)), 1.0)
    return wp.vec3(velocity[0], velocity[1], yaw_rate)
