"""The structs that the task's Warp kernels operate on, and their accessors."""

import warp as wp

from humanoid_horizon.robot.warp_robot import ROOT_LINK, WarpRobot
from humanoid_horizon.rooms.columns import ObjectPose
from humanoid_horizon.utils.math_warp import compute_heading_quat, compute_yaw

wp.set_module_options({"enable_backward": False})

APPROACH, CARRY = 0, 1
"""The two phases of a stage."""
ARM_CONTACTS, FOOT_CONTACTS = 0, 2
"""The columns of ``StageState.contacts`` for the right side. Those for the left side follow them."""


@wp.struct
class BodyState:
    """The simulator's state of the robot's links and of the objects, in the world frame."""

    robot: WarpRobot
    origin: wp.array[wp.vec3]
    """The origin of each environment's room frame."""
    pose: wp.array2d[wp.transform]
    velocity: wp.array2d[wp.spatial_vector]
    joint_pos: wp.array2d[float]
    joint_vel: wp.array2d[float]
    object_pose: wp.array2d[wp.transform]
    object_velocity: wp.array2d[wp.spatial_vector]


@wp.struct
class RoomArrays:
    """The fields of :class:`~humanoid_horizon.rooms.room_batch.RoomBatch` that kernels read, indexed by room."""

    fixed_parts: wp.array3d[float]
    fixed_obstacles: wp.array3d[float]
    object_parts: wp.array3d[wp.spatial_vector]
    object_size: wp.array2d[wp.vec3]
    object_mass: wp.array2d[float]
    object_com: wp.array2d[wp.vec3]
    object_grasp_region: wp.array2d[wp.spatial_vector]
    object_start: wp.array2d[wp.vec4]
    object_goal: wp.array2d[wp.vec4]


@wp.struct
class StageState:
    """The arrays of :class:`~.state_tensors.StageTensors`, which documents them."""

    room: wp.array[wp.int64]
    stage: wp.array[wp.int64]
    tolerance: wp.array[float]
    stage_steps: wp.array[int]
    step_limit: wp.array[int]
    floor_height: wp.array[float]
    root_pos: wp.array[wp.vec3]
    root_vel: wp.array[wp.vec3]
    yaw: wp.array[float]
    object_pos: wp.array[wp.vec3]
    object_vel: wp.array[wp.vec3]
    object_quat: wp.array[wp.quat]
    goal: wp.array[wp.vec4]
    uprightness: wp.array[float]
    grasp_gap: wp.array[wp.vec2]
    contacts: wp.array[wp.vec4]
    bumping: wp.array[wp.bool]
    crowding: wp.array[wp.bool]
    clearance: wp.array[float]
    held: wp.array[wp.bool]
    carried: wp.array[wp.bool]
    loose_steps: wp.array[int]
    carried_enough: wp.array[wp.bool]
    settled_steps: wp.array[int]
    done: wp.array[wp.bool]
    done_steps: wp.array[int]
    reached: wp.array[wp.bool]
    lifted: wp.array[wp.bool]
    fallen: wp.array[wp.bool]
    unstable: wp.array[wp.bool]
    goal_distance: wp.array2d[float]
    last_position: wp.array2d[wp.vec2]
    path_length: wp.array2d[float]
    carried_length: wp.array2d[float]
    placed: wp.array2d[wp.bool]


@wp.struct
class PathState:
    """The arrays of :class:`~.state_tensors.PathTensors`, which documents them."""

    leg: wp.array[int]
    points: wp.array2d[wp.vec2]
    stance: wp.array[wp.vec3]
    planned_for: wp.array[wp.vec4]
    stale: wp.array[wp.bool]
    age: wp.array[int]
    followed_at: wp.array[int]
    segment: wp.array[int]
    waypoint: wp.array[wp.vec3]
    ahead: wp.array[wp.vec2]
    remaining: wp.array[float]


@wp.func
def get_body_position(bodies: BodyState, env: int, link: int) -> wp.vec3:
    """Return the origin of ``link`` in the room frame."""
    return wp.transform_get_translation(bodies.pose[env, link]) - bodies.origin[env]


@wp.func
def get_object_position(bodies: BodyState, env: int, index: int) -> wp.vec3:
    """Return the center of object ``index`` in the room frame."""
    return wp.transform_get_translation(bodies.object_pose[env, index]) - bodies.origin[env]


@wp.func
def get_object_rotation(bodies: BodyState, env: int, index: int) -> wp.quat:
    return wp.transform_get_rotation(bodies.object_pose[env, index])


@wp.func
def compute_root_yaw(bodies: BodyState, env: int) -> float:
    return compute_yaw(wp.transform_get_rotation(bodies.pose[env, ROOT_LINK]))


@wp.func
def compute_world_to_heading(bodies: BodyState, env: int) -> wp.quat:
    """Return the rotation from the world frame to the robot's heading frame."""
    return wp.quat_inverse(compute_heading_quat(wp.transform_get_rotation(bodies.pose[env, ROOT_LINK])))


@wp.func
def get_pose_position(pose: wp.vec4) -> wp.vec3:
    """Return the position of an object pose (x, y, z, yaw)."""
    return wp.vec3(pose[ObjectPose.X], pose[ObjectPose.Y], pose[ObjectPose.Z])
