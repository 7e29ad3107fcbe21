"""Run directories, resuming and exports, through our commands and Isaac Lab's own."""

import errno
import json
import resource
import runpy
import shutil
import signal
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
import yaml
from isaaclab_rl.entrypoints import run_play_cli, run_train_cli
from isaaclab_rl.entrypoints.backends import play_rsl_rl
from rsl_rl.utils.log_writer import LogWriter

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import load_actor, read_checkpoint
from humanoid_horizon.learning.export_files import find_foreign_export
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.tasks.launch import load_task_config
from humanoid_horizon.tasks.runs import run_id
from humanoid_horizon.tasks.runs.run_settings import merge_overrides

pytestmark = pytest.mark.slow

TASK = ["--task", "HH-Transport-2Obj"]
SETTINGS = [
    *("--num_envs", "4", "--seed", "7", "physics=mujoco_cpu", "presets=paper_reward", "env.scenes=room.json"),
    *("env.clips=builtin", "env.reward_gating=False", "env.rewards.lift.weight=9", "env.curriculum.hard_rooms=None"),
    *("agent.num_steps_per_env=4", "agent.initial_checkpoint=None", "agent.actor_network.hidden_dims=[8]"),
    *("agent.critic_network.hidden_dims=[6]", "agent.algorithm.amp.hidden_dims=[4]", "agent.algorithm.amp.steps=1"),
    *("agent.algorithm.amp.batch_size=8", "agent.algorithm.critic_warm_up=0", "agent.algorithm.num_mini_batches=1"),
]


class InterruptingWriter(LogWriter):
    """Sends SIGINT while the second iteration is logged, and records the calls that an upload service would get."""

    def __init__(self, log_dir):
        self.path = Path(log_dir, "writer_calls.txt")

    def add_scalar(self, tag, scalar_value, global_step):
        if tag == "Loss/learning_rate" and global_step == 1:
            signal.raise_signal(signal.SIGINT)

    def save_model(self, model_path, it):
        self.record_call(f"save {read_checkpoint(model_path)['updates']}")

    def stop(self):
        self.record_call("stop")

    def record_call(self, call):
        with self.path.open("a") as file:
            print(call, file=file)


def list_runs(root):
    runs = root.glob("logs/rsl_rl/*/*/run.json")
    return [path.parent for path in sorted(runs, key=lambda path: json.loads(path.read_text())["created_at"])]


def read_params(run):
    return [yaml.full_load((run / "params" / f"{name}.yaml").read_text()) for name in ("env", "agent")]


def read_newest_checkpoint(run):
    return max(map(read_checkpoint, run.glob("model_*.pt")), key=lambda saved: saved["updates"])


@pytest.fixture(scope="module")
def interrupted_root(tmp_path_factory, two_box_scene):
    """A working directory with one run of stock ``train``, interrupted after 3 of its 5 iterations."""
    from isaaclab_rl.entrypoints.backends import train_rsl_rl

    root, create_runner = tmp_path_factory.mktemp("interrupted"), train_rsl_rl.create_rsl_rl_runner

    def create_runner_with_writer(*args, **kwargs):
        runner = create_runner(*args, **kwargs)
        runner.cfg["logger"] = {"class_name": InterruptingWriter}
        return runner

    (root / "room.json").write_text(serialize_scene(two_box_scene))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr(train_rsl_rl, "create_rsl_rl_runner", create_runner_with_writer)
        budget = ["--max_iterations", "5", "agent.algorithm.annealing_updates=5"]
        assert run_train_cli([*TASK, *SETTINGS, *budget]) == 0
    return root


