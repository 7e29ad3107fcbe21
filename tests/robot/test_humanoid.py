"""The simulated humanoid matches its ``RobotSpec`` and the paper."""

import numpy as np
import pytest
import torch

from humanoid_horizon.physics.manager import get_solver
from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES
from humanoid_horizon.tasks.mdp import events

pytestmark = pytest.mark.slow

PAPER_TORQUES = {"abdomen": 200, "neck": 50, "shoulder": 100, "elbow": 70, "hip": 200, "knee": 150, "ankle": 90}
LOWER, UPPER = HUMANOID.joint_lower_limits, HUMANOID.joint_upper_limits
ENV_IDS = torch.arange(3)


@pytest.fixture(scope="module")
def shared_env(make_env, two_box_scene):
    with make_env([two_box_scene], len(ENV_IDS)) as env:
        yield env


@pytest.fixture
def env(shared_env):
    shared_env.reset()
    return shared_env


def test_simulated_parameters_match_the_spec_and_the_paper(env):
    data, model = env.scene["robot"].data, get_solver().build_world_model(1)
    assert (HUMANOID.link_count, len(JOINT_NAMES)) == (15, 28)
    np.testing.assert_allclose(data.body_mass.torch[0], [link.mass for link in HUMANOID.links], rtol=1e-6)
    np.testing.assert_allclose(data.joint_pos_limits.torch[0], np.stack([LOWER, UPPER], 1), atol=1e-5)
    np.testing.assert_allclose(data.joint_stiffness.torch[0], [joint.stiffness for joint in HUMANOID.hinge_joints])
    expected_torques = [PAPER_TORQUES[joint.name.split("_")[-1]] for joint in HUMANOID.hinge_joints]
    assert data.joint_effort_limits.torch[0].tolist() == expected_torques
    assert sorted(model.jnt_actfrcrange[model.jnt_actfrclimited.astype(bool), 1]) == sorted(expected_torques)
    assert model.geom_friction[:, 0].max() <= 1.2 + 1e-6 and model.neq == 0


def test_simulated_link_positions_match_forward_kinematics(env, compute_expected_poses):
    state = events.capture_state(env, ENV_IDS)
    state["joint_pos"] = torch.tensor(np.random.default_rng(0).uniform(LOWER, UPPER, (len(ENV_IDS), 28))).float()
    events.restore_state(env, ENV_IDS, state)
    root = state["root"].numpy()
    expected, _ = compute_expected_poses(HUMANOID, root[:, :3], root[:, 3:7], state["joint_pos"].numpy())
    np.testing.assert_allclose(env.scene["robot"].data.body_link_pose_w.torch[..., :3], expected, atol=1e-4)


def test_actions_map_affinely_to_targets_at_30_hz(env):
    env.step(torch.tensor([[-1.0], [0.0], [7.0]]).repeat(1, 28))
    expected = [LOWER - 0.3, (LOWER + UPPER) / 2, UPPER + 0.3]
    np.testing.assert_allclose(env.scene["robot"].actuators.target_command.position.torch, expected, atol=1e-5)
    assert env.step_dt == 1 / 30


def test_legs_collide_with_each_other(env):
    state, targets = events.capture_state(env, ENV_IDS), env.action_manager.get_term("targets")
    state["root"][:, 2] += 2.0
    events.restore_state(env, ENV_IDS, state)
    hips = [JOINT_NAMES.index(f"{side}_hip_roll") for side in ("right", "left")]
    state["action"][:, hips] = (torch.tensor([0.3, -0.3]) - targets.offset[hips]) / targets.scale[hips]
    sensor, links_in_contact = env.scene["contacts"], set()
    for _ in range(12):
        env.step(state["action"])
        forces = sensor.data.net_normal_forces_w.torch[0].norm(dim=1)
        links_in_contact |= {sensor.sensor_names[index] for index in forces.nonzero()}
    assert {"left_foot", "right_foot"} <= links_in_contact
