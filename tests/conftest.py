"""The cache isolation of all tests, and fixtures for box scenes and real Isaac Lab environments."""

import contextlib
import json
import os
import tempfile
from pathlib import Path

import pytest

from humanoid_horizon.rooms.schema import parse_scene

PRODUCT_CACHE_NAME = "humanoid-horizon"
DEPENDENCY_CACHE_NAMES = ("warp", "numba", "huggingface", "matplotlib")
"""These take minutes or a download to fill, so they persist even if the tests are their first user."""


def pytest_configure(config):
    """Give the tests and their subprocesses an empty product cache. The other caches are linked, and stay shared."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with contextlib.suppress(OSError):  # A read-only home directory has no persistent caches.
        for name in DEPENDENCY_CACHE_NAMES:
            (user_cache / name).mkdir(parents=True, exist_ok=True)
    test_cache = tempfile.TemporaryDirectory(prefix="humanoid-horizon-test-cache-")
    config.add_cleanup(test_cache.cleanup)
    for path in user_cache.glob("*"):
        if path.name != PRODUCT_CACHE_NAME:
            Path(test_cache.name, path.name).symlink_to(path.resolve())
    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setenv("XDG_CACHE_HOME", test_cache.name)
    if config.getoption("numprocesses"):  # The workers inherit it. Their OpenMP threads would compete for the cores.
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
    config.add_cleanup(monkeypatch.undo)


@pytest.fixture(scope="session")
def make_box_scene():
    """A factory of 7 x 7 m scenes. An object is (size, mass, start, goal), and furniture is (size, position)."""

    def make_scene(objects, furniture=(), name="room"):
        document = {
            "format": "humanoid-horizon/scene",
            "version": 1,
            "name": name,
            "room": {"type": "warehouse", "size": [7.0, 7.0]},
            "start": {"position": [0.0, 0.0], "yaw": 0.0},
            "furniture": [
                {"category": "box", "size": size, "position": position, "yaw": 0.0} for size, position in furniture
            ],
            "objects": [
                {
                    "category": "box",
                    "size": size,
                    "mass": mass,
                    "start": {"position": start, "yaw": 0.0},
                    "goal": {"position": goal, "yaw": 0.0},
                }
                for size, mass, start, goal in objects
            ],
        }
        return parse_scene(json.dumps(document))

    return make_scene


@pytest.fixture(scope="session")
def two_box_scene(make_box_scene):
    size = [0.36, 0.36, 0.42]
    return make_box_scene(
        [(size, 5.0, [1.5, 0.0, 0.0], [1.5, 2.0, 0.0]), (size, 4.0, [-1.0, 1.5, 0.0], [-1.5, -1.0, 0.0])]
    )


@pytest.fixture(scope="session")
def make_env():
    """A context manager that opens and resets an environment. Only one can be open at a time."""
    import torch

    from humanoid_horizon.tasks.launch import load_task_config, open_env

    @contextlib.contextmanager
    def open_test_env(scenes, env_count, *overrides, physics="mujoco_cpu", modify_cfg=None):
        cfg, _ = load_task_config(f"HH-Transport-{len(scenes[0].objects)}Obj", [f"physics={physics}", *overrides])
        cfg.scene.num_envs, cfg.seed, cfg.sim.device = env_count, 0, "cpu"
        if modify_cfg:
            modify_cfg(cfg)
        with open_env(cfg, scenes=scenes) as env:
            with torch.no_grad():
                env.reset()
            yield env

    return open_test_env


@pytest.fixture(scope="session")
def step_with_last_action():
    """A function that steps an environment without changing its PD targets, and returns the result of ``step``."""
    return lambda env: env.step(env.action_manager.get_term("targets").raw_actions.clone())


@pytest.fixture(scope="session")
def pretrained_policy():
    from humanoid_horizon import weights
    from humanoid_horizon.learning.checkpoint import load_actor, read_checkpoint

    return load_actor(read_checkpoint(weights.TEACHER)).requires_grad_(False)
