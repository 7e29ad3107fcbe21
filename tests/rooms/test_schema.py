import json
from pathlib import Path

import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.schema import MAX_FILE_BYTES, parse_scene, read_scene, serialize_scene


def test_serialization_round_trips(document):
    document["name"] = 'Küche "1" <b>$x$'
    scene = read_scene(document.save())
    assert parse_scene(serialize_scene(scene)) == scene
    assert json.loads(serialize_scene(scene)) == document


def test_bom_crlf_and_letter_case_do_not_change_the_scene(document, tmp_path):
    expected = read_scene(document.save())
    document["room"] = {"type": "Warehouse", "size": [6, 5]}
    document.first_object["category"] = " BOX"
    path = tmp_path / "ma pièce.JSON"
    path.write_text(json.dumps(document, indent="\t"), encoding="utf-8-sig", newline="\r\n")
    assert read_scene(path) == expected


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (
            lambda document: document.first_object.update(mas=document.first_object.pop("mass")),
            r"objects\[0\]: unknown key 'mas' \(did you mean 'mass'",
        ),
        (lambda document: document.update(Furniture=[]), r"unknown key 'Furniture' \(did you mean 'furniture'"),
        (lambda document: document.first_object.pop("goal"), r"objects\[0\].goal: missing"),
        (
            lambda document: document.first_object.update(category="suitcse"),
            "unknown category 'suitcse' .did you mean 'suitcase'",
        ),
        (lambda document: document.first_object.update(mass="6"), r"objects\[0\].mass: .*number"),
        (lambda document: document.first_object.update(mass=float("nan")), r"objects\[0\].mass: .*finite"),
        (lambda document: document.first_object.update(size=[0.4, 0, 0.4]), r"size\[1\]: .*greater than 0"),
        (lambda document: document.first_object.update(parts=[[0, 1, 0, 1, 0.5, 0.5]]), "z0 < z1"),
        (lambda document: document.first_object.update(parts=[[0, 1] * 3] * 7), "too many parts"),
        (lambda document: document.update(objects=[]), "objects: .*at least 1"),
        (lambda document: document.update(version=2), "version 2 is newer"),
        (lambda document: document.update(furniture=document["furniture"] * 201), "furniture: too many pieces: 201"),
        (lambda document: document.update(name="x" * MAX_FILE_BYTES), "too large"),
    ],
)
def test_schema_error_names_the_file_and_the_entry(document, edit, expected_message):
    edit(document)
    with pytest.raises(InputError, match=f"room.json: .*{expected_message}"):
        read_scene(document.save())


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b'{"name": "a",}', "not valid JSON.*line 1"),
        (b"", "not valid JSON"),
        (b"[]", "not a scene"),
        (b'{"name": "a", "name": "b"}', "'name' appears twice"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_invalid_file_content_is_refused(document, content, expected_message):
    document.path.write_bytes(content)
    with pytest.raises(InputError, match=expected_message):
        read_scene(document.path)


def test_published_json_schema_is_current(capsys):
    assert main(["scenes", "schema"]) == 0
    published = Path(__file__).parents[2] / "docs" / "scene.schema.json"
    assert json.loads(capsys.readouterr().out) == json.loads(published.read_text(encoding="utf-8"))
