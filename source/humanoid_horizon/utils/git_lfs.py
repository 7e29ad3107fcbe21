"""Detection of Git LFS pointer files, which a clone without Git LFS leaves instead of large files."""

from pathlib import Path

from humanoid_horizon.errors import InputError

_POINTER_PREFIX = b"version https://git-lfs.github.com/spec/"


def reject_lfs_pointer(path: str | Path) -> None:
    """Raise ``InputError``, naming ``path``, if it is a Git LFS pointer. Raise ``OSError`` if it is unreadable."""
    with open(path, "rb") as file:
        if file.read(len(_POINTER_PREFIX)) == _POINTER_PREFIX:
            raise InputError(f"{path}: is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository")
