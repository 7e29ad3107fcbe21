"""``motion import`` replaces only its own unmodified output, and does so atomically."""

import errno
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from scipy import sparse

from humanoid_horizon.cli import main
from humanoid_horizon.motion.clip import load_clip, save_clip

from .synthetic_motion import make_walk, write_bvh

CLIP_PATH, FILMSTRIP_PATH = Path("out/walk.npz"), Path("out/walk.png")


def run_import(*arguments):
    return main(["motion", "import", *arguments, "--out", "out"])


def read_outputs():
    return {path: path.read_bytes() for path in Path("out").iterdir()}


@pytest.fixture(scope="module")
def imported_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("imported")
    for name in ("other", "walk"):
        write_bvh(directory / f"{name}.bvh", make_walk(seconds=0.04))
    assert main(["motion", "import", str(directory / "walk.bvh"), "--out", str(directory / "out")]) == 0
    return directory


@pytest.fixture(autouse=True)
def copy_imported_directory(imported_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(imported_directory, tmp_path / "copy"))


def write_photo():
    Image.new("RGB", (64, 48), "red").save(FILMSTRIP_PATH)


def write_photo_without_clip():
    CLIP_PATH.unlink()
    write_photo()


def annotate_filmstrip():
    with Image.open(FILMSTRIP_PATH) as image:
        metadata = PngInfo()
        for key, value in image.text.items():
            metadata.add_text(key, value)
        image.putpixel((50, 50), (255, 0, 0))
        image.save(FILMSTRIP_PATH, pnginfo=metadata)


def write_version_0_4_outputs():
    """Write a clip without a checksum or a robot name, and a filmstrip without metadata."""
    with np.load(CLIP_PATH) as archive:
        arrays = {key: archive[key] for key in archive.files if key not in ("import_checksum", "robot")}
    np.savez(CLIP_PATH, **arrays)
    image = Image.new("RGB", (642, 400), "white")
    for left in (0, 322):
        image.paste("tan", (left, 0, left + 320, 400))
    image.save(FILMSTRIP_PATH)


def edit_version_0_4_filmstrip():
    write_version_0_4_outputs()
    os.utime(FILMSTRIP_PATH, (0, CLIP_PATH.stat().st_mtime + 600))


def edit_clip():
    clip = load_clip(CLIP_PATH)
    save_clip(replace(clip, root_pos=clip.root_pos + 1), CLIP_PATH)


def write_sparse_matrix():
    sparse.save_npz(CLIP_PATH, sparse.eye_array(3).tocsr())  # Like a clip, it has the key "format".


@pytest.mark.parametrize(
    ("write_user_file", "path"),
    [
        (write_photo, FILMSTRIP_PATH),
        (write_photo_without_clip, FILMSTRIP_PATH),
        (annotate_filmstrip, FILMSTRIP_PATH),
        (edit_version_0_4_filmstrip, FILMSTRIP_PATH),
        (edit_clip, CLIP_PATH),
        (write_sparse_matrix, CLIP_PATH),
    ],
)
def test_user_file_stops_the_import_before_any_write(capsys, write_user_file, path):
    write_user_file()
    expected = read_outputs()
    assert run_import("other.bvh", "walk.bvh") == 2
    assert f"{path}: was not written by `motion import`" in capsys.readouterr().err
    assert read_outputs() == expected


def test_user_png_is_irrelevant_without_a_filmstrip():
    write_photo()
    expected = FILMSTRIP_PATH.read_bytes()
    assert run_import("walk.bvh", "--no-filmstrip") == 0
    assert FILMSTRIP_PATH.read_bytes() == expected


@pytest.mark.parametrize("is_version_0_4", [False, True])
def test_unmodified_outputs_are_replaced(is_version_0_4):
    if is_version_0_4:
        write_version_0_4_outputs()
    previous = read_outputs()
    assert run_import("walk.bvh", "--held", "always") == 0
    assert load_clip(CLIP_PATH).object_held.all() and FILMSTRIP_PATH.read_bytes() != previous[FILMSTRIP_PATH]


def test_failed_write_keeps_both_earlier_outputs(monkeypatch):
    def write_to_full_disk(image, path, *args, **kwargs):
        Path(path).write_bytes(b"\x89PNG")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    expected = read_outputs()
    monkeypatch.setattr(Image.Image, "save", write_to_full_disk)
    assert run_import("walk.bvh", "--held", "always") != 0
    assert read_outputs() == expected
