"""The TorchScript and ONNX exports of each kind of student."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch
from rsl_rl.runners import DistillationRunner

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.language.encoder import pool_tokens
from humanoid_horizon.student.policy import Student

pytestmark = pytest.mark.slow


def assert_exports_reproduce_student(student, observations, directory, convert_instruction=torch.Tensor.float):
    """Export ``student`` as ``play`` does, and compare the actions over consecutive ``observations``."""
    runner = SimpleNamespace(alg=SimpleNamespace(get_policy=lambda: student))
    DistillationRunner.export_policy_to_jit(runner, str(directory))
    session_batch_size = len(observations[0]["body"])
    if student.cfg.get("architecture") == "mapping":
        session_batch_size = 1
        student.export_onnx(directory / "policy.onnx")
    else:
        DistillationRunner.export_policy_to_onnx(runner, str(directory))
    scripted, session = torch.jit.load(directory / "policy.pt"), onnxruntime.InferenceSession(directory / "policy.onnx")
    assert json.loads(scripted.description).items() >= json.loads(json.dumps(student.description)).items()
    memory = torch.zeros(len(observations[0]["body"]), session.get_inputs()[-1].shape[1])
    onnx_errors = []
    for obs in observations:
        inputs = obs | {"instruction": convert_instruction(obs["instruction"]), "memory": memory}
        batches = zip(*(value.split(session_batch_size) for value in inputs.values()), strict=True)
        outputs = [
            session.run(["actions", "next_memory"], dict(zip(inputs, map(np.asarray, batch), strict=True)))
            for batch in batches
        ]
        onnx_actions, onnx_memory = map(np.concatenate, zip(*outputs, strict=True))
        with torch.no_grad(), torch.jit.optimized_execution(False):
            scripted_actions, memory = scripted(*inputs.values())
        expected = student(obs).clamp(-1, 1)
        torch.testing.assert_close(scripted_actions, expected, atol=1e-3, rtol=0)
        onnx_errors.append((torch.from_numpy(onnx_actions) - expected).abs().amax(1))
        onnx_errors.append((torch.from_numpy(onnx_memory) - memory)[:, :4].abs().amax(1))
    # The runtimes break ties between equally ranked votes differently, which can move a box in a few steps.
    assert torch.cat(onnx_errors).quantile(0.9) < 1e-3


def make_random_observations(image_shape):
    torch.manual_seed(0)
    shapes = dict(zip(STUDENT_GROUPS, ([282], image_shape, [48, 384]), strict=True))
    observations = [{group: 0.1 * torch.randn(3, *shape) for group, shape in shapes.items()} for _ in range(2)]
    for obs, image_is_new in zip(observations, ([1, 1, 1], [1, 0, 1]), strict=True):
        obs["body"][:, -1] = torch.tensor(image_is_new)
    return observations


def truncate_backbone(backbone):
    """Keep one block in each stage, which keeps every kind of layer and shortens the export."""
    for stage in backbone[1:]:
        del stage[1:]


@pytest.mark.huggingface
def test_mapping_student_exports_reproduce_a_rollout(open_student_task, validation_scenes, tmp_path):
    student, observations = load_student(read_checkpoint(weights.DEPTH_STUDENT)), []
    with open_student_task("Depth", validation_scenes, "env.parallel_training=False") as (env, _), torch.no_grad():
        obs, _ = env.reset()
        for _ in range(75):
            observations.append({group: obs[group].clone() for group in STUDENT_GROUPS})
            obs = env.step(student(obs))[0]
    assert student.state["path"].any()
    student.reset()
    assert_exports_reproduce_student(student, observations, tmp_path)


def test_end_to_end_student_exports(tmp_path):
    sizes = {"resolution": 32, "embedding_size": 384, "body_size": 282, "action_size": 28}
    input_shapes = {"body": [282], "image": [3, 32, 32], "instruction": [48, 384]}
    student = Student({"architecture": "end_to_end"} | sizes, {"input_shapes": input_shapes}).eval()
    student.network.output_offset.zero_()
    truncate_backbone(student.network.backbone)
    assert_exports_reproduce_student(student, make_random_observations([3, 32, 32]), tmp_path)


def test_atlas_student_exports_still_take_the_pooled_instruction(tmp_path):
    student = load_student(read_checkpoint(Path(__file__).parents[1] / "formats/v2/student_run/model_0.pt"))
    truncate_backbone(student.network.frozen.parts)
    assert_exports_reproduce_student(
        student, make_random_observations(student.cfg["image_shape"]), tmp_path, pool_tokens
    )
