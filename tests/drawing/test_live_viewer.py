"""``--viz viser``, with viser's own client in Chromium."""

import io
import socket

import numpy as np
import pytest
import torch
from isaaclab.app import launch_simulation
from PIL import Image

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.tasks.env import TransportEnv
from humanoid_horizon.tasks.launch import load_task_config
from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = pytest.mark.slow

WIDTH, HEIGHT = 640, 480
FIELD_OF_VIEW = 2 * np.arctan(15.2908 / 2 / 12)
"""From Isaac Lab's default vertical aperture and focal length, in mm."""
TOLERANCE = 0.5
TIMEOUT_MS = 120_000
BOX_SIZE = [0.36, 0.36, 0.42]
GOALS = np.array([[1.5, 1.8, 0.0], [-1.5, -1.5, 0.0]])


@pytest.fixture(scope="module")
def env(make_box_scene):
    """The second stage of ``play``, with the first object placed. Its marker counts are divisible by ``num_envs``."""
    overrides = ["physics=mujoco_cpu", f"env.goal_tolerance={TOLERANCE}"]
    cfg, _ = load_task_config("HH-Transport-2Obj", overrides, playing=True)
    cfg.scene.num_envs, cfg.seed = 2, 0
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cfg.sim.default_visualizer_cfg.port = probe.getsockname()[1]
    starts = ([1.5, 1.75, 0.0], [-2.2, 1.5, 0.0])
    scene = make_box_scene([(BOX_SIZE, 5.0, start, goal) for start, goal in zip(starts, GOALS.tolist(), strict=True)])
    with launch_simulation(cfg, {"visualizer": ["viser"]}), torch.no_grad():
        env = TransportEnv(cfg, scenes=[scene])
        try:
            env.reset()
            command = transport(env)
            command.stage[:], command.progress.placed[:, 0], command.route.stale[:] = 1, True, True
            env.step(torch.zeros_like(env.action_manager.action))
            yield env
        finally:
            env.close()


@pytest.fixture(scope="module")
def client_view(browser, env):
    """Return the panel's text and the rendered scene after a reload, as Isaac Lab positions only the first camera."""
    with browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}) as page:
        page.set_default_timeout(TIMEOUT_MS)
        for _ in range(2):
            page.goto(f"http://127.0.0.1:{env.cfg.sim.default_visualizer_cfg.port}/")
            label = page.get_by_text("Physics:").text_content()
            env.sim.render()
        # The client loads meshes over several frames.
        for _ in range(5):
            screenshot = page.screenshot(style="body * { visibility: hidden } canvas { visibility: visible }")
            pixels = np.asarray(Image.open(io.BytesIO(screenshot)).convert("RGB"), int)
            if all(compute_color_mask(pixels, name).any() for name in ("yellow", "green", "blue")):
                break
    return label, pixels


def compute_color_mask(pixels, name):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    dominance = {
        "yellow": np.minimum(red, green) - blue - 2 * abs(red - green),
        "green": green - np.maximum(red, blue),
        "blue": blue - np.maximum(red, green),
    }
    return dominance[name] > 50


def test_page_names_the_physics_preset(client_view):
    assert client_view[0] == "Physics: mujoco_cpu"


def test_markers_are_visible_at_their_positions(env, client_view):
    viewer_cfg, command = env.cfg.sim.default_visualizer_cfg, transport(env)
    x, y, z = offset = np.subtract(viewer_cfg.eye, viewer_cfg.lookat)
    angles = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    camera = Camera(np.array(viewer_cfg.lookat), np.linalg.norm(offset), *angles, FIELD_OF_VIEW)

    def count_pixels(color, position):
        """Count the pixels of ``color`` in a 7 x 7 window at ``position``."""
        column, row, depth = camera.compute_projection(WIDTH, HEIGHT) @ (np.asarray(position) - camera.eye)
        row, column = int(row / depth), int(column / depth)
        return compute_color_mask(client_view[1][row - 3 : row + 4, column - 3 : column + 4], color).sum()

    assert count_pixels("yellow", command.progress.object_pos[0].numpy() + (0, 0, 0.36)) >= 20
    assert count_pixels("green", GOALS[1] + (0, 0, 0.21)) >= 20
    assert count_pixels("blue", [*command.route.waypoint[0, :2].tolist(), 0.06]) >= 20
    assert count_pixels("blue", [*command.route.points[0, -4].tolist(), 0.06]) >= 4
    for angle in np.linspace(0, 2 * np.pi, 4, endpoint=False):
        direction, center = np.array([np.cos(angle), np.sin(angle), 0]), GOALS[0] + (0, 0, 0.45)
        assert count_pixels("green", center + TOLERANCE * direction) >= 4
        assert count_pixels("green", center + 0.2 * direction) == 0
