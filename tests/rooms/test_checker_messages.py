"""The checker names the cause of each finding and the piece concerned. A planner failure alone refuses no scene."""

import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.sources import load_scenes

SHELF_PARTS = [[0, 0.03, 0, 1, 0, 1], [0.97, 1, 0, 1, 0, 1], *([0, 1, 0, 1, z - 0.015, z] for z in (0.368, 0.684, 1))]


def add_tucked_chair(document):
    document.add_furniture([1.6, 0.9, 0.76], [-1.5, 1.55, 0], category="dining_table")
    document.first_object.update(
        category="chair", size=[0.45, 0.5, 0.9], start={"position": [-1.5, 1, 0], "yaw": 3.142}
    )


def add_shelf_goal(document):
    document.add_furniture([1.2, 0.5, 1.9], [-0.4, 2.22, 0], category="steel_shelf", parts=SHELF_PARTS)
    document.first_object.update(size=[0.4, 0.3, 0.3], goal={"position": [-0.4, 2.17, 0.7]})


def add_partition(document, door_width):
    for side in (1, -1):
        document.add_furniture([0.1, 2.5 - door_width / 2, 2], [0.4, side * (1.25 + door_width / 4), 0])


def add_low_beam(document):
    document.add_furniture([0.1, 5, 0.3], [0.6, 0, 1.2], category="beam", parts=[[0, 1, 0, 1, 0, 1]])


def add_deep_table(document):
    document["furniture"][0].update(size=[1.8, 1.8, 0.6], position=[1.5, 0, 0])
    document.first_object["goal"]["position"] = [1.5, 0, 0.6]


def add_object_in_niche(document):
    document.first_object["start"] = {"position": [-2.78, 2.3, 0]}
    document.add_object([-2.78, 1.93, 0], [1, -1, 0])


def set_path_length(document, approach_length):
    document["room"]["size"] = [50, 50]
    document["start"]["position"] = [-approach_length / 2**0.5] * 2


def add_high_support(document):
    document.add_furniture([0.6, 0.6, 1.9], [-1.5, 0.5, 0], category="wardrobe")
    document.first_object["start"]["position"][2] = 1.9


def add_object_on_chair(document):
    document.first_object.update(
        category="seat", size=[0.5, 0.5, 0.9], parts=[[0, 1, 0, 1, 0, 0.5], [0, 1, 0.9, 1, 0.5, 1]]
    )
    document.add_object([-1.5, 0.5, 0.45], [1, -1, 0], category="box", size=[0.25, 0.25, 0.25], parts=None)


def run_check(document, capsys):
    return main(["scenes", "check", str(document.save())]), capsys.readouterr().out


PLANNER_WARNINGS = [
    (add_tucked_chair, "objects[0] (chair) start: obstructed by furniture[1] (dining_table)"),
    (add_shelf_goal, "objects[0] (box) goal: obstructed by furniture[1] (steel_shelf)"),
    (add_deep_table, "goal: obstructed by furniture[0] (box): no clearance to stand within the 0.7 m reach"),
    (add_object_in_niche, "objects[0] (box) start: obstructed by a wall"),
    (
        lambda document: add_partition(document, 0.25),
        "the planner cannot pass furniture[1] (box) and furniture[2] (box)",
    ),
    (add_low_beam, "the planner cannot pass furniture[1] (beam)"),
    (
        lambda document: document.first_object.update(size=[2.0, 0.3, 0.3], start={"position": [-1.9, 2.3, 0]}),
        "objects[0] (box)",
    ),
    (lambda document: set_path_length(document, 25), "objects[0] (box): the path is too long for the stage's steps"),
]
NONFATAL_ERRORS = [
    (lambda document: add_partition(document, 0.0), "enclosed by furniture["),
    (
        lambda document: document.first_object["goal"].update(position=[-1.5, 0.65, 0]),
        "objects[0] (box): the object starts at its goal",
    ),
    (
        lambda document: (set_path_length(document, 33), document.first_object["goal"].update(position=[20, -20, 0])),
        "objects[0] (box): the path is too long for the stage's steps",
    ),
]
FATAL_ERRORS = [
    (
        lambda document: document.first_object["goal"].update(position=[2, 1.7, 0.8]),
        "ends at 0.6 m: furniture[0] (box)",
    ),
    (
        lambda document: document.first_object["start"].update(position=[-1.5, 0.5, 1.8]),
        "start: floating: its underside is at 1.8 m",
    ),
    (
        lambda document: document.first_object["goal"].update(position=[2, 1.35, 0.6]),
        "past the edge of furniture[0] (box)",
    ),
    (lambda document: document.first_object["start"].update(position=[-2.95, 0, 0]), "overlaps a wall (x = -3)"),
    (lambda document: document.add_object([-1, -1, 0], [2.1, 1.7, 0.6]), "overlaps objects[0] (box) at its goal"),
    (lambda document: document.add_furniture([1, 1, 0.03], [-1.5, 0.5, 0]), "by 0.03 m; to rest on it, set z to 0.03"),
    (
        lambda document: document.add_furniture([1, 1, 0.06], [0, 0, 0]),
        "start: the humanoid overlaps furniture[1] (box)",
    ),
    (
        lambda document: document.add_furniture([0.3, 0.3, 12], [0, -2, 0]),
        "too tall: the size [0.3, 0.3, 12.0] is over the limit",
    ),
    (
        lambda document: document["room"].update(size=[120, 80]),
        "room: the size [120.0, 80.0] is over the limit of 50 m",
    ),
    (add_high_support, "out of reach: 1.9 m up on furniture[1] (wardrobe)"),
    (add_object_on_chair, "objects[0] (seat): is moved while objects[1] (box) rests on it"),
]


@pytest.mark.parametrize(
    ("edit", "expected_message", "expected_status"),
    [(*case, 0) for case in PLANNER_WARNINGS] + [(*case, 1) for case in NONFATAL_ERRORS],
)
def test_nonfatal_finding_is_reported_and_the_scene_loads(document, capsys, edit, expected_message, expected_status):
    edit(document)
    status, output = run_check(document, capsys)
    prefix = "error: " if expected_status else "warning: "
    assert any(line.startswith(prefix) and expected_message in line for line in output.splitlines()), output
    assert status == expected_status
    assert len(load_scenes(str(document.path), len(document["objects"]))) == 1
    assert expected_message in capsys.readouterr().err


@pytest.mark.parametrize(("edit", "expected_message"), FATAL_ERRORS, ids=[message for _, message in FATAL_ERRORS])
def test_fatal_error_names_the_cause_and_the_piece(document, capsys, edit, expected_message):
    edit(document)
    status, output = run_check(document, capsys)
    assert status == 1 and expected_message in output, output


def test_narrow_door_warning_names_both_sides(document, capsys):
    add_partition(document, 0.55)
    assert "beside furniture[1] (box) and furniture[2] (box) at (0." in run_check(document, capsys)[1]


def test_surplus_object_keeps_its_index_in_messages(document):
    document.add_object([2, 1.7, 0.6], [1, -1, 0], category="crate")
    with pytest.raises(InputError, match=r"goal: overlaps objects\[1\] \(crate\)"):
        load_scenes(str(document.save()), 1)


def test_loading_checks_goals_against_the_configured_tolerance(document, capsys):
    document.first_object["goal"]["position"] = [-1.5, 0.85, 0]
    load_scenes(str(document.save()), 1)
    assert capsys.readouterr().err == ""
    load_scenes(str(document.path), 1, goal_tolerance=0.4)
    assert "0.35 m is within the goal tolerance of 0.4 m" in capsys.readouterr().err
