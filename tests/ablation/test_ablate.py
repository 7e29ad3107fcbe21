"""``humanoid-horizon ablate``, with a minimal budget."""

import json

import pytest
from PIL import Image

from humanoid_horizon import weights
from humanoid_horizon.ablation import run
from humanoid_horizon.ablation.config import ARMS, Settings, read_results
from humanoid_horizon.ablation.summary import format_table
from humanoid_horizon.cli import main
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.rooms.sources import load_scenes


@pytest.fixture
def list_training_calls(monkeypatch, tmp_path):
    """Return a function that lists the configurations and snapshot updates with which an arm calls ``train_ppo``."""
    settings = Settings(
        task="HH-Transport-2Obj",
        samples=6 * 4 * 32,
        num_envs=4,
        points=3,
        start="",
        overrides=[],
        curve_scenes="validation",
        table_scenes="unseen",
        episodes_per_scene=1,
    )

    def list_calls(arm):
        calls = []

        def record_call(env_cfg, agent_cfg, snapshot_updates, _):
            calls.append((env_cfg.to_dict(), agent_cfg.to_dict(), snapshot_updates))

        monkeypatch.setattr(run, "train_ppo", record_call)
        run.train_arm(settings, arm, 0, weights.SINGLE_OBJECT, tmp_path)
        return calls

    return list_calls


def test_every_arm_trains_differently_from_the_full_method(list_training_calls):
    full_calls = list_training_calls("full")
    assert [arm for arm in ARMS if list_training_calls(arm) == full_calls] == ["full"]


def test_stage_after_stage_divides_the_updates_among_the_stages(list_training_calls):
    calls = list_training_calls("stage_after_stage")
    schedule = [(env_cfg["only_stage"], snapshot_updates) for env_cfg, _, snapshot_updates in calls]
    assert schedule == [(0, [2, 3]), (1, [2, 4, 6]), (None, [2, 4, 6])]


@pytest.mark.slow
def test_completed_run_writes_its_result_and_is_not_repeated(tmp_path, capsys):
    room, output_directory = tmp_path / "room.json", tmp_path / "out"
    room.write_text(serialize_scene(load_scenes("boxes-validation", 5)[0]))
    command = [
        "ablate",
        f"env.scenes={room}",
        "--out",
        str(output_directory),
        "--curve-scenes",
        str(room),
        "--table-scenes",
    ]
    command += [str(room), "--episodes-per-scene", "1", "--num-envs", "4", "--samples", "256", "--points", "1"]
    command += ["--seeds", "0", "--arms", "stage_after_stage"]
    assert main(command) == 0
    (result,) = read_results(output_directory)
    assert [score.samples for score in result.curve] == [0, 256]
    assert [len(score.succ) for score in result.final.values()] == [2, 5]
    assert (
        "One stage after another | 1 |" in (output_directory / "table.md").read_text()
        and Image.open(output_directory / "curves.png").width
    )
    latest = output_directory / "logs" / "stage_after_stage-seed0" / "latest.pt"
    assert read_checkpoint(latest)["updates"] == 2 and read_checkpoint(latest.with_name("after_1.pt"))

    latest.unlink()
    assert main(command) == 0 and not latest.exists()
    assert main([*command, "--samples", "512"]) == 2
    assert "holds runs with samples 256" in capsys.readouterr().err

    runs = [type(result).model_validate(json.loads(result.model_dump_json())) for _ in range(3)]
    for seed_result, success_rate in zip(runs, (0.5, 0.6, 0.7), strict=True):
        seed_result.final[5].succ_all = success_rate
    assert format_table(runs).endswith("| 60.0 ± 10.0 |\n")
