"""An import reproduces the synthetic motion that was written to the file."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.retargeting.bvh import read_bvh
from humanoid_horizon.motion.retargeting.importer import ImportOptions, import_motion
from humanoid_horizon.motion.soles import compute_robot_sole_corners
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES

from .synthetic_motion import (
    SKELETONS,
    SPINE,
    STAND,
    make_amp_arrays,
    make_posture_sequence,
    make_skeleton,
    make_walk,
    write_bvh,
)

ACCAD = Path(__file__).parents[3] / "shared" / "data" / "mocap" / "accad"
HANDS, FEET = HUMANOID.get_link_indices(HUMANOID.roles.hands), HUMANOID.get_link_indices(HUMANOID.roles.feet)
LOWER_LIMITS, UPPER_LIMITS = HUMANOID.joint_lower_limits, HUMANOID.joint_upper_limits
RIGHT_CONTACT_FRAMES = slice(33, 46)
"""In ``make_walk``, the right foot is in contact from 1.0 s to 1.6 s."""


def assert_reproduces(clip, motion):
    assert clip.fps == 30
    assert np.abs(clip.compute_link_poses()[0] - motion.compute_link_poses()[0])[:, HANDS + FEET].max() < 0.015
    assert np.degrees(np.abs(clip.joint_pos - motion.joint_pos).mean(axis=0)).max() < 4
    assert not clip.object_held.any()


def assert_plausible(clip, max_joint_speed):
    height = compute_robot_sole_corners(*clip.compute_link_poses(), clip.robot)[..., 2].min(axis=(1, 2))
    assert height.min() > -1e-6 and np.median(height) < 0.03
    assert np.all((clip.joint_pos >= LOWER_LIMITS) & (clip.joint_pos <= UPPER_LIMITS))
    assert np.abs(np.diff(clip.joint_pos, axis=0)).max() * clip.fps < max_joint_speed


@pytest.mark.parametrize("skeleton", SKELETONS)
def test_walk_is_reproduced_from_each_skeleton(tmp_path, skeleton):
    clip, error, *_ = import_motion(write_bvh(tmp_path / "walk.bvh", make_walk(), skeleton))
    assert_reproduces(clip, make_walk())
    assert error.hands < 0.01 and error.feet < 0.01


@pytest.mark.parametrize("seed", range(16))
def test_result_is_invariant_to_rate_unit_rotation_order_and_rest_pose(tmp_path, seed):
    rng = np.random.default_rng(seed)
    gait = dict(stride=rng.uniform(0.3, 0.7), heading=rng.uniform(-np.pi, np.pi), swing=rng.uniform(0, 0.4))
    path = write_bvh(
        tmp_path / "walk.bvh",
        make_walk(fps=rng.choice([24, 25, 50, 60, 100, 120]), **gait),
        rng.choice(list(SKELETONS)),
        get_axes=lambda link: Rotation.random(rng=rng),
        order="".join(rng.permutation(list("XYZ"))),
        scale=10 ** rng.uniform(-1, 3),
        up_axis=rng.choice(["y", "z"]),
        position_channels=rng.random() < 0.5,
    )
    assert_reproduces(import_motion(path).clip, make_walk(**gait | {"heading": 0}))


@pytest.mark.parametrize("seed", range(8))
def test_feet_are_planted_despite_proportions_noise_and_floor_slope(tmp_path, seed):
    rng = np.random.default_rng(seed)
    motion = make_walk(fps=120)
    motion.joint_pos += rng.normal(0, 0.005, motion.joint_pos.shape)
    motion.root_pos[:, 2] += rng.uniform(-1, 1) + 0.02 * motion.root_pos[:, 0]
    arm, leg = rng.uniform(0.9, 1.1, 2)
    bone_scales = {"ForeArm": arm, "Hand": arm, "Leg": leg, "Foot": leg, "Spine2": rng.uniform(0.7, 1.3)}
    path = write_bvh(tmp_path / "walk.bvh", motion, bone_scales=bone_scales)
    clip, error, *_ = import_motion(path)
    assert_plausible(clip, max_joint_speed=7)
    assert error.hands < 0.05 and error.feet < 0.05
    right_sole = compute_robot_sole_corners(*clip.compute_link_poses(), clip.robot)[RIGHT_CONTACT_FRAMES, 0]
    assert right_sole[..., 2].max() < 0.006
    assert np.ptp(right_sole, axis=0).max() < 0.01


@pytest.mark.parametrize("seed", range(8))
def test_angles_beyond_the_joint_limits_are_clipped(tmp_path, seed):
    rng = np.random.default_rng(seed)
    hinge_indices = [index for index, name in enumerate(JOINT_NAMES) if "shoulder" in name or "neck" in name]
    extra_angles = {
        JOINT_NAMES[index]: [0, *rng.uniform(LOWER_LIMITS[index] - 0.5, UPPER_LIMITS[index] + 0.5, 3)]
        for index in hinge_indices
    }
    motion = make_posture_sequence(*[STAND] * 4, extra_angles=extra_angles)
    clip = import_motion(write_bvh(tmp_path / "extreme.bvh", motion)).clip
    assert_plausible(clip, max_joint_speed=25)


def test_shoulder_speed_is_bounded_through_gimbal_lock(tmp_path):
    extra_angles = {"left_shoulder_roll": [0, 1.7, 1.7, 0], "right_shoulder_roll": [0, -1.57, -1.57, 0]}
    motion = make_posture_sequence(*[STAND] * 4, extra_angles=extra_angles)
    clip, error, *_ = import_motion(write_bvh(tmp_path / "t.bvh", motion))
    assert_plausible(clip, max_joint_speed=5)
    assert error.hands < 0.05


def test_foot_sliding_is_removed(tmp_path):
    motion = make_walk()
    motion.root_pos *= [1.15, 1, 1]  # The feet slide forward at 9 cm/s.
    clip, error, *_ = import_motion(write_bvh(tmp_path / "sliding.bvh", motion))
    assert np.ptp(clip.compute_link_poses()[0][RIGHT_CONTACT_FRAMES, FEET[0], 0]) < 0.008
    assert error.feet > 0.005


def test_reported_hand_error_equals_the_distance_to_unreachable_wrists(tmp_path):
    path = write_bvh(tmp_path / "long_arms.bvh", make_posture_sequence(STAND, STAND), bone_scales={"Hand": 2})
    clip, error, *_ = import_motion(path)
    pos, quat = make_posture_sequence(STAND, STAND).compute_link_poses()
    wrist = pos[:, HANDS[0]] + Rotation.from_quat(quat[:, HANDS[0]]).apply([0, 0, -0.26])
    expected_error = np.linalg.norm(clip.compute_link_poses()[0][:, HANDS[0]] - wrist, axis=1).mean()
    assert error.hands == pytest.approx(expected_error, abs=0.005)
    assert error.hands > 0.1


def test_leading_t_pose_is_dropped(tmp_path):
    motion = make_walk(fps=120)
    for name in ("root_pos", "root_quat", "joint_pos"):
        setattr(motion, name, np.insert(getattr(motion, name), 0, getattr(motion, name)[0], axis=0))
    motion.joint_pos[0] = 0
    motion.joint_pos[0, JOINT_NAMES.index("left_shoulder_roll")] = np.pi / 2
    assert_reproduces(import_motion(write_bvh(tmp_path / "cmu.bvh", motion, "cmu")).clip, make_walk())


def test_walk_is_reproduced_without_toe_joints(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", make_walk(), root=make_skeleton(SPINE, toe=""))
    assert_reproduces(import_motion(path).clip, make_walk())


def test_x_up_requires_an_explicit_up_axis(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", make_walk(), up_axis="x")
    with pytest.raises(InputError, match="--up"):
        import_motion(path)
    assert_reproduces(import_motion(path, ImportOptions(up_axis="x")).clip, make_walk())


def test_channels_apply_in_the_order_of_the_file(tmp_path):
    (tmp_path / "a.bvh").write_text(
        "HIERARCHY ROOT a { OFFSET 9 9 9 CHANNELS 5 Xposition Yposition Zposition Zrotation Xrotation\n"
        "End Site { OFFSET 0 1 0 } } MOTION\nFrames: 2\nFrame Time: .1\n1 2 3 90 0\n1 2 3 90 90\n"
    )
    end_site_pos, _ = read_bvh(tmp_path / "a.bvh").compute_world_poses([1])[1]
    assert end_site_pos == pytest.approx(np.array([[0, 2, 3], [1, 2, 4]]))


def test_isaac_lab_bodies_are_matched_by_name(tmp_path):
    arrays = make_amp_arrays(make_walk(fps=60, heading=1.0))
    arrays |= {key: np.flip(arrays[key], axis=-1 if key == "body_names" else 1) for key in arrays if key != "fps"}
    np.savez(tmp_path / "walk.npz", **arrays)
    assert_reproduces(import_motion(tmp_path / "walk.npz").clip, make_walk())


def test_isaac_lab_walk_moves_forward_without_an_object():
    (clip,) = load_clips(["isaaclab-walk"])
    assert_plausible(clip, max_joint_speed=12)
    velocity = Rotation.from_quat(clip.root_quat[1:]).inv().apply(np.diff(clip.root_pos, axis=0) * clip.fps)
    assert 0.8 < velocity[:, 0].mean() < 1.6
    assert not clip.object_held.any()


@pytest.mark.skipif(not ACCAD.is_dir(), reason="needs the ACCAD clips")
@pytest.mark.slow
def test_accad_clips_have_small_errors_and_the_expected_carries():
    # From the frames at which the hands are lowest, according to the data set's notes.
    expected_spans = {"A5": (59, 141), "A6": (0, 148), "B19": (155, 275), "B20": (0, 170), "B21": (0, 67)}
    expected_spans |= {"C21": (26, 58), "C22": (0, 35), "C23": (0, 55)}
    files = sorted(ACCAD.glob("*.bvh"))
    assert len(files) == 34
    for file in files:
        clip, error, *_ = import_motion(file)
        take_id = file.stem.split("_")[1]
        assert error.hands < 0.05 and error.feet < 0.05, take_id
        assert_plausible(clip, max_joint_speed=18 if take_id.startswith("C") else 10)
        edges = np.flatnonzero(np.diff(clip.object_held, prepend=False, append=False))
        assert tuple(edges) == pytest.approx(expected_spans.get(take_id, ()), abs=3), take_id
