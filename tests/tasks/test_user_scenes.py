"""One evaluation of the shipped teacher in scenes with rugs, lintels, long paths and tasks that the planner rejects."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.evaluation.recording import load_recording

pytestmark = pytest.mark.slow

SCENE_DIRECTORY = Path(__file__).parent / "scenes"
DOOR_FRAME_PARTS = [[0, 1, 0, 0.41, 0, 1], [0, 1, 0.59, 1, 0, 1], [0, 1, 0.41, 0.59, 0.82, 1]]


def set_rug(scene, side, thickness):
    scene["furniture"][0]["size"] = [side, side, thickness]
    for pose in (scene["objects"][0]["start"], scene["objects"][0]["goal"]):
        pose["position"][2] = thickness if max(map(abs, pose["position"][:2])) < side / 2 else 0


def merge_doorway(scene):
    scene["furniture"][:3] = [
        {"category": "wall", "size": [0.12, 5, 2.5], "position": [1, 0, 0], "parts": DOOR_FRAME_PARTS}
    ]


def add_spare_object_and_furniture(scene):
    scene["room"]["size"] = [12, 12]
    scene["furniture"] += [
        {"category": "box", "size": [0.1, 0.1, 0.5], "position": [0.2 * (index % 50) - 5, 5 + 0.2 * (index // 50), 0]}
        for index in range(199)
    ]
    scene["objects"].append(scene["objects"][0] | {"start": {"position": [-4, 3, 0]}})


VARIANTS = {
    "rug_1mm": ("rug_5mm", lambda scene: set_rug(scene, 3, 0.001)),
    "rug_30mm": ("rug_5mm", lambda scene: set_rug(scene, 3, 0.03)),
    "carpet_30mm": ("rug_5mm", lambda scene: set_rug(scene, 5.8, 0.03)),
    "one_piece_doorway": ("doorway_090", merge_doorway),
    "spare_object": ("rug_5mm", add_spare_object_and_furniture),
}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("evaluation")


@pytest.fixture(scope="module")
def episodes(output_directory):
    """The episode results, by scene name."""
    scene_directory = shutil.copytree(SCENE_DIRECTORY, output_directory / "scenes")
    for name, (base_name, edit) in VARIANTS.items():
        scene = json.loads((SCENE_DIRECTORY / f"{base_name}.json").read_text()) | {"name": name}
        edit(scene)
        (scene_directory / f"{name}.json").write_text(json.dumps(scene))
    result_path = output_directory / "result.json"
    arguments = ["--scenes", scene_directory, "--json", result_path, "--record", output_directory / "recordings"]
    assert main(["evaluate", "--task", "HH-Transport-1Obj", *map(str, arguments), "physics=mujoco_cpu"]) == 0
    return {episode["scene"]: episode for episode in json.loads(result_path.read_text())["results"]}


@pytest.mark.parametrize("name", ["rug_1mm", "rug_5mm", "rug_30mm", "carpet_30mm", "doorway_090", "one_piece_doorway"])
def test_rugs_and_lintels_do_not_prevent_success(episodes, name):
    assert episodes[name]["success"], episodes[name]


def test_a_long_path_has_a_longer_stage(episodes):
    episode = episodes["long_haul_no_lintel"]
    assert episode["success"] and 600 < episode["stages"][0]["step_limit"] < 700
    assert episodes["rug_5mm"]["stages"][0]["step_limit"] == 450


@pytest.mark.parametrize("name", ["tucked_chair", "shelf_place_070"])
def test_a_task_that_the_planner_rejects_runs_and_counts(episodes, output_directory, name):
    recording = load_recording(output_directory / "recordings" / episodes[name]["recording"])
    assert episodes[name]["cause"] != "unstable" and episodes[name]["steps"] > 30
    assert np.isfinite(recording.body_pos).all() and np.isfinite(recording.object_pos).all()


def test_a_spare_object_among_200_pieces_of_furniture_replays(episodes, output_directory):
    path = output_directory / "recordings" / episodes["spare_object"]["recording"]
    assert len(json.loads(load_recording(path).scene)["furniture"]) == 201
    assert main(["replay", str(path), "--out", str(output_directory / "replay.html")]) == 0
