"""AMP features, style metrics and retargeting for robots other than the humanoid."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.amp_features import (
    ReferenceMotions,
    compute_amp_features,
    compute_amp_layout,
    compute_clip_features,
    get_frame_size,
)
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.retargeting.importer import ImportOptions, import_motion
from humanoid_horizon.motion.soles import compute_robot_sole_corners
from humanoid_horizon.motion.style_metrics import measure_style
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import Hinge, Joint

from .synthetic_motion import CARRY, FLOOR_REACH, STAND, make_posture_sequence, make_walk, write_bvh

SCALE, WRIST_REST_ANGLE = 0.7, 0.2


def modify_link(robot, name, /, **changes):
    return replace(robot, links=tuple(replace(link, **changes) if link.name == name else link for link in robot.links))


def scale_link(link):
    def scale_vector(vector):
        return tuple(SCALE * value for value in vector)

    shapes = tuple(
        replace(shape, center=scale_vector(shape.center), half_extents=scale_vector(shape.half_extents))
        for shape in link.shapes
    )
    return replace(link, offset=scale_vector(link.offset), shapes=shapes)


@pytest.fixture(scope="module")
def wrist_robot():
    """A scaled humanoid with a right wrist hinge, whose legs precede its arms in the link order."""
    trunk, arms, legs = HUMANOID.links[:3], HUMANOID.links[3:9], HUMANOID.links[9:]
    robot = replace(HUMANOID, name="wrist29", links=tuple(map(scale_link, trunk + legs + arms)))
    hinge = Hinge("right_wrist", (1.0, 0.0, 0.0), (-60, 60), rest_angle=WRIST_REST_ANGLE)
    return modify_link(robot, "right_hand", joint=Joint("right_wrist", (hinge,), 50, 3, 20, 0.01))


def make_translating_clip(robot, root_speed, joint_speeds):
    """Return 12 frames at constant velocities, with a held object 0.4 m ahead of the root. Frame 0 is the rest pose."""
    time = np.arange(12)[:, None] / 30
    root_pos = time * [root_speed, 0, 0] + [0, 0, SCALE * HUMANOID.rest_height]
    root_quat, joint_pos = np.tile([0, 0, 0, 1.0], (12, 1)), robot.rest_pose + time * joint_speeds
    return Clip("translating", 30, root_pos, root_quat, joint_pos, root_pos + [0.4, 0, 0.1], np.ones(12, bool), robot)


def test_humanoid_layout_is_that_of_stored_discriminators():
    assert [columns.start for columns in compute_amp_layout(HUMANOID).values()] == [0, 1, 7, 10, 13, 85, 113, 128]
    assert get_frame_size(HUMANOID) == 131


def test_each_feature_is_in_its_field(wrist_robot):
    joint_speeds = np.linspace(0.1, 0.5, 29)
    clip = make_translating_clip(wrist_robot, 0.3, joint_speeds)
    features = compute_clip_features(clip)[0].numpy()
    fields = {name: features[columns] for name, columns in compute_amp_layout(wrist_robot).items()}
    assert len(features) == 131 + 6 + 1
    assert ReferenceMotions([clip], "cpu").sample(2).shape == (2, 10, len(features))

    key_link_pos = clip.compute_link_poses()[0][0, wrist_robot.get_link_indices(wrist_robot.roles.key_links)]
    expected_fields = {
        "root_height": [SCALE * HUMANOID.rest_height],
        "root_rotation": [1, 0, 0, 0, 0, 1],
        "root_linear_velocity": [0.3, 0, 0],
        "root_angular_velocity": [0, 0, 0],
        "joint_velocities": joint_speeds,
        "key_link_positions": (key_link_pos - clip.root_pos[0]).ravel(),
        "object_position": [0.4, 0, 0],
    }
    for name, expected in expected_fields.items():
        assert fields[name] == pytest.approx(expected, abs=1e-6), name
    wrist_index = [joint.name for joint in wrist_robot.joints].index("right_wrist")
    expected_rotation = [1, 0, 0, 0, -np.sin(WRIST_REST_ANGLE), np.cos(WRIST_REST_ANGLE)]
    assert fields["joint_rotations"].reshape(-1, 6)[wrist_index] == pytest.approx(expected_rotation, abs=1e-6)


def test_state_of_another_robot_is_rejected(wrist_robot):
    state = [torch.zeros(1, *shape) for shape in ((15, 7), (6,), (28,), (3,))]
    with pytest.raises(ValueError, match="28 joints.*'wrist29' has 15 and 29"):
        compute_amp_features(*state, torch.zeros(1, dtype=torch.bool), wrist_robot)


def test_style_metrics_use_the_feet_and_the_features_of_the_robot(wrist_robot):
    sliding, stationary = (make_translating_clip(wrist_robot, speed, np.zeros(29)) for speed in (0.3, 0.0))
    metrics = measure_style([sliding], [stationary])
    assert metrics.foot_sliding == pytest.approx(0.3)
    assert metrics.distance == pytest.approx(0.3 / 0.03 / 135**0.5, rel=1e-3)


@pytest.mark.parametrize(
    "motion", [make_walk(), make_posture_sequence(STAND, FLOOR_REACH, CARRY, CARRY)], ids=["walk", "pick up"]
)
def test_retargeting_scales_the_motion_and_keeps_the_extra_hinge_at_rest(tmp_path, wrist_robot, motion):
    path = write_bvh(tmp_path / "motion.bvh", motion)
    expected = import_motion(path).clip
    clip, error, *_ = import_motion(path, ImportOptions(robot=wrist_robot))
    assert clip.robot == wrist_robot
    assert error.hands < 0.01 and error.feet < 0.01
    shared_hinges = [wrist_robot.joint_names.index(name) for name in HUMANOID.joint_names]
    assert clip.joint_pos[:, shared_hinges] == pytest.approx(expected.joint_pos, abs=0.05)
    assert clip.joint_pos[:, wrist_robot.joint_names.index("right_wrist")] == pytest.approx(WRIST_REST_ANGLE)
    assert clip.root_pos == pytest.approx(SCALE * expected.root_pos, abs=0.01)
    assert clip.object_pos == pytest.approx(SCALE * expected.object_pos, abs=0.01)
    assert np.array_equal(clip.object_held, expected.object_held)
    sole_height = compute_robot_sole_corners(*clip.compute_link_poses(), wrist_robot)[..., 2].min(axis=(1, 2))
    assert sole_height.min() > -1e-6 and sole_height.max() < 0.01


HIP = HUMANOID.get_link("left_thigh").joint


@pytest.mark.parametrize(
    ("link_name", "changes", "cause"),
    [
        ("head", {"joint": None}, r"'head'.*hinge axes \[\]"),
        ("left_thigh", {"joint": replace(HIP, hinges=HIP.hinges[::-1])}, "'left_thigh'.*hinge axes.*in that order"),
        ("left_upper_arm", {"parent": "head"}, "'left_upper_arm'.*parent 'head'; expected 'torso'"),
        ("left_hand", {"offset": (0.26, 0.0, 0.0)}, "'left_hand'.*along -z"),
    ],
)
def test_retargeting_rejects_another_kinematic_structure(tmp_path, link_name, changes, cause):
    robot = modify_link(replace(HUMANOID, name="variant"), link_name, **changes)
    with pytest.raises(InputError, match=f"Cannot retarget.*'variant'.*{cause}"):
        import_motion(write_bvh(tmp_path / "walk.bvh", make_walk(seconds=0.3)), ImportOptions(robot=robot))
