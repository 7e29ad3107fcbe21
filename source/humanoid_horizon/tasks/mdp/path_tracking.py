"""Path following: the position of the waypoint, and the conditions for replanning."""

import warp as wp
from isaaclab.utils import configclass

from humanoid_horizon.rooms.columns import ObjectPose
from humanoid_horizon.rooms.stage_limits import WAYPOINT_COUNT
from humanoid_horizon.tasks.mdp.state import APPROACH, CARRY, PathState, RoomArrays, StageState
from humanoid_horizon.utils.math_warp import compute_yaw, get_xy, wrap_angle

wp.set_module_options({"enable_backward": False})

WAYPOINT_HEIGHT = 0.1
"""Metres above the higher of the object's start and goal, as in the paper."""
_FAR_POINT_FACTOR = 2.2
"""The path length to ``route.ahead``, as a multiple of that to the waypoint."""
_SEGMENT_COUNT = WAYPOINT_COUNT - 1
_SEARCH_BEHIND, _SEARCH_AHEAD = 2, 6
"""The window of line segments that is searched for the nearest point. A global search would cut hairpin turns."""


@configclass
class PathTrackingCfg:
    """The parameters of path following, in metres, seconds and radians."""

    look_ahead: float = 0.55
    """The path length from the robot's nearest point on the path to the waypoint."""
    replan_interval_steps: int = 15
    """The minimum age of a path at which the three limits below cause replanning."""
    max_deviation: float = 0.55
    """The robot's distance from the path."""
    max_object_shift: float = 0.08
    """The object's horizontal displacement since the approach was planned."""
    max_object_rotation: float = 0.25
    """The change of its yaw since then."""
    drop_steps: int = 10
    """An object away from its goal gets a new approach when it has not been held for this many steps."""
    drop_speed: float = 0.2
    """It must also be slower than this."""


@wp.struct
class PathTracking:
    """A :class:`PathTrackingCfg` as a kernel argument."""

    look_ahead: float
    replan_interval_steps: int
    max_deviation: float
    max_object_shift: float
    max_object_rotation: float
    drop_steps: int
    drop_speed: float


@wp.func
def _interpolate_path(route: PathState, env: int, coordinate: float) -> wp.vec2:
    """Return the point of the path at ``coordinate``, a fractional index of its points."""
    index = wp.min(int(coordinate), _SEGMENT_COUNT - 1)
    return wp.lerp(route.points[env, index], route.points[env, index + 1], wp.min(coordinate - float(index), 1.0))


@wp.func
def _project_onto_path(route: PathState, env: int, position: wp.vec2) -> float:
    """Return the fractional index of the path's nearest point to ``position``, searched around the previous one."""
    min_distance, coordinate = float(1e9), float(0.0)
    first = wp.max(route.segment[env] - _SEARCH_BEHIND, 0)
    for k in range(first, wp.min(route.segment[env] + _SEARCH_AHEAD, _SEGMENT_COUNT)):
        start, direction = route.points[env, k], route.points[env, k + 1] - route.points[env, k]
        fraction = wp.clamp(wp.dot(position - start, direction) / (wp.dot(direction, direction) + 1e-9), 0.0, 1.0)
        distance = wp.length(start + fraction * direction - position)
        if distance < min_distance:
            min_distance = distance
            coordinate = float(k) + fraction
    return coordinate


@wp.kernel
def mark_stale_paths(cfg: PathTracking, progress: StageState, route: PathState) -> None:
    """Request a new path when the object is lifted, dropped or displaced, or when the robot has left the path."""
    env = wp.tid()
    if route.stale[env] or progress.unstable[env] or route.followed_at[env] == progress.stage_steps[env]:
        return
    route.age[env] += 1
    if route.leg[env] == APPROACH and progress.carried[env]:
        route.leg[env] = CARRY
        route.stale[env] = True
    elif route.leg[env] == CARRY and progress.loose_steps[env] >= cfg.drop_steps:
        is_off_goal = progress.goal_distance[env, int(progress.stage[env])] > progress.tolerance[env]
        if is_off_goal and wp.length(progress.object_vel[env]) < cfg.drop_speed:
            route.leg[env] = APPROACH
            route.stale[env] = True
    elif route.age[env] >= cfg.replan_interval_steps:
        position, planned = get_xy(progress.root_pos[env]), route.planned_for[env]
        deviation = wp.length(_interpolate_path(route, env, _project_onto_path(route, env, position)) - position)
        shift = wp.length(get_xy(progress.object_pos[env]) - wp.vec2(planned[ObjectPose.X], planned[ObjectPose.Y]))
        rotation = wp.abs(wrap_angle(compute_yaw(progress.object_quat[env]) - planned[ObjectPose.YAW]))
        has_moved = shift > cfg.max_object_shift or rotation > cfg.max_object_rotation
        is_displaced = route.leg[env] == APPROACH and has_moved and not progress.held[env]
        route.stale[env] = deviation > cfg.max_deviation or is_displaced


@wp.kernel
def update_waypoints(cfg: PathTracking, rooms: RoomArrays, progress: StageState, route: PathState) -> None:
    """Advance the waypoint along the path. A stale path must have been replaced before."""
    env = wp.tid()
    if progress.unstable[env] or (route.followed_at[env] == progress.stage_steps[env] and not route.stale[env]):
        return
    route.followed_at[env] = progress.stage_steps[env]
    if route.stale[env]:
        center = progress.object_pos[env]
        route.planned_for[env] = wp.vec4(center[0], center[1], center[2], compute_yaw(progress.object_quat[env]))
        route.stale[env] = False
        route.age[env] = 0
        route.segment[env] = 0
    position = get_xy(progress.root_pos[env])
    coordinate = _project_onto_path(route, env, position)
    route.segment[env] = int(coordinate)
    spacing = float(1e-4)
    for k in range(_SEGMENT_COUNT):
        spacing += wp.length(route.points[env, k + 1] - route.points[env, k]) / float(_SEGMENT_COUNT)
    waypoint = _interpolate_path(route, env, coordinate + cfg.look_ahead / spacing)
    start = rooms.object_start[int(progress.room[env]), int(progress.stage[env])]
    height = wp.max(start[ObjectPose.Z], progress.goal[env][ObjectPose.Z]) + WAYPOINT_HEIGHT
    route.waypoint[env] = wp.vec3(waypoint[0], waypoint[1], height)
    route.ahead[env] = _interpolate_path(route, env, coordinate + _FAR_POINT_FACTOR * cfg.look_ahead / spacing)
    length_after_waypoint = wp.max((float(_SEGMENT_COUNT) - coordinate) * spacing - cfg.look_ahead, 0.0)
    route.remaining[env] = wp.length(waypoint - position) + length_after_waypoint
