"""Training is reproducible, and a checkpoint restores all of its state in a new environment."""

import pytest
import torch

from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = pytest.mark.slow

ITERATION_COUNT = 3
WITHOUT_OPTIMIZER = {"actor": True, "critic": True, "optimizer": False, "iteration": True}


def assert_identical(actual, expected):
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)


@pytest.fixture(scope="module")
def checkpoint_path(make_env, make_runner, two_box_scene, tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    with make_env([two_box_scene], 16) as env:
        runner = make_runner(env, log_dir=str(directory))
        runner.learn(ITERATION_COUNT)
        with torch.inference_mode():
            transport(env).finish(torch.tensor([0]))
        runner.save(str(directory / "model.pt"))
    return directory / "model.pt"


def test_same_seed_gives_identical_weights(checkpoint_path, make_env, make_runner, two_box_scene):
    with make_env([two_box_scene], 16) as env:
        runner = make_runner(env)
        runner.learn(ITERATION_COUNT)
    assert_identical(runner.alg.actor.state_dict(), torch.load(checkpoint_path)["actor_state_dict"])


@pytest.mark.parametrize("load_cfg", [None, WITHOUT_OPTIMIZER])
def test_checkpoint_restores_all_training_state(checkpoint_path, make_env, make_runner, two_box_scene, load_cfg):
    with make_env([two_box_scene], 16) as env:
        runner = make_runner(env)
        runner.load(str(checkpoint_path), load_cfg)
        saved, resumed = torch.load(checkpoint_path), runner.alg.save()
    assert runner.current_learning_iteration == ITERATION_COUNT - 1 and resumed["samples"] == saved["samples"]
    saved_starts, resumed_starts = (state["env"]["terms"].pop("events.start") for state in (saved, resumed))
    assert saved_starts["keys"] == resumed_starts["keys"] == [(1, 0)]
    assert_identical(resumed_starts["states"], saved_starts["states"])
    assert_identical(resumed["env"]["terms"], saved["env"]["terms"])
    assert_identical(resumed["amp_training"]["replay"], saved["amp_training"]["replay"])
    for network in ("actor", "anchor", "critic", "discriminator"):
        assert_identical(resumed[f"{network}_state_dict"], saved[f"{network}_state_dict"])
    if load_cfg is None:
        assert_identical(resumed["optimizer_state_dict"]["state"], saved["optimizer_state_dict"]["state"])
        assert_identical(resumed["amp_training"]["optimizer"]["state"], saved["amp_training"]["optimizer"]["state"])
    else:
        assert not resumed["optimizer_state_dict"]["state"]
