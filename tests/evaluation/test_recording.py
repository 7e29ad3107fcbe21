"""Saving, loading and listing recordings. tests/formats has the files of released versions."""

import json
from dataclasses import replace

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult
from humanoid_horizon.evaluation.recording import Recording, load_recording, save_recording
from humanoid_horizon.evaluation.recording_directory import list_episodes
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import LinkGeometry, RobotGeometry, Shape
from humanoid_horizon.robot.recording_format import POSE_KEYS, split_poses
from humanoid_horizon.utils import npz

FRAME_COUNT, OBJECT_COUNT = 8, 2
SCENE_NAME = '"quoted" \x1b[2J é'
TWO_LINK_ROBOT = RobotGeometry(
    "two_links",
    0.5,
    (LinkGeometry("base", "center", (Shape("sphere", (0.0, 0.0, 0.1), 0.2),)), LinkGeometry("wheel", "left", ())),
)


def make_outcome(index, cause):
    stages = [StageResult(cause is None, cause, "box", 6.0, 7)]
    return EpisodeResult(SCENE_NAME, index, stages, cause is None, cause, 7 if cause else None, 7)


def make_recording(outcome=None, geometry=HUMANOID.geometry):
    link_count = len(geometry.links)
    poses = np.random.default_rng(0).normal(size=(FRAME_COUNT, link_count + OBJECT_COUNT, 7))
    scene, stage = json.dumps({"name": SCENE_NAME}, ensure_ascii=False), np.arange(FRAME_COUNT) // 4
    return Recording(30, scene, stage=stage, outcome=outcome, geometry=geometry, **split_poses(poses, link_count))


def write_modified_recording(directory, **changes):
    """Write a valid recording with the arrays ``changes``, and return its path. None deletes an array."""
    path = directory / "modified.npz"
    save_recording(make_recording(make_outcome(0, "fell")), path)
    arrays = npz.read_archive(path) | changes
    np.savez(path, **{key: array for key, array in arrays.items() if array is not None})
    return path


@pytest.mark.parametrize("geometry", [HUMANOID.geometry, TWO_LINK_ROBOT], ids=lambda geometry: geometry.name)
def test_recording_round_trips(tmp_path, geometry):
    saved = make_recording(make_outcome(4, "fell"), geometry)
    save_recording(saved, tmp_path / "no-suffix")
    loaded = load_recording(tmp_path / "no-suffix")
    assert (loaded.fps, loaded.scene, loaded.outcome) == (saved.fps, saved.scene, saved.outcome)
    assert loaded.geometry == geometry
    for key in (*POSE_KEYS, "stage"):
        np.testing.assert_allclose(getattr(loaded, key), getattr(saved, key), atol=1e-6)
    with np.load(tmp_path / "no-suffix", allow_pickle=False) as arrays:
        assert set(dict(arrays)) == {"version", "fps", "scene", "body_names", "robot", *POSE_KEYS, "stage", "outcome"}


def test_robot_and_outcome_are_optional(tmp_path):
    recording = load_recording(write_modified_recording(tmp_path, robot=None, outcome=None))
    assert (recording.geometry, recording.outcome) == (HUMANOID.geometry, None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "body_names": None}, "version 2 recording, newer"),
        ({"version": None}, "has no version"),
        ({"version": np.inf}, "not a usable recording"),
        ({"body_names": ["base", "wheel"], "robot": None}, "another robot.*wheel"),
        ({"robot": TWO_LINK_ROBOT.to_json()}, "another robot than 'two_links'"),
        ({"robot": "{}"}, "robot.name"),
        ({"robot": TWO_LINK_ROBOT.to_json().replace("wheel", "a/b")}, "link name 'a/b'"),
        ({"object_quat": None}, "object_quat"),
        ({"body_pos": np.zeros((8, 15, 2))}, r"body_pos has shape \(8, 15, 2\)"),
        ({"stage": np.zeros(0)}, r"stage has shape \(0,\)"),
        ({"fps": 0}, "fps"),
        ({"scene": np.array({"a": 1}, dtype=object)}, "allow_pickle"),
        ({"outcome": "{}"}, "outcome.scene"),
    ],
)
def test_invalid_recording_is_rejected_with_its_path_and_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"modified.npz.*{message}"):
        load_recording(write_modified_recording(tmp_path, **changes))


@pytest.mark.parametrize("byte_count", [0, 3, 2000])
def test_truncated_file_is_rejected(tmp_path, byte_count):
    path = tmp_path / "truncated.npz"
    save_recording(make_recording(), path)
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(InputError, match="truncated.npz.*not an .npz file"):
        load_recording(path)


def test_recording_above_the_size_limit_is_rejected(tmp_path, monkeypatch):
    save_recording(make_recording(), tmp_path / "large.npz")
    monkeypatch.setattr(npz, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="large.npz.*the limit is"):
        load_recording(tmp_path / "large.npz")


def test_listing_has_failures_first_and_unreadable_files_last(tmp_path):
    recording = make_recording()
    for index, cause in enumerate((None, "dropped", "fell", "dropped")):
        save_recording(replace(recording, outcome=make_outcome(index, cause)), tmp_path / f"{index}.npz")
    save_recording(recording, tmp_path / "0-no-outcome.npz")
    (tmp_path / "0-broken.npz").write_text("?")
    assert [(entry.path.stem, entry.status) for entry in list_episodes(tmp_path)] == [
        *[("1", "dropped"), ("2", "fell"), ("3", "dropped"), ("0", "success")],
        *[("0-no-outcome", "no outcome"), ("0-broken", "unreadable")],
    ]
