"""The instructions of the student tasks, and their encoder."""

import huggingface_hub.constants
import pytest

from humanoid_horizon import weights
from humanoid_horizon.cli import train_play
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.instructions import list_instructions
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.student.language.encoder import SentenceEncoder
from humanoid_horizon.tasks.launch import load_task_config


def list_first_instructions(scenes, variant):
    return [list_instructions(scene, 0, variant)[0] for scene in scenes]


def test_reworded_instructions_are_not_in_the_training_set(validation_scenes):
    scenes = load_scenes("train", 2)
    varied = {text for scene in scenes for stage in range(2) for text in list_instructions(scene, stage, "varied")}
    assert len(varied) > 2000 and varied.isdisjoint(list_first_instructions(validation_scenes, "reworded"))


def test_swapped_instruction_is_that_of_the_other_stage(validation_scenes):
    expected = [scene.objects[1].instruction for scene in validation_scenes]
    assert list_first_instructions(validation_scenes, "swapped") == expected


def test_missing_instruction_is_refused(two_box_scene):
    with pytest.raises(InputError, match=r"objects\[1\] has no instruction"):
        list_instructions(two_box_scene, 1, "own")


def test_instruction_option_is_not_parsed_as_an_override():
    task, text = "HH-Transport-2Obj-RGB", "Put ${oc.env:HOME}, the 'café' stool = [there]"
    arguments = ["--task", task, "--checkpoint", str(weights.TEACHER), "--instruction", text, "env.room=2"]
    override = train_play.prepare_play_arguments(arguments)[-1]
    (scene,) = load_task_config(task, [override], playing=True)[0].load_scenes()
    second_instruction = load_scenes("train", 2)[2].objects[1].instruction
    assert [item.instruction for item in scene.objects] == [text, second_instruction]


def test_missing_model_error_has_the_download_command(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="hf download some/encoder"):
        SentenceEncoder("some/encoder")
