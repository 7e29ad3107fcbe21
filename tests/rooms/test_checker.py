import pytest
from PIL import Image

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.sources import load_scenes


def add_partition(document, door_width):
    """Add a wall across the room at x = 0.8, with a centered gap of ``door_width``."""
    for side in (1, -1):
        document.add_furniture([0.1, 2.5 - door_width / 2, 2], [0.8, side * (1.25 + door_width / 4), 0])


def add_stacked_object(document, is_top_moved_first):
    document.add_object([-1.5, 0.5, 0.4], [-1, -1.5, 0])
    if is_top_moved_first:
        document["objects"].reverse()


def add_square_table(document, side):
    document["furniture"][0].update(size=[side, side, 0.6], position=[1.5, 0, 0])
    document.first_object["goal"]["position"] = [1.5, 0, 0.6]


INVALID_EDITS = [
    (
        lambda document: document.add_furniture([1, 1, 1], [-1.5, 1, 0]),
        "objects[0] (box) start: overlaps furniture[1] (box)",
    ),
    (
        lambda document: document.first_object["goal"].update(position=[2, 1.7, 0.5]),
        "goal: overlaps furniture[0] (box) by 0.10 m",
    ),
    (lambda document: document.first_object["start"].update(position=[-2.95, 0, 0]), "overlaps a wall"),
    (lambda document: document.first_object["start"].update(position=[-1, 0, -0.2]), "overlaps the floor"),
    (lambda document: document.add_object([-1, -1, 0], [2.1, 1.7, 0.6]), "objects[1] (box) goal: overlaps objects[0]"),
    (lambda document: document.first_object["start"].update(position=[-1.5, 0.5, 0.2]), "start: floating"),
    (lambda document: document.first_object["goal"].update(position=[2, 1.7, 0.8]), "what is below it ends at 0.6 m"),
    (lambda document: document.first_object["goal"].update(position=[2, 1.35, 0.6]), "would fall"),
    (
        lambda document: add_stacked_object(document, is_top_moved_first=False),
        "is moved while objects[1] (box) rests on it",
    ),
    (lambda document: document["start"].update(position=[2, 1.8]), "the humanoid overlaps furniture[0]"),
    (lambda document: document["start"].update(position=[4, 3]), "outside the room"),
    (lambda document: document.first_object.update(size=[0.9, 0.8, 0.4]), "too wide to grasp"),
    (
        lambda document: document.first_object.update(size=[40, 35, 40]),
        "objects[0] (box): the size [40.0, 35.0, 40.0] looks like centimetres",
    ),
    (lambda document: document["room"].update(size=[600, 500]), "room: the size [600.0, 500.0] looks like centimetres"),
    (lambda document: document["furniture"][0].update(size=[120, 70, 60]), "looks like centimetres"),
    (lambda document: document.first_object.update(mass=6000), "give kilograms"),
]

VALID_EDITS = {
    "the unmodified room": lambda document: None,
    "no furniture": lambda document: (
        document.update(furniture=[]),
        document.first_object["goal"].update(position=[2, 1.7, 0]),
    ),
    "a narrow door": lambda document: add_partition(document, 0.55),
    "a start by a wall": lambda document: document["start"].update(position=[0, -2.28]),
    "a long path segment": lambda document: (
        document["room"].update(size=[30, 20]),
        document["start"].update(position=[-14, -9]),
    ),
    "touching furniture": lambda document: document.add_furniture([1.2, 1.05, 2], [0.8, 1.975, 0]),
    "a box on a box": lambda document: add_stacked_object(document, is_top_moved_first=True),
    "a goal on a placed box": lambda document: document.add_object([-1, -1, 0], [2, 1.7, 1.0]),
    "a box against a wall": lambda document: document.first_object.update(start={"position": [-2.8, 0, 0]}),
    "a goal in the middle of a wide table": lambda document: add_square_table(document, 1.2),
    "a rug and a ceiling lamp": lambda document: (
        document.add_furniture([1, 5, 0.01], [0.7, 0, 0]),
        document.add_furniture([1, 5, 0.2], [0, 0, 2]),
    ),
    "a long, narrow box": lambda document: document.first_object.update(size=[1.1, 0.3, 0.3]),
}


@pytest.mark.parametrize(
    ("edit", "expected_message"), INVALID_EDITS, ids=[expected_message for _, expected_message in INVALID_EDITS]
)
def test_invalid_scene_fails_the_check_and_does_not_load(document, capsys, edit, expected_message):
    edit(document)
    assert main(["scenes", "check", str(document.save())]) == 1
    assert any(
        line.startswith(f"error: {document.path}") and expected_message in line
        for line in capsys.readouterr().out.splitlines()
    )
    with pytest.raises(InputError) as error_info:
        load_scenes(str(document.path), len(document["objects"]))
    assert expected_message in str(error_info.value)


@pytest.mark.parametrize("edit", VALID_EDITS.values(), ids=VALID_EDITS)
def test_valid_scene_passes_the_check_and_loads(document, capsys, edit):
    edit(document)
    assert main(["scenes", "check", str(document.save())]) == 0, capsys.readouterr().out
    assert len(load_scenes(str(document.path), len(document["objects"]))) == 1


def test_overlapping_furniture_fails_the_check_but_still_loads(document, capsys):
    document.add_furniture([1, 0.5, 0.4], [1.2, 1.9, 0])
    assert main(["scenes", "check", str(document.save())]) == 1
    assert "furniture[1] (box): overlaps furniture[0] (box)" in capsys.readouterr().out
    assert len(load_scenes(str(document.path), 1)[0].furniture) == 2


def test_yaw_in_degrees_and_narrow_door_are_warnings(document, capsys):
    document.first_object["start"]["yaw"] = 90
    add_partition(document, 0.55)
    assert main(["scenes", "check", str(document.save())]) == 0
    output = capsys.readouterr().out
    assert "looks like degrees" in output and "goal: the path from" in output


def test_check_continues_after_a_missing_file_and_draws_failed_scenes(document, tmp_path, capsys):
    document["name"] = r"$\broken{$"
    add_partition(document, 0.0)
    plan = tmp_path / "plans" / "plan.png"
    assert main(["scenes", "check", str(tmp_path / "absent.json"), str(document.save()), "--plan", str(plan)]) == 1
    output = capsys.readouterr().out
    assert "absent.json: No such file" in output and "no path" in output and "0 of 2 passed" in output
    assert len(Image.open(plan).getcolors(1 << 24)) > 50
