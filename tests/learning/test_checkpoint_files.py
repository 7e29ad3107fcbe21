"""Checkpoint references, corruption checks and atomic output, without a simulator."""

import json
import os
import shutil

import pytest
import torch

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import read_checkpoint, write_checkpoint
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.utils.atomic_write import write_atomically

TASK = "HH-Transport-2Obj"


def write_corrupt_checkpoint(path):
    content = bytearray(weights.TEACHER.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 200_000] = bytes(200_000)
    path.write_bytes(content)
    return path


def create_run(root, name, task, second):
    directory = root / "logs" / "rsl_rl" / "humanoid_horizon" / name
    directory.mkdir(parents=True)
    manifest = {"version": 1, "library": "rsl_rl", "task": task, "created_at": f"2027-01-01T00:00:{second:02}+00:00"}
    (directory / "run.json").write_text(json.dumps(manifest))
    return directory


@pytest.fixture
def resolve_checkpoint(tmp_path, monkeypatch):
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint

    monkeypatch.chdir(tmp_path)
    return resolve_checkpoint


def test_zeroed_bytes_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"model\.pt: .*CRC"):
        read_checkpoint(write_corrupt_checkpoint(tmp_path / "model.pt"))


@pytest.mark.parametrize("command", ["train", "play", "evaluate", "clips", "ablate"])
def test_every_command_refuses_a_corrupt_checkpoint(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "model_3.pt"
    write_corrupt_checkpoint(path)
    arguments = ["--out", "out"] if command in ("clips", "ablate") else ["--task", TASK, "env.scenes=boxes-validation"]
    assert main([command, *arguments, "--checkpoint", str(path)]) == 2
    assert "truncated or corrupt" in capsys.readouterr().err
    assert main([command, *arguments, "--checkpoint", str(tmp_path)]) == 2
    assert "directory with no complete model_N.pt" in capsys.readouterr().err


def test_latest_and_run_directories_skip_damaged_files(resolve_checkpoint, tmp_path):
    older, newer = create_run(tmp_path, "b", TASK, 1), create_run(tmp_path, "a", TASK, 2)
    student = create_run(tmp_path, "c", f"{TASK}-RGB", 3)
    create_run(tmp_path, "empty", TASK, 4)
    for path in (older / "model_500.pt", newer / "model_9.pt", newer / "model_10.pt"):
        path.symlink_to(weights.TEACHER)
    (student / "model_0.pt").symlink_to(weights.RGB_STUDENT)
    write_corrupt_checkpoint(newer / "model_11.pt")
    (newer / "model_12.pt").write_bytes(weights.TEACHER.read_bytes()[:1000])
    assert resolve_checkpoint("latest", TASK) == resolve_checkpoint(newer) == newer / "model_10.pt"
    assert resolve_checkpoint("latest") == newer / "model_10.pt"
    assert resolve_checkpoint("latest", f"{TASK}-RGB") == student / "model_0.pt"
    with pytest.raises(InputError, match="no checkpoint of HH-Transport-5Obj"):
        resolve_checkpoint("latest", "HH-Transport-5Obj")


def test_shipped_weights_resolve_by_name_unless_ambiguous(resolve_checkpoint, tmp_path):
    for name in ("teacher", "single_object", "student_rgb", "student_depth"):
        assert resolve_checkpoint(name) == weights.TEACHER.with_name(f"{name}.pt")
    (tmp_path / "teacher").mkdir()
    shutil.copy(weights.SINGLE_OBJECT, tmp_path / "teacher" / "model_1.pt")
    with pytest.raises(InputError, match=r"Write \./teacher"):
        resolve_checkpoint("teacher")
    assert resolve_checkpoint("./teacher").name == "model_1.pt"


def test_every_tensor_of_a_checkpoint_is_moved_to_the_cpu(tmp_path):
    class DeviceTensor(torch.Tensor):
        """A substitute for a CUDA tensor: it cannot be pickled until ``cpu`` is called."""

        def cpu(self):
            return torch.ones(2)

    tensor = torch.zeros(2).as_subclass(DeviceTensor)
    write_checkpoint({"state": {0: {"moments": [tensor, (tensor, 3)]}}}, tmp_path / "model.pt")
    first, (second, number) = torch.load(tmp_path / "model.pt", weights_only=True)["state"][0]["moments"]
    assert first.tolist() == second.tolist() == [1, 1] and number == 3


def test_atomic_write_follows_a_link_and_keeps_permissions(tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "link.txt"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with write_atomically(link) as temporary_path:
        temporary_path.write_text("new")
    assert link.is_symlink() and target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o600


def test_a_full_cache_directory_is_named_in_one_line(tmp_path, monkeypatch, capsys, two_box_scene):
    def fail_with_full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "room.json").write_text(serialize_scene(two_box_scene))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "fsync", fail_with_full_disk)
    assert main(["play", "--task", TASK, f"env.scenes={tmp_path / 'room.json'}"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path / "cache") in line and "No space left" in line and ".partial" not in line
