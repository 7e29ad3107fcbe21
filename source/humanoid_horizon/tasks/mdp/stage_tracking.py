"""The stage rule, which decides when a stage is done and whether it succeeded, in training, play and evaluation."""

import math
from typing import Any

import warp as wp
from isaaclab.utils import configclass

from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.robot.warp_robot import LEFT_SIDE, NO_SIDE, RIGHT_SIDE, ROOT_LINK
from humanoid_horizon.rooms.obstacles import MAX_WALKABLE_HEIGHT
from humanoid_horizon.tasks.mdp.floor import (
    BOUNDS_HALF_Z,
    BOUNDS_YAW,
    compute_upright_bounds,
    find_floor_height,
    find_support_height,
    rectangles_overlap,
)
from humanoid_horizon.tasks.mdp.grasp import compute_grasp
from humanoid_horizon.tasks.mdp.state import (
    ARM_CONTACTS,
    FOOT_CONTACTS,
    BodyState,
    RoomArrays,
    StageState,
    compute_root_yaw,
    get_body_position,
    get_object_position,
    get_object_rotation,
    get_pose_position,
)
from humanoid_horizon.tasks.mdp.struct_allocation import copy_scalars
from humanoid_horizon.utils.math_warp import get_xy

wp.set_module_options({"enable_backward": False})

DIVERGENCE_THRESHOLD = 1e4
"""An environment has diverged when the sum of its bodies' speeds and distances from the origin exceeds this."""
_SUPPORT_SEARCH_RADIUS = 2.0
"""Metres. Only objects whose centers are within this horizontal distance can support each other."""


@configclass
class StageRuleCfg:
    """The thresholds of the stage rule, apart from ``env.goal_tolerance``. The defaults are the evaluation protocol."""

    settle_steps: int = 10
    """A stage is done when its object has been settled for this many consecutive steps."""
    settle_speed: float = 0.1
    """A settled object is at its goal, untouched, and slower than this, in m/s."""
    max_tilt_deg: float = 20.0
    """The maximum tilt of a settled object."""
    carry_clearance: float = 0.05
    """A carried object is touched by both arms, and is at least this many metres above the surface below it."""
    min_carried_fraction: float = 0.7
    """A stage succeeds only if its object was carried for this fraction of its horizontal path."""
    touch_force: float = 0.1
    """The normal force, in newtons, above which a link is in contact."""
    bump_force: float = 5.0
    """The normal force, in newtons, above which contact with the room sets ``progress.bumping``."""
    arrival_distance: float = 0.5
    """The robot has reached the object when its pelvis is within this many metres of the object's footprint."""
    fall_height: float | None = None
    """The robot has fallen when a link that may not touch the floor is in contact below this height, in metres.
    None selects the robot's ``fall_height``."""

    def compute_min_uprightness(self) -> float:
        """Return the cosine of ``max_tilt_deg``."""
        return math.cos(math.radians(self.max_tilt_deg))


@wp.struct
class StageRule:
    """A :class:`StageRuleCfg` as a kernel argument."""

    settle_steps: int
    settle_speed: float
    min_uprightness: float
    carry_clearance: float
    min_carried_fraction: float
    touch_force: float
    bump_force: float
    arrival_distance: float
    fall_height: float


def make_stage_rule(cfg: StageRuleCfg, robot: RobotSpec) -> Any:
    """Return the :class:`StageRule` of ``cfg`` for ``robot``."""
    fall_height = robot.fall_height if cfg.fall_height is None else cfg.fall_height
    return copy_scalars(StageRule, cfg, min_uprightness=cfg.compute_min_uprightness(), fall_height=fall_height)


@wp.func
def _compute_clearance(rule: StageRule, bodies: BodyState, rooms: RoomArrays, env: int, room: int, index: int) -> float:
    """Return the distance from the lowest corner of object ``index`` down to the highest surface under its footprint.

    A surface above the object's center is beside the object, and is ignored.
    """
    center = get_object_position(bodies, env, index)
    bounds = compute_upright_bounds(get_object_rotation(bodies, env, index), rooms.object_size[room, index])
    half, yaw, bottom = wp.vec2(bounds[0], bounds[1]), bounds[BOUNDS_YAW], center[2] - bounds[BOUNDS_HALF_Z]
    if bottom < rule.carry_clearance:
        max_height = wp.min(MAX_WALKABLE_HEIGHT, center[2])
        return bottom - find_support_height(rooms, room, get_xy(center), half, yaw, max_height)
    support_height = find_support_height(rooms, room, get_xy(center), half, yaw, center[2])
    for k in range(bodies.object_pose.shape[1]):
        other = get_object_position(bodies, env, k)
        if k != index and other[2] < bottom and wp.length(get_xy(other - center)) < _SUPPORT_SEARCH_RADIUS:
            other_bounds = compute_upright_bounds(get_object_rotation(bodies, env, k), rooms.object_size[room, k])
            other_half = wp.vec2(other_bounds[0], other_bounds[1])
            if rectangles_overlap(get_xy(center), half, yaw, get_xy(other), other_half, other_bounds[BOUNDS_YAW]):
                support_height = wp.max(support_height, other[2] + other_bounds[BOUNDS_HALF_Z])
    return bottom - support_height


