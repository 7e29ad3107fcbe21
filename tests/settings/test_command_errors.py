"""How the command line reports errors, and what loading a configuration imports."""

import errno
import os
import subprocess
import sys

import pytest
from isaaclab.app import launch_simulation

from humanoid_horizon import cli
from humanoid_horizon.errors import InputError
from humanoid_horizon.tasks.launch import load_task_config


def run_failing_command(monkeypatch, error, inside_launcher=False):
    def fail(argv):
        if inside_launcher:
            with launch_simulation(load_task_config("HH-Transport-1Obj", ["physics=mujoco_cpu"])[0]):
                raise error
        raise error

    monkeypatch.setattr("humanoid_horizon.cli.scenes.main", fail)
    return cli.main(["scenes"])


@pytest.mark.parametrize("inside_launcher", [False, True])
@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (InputError("first line\n  second line"), "error: first line second line\n"),
        (
            OSError(errno.ENOSPC, "No space left on device", "/cache/a.pt"),
            "error: /cache/a.pt: No space left on device\n",
        ),
    ],
)
def test_a_user_error_is_one_line(error, expected, inside_launcher, monkeypatch, capsys):
    assert run_failing_command(monkeypatch, error, inside_launcher) == 2
    assert capsys.readouterr().err == expected


def test_a_programming_error_keeps_its_traceback(monkeypatch, capsys):
    with pytest.raises(ZeroDivisionError):
        run_failing_command(monkeypatch, ZeroDivisionError(), inside_launcher=True)
    assert "Traceback" in capsys.readouterr().err


@pytest.mark.parametrize("line_count", [1, 100_000])
def test_a_closed_pipe_prints_nothing(line_count):
    program = f"""
import sys
from humanoid_horizon import cli
def print_lines(argv):
    for index in range({line_count}):
        print(index)
    return 0
cli.print_lines, cli.COMMANDS["replay"] = print_lines, ("print_lines", "")
sys.exit(cli.main(["replay"]))
"""
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as closed_pipe:
        result = subprocess.run(
            [sys.executable, "-c", program], stdout=closed_pipe, stderr=subprocess.PIPE, text=True, timeout=120
        )
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.slow
def test_loading_a_configuration_imports_no_native_library_that_conflicts_with_kit():
    program = """
import sys
from isaaclab_tasks.utils import resolve_task_config
import humanoid_horizon.tasks
for task in ("HH-Transport-5Obj", "HH-Transport-2Obj-RGB"):
    for playing in (False, True):
        resolve_task_config(task, "rsl_rl_cfg_entry_point", playing, overrides=[])[0].validate()
print("imported:", sorted({"scipy", "numba", "pxr"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, timeout=300)
    assert result.stdout.splitlines()[-1] == "imported: []"
