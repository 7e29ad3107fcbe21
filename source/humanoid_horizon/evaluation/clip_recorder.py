"""Reference clips that are recorded from a policy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def _read_frame(env: TransportEnv) -> list[torch.Tensor]:
    """Return copies of the root position and rotation, the joint angles, the object position and ``held``."""
    robot, progress = env.scene["robot"].data, transport(env).progress
    root_quat = robot.root_link_pose_w.torch[:, 3:]
    tensors = (progress.root_pos, root_quat, robot.joint_pos.torch, progress.object_pos, progress.held)
    return [tensor.to("cpu", torch.float64) for tensor in tensors]


@torch.no_grad()
def record_clips(env: TransportEnv, policy: torch.nn.Module, count: int, name: str) -> list[Clip]:
    """Run one episode in each environment, and return the first ``count`` successful ones as clips ``name_NN``."""
    obs, _ = env.reset()
    frames, frame_counts, running_ids = [], {}, set(range(env.num_envs))
    while running_ids:
        frames.append(_read_frame(env))
        succeeded = transport(env).succeeded.clone()
        obs, _, terminated, timed_out, _ = env.step(policy(obs))
        for env_id in running_ids & set((terminated | timed_out).nonzero()[:, 0].tolist()):
            running_ids.remove(env_id)
            if succeeded[env_id] and not terminated[env_id]:
                frame_counts[env_id] = len(frames)
    trajectories, clips = [torch.stack(values).numpy() for values in zip(*frames, strict=True)], []
    for index, env_id in enumerate(sorted(frame_counts)[:count]):
        root_pos, root_quat, joint_pos, object_pos, held = (
            trajectory[: frame_counts[env_id], env_id] for trajectory in trajectories
        )
        clips.append(
            Clip(
                f"{name}_{index:02}",
                CONTROL_HZ,
                root_pos,
                root_quat,
                joint_pos,
                object_pos,
                held > 0,
                robot=env.cfg.robot,
            )
        )
    return clips
