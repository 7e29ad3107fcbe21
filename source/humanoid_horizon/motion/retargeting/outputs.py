"""Output files of ``motion import``: their paths, and which existing files may be replaced."""

import hashlib
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.clip import is_unmodified_import
from humanoid_horizon.motion.sources import list_motion_files
from humanoid_horizon.utils.atomic_write import write_atomically
from humanoid_horizon.utils.npz import read_archive

_CHECKSUM_KEY = "humanoid-horizon filmstrip SHA-256"
"""The PNG text chunk that marks a filmstrip. Image editors copy text chunks, so it holds a checksum of the pixels."""
_UNMARKED_CELL_SIZE = (322, 402)
"""The width and height of one frame of a version 0.4 filmstrip, including a white separator of 2 pixels."""
_MAX_WRITE_DELAY_SECONDS = 120
"""The maximum difference between the modification times of a version 0.4 filmstrip and its clip."""


def _compute_pixel_checksum(image: Image.Image) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()


def save_filmstrip(image: Image.Image, path: Path) -> None:
    """Write ``image`` atomically as a PNG that a later import may replace."""
    metadata = PngInfo()
    metadata.add_text(_CHECKSUM_KEY, _compute_pixel_checksum(image))
    with write_atomically(path) as temporary_path:
        image.save(temporary_path, "PNG", pnginfo=metadata)


def _is_unmarked_filmstrip(image: Image.Image, path: Path, clip_path: Path) -> bool:
    """Return whether ``image`` has the layout of a version 0.4 filmstrip and was last written with ``clip_path``."""
    if not clip_path.exists() or abs(path.stat().st_mtime - clip_path.stat().st_mtime) > _MAX_WRITE_DELAY_SECONDS:
        return False
    frame_count = min(read_archive(clip_path)["object_held"].size, 8)
    width, height = _UNMARKED_CELL_SIZE
    expected_size = (min(frame_count, 4) * width - 2, (1 + (frame_count > 4)) * height - 2)
    if image.info or image.mode != "RGB" or image.size != expected_size:
        return False
    is_white_column = (np.asarray(image) == 255).all(axis=(0, 2))
    return np.array_equal(is_white_column, np.arange(image.width) % width >= width - 2)


def _is_unmodified_filmstrip(path: Path, clip_path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if _CHECKSUM_KEY in image.info:
                return image.info[_CHECKSUM_KEY] == _compute_pixel_checksum(image)
            return _is_unmarked_filmstrip(image, path, clip_path)
    except (OSError, SyntaxError, ValueError, KeyError, Image.DecompressionBombError):
        return False


def _is_unmodified_clip(path: Path) -> bool:
    try:
        return is_unmodified_import(read_archive(path))
    except (OSError, InputError):
        return False


def check_replaceable(clip_path: Path, with_filmstrip: bool) -> None:
    """Raise ``InputError`` if ``clip_path`` or its filmstrip exists and is not the unmodified output of an import."""
    cause = "was not written by `motion import`, or was modified since, and would be overwritten"
    if os.path.lexists(clip_path) and not _is_unmodified_clip(clip_path):
        raise InputError(f"{clip_path}: {cause}. Move it, or choose another --out")
    filmstrip_path = clip_path.with_suffix(".png")
    if with_filmstrip and os.path.lexists(filmstrip_path) and not _is_unmodified_filmstrip(filmstrip_path, clip_path):
        raise InputError(f"{filmstrip_path}: {cause}. Move it, choose another --out, or pass --no-filmstrip")


def plan_outputs(sources: Sequence[str], output_directory: Path, with_filmstrip: bool) -> dict[Path, Path]:
    """Return the clip path for each input file, after checking that no output overwrites a user's file."""
    if output_directory.exists() and not output_directory.is_dir():
        raise InputError(f"{output_directory}: is a file; --out takes a directory")
    inputs = {file.resolve(): file for source in sources for file in list_motion_files(source)}
    outputs, inputs_by_stem = {}, dict[str, Path]()
    for file in inputs.values():
        outputs[file] = output = output_directory / f"{file.stem}.npz"
        # Some file systems are insensitive to case and to Unicode normalization.
        if (other := inputs_by_stem.setdefault(unicodedata.normalize("NFC", file.stem).casefold(), file)) != file:
            raise InputError(f"{other} and {file} would both become {output}. Rename one, or import them separately")
        if output.resolve() in inputs:
            raise InputError(f"{output}: is an input, and would be overwritten. Choose another --out")
        check_replaceable(output, with_filmstrip)
    return outputs
