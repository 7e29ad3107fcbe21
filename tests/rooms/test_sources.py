import numpy as np
import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.sources import load_scenes


@pytest.mark.slow
def test_exported_files_pass_the_check_and_load_as_the_split(tmp_path, capsys):
    directory = tmp_path / "my rooms+é"
    assert main(["scenes", "export", "--split", "validation", "--objects", "2", "--out", str(directory)]) == 0
    assert main(["scenes", "check", str(directory), "--statistics"]) == 0
    output = capsys.readouterr().out
    assert "66 of 66 passed" in output and "mass, median" in output and "warning" not in output
    assert load_scenes(str(directory), 2) == load_scenes("validation", 2)


def test_plus_concatenates_sources(document):
    scenes = load_scenes(f"train:2+{document.save()}", 1)
    assert [scene.name for scene in scenes] == ["train-1obj-000", "train-1obj-001", "store-room"]


def test_surplus_objects_become_furniture_and_too_few_are_refused(document):
    document.add_object([-1, -1, 0], [1, -1, 0])
    (scene,) = load_scenes(str(document.save()), 1)
    assert len(scene.objects) == 1 and scene.furniture[-1].position == (-1, -1, 0)
    with pytest.raises(InputError, match="moves 3 objects, but this scene has 2"):
        load_scenes(str(document.path), 3)


@pytest.mark.parametrize(
    ("source", "object_count", "expected_message"),
    [
        ("trian", 1, "not a file"),
        ("", 1, "not a file"),
        ("train:0", 1, "must be 1 to"),
        ("train", 11, "1 to 10 objects"),
    ],
)
def test_invalid_source_is_refused(source, object_count, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_scenes(source, object_count)


@pytest.mark.parametrize("object_count", [1, 10])
def test_box_rooms_meet_their_specification(object_count):
    scenes = load_scenes("boxes-validation", object_count)
    assert len(scenes) == 66 and {len(scene.furniture) for scene in scenes} == {0, 1, 2, 3}
    for scene in scenes:
        positions = [
            (*scene.start.position, 0),
            *(pose.position for item in scene.objects for pose in (item.start, item.goal)),
        ]
        distances = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        assert (
            len(distances) == 2 * object_count
            and 1 <= distances.min() <= distances.max() <= 3
            and not np.array(positions)[:, 2].any()
        )
        assert all(item.category == "box" and 3 <= item.mass <= 8 and max(item.size) <= 0.5 for item in scene.objects)
