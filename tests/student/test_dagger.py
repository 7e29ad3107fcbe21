"""Training and resuming a student, with the real pretrained models."""

import copy

import pytest
import torch
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from isaaclab_rl.rsl_rl.utils import create_rsl_rl_runner

from humanoid_horizon import weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import checkpoint
from humanoid_horizon.student.checkpoint import load_student

pytestmark = [pytest.mark.slow, pytest.mark.huggingface]


def create_runner(env, agent_cfg, log_directory=None):
    return create_rsl_rl_runner(RslRlVecEnvWrapper(env), agent_cfg, log_directory and str(log_directory))


def test_mapping_student_learns_with_both_detectors_and_resumes(
    open_student_task, validation_scenes, tmp_path, monkeypatch
):
    path, shipped = tmp_path / "student.pt", checkpoint.read_checkpoint(weights.DEPTH_STUDENT)["student_state_dict"]
    with open_student_task("Depth", validation_scenes, "agent.algorithm.simulated_detector_updates=3") as (
        env,
        agent_cfg,
    ):
        runner = create_runner(env, agent_cfg, tmp_path)
        algorithm, network = runner.alg, runner.alg.student.network
        torch.testing.assert_close(
            network.controller.mlp.state_dict(), algorithm.teacher.mlp.state_dict(), atol=0, rtol=0
        )
        runner.learn(1)
        first_log, first_image = algorithm.update(), env.obs_buf["image"].clone()
        assert algorithm.trainer.uses_simulated_detector
        runner.learn(5)
        assert not algorithm.trainer.uses_simulated_detector and not env.obs_buf["image"].equal(first_image)
        assert algorithm.update()["object_state"] < first_log["object_state"]
        assert (
            algorithm.beta == pytest.approx(agent_cfg.algorithm.beta_decay**8)
            and network.controller.context.weight.any()
        )
        for name, value in algorithm.student.state_dict().items():
            assert not name.startswith(("network.perception", "network.parser")) or value.equal(shipped[name].to(value))
        runner.save(str(path))

        resumed = create_runner(env, agent_cfg)
        resumed.load(str(path))
        assert resumed.alg.beta == algorithm.beta and resumed.alg.samples == algorithm.samples
        torch.testing.assert_close(resumed.alg.student.state_dict(), algorithm.student.state_dict(), atol=0, rtol=0)
        with pytest.raises(InputError, match="agent.teacher_checkpoint"):
            resumed.load(str(weights.TEACHER))

        def reduce_with_shorter_buffer(tensor, op=torch.distributed.ReduceOp.SUM):
            if op == torch.distributed.ReduceOp.MIN:
                tensor.clamp_(max=10)

        algorithm.is_multi_gpu = True  # All ranks take the warm-up of the shortest replay buffer.
        monkeypatch.setattr(torch.distributed, "all_reduce", reduce_with_shorter_buffer)
        monkeypatch.setattr(torch.distributed, "broadcast", lambda *_, **__: None)
        expected_rate = agent_cfg.algorithm.learning_rate * algorithm.annealing.get_fraction(8) * (10 / 40) ** 0.5
        algorithm.update()
        assert algorithm.learning_rate == pytest.approx(expected_rate)


def test_end_to_end_student_learns_and_reloads(open_student_task, validation_scenes, tmp_path):
    overrides = (
        "agent.student_network.architecture=end_to_end",
        "env.resolution=32",
        "agent.algorithm.gradient_steps=2",
    )
    with open_student_task("RGB", validation_scenes, *overrides) as (env, agent_cfg):
        runner = create_runner(env, agent_cfg, tmp_path)
        student = runner.alg.student
        initial_weights = copy.deepcopy(student.state_dict())
        runner.learn(1)
        for name in ("network.backbone.0.0.weight", "network.mlp.head.weight"):
            assert not student.state_dict()[name].equal(initial_weights[name])
        runner.save(str(tmp_path / "student.pt"))
        obs, _ = env.reset()
        torch.testing.assert_close(load_student(checkpoint.read_checkpoint(tmp_path / "student.pt"))(obs), student(obs))


def test_teacher_with_other_observations_is_refused(open_student_task, validation_scenes, tmp_path):
    saved, path = checkpoint.read_checkpoint(weights.TEACHER), tmp_path / "other.pt"
    saved["description"]["observations"]["policy"].reverse()
    checkpoint.write_checkpoint(saved, path)
    with (
        open_student_task("Depth", validation_scenes[:2], f"agent.teacher_checkpoint={path}") as (env, agent_cfg),
        pytest.raises(InputError, match="is for another task"),
    ):
        create_runner(env, agent_cfg)
