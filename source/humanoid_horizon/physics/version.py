"""The check that the installed Isaac Lab is release 3.0. It imports no Isaac Lab module."""

import functools
import importlib.metadata
import importlib.util
import re
import sys
from pathlib import Path

_SUPPORTED_RELEASE = re.compile(r"3\.0(\.\d+)*(\.post\d+)?(\+.*)?")
_CORE_PACKAGE_RELEASES = {"28.0.0": "3.0.0"}
"""The release of each version that the distribution ``isaaclab`` reports when it is built from ``source/isaaclab``."""


def find_isaaclab_release() -> str | None:
    """Return the release of the importable Isaac Lab, or None if there is none.

    A source checkout versions each package separately, and keeps the release in the file ``VERSION`` at its root.
    """
    spec = importlib.util.find_spec("isaaclab")
    if spec is None or spec.origin is None:
        return None
    package_directory = Path(spec.origin).resolve().parent
    if package_directory.match("source/isaaclab/isaaclab"):
        version_path = package_directory.parents[2] / "VERSION"
        if version_path.is_file():
            return version_path.read_text().strip()
    try:
        version = importlib.metadata.version("isaaclab")
    except importlib.metadata.PackageNotFoundError:
        return None
    return _CORE_PACKAGE_RELEASES.get(version, version)


@functools.cache
def require_isaaclab() -> None:
    """Exit with status 2 and one line on stderr unless the release is 3.0.

    This runs at import, also inside Isaac Lab's own commands, which would print a traceback for an exception.
    """
    release = find_isaaclab_release()
    if release is None or not _SUPPORTED_RELEASE.fullmatch(release):
        found = f"Isaac Lab {release}" if release else "no Isaac Lab"
        print(
            f"error: humanoid-horizon requires Isaac Lab 3.0, but {sys.prefix} has {found}. "
            "Install isaaclab==3.0.0 or check out its tag v3.0.0, or uninstall humanoid-horizon.",
            file=sys.stderr,
        )
        raise SystemExit(2)
