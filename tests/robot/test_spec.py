"""``RobotSpec``: validation, immutability in Isaac Lab configurations, kinematics and symmetry."""

import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
import yaml
from isaaclab.utils import configclass
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot import mirror
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import RobotGeometry, Shape
from humanoid_horizon.robot.kinematics import compute_forward_kinematics, compute_kinematics
from humanoid_horizon.robot.spec import Hinge, Joint, RobotSpec
from humanoid_horizon.robot.symmetry import compute_joint_mirror, compute_link_mirror


@pytest.fixture(params=["humanoid", "small", "breadth_first"])
def robot(request, small_robot):
    """The last robot lists its links in another order than MuJoCo numbers them."""
    if request.param != "breadth_first":
        return HUMANOID if request.param == "humanoid" else small_robot
    depths = {None: 0}
    for link in small_robot.links:
        depths[link.name] = depths[link.parent] + 1
    return replace(small_robot, links=tuple(sorted(small_robot.links, key=lambda link: depths[link.name])))


def sample_poses(robot, count=5):
    rng = np.random.default_rng(0)
    joint_pos = rng.uniform(robot.joint_lower_limits, robot.joint_upper_limits, (count, robot.joint_count))
    return rng.normal(size=(count, 3)), Rotation.random(count, rng=rng).as_quat(), joint_pos


def replace_link(link_name, /, **changes):
    links = tuple(replace(link, **changes) if link.name == link_name else link for link in HUMANOID.links)
    return replace(HUMANOID, links=links)


def make_joint(name, *hinge_names, axis=(0.0, 1.0, 0.0), limits_deg=(-160, 0)):
    return Joint(name, tuple(Hinge(hinge_name, axis, limits_deg) for hinge_name in hinge_names), 100, 5, 50, 0.01)


def test_spec_survives_copying_and_serialization_in_a_configclass(small_robot):
    @configclass
    class InnerCfg:
        robot: RobotSpec = small_robot

    @configclass
    class OuterCfg:
        inner: InnerCfg = InnerCfg()

    cfg = OuterCfg().copy()
    cfg.validate()
    settings = yaml.safe_load(yaml.dump(cfg.to_dict()))
    assert settings == {"inner": {"robot": {"name": "small29"}}}
    cfg.from_dict(settings)
    assert cfg.inner.robot is small_robot
    assert pickle.loads(pickle.dumps(small_robot)) == small_robot != replace(small_robot, rest_height=0.5)


def test_spec_is_immutable():
    with pytest.raises(FrozenInstanceError, match="rest_height"):
        HUMANOID.rest_height = 1.0
    HUMANOID.action_scale[:] = 0
    assert HUMANOID.action_scale.min() > 0


@pytest.mark.parametrize(
    ("make_invalid_value", "message"),
    [
        (lambda: replace(HUMANOID, links=HUMANOID.links[1:]), "must be the root"),
        (lambda: replace_link("torso", parent="head"), "parent='head' is not one of the links before it"),
        (lambda: replace_link("head", name="left_hand"), "'left_hand' is not a unique"),
        (lambda: replace_link("head", name="skull"), "has no link 'head'"),
        (lambda: replace_link("head", joint=make_joint("right", "right_nod")), "and of no other joint"),
        (lambda: replace_link("left_foot", shapes=(Shape("sphere", (0, 0, 0), 0.1),)), "needs a box"),
        (lambda: make_joint("a", "a1", "a2", "a3", "a4"), "has 4 hinges"),
        (lambda: make_joint("a", "a", axis=(1.0, 1.0, 0.0)), "not a unit vector"),
        (lambda: make_joint("a", "a", limits_deg=(10, 20)), "contains rest_angle"),
        (lambda: Shape("capsule", (0, 0, 0), 0.1), "a capsule also half_extents"),
    ],
)
def test_invalid_description_names_the_cause(make_invalid_value, message):
    with pytest.raises(ValueError, match=message):
        make_invalid_value()


def test_geometry_round_trips_through_json(small_robot):
    geometry = RobotGeometry.from_json(small_robot.geometry.to_json())
    assert geometry == small_robot.geometry
    expected_sides = [{"r": "right", "l": "left"}.get(name.split("_")[0], "center") for name in geometry.link_names]
    assert [link.side for link in geometry.links] == expected_sides


def test_forward_kinematics_matches_composed_rotations(robot, compute_expected_poses):
    poses = sample_poses(robot)
    link_pos, link_quat = compute_forward_kinematics(*poses, robot)
    expected_pos, expected_rotations = compute_expected_poses(robot, *poses)
    np.testing.assert_allclose(link_pos, expected_pos, atol=1e-12)
    np.testing.assert_allclose(link_quat, np.stack([r.as_quat() for r in expected_rotations], axis=1), atol=1e-12)


def test_hinge_axes_match_finite_differences(robot):
    root_pos, root_quat, joint_pos = sample_poses(robot)
    kinematics = compute_kinematics(root_pos, root_quat, joint_pos, robot)
    for index, link in enumerate(robot.hinge_link_indices):
        perturbed = compute_kinematics(root_pos, root_quat, joint_pos + 0.1 * np.eye(robot.joint_count)[index], robot)
        before, after = (Rotation.from_quat(result.link_quat[:, link]) for result in (kinematics, perturbed))
        np.testing.assert_allclose(kinematics.hinge_axes[:, index], (after * before.inv()).as_rotvec() / 0.1, atol=1e-9)


def test_mirrored_joint_positions_reflect_every_link(robot):
    root_pos, root_quat, joint_pos = sample_poses(robot)
    position_signs, quat_signs = np.array([1, -1, 1]), np.array([-1, 1, -1, 1])
    link_pos, link_quat = compute_forward_kinematics(root_pos, root_quat, joint_pos, robot)
    mirrored_pose = (root_pos * position_signs, root_quat * quat_signs, joint_pos @ compute_joint_mirror(robot).T)
    mirrored_pos, mirrored_quat = compute_forward_kinematics(*mirrored_pose, robot)
    np.testing.assert_allclose(mirrored_pos, compute_link_mirror(robot) @ link_pos * position_signs, atol=1e-12)
    np.testing.assert_allclose(mirrored_quat, compute_link_mirror(robot) @ link_quat * quat_signs, atol=1e-12)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"offset": (0.0, 0.0, -0.3)}, "link 'right_lower_arm' has 0 mirror images"),
        ({"joint": make_joint("left_elbow", "left_elbow", limits_deg=(-90, 0))}, "limits of 'right_elbow'"),
        ({"joint": make_joint("left_elbow", "left_elbow", axis=(1.0, 0.0, 0.0))}, "axis or limits of 'right_elbow'"),
    ],
)
def test_asymmetric_robot_has_no_mirror(changes, message):
    with pytest.raises(InputError, match=f"{message}.*agent.algorithm.mirror=False"):
        compute_joint_mirror(replace_link("left_lower_arm", **changes))


def test_mirrored_accepts_matrices_and_functions_of_the_robot(small_robot):
    @mirror.mirrored(np.diag([1.0, -1.0]), compute_joint_mirror)
    def observe(env): ...

    for robot in (HUMANOID, small_robot):
        matrix = mirror.get_term_mirror(observe, robot)
        np.testing.assert_array_equal(matrix[:2], np.diag([1.0, -1.0]) @ np.eye(2, 2 + robot.joint_count))
        np.testing.assert_array_equal(matrix[2:, 2:], compute_joint_mirror(robot))
    assert mirror.get_term_mirror(lambda env: None, HUMANOID) is None
