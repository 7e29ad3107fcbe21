"""``ablate`` and ``warm-start`` refuse a directory with other settings or a user's files, before any training."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.rooms.sources import load_scenes

pytestmark = pytest.mark.slow  # Each command loads and digests its scenes.

PUBLISHED_ABLATION = Path(__file__).parents[2] / "docs" / "ablation"


class TrainingStarted(Exception):
    """Raised in place of training."""


@pytest.fixture
def room(tmp_path):
    path = tmp_path / "room.json"
    path.write_text(serialize_scene(load_scenes("boxes-validation", 5)[0]))
    return path


@pytest.fixture
def commands(room, tmp_path, monkeypatch):
    def start_training(*_):
        raise TrainingStarted

    monkeypatch.setattr("humanoid_horizon.tasks.runs.training.open_env", start_training)
    out = ["--out", str(tmp_path / "out")]
    scenes = [f"env.scenes={room}", "--curve-scenes", str(room), "--table-scenes", str(room)]
    return {"ablate": ["ablate", *scenes, *out], "warm-start": ["warm-start", "--scenes", str(room), *out]}


def read_error(command, capsys):
    capsys.readouterr()
    assert main(command) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("ablate", ["env.reward_gating=False"], "now ['env.scenes"),
        (
            "warm-start",
            ["--seed", "3", "--dagger-samples", "9"],
            "--dagger-samples 2000000.0 (now 9.0), --seed 0 (now 3)",
        ),
    ],
)
def test_other_settings_and_other_scene_contents_are_refused(commands, room, capsys, name, change, expected):
    with pytest.raises(TrainingStarted):
        main(commands[name])
    assert expected in read_error([*commands[name], *change], capsys)

    document = json.loads(room.read_text())
    room.write_text(json.dumps(document, indent=4))
    with pytest.raises(TrainingStarted):
        main(commands[name])
    document["objects"][0]["mass"] += 0.5
    room.write_text(json.dumps(document))
    message = read_error(commands[name], capsys)
    assert "other contents of" in message and str(room) in message


@pytest.mark.parametrize(
    ("name", "file_name"),
    [
        *(("ablate", file_name) for file_name in ("settings.json", "table.md", "curves.png", "full-seed0.json")),
        *(("warm-start", file_name) for file_name in ("settings.json", "chained.pt", "expert/model_0.pt")),
    ],
)
def test_a_users_file_is_named_and_kept(commands, tmp_path, capsys, name, file_name):
    path = tmp_path / "out" / file_name
    path.parent.mkdir(parents=True)
    path.write_text('{"editor.fontSize": 12}')
    assert str(tmp_path / "out" / Path(file_name).parts[0]) in read_error(commands[name], capsys)
    assert [file for file in (tmp_path / "out").rglob("*") if file.is_file()] == [path]
    assert path.read_text() == '{"editor.fontSize": 12}'


def test_ablate_refuses_isaac_sim(commands, capsys):
    assert "cannot run in Isaac Sim" in read_error([*commands["ablate"], "physics=isaacsim_physx"], capsys)


def test_the_ablation_of_version_0_4_0_loads(tmp_path):
    directory = shutil.copytree(PUBLISHED_ABLATION, tmp_path / "ablation")
    start_digest = json.loads((directory / "settings.json").read_text())["start"]
    assert start_digest == hashlib.sha256(weights.SINGLE_OBJECT.read_bytes()).hexdigest()
    (directory / "table.md").unlink()
    assert main(["ablate", "--out", str(directory)]) == 0
    assert (directory / "table.md").read_text() == (PUBLISHED_ABLATION / "table.md").read_text()
