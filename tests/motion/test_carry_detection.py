"""Detection of the frames in which an object is held, and inference of its position."""

from pathlib import Path

import numpy as np
import pytest

from humanoid_horizon.motion.filters import find_true_spans
from humanoid_horizon.motion.retargeting.bvh import read_bvh
from humanoid_horizon.motion.retargeting.calibration import convert_bvh
from humanoid_horizon.motion.retargeting.grasp_detection import detect_held_frames
from humanoid_horizon.motion.retargeting.importer import import_motion
from humanoid_horizon.motion.retargeting.target_robot import TargetRobot
from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES

from .synthetic_motion import (
    CARRY,
    FLOOR_REACH,
    STAND,
    TABLE_REACH,
    Posture,
    make_posture_sequence,
    make_walk,
    write_bvh,
)

CASES = Path(__file__).with_name("cases")
CMU = Path(__file__).parents[3] / "shared" / "data" / "mocap" / "cmu_bvh"
GUARD = Posture(0.87, 0.1, -0.5, -2.1)
SQUAT = Posture(0.5, 0.3, -1.8, -0.1)


def detect_spans(path):
    """Return the first and the last frame of each carry."""
    return [(span.start, span.stop - 1) for span in find_true_spans(import_motion(path).clip.object_held)]


def make_jog(swing_degrees, elbow_degrees, seconds=2):
    """Return a gait with flexed elbows, and arms that swing in opposition with the given amplitude."""
    motion = make_walk(seconds=seconds)
    swing = np.radians(swing_degrees) * np.sin(2 * np.pi * 1.4 * np.arange(30 * seconds + 1) / 30)
    for side, sign in (("left", 1), ("right", -1)):
        motion.joint_pos[:, JOINT_NAMES.index(f"{side}_shoulder_pitch")] = 0.1 + sign * swing
        motion.joint_pos[:, JOINT_NAMES.index(f"{side}_elbow")] = -np.radians(elbow_degrees)
    return motion


@pytest.mark.parametrize(
    ("postures", "expected_seconds"),
    [
        ((STAND, FLOOR_REACH, CARRY, CARRY), [1, 3]),
        ((CARRY, CARRY, FLOOR_REACH, STAND), [0, 2]),
        ((CARRY, CARRY), [0, 1]),
        ((STAND, TABLE_REACH, CARRY, CARRY, FLOOR_REACH, STAND), [1, 4]),
        ((STAND, FLOOR_REACH, CARRY, CARRY, FLOOR_REACH, STAND, STAND, FLOOR_REACH, CARRY, CARRY), [1, 4, 7, 9]),
        ((STAND, FLOOR_REACH, FLOOR_REACH, STAND), []),
        ((STAND, STAND), []),
    ],
    ids=["pick up", "put down", "hold", "table to floor", "two objects", "crouch", "stand"],
)
def test_object_is_held_from_grasp_to_release(tmp_path, postures, expected_seconds):
    spans = detect_spans(write_bvh(tmp_path / "carry_box.bvh", make_posture_sequence(*postures)))
    assert [frame / 30 for span in spans for frame in span] == pytest.approx(expected_seconds, abs=0.15)


def test_varying_hand_distance_excludes_a_carry(tmp_path):
    clapping_angles = {"left_shoulder_twist": [0.5, -0.3] * 3, "right_shoulder_twist": [-0.5, 0.3] * 3}
    motion = make_posture_sequence(*[CARRY] * 6, fps=15, extra_angles=clapping_angles)
    motion.fps = 30
    assert detect_spans(write_bvh(tmp_path / "carry_box.bvh", motion)) == []


def test_object_is_stationary_until_the_grasp_and_then_follows_the_hands(tmp_path):
    motion = make_posture_sequence(STAND, FLOOR_REACH, CARRY, CARRY)
    clip = import_motion(write_bvh(tmp_path / "carry_box.bvh", motion)).clip
    hand_midpoint = motion.compute_link_poses()[0][:, HUMANOID.get_link_indices(HUMANOID.roles.hands)].mean(axis=1)
    assert np.linalg.norm(clip.object_pos - hand_midpoint, axis=1)[clip.object_held] == pytest.approx(0.12, abs=0.02)
    assert np.ptp(clip.object_pos[:28], axis=0).max() == 0
    assert clip.object_pos[0, 2] < 0.35 and clip.object_pos[-1, 2] > 0.9
    assert np.linalg.norm(np.diff(clip.object_pos, axis=0), axis=1).max() < 0.06


