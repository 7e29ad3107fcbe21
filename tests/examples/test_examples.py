"""The two example projects. They are unchanged since version 0.4.0, so they also test the public names."""

import importlib
import runpy
from pathlib import Path

import pytest
import torch
from isaaclab.envs import ManagerBasedRLEnv

from humanoid_horizon.tasks.launch import load_task_config, open_env

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_project_registers_its_own_task(monkeypatch, pretrained_policy):
    monkeypatch.syspath_prepend(EXAMPLES / "own_task")
    importlib.import_module("tidy_task")
    cfg, _ = load_task_config("Tidy-2Obj", ["physics=mujoco_cpu", "env.scene.num_envs=2"])
    with open_env(cfg) as env:
        obs, _ = env.reset()
        assert [scene.name for scene in env.scenes] == ["store-room"]
        assert env.reward_manager.active_terms[-2:] == ["rough_handling", "gate"]
        velocities = torch.zeros(2, 2, 6)
        velocities[0, 0, 2] = 3.0
        env.scene["objects"].write_body_com_velocity_to_sim_index(body_velocities=velocities)
        env.step(pretrained_policy(obs))
        terms = [dict(env.reward_manager.get_active_iterable_terms(env_id)) for env_id in range(2)]
        assert [values["rough_handling"][0] < 0 for values in terms] == [True, False]


@pytest.mark.filterwarnings("ignore:.*([Cc]ollision|[Rr]igid_?[Bb]ody)_?[Pp]roperties(Cfg)? is deprecated")
def test_the_three_mechanisms_work_without_a_humanoid():
    example = runpy.run_path(str(EXAMPLES / "curling.py"))
    env = ManagerBasedRLEnv(example["CurlingEnvCfg"]())
    try:
        obs, _ = env.reset()
        assert example["stage"](env).tolist() == [0, 1, 2, 0, 1, 2]
        assert example["to_mark"](env, back=1)[1].norm() < 1e-6
        for _ in range(120):
            obs, reward, *_ = env.step(5 * obs["policy"])
            assert (reward > 0).all()
        env.reset()
        assert 0.03 < example["to_mark"](env, back=1)[1].norm() < 0.1  # The final state of the first stage.
        for _ in range(90):  # Environment 1 slides its stone into the first stone.
            reward = env.step(torch.tensor([[0.0, 0.0], [1.0, -0.5], *[[0.0, 0.0]] * 4]))[1]
        assert (reward > 0).tolist() == [True, False, True, True, True, True]
        assert dict(env.reward_manager.get_active_iterable_terms(1))["nearness"] == [0.0]
    finally:
        env.close()
