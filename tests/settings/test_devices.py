"""The default physics preset and devices. CUDA's availability is mocked, so nothing here runs on a GPU."""

import contextlib
import sys

import pytest
import torch
from isaaclab_rl.entrypoints import run_train_cli
from rsl_rl.runners import OnPolicyRunner

from humanoid_horizon.cli import main
from humanoid_horizon.physics.presets import get_preset_name
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.tasks import launch

TASK = "HH-Transport-1Obj"
CPU = ("mujoco_cpu", "cpu", "cpu")
CUDA = ("newton_mjwarp", "cuda:0", "cuda:0")


class StopCommand(BaseException):
    """Ends a command at the point that a test inspects."""


@pytest.fixture
def scene_path(tmp_path, monkeypatch, two_box_scene):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["test"])
    (tmp_path / "room.json").write_text(serialize_scene(two_box_scene))
    return tmp_path / "room.json"


@pytest.mark.parametrize(
    ("cuda_available", "device", "inference_env_count", "preset", "expected"),
    [
        (False, None, None, None, CPU),
        (False, None, 4096, None, CPU),
        (False, None, None, "newton_mjwarp", ("newton_mjwarp", "cpu", "cpu")),
        (True, None, None, None, CUDA),
        (True, None, 1, None, CPU),
        (True, None, 512, None, CPU),
        (True, None, 513, None, CUDA),
        (True, "cpu", None, None, CPU),
        (True, "cuda:1", 1, None, ("newton_mjwarp", "cuda:1", "cuda:1")),
        (True, None, 1, "newton_mjwarp", CUDA),
        (True, None, 1, "physx", ("physx", "cuda:0", "cuda:0")),
        (True, None, None, "mujoco_cpu", ("mujoco_cpu", "cpu", "cuda:0")),
        (True, "cpu", None, "newton_mjwarp", ("newton_mjwarp", "cpu", "cpu")),
    ],
)
def test_select_backend(cuda_available, device, inference_env_count, preset, expected):
    from humanoid_horizon.tasks.settings.devices import select_backend

    assert select_backend(cuda_available, device, inference_env_count, preset) == expected


@pytest.mark.parametrize(
    ("cuda_available", "playing", "arguments", "additions"),
    [
        (False, False, "", "--device cpu"),
        (False, True, "", "--device cpu"),
        (True, False, "--num_envs 8", "--device cuda:0"),
        (True, False, "--device cpu env.sim.physics.solver_cfg.num_threads=2", "physics=mujoco_cpu"),
        (True, False, "--distributed", ""),
        (True, True, "", "--device cpu"),
        (True, True, "--num_envs 4096", "physics=newton_mjwarp --device cuda:0"),
        (True, True, "--device cuda:0", "physics=newton_mjwarp"),
        (True, True, "physics=newton_mjwarp", "--device cuda:0"),
    ],
)
def test_train_and_play_pass_the_backend_to_isaac_lab(cuda_available, playing, arguments, additions, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda_available)
    argv, _, _ = launch.resolve_run_arguments(TASK, arguments.split(), playing)
    assert argv == arguments.split() + additions.split()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", ("mujoco_cpu", "cpu")),
        ("--num-envs 4096 --episodes-per-scene 512", ("mujoco_cpu", "cpu")),
        ("--num-envs 4096 --episodes-per-scene 513", ("newton_mjwarp", "cuda:0")),
        ("--num-envs 4096 --episodes-per-scene 513 --device cpu", ("mujoco_cpu", "cpu")),
        ("--device cuda", ("newton_mjwarp", "cuda:0")),
        ("physics=newton_mjwarp", ("newton_mjwarp", "cuda:0")),
    ],
)
def test_evaluate_selects_the_backend_on_a_cuda_machine(arguments, expected, scene_path, monkeypatch):
    @contextlib.contextmanager
    def capture_launch(cfg, *_):
        raise StopCommand(get_preset_name(cfg.sim.physics), cfg.sim.device, cfg.sim.physics.solver_cfg.iterations)
        yield

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(launch, "launch_simulation", capture_launch)
    overrides = ["env.sim.physics.solver_cfg.iterations=20", *arguments.split()]
    with pytest.raises(StopCommand) as raised:
        main(["evaluate", "--task", TASK, "--scenes", str(scene_path), *overrides])
    assert raised.value.args == (*expected, 20)


def test_a_missing_cuda_device_is_refused(scene_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for command in ("train", "play", "evaluate"):
        assert main([command, "--task", TASK, "--device", "cuda:0", "env.scenes=missing"]) == 2
        assert "--device cuda:0: PyTorch finds no CUDA device" in capsys.readouterr().err


@pytest.mark.slow
def test_stock_train_with_device_cpu_uses_the_cpu_and_matches_epoch_steps(scene_path, monkeypatch):
    def capture_runner(runner, **_):
        env = runner.env.unwrapped
        epoch_steps = env.event_manager.get_term_cfg("start").params["epoch_steps"]
        env.cfg.events.start.params["epoch_steps"] = env.event_manager.get_term_cfg("start").params["epoch_steps"] = 7
        env.cfg.bind_agent(env, runner.cfg)
        explicit_epoch_steps = env.event_manager.get_term_cfg("start").params["epoch_steps"]
        raise StopCommand(env.physics_preset, env.device, runner.device, epoch_steps, explicit_epoch_steps)

    # Only the selection sees a CUDA machine: PyTorch itself would initialize the driver.
    class CudaTorch:
        class cuda:
            is_available = staticmethod(lambda: True)
            device_count = staticmethod(lambda: 1)

    monkeypatch.setattr("humanoid_horizon.tasks.settings.devices.torch", CudaTorch)
    monkeypatch.setattr(OnPolicyRunner, "learn", capture_runner)
    overrides = [f"env.scenes={scene_path}", "env.clips=builtin", "agent.num_steps_per_env=12"]
    with pytest.raises(StopCommand) as raised:
        run_train_cli(["--task", TASK, "--num_envs", "2", "--device", "cpu", *overrides])
    assert raised.value.args == (*CPU, 12, 7)
