"""One run of the ablation: training, then evaluation of its intermediate and final checkpoints."""

import math
from pathlib import Path
from typing import Any

from humanoid_horizon.ablation.config import ARMS, Result, Score, Settings
from humanoid_horizon.evaluation import protocol
from humanoid_horizon.evaluation.metrics import EvaluationResult
from humanoid_horizon.learning import checkpoint
from humanoid_horizon.tasks.launch import load_task_config, open_env
from humanoid_horizon.tasks.runs.training import compute_update_count, train_ppo

TABLE_OBJECT_COUNTS = (2, 5)
_MAX_EVALUATION_ENVS = 512


def load_arm_configs(settings: Settings, arm: str, seed: int, initial_path: Path) -> tuple[Any, Any]:
    """Return the environment and agent configurations of one run. The annealing spans the run's budget."""
    env_cfg, agent_cfg = load_task_config(settings.task, [*settings.overrides, *ARMS[arm].overrides])
    env_cfg.scene.num_envs, env_cfg.seed, agent_cfg.initial_checkpoint = settings.num_envs, seed, str(initial_path)
    agent_cfg.algorithm.annealing_updates = compute_update_count(settings.samples, env_cfg, agent_cfg)
    return env_cfg, agent_cfg


def _split_updates(update_count: int, part_count: int) -> list[int]:
    """Return the update count at the end of each of ``part_count`` equal parts of a run, rounded up."""
    return [math.ceil(update_count * part / part_count) for part in range(1, part_count + 1)]


def train_arm(settings: Settings, arm: str, seed: int, initial_path: Path, log_directory: Path) -> list[Path]:
    """Train one run, resuming from ``log_directory``, and return the checkpoints of its learning curve."""
    env_cfg, agent_cfg = load_arm_configs(settings, arm, seed, initial_path)
    update_count = agent_cfg.algorithm.annealing_updates
    curve_updates = sorted(set(_split_updates(update_count, settings.points)))
    if ARMS[arm].is_sequential:
        # The start buffers persist across stages, so each stage starts from the terminal states of the previous one.
        for stage, last_update in enumerate(_split_updates(update_count, env_cfg.num_objects)):
            stage_cfg, stage_agent_cfg = load_arm_configs(settings, arm, seed, initial_path)
            stage_cfg.only_stage = stage
            snapshot_updates = [*(update for update in curve_updates if update < last_update), last_update]
            train_ppo(stage_cfg, stage_agent_cfg, snapshot_updates, log_directory)
    return train_ppo(env_cfg, agent_cfg, curve_updates, log_directory)


def _evaluate_checkpoints(
    settings: Settings, task: str, scene_source: str, paths: list[Path], initial_sample_count: int
) -> list[Score]:
    """Evaluate each of ``paths`` in one environment. The scores count samples from ``initial_sample_count``."""
    cfg, _ = load_task_config(task, [override for override in settings.overrides if override.startswith("physics=")])
    cfg.scenes, cfg.seed = scene_source, 0
    scenes, scores = cfg.load_scenes(), []
    protocol.configure_evaluation(cfg, len(scenes) * settings.episodes_per_scene, max_env_count=_MAX_EVALUATION_ENVS)
    with open_env(cfg, scenes=scenes) as env:
        for path in paths:
            saved = checkpoint.read_checkpoint(path)
            policy = protocol.load_policy(saved, env, str(path))
            episodes = [episode for episode, _, _ in protocol.run_episodes(env, policy, settings.episodes_per_scene, 0)]
            metrics = EvaluationResult(task, scene_source, str(path), env.physics_preset, 0, episodes).to_json()
            scores.append(Score(samples=saved["samples"] - initial_sample_count, **metrics))
    return scores


def run_arm(settings: Settings, arm: str, seed: int, initial_path: Path, log_directory: Path) -> Result:
    """Train ``arm`` from the checkpoint ``initial_path``, and evaluate its learning curve and its final policy."""
    paths = [initial_path, *train_arm(settings, arm, seed, initial_path, log_directory)]
    initial_sample_count = checkpoint.read_checkpoint(initial_path)["samples"]
    curve = _evaluate_checkpoints(settings, settings.task, settings.curve_scenes, paths, initial_sample_count)
    final = {}
    for object_count in TABLE_OBJECT_COUNTS:
        task = f"HH-Transport-{object_count}Obj"
        (final[object_count],) = _evaluate_checkpoints(
            settings, task, settings.table_scenes, paths[-1:], initial_sample_count
        )
    return Result(settings=settings, arm=arm, seed=seed, curve=curve, final=final)
