"""Kneeling and sitting postures are imported, and the error for a rejected file names the actual cause."""

import re
from pathlib import Path

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.retargeting.importer import import_motion
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.robot.body import JOINT_NAMES

from .synthetic_motion import SKELETONS, STAND, format_bvh, make_posture_sequence, make_walk, write_bvh

CASES = Path(__file__).with_name("cases")


def get_degrees(clip, part):
    return np.degrees(clip.joint_pos[:, [JOINT_NAMES.index(f"{side}_{part}") for side in ("left", "right")]])


def swap_sides(text, parts):
    return re.sub(f"(Left|Right)(?={parts})", lambda match: "Left" if match[0] == "Right" else "Right", text)


def test_kneeling_posture_is_reproduced():
    clip, error, *_ = import_motion(CASES / "kneeling.bvh")
    assert get_degrees(clip, "knee") == pytest.approx(90, abs=3)
    assert get_degrees(clip, "ankle_pitch") == pytest.approx(45, abs=3)
    assert 0.45 < clip.root_pos[0, 2] < 0.52
    assert error.feet < 0.02


@pytest.mark.parametrize("heading", [0, np.pi])
def test_sitting_on_the_floor_keeps_the_up_axis(tmp_path, heading):
    motion = make_posture_sequence(STAND, STAND, fps=5)
    motion.joint_pos[:] = [-1.5 * name.endswith("hip_pitch") for name in JOINT_NAMES]
    motion.root_pos[:, 2], motion.root_quat[:] = 0.1, [0, 0, np.sin(heading / 2), np.cos(heading / 2)]
    clip = import_motion(write_bvh(tmp_path / "sit.bvh", motion)).clip
    assert clip.root_pos[:, 2].max() < 0.2
    assert get_degrees(clip, "hip_pitch") == pytest.approx(-86, abs=8)


@pytest.mark.parametrize(
    ("parts", "joints"),
    [
        ("Shoulder|Arm|ForeArm|Hand", r"left_shoulder \(LeftArm\) is"),
        ("UpLeg|Leg|Foot|Toe", r"left_hip \(LeftUpLeg\) is"),
        ("", r"left_hip \(LeftUpLeg\) and left_shoulder \(LeftArm\) are"),
    ],
)
def test_error_for_swapped_sides_names_the_limbs(tmp_path, parts, joints):
    (tmp_path / "walk.bvh").write_text(swap_sides(format_bvh(make_walk(seconds=1), **SKELETONS["lafan1"]), parts))
    with pytest.raises(InputError, match=f"left and right are swapped: {joints}"):
        import_motion(tmp_path / "walk.bvh")


def test_swapped_sides_are_detected_in_kneeling(tmp_path):
    (tmp_path / "kneeling.bvh").write_text(swap_sides((CASES / "kneeling.bvh").read_text(), ""))
    with pytest.raises(InputError, match="left and right are swapped"):
        import_motion(tmp_path / "kneeling.bvh")


@pytest.mark.parametrize("with_pickled_metadata", [False, True])
def test_error_identifies_an_amass_file(tmp_path, with_pickled_metadata):
    with np.load(CASES / "amass_keys.npz") as arrays:
        np.savez(tmp_path / "take.npz", **arrays, **({"markers_meta": {}} if with_pickled_metadata else {}))
    with pytest.raises(InputError, match="take.npz.*AMASS.*Blender.*BVH"):
        load_clips([str(tmp_path)])


@pytest.mark.parametrize("name", ["take.bvh", "take.npz"])
def test_error_identifies_a_git_lfs_pointer(tmp_path, name):
    (tmp_path / name).write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n")
    with pytest.raises(InputError, match=f"{name}.*Git LFS"):
        load_clips([str(tmp_path)])


def test_error_identifies_an_unreadable_file(tmp_path):
    (tmp_path / "take.bvh").symlink_to("missing.bvh")
    with pytest.raises(InputError, match="take.bvh: cannot be read: No such file"):
        load_clips([str(tmp_path)])
