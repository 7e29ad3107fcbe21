"""Preparing a recording for drawing."""

from dataclasses import replace

import numpy as np
import pytest

from humanoid_horizon.drawing.playback import open_replay
from humanoid_horizon.drawing.primitives import ShapeRow
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.recording import save_recording


@pytest.fixture
def recording(make_scene_document, make_recording, make_episode_result):
    return make_recording(make_scene_document(), outcome=make_episode_result(cause="fell"))


def save_and_open(recording, directory):
    save_recording(recording, directory / "episode.npz")
    return open_replay(directory / "episode.npz")


def test_events_mark_stage_transitions_and_failures(recording, tmp_path):
    events = [(event.label, event.frame) for event in save_and_open(recording, tmp_path).events]
    assert events == [("Start", 0), ("Stage 2", 20), ("Failure: fell", 33), ("End", 39)]
    events_without_outcome = save_and_open(replace(recording, outcome=None), tmp_path).events
    assert [event.label for event in events_without_outcome] == ["Start", "Stage 2", "End"]


def test_objects_follow_the_links_in_the_pose_arrays(recording, tmp_path):
    np.testing.assert_allclose(save_and_open(recording, tmp_path).positions[-1, 15], (2.0, 1.7, 0.8), atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scene": "{"}, "not valid JSON"),
        ({"body_quat": np.zeros((40, 15, 4))}, "first frame"),
        ({"object_pos": np.zeros((40, 3, 3)), "object_quat": np.ones((40, 3, 4))}, "3 objects, but its scene has 2"),
    ],
)
def test_inconsistent_recording_is_rejected_with_its_path(recording, tmp_path, changes, message):
    with pytest.raises(InputError, match=f"episode.npz.*{message}"):
        save_and_open(replace(recording, **changes), tmp_path)


def test_frames_after_a_divergence_repeat_the_last_valid_pose(recording, tmp_path):
    recording.body_pos[30, 2], recording.object_quat[31:] = 1e20, np.nan
    replay = save_and_open(recording, tmp_path)
    for values in (replay.positions, replay.quats):
        assert (values[30:] == values[29]).all() and (values[29] != values[28]).any()


def test_missing_mesh_is_drawn_as_its_bounding_box(make_scene_document, make_recording, tmp_path):
    document = make_scene_document()
    document["objects"][0] |= {"category": "statue", "mesh": "missing.obj"}
    document["furniture"][0] |= {"category": "table", "mesh": "missing.obj"}
    room = save_and_open(make_recording(document), tmp_path).room
    np.testing.assert_allclose(room.objects[0][:, ShapeRow.HALF_EXTENTS], [[0.2, 0.175, 0.2]], atol=1e-6)
    np.testing.assert_allclose(room.furniture[:, ShapeRow.HALF_EXTENTS], [[0.6, 0.35, 0.3]], atol=1e-6)
