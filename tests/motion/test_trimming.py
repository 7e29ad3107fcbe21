"""Removal of a leading calibration pose, and ``motion import --frames``."""

from pathlib import Path

import numpy as np
import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.motion.clip import load_clip
from humanoid_horizon.motion.retargeting.importer import import_motion
from humanoid_horizon.robot.body import JOINT_NAMES

from .synthetic_motion import (
    CARRY,
    FLOOR_REACH,
    STAND,
    Motion,
    interpolate_keyframes,
    make_posture_sequence,
    make_walk,
    write_bvh,
)

CASES = Path(__file__).with_name("cases")
SHOULDER_ROLL_INDICES = [JOINT_NAMES.index(f"{side}_shoulder_roll") for side in ("left", "right")]


def prepend_pose(motion, roll, hold_seconds, blend_seconds):
    """Return ``motion`` after a standing pose with the arms abducted by ``roll``, and a blend from that pose."""
    time = np.arange(round((hold_seconds + blend_seconds) * motion.fps)) / motion.fps
    weight = interpolate_keyframes(time, [(hold_seconds, 0), (hold_seconds + blend_seconds, 1)])[:, None]
    pose = np.zeros(len(JOINT_NAMES))
    pose[SHOULDER_ROLL_INDICES] = roll, -roll
    root_pos, root_quat = (np.pad(x, ((len(time), 0), (0, 0)), "edge") for x in (motion.root_pos, motion.root_quat))
    joint_pos = np.vstack([(1 - weight) * pose + weight * motion.joint_pos[0], motion.joint_pos])
    return Motion(motion.fps, root_pos, root_quat, joint_pos)


def import_with_options(source, *options):
    return main(["motion", "import", str(source), "--out", str(source.parent / "out"), "--no-filmstrip", *options])


def test_blended_t_pose_is_dropped():
    clip = import_motion(CASES / "blended_t_pose.bvh").clip
    assert clip.frame_count == 4
    assert np.degrees(np.abs(clip.joint_pos)).max() < 3


@pytest.mark.parametrize(("fps", "hold_seconds", "blend_seconds"), [(30, 0, 0.2), (120, 1, 0.8), (60, 0.5, 0.02)])
def test_clip_starts_after_the_transition_from_a_t_pose(tmp_path, capsys, fps, hold_seconds, blend_seconds):
    motion = prepend_pose(make_walk(fps, seconds=1), np.pi / 2, hold_seconds, blend_seconds)
    assert import_with_options(write_bvh(tmp_path / "walk.bvh", motion)) == 0
    clip = load_clip(tmp_path / "out" / "walk.npz")
    assert clip.frame_count == pytest.approx(31, abs=2)
    assert np.abs(clip.joint_pos[:, SHOULDER_ROLL_INDICES]).max() < 0.25
    assert "calibration pose dropped" in capsys.readouterr().out


def test_walk_with_outstretched_arms_is_kept(tmp_path):
    motion = make_walk(swing=0)
    motion.joint_pos[:, [index for index, name in enumerate(JOINT_NAMES) if "shoulder" in name or "elbow" in name]] = 0
    motion.joint_pos[:, SHOULDER_ROLL_INDICES] = np.outer(
        interpolate_keyframes(np.arange(91), [(70, 1.45), (85, 0.2)]), [1, -1]
    )
    assert import_motion(write_bvh(tmp_path / "balance.bvh", motion)).clip.frame_count == 91


def test_frames_option_keeps_the_untrimmed_frame_numbers(tmp_path, capsys):
    source = write_bvh(tmp_path / "lift.bvh", make_posture_sequence(STAND, FLOOR_REACH, CARRY, CARRY))
    full_clip = import_motion(source).clip
    assert import_with_options(source, "--frames", "20:45") == 0
    clip = load_clip(tmp_path / "out" / "lift.npz")
    assert clip.joint_pos == pytest.approx(full_clip.joint_pos[20:46], abs=0.03)
    assert np.array_equal(clip.object_held, full_clip.object_held[20:46])
    assert f"object held {full_clip.object_held.argmax()}-45" in capsys.readouterr().out

    assert import_with_options(source, "--frames", "80:", "--held", "70-83") == 0
    assert load_clip(tmp_path / "out" / "lift.npz").object_held.tolist() == [True] * 4 + [False] * 7

    assert import_with_options(tmp_path / "out" / "lift.npz", "--frames", ":4") == 0
    assert load_clip(tmp_path / "out" / "out" / "lift.npz").object_held.tolist() == [True] * 4 + [False]


def test_invalid_frame_range_is_rejected(tmp_path, capsys):
    source = write_bvh(tmp_path / "walk.bvh", make_walk(seconds=1))
    assert import_with_options(source, "--frames", "30:99") == 2
    assert "--frames selects 1 of the frames 0:30" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        import_with_options(source, "--frames", "9:2")
    assert "'9:2' is not FIRST:LAST" in capsys.readouterr().err
