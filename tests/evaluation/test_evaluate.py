"""``humanoid-horizon evaluate``, with the pretrained policies."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.evaluation import protocol
from humanoid_horizon.rooms.schema import serialize_scene


def run_evaluate(tmp_path, *arguments):
    path = tmp_path / "out" / "result.json"
    assert main(["evaluate", "--json", str(path), "physics=mujoco_cpu", *map(str, arguments)]) == 0
    return json.loads(path.read_text())


@pytest.mark.slow
def test_single_object_policy_moves_boxes(tmp_path):
    arguments = ("--task", "HH-Transport-1Obj", "--scenes", "boxes-validation", "--checkpoint", weights.SINGLE_OBJECT)
    assert run_evaluate(tmp_path, *arguments)["succ_all"] >= 0.93


@pytest.mark.slow
def test_pretrained_policy_moves_two_objects_in_furnished_rooms(tmp_path, capsys):
    result = run_evaluate(
        tmp_path, "--task", "HH-Transport-2Obj", "--record", tmp_path / "episodes", "--report", tmp_path / "r.html"
    )
    assert result["episodes"] == 66 and len(result["succ"]) == 2 and result["succ_all"] >= 0.75
    assert "95% interval" in capsys.readouterr().out and (tmp_path / "r.html").exists()
    assert [episode["index"] for episode in result["results"]] == list(range(66))
    for episode in (episode for episode in result["results"] if episode["success"]):
        recording = np.load(tmp_path / "episodes" / episode["recording"], allow_pickle=False)
        assert recording["body_pos"].shape == (episode["steps"] + 1, 15, 3)
        assert np.flatnonzero(np.diff(recording["stage"])).tolist() == [episode["stages"][0]["end_step"]]
        assert np.linalg.norm(np.diff(recording["body_pos"][:, 0], axis=0), axis=1).max() < 0.12  # There was no reset.
        for stage, item in enumerate(json.loads(recording["scene"].item())["objects"]):
            goal, trajectory = (
                np.add(item["goal"]["position"], [0, 0, item["size"][2] / 2]),
                recording["object_pos"][:, stage],
            )
            assert (
                np.linalg.norm(trajectory[episode["stages"][stage]["end_step"] - 9 :] - goal, axis=1).max()
                <= 0.2 + 1e-5
            )
            assert trajectory[:, 2].max() > trajectory[0, 2] + 0.04


@pytest.mark.slow
def test_episodes_depend_on_the_seed_but_not_on_the_batch_size(tmp_path, two_box_scene):
    (tmp_path / "room.json").write_text(serialize_scene(two_box_scene))
    arguments = ("--task", "HH-Transport-1Obj", "--scenes", tmp_path / "room.json", "--episodes-per-scene", 3)

    def record_poses(name, *options):
        assert run_evaluate(tmp_path, *arguments, "--record", tmp_path / name, *options)["episodes"] == 3
        return [np.load(path)["body_pos"] for path in sorted((tmp_path / name).iterdir())]

    batched = record_poses("batched")
    sequential = record_poses("sequential", "--num-envs", 2, "env.sim.physics.solver_cfg.num_threads=1")
    assert all(map(np.array_equal, batched, sequential))
    assert np.abs(batched[0][:90] - batched[1][:90]).max() > 0.01
    assert np.abs(batched[0][:90] - record_poses("other", "--seed", 1)[0][:90]).max() > 0.01


@pytest.mark.slow
def test_stage_timeout_fails_the_stage_and_starts_the_next(make_env, two_box_scene):
    with make_env([two_box_scene], 1, modify_cfg=lambda cfg: protocol.configure_evaluation(cfg, 1, 1)) as env:
        initial_action = env.action_manager.get_term("targets").raw_actions.clone()

        def idle_policy(obs):
            env.command_manager.get_term("transport").progress.stage_steps += 44  # Each step then counts as 45.
            return initial_action

        ((episode, _, _),) = protocol.run_episodes(env, idle_policy, 1, 0)
    assert [(stage.cause, stage.end_step) for stage in episode.stages] == [("never arrived", 10), ("never arrived", 20)]


class ExecutablePickle:
    """Creates the file ``ran`` if it is unpickled without restrictions."""

    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def write_edited_checkpoint(edit):
    saved = torch.load(weights.TEACHER, weights_only=True)
    edit(saved)
    torch.save(saved, "bad.pt")


BAD_INPUTS = {
    "there is no task 'HH-Transport-4Obj'": (lambda: None, ["--task", "HH-Transport-4Obj"]),
    "bad.json": (lambda: Path("bad.json").write_text('{"format": '), ["--scenes", "bad.json"]),
    "'nowhere' is not a file": (lambda: None, ["--scenes", "nowhere"]),
    "no such checkpoint": (lambda: None, ["--checkpoint", "bad.pt"]),
    "truncated or corrupt": (
        lambda: Path("bad.pt").write_bytes(weights.TEACHER.read_bytes()[:9999]),
        ["--checkpoint", "bad.pt"],
    ),
    "more than tensors": (lambda: torch.save(ExecutablePickle(), "bad.pt"), ["--checkpoint", "bad.pt"]),
    "not a Humanoid Horizon": (lambda: torch.save({"a": 1}, "bad.pt"), ["--checkpoint", "bad.pt"]),
    "newer version": (
        lambda: write_edited_checkpoint(lambda saved: saved.update(version=99)),
        ["--checkpoint", "bad.pt"],
    ),
    "another robot": (
        lambda: write_edited_checkpoint(lambda saved: saved["description"]["joint_names"].pop()),
        ["--checkpoint", "bad.pt"],
    ),
    "another task": (
        lambda: write_edited_checkpoint(lambda saved: saved["description"]["observations"]["policy"].reverse()),
        ["--checkpoint", "bad.pt"],
    ),
    "same file as --checkpoint": (lambda: write_edited_checkpoint(len), ["--checkpoint", "bad.pt", "--json", "bad.pt"]),
    "already holds recordings": (lambda: Path("episode_00000.npz").touch(), ["--record", "."]),
    "'--sceens' is neither": (lambda: None, ["--sceens", "train"]),
}


@pytest.mark.parametrize("message", BAD_INPUTS)
def test_bad_input_is_reported_without_a_traceback(message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    prepare, arguments = BAD_INPUTS[message]
    prepare()
    assert main(["evaluate", "--task", "HH-Transport-1Obj", "--scenes", "boxes-validation", *arguments]) == 2
    error = capsys.readouterr().err
    assert message in error.splitlines()[-1] and "Traceback" not in error and not Path("ran").exists()