def test_jog_with_empty_hands_has_no_carry():
    assert detect_spans(CASES / "jog_empty_hands.bvh") == []


@pytest.mark.parametrize(("swing_degrees", "elbow_degrees"), [(5, 90), (8, 65), (12, 110), (18, 80)])
def test_counter_swing_excludes_a_carry(tmp_path, swing_degrees, elbow_degrees):
    assert detect_spans(write_bvh(tmp_path / "jog.bvh", make_jog(swing_degrees, elbow_degrees))) == []


def test_pauses_in_the_counter_swing_are_not_a_carry(tmp_path):
    motion = make_jog(0, 90, seconds=5)
    motion.joint_pos[53:97] = make_jog(15, 90, seconds=5).joint_pos[53:97]
    assert detect_spans(write_bvh(tmp_path / "jog.bvh", motion)) == []


def test_same_gait_without_counter_swing_is_a_carry(tmp_path):
    assert detect_spans(write_bvh(tmp_path / "carry.bvh", make_jog(0, 90))) == [(0, 60)]


@pytest.mark.parametrize(
    "postures",
    [(GUARD, GUARD), (STAND, CARRY, CARRY, STAND), (STAND, SQUAT, SQUAT, STAND)],
    ids=["boxing guard", "gesture", "squat with arms forward"],
)
def test_stationary_empty_hands_have_no_carry(tmp_path, postures):
    assert detect_spans(write_bvh(tmp_path / "pose.bvh", make_posture_sequence(*postures))) == []


def test_low_guard_between_punches_has_no_carry(tmp_path):
    motion = make_posture_sequence(*[CARRY] * 6)
    punch = np.exp(-(((np.arange(151)[:, None] - [45, 105]) / 3) ** 2)).sum(axis=1)
    motion.joint_pos[:, JOINT_NAMES.index("left_shoulder_pitch")] -= 1.4 * punch
    motion.joint_pos[:, JOINT_NAMES.index("left_elbow")] += 1.2 * punch
    assert detect_spans(write_bvh(tmp_path / "boxing.bvh", motion)) == []


# Model-labelled from plots of the wrist trajectories: frames in which both hands clearly hold the object, and frames
# outside of which they clearly do not. Subject 69 takes the object with one hand before adding the other.
CMU_CARRIES = {
    "111_36": ((0, 366), (0, 366)),
    "113_26": ((10, 328), (0, 328)),
    "115_06": ((28, 57), (20, 64)),
    "115_07": ((34, 65), (26, 72)),
    "115_08": ((36, 78), (28, 86)),
    "115_09": ((35, 68), (27, 76)),
    "143_11": ((68, 125), (60, 133)),
    "143_13": ((38, 104), (30, 112)),
    "69_68": ((115, 142), (85, 170)),
    "69_69": ((112, 200), (80, 200)),
    "69_70": ((125, 188), (85, 220)),
    "69_71": ((142, 250), (112, 278)),
    "69_72": ((122, 205), (100, 225)),
    "69_73": ((127, 190), (105, 210)),
    "69_74": ((110, 160), (90, 185)),
    "69_75": ((122, 182), (88, 212)),
}


@pytest.mark.skipif(not CMU.is_dir(), reason="needs the CMU clips")
@pytest.mark.parametrize("name", CMU_CARRIES)
def test_cmu_carry_is_one_complete_span(name):
    (inner_first, inner_last), (outer_first, outer_last) = CMU_CARRIES[name]
    ((first, last),) = detect_spans(CMU / "carrying" / f"{name}.bvh")
    assert outer_first <= first <= inner_first and inner_last <= last <= outer_last


@pytest.mark.skipif(not CMU.is_dir(), reason="needs the CMU clips")
@pytest.mark.slow
def test_cmu_locomotion_has_no_carry():
    # Retargeting takes most of the time of an import, and detection does not depend on it.
    paths = sorted((CMU / "locomotion").glob("*.bvh"))
    assert len(paths) == 29
    for path in paths:
        assert not detect_held_frames(convert_bvh(read_bvh(path), {}, None), TargetRobot(HUMANOID)).any(), path.name
