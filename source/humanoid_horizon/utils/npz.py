"""Reading and writing ``.npz`` files without pickles."""

import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.atomic_write import write_atomically
from humanoid_horizon.utils.git_lfs import reject_lfs_pointer

MAX_UNPACKED_BYTES = 2 * 10**9
_QUATERNION_NORM_TOLERANCE = 0.01


@contextmanager
def _translate_errors(path: str | Path) -> Iterator[None]:
    """Raise ``InputError`` in place of the errors of reading a malformed archive at ``path``."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"{path}: is cut off, damaged or not an .npz file ({error})") from error
    except (ValueError, MemoryError) as error:  # An array's header can declare any shape.
        raise InputError(f"{path}: holds something other than plain arrays ({error})") from error


def list_archive(path: str | Path) -> dict[str, int]:
    """Return the unpacked size in bytes of each array of the ``.npz`` file at ``path``, by key."""
    reject_lfs_pointer(path)
    with _translate_errors(path), zipfile.ZipFile(path) as archive:
        return {member.filename.removesuffix(".npy"): member.file_size for member in archive.infolist()}


def read_archive(path: str | Path, keys: Collection[str] | None = None) -> dict[str, np.ndarray]:
    """Return the arrays of the ``.npz`` file at ``path``: all of them, or those of ``keys`` that it has.

    Raises:
        InputError: If the file is malformed, holds a pickle, or unpacks to more than ``MAX_UNPACKED_BYTES``.
    """
    sizes = list_archive(path)
    if (size := sum(sizes.values())) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: is {size / 1e9:.1f} GB unpacked; the limit is {MAX_UNPACKED_BYTES / 1e9:g} GB")
    with _translate_errors(path), np.load(path, allow_pickle=False) as arrays:
        return {key: np.asarray(arrays[key]) for key in arrays.files if keys is None or key in keys}


def write_archive(path: str | Path, arrays: Mapping[str, Any], compress: bool = False) -> None:
    """Write ``arrays`` atomically to exactly ``path``, with no suffix added."""
    save = np.savez_compressed if compress else np.savez
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        save(file, allow_pickle=False, **arrays)


def require_keys(path: str | Path, arrays: Mapping[str, np.ndarray], keys: Iterable[str], kind: str) -> None:
    """Raise ``InputError`` unless ``arrays`` has all ``keys``. ``kind`` names the expected file, as in "a clip"."""
    if missing := [key for key in keys if key not in arrays]:
        raise InputError(f"{path}: is not {kind}: it has no {', '.join(missing)}")


def read_float_array(
    path: str | Path, arrays: Mapping[str, np.ndarray], key: str, shape: tuple[int, ...]
) -> np.ndarray:
    """Return ``arrays[key]`` as float64. Raise ``InputError`` unless it is finite and has ``shape``."""
    array = arrays[key]
    if array.shape != shape:
        raise InputError(f"{path}: {key} has shape {array.shape}, not {shape}")
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError(f"{path}: {key} holds values that are not finite numbers")
    return array.astype(float)


def read_quaternions(
    path: str | Path, arrays: Mapping[str, np.ndarray], key: str, shape: tuple[int, ...]
) -> np.ndarray:
    """Return ``arrays[key]`` as float64. Raise ``InputError`` unless it is unit quaternions of ``(*shape, 4)``."""
    array = read_float_array(path, arrays, key, (*shape, 4))
    if not np.allclose(np.linalg.norm(array, axis=-1), 1.0, atol=_QUATERNION_NORM_TOLERANCE):
        raise InputError(f"{path}: {key} holds quaternions that are not of length 1")
    return array
