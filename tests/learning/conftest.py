"""Small learners under rsl_rl's stock runner."""

import pytest
import torch
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from isaaclab_rl.rsl_rl.utils import create_rsl_rl_runner

from humanoid_horizon.tasks.launch import load_task_config

SMALL_LEARNER = (
    "agent.device=cpu",
    "agent.num_steps_per_env=8",
    "agent.algorithm.amp.batch_size=64",
    "agent.algorithm.critic_warm_up=1",
)


@pytest.fixture(scope="session")
def make_runner():
    """Return a function that resets an open environment, and builds a runner for it with ``agent.*`` overrides."""

    def create_runner(env, *overrides, log_dir=None):
        _, agent_cfg = load_task_config("HH-Transport-2Obj", [*SMALL_LEARNER, *overrides])
        with torch.inference_mode():  # An earlier rollout leaves inference tensors in the environment.
            wrapper = RslRlVecEnvWrapper(env)
        return create_rsl_rl_runner(wrapper, agent_cfg, log_dir)

    return create_runner
