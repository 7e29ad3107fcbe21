"""Every output draws the robot that the recording stores, whatever its size and its link count.

A camera that scales with the robot sees the same silhouette at every scale, so the default humanoid is the reference.
"""

import io
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from pxr import Usd, UsdGeom

from humanoid_horizon.drawing.filmstrip import filmstrip
from humanoid_horizon.drawing.playback import open_replay
from humanoid_horizon.drawing.primitives import ShapeRow
from humanoid_horizon.evaluation.recording import load_recording, save_recording

SCALE = 0.6


@pytest.fixture
def recording(make_scene_document, make_recording):
    """The humanoid in one pose at the center of an empty room. The objects are in a corner, and do not occlude it."""
    walk = make_recording(make_scene_document() | {"furniture": []})
    return replace(
        walk,
        body_pos=np.broadcast_to(walk.body_pos[0] - walk.body_pos[0, 0] * (1, 1, 0), walk.body_pos.shape),
        body_quat=np.broadcast_to(walk.body_quat[0], walk.body_quat.shape),
        object_pos=np.broadcast_to((2.5, 2.0, 0.2), walk.object_pos.shape),
    )


@pytest.fixture
def recording_paths(recording, scale_robot, tmp_path):
    """The recordings of the default humanoid and of the scaled robot."""
    paths = tmp_path / "default.npz", tmp_path / "scaled.npz"
    save_recording(recording, paths[0])
    save_recording(scale_robot(recording, SCALE), paths[1])
    return paths


def assert_same_limb_silhouettes(expected_image, image):
    """Compare the pixels of the orange right limbs, and those of the blue left limbs."""
    red, _, blue = np.moveaxis(np.array([expected_image.convert("RGB"), image.convert("RGB")], int), -1, 0)
    for expected_mask, mask in (red - blue > 90, blue - red > 70):
        assert expected_mask.sum() > 100
        assert (expected_mask & mask).sum() / (expected_mask | mask).sum() > 0.8


def read_first_frame(path):
    if path.suffix != ".mp4":
        with Image.open(path) as image:
            return image.convert("RGB")
    header, first_frame, *_ = imageio_ffmpeg.read_frames(str(path))
    return Image.frombytes("RGB", header["size"], first_frame)


def test_filmstrip_function_draws_the_given_geometry(recording_paths):
    default, scaled = map(load_recording, recording_paths)
    expected_image = filmstrip(default.body_pos, default.body_quat, frames=1)
    image = filmstrip(scaled.body_pos, scaled.body_quat, frames=1, geometry=scaled.geometry)
    assert_same_limb_silhouettes(expected_image, image)
    with pytest.raises(ValueError, match="body_pos has 16 links, but the robot 'humanoid28' has 15"):
        filmstrip(scaled.body_pos, scaled.body_quat)


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "options"), [(".png", []), (".gif", ["--follow"]), (".mp4", ["--follow"])])
def test_image_outputs_draw_the_recorded_robot(recording_paths, run_replay, suffix, options):
    for path in recording_paths:
        assert run_replay(path, "--frames", "5:5", "--azimuth", -110, *options, "-o", path.with_suffix(suffix)) == 0
    assert_same_limb_silhouettes(*(read_first_frame(path.with_suffix(suffix)) for path in recording_paths))


@pytest.mark.slow
def test_web_page_follows_the_recorded_robot(recording_paths, run_replay, page):
    screenshots = []
    for path in recording_paths:
        assert run_replay(path, "--frames", "5:5", "--azimuth", -110, "--follow", "-o", path.with_suffix(".html")) == 0
        page.goto(path.with_suffix(".html").as_uri())
        page.get_by_text("frame 5 of 5").wait_for()
        screenshots.append(Image.open(io.BytesIO(page.locator("canvas").screenshot())))
    assert_same_limb_silhouettes(*screenshots)


def test_usd_stage_has_the_recorded_links_and_height(recording_paths, run_replay, tmp_path):
    assert run_replay(recording_paths[1], "--frames", "0:0", "-o", tmp_path / "scaled.usda") == 0
    stage = Usd.Stage.Open(str(tmp_path / "scaled.usda"))
    robot = stage.GetPrimAtPath("/World/Humanoid")
    assert tuple(robot.GetChildrenNames()) == load_recording(recording_paths[1]).geometry.link_names
    bounds = UsdGeom.BBoxCache(0, ["default"]).ComputeWorldBound(robot).ComputeAlignedRange()
    assert (bounds.min[2], bounds.max[2]) == pytest.approx((0, 1.6 * SCALE), abs=0.02)
    object_position = stage.GetAttributeAtPath("/World/Objects/Object_1.xformOp:translate").Get(0)
    assert tuple(object_position) == pytest.approx((2.5, 2.0, 0.2))


def test_overview_contains_a_large_robot(recording, scale_robot, tmp_path):
    save_recording(scale_robot(recording, 3.0), tmp_path / "large.npz")
    replay = open_replay(tmp_path / "large.npz")
    camera, robot_shape_count = replay.plan_overview(), sum(map(len, replay.body_shapes[: len(replay.robot.links)]))
    shapes = replay.build_visible_shapes(0, camera)[:robot_shape_count]
    tops = shapes[:, ShapeRow.CENTER] + np.outer(shapes[:, ShapeRow.RADIUS], (0, 0, 1))
    projected = (tops - camera.eye) @ camera.compute_projection(160, 100).T
    pixels = projected[:, :2] / projected[:, 2:]
    assert ((pixels >= 0) & (pixels <= (160, 100))).all()
