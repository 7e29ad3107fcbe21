"""Synthetic scenes, recordings and episode results, and a Chromium page."""

import json
import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy.spatial.transform import Rotation

from humanoid_horizon.cli import main
from humanoid_horizon.drawing.playback import ViewOptions
from humanoid_horizon.drawing.replay_server import create_replay_server
from humanoid_horizon.evaluation.episode_result import EpisodeResult, StageResult
from humanoid_horizon.evaluation.recording import Recording, save_recording
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import LinkGeometry, RobotGeometry, Shape
from humanoid_horizon.robot.kinematics import compute_forward_kinematics

FRAMES_PER_STAGE = 20


@pytest.fixture(scope="session")
def markup():
    """Text that HTML, Jinja and a terminal would each interpret unless it is escaped."""
    return '</script><img src=x onerror="window.ran=1"> "quoted" {{ 7*7 }} \x1b[2J é'


@pytest.fixture(scope="session")
def make_scene_document():
    """A factory of scene documents: a 6 x 5 m room with one bench and two boxes, of which the first is magenta."""

    def make_box(start, goal, **fields):
        poses = {"start": {"position": start, "yaw": 0.3}, "goal": {"position": goal}}
        return {"category": "box", "size": [0.4, 0.35, 0.4], "mass": 6.0, **poses, **fields}

    def make_document(name="store-room", instruction="Put the box on the bench."):
        return {
            "format": "humanoid-horizon/scene",
            "version": 1,
            "name": name,
            "room": {"type": "warehouse", "size": [6.0, 5.0]},
            "start": {"position": [0.0, 0.0], "yaw": 0.0},
            "furniture": [{"category": "box", "size": [1.2, 0.7, 0.6], "position": [2.0, 1.8, 0.0], "yaw": 0.2}],
            "objects": [
                make_box([-1.5, 0.5, 0.0], [2.0, 1.7, 0.6], instruction=instruction, color=[1.0, 0.0, 1.0]),
                make_box([1.5, -1.0, 0.0], [-2.0, -1.5, 0.0]),
            ],
        }

    return make_document


@pytest.fixture(scope="session")
def make_recording():
    """A factory of kinematic recordings, in which the humanoid walks to each object and carries it to its goal."""

    def make_walk_recording(scene_document, frames_per_stage=FRAMES_PER_STAGE, outcome=None):
        objects = scene_document["objects"]
        starts, goals = (
            np.array([np.add(item[key]["position"], (0, 0, item["size"][2] / 2)) for item in objects])
            for key in ("start", "goal")
        )
        robot_start = [*scene_document["start"]["position"], 0]
        waypoints = np.vstack([robot_start, np.stack([starts, goals], axis=1).reshape(-1, 3)])
        frames = np.arange(frames_per_stage * len(objects))
        path = np.stack(
            [np.interp(2 * frames / frames_per_stage, np.arange(len(waypoints)), axis) for axis in waypoints.T], axis=1
        )
        rotation = Rotation.from_euler("z", np.arctan2(*np.gradient(path[:, 1::-1], axis=0).T)[:, None])
        joint_pos = np.zeros((len(frames), HUMANOID.joint_count))
        for side, sign in (("right", 1), ("left", -1)):
            joint_pos[:, HUMANOID.joint_names.index(f"{side}_hip_pitch")] = 0.5 * sign * np.sin(frames / 5)
            joint_pos[:, HUMANOID.joint_names.index(f"{side}_elbow")] = -1.2
        root_pos = path * (1, 1, 0) + rotation.apply((-0.35, 0, HUMANOID.rest_height))
        stage_fraction = (frames[:, None] / frames_per_stage - np.arange(len(objects)))[..., None]
        is_carried = (stage_fraction >= 0.5) & (stage_fraction < 0.95)
        carried_pos = (path * (1, 1, 0) + (0, 0, 1))[:, None]
        object_pos = np.where(is_carried, carried_pos, np.where(stage_fraction < 0.5, starts, goals))
        object_quat = np.where(is_carried, rotation.as_quat()[:, None], (0, 0, 0, 1.0))
        link_poses = compute_forward_kinematics(root_pos, rotation.as_quat(), joint_pos, HUMANOID)
        stage = frames // frames_per_stage
        return Recording(30, json.dumps(scene_document), *link_poses, object_pos, object_quat, stage, outcome)

    return make_walk_recording


@pytest.fixture(scope="session")
def scale_robot():
    """A function that scales a recording's robot about the floor below its root, and adds a link without shapes."""

    def scale_shapes(shapes, scale):
        return tuple(
            Shape(
                shape.kind,
                tuple(scale * value for value in shape.center),
                scale * shape.radius,
                tuple(scale * value for value in shape.half_extents),
            )
            for shape in shapes
        )

    def scale_recording(recording, scale):
        links = [
            replace(link, shapes=scale_shapes(link.shapes, scale), markers=scale_shapes(link.markers, scale))
            for link in recording.geometry.links
        ]
        # The new link is second, so that the index of every later link and of every object changes.
        links.insert(1, LinkGeometry("waist", "center", ()))
        source_links = [0, *range(len(recording.geometry.links))]
        origin = recording.body_pos[:, :1] * (1, 1, 0)
        return replace(
            recording,
            body_pos=origin + scale * (recording.body_pos[:, source_links] - origin),
            body_quat=recording.body_quat[:, source_links],
            geometry=RobotGeometry("scaled", scale * recording.geometry.height, tuple(links)),
        )

    return scale_recording


@pytest.fixture(scope="session")
def make_episode_result():
    """A factory of two-stage results. With a ``cause``, the second stage fails at step 33."""

    def make_result(index=0, cause=None, scene="store-room", steps=40):
        success = cause is None
        stages = [StageResult(True, None, "box", 6.0, steps // 2), StageResult(success, cause, "crate", 12.0, steps)]
        return EpisodeResult(scene, index, stages, success, cause, None if success else 33, steps, f"{index}.npz")

    return make_result


@pytest.fixture
def episode_directory(tmp_path, make_scene_document, make_recording, make_episode_result, markup):
    """Episode 0 succeeds, 1 and 3 drop an object, and 2 falls. Episode 3 has markup as its name and instruction."""
    (directory := tmp_path / "episodes").mkdir()
    for index, cause in enumerate((None, "dropped", "fell", "dropped")):
        document = make_scene_document(markup, markup) if index == 3 else make_scene_document(f"room-{index}")
        outcome = make_episode_result(index, cause, document["name"])
        save_recording(make_recording(document, outcome=outcome), directory / f"{index}.npz")
    return directory


@pytest.fixture(scope="session")
def run_replay():
    """A function that runs ``humanoid-horizon replay`` in this process, and returns its exit status."""
    return lambda *arguments: main(["replay", *map(str, arguments)])


@pytest.fixture(scope="session")
def serve_episodes():
    """A context manager that serves entries of ``episode_directory`` on a free loopback port, and yields the URL."""

    @contextmanager
    def serve_entries(entries):
        with create_replay_server(entries, entries[0], ViewOptions(range(2 * FRAMES_PER_STAGE)), port=0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield "http://{}:{}/".format(*server.server_address)
            finally:
                server.shutdown()

    return serve_entries


@pytest.fixture(scope="module")
def browser():
    if not (chromium_path := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page on which any error, or any request other than a navigation, fails the test."""
    with browser.new_page(viewport={"width": 800, "height": 560}) as page:
        errors = []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or errors.append(request.url))
        yield page
        assert not errors
