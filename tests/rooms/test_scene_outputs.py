"""The files that ``scenes export`` and ``scenes check --plan`` write."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from humanoid_horizon.cli import main


def export_split(output_directory):
    return main(["scenes", "export", "--split", "boxes-validation", "--objects", "1", "--out", str(output_directory)])


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def count_red_pixels(document, image_path):
    main(["scenes", "check", str(document.save()), "--plan", str(image_path)])
    return np.isclose(imread(image_path)[..., :3], (1.0, 0.45, 0.45), atol=0.01).all(axis=2).sum()


def test_export_refuses_an_edited_room_before_writing_anything(tmp_path, capsys):
    assert export_split(tmp_path) == 0
    first_path, *_, edited_path = sorted(tmp_path.iterdir())
    first_path.unlink()
    scene = json.loads(edited_path.read_text())
    scene["objects"][0]["mass"] = 19
    edited_path.write_text(json.dumps(scene))
    expected = read_directory(tmp_path)
    assert export_split(tmp_path) == 2
    assert edited_path.name in capsys.readouterr().err and read_directory(tmp_path) == expected


def test_export_adds_missing_rooms_and_keeps_other_files(tmp_path, capsys):
    assert export_split(tmp_path) == 0
    missing_path, crlf_path, *_ = sorted(tmp_path.iterdir())
    crlf_path.write_bytes(crlf_path.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "notes.txt").write_text("mine")
    expected = read_directory(tmp_path)
    missing_path.unlink()
    assert export_split(tmp_path) == 0
    assert read_directory(tmp_path) == expected and "65 were already there" in capsys.readouterr().out


def test_export_to_a_full_disk_leaves_no_partial_file(tmp_path, monkeypatch):
    def write_partially(path, text, **_):
        path.write_bytes(text[:100].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_partially)
    assert export_split(tmp_path / "rooms") != 0
    assert read_directory(tmp_path / "rooms") == {}


@pytest.mark.parametrize(("thickness", "height"), [(0.005, 0), (0.1, 2)], ids=["rug", "canopy"])
def test_a_rug_or_an_overhead_part_does_not_hide_furniture(document, tmp_path, thickness, height):
    document.add_furniture([2, 0.9, 0.85], [0, -1.5, 0], category="sofa", color=[1, 0, 0])
    expected = count_red_pixels(document, tmp_path / "plan.png")
    document.add_furniture([3, 1.6, thickness], [0, -1.5, height])
    assert expected > 10_000 and count_red_pixels(document, tmp_path / "plan.png") == pytest.approx(expected, rel=0.02)


def test_a_failed_write_keeps_the_previous_plan(document, tmp_path, monkeypatch):
    def save_partially(_, path, **__):
        Path(path).write_bytes(b"partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    (image_path := tmp_path / "plan.png").write_bytes(b"previous")
    monkeypatch.setattr(Figure, "savefig", save_partially)
    assert main(["scenes", "check", str(document.save()), "--plan", str(image_path)]) != 0
    assert image_path.read_bytes() == b"previous"
