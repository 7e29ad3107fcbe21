"""The recorder term that records and scores the episodes of an evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from isaaclab.managers import RecorderTerm, RecorderTermCfg

from humanoid_horizon.evaluation.episode_evaluator import EpisodeEvaluator, StepSample
from humanoid_horizon.evaluation.episode_result import EpisodeResult
from humanoid_horizon.evaluation.recording import Recording
from humanoid_horizon.robot.recording_format import split_poses
from humanoid_horizon.rooms.schema import Scene, serialize_scene
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


class CompletedEpisode(NamedTuple):
    """An episode that has ended."""

    episode: EpisodeResult
    scene: Scene
    recording: Recording


class EpisodeRecorder(RecorderTerm):
    """Records each step after the stage rule has run and before the next stage begins."""

    _env: TransportEnv

    def __init__(self, cfg: RecorderTermCfg, env: TransportEnv) -> None:
        super().__init__(cfg, env)
        self._evaluators: dict[int, EpisodeEvaluator] = {}
        self._frames: dict[int, list[np.ndarray]] = {}
        """By environment, a row for each step: the flattened poses, then the stage."""
        self._completed: dict[int, CompletedEpisode] = {}

    @property
    def running_count(self) -> int:
        """The number of episodes that have begun and not ended."""
        return len(self._evaluators)

    def begin_episodes(self, episode_indices: Mapping[int, int]) -> None:
        """Begin to record environments that have just been reset. ``episode_indices`` is keyed by environment."""
        rooms = transport(self._env).room.tolist()
        for env_id, index in episode_indices.items():
            self._evaluators[env_id] = EpisodeEvaluator(self._env.scenes[rooms[env_id]], index)
            self._frames[env_id] = []
        self._append_frames(episode_indices)

    def pop_completed(self) -> dict[int, CompletedEpisode]:
        """Return the episodes that have ended since the last call, by environment."""
        completed, self._completed = self._completed, {}
        return completed

    def record_post_step(self) -> tuple[None, None]:
        command = transport(self._env)
        self._append_frames(self._evaluators)
        has_event = command.stage_over | command.progress.fallen | command.progress.unstable
        for env_id in (has_event | command.find_disturbed_objects().any(1)).nonzero()[:, 0].tolist():
            evaluator = self._evaluators.get(env_id)
            if evaluator and evaluator.update_status(self._read_sample(env_id), len(self._frames[env_id]) - 1):
                self._completed[env_id] = self._end_episode(env_id)
        return None, None

    def _append_frames(self, env_ids: Iterable[int]) -> None:
        rows = torch.cat([self._env.get_poses().flatten(1), transport(self._env).stage[:, None]], dim=1).cpu().numpy()
        for env_id in env_ids:
            self._frames[env_id].append(rows[env_id].copy())

    def _read_sample(self, env_id: int) -> StepSample:
        command = transport(self._env)
        values = {
            name: tensor[env_id].tolist()
            for name, tensor in vars(command.progress).items()
            if name in StepSample._fields
        }
        is_upright = command.progress.uprightness[env_id].item() >= command.cfg.stage_rule.compute_min_uprightness()
        return StepSample(stage_over=bool(command.stage_over[env_id]), is_upright=is_upright, **values)

    def _end_episode(self, env_id: int) -> CompletedEpisode:
        evaluator, rows = self._evaluators.pop(env_id), np.stack(self._frames.pop(env_id))
        result, robot = evaluator.build_result(), self._env.cfg.robot
        poses = split_poses(rows[:, :-1].reshape(len(rows), -1, 7), robot.link_count)
        scene_json, stages = serialize_scene(evaluator.scene), rows[:, -1].astype(int)
        recording = Recording(CONTROL_HZ, scene_json, stage=stages, outcome=result, geometry=robot.geometry, **poses)
        return CompletedEpisode(result, evaluator.scene, recording)
