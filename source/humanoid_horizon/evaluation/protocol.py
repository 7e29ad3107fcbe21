"""The evaluation protocol: all stages of every scene in order, without a reset, with the policy's mean action."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from isaaclab.managers import RecorderTermCfg
from isaaclab.utils import configclass

from humanoid_horizon.evaluation.episode_recorder import CompletedEpisode, EpisodeRecorder
from humanoid_horizon.learning import checkpoint
from humanoid_horizon.physics.presets import get_preset_name
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.stage_tracking import StageRuleCfg

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv
    from humanoid_horizon.tasks.env_cfg import TransportEnvCfg


@configclass
class NoTermsCfg:
    """The configuration of a manager without terms."""


def configure_evaluation(cfg: TransportEnvCfg, episode_count: int, max_env_count: int) -> None:
    """Modify ``cfg`` for :func:`run_episodes`, with at most ``max_env_count`` episodes in parallel."""
    # Under PhysX an environment keeps its room, so each episode needs its own.
    is_physx = get_preset_name(cfg.sim.physics) == "physx"
    cfg.scene.num_envs = episode_count if is_physx else min(episode_count, max_env_count)
    cfg.parallel_training, cfg.only_stage, cfg.reward_gating = False, None, False
    cfg.terminations, cfg.rewards, cfg.curriculum = NoTermsCfg(), NoTermsCfg(), NoTermsCfg()
    cfg.observations.motion = cfg.observations.privileged = None
    cfg.state_recorders.divergence = None
    cfg.state_recorders.episodes = RecorderTermCfg(class_type=EpisodeRecorder)


def list_overrides(cfg: TransportEnvCfg, given: Sequence[str]) -> list[str]:
    """Return ``given``, followed by an override for each other stage rule threshold that differs from the protocol.

    A task's configuration class can change a threshold too, and a result must show that.
    """
    protocol_values, given_keys = vars(StageRuleCfg()), {override.partition("=")[0] for override in given}
    changed = {
        f"env.commands.transport.stage_rule.{name}": value
        for name, value in vars(cfg.commands.transport.stage_rule).items()
        if value != protocol_values.get(name)
    }
    return [*given, *(f"{key}={value}" for key, value in changed.items() if key not in given_keys)]


def sample_start_jitter(seed: int, room: int, repeat: int) -> np.ndarray:
    """Return an episode's ``TransportCommand.jitter`` (4,), independently of the environment that runs it."""
    return np.random.default_rng([seed, room, repeat]).uniform(-1, 1, 4)


class _Float64Policy(torch.nn.Module):
    """Runs an actor in float64. In float32, the rounding of a matrix product depends on the batch size."""

    def __init__(self, actor: Any) -> None:
        super().__init__()
        self.actor, self.reset = actor.double(), actor.reset

    def forward(self, obs: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.actor({group: obs[group].double() for group in self.actor.groups.values() if group})


def load_policy(saved: dict[str, Any], env: TransportEnv, source: str) -> torch.nn.Module:
    """Return the policy of the checkpoint ``saved``. Raise InputError, naming ``source``, if it does not fit ``env``.

    A teacher's actions do not depend on the batch size.
    """
    if "student_cfg" in saved:
        from humanoid_horizon.student import checkpoint as student_checkpoint  # The import takes seconds.

        student_checkpoint.check_student_compatibility(saved, env.build_description(), source)
        student = student_checkpoint.load_student(saved).to(env.device)
        if student_checkpoint.is_atlas_checkpoint(saved):
            student.warn_about_unknown_rooms(env.room_keys)
        return student
    checkpoint.check_compatibility(saved, env.build_description(), source)
    return _Float64Policy(checkpoint.load_actor(saved).to(env.device))


def run_episodes(env: TransportEnv, policy: Callable, repeats: int, seed: int) -> Iterator[CompletedEpisode]:
    """Run every scene of ``env`` ``repeats`` times, and yield each episode once, when it ends."""
    command = transport(env)
    command.manual_room_assignment = True
    recorder: EpisodeRecorder = env.state_recorder_manager.get_term("episodes")
    pending_indices = iter(range(len(env.scenes) * repeats))

    def begin_episodes(env_ids: list[int]) -> Any:
        episode_indices = dict(zip(env_ids, pending_indices, strict=False))
        for env_id, index in episode_indices.items():
            room, repeat = divmod(index, repeats)
            command.room[env_id], command.jitter[env_id] = room, torch.tensor(sample_start_jitter(seed, room, repeat))
        obs, _ = env.reset(torch.tensor(env_ids, device=env.device))
        if reset_policy := getattr(policy, "reset", None):
            reset_policy(env.episode_length_buf == 0)
        recorder.begin_episodes(episode_indices)
        return obs

    with torch.no_grad():
        # Newton converts its full model in the first step, which would round the first episodes' inertias differently.
        env.reset()
        obs, idle_ids = env.step(torch.zeros_like(env.action_manager.action))[0], list(range(env.num_envs))
        while idle_ids or recorder.running_count:
            # Episodes begin only in camera steps, so that all of them get their images in the same steps.
            if idle_ids and env.common_step_counter % env.cfg.camera_period == 0:
                obs, idle_ids = begin_episodes(idle_ids), []
            obs = env.step(policy(obs))[0]
            completed = recorder.pop_completed()
            idle_ids += completed
            yield from completed.values()
