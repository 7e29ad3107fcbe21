"""Resumable PPO training from Python."""

from pathlib import Path
from typing import Any

from isaaclab.utils import to_dict
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from rsl_rl.runners import OnPolicyRunner

from humanoid_horizon.learning import checkpoint
from humanoid_horizon.learning.runner_hooks import remove_runner_checkpoints
from humanoid_horizon.tasks.launch import open_env

_SAVE_INTERVAL = 50


def compute_update_count(sample_count: float, env_cfg: Any, agent_cfg: Any) -> int:
    """Return the number of updates, at least 1, whose rollouts total closest to ``sample_count`` samples."""
    return max(round(sample_count / (env_cfg.scene.num_envs * agent_cfg.num_steps_per_env)), 1)


def train_ppo(env_cfg: Any, agent_cfg: Any, snapshot_updates: list[int], directory: Path) -> list[Path]:
    """Train with the stock runner, resuming from ``directory/latest.pt`` if it exists.

    Args:
        env_cfg: The environment's configuration.
        agent_cfg: The learner's configuration.
        snapshot_updates: Ascending update counts after which to write ``after_N.pt``. Training ends at the last.
        directory: The directory of the logs and checkpoints.

    Returns:
        The paths of the snapshots, which have no training state.
    """
    latest_path = directory / "latest.pt"
    snapshot_paths = {update_count: directory / f"after_{update_count}.pt" for update_count in snapshot_updates}
    if not all(path.exists() for path in snapshot_paths.values()):
        with open_env(env_cfg) as env:
            wrapper = RslRlVecEnvWrapper(env, clip_actions=agent_cfg.clip_actions)
            runner = OnPolicyRunner(wrapper, to_dict(agent_cfg), str(directory), agent_cfg.device)
            algorithm = runner.alg
            if latest_path.exists():
                checkpoint.read_checkpoint(latest_path)  # The runner does not check for corruption.
                annealing = algorithm.annealing  # It spans the complete run, however often that is resumed.
                runner.load(str(latest_path), map_location=agent_cfg.device)
                algorithm.annealing = annealing
            for update_count, path in snapshot_paths.items():
                while algorithm.updates < update_count:
                    runner.current_learning_iteration = algorithm.updates
                    runner.learn(min(_SAVE_INTERVAL, update_count - algorithm.updates))
                    checkpoint.write_checkpoint(algorithm.save() | {"iter": algorithm.updates}, latest_path)
                    remove_runner_checkpoints(directory)
                if not path.exists():
                    checkpoint.write_checkpoint(checkpoint.strip_training_state(algorithm.save()), path)
    return list(snapshot_paths.values())
