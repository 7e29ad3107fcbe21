"""The files that Isaac Lab's ``play`` exports: completing them, and protecting a user's files of the same names."""

import contextlib
import shutil
import zipfile
from pathlib import Path

from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.atomic_write import write_atomically


def finish_export(source_directory: Path, export_directory: Path) -> None:
    """Atomically write the export that the runner made in ``source_directory`` to ``export_directory``.

    The directories may be the same. rsl_rl's exporter puts the ONNX weights in a second file; the result has none.
    """
    import onnx

    if not (source_directory / "policy.onnx").exists():
        return
    is_staged = source_directory != export_directory
    export_directory.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:  # Neither file is replaced before both are written.
        onnx_path = stack.enter_context(write_atomically(export_directory / "policy.onnx"))
        onnx.save(onnx.load(source_directory / "policy.onnx"), onnx_path)
        if is_staged:
            torchscript_path = stack.enter_context(write_atomically(export_directory / "policy.pt"))
            shutil.copyfile(source_directory / "policy.pt", torchscript_path)
    (export_directory / "policy.onnx.data").unlink(missing_ok=True)
    if is_staged:
        shutil.rmtree(source_directory)


def find_foreign_export(export_directory: Path) -> Path | None:
    """Return a path that an export to ``export_directory`` would replace and that no earlier export wrote."""
    if export_directory.exists() and not export_directory.is_dir():
        return export_directory
    torchscript_path, onnx_path = export_directory / "policy.pt", export_directory / "policy.onnx"
    if torchscript_path.exists() and not _is_torchscript_export(torchscript_path):
        return torchscript_path
    existing_paths = [path for path in (onnx_path, export_directory / "policy.onnx.data") if path.exists()]
    return existing_paths[0] if existing_paths and not _is_onnx_export(onnx_path) else None


def check_export_directory(export_directory: Path) -> None:
    """Raise :class:`InputError` if an export to ``export_directory`` would replace a user's file."""
    if path := find_foreign_export(export_directory):
        raise InputError(f"{path}: is not an exported policy, and play would replace it. Move or rename it")


def _is_torchscript_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any("/code/__torch__/humanoid_horizon/" in name for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _is_onnx_export(path: Path) -> bool:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load(path, load_external_data=False)
    except (OSError, DecodeError):
        return False
    return model.producer_name == "pytorch" and "description" in [output.name for output in model.graph.output]
