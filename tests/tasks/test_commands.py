"""The train, play and warm-start commands, from the command line."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.tasks import launch

SCRIPTS = Path(__file__).parents[2] / "scripts"
ACCAD = Path(__file__).parents[3] / "shared/data/mocap/accad"
ISAACLAB = Path(sys.executable).with_name("isaaclab")
TRAIN_ARGUMENTS = ["--task", "HH-Transport-5Obj", "--num_envs", "10", "env.scenes=boxes-validation"]
TRAIN_ARGUMENTS += ["agent.num_steps_per_env=8"]
SAMPLES_PER_UPDATE = 10 * 8
TIMEOUT_SECONDS = 300


@contextlib.contextmanager
def start_process(command, directory):
    """Yield a process that writes to ``directory/output.txt``. Kill it and its children afterwards."""
    with (directory / "output.txt").open("w") as output:
        variables = os.environ | {"PYTHONUNBUFFERED": "1"}
        process = psutil.Popen(command, cwd=directory, env=variables, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                member.kill()
        process.wait(TIMEOUT_SECONDS)


def wait_for_output(process, directory, text):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while text not in (output := (directory / "output.txt").read_text()):
        assert process.poll() is None and time.monotonic() < deadline, output
        time.sleep(0.05)


@pytest.mark.slow
def test_training_starts_from_the_pretrained_policy_saves_on_sigterm_and_resumes(tmp_path, monkeypatch):
    with start_process([sys.executable, SCRIPTS / "train.py", *TRAIN_ARGUMENTS], tmp_path) as process:
        wait_for_output(process, tmp_path, "Learning iteration 2/")
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT_SECONDS) == 0, (tmp_path / "output.txt").read_text()
    newest_path = max(tmp_path.rglob("model_*.pt"), key=lambda path: read_checkpoint(path)["updates"])
    stopped, pretrained = read_checkpoint(newest_path), read_checkpoint(weights.SINGLE_OBJECT)
    assert stopped["updates"] >= 3
    assert stopped["samples"] == pretrained["samples"] + stopped["updates"] * SAMPLES_PER_UPDATE
    first = read_checkpoint(newest_path.with_name("model_0.pt"))
    assert torch.equal(first["actor_state_dict"]["mlp.head.weight"], pretrained["actor_state_dict"]["mlp.head.weight"])

    newest_path.with_name("model_9999.pt").write_bytes(newest_path.read_bytes()[:100_000])  # A truncated write.
    monkeypatch.chdir(tmp_path)
    assert main(["train", *TRAIN_ARGUMENTS, "--checkpoint", "latest", "--max_iterations", "1"]) == 0
    (resumed_path,) = (path for path in tmp_path.rglob("model_*.pt") if path.parent != newest_path.parent)
    assert read_checkpoint(resumed_path)["samples"] == stopped["samples"] + SAMPLES_PER_UPDATE


@pytest.mark.slow
def test_play_under_isaaclab_runs_the_pretrained_policy_and_listens_on_loopback(tmp_path):
    command = [ISAACLAB, "-p", SCRIPTS / "play.py", "--task", "HH-Transport-2Obj", "--viz", "viser"]
    with start_process(command, tmp_path) as process:
        wait_for_output(process, tmp_path, "playback is running")
        members = (process, *process.children(recursive=True))
        sockets = [socket for member in members for socket in member.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    assert not list(weights.TEACHER.parent.glob("exported"))


def test_train_names_bad_input_in_one_line(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments, message in (
        (["--task", "HH-Transport"], "there is no task"),
        ([*TRAIN_ARGUMENTS, "env.scenes=nowhere"], "'nowhere' is not a file"),
        ([*TRAIN_ARGUMENTS, "--checkpoint", "latest"], "has no checkpoint"),
    ):
        assert main(["train", *arguments]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.slow
def test_warm_start_runs_its_steps_and_counts_their_samples(tmp_path):
    budgets = ["--expert-samples", "512", "--dagger-samples", "256", "--chained-samples", "384"]
    assert (
        main(["warm-start", "--out", str(tmp_path), "--scenes", "boxes-validation", "--num-envs", "16", *budgets]) == 0
    )
    saved = [read_checkpoint(tmp_path / f"{name}.pt") for name in ("expert/latest", "single_object", "chained")]
    single_object_samples = 512 + 200 * 16 + 256
    assert [part["samples"] for part in saved] == [512, single_object_samples, single_object_samples + 384]
    for group in ("policy", "shape"):
        trained_terms, pretrained_terms = (
            state["description"]["observations"][group] for state in (saved[1], read_checkpoint(weights.SINGLE_OBJECT))
        )
        assert trained_terms == pretrained_terms


@pytest.mark.slow
def test_clips_are_written_before_the_simulator_closes(tmp_path, monkeypatch):
    open_env = launch.open_env

    @contextlib.contextmanager
    def open_env_and_exit_like_kit(*args, **kwargs):
        with open_env(*args, **kwargs) as env:
            yield env
        sys.exit(0)

    monkeypatch.setattr(launch, "open_env", open_env_and_exit_like_kit)
    command = ["clips", "--out", str(tmp_path), "--count", "2", "--scenes", "boxes-validation"]
    with pytest.raises(SystemExit):
        main(command)
    clips = load_clips([str(tmp_path)])
    assert len(clips) == 2 and all(0.1 < clip.object_held.mean() < 0.9 for clip in clips)
    assert main(command) == 2


@pytest.mark.skipif(not ACCAD.is_dir(), reason="the ACCAD motion capture is not beside the checkout")
@pytest.mark.slow
def test_training_accepts_a_bvh_file_as_reference_motion(make_env, two_box_scene):
    with make_env([two_box_scene], 2, f"env.clips={ACCAD / 'Male1_B20_WalkWithBox.bvh'}") as env:
        windows = env.reference_motions.sample(50)
        assert (windows[:, 0, 128] > 0.1).all()  # The box is in front of the robot.
        assert windows[:, 0, 7].mean() > 0.3
