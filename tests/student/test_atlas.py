"""The shipped RGB student, which is that of version 0.4."""

import json

import pytest

from humanoid_horizon.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.huggingface]


def test_student_succeeds_in_its_training_rooms(tmp_path, capsys):
    command = ["evaluate", "--task", "HH-Transport-2Obj-RGB", "--scenes", "train:4", "physics=mujoco_cpu"]
    assert main([*command, "--json", str(tmp_path / "result.json")]) == 0
    assert json.loads((tmp_path / "result.json").read_text())["succ_all"] >= 0.5
    assert "has not trained in" not in capsys.readouterr().out


def test_evaluate_warns_about_another_object_count(capsys):
    assert main(["evaluate", "--task", "HH-Transport-1Obj-RGB", "--scenes", "train:1", "physics=mujoco_cpu"]) == 0
    assert "has not trained in 1 of these rooms, and will fail" in capsys.readouterr().out
