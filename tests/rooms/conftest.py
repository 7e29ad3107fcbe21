import copy
import json

import pytest

STORE_ROOM = {
    "format": "humanoid-horizon/scene",
    "version": 1,
    "name": "store-room",
    "room": {"type": "warehouse", "size": [6.0, 5.0]},
    "start": {"position": [0.0, 0.0], "yaw": 0.0},
    "furniture": [{"category": "box", "size": [1.2, 0.7, 0.6], "position": [2.0, 1.8, 0.0], "yaw": 0.0}],
    "objects": [
        {
            "category": "box",
            "size": [0.4, 0.35, 0.4],
            "mass": 6.0,
            "start": {"position": [-1.5, 0.5, 0.0], "yaw": 0.3},
            "goal": {"position": [2.0, 1.7, 0.6], "yaw": 0.0},
            "instruction": "Put the box on the bench.",
        }
    ],
}


class SceneDocument(dict):
    """The mutable JSON content of a scene file, initially ``STORE_ROOM``."""

    def __init__(self, path):
        super().__init__(copy.deepcopy(STORE_ROOM))
        self.path = path

    @property
    def first_object(self):
        return self["objects"][0]

    def add_furniture(self, size, position, **fields):
        self["furniture"].append({"category": "box", "size": size, "position": position, "yaw": 0} | fields)

    def add_object(self, start, goal, **fields):
        self["objects"].append(self.first_object | {"start": {"position": start}, "goal": {"position": goal}} | fields)

    def save(self):
        self.path.write_text(json.dumps(self), encoding="utf-8")
        return self.path


@pytest.fixture
def document(tmp_path):
    return SceneDocument(tmp_path / "room.json")


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
