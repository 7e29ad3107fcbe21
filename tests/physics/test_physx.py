"""The pretrained policy under the ``physx`` preset."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.rooms.sources import load_scenes


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("ovphysx"), reason="needs isaaclab[ovphysx]")
def test_pretrained_policy_moves_objects_on_ovphysx(tmp_path):
    (tmp_path / "rooms").mkdir()
    for scene in load_scenes("validation", 1)[:8]:
        (tmp_path / "rooms" / f"{scene.name}.json").write_text(serialize_scene(scene))
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks" / "physx_on_cpu.py", "evaluate"]
    command += ["--task", "HH-Transport-1Obj", "--scenes", "rooms", "--json", "result.json", "physics=physx"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["physics"] == "physx" and result["succ_all"] >= 5 / 8
