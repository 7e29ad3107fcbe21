"""The start states of the expert's task: those of the transport task, plus the state of the scripted controller."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import torch

from humanoid_horizon.rooms.columns import BasePose, ObjectPose
from humanoid_horizon.tasks.mdp import events
from humanoid_horizon.tasks.mdp.commands import to_position_yaw, transport
from humanoid_horizon.tasks.mdp.streams import StartState
from humanoid_horizon.warm_start.controller.initial_state import reset_controller
from humanoid_horizon.warm_start.controller.state import RISING
from humanoid_horizon.warm_start.mdp.commands import get_controller

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

START_STATE_KEYS = {
    "phase": "phase",
    "timer": "timer",
    "duration": "duration",
    "phase_completed": "advanced",
    "grasp_lost": "missed",
    "is_full_episode": "from_start",
    "full_bend": "deepest",
    "bend": "bend",
    "payload": "load",
    "gait_weight": "stepping",
    "velocity_command": "velocity",
    "base_pose_error": "stance_error",
    "lift_start": "lifted_from",
    "landing_offset": "landing",
    "carry_height": "carry_height",
    "reach_weight": "reaching",
    "hand_gap": "gap",
    "hand_center": "centre",
    "half_width": "half_width",
    "hand_correction": "trim",
    "joint_targets": "pose",
}
"""The key of each field of ``ControllerState`` in a start state. The expert's checkpoints store these keys."""


def sample_start_state(env: TransportEnv, env_ids: torch.Tensor) -> StartState:
    """Return start states at random phases of the stage, so that the later phases train before the first succeeds."""
    task, controller, start = transport(env), get_controller(env), events.make_default_state(env, env_ids)
    controller.record_outcomes(env_ids)
    cfg, count, room, stage = controller.cfg, len(env_ids), task.room[env_ids], task.stage[env_ids]
    phase_sample, pose_sample = torch.rand(2, count, device=env.device)
    is_holding, is_full_episode = phase_sample < cfg.holding, phase_sample >= cfg.holding + cfg.at_object
    is_at_goal = is_holding & (pose_sample < cfg.holding_at_goal)

    grasp_base_pose, place_base_pose = env.base_poses[room, stage].unbind(1)
    base_pose = torch.where(is_at_goal[:, None], place_base_pose, grasp_base_pose)
    base_pose = base_pose + task.jitter[env_ids, : len(BasePose)] * base_pose.new_tensor(events.START_POSE_NOISE)
    default_base_pose = to_position_yaw(start["root"])[:, [ObjectPose.X, ObjectPose.Y, ObjectPose.YAW]]
    base_pose = torch.where(is_full_episode[:, None], default_base_pose, base_pose)

    # A held object presents the same face to the robot as it does at the grasp base pose.
    object_start = env.rooms.object_start[room, stage]
    quarter_turns = ((object_start[:, ObjectPose.YAW] - grasp_base_pose[:, BasePose.YAW]) / (math.pi / 2)).round()
    held_yaw = base_pose[:, BasePose.YAW] + quarter_turns * math.pi / 2
    object_start[:, ObjectPose.YAW] = torch.where(is_holding, held_yaw, object_start[:, ObjectPose.YAW])

    root_pose = start["root"][:, events.POSE].contiguous()
    object_pose = events.make_stationary_state(object_start)[:, events.POSE].contiguous()
    structs = (task.wp_robot, task.wp_rooms, task.wp_progress, controller.wp_state)
    arrays = (env_ids, base_pose, is_holding, root_pose, start["joint_pos"], object_pose)
    task.launch_kernel(reset_controller, *structs, *arrays, count=count)
    controller.state.is_full_episode[env_ids] = is_full_episode
    start["root"][:, events.POSE] = root_pose
    start["objects"][torch.arange(count, device=env.device), stage, events.POSE] = object_pose
    start["action"] = controller.command[env_ids]
    return start | _to_start_state(_copy_controller_state(env, env_ids))


def capture_state(env: TransportEnv, env_ids: torch.Tensor) -> StartState:
    """Return the state at a stage transition, with the controller's phase advanced to at least ``RISING``."""
    fields = _copy_controller_state(env, env_ids)
    fields["timer"] *= fields["phase"] >= RISING
    fields["phase"].clamp_(min=RISING)
    fields["is_full_episode"].fill_(True)
    return events.capture_state(env, env_ids) | _to_start_state(fields)


def restore_state(env: TransportEnv, env_ids: torch.Tensor, start: StartState) -> None:
    """Write ``start`` to the simulator and to the controller."""
    events.restore_state(env, env_ids, start)
    for name, values in vars(get_controller(env).state).items():
        values[env_ids] = start[START_STATE_KEYS[name]]


def _copy_controller_state(env: TransportEnv, env_ids: torch.Tensor) -> dict[str, torch.Tensor]:
    return {name: values[env_ids] for name, values in vars(get_controller(env).state).items()}


def _to_start_state(fields: dict[str, torch.Tensor]) -> StartState:
    return {START_STATE_KEYS[name]: values for name, values in fields.items()}