@wp.func
def _update_kinematics(rule: StageRule, bodies: BodyState, rooms: RoomArrays, progress: StageState, env: int) -> None:
    """Update the fields of ``progress`` that depend only on the current poses and velocities."""
    room, stage = int(progress.room[env]), int(progress.stage[env])
    rotation = get_object_rotation(bodies, env, stage)
    progress.root_pos[env] = get_body_position(bodies, env, ROOT_LINK)
    progress.floor_height[env] = find_floor_height(rooms, room, get_xy(progress.root_pos[env]))
    progress.root_vel[env] = wp.spatial_top(bodies.velocity[env, ROOT_LINK])
    progress.object_pos[env] = get_object_position(bodies, env, stage)
    progress.object_vel[env] = wp.spatial_top(bodies.object_velocity[env, stage])
    progress.object_quat[env] = rotation
    progress.goal[env] = rooms.object_goal[room, stage]
    progress.uprightness[env] = wp.quat_rotate(rotation, wp.vec3(0.0, 0.0, 1.0))[2]
    progress.clearance[env] = _compute_clearance(rule, bodies, rooms, env, room, stage)
    yaw = compute_root_yaw(bodies, env)
    progress.yaw[env] = yaw
    grasp = compute_grasp(bodies.robot, rooms, room, stage, progress.object_pos[env], rotation, yaw)
    right_gap = wp.length(grasp.center - grasp.hand_offset - get_body_position(bodies, env, bodies.robot.right_hand))
    left_gap = wp.length(grasp.center + grasp.hand_offset - get_body_position(bodies, env, bodies.robot.left_hand))
    progress.grasp_gap[env] = wp.vec2(right_gap, left_gap)
    for k in range(progress.goal_distance.shape[1]):
        goal_position = get_pose_position(rooms.object_goal[room, k])
        progress.goal_distance[env, k] = wp.length(get_object_position(bodies, env, k) - goal_position)


@wp.kernel
def begin_stage(
    rule: StageRule, bodies: BodyState, rooms: RoomArrays, progress: StageState, env_ids: wp.array[wp.int64]
) -> None:
    """Reset the per-stage fields of ``progress`` in ``env_ids``, and measure the new stage's object."""
    env = int(env_ids[wp.tid()])
    _update_kinematics(rule, bodies, rooms, progress, env)
    progress.stage_steps[env] = 0
    progress.contacts[env] = wp.vec4(0.0, 0.0, 1.0, 1.0)  # Only the feet.
    progress.held[env] = False
    progress.carried[env] = False
    progress.loose_steps[env] = 0
    progress.carried_enough[env] = False
    progress.settled_steps[env] = 0
    progress.done[env] = False
    progress.done_steps[env] = 0
    progress.reached[env] = False
    progress.lifted[env] = False
    for k in range(progress.last_position.shape[1]):
        progress.last_position[env, k] = get_xy(get_object_position(bodies, env, k))


@wp.func
def _is_bounded(bodies: BodyState, env: int) -> bool:
    """Return whether the state is within ``DIVERGENCE_THRESHOLD``. NaN fails the comparison too."""
    total = float(0.0)
    for k in range(bodies.robot.link_count):
        total += wp.length(bodies.velocity[env, k]) + wp.length(get_body_position(bodies, env, k))
    for k in range(bodies.object_pose.shape[1]):
        total += wp.length(bodies.object_velocity[env, k]) + wp.length(get_object_position(bodies, env, k))
    return total < DIVERGENCE_THRESHOLD


