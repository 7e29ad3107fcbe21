"""The ``replay`` command: its outputs, its errors and its server."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence
from pxr import Usd, UsdGeom, UsdUtils
from scipy.spatial.transform import Rotation

from humanoid_horizon.evaluation.recording import load_recording
from humanoid_horizon.robot.body import HUMANOID

TIMEOUT_SECONDS = 120


def find_magenta_pixels(image):
    """Return the (row, column) indices of the pixels that show the first object."""
    red, green, blue = np.moveaxis(np.asarray(image).astype(int), 2, 0)
    return np.argwhere(np.minimum(red, blue) - green > 70)


@pytest.mark.parametrize("suffix", [".usd", ".usda"])
def test_usd_round_trips_every_pose(episode_directory, tmp_path, suffix, markup, run_replay):
    assert run_replay(episode_directory, "--episode", 3, "--out", path := tmp_path / f"new/episode{suffix}") == 0
    recording, stage = load_recording(episode_directory / "3.npz"), Usd.Stage.Open(str(path))
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()) == (0, 39, 30)
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Z", 1)
    layers, assets, unresolved = UsdUtils.ComputeAllDependencies(str(path))
    assert (len(layers), assets, unresolved) == (1, [], [])
    names = [f"Humanoid/{name}" for name in HUMANOID.link_names] + ["Objects/Object_1", "Objects/Object_2"]
    body_prims = [stage.GetPrimAtPath(f"/World/{name}") for name in names]
    for frame in range(40):
        matrices = np.array([UsdGeom.XformCache(frame).GetLocalToWorldTransform(prim) for prim in body_prims])
        positions = np.vstack([recording.body_pos[frame], recording.object_pos[frame]])
        rotations = Rotation.from_quat(np.vstack([recording.body_quat[frame], recording.object_quat[frame]]))
        np.testing.assert_allclose(matrices[:, 3, :3], positions, atol=1e-5)
        np.testing.assert_allclose(matrices[:, :3, :3], rotations.inv().as_matrix(), atol=1e-5)

    bounds_cache = UsdGeom.BBoxCache(0, ["default"])
    object_bounds = bounds_cache.ComputeWorldBound(body_prims[-1]).ComputeAlignedRange()
    np.testing.assert_allclose(
        [object_bounds.min, object_bounds.max], [(1.3, -1.175, 0), (1.7, -0.825, 0.4)], atol=1e-5
    )
    robot_bounds = bounds_cache.ComputeWorldBound(stage.GetPrimAtPath("/World/Humanoid")).ComputeAlignedRange()
    assert (robot_bounds.min[2], robot_bounds.max[2]) == pytest.approx((0, 1.6), abs=0.02)
    goal = UsdGeom.Imageable(stage.GetPrimAtPath("/World/Goals/Object_1"))
    assert [goal.ComputeVisibility(frame) for frame in (19, 20)] == ["inherited", "invisible"]
    assert goal.GetPrim().GetAttribute("caption").Get().endswith(markup)
    expected_marks = {"Start": 0, "Stage 2": 20, "Failure: dropped": 33, "End": 39}
    assert [stage.GetDefaultPrim().GetCustomDataByKey(key) for key in ("scene", "marks")] == [markup, expected_marks]


@pytest.mark.slow
def test_videos_have_the_episode_duration_and_show_the_object_moving(episode_directory, tmp_path, run_replay):
    assert (
        run_replay(episode_directory, "--size", "240x150", "--speed", 2, "-o", tmp_path / "a.mp4", tmp_path / "a.gif")
        == 0
    )
    reader = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    header = next(reader)
    video = [Image.frombytes("RGB", header["size"], frame) for frame in reader]
    assert (header["fps"], header["size"], len(video)) == (30, (240, 150), 20)
    with Image.open(tmp_path / "a.gif") as file:
        gif = [frame.convert("RGB") for frame in ImageSequence.Iterator(file)]
    assert sum(frame.info["duration"] for frame in gif) == pytest.approx(667, abs=40)
    mp4_centroids, gif_centroids = (
        [find_magenta_pixels(frames[i]).mean(axis=0) for i in (0, -1)] for frames in (video, gif)
    )
    assert np.linalg.norm(gif_centroids[0] - gif_centroids[1]) > 40
    np.testing.assert_allclose(mp4_centroids, gif_centroids, atol=2)


def test_filmstrip_shows_the_requested_frames(episode_directory, tmp_path, run_replay):
    assert run_replay(episode_directory / "0.npz", "--frames", "14:15", "-o", tmp_path / "held.png") == 0
    with Image.open(tmp_path / "held.png") as image:
        assert image.size == (642, 400)
        assert len(find_magenta_pixels(image)) > 5000


def test_listing_has_failures_first_and_escapes_control_characters(episode_directory, capsys, run_replay):
    assert run_replay(episode_directory, "--list") == 0
    output = capsys.readouterr().out
    assert [line.split()[0] for line in output.splitlines()] == ["dropped", "fell", "dropped", "success"]
    assert "\x1b" not in output and r"\x1b[2J" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.npz", "missing.npz does not exist"),
        (".", "has no recordings"),
        ("episodes --episode 9", "no episode 9"),
        ("episodes -o a.html a.avi", "a.avi: expected a file path that ends in one of .html"),
        ("episodes -o episodes", "--out episodes is a directory"),
        ("episodes -o episodes/1.npz", "is the recording itself"),
        ("episodes -o a.png --frames 40:50", "within 0:39"),
        ("episodes -o a.png --frames 7", "FIRST:LAST"),
        ("episodes -o a.mp4 --size 33x20", "even numbers"),
        ("episodes -o a.gif --speed 0", "--speed"),
        ("episodes -o a.gif --azimuth nan", "--azimuth"),
        ("episodes --port 70000", "cannot listen on port 70000"),
    ],
)
def test_invalid_arguments_print_one_line_and_write_nothing(
    episode_directory, monkeypatch, capsys, arguments, message, run_replay
):
    monkeypatch.chdir(episode_directory.parent)
    modification_times = {path: path.stat().st_mtime_ns for path in episode_directory.parent.rglob("*")}
    assert run_replay(*arguments.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.stat().st_mtime_ns for path in episode_directory.parent.rglob("*")} == modification_times


@pytest.mark.slow
def test_command_serves_the_first_failure_on_loopback_until_interrupted(episode_directory):
    script = "import signal, sys; from humanoid_horizon.cli import main; "
    script += "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"
    command = [sys.executable, "-c", script, "replay", episode_directory, "--no-browser"]
    with ThreadPoolExecutor(1) as reader, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            urls = (word for line in process.stdout for word in line.split() if word.startswith("http"))
            url = reader.submit(next, urls).result(TIMEOUT_SECONDS)
            assert url.startswith("http://127.0.0.1:")
            with build_opener(ProxyHandler({})).open(url, timeout=TIMEOUT_SECONDS) as response:
                assert b"<h1>room-1</h1>" in response.read()
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT_SECONDS) == 0
        finally:
            process.kill()


@pytest.mark.slow
def test_command_imports_neither_a_simulator_nor_torch(episode_directory, tmp_path):
    script = "import sys; from humanoid_horizon.cli import main; assert main() == 0; print(*sys.modules)"
    output_paths = [tmp_path / f"episode{suffix}" for suffix in (".html", ".png", ".usda")]
    command = [sys.executable, "-c", script, "replay", episode_directory, "--frames", "0:0", "--out", *output_paths]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=True)
    packages = {name.partition(".")[0] for name in result.stdout.splitlines()[-1].split()}
    assert "humanoid_horizon" in packages
    assert not packages & {"isaaclab", "mujoco", "newton", "torch", "warp"}
