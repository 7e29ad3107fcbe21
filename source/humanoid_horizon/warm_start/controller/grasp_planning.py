"""Planning of a grasp: the bend that reaches the object, the hand force, and the position at which it is carried."""

import warp as wp

from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.tasks.mdp.grasp import Grasp
from humanoid_horizon.tasks.mdp.state import RoomArrays, get_pose_position
from humanoid_horizon.utils.math_warp import apply_smoothstep, get_xy, make_yaw_quat, rotate_2d
from humanoid_horizon.warm_start.controller.robot_model import HAND_RADIUS, SHOULDER_OFFSET
from humanoid_horizon.warm_start.controller.whole_body_targets import (
    GRAVITY,
    HEAD_TILT,
    LEAN,
    SQUAT,
    Posture,
    compute_nominal_reach,
    compute_posture,
)

wp.set_module_options({"enable_backward": False})

OPEN_GAP, CLOSED_GAP = 0.09, -0.015
"""The distance between a hand at its target and the object's surface. A negative one squeezes."""
MAX_BEND = wp.constant(wp.vec3(1.3, 1.6, 0.65))

_SQUAT_COUNT, _LEAN_COUNT, _HEAD_TILT_COUNT = 27, 17, 3
"""The resolution of the grid search over bends."""
_PENETRATION_COST, _HEAD_TILT_COST, _OVERREACH_COST = 12.0, 0.2, 15.0
"""Per metre, radian and metre, relative to a cost of 1 per unit of squat depth."""
_MAX_COLLISION_COST = 2.0
"""The most that is added to the cost of the best bend to avoid a collision."""


@wp.struct
class GraspSite:
    """The poses of the object and of the base at a pick-up or a placement, in the room frame."""

    room: int
    stage: int
    object_pose: wp.transform
    base_pose: wp.transform


@wp.func
def make_grasp_site(
    room: int, stage: int, object_pos: wp.vec3, object_yaw: float, base_pos: wp.vec3, base_yaw: float
) -> GraspSite:
    """Return the site at which the object of ``stage`` is upright."""
    site = GraspSite()
    site.room = room
    site.stage = stage
    site.object_pose = wp.transform(object_pos, make_yaw_quat(object_yaw))
    site.base_pose = wp.transform(base_pos, make_yaw_quat(base_yaw))
    return site


@wp.func
def _compute_box_distance(point: wp.vec3, half_extents: wp.vec3) -> float:
    """Return the signed distance from ``point``, in the frame of a box, to its surface."""
    excess = wp.abs(point) - half_extents
    return wp.length(wp.max(excess, wp.vec3())) + wp.min(wp.max(excess), 0.0)


@wp.func
def _compute_penetration(rooms: RoomArrays, site: GraspSite, center: wp.vec2, lateral: float, radius: float) -> float:
    """Return the depth by which a sphere penetrates the object or the static parts of the room, or 0.

    The sphere is at ``center`` (forward, up) from the base, and ``lateral`` to its left.
    """
    point, distance = wp.transform_point(site.base_pose, wp.vec3(center[0], lateral, center[1])), float(radius)
    in_object, parts = wp.transform_point(wp.transform_inverse(site.object_pose), point), rooms.fixed_parts[site.room]
    for index in range(rooms.object_parts.shape[2]):
        part = rooms.object_parts[site.room, site.stage, index]
        part_center, part_half_extents = wp.spatial_top(part), wp.spatial_bottom(part)
        if part_half_extents[0] > 0.0:
            distance = wp.min(distance, _compute_box_distance(in_object - part_center, part_half_extents))
    for index in range(parts.shape[0]):
        offset = point - wp.vec3(parts[index, Box.X], parts[index, Box.Y], parts[index, Box.Z])
        half_extents = wp.vec3(parts[index, Box.HALF_X], parts[index, Box.HALF_Y], parts[index, Box.HALF_Z])
        bound = half_extents[0] + half_extents[1] + half_extents[2] + radius
        if half_extents[0] > 0.0 and wp.max(wp.abs(offset)) < bound:
            yaw = parts[index, Box.YAW]
            in_part = rotate_2d(get_xy(offset), wp.cos(yaw), -wp.sin(yaw))
            distance = wp.min(distance, _compute_box_distance(wp.vec3(in_part[0], in_part[1], offset[2]), half_extents))
    return radius - distance


@wp.func
def _compute_body_penetration(rooms: RoomArrays, site: GraspSite, posture: Posture) -> float:
    """Return the summed penetration depths of the knees, the chest and the pelvis."""
    left_knee = _compute_penetration(rooms, site, posture.knee, 0.1, 0.065)
    right_knee = _compute_penetration(rooms, site, posture.knee, -0.1, 0.065)
    chest = _compute_penetration(rooms, site, wp.lerp(posture.waist, posture.shoulder, 0.6), 0.0, 0.14)
    pelvis = _compute_penetration(rooms, site, wp.lerp(posture.pelvis, posture.waist, 0.2), 0.0, 0.13)
    return wp.max(left_knee, right_knee) + chest + pelvis


