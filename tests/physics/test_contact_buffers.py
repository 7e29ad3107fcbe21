"""Contact buffers are sized from the rooms, and an overflow is an error."""

import json
import logging
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from isaaclab.sensors import ContactSensorCfg

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.rooms.room_batch import pack_rooms
from humanoid_horizon.rooms.schema import parse_scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.mdp import events

SCENE_DIRECTORY = Path(__file__).parent / "scenes"
SOLVER = "env.sim.physics.solver_cfg"


def read_document(name):
    return json.loads((SCENE_DIRECTORY / f"{name}.json").read_text())


def load_scene(name):
    return parse_scene(json.dumps(read_document(name)))


def estimate_pair_count(scene):
    from humanoid_horizon.tasks.contact_pairs import estimate_pair_counts

    return estimate_pair_counts(pack_rooms([scene]), 0.2, HUMANOID)[0]


@pytest.mark.slow
def test_crate_rests_on_slats_under_mjwarp(make_env, assign_rooms, repeat_last_action):
    with make_env([load_scene("crate_on_5_slats")], 2, "env.parallel_training=False", physics="newton_mjwarp") as env:
        assign_rooms(env, [0, 0])
        initial_poses = env.get_poses()
        repeat_last_action(env, 8)
        displacements = (env.get_poses() - initial_poses)[..., :3].norm(dim=-1)
        assert displacements[:, -2:].max() < 0.005
        assert displacements[:, 0].max() < 0.1


@pytest.mark.slow
def test_mujoco_cpu_reports_every_contact_on_tiles(make_env, assign_rooms, repeat_last_action):
    """With 64 environments, ``nconmax`` comes from the estimate and not from the minimum for small batches."""
    scene = load_scene("goal_tiles")

    def add_object_sensor(cfg):
        cfg.scene.object_contacts = ContactSensorCfg(prim_path="{ENV_REGEX_NS}/Room/Object_[^/]*")

    with make_env([scene], 64, "env.parallel_training=False", modify_cfg=add_object_sensor) as env:
        assign_rooms(env, [0] * 64)
        env_ids = torch.arange(64)
        state = events.capture_state(env, env_ids)
        state["objects"][:, 0, :3] = env.rooms.object_goal[0, 0, :3]
        events.restore_state(env, env_ids, state)
        repeat_last_action(env, 8)
        object_mass = env.scene["object_contacts"].data.net_normal_forces_w.torch[0, 0, 2] / 9.81
        humanoid_mass = env.scene["contacts"].data.net_normal_forces_w.torch[0, :, 2].sum() / 9.81
        assert object_mass.item() == pytest.approx(scene.objects[0].mass, rel=0.02)
        assert humanoid_mass.item() == pytest.approx(HUMANOID.mass, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "setting", "value"),
    [("mujoco_cpu", "nconmax", 24), ("newton_mjwarp", "nconmax", 40), ("newton_mjwarp", "njmax", 220)],
)
def test_overflow_names_the_room_and_the_setting(
    make_env, two_box_scene, preset, setting, value, assign_rooms, repeat_last_action
):
    overrides = ("env.parallel_training=False", f"{SOLVER}.{setting}={value}")
    with make_env([two_box_scene, load_scene("crate_on_5_slats")], 2, *overrides, physics=preset) as env:
        assign_rooms(env, [0, 1])
        with pytest.raises(InputError, match=f"room 'crate_on_5_slats'.* {setting}={value} .*{SOLVER}.{setting}="):
            repeat_last_action(env, 3)


def test_estimate_counts_each_pair_of_crossed_slats():
    assert estimate_pair_count(load_scene("crate_on_5_slats")) == 14 + 4 + 5 * 5


def test_estimate_counts_an_object_stacked_on_another():
    document = read_document("crate_on_5_slats")
    shelf = document["furniture"].pop()
    document["objects"][0] |= {"size": shelf["size"], "parts": shelf["parts"], "start": {"position": shelf["position"]}}
    assert estimate_pair_count(parse_scene(json.dumps(document))) == 14 + 5 + 5 * 5


def test_estimate_counts_tiles_away_from_the_start_and_the_goal():
    document = read_document("goal_tiles")
    for item in document["objects"]:
        item["start"]["position"], item["goal"]["position"] = [2, 0, 0], [2, 2, 0]
    tiles_under_object, tiles_under_feet = 7 * 6, 2 * 4 * 2
    assert estimate_pair_count(parse_scene(json.dumps(document))) >= 14 + tiles_under_object + tiles_under_feet


@pytest.mark.slow
def test_benchmark_rooms_keep_small_buffers():
    assert max(map(estimate_pair_count, load_scenes("train:12", 5))) <= 44


@pytest.mark.parametrize("preset", ["isaacsim_physx", "ovphysx"])
def test_physx_buffers_grow_with_the_environment_count(preset):
    from humanoid_horizon.physics.buffers import size_buffers
    from humanoid_horizon.physics.presets import PhysicsPresetCfg

    physics_cfg = getattr(PhysicsPresetCfg(), preset)
    physics_cfg.gpu_found_lost_pairs_capacity = 1000
    size_buffers(physics_cfg, pair_count=34, env_count=16384)
    assert physics_cfg.gpu_max_rigid_patch_count == 2 * 34 * 16384
    assert physics_cfg.gpu_max_rigid_contact_count == 2**23
    assert physics_cfg.gpu_found_lost_pairs_capacity == 1000


def test_ovphysx_overflow_message_becomes_an_error(monkeypatch):
    """PhysX overflows only on a GPU, so the test writes the message to the logger that ``ovphysx`` is given."""
    from humanoid_horizon.physics.buffers import make_overflow_check
    from humanoid_horizon.physics.presets import PhysicsPresetCfg

    monkeypatch.setitem(sys.modules, "ovphysx", ovphysx := Mock())
    check_overflow = make_overflow_check(Mock(physics=PhysicsPresetCfg().ovphysx), str, "hall")
    logger = logging.getLogger(ovphysx.enable_python_logging.call_args.args[0])
    logger.warning("GPU broadphase requires a CUDA context manager")
    check_overflow()
    logger.error("PhysX error: Patch buffer overflow detected")
    with pytest.raises(InputError, match="'hall'.* env.sim.physics.gpu_max_rigid_patch_count=327680"):
        check_overflow()


@pytest.mark.slow
def test_fatal_mujoco_error_prints_one_line(tmp_path):
    """The arena has no space for the stack of a step, which calls ``mju_error``."""
    program = """
import ctypes, mujoco
from humanoid_horizon.physics.fatal_errors import report_fatal_errors
from humanoid_horizon.physics.mujoco_bindings import LIBRARY_PATH, set_arena_size
xml = "<mujoco><worldbody><body><freejoint/><geom size='1'/></body></worldbody></mujoco>"
model = mujoco.MjModel.from_xml_string(xml)
set_arena_size(model, 64)
data = mujoco.MjData(model)
with report_fatal_errors("in room 'hall': {}".format):
    ctypes.CDLL(str(LIBRARY_PATH)).mj_step(ctypes.c_void_p(model._address), ctypes.c_void_p(data._address))
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: in room 'hall': ") and "memory" in result.stderr
