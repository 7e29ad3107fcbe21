"""The arguments that ``play`` passes to Isaac Lab."""

import json

import pytest

from humanoid_horizon import weights
from humanoid_horizon.cli.train_play import prepare_play_arguments
from humanoid_horizon.rooms.schema import MAX_FURNITURE, serialize_scene
from humanoid_horizon.tasks.launch import load_task_config

STUDENT_TASK = "HH-Transport-2Obj-RGB"


@pytest.mark.slow
def test_instruction_accepts_a_scene_with_maximum_furniture_and_a_spare_object(make_box_scene, tmp_path):
    size = [0.36, 0.36, 0.42]
    objects = [(size, 4.0, [x, 1.0, 0.0], [x, 2.2, 0.0]) for x in (-1.5, 0.0, 1.5)]
    furniture = [([0.05, 0.05, 0.3], [-3 + 0.12 * (k % 50), -3 + 0.12 * (k // 50), 0.0]) for k in range(MAX_FURNITURE)]
    document = json.loads(serialize_scene(make_box_scene(objects, furniture)))
    for index, item in enumerate(document["objects"]):
        item["instruction"] = f"Move box {index}."
    (tmp_path / "room.json").write_text(json.dumps(document))
    source = f"env.scenes={tmp_path / 'room.json'}"

    arguments = ["--task", STUDENT_TASK, "--checkpoint", str(weights.TEACHER), "--instruction", "Tidy up.", source]
    override = prepare_play_arguments(arguments)[-1]

    (original,), (instructed,) = (
        load_task_config(STUDENT_TASK, [scenes], playing=True)[0].load_scenes() for scenes in (source, override)
    )
    assert [item.instruction for item in instructed.objects] == ["Tidy up.", "Move box 1."]
    assert instructed.furniture == original.furniture and len(original.furniture) == MAX_FURNITURE + 1
