"""The history of each environment's AMP features, which is the discriminator's input."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from humanoid_horizon.motion.amp_features import WINDOW_LENGTH, compute_amp_features, get_frame_size
from humanoid_horizon.tasks.mdp.commands import transport

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


class MotionHistory:
    """A ring buffer of feature frames of size F. Each frame is stored twice, so that every window is one slice."""

    def __init__(self, env: TransportEnv) -> None:
        self._env = env
        self.frame_size = get_frame_size(env.cfg.robot)
        self._buffer = torch.zeros(env.num_envs, 2, WINDOW_LENGTH, self.frame_size, device=env.device)
        self._is_empty = torch.ones(env.num_envs, dtype=torch.bool, device=env.device)

    def update_window(self) -> torch.Tensor:
        """Store the current frame, and return the windows (N, WINDOW_LENGTH, F), newest frame first.

        An empty history is filled with the current frame. Repeated calls within one step return the same windows.
        """
        env = self._env
        data, progress = env.scene["robot"].data, transport(env).progress
        frame = compute_amp_features(
            data.body_link_pose_w.torch,
            data.root_link_vel_w.torch,
            data.joint_vel.torch,
            progress.object_pos + env.scene.env_origins,
            progress.held,
            env.cfg.robot,
        )
        self._buffer[:, :, self._head] = frame[:, None]
        empty_ids = self._is_empty.nonzero()[:, 0]
        self._buffer[empty_ids] = frame[empty_ids, None, None]
        self._is_empty.fill_(False)
        return self._buffer.flatten(1, 2)[:, self._head : self._head + WINDOW_LENGTH]

    def read_previous_frames(self, env_ids: torch.Tensor) -> torch.Tensor:
        """Return the frames (n, WINDOW_LENGTH - 1, F) that precede the current one."""
        return self._buffer.flatten(1, 2)[env_ids, self._head + 1 : self._head + WINDOW_LENGTH]

    def write_previous_frames(self, env_ids: torch.Tensor, frames: torch.Tensor) -> None:
        """Replace the history with ``frames`` from :meth:`read_previous_frames`. All zeros mean an empty history."""
        self._buffer[env_ids] = torch.cat([frames[:, :1], frames], dim=1).roll(self._head, dims=1)[:, None]
        self._is_empty[env_ids] = frames[:, 0, 0] == 0

    @property
    def _head(self) -> int:
        """The index of the current frame."""
        return -self._env.common_step_counter % WINDOW_LENGTH
