"""``humanoid-horizon motion import``."""

import numpy as np
import pytest
from PIL import Image

from humanoid_horizon.cli import main
from humanoid_horizon.motion.clip import load_clip

from .synthetic_motion import CARRY, FLOOR_REACH, STAND, make_amp_arrays, make_posture_sequence, make_walk, write_bvh


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh(tmp_path / "walk.bvh", make_walk(seconds=1))


def run_import(*arguments):
    return main(["motion", "import", "--no-filmstrip", *arguments])


def test_import_writes_a_clip_a_filmstrip_and_a_report(tmp_path, capsys):
    write_bvh(tmp_path / "boîte v1.2.bvh", make_posture_sequence(STAND, FLOOR_REACH, CARRY, CARRY))
    assert main(["motion", "import", "boîte v1.2.bvh", "--out", "new/my clips"]) == 0
    clip = load_clip("new/my clips/boîte v1.2.npz")
    report = capsys.readouterr().out
    assert f"{clip.name}: 91 frames, hands 0." in report and f"object held {clip.object_held.argmax()}-90" in report
    with Image.open("new/my clips/boîte v1.2.png") as image:
        red, green, blue = np.asarray(image.convert("RGB"), dtype=int).transpose(2, 0, 1)
    assert ((green > red + 40) & (green > blue + 40)).sum() > 1000  # The held box.


def test_large_retargeting_error_prints_a_warning(tmp_path, capsys):
    write_bvh(tmp_path / "long_arms.bvh", make_walk(seconds=1), bone_scales={"Hand": 2})
    assert run_import("long_arms.bvh", "walk.bvh", "--out", "out") == 0
    assert ["warning" in line for line in capsys.readouterr().out.splitlines()] == [True, False, False]


@pytest.mark.parametrize(
    ("held_option", "expected_frames"), [("always", range(31)), ("3-5, 29-30", [3, 4, 5, 29, 30]), ("auto", [])]
)
def test_held_option_sets_the_held_frames(held_option, expected_frames):
    assert run_import("walk.bvh", "--out", "out", "--held", held_option) == 0
    assert np.flatnonzero(load_clip("out/walk.npz").object_held).tolist() == list(expected_frames)


def test_held_never_overrides_detection(tmp_path):
    write_bvh(tmp_path / "carry.bvh", make_posture_sequence(CARRY, CARRY))
    assert run_import("carry.bvh", "--out", "out") == 0
    assert load_clip("out/carry.npz").object_held.all()
    assert run_import("carry.bvh", "--out", "out", "--held", "Never") == 0
    assert not load_clip("out/carry.npz").object_held.any()


def test_invalid_held_frames_are_rejected(capsys):
    assert run_import("walk.bvh", "--out", "out", "--held", "10-31") == 2
    assert "the clip's last is 30" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        run_import("walk.bvh", "--out", "out", "--held", "9-2")
    assert "frames such as" in capsys.readouterr().err


def test_import_continues_after_an_invalid_file(tmp_path, capsys):
    (tmp_path / "truncated.bvh").write_text((tmp_path / "walk.bvh").read_text()[:-500])
    assert run_import(".", "--out", "out") == 2
    output = capsys.readouterr()
    assert "truncated.bvh: is truncated" in output.err and "Imported 1 of 2" in output.out
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["walk.npz"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["walk.npz", "--out", "."], "is an input"),
        (["walk.bvh", "--out", "."], "walk.npz: was not written by `motion import`"),
        (["walk.bvh", "more/WALK.bvh", "--out", "out"], "would both become"),
        (["walk.bvh", "--out", "walk.npz"], "--out takes a directory"),
        (["walk.bvh", "missing.bvh", "--out", "out"], "no such file"),
    ],
)
def test_invalid_paths_are_rejected_before_any_write(tmp_path, capsys, arguments, cause):
    np.savez("walk.npz", **make_amp_arrays(make_walk(seconds=1)))
    (tmp_path / "more").mkdir()
    write_bvh(tmp_path / "more" / "WALK.bvh", make_walk(seconds=1))

    def read_files():
        return {file: file.read_bytes() for file in tmp_path.rglob("*.*")}

    expected = read_files()
    assert run_import(*arguments) == 2
    assert cause in capsys.readouterr().err
    assert read_files() == expected
