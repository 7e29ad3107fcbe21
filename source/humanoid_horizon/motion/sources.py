"""Resolution of motion sources (files, directories and names) to clips."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.retargeting.importer import SUFFIXES, ImportOptions, import_motion
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec


def _find_builtin_clips() -> Path:
    return Path(__file__).parent / "clips"


def _find_isaaclab_walk() -> Path:
    spec = importlib.util.find_spec("isaaclab_tasks")
    if spec is None or spec.origin is None:
        raise InputError("isaaclab-walk: the package isaaclab_tasks, which contains this clip, is not installed")
    return Path(spec.origin).parent / "contrib" / "humanoid_amp" / "motions" / "humanoid_walk.npz"


NAMED_SOURCES = {"builtin": _find_builtin_clips, "isaaclab-walk": _find_isaaclab_walk}
"""For each source name, the function that returns its path."""


def list_motion_files(source: str) -> list[Path]:
    """Return the files of ``source``: a file, a directory (without subdirectories) or a key of ``NAMED_SOURCES``."""
    path = NAMED_SOURCES[source]() if source in NAMED_SOURCES else Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such file or directory. The named sources are {', '.join(NAMED_SOURCES)}")
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    if not files:
        raise InputError(f"{path}: contains no {' or '.join(SUFFIXES)} files")
    return sorted(files)


def load_clips(sources: Sequence[str], robot: RobotSpec = HUMANOID) -> list[Clip]:
    """Return the clips of all ``sources`` at the control rate. Motion capture is retargeted to ``robot``."""
    files = [file for source in sources for file in list_motion_files(source)]
    return [import_motion(file, ImportOptions(robot=robot)).clip for file in files]
