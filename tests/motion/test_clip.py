"""The clip file format, and the resolution of motion sources. ``tests/formats`` opens clips of released versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.clip import Clip, load_clip, resample_clip, save_clip
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.robot.body import HUMANOID, JOINT_NAMES

from .synthetic_motion import make_amp_arrays, make_walk, write_bvh


def make_linear_clip(fps):
    """Return half a second in which every coordinate changes at a constant rate."""
    time = np.arange(fps // 2 + 1)[:, None] / fps
    root_quat = Rotation.from_euler("z", 3 + time).as_quat(canonical=True)
    joint_pos = time * np.arange(28) / 28
    return Clip("rampe é", fps, time * [1, 2, 3], root_quat, joint_pos, time * [3, 2, 1], time[:, 0] > 0.249)


def assert_clips_equal(actual, expected):
    assert (actual.name, actual.fps, actual.frame_count) == (expected.name, expected.fps, expected.frame_count)
    assert actual.robot == expected.robot
    for key in ("root_pos", "joint_pos", "object_pos"):
        assert getattr(actual, key) == pytest.approx(getattr(expected, key), abs=1e-6)
    assert np.abs(np.vecdot(actual.root_quat, expected.root_quat)) == pytest.approx(1, abs=1e-6)
    assert actual.object_held.dtype == bool and np.array_equal(actual.object_held, expected.object_held)


def override_arrays(path, overrides):
    """Replace arrays in the file at ``path``. A value of None removes the key."""
    with np.load(path) as archive:
        arrays = {**archive, **overrides}
    np.savez(path, **{key: value for key, value in arrays.items() if value is not None})


@pytest.fixture
def clip_path(tmp_path):
    save_clip(make_linear_clip(10), tmp_path / "clip.npz")
    return tmp_path / "clip.npz"


def test_saved_clip_loads_unchanged(clip_path):
    assert_clips_equal(load_clip(clip_path), make_linear_clip(10))
    assert list(clip_path.parent.iterdir()) == [clip_path]


@pytest.mark.parametrize("fps", [10, 50, 120])
def test_resampling_preserves_linear_motion(fps):
    clip = resample_clip(make_linear_clip(fps), 30)
    assert_clips_equal(clip, make_linear_clip(30))
    assert clip.duration == 0.5


def test_clip_loads_only_for_the_robot_that_it_names(clip_path):
    robot = replace(HUMANOID, name="variant")
    save_clip(replace(make_linear_clip(10), robot=robot), clip_path)
    (clip,) = load_clips([str(clip_path)], robot)
    assert_clips_equal(clip, replace(make_linear_clip(30), robot=robot))
    with pytest.raises(InputError, match="another robot than 'humanoid28'.*'variant'"):
        load_clip(clip_path)


def test_clip_without_robot_name_is_for_the_humanoid(clip_path):
    override_arrays(clip_path, {"robot": None, "import_checksum": None})
    assert_clips_equal(load_clip(clip_path), make_linear_clip(10))
    with pytest.raises(InputError, match="another robot than 'variant'.*'humanoid28'"):
        load_clip(clip_path, replace(HUMANOID, name="variant"))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"version": 2}, "newer version"),
        ({"joint_names": (*JOINT_NAMES[:-1], "tail")}, "another robot.*tail"),
        ({"joint_names": JOINT_NAMES[::-1]}, "another robot.*their order"),
        ({"format": "something"}, "not a clip file"),
        ({"root_pos": None}, "has no root_pos"),
        ({"root_pos": np.zeros((5, 3))}, "root_pos has shape"),
        ({"root_quat": np.zeros((6, 4))}, "not of length 1"),
        ({"joint_pos": np.full((6, 28), np.inf)}, "not finite"),
        ({"fps": 0}, "frames per second"),
        ({"name": np.array([{}], dtype=object)}, "other than plain arrays"),
    ],
)
def test_invalid_clip_is_rejected_with_the_cause(clip_path, overrides, cause):
    override_arrays(clip_path, overrides)
    with pytest.raises(InputError, match=cause):
        load_clip(clip_path)


def test_truncated_clip_is_rejected(clip_path):
    clip_path.write_bytes(clip_path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut off"):
        load_clip(clip_path)


def test_directory_of_mixed_formats_loads_at_the_control_rate(tmp_path, clip_path):
    write_bvh(tmp_path / "a.BVH", make_walk(fps=120, seconds=1))
    np.savez(tmp_path / "b.npz", **make_amp_arrays(make_walk(fps=60, seconds=2)))
    for ignored_name in ("clip.png", "._a.bvh"):
        (tmp_path / ignored_name).write_bytes(b"\0")
    clips = load_clips([str(tmp_path), str(clip_path)])
    assert [(clip.name, clip.fps, clip.frame_count) for clip in clips[:2]] == [("a", 30, 31), ("b", 30, 61)]
    for clip in clips[2], clips[3]:
        assert_clips_equal(clip, make_linear_clip(30))


def test_invalid_source_is_rejected_with_the_cause(tmp_path):
    with pytest.raises(InputError, match="contains no .bvh or .npz"):
        load_clips([str(tmp_path)])
    (tmp_path / "a.fbx").touch()
    np.savez(tmp_path / "other.npz", poses=np.zeros(3))
    np.savez(tmp_path / "robot.npz", **make_amp_arrays(make_walk()) | {"body_names": ["pelvis"]})
    causes = {
        "bultin": "no such file.*builtin",
        "a.fbx": "Export the motion as BVH",
        "other.npz": "not an Isaac Lab AMP clip",
        "robot.npz": "another robot",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_clips([str(tmp_path / name)])
