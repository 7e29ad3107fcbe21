"""Files of every released format load without loss. ``README.md`` describes them."""

import json
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from isaaclab_rl.rsl_rl.utils import create_rsl_rl_runner

from humanoid_horizon.cli import main
from humanoid_horizon.drawing.playback import open_replay
from humanoid_horizon.evaluation.recording import load_recording
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.learning.migrations import MOVED_CLASSES
from humanoid_horizon.motion.clip import load_clip
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.rooms.schema import read_scene, serialize_scene
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.efficientnet import load_efficientnet
from humanoid_horizon.tasks.launch import load_task_config

V1, V2 = Path(__file__).with_name("v1"), Path(__file__).with_name("v2")

STORED_TEACHER_SETTINGS = (
    "agent.device=cpu",
    "agent.initial_checkpoint=None",
    "agent.actor_network.hidden_dims=[4]",
    "agent.actor_network.shape_dims=[2,2]",
    "agent.critic_network.hidden_dims=[4]",
    "agent.algorithm.amp.hidden_dims=[2]",
    "agent.algorithm.critic_warm_up=0",
)


def test_scene_1_round_trips():
    assert json.loads(serialize_scene(read_scene(V1 / "scene.json"))) == json.loads((V1 / "scene.json").read_text())


def test_clip_1_loads():
    clip, stored = load_clip(V1 / "clip.npz"), np.load(V1 / "clip.npz")
    assert clip.name == stored["name"] and clip.object_held.dtype == bool and clip.robot == HUMANOID
    for name in ("fps", "root_pos", "root_quat", "joint_pos", "object_pos", "object_held"):
        np.testing.assert_allclose(getattr(clip, name), stored[name], atol=1e-6)


def test_recording_1_loads_and_replays():
    recording, stored = load_recording(V1 / "recording.npz"), np.load(V1 / "recording.npz")
    assert recording.outcome.cause == "never arrived" and recording.scene == stored["scene"]
    assert recording.geometry == HUMANOID.geometry
    for name in ("body_pos", "body_quat", "object_pos", "object_quat", "stage"):
        np.testing.assert_array_equal(getattr(recording, name), stored[name])
    replay = open_replay(V1 / "recording.npz")
    assert [event.frame for event in replay.events] == [0, 450, 451, 900, 900]
    np.testing.assert_array_equal(replay.positions[:, : HUMANOID.link_count], stored["body_pos"])


@pytest.mark.slow
def test_teacher_checkpoint_1_resumes_with_its_adam_state(make_env):
    stored = read_checkpoint(V1 / "checkpoint.pt")
    with make_env([read_scene(V1 / "scene.json")], 4) as env:
        _, agent_cfg = load_task_config("HH-Transport-2Obj", STORED_TEACHER_SETTINGS)
        runner = create_rsl_rl_runner(RslRlVecEnvWrapper(env), agent_cfg)
        runner.load(str(V1 / "checkpoint.pt"))
        loaded = runner.alg.save()
        for key in ("actor_state_dict", "critic_state_dict", "discriminator_state_dict"):
            torch.testing.assert_close(loaded[key], stored[key], atol=0, rtol=0)
        adam_states = stored["optimizer_state_dict"]["state"]
        expected_states = {index: state | {"step": int(state["step"])} for index, state in adam_states.items()}
        torch.testing.assert_close(loaded["optimizer_state_dict"]["state"], expected_states)
        runner.learn(1)
        assert runner.alg.samples == stored["samples"] + 4 * 32
        change = runner.alg.actor.mlp.head.weight - stored["actor_state_dict"]["mlp.head.weight"]
        assert 0 < change.abs().max() < 0.1


def assert_student_reproduces_actions(saved, stored):
    student = load_student(saved)
    # The stored instruction is the mean of its tokens, so it serves as a sentence of one token.
    observations = {name: value.float() for name, value in stored["observations"].items()}
    observations["instruction"] = observations["instruction"][:, None]
    for expected in stored["actions"]:
        torch.testing.assert_close(student(observations), expected, atol=1e-5, rtol=0)


@pytest.mark.slow
@pytest.mark.huggingface
def test_student_checkpoint_1_reproduces_its_actions():
    stored = torch.load(V1 / "student.pt", weights_only=True)
    frozen_weights = load_efficientnet("timm/efficientnet_b0.ra_in1k").state_dict(prefix="network.frozen.parts.")
    stored["checkpoint"]["student_state_dict"] |= frozen_weights
    assert_student_reproduces_actions(stored["checkpoint"], stored)


def test_student_checkpoint_2_reproduces_its_actions():
    stored = torch.load(V2 / "student_actions.pt", weights_only=True)
    assert_student_reproduces_actions(read_checkpoint(V2 / "student_run" / "model_0.pt"), stored)


@pytest.mark.parametrize("class_name", MOVED_CLASSES.values())
def test_moved_class_can_be_imported(class_name):
    assert isinstance(pkgutil.resolve_name(class_name), type)


@pytest.fixture
def resume_run(tmp_path, monkeypatch, capsys):
    """Return a function that resumes a copy of a run, and returns the inherited overrides and the new checkpoint."""

    def resume(run_directory, *overrides):
        assert main(["train", "--checkpoint", str(shutil.copytree(run_directory, tmp_path / "run")), *overrides]) == 0
        (line,) = (line for line in capsys.readouterr().out.splitlines() if "run's settings: " in line)
        (path,) = tmp_path.glob("logs/rsl_rl/*/*/model_*.pt")
        return set(line.partition("run's settings: ")[2].replace("'", "").split()), read_checkpoint(path)

    monkeypatch.chdir(tmp_path)
    return resume


@pytest.mark.slow
def test_teacher_run_of_version_0_4_0_resumes_with_its_settings(resume_run, two_box_scene):
    Path("room.json").write_text(serialize_scene(two_box_scene))
    inherited, saved = resume_run(V1 / "run", "env.scenes=room.json")
    assert inherited == {
        *("physics=mujoco_cpu", "presets=paper_reward", "env.scene.num_envs=4", "env.rewards.lift.weight=9"),
        *("env.curriculum.hard_rooms=None", "env.clips=builtin", "env.reward_gating=False", "agent.seed=7"),
        *("agent.num_steps_per_env=4", "agent.max_iterations=1", "agent.initial_checkpoint=None"),
        *("agent.actor_network.hidden_dims=[8]", "agent.critic_network.hidden_dims=[8]"),
        *("agent.algorithm.amp.hidden_dims=[4]", "agent.algorithm.amp.batch_size=8"),
        *("agent.algorithm.amp.style_weight=0.25", "agent.algorithm.annealing_updates=None"),
    }
    assert saved["samples"] == 2 * 16


@pytest.mark.slow
@pytest.mark.huggingface
def test_student_run_of_version_0_4_0_is_evaluated_with_its_camera_but_not_resumed(tmp_path, capsys):
    run_directory, result_path = str(V2 / "student_run"), tmp_path / "result.json"
    command = ["evaluate", "--task", "HH-Transport-2Obj-RGB", "--scenes", "train:1", "--checkpoint", run_directory]
    assert main([*command, "--json", str(result_path)]) == 0
    assert json.loads(result_path.read_text())["episodes"] == 1
    assert main(["train", "--checkpoint", run_directory]) == 2
    assert "can be played, evaluated and exported but not trained" in capsys.readouterr().err
