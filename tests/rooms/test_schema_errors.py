"""Syntax errors in hand-written scene files, and the furniture limit."""

import json

import numpy as np
import pytest

from humanoid_horizon.drawing.playback import open_replay
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.recording import Recording, save_recording
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.kinematics import compute_forward_kinematics
from humanoid_horizon.rooms.schema import read_scene, serialize_scene
from humanoid_horizon.rooms.sources import load_scenes


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (lambda text: "// my room\n" + text, "line 1 column 1: JSON allows no comments"),
        (lambda text: text[:-1] + ",\n}", "line 2 column 1: JSON allows no comma after the last item"),
        (lambda text: f"```json\n{text}\n```", "found '```json'"),
        (lambda text: text.replace('"store-room"', "“store-room”"), "found '“store-room”"),
        (lambda text: text[:-1], "the file ends too early"),
        (lambda text: "\n", "the file is empty"),
        (lambda text: text.replace('"mass": 6.0', '"mass": "6 kg"'), r'objects\[0\].mass: .*number, found "6 kg"'),
        (lambda text: text.replace('"mass"', r'"mesh": "models\chair.obj", "mass"'), "write paths with /"),
        (lambda text: text.replace('"mass"', r'"mesh": "models\table.obj", "mass"'), "write paths with /"),
    ],
)
def test_syntax_error_names_its_cause(document, edit, expected_message):
    document.path.write_text(edit(json.dumps(document)), encoding="utf-8")
    with pytest.raises(InputError, match=expected_message):
        read_scene(document.path)


def test_recording_replays_when_surplus_objects_exceed_the_furniture_limit(document, tmp_path):
    document["room"]["size"] = [20, 20]
    for index in range(199):
        document.add_furniture([0.3, 0.3, 0.3], [index % 20 * 0.5 - 5, 4 + index // 20 * 0.5, 0])
    document.add_object([-1, -1, 0], [1, -1, 0])
    (scene,) = load_scenes(str(document.save()), 1)
    position, rotation = np.tile([0.0, 0, 1], (2, 1)), np.tile([0.0, 0, 0, 1], (2, 1))
    links = compute_forward_kinematics(position, rotation, np.zeros((2, HUMANOID.joint_count)), HUMANOID)
    recording = Recording(
        30, serialize_scene(scene), *links, position[:, None], rotation[:, None], np.zeros(2, int), None
    )
    save_recording(recording, tmp_path / "episode.npz")
    assert len(open_replay(tmp_path / "episode.npz").scene.furniture) == 201

    document.add_furniture([0.3, 0.3, 0.3], [-8, -8, 0])
    with pytest.raises(InputError, match="too many pieces: 201, and the limit is 200"):
        read_scene(document.save())
