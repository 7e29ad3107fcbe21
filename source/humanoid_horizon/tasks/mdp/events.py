"""The start states of the transport tasks, in the room frame, for :class:`~.streams.DynamicStart`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from humanoid_horizon.motion.amp_features import WINDOW_LENGTH
from humanoid_horizon.rooms.columns import BasePose, ObjectPose
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.floor import add_standing_heights
from humanoid_horizon.tasks.mdp.state import APPROACH, CARRY
from humanoid_horizon.tasks.mdp.streams import StartState
from humanoid_horizon.utils.math_torch import make_yaw_quat

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

START_POSE_NOISE = (0.05, 0.05, 0.1)
"""The maximum perturbation of a start pose in x and y (metres) and yaw (radians)."""

POSITION, POSE, VELOCITY = slice(0, 3), slice(0, 7), slice(7, 13)
"""The columns of a rigid body's state: position, xyzw quaternion, linear velocity and angular velocity."""


def make_stationary_state(pose: torch.Tensor) -> torch.Tensor:
    """Convert positions and yaws (..., 4) to rigid body states (..., 13) with zero velocity."""
    velocity = pose.new_zeros(*pose.shape[:-1], 6)
    return torch.cat([pose[..., ObjectPose.POSITION], make_yaw_quat(pose[..., ObjectPose.YAW]), velocity], dim=-1)


def make_default_state(env: TransportEnv, env_ids: torch.Tensor) -> StartState:
    """Return the start states for ``env_ids`` when no captured state exists: the robot stands in its rest pose.

    The first stage begins at the room's start. A later one begins at the base pose from which the previous object is
    placed, with all earlier objects at their goals.
    """
    command, rooms, robot = transport(env), env.rooms, env.cfg.robot
    room, stage, jitter = command.room[env_ids], command.stage[env_ids], command.jitter[env_ids]
    pose_jitter, phase_jitter = jitter[:, :3], jitter[:, 3]
    is_earlier = torch.arange(command.cfg.num_stages, device=env.device) < stage[:, None]
    object_poses = torch.where(is_earlier[..., None], rooms.object_goal[room], rooms.object_start[room])
    base_pose = rooms.start[room]
    if len(later_rows := stage.nonzero()[:, 0]):
        base_pose[later_rows] = env.base_poses[room[later_rows], stage[later_rows] - 1, CARRY]
        # A carried object rotates with the robot. At its goal's yaw, a long object could overlap the feet.
        base_yaws = env.base_poses[room, :, :, BasePose.YAW]
        rotation = base_yaws[..., CARRY] - base_yaws[..., APPROACH]
        object_poses[..., ObjectPose.YAW] = rooms.object_start[room, :, ObjectPose.YAW] + is_earlier * rotation
    base_pose = base_pose + pose_jitter * base_pose.new_tensor(START_POSE_NOISE)
    height = base_pose.new_full((len(env_ids),), robot.rest_height)
    command.launch_kernel(
        add_standing_heights, command.wp_robot, command.wp_rooms, room, base_pose, height, count=len(env_ids)
    )
    x, y, yaw = base_pose.unbind(1)
    joint_pos = base_pose.new_tensor(robot.rest_pose).repeat(len(env_ids), 1)
    action_term = env.action_manager.get_term("targets")
    return {
        "root": make_stationary_state(torch.stack([x, y, height, yaw], dim=1)),
        "joint_pos": joint_pos,
        "joint_vel": torch.zeros_like(joint_pos),
        "objects": make_stationary_state(object_poses),
        "action": (joint_pos - action_term.offset) / action_term.scale,
        "clock": (phase_jitter + 1) / 2,
        "history": base_pose.new_zeros(len(env_ids), WINDOW_LENGTH - 1, env.motion_history.frame_size),
    }


def capture_state(env: TransportEnv, env_ids: torch.Tensor) -> StartState:
    """Return the complete state of ``env_ids``, from which another episode can continue."""
    robot, objects, origins = env.scene["robot"].data, env.scene["objects"].data, env.scene.env_origins[env_ids]
    root_state = torch.cat([robot.root_link_pose_w.torch[env_ids], robot.root_com_vel_w.torch[env_ids]], dim=-1)
    object_states = torch.cat([objects.body_link_pose_w.torch[env_ids], objects.body_com_vel_w.torch[env_ids]], dim=-1)
    root_state[:, POSITION] -= origins
    object_states[..., POSITION] -= origins[:, None]
    return {
        "root": root_state,
        "joint_pos": robot.joint_pos.torch[env_ids],
        "joint_vel": robot.joint_vel.torch[env_ids],
        "objects": object_states,
        "action": env.action_manager.get_term("targets").raw_actions[env_ids],
        "clock": env.get_gait_phase()[env_ids],
        "history": env.motion_history.read_previous_frames(env_ids),
    }


def restore_state(env: TransportEnv, env_ids: torch.Tensor, state: StartState) -> None:
    """Write the assigned rooms and ``state`` to the environments ``env_ids``."""
    if not env.rooms_are_fixed:
        env.write_room(env_ids, transport(env).room[env_ids])
    robot, objects, origins = env.scene["robot"], env.scene["objects"], env.scene.env_origins[env_ids]
    root_pose, object_poses = state["root"][:, POSE].clone(), state["objects"][..., POSE].clone()
    root_pose[:, POSITION] += origins
    object_poses[..., POSITION] += origins[:, None]
    root_velocity, object_velocities = (state[name][..., VELOCITY].contiguous() for name in ("root", "objects"))
    robot.write_root_link_pose_to_sim_index(root_pose=root_pose, env_ids=env_ids)
    robot.write_root_com_velocity_to_sim_index(root_velocity=root_velocity, env_ids=env_ids)
    robot.write_joint_state_to_sim_index(position=state["joint_pos"], velocity=state["joint_vel"], env_ids=env_ids)
    objects.write_body_link_pose_to_sim_index(body_poses=object_poses, env_ids=env_ids)
    objects.write_body_com_velocity_to_sim_index(body_velocities=object_velocities, env_ids=env_ids)
    env.action_manager.get_term("targets").raw_actions[env_ids] = state["action"]
    env.set_gait_phase(env_ids, state["clock"])
    env.motion_history.write_previous_frames(env_ids, state["history"])
