"""Only Isaac Lab 3.0 is accepted. Each case puts an empty ``isaaclab`` package first on the import path."""

import os
import subprocess
import sys

import pytest

LOAD_ENTRY_POINT = "from importlib.metadata import entry_points; entry_points(group='isaaclab.tasks')[{!r}].load()"
LOAD_TASKS = LOAD_ENTRY_POINT.format("humanoid_horizon")
RUN_COMMAND = "import sys; from humanoid_horizon.cli import main; sys.exit(main({!r}.split()))"


def install_stub(directory, distribution_version, checkout_release=None):
    """Return the import path of a stub wheel, or of a stub source checkout if ``checkout_release`` is given."""
    if checkout_release:
        (directory / "VERSION").write_text(f"{checkout_release}\n")
        directory = directory / "source" / "isaaclab"
    (directory / "isaaclab").mkdir(parents=True)
    (directory / "isaaclab" / "__init__.py").touch()
    (metadata_directory := directory / f"isaaclab-{distribution_version}.dist-info").mkdir()
    (metadata_directory / "METADATA").write_text(f"Name: isaaclab\nVersion: {distribution_version}\n")
    return directory


def run_python(program, import_path):
    search_path = os.pathsep.join(filter(None, [str(import_path), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": search_path}
    return subprocess.run(
        [sys.executable, "-c", program], cwd=import_path, env=environment, capture_output=True, text=True, timeout=120
    )


def assert_refused(result, release):
    assert result.returncode == 2
    [line] = result.stderr.splitlines()
    assert line.startswith("error: humanoid-horizon requires Isaac Lab 3.0") and f"has Isaac Lab {release}." in line


@pytest.mark.parametrize(
    ("distribution_version", "checkout_release"),
    [("3.1.0", None), ("2.3.2", None), ("3.0.0b2", None), ("28.0.0", "3.1.0"), ("0.54.2", "2.3.2")],
)
def test_entry_point_refuses_another_release(tmp_path, distribution_version, checkout_release):
    result = run_python(LOAD_TASKS, install_stub(tmp_path, distribution_version, checkout_release))
    assert_refused(result, checkout_release or distribution_version)


@pytest.mark.parametrize(
    ("distribution_version", "checkout_release"), [("3.0.1", None), ("28.0.0", "3.0.0"), ("28.0.0", None)]
)
def test_entry_point_accepts_release_3_0(tmp_path, distribution_version, checkout_release):
    result = run_python(LOAD_TASKS, install_stub(tmp_path, distribution_version, checkout_release))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "command",
    [
        "train --task HH-Transport-1Obj",
        "play --task HH-Transport-1Obj",
        "evaluate --task HH-Transport-1Obj",
        "warm-start --out output",
        "ablate --out output",
        "clips --task HH-Transport-1Obj --out output",
    ],
)
def test_command_refuses_another_release(tmp_path, command):
    assert_refused(run_python(RUN_COMMAND.format(command), install_stub(tmp_path, "3.1.0")), "3.1.0")
