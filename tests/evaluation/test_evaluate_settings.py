"""``evaluate`` applies or refuses each setting, and reports before its launcher closes."""

import errno
import json
import os
from pathlib import Path

import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation import protocol
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.tasks import launch

EVALUATE = ["evaluate", "--task", "HH-Transport-1Obj"]


class ProcessExit(BaseException):
    """Represents the end of the process. Its argument is the exit status."""


class ExitingLauncher:
    """Like Kit's launcher, it never returns from ``close``."""

    device = None

    def __init__(self, args):
        pass

    def close(self, exit_code):
        raise ProcessExit(exit_code)


@pytest.fixture(autouse=True)
def write_scene(tmp_path, monkeypatch, two_box_scene):
    monkeypatch.chdir(tmp_path)
    Path("rooms").mkdir()
    Path("rooms/room.json").write_text(serialize_scene(two_box_scene))


@pytest.fixture
def use_exiting_launcher(monkeypatch):
    launch_simulation = launch.launch_simulation

    def launch_with_exit(cfg, *args):
        cfg.sim.physics.launcher_type = "humanoid_horizon.tasks.launch:ExitingLauncher"
        return launch_simulation(cfg, *args)

    monkeypatch.setattr(launch, "ExitingLauncher", ExitingLauncher, raising=False)
    monkeypatch.setattr(launch, "launch_simulation", launch_with_exit)


INVALID_ARGUMENTS = {
    "env.episode_length_s=40": "env.episode_length_s=40 is not supported: the stage rule ends episodes",
    "env.scene.num_envs=3": "use --num-envs",
    "env.seed=1": "use --seed",
    "env.only_stage=0": "evaluate runs every stage in order",
    "env.terminations.fell=None": "the stage rule ends episodes",
    "env.rewards.lift.weight=9": "evaluate computes no rewards",
    "presets=paper_reward": "presets=paper_reward is not supported",
    "agent.algorithm.gamma=0.9": "evaluate takes the policy and its architecture from --checkpoint",
    "env.goal_tolerence=0.4": "did you mean env.goal_tolerance?",
    "env.scene=x": "env.scene is a group of settings",
    "env.scenes=train": "env.scenes=train and --scenes rooms select different scenes",
    "--checkpoint latest": "has no checkpoint of HH-Transport-1Obj",
    "--json rooms": "--json=rooms is a directory",
    "--json rooms/result.json": "--json=rooms/result.json is in the --scenes directory",
    "--json result --report ./result": "--report=result is the same file as --json",
    "--record rooms/room.json": "--record=rooms/room.json is a file",
}


@pytest.mark.parametrize("arguments", INVALID_ARGUMENTS)
def test_evaluate_refuses_before_it_launches(arguments, monkeypatch, capsys):
    monkeypatch.setattr(launch, "launch_simulation", lambda *_: pytest.fail("the simulator was launched"))
    assert main([*EVALUATE, "--scenes", "rooms", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert INVALID_ARGUMENTS[arguments] in line


@pytest.mark.slow
@pytest.mark.usefixtures("use_exiting_launcher")
def test_results_precede_the_launchers_exit(capsys):
    overrides = ["env.scenes=train", "env.room=0", "env.goal_tolerance=0.3"]
    with pytest.raises(ProcessExit) as raised:
        main([*EVALUATE, *overrides, "--checkpoint", "teacher", "--json", "result.json", "--report", "report.html"])
    result = json.loads(Path("result.json").read_text())
    assert raised.value.args == (0,) and "95% interval" in capsys.readouterr().out
    assert (result["scenes"], result["episodes"], result["overrides"]) == ("train", 1, overrides)
    assert "env.goal_tolerance=0.3" in Path("report.html").read_text()


@pytest.mark.usefixtures("use_exiting_launcher")
def test_an_error_precedes_the_launchers_exit(monkeypatch, capsys):
    def fail(*_, **__):
        raise InputError("the cause")

    monkeypatch.setattr("humanoid_horizon.tasks.env.TransportEnv", fail)
    with pytest.raises(ProcessExit) as raised:
        main([*EVALUATE, "--scenes", "rooms"])
    assert raised.value.args == (1,) and capsys.readouterr().err == "error: the cause\n"


@pytest.mark.slow
def test_a_full_disk_keeps_the_earlier_result_and_prints_the_table(monkeypatch, capsys):
    def write_until_full(path, text, *_, **__):
        path.write_bytes(text[:10].encode())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def run_then_fill_disk(*args):
        yield from run_episodes(*args)
        monkeypatch.setattr(Path, "write_text", write_until_full)

    run_episodes = protocol.run_episodes
    monkeypatch.setattr(protocol, "run_episodes", run_then_fill_disk)
    Path("result.json").write_text("the earlier result")
    assert main([*EVALUATE, "--scenes", "rooms", "--json", "result.json"]) == 2
    output = capsys.readouterr()
    assert Path("result.json").read_text() == "the earlier result" and "95% interval" in output.out
    assert output.err.splitlines()[-1] == "error: result.json: No space left on device"
