"""Recording of the steps that precede a divergence of the simulation."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from isaaclab.managers import RecorderTerm, RecorderTermCfg

from humanoid_horizon.robot.recording_format import RecordedFrames, split_poses, write_frames
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

FRAME_COUNT = 45
MAX_FILE_COUNT = 100


class DivergenceRecorder(RecorderTerm):
    """Writes the last finite frames of each diverged episode to ``blow_ups/`` in the log directory, if there is one."""

    _env: TransportEnv

    def __init__(self, cfg: RecorderTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        poses = env.get_poses()
        self._poses = poses.new_zeros(FRAME_COUNT, *poses.shape)
        self._stages = torch.zeros(FRAME_COUNT, self.num_envs, dtype=torch.long, device=self.device)
        self._file_count = 0

    def record_post_step(self) -> tuple[None, None]:
        env = self._env
        if env.cfg.log_dir and self._file_count < MAX_FILE_COUNT:
            command, step = transport(env), env.common_step_counter
            for env_id in command.progress.unstable.nonzero()[: MAX_FILE_COUNT - self._file_count, 0].tolist():
                self._write_recording(env_id, Path(env.cfg.log_dir, "blow_ups", f"step_{step:08}_env_{env_id}.npz"))
            self._poses[step % FRAME_COUNT], self._stages[step % FRAME_COUNT] = env.get_poses(), command.stage
        return None, None

    def _write_recording(self, env_id: int, path: Path) -> None:
        env, robot = self._env, self._env.cfg.robot
        frame_count = min(int(env.episode_length_buf[env_id]) - 1, FRAME_COUNT)
        if frame_count < 1:  # The episode diverged in its first step.
            return
        rows = (env.common_step_counter + np.arange(-frame_count, 0)) % FRAME_COUNT
        poses, stages = (buffer[rows, env_id].cpu().numpy() for buffer in (self._poses, self._stages))
        scene = serialize_scene(env.scenes[int(transport(env).room[env_id])])
        arrays = split_poses(poses, robot.link_count)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_frames(path, RecordedFrames(CONTROL_HZ, scene, stage=stages, geometry=robot.geometry, **arrays))
        self._file_count += 1