@wp.func
def _get_candidate_bend(index: int) -> wp.vec3:
    """Return the bend at ``index`` of the flattened grid of squat depths and leans."""
    squat = float(index // _LEAN_COUNT) / float(_SQUAT_COUNT - 1)
    lean = float(index % _LEAN_COUNT) / float(_LEAN_COUNT - 1)
    return wp.vec3(squat * MAX_BEND[SQUAT], lean * MAX_BEND[LEAN], 0.0)


@wp.func
def _compute_bend_cost(bend: wp.vec3, hand_target: wp.vec2, half_width: float, mass: float) -> float:
    """Return the cost of ``bend`` without collisions: its magnitude, and the distance by which the arms fall short."""
    shoulder = compute_posture(bend, wp.vec2(0.5 * mass, hand_target[0])).shoulder
    reach = wp.length(wp.vec2(wp.length(hand_target - shoulder), half_width + HAND_RADIUS - SHOULDER_OFFSET[1]))
    overreach = wp.max(reach - compute_nominal_reach(half_width), 0.0)
    return _OVERREACH_COST * overreach + bend[SQUAT] + 0.3 * bend[LEAN] + 0.24 * bend[LEAN] * bend[LEAN]


@wp.func
def find_reaching_bend(rooms: RoomArrays, site: GraspSite, hand_target: wp.vec2, half_width: float) -> wp.vec3:
    """Return the bend of least cost that brings the hands to ``hand_target`` (forward, up) and avoids collisions."""
    mass, best_cost, best_bend = rooms.object_mass[site.room, site.stage], float(1e9), wp.vec3()
    for index in range(_SQUAT_COUNT * _LEAN_COUNT):
        cost = _compute_bend_cost(_get_candidate_bend(index), hand_target, half_width, mass)
        if cost < best_cost:
            best_cost = cost
            best_bend = _get_candidate_bend(index)
    # Collision checks dominate the run time, so they are skipped for bends whose cost already exceeds the best.
    unconstrained_bend = wp.vec3(best_bend)
    best_cost += _MAX_COLLISION_COST
    for index in range(-1, _SQUAT_COUNT * _LEAN_COUNT):
        bend = wp.where(index < 0, unconstrained_bend, _get_candidate_bend(index))
        cost = _compute_bend_cost(bend, hand_target, half_width, mass)
        if cost < best_cost:
            cost += _PENETRATION_COST * _compute_body_penetration(rooms, site, compute_posture(bend, wp.vec2()))
            for tilt_index in range(_HEAD_TILT_COUNT):
                bend[HEAD_TILT] = float(tilt_index) / float(_HEAD_TILT_COUNT - 1) * MAX_BEND[HEAD_TILT]
                cost_with_tilt = cost + _HEAD_TILT_COST * bend[HEAD_TILT]
                if cost_with_tilt < best_cost:
                    head = compute_posture(bend, wp.vec2()).head
                    total_cost = cost_with_tilt + _PENETRATION_COST * _compute_penetration(rooms, site, head, 0.0, 0.15)
                    if total_cost < best_cost:
                        best_cost = total_cost
                        best_bend = bend
    return best_bend


@wp.func
def compute_hand_force(inward: wp.vec3, object_mass: float, hand_gap: float, supported_mass: float) -> wp.vec3:
    """Return the feedforward force of one hand, in newtons.

    Its component along ``inward`` ramps up as ``hand_gap`` closes. Its vertical component supports half of
    ``supported_mass``, and the arm.
    """
    squeeze = (70.0 + 7.0 * object_mass) * wp.clamp(1.0 - (hand_gap - CLOSED_GAP) / 0.05, 0.0, 1.0)
    return squeeze * inward + wp.vec3(0.0, 0.0, GRAVITY * (0.5 * supported_mass + 1.5))


@wp.func
def compute_carry_offset(rooms: RoomArrays, room: int, stage: int, object_pos: wp.vec3, grasp: Grasp) -> wp.vec2:
    """Return the carrying position of the hands: (forward of the pelvis, above the floor).

    It is within reach, and the object clears the knees and any nearby start or goal surface.
    """
    underside = -0.5 * rooms.object_size[room, stage][2]
    start, goal = get_pose_position(rooms.object_start[room, stage]), get_pose_position(rooms.object_goal[room, stage])
    surface_height = wp.max(
        wp.where(wp.length(get_xy(object_pos - start)) < 0.8, start[2] + underside, 0.0),
        wp.where(wp.length(get_xy(object_pos - goal)) < 1.6, goal[2] + underside, 0.0),
    )
    tall_weight, wide_weight = (
        apply_smoothstep((grasp.height - 0.35) / 0.25),
        apply_smoothstep((grasp.half_width - 0.3) / 0.1),
    )
    forward = wp.max(0.26, grasp.half_depth + 0.16 + 0.03 * tall_weight - 0.035 * wide_weight)
    lateral, reach = grasp.half_width + HAND_RADIUS - SHOULDER_OFFSET[1], compute_nominal_reach(grasp.half_width)
    max_drop = wp.sqrt(wp.max(reach * reach - wp.length_sq(wp.vec2(forward + 0.02, lateral)), 0.01))
    min_height = wp.max(surface_height + 0.15, 0.76 - 0.08 * tall_weight) + grasp.height
    return wp.vec2(forward, wp.clamp(wp.max(min_height, 1.35 - max_drop), 1.05, 1.6))


@wp.func
def interpolate_hand_height(grasp_height: float, carry_height: float, full_bend: wp.vec3, fraction: float) -> float:
    """Return the hand height between ``grasp_height``, at ``fraction`` 0 and ``full_bend``, and ``carry_height`` at 1.

    The hands first rise with the shoulders, and the elbows flex last.
    """
    grasp_drop = compute_posture(full_bend, wp.vec2()).shoulder[1] - grasp_height
    carry_drop = compute_posture(wp.vec3(), wp.vec2()).shoulder[1] - carry_height
    drop = wp.lerp(grasp_drop, carry_drop, wp.pow(apply_smoothstep(fraction), 1.0 + 2.0 * full_bend[SQUAT]))
    shoulder_height = compute_posture((1.0 - apply_smoothstep(fraction)) * full_bend, wp.vec2()).shoulder[1]
    return wp.max(shoulder_height - drop, wp.min(grasp_height + 0.15 * apply_smoothstep(2.0 * fraction), carry_height))
