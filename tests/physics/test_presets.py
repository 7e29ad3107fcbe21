"""``mujoco_cpu`` and ``newton_mjwarp`` give the same physics inside Isaac Lab."""

import numpy as np
import pytest
import torch

from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES
from humanoid_horizon.tasks.mdp import events

pytestmark = pytest.mark.slow

PRESETS = ["mujoco_cpu", "newton_mjwarp"]


def step_physics(env, step_count):
    """Step only the physics, with the current PD targets."""
    for _ in range(step_count):
        env.action_manager.apply_action()
        env.scene.write_data_to_sim()
        env.sim.step(render=False)
        env.scene.update(env.physics_dt)


def test_mujoco_cpu_matches_mjwarp_for_the_same_state_and_actions(make_env, make_box_scene, assign_rooms):
    rooms = [make_box_scene([([0.3, 0.4, 0.3 + 0.1 * k], 3.0 + 5 * k, [1.5, 0, 0], [1.5, 2, 0])]) for k in range(2)]
    action_noise = 0.08 * torch.randn(15, 2, 28, generator=torch.Generator().manual_seed(0))
    trajectories = {}
    for preset in PRESETS:
        with make_env(rooms, 2, physics=preset) as env:
            assign_rooms(env, [0, 1])
            env_ids, state = torch.arange(2), events.capture_state(env, torch.arange(2))
            state["objects"][:, 0, 7:10] = torch.tensor([1.0, 0.5, 1.5])
            events.restore_state(env, env_ids, state)
            states = []
            for noise in action_noise:
                env.step(state["action"] + noise)
                states.append(events.capture_state(env, env_ids))
            trajectories[preset] = {
                name: torch.stack([step_state[name] for step_state in states])
                for name in ("joint_pos", "root", "objects")
            }
    cpu, mjwarp = trajectories.values()
    assert (cpu["joint_pos"] - cpu["joint_pos"][0]).abs().max() > 0.1
    assert (cpu["objects"][-1] - cpu["objects"][0])[:, 0, 0].min() > 0.2
    assert (cpu["joint_pos"] - mjwarp["joint_pos"]).abs().max() < 0.01
    assert (cpu["root"] - mjwarp["root"])[..., :3].abs().max() < 0.005
    assert (cpu["objects"] - mjwarp["objects"])[..., :3].abs().max() < 0.02


@pytest.mark.parametrize("preset", PRESETS)
def test_friction_grasp_holds_a_box(make_env, make_box_scene, preset, assign_rooms):
    """The robot stands for 3 s with constant targets and horizontal forearms. The last world applies no grasp force."""
    rooms = [make_box_scene([([0.2, 0.28, 0.36], mass, [1.5, 0, 0], [1.5, 2, 0])]) for mass in (3.0, 8.0, 8.0)]
    with make_env(rooms, 3, physics=preset) as env:
        assign_rooms(env, [0, 1, 2])
        env_ids, targets = torch.arange(3), env.action_manager.get_term("targets")
        state, target_offsets = events.capture_state(env, env_ids), torch.zeros(3, 28)
        for side, inward_sign in (("right", 1), ("left", -1)):
            for joint, angle in (("shoulder_pitch", 0.0), ("shoulder_roll", 0.0), ("elbow", -np.pi / 2)):
                state["joint_pos"][:, JOINT_NAMES.index(f"{side}_{joint}")] = angle
            for joint, angle in (("shoulder_roll", 0.1 * inward_sign), ("shoulder_twist", -0.1 * inward_sign)):
                target_offsets[:2, JOINT_NAMES.index(f"{side}_{joint}")] = angle
        state["objects"][:, 0, :3] = torch.tensor([0.24, 0.0, 0.98])
        state["action"] = (state["joint_pos"] + target_offsets - targets.offset) / targets.scale
        events.restore_state(env, env_ids, state)
        step_physics(env, 90)
        heights = env.scene["objects"].data.body_link_pose_w.torch[:, 0, 2]
        hand_heights = env.scene["robot"].data.body_link_pose_w.torch[:, HUMANOID.get_link_index("left_hand"), 2]
        assert (heights[:2] > 0.8).all(), heights
        assert (hand_heights - heights)[:2].tolist() == pytest.approx([0.096] * 2, abs=0.04)  # The initial offset.
        assert heights[2] < 0.3


@pytest.mark.parametrize("preset", PRESETS)
def test_objects_rest_on_the_furniture_of_their_own_world(make_env, make_box_scene, preset, assign_rooms):
    """The first world has the smallest table and box, and each box lands far from the center of its table."""
    tables = [[0.5, 0.5, 0.3], [2.4, 1.0, 0.9], [1.6, 2.0, 0.6]]
    sizes = [[0.3, 0.3, 0.3], [0.6, 0.4, 0.8], [0.4, 0.5, 0.5]]
    rooms = [
        make_box_scene(
            [(size, 4.0 + 5 * k, [1.8 + table[0] / 2 - size[0] / 2, 2, table[2]], [-2, 0, 0])], [(table, [1.8, 2, 0])]
        )
        for k, (table, size) in enumerate(zip(tables, sizes, strict=True))
    ]
    with make_env(rooms, 3, physics=preset) as env:
        for order in ([0, 1, 2], [2, 0, 1]):
            assign_rooms(env, order)
            state = events.capture_state(env, torch.arange(3))
            state["objects"][:, 0, 2] += 0.1
            events.restore_state(env, torch.arange(3), state)
            step_physics(env, 25)
            objects = [rooms[k].objects[0] for k in order]
            expected = torch.tensor(
                [[*item.start.position[:2], item.start.position[2] + item.size[2] / 2] for item in objects]
            )
            data = env.scene["objects"].data
            torch.testing.assert_close(data.body_link_pose_w.torch[:, 0, :3], expected, atol=0.005, rtol=0)
            assert data.body_mass.torch[:, 0].tolist() == [item.mass for item in objects]