@pytest.fixture
def root(interrupted_root, tmp_path, monkeypatch):
    """A copy of ``interrupted_root``, as the working directory."""
    shutil.copytree(interrupted_root, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


def test_ctrl_c_uploads_the_checkpoint_and_stops_the_writer(root):
    (run,) = list_runs(root)
    assert (run / "writer_calls.txt").read_text().splitlines() == ["save 1", "save 3", "stop"]


def test_a_chain_of_resumes_keeps_the_settings_that_are_not_overridden(root):
    same_second = ["--run_timestamp", "2027-01-01_00-00-00"]
    changes = ["env.rewards.hands.weight=2", "agent.algorithm.critic_learning_rate=0.002"]
    assert main(["train", *TASK, *same_second, "--checkpoint", "latest", *changes]) == 0
    second_run = list_runs(root)[-1]
    saved = read_newest_checkpoint(second_run)
    assert saved["updates"] == 5 and saved["optimizer_state_dict"]["param_groups"][1]["lr"] == 0.002
    assert saved["annealing"] == {"duration": 2, "start_update": 3, "start_fraction": pytest.approx(0.4)}

    changes = ["--num_envs", "6", "--max_iterations", "1"]
    assert main(["train", *same_second, "--checkpoint", str(second_run), *changes]) == 0
    _, _, third_run = list_runs(root)
    env, agent = read_params(third_run)
    assert (env["rewards"]["lift"]["weight"], env["rewards"]["hands"]["weight"]) == (9, 2)
    assert "paper_rewards" in env["rewards"]["lift"]["func"] and "gate" not in env["rewards"]
    assert (env["clips"], env["curriculum"]["hard_rooms"], Path(env["scenes"]).name) == ("builtin", None, "room.json")
    assert (env["scene"]["num_envs"], agent["seed"], agent["algorithm"]["annealing_updates"]) == (6, 7, 1)
    assert read_newest_checkpoint(third_run)["samples"] == 5 * 16 + 24


def test_stock_train_refuses_other_settings_and_names_them(interrupted_root, monkeypatch):
    monkeypatch.chdir(interrupted_root)
    omitted = ("env.reward_gating=False", "env.curriculum.hard_rooms=None")
    arguments = [argument for argument in SETTINGS if argument not in omitted] + [
        "--num_envs",
        "6",
        "--max_iterations",
        "1",
    ]
    arguments += ["agent.algorithm.annealing_updates=1", "--experiment_name", "refused"]
    with pytest.raises(InputError) as error:
        run_train_cli([*TASK, *arguments, "--checkpoint", str(list_runs(interrupted_root)[0] / "model_0.pt")])
    shutil.rmtree("logs/rsl_rl/refused")
    differences = str(error.value).partition("the run's: ")[2].partition(". Use")[0]
    assert sorted(differences.split(", ")) == [
        "env.curriculum.hard_rooms (run: None; now: enabled)",
        "env.reward_gating (run: False; now: True)",
        "env.scene.num_envs (run: 4; now: 6)",
    ]


def test_a_full_disk_leaves_no_truncated_checkpoint_under_stock_train(root, interrupted_root):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    arguments = [*TASK, *SETTINGS, f"env.scenes={interrupted_root / 'room.json'}", "--checkpoint", "latest"]
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises((OSError, RuntimeError)):
            run_train_cli([*arguments, "agent.algorithm.annealing_updates=1", "--max_iterations", "1"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    _, failed_run = list_runs(root)
    assert (failed_run / "params").is_dir() and not list(failed_run.glob("*model_*"))


def test_stock_runs_that_start_in_the_same_second_get_different_names():
    other_run_id = runpy.run_path(run_id.__file__)["PROCESS_RUN_ID"]  # Execute it again, as a new process does.
    assert load_task_config(TASK[1])[1].run_name not in ("", other_run_id)


def test_an_initial_checkpoint_supplies_its_sizes(root):
    arguments = [
        argument for argument in SETTINGS if "hidden_dims" not in argument and "initial_checkpoint" not in argument
    ]
    assert main(["train", *TASK, *arguments, "agent.initial_checkpoint=latest", "--max_iterations", "1"]) == 0
    saved = read_newest_checkpoint(list_runs(root)[-1])
    assert saved["actor_cfg"]["hidden_dims"] == [8] and (saved["updates"], saved["samples"]) == (1, 4 * 16)


def test_stock_play_takes_the_checkpoints_sizes_and_exports_one_onnx_file(root, monkeypatch):
    monkeypatch.setattr(play_rsl_rl, "run_playback", lambda *_, **__: None)
    path = list_runs(root)[0] / "model_0.pt"
    assert run_play_cli([*TASK, "physics=mujoco_cpu", "env.scenes=room.json", "--checkpoint", str(path)]) == 0
    export_directory = path.with_name("exported")
    assert sorted(file.name for file in export_directory.iterdir()) == ["policy.onnx", "policy.pt"]
    session, actor = onnxruntime.InferenceSession(export_directory / "policy.onnx"), load_actor(read_checkpoint(path))
    for batch_size in (1, 5):
        inputs = {item.name: torch.randn(batch_size, item.shape[1]) for item in session.get_inputs()}
        actions, _ = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        np.testing.assert_allclose(actions, actor(inputs).clamp(-1, 1).detach(), atol=1e-5)
    assert find_foreign_export(export_directory) is None


def test_play_replaces_its_exports_only_when_both_are_complete(root, monkeypatch):
    def export_truncated_onnx(model, inputs, path, **_):
        Path(path).write_bytes(b"truncated")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(play_rsl_rl, "run_playback", lambda *_, **__: None)
    run = list_runs(root)[0]
    command = ["play", *TASK, "env.scenes=room.json", "--checkpoint"]
    assert main([*command, str(run / "model_0.pt")]) == 0
    exports = {path.name: path.read_bytes() for path in (run / "exported").iterdir()}
    assert exports.keys() == {"policy.onnx", "policy.pt"} and find_foreign_export(run / "exported") is None

    monkeypatch.setattr(torch.onnx, "export", export_truncated_onnx)
    assert main([*command, str(run / "model_2.pt")]) == 2
    assert {path.name: path.read_bytes() for path in (run / "exported").iterdir()} == exports


@pytest.mark.parametrize("name", ["policy.pt", "policy.onnx", "policy.onnx.data"])
def test_play_exports_elsewhere_instead_of_replacing_a_users_file(root, monkeypatch, name):
    run, launches = list_runs(root)[0], []
    (run / "exported").mkdir()
    (run / "exported" / name).write_text("the user's")
    monkeypatch.setattr(
        play_rsl_rl, "run", lambda argv: launches.append(Path(argv[argv.index("--checkpoint") + 1]).resolve())
    )
    assert main(["play", *TASK, "env.scenes=room.json", "--checkpoint", str(run / "model_0.pt")]) == 0
    (played_path,) = launches
    assert played_path.is_relative_to(root / "cache") and played_path.read_bytes() == (run / "model_0.pt").read_bytes()


def test_a_later_preset_replaces_the_earlier_one_and_its_fields():
    earlier = [
        "presets=paper_reward,mujoco_cpu",
        "env.sim.physics.solver_cfg.num_threads=1",
        "env.rewards.lift.weight=9",
    ]
    later = ["physics=newton_mjwarp"]
    assert merge_overrides(TASK[1], earlier, later) == ["presets=paper_reward", earlier[2], *later]
    assert merge_overrides(TASK[1], earlier, ["physics=mujoco_cpu"])[1:3] == earlier[1:]
    assert merge_overrides(TASK[1], earlier, ["env.rewards=default"])[:-1] == ["presets=mujoco_cpu", earlier[1]]
