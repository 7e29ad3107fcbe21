"""Options, atomic writes and the filmstrip's camera, for the files that ``replay`` writes."""

import resource
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pxr import Usd

from humanoid_horizon.evaluation.recording import load_recording, save_recording
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.kinematics import compute_forward_kinematics


@contextmanager
def limit_file_size(byte_count):
    """Make writes beyond ``byte_count`` fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("-o a.html --size 320x200", "--size"),
        ("-o a.png --speed 2", "--speed"),
        ("-o a.png a.usd --follow", "--follow"),
        ("-o a.usd --size 640x400", "--size"),
        ("-o a.html --port 0", "--port"),
        ("--list -o a.html", "--out"),
        ("--list --episode 0", "--episode"),
    ],
)
def test_option_without_effect_is_rejected(episode_directory, monkeypatch, capsys, arguments, option, run_replay):
    monkeypatch.chdir(episode_directory.parent)
    assert run_replay(episode_directory, *arguments.split()) == 2
    assert f"{option} would have no effect" in capsys.readouterr().err
    assert list(episode_directory.parent.iterdir()) == [episode_directory]


def test_option_for_only_some_outputs_is_reported_for_the_others(episode_directory, tmp_path, capsys, run_replay):
    assert run_replay(episode_directory, "--speed", 2, "-o", tmp_path / "a.html", tmp_path / "a.usd") == 0
    assert ["without --speed" in line for line in capsys.readouterr().out.splitlines()[-2:]] == [False, True]


def test_usd_marks_are_within_frames(episode_directory, tmp_path, run_replay):
    assert run_replay(episode_directory, "--frames", "25:35", "-o", tmp_path / "a.usda") == 0
    stage = Usd.Stage.Open(str(tmp_path / "a.usda"))
    assert stage.GetDefaultPrim().GetCustomDataByKey("marks") == {"Start": 25, "Failure: dropped": 33, "End": 35}
    visibility = [stage.GetAttributeAtPath(f"/World/Goals/Object_{n}.visibility").Get(25) for n in (1, 2)]
    assert visibility == ["invisible", "inherited"]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".html", ".mp4", ".gif", ".png", ".usda", ".usdc"])
def test_failed_write_keeps_the_previous_output(episode_directory, tmp_path, capsys, suffix, run_replay):
    path = tmp_path / f"a{suffix}"
    assert run_replay(episode_directory, "--frames", "0:0", "-o", path) == 0
    previous_content = path.read_bytes()
    capsys.readouterr()
    with limit_file_size(1000):
        assert run_replay(episode_directory, "--frames", "1:1", "-o", path) != 0
    assert path.read_bytes() == previous_content
    [message] = capsys.readouterr().err.splitlines()
    assert str(path) in message


def test_failed_write_keeps_the_previous_recording(episode_directory):
    previous_content = (episode_directory / "0.npz").read_bytes()
    recording = load_recording(episode_directory / "1.npz")
    with limit_file_size(1000), pytest.raises(OSError, match="too large"):
        save_recording(recording, episode_directory / "0.npz")
    assert (episode_directory / "0.npz").read_bytes() == previous_content


@pytest.fixture
def aisle_recording_path(tmp_path, make_scene_document, make_recording):
    """Two frames facing +x, with an object ahead. A cabinet is on the right, and then on the left."""
    document = make_scene_document()
    document["room"]["size"] = [14.0, 10.0]
    document["furniture"] = [
        {"category": "box", "size": [3.0, 0.3, 1.0], "position": [x, y, 0.0]} for x, y in ((-3, -1), (3, 1))
    ]
    root_pos = np.array([[-3, 0, HUMANOID.rest_height], [3, 0, HUMANOID.rest_height]])
    body_pos, body_quat = compute_forward_kinematics(
        root_pos, np.tile([0, 0, 0, 1.0], (2, 1)), np.zeros((2, HUMANOID.joint_count)), HUMANOID
    )
    recording = make_recording(document, frames_per_stage=1)
    recording.object_pos[:, 0] = root_pos + np.array([0.5, 0, 0.4])
    save_recording(replace(recording, body_pos=body_pos, body_quat=body_quat), tmp_path / "aisle.npz")
    return tmp_path / "aisle.npz"


def find_object_sides(run_replay, recording_path, *options):
    """Return for both frames whether the magenta object is right of the image center, as seen from the right."""
    assert run_replay(recording_path, "-o", recording_path.with_suffix(".png"), *options) == 0
    with Image.open(recording_path.with_suffix(".png")) as image:
        red, green, blue = np.moveaxis(np.asarray(image, int), 2, 0)
    masks = np.array_split(np.minimum(red, blue) - green > 70, 2, axis=1)
    return [bool(mask.nonzero()[1].mean() > mask.shape[1] / 2) for mask in masks]


def test_filmstrip_camera_stays_on_one_side(aisle_recording_path, run_replay):
    assert len(set(find_object_sides(run_replay, aisle_recording_path))) == 1


@pytest.mark.parametrize(("azimuth", "expected"), [(-90, True), (90, False)])
def test_filmstrip_applies_azimuth(aisle_recording_path, azimuth, expected, run_replay):
    assert find_object_sides(run_replay, aisle_recording_path, "--azimuth", azimuth) == [expected, expected]
