"""The importable names and state fields that released docs and examples use."""

import dataclasses
import importlib

import pytest

PUBLIC_NAMES = {
    "tasks": "register",
    "tasks.env_cfg": "TransportEnvCfg RewardsCfg per_step",
    "tasks.mdp.commands": "transport",
    "tasks.mdp.streams": "StageCommand StageCommandCfg DynamicStart RewardGate HardRoomsFirst StartState",
    "physics.presets": "PhysicsPresetCfg",
    "robot.body": "JOINT_NAMES",
    "robot.mirror": "mirrored",
    "motion.clip": "load_clip save_clip",
    "evaluation.recording": "load_recording",
    "drawing.filmstrip": "filmstrip",
}
PROGRESS_FIELDS = """room stage tolerance stage_steps root_pos root_vel yaw object_pos object_vel object_quat goal
    uprightness grasp_gap contacts bumping crowding clearance held carried loose_steps carried_enough settled_steps done
    done_steps reached lifted fallen unstable goal_distance last_position path_length carried_length placed"""
ROUTE_FIELDS = "leg points stance planned_for stale age followed_at segment waypoint ahead remaining"

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("module_name", PUBLIC_NAMES)
def test_public_names_are_importable(module_name):
    module = importlib.import_module(f"humanoid_horizon.{module_name}")
    assert [name for name in PUBLIC_NAMES[module_name].split() if not hasattr(module, name)] == []


def test_transport_state_has_its_released_fields(make_env, two_box_scene):
    from humanoid_horizon.tasks.mdp.commands import transport

    with make_env([two_box_scene], 2) as env:
        command = transport(env)
        for state, names in ((command.progress, PROGRESS_FIELDS), (command.route, ROUTE_FIELDS)):
            assert set(names.split()) <= {field.name for field in dataclasses.fields(state)}
            assert {len(getattr(state, name)) for name in names.split()} == {2}
