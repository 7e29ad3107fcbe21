"""Training on two ranks."""

import os
import subprocess
import sys

import pytest
import torch

pytestmark = pytest.mark.slow

RANK_PROGRAM = """
import sys, torch
from isaaclab.utils import to_dict
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from humanoid_horizon.learning import soap
from humanoid_horizon.learning.amp import AmpPPO
from humanoid_horizon.tasks.launch import load_task_config, open_env

rank, directory = int(sys.argv[1]), sys.argv[2]
torch.distributed.init_process_group("gloo", f"file://{directory}/rendezvous", rank=rank, world_size=2)
cfg, agent = load_task_config("HH-Transport-2Obj", ["physics=mujoco_cpu", "env.scenes=boxes-validation",
    "agent.initial_checkpoint=None", "agent.algorithm.critic_warm_up=0", "agent.num_steps_per_env=4"])
cfg.scene.num_envs, cfg.seed, cfg.clips = 8, rank, "builtin"
with open_env(cfg) as unwrapped:
    env = RslRlVecEnvWrapper(unwrapped)
    obs, settings = env.get_observations(), to_dict(agent) | {"multi_gpu": {"global_rank": rank, "world_size": 2}}
    algorithm = AmpPPO.construct_algorithm(obs, env, settings, "cpu")
    algorithm.broadcast_parameters()
    if rank:  # Different GPU models round differently.
        matrix_product = soap.multiply_matrices
        soap.multiply_matrices = lambda left, right: matrix_product(left, right) * (1 + 1e-6 * torch.rand(()))
    for _ in range(3):
        with torch.inference_mode():
            for _ in range(4):
                obs, *rest = env.step(algorithm.act(obs))
                algorithm.process_env_step(obs, *rest)
            algorithm.compute_returns(obs)
        algorithm.update()
    torch.save(algorithm.save() | {"names": [scene.name for scene in unwrapped.scenes]}, f"{directory}/{rank}.pt")
"""


def test_two_ranks_partition_the_rooms_and_keep_identical_weights(tmp_path):
    variables = os.environ | {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([sys.executable, "-c", RANK_PROGRAM, rank, tmp_path], env=variables | {"RANK": rank})
        for rank in "01"
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    for network in ("actor", "critic", "discriminator"):
        torch.testing.assert_close(first[f"{network}_state_dict"], second[f"{network}_state_dict"], atol=0, rtol=0)
    bases = [
        [state["left"] for state in saved["optimizer_state_dict"]["state"].values() if "left" in state]
        for saved in (first, second)
    ]
    torch.testing.assert_close(*bases, atol=0, rtol=0)
    assert not torch.equal(first["amp_training"]["replay"], second["amp_training"]["replay"])
    assert len(first["names"]) == len(second["names"]) == 33 and len({*first["names"], *second["names"]}) == 66
    assert first["samples"] == 2 * 3 * 4 * 8
