"""Atomic file output."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TEMPORARY_PREFIX = ".partial-"


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to ``path`` when the block succeeds. Until then ``path`` is unchanged.

    A symbolic link is followed, and an existing file keeps its permissions. A device or a pipe, such as
    ``/dev/stdout``, is yielded itself. An :class:`OSError` from writing names ``path``, not the temporary path.
    """
    path = Path(path)
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=_TEMPORARY_PREFIX, dir=target.parent) as temporary_directory:
            temporary_path = Path(temporary_directory, f"output{path.suffix.lower()}")
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
    except OSError as error:
        if error.errno is None or (error.filename is not None and _TEMPORARY_PREFIX not in str(error.filename)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_text_atomically(path: str | Path, text: str) -> None:
    """Write ``text`` to ``path`` as UTF-8, through :func:`write_atomically`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
