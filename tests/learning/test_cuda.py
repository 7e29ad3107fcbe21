"""Both learners on a GPU, with the physics on the GPU and on the CPU."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

from humanoid_horizon.learning.checkpoint import read_checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]

TRAIN = [sys.executable, Path(__file__).parents[2] / "scripts/train.py", "--num_envs", "16", "env.scenes=train:4"]
LEARNERS = {
    "actor": ["--task", "HH-Transport-2Obj", "agent.algorithm.critic_warm_up=0"],
    "student": ["--task", "HH-Transport-2Obj-Depth", "agent.algorithm.gradient_steps=4"],
}


@pytest.mark.parametrize("physics", ["newton_mjwarp", "mujoco_cpu"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_trains_and_resumes_on_the_gpu(tmp_path, learner, physics):
    command = [*TRAIN, *LEARNERS[learner], f"physics={physics}", "--max_iterations", "1"]
    for resume_arguments in ([], ["--checkpoint", "latest"]):
        subprocess.run([*command, *resume_arguments], cwd=tmp_path, check=True, timeout=400)
    paths = sorted(tmp_path.rglob("model_*.pt"))
    locations = set()
    torch.load(paths[1], lambda storage, location: locations.add(location) or storage, weights_only=True)
    assert locations == {"cpu"}
    first, second = (torch.load(path, weights_only=True)[f"{learner}_state_dict"] for path in paths)
    assert all(value.is_cpu and value.isfinite().all() for value in second.values())
    assert any(not torch.equal(first[name], second[name]) for name in first if name.endswith("weight"))
    assert [read_checkpoint(path)["updates"] for path in paths] == [1, 2]
    assert read_checkpoint(paths[1])["description"]["physics"] == physics
