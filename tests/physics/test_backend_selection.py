"""The PhysX presets and the renderers, as Isaac Lab's launcher resolves them. Kit itself is not started."""

import importlib.util
import runpy

import pytest
from isaaclab.app.sim_launcher import scan
from isaaclab_rl.entrypoints.common import _physics_backend_name

from humanoid_horizon import cli
from humanoid_horizon.errors import InputError
from humanoid_horizon.physics import presets
from humanoid_horizon.tasks.env import TransportEnv
from humanoid_horizon.tasks.launch import load_task_config


@pytest.mark.parametrize(("preset", "expected_type"), [("isaacsim_physx", "PhysxCfg"), ("ovphysx", "OvPhysxCfg")])
def test_physx_backend_is_selected_by_name(preset, expected_type):
    cfg, _ = load_task_config("HH-Transport-1Obj", [f"physics={preset}"])
    assert type(scan(cfg).resolved_physics_cfg).__name__ == expected_type
    assert presets.get_preset_name(cfg.sim.physics) == "physx"


def test_isaac_lab_prints_the_name_of_the_mjwarp_preset():
    assert _physics_backend_name(presets.PhysicsPresetCfg().newton_mjwarp) == "newton_mjwarp"


def test_physx_selects_isaac_sim_where_it_is_installed(tmp_path, monkeypatch):
    (tmp_path / "isaacsim").mkdir()
    (tmp_path / "isaacsim" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    physics_cfg = runpy.run_path(presets.__file__)["PhysicsPresetCfg"]().physx
    assert type(scan(physics_cfg).resolved_physics_cfg).__name__ == "PhysxCfg"


@pytest.mark.skipif(importlib.util.find_spec("ovphysx") is not None, reason="ovphysx is installed")
def test_missing_ovphysx_is_reported_in_one_line(capsys):
    assert cli.main(["evaluate", "--task", "HH-Transport-1Obj", "--scenes", "train:1", "physics=ovphysx"]) == 2
    stderr = capsys.readouterr().err
    assert "install 'isaaclab[ovphysx]==3.0.0'" in stderr.splitlines()[-1] and "Traceback" not in stderr


@pytest.mark.parametrize("renderer", ["isaacsim_rtx", "ovrtx", "rtx"])
@pytest.mark.parametrize("preset", ["mujoco_cpu", "newton_mjwarp"])
def test_rtx_renderer_is_refused_under_newton(preset, renderer):
    with pytest.raises(InputError, match=f"RTX renderer.*physics={preset}"):
        overrides = [f"physics={preset}", f"renderer={renderer}", "env.scenes=train:1"]
        TransportEnv(load_task_config("HH-Transport-2Obj-RGB", overrides)[0])


def test_rtx_camera_renders_again_after_a_reset(monkeypatch):
    monkeypatch.setattr(TransportEnv.__base__, "__init__", lambda self, cfg: None)  # It would need Kit.
    overrides = ["physics=physx", "renderer=isaacsim_rtx", "env.scenes=train:1"]
    cfg, _ = load_task_config("HH-Transport-2Obj-RGB", overrides)
    TransportEnv(cfg)
    assert cfg.num_rerenders_on_reset == 1


def test_student_play_requests_the_camera_panel_from_kit_only():
    cfg, _ = load_task_config("HH-Transport-2Obj-RGB", ["physics=mujoco_cpu"], playing=True)
    assert scan(cfg, {"visualizer": ["kit"]}).visualizer_intent["has_kit_streaming_view"]
    assert not scan(cfg, {"visualizer": None}).visualizer_intent["has_kit_visualizer"]
    assert cfg.sim.default_visualizer_cfg.bind_address == "127.0.0.1"
