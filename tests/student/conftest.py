"""Student tasks with a small replay buffer, in Isaac Lab with its Warp renderer and the real sentence encoder."""

import contextlib

import pytest

from humanoid_horizon.rooms.sources import load_scenes

SMALL_AGENT = (
    "agent.device=cpu",
    "agent.algorithm.gradient_steps=4",
    "agent.algorithm.batch_size=16",
    "agent.algorithm.replay_size=80",
)


@pytest.fixture(scope="session")
def validation_scenes():
    return load_scenes("validation", 2)[:3]


@pytest.fixture(scope="session")
def open_student_task():
    """A context manager of the environment, with one instance per scene, and the agent configuration."""
    from humanoid_horizon.tasks.launch import load_task_config, open_env

    @contextlib.contextmanager
    def open_task(camera, scenes, *overrides):
        task = f"HH-Transport-2Obj-{camera}"
        env_cfg, agent_cfg = load_task_config(task, ["physics=mujoco_cpu", *SMALL_AGENT, *overrides])
        env_cfg.scene.num_envs, env_cfg.seed = len(scenes), 0
        with open_env(env_cfg, scenes=scenes) as env:
            yield env, agent_cfg

    return open_task