@wp.func
def _update_contacts(
    rule: StageRule,
    bodies: BodyState,
    rooms: RoomArrays,
    progress: StageState,
    sensor_links: wp.array[int],
    net_force: wp.array2d[wp.vec3],
    object_force: wp.array3d[wp.vec3],
    env: int,
) -> bool:
    """Update the contact flags of ``progress``, and return whether any link touches the object."""
    room, stage = int(progress.room[env]), int(progress.stage[env])
    contacts, is_touched, is_bumping, has_fallen = wp.vec4(), bool(False), bool(False), bool(False)
    progress.crowding[env] = False
    for column in range(sensor_links.shape[0]):
        link = sensor_links[column]
        arm_side, foot_side = bodies.robot.arm_side[link], bodies.robot.foot_side[link]
        has_contact = wp.length(net_force[env, column]) > rule.touch_force
        if wp.length(object_force[env, column, stage]) > rule.touch_force:
            is_touched = True
            if arm_side != NO_SIDE:
                contacts[ARM_CONTACTS + arm_side] = 1.0
            else:
                progress.crowding[env] = True
        if foot_side != NO_SIDE:
            if has_contact:
                contacts[FOOT_CONTACTS + foot_side] = 1.0
        elif wp.length(net_force[env, column] - object_force[env, column, stage]) > rule.bump_force:
            is_bumping = True
        if has_contact and not bodies.robot.may_touch_floor[link]:
            position = get_body_position(bodies, env, link)
            if position[2] - find_floor_height(rooms, room, get_xy(position)) < rule.fall_height:
                has_fallen = True
    progress.contacts[env] = contacts
    progress.bumping[env] = is_bumping
    progress.fallen[env] = has_fallen
    progress.held[env] = contacts[ARM_CONTACTS + RIGHT_SIDE] > 0.0 and contacts[ARM_CONTACTS + LEFT_SIDE] > 0.0
    return is_touched


@wp.func
def _update_carrying(rule: StageRule, bodies: BodyState, progress: StageState, env: int) -> None:
    """Update whether the object is carried, and accumulate the path lengths of all objects."""
    stage = int(progress.stage[env])
    progress.carried[env] = progress.held[env] and progress.clearance[env] >= rule.carry_clearance
    progress.loose_steps[env] = wp.where(progress.held[env], 0, progress.loose_steps[env] + 1)
    progress.lifted[env] = progress.lifted[env] or progress.carried[env]
    for k in range(progress.path_length.shape[1]):
        position = get_xy(get_object_position(bodies, env, k))
        distance = wp.length(position - progress.last_position[env, k])
        progress.last_position[env, k] = position
        progress.path_length[env, k] += distance
        if k == stage and progress.carried[env]:
            progress.carried_length[env, k] += distance
    required_length = rule.min_carried_fraction * progress.path_length[env, stage]
    progress.carried_enough[env] = progress.lifted[env] and progress.carried_length[env, stage] >= required_length


@wp.kernel
def update_stage(
    rule: StageRule,
    bodies: BodyState,
    rooms: RoomArrays,
    progress: StageState,
    sensor_links: wp.array[int],
    net_force: wp.array2d[wp.vec3],
    object_force: wp.array3d[wp.vec3],
) -> None:
    """Advance ``progress`` by one control step. ``sensor_links`` has the link of each column of the contact forces."""
    env = wp.tid()
    room, stage = int(progress.room[env]), int(progress.stage[env])
    progress.stage_steps[env] += 1
    progress.done[env] = False
    progress.unstable[env] = not _is_bounded(bodies, env)
    if progress.unstable[env]:
        return  # The last finite measurements remain, so that no reward is computed from NaN.
    _update_kinematics(rule, bodies, rooms, progress, env)
    is_touched = _update_contacts(rule, bodies, rooms, progress, sensor_links, net_force, object_force, env)
    _update_carrying(rule, bodies, progress, env)

    local_root = wp.quat_rotate_inv(progress.object_quat[env], progress.root_pos[env] - progress.object_pos[env])
    footprint_gap = wp.max(wp.abs(get_xy(local_root)) - 0.5 * get_xy(rooms.object_size[room, stage]), wp.vec2())
    progress.reached[env] = progress.reached[env] or is_touched or wp.length(footprint_gap) < rule.arrival_distance

    is_settled = (
        progress.goal_distance[env, stage] <= progress.tolerance[env]
        and not is_touched
        and wp.length(progress.object_vel[env]) < rule.settle_speed
        and progress.uprightness[env] >= rule.min_uprightness
    )
    progress.settled_steps[env] = wp.where(is_settled, progress.settled_steps[env] + 1, 0)
    progress.done[env] = progress.done_steps[env] == 0 and progress.settled_steps[env] >= rule.settle_steps
    if progress.done[env] or progress.done_steps[env] > 0:
        progress.done_steps[env] += 1
