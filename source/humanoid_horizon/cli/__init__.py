"""The ``humanoid-horizon`` command."""

import argparse
import contextlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from humanoid_horizon.errors import USER_ERRORS, ErrorStream

COMMANDS = {
    "train": ("train_play:train", "train a policy"),
    "play": ("train_play:play", "run a policy in a viewer"),
    "evaluate": ("evaluate:main", "measure a policy's success"),
    "warm-start": ("warm_start:main", "train the single-object policy from scratch"),
    "pretrain-student": ("pretrain_student:main", "train a student's language and perception"),
    "ablate": ("ablate:main", "measure each mechanism's contribution"),
    "clips": ("clips:main", "record a policy's motion as reference clips"),
    "scenes": ("scenes:main", "export the benchmark's rooms, or check your own"),
    "motion": ("motion:main", "import motion capture, or measure a style"),
    "replay": ("replay:main", "view a recorded episode, or convert it"),
}
"""Each command's function, ``(argv) -> int``, and summary. A function is imported only when it runs."""

_SIMULATOR_COMMANDS = ("train", "play", "evaluate", "warm-start", "ablate", "clips")
_USER_ERROR_STATUS = 2
_BROKEN_PIPE_STATUS = 141
"""The status that a shell reports for a process ended by SIGPIPE."""


def _run_command(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="humanoid-horizon", description="Train, evaluate and inspect the humanoid.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(argv[:1]).command
    if command in _SIMULATOR_COMMANDS:
        from humanoid_horizon.physics.version import require_isaaclab

        require_isaaclab()
    function, _ = COMMANDS[command]
    return pkgutil.resolve_name(f"{__name__}.{function}")(argv[1:])


def _discard_unwritable_output() -> None:
    """Redirect standard output to the null device if it cannot be flushed. Python would otherwise warn at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. A user error is reported in one line, and a closed pipe in none."""
    error_stream = ErrorStream(sys.stderr)
    try:
        with contextlib.redirect_stderr(error_stream):  # type: ignore[type-var]
            status = _run_command(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except USER_ERRORS as error:
        error_stream.report(error)
        return _BROKEN_PIPE_STATUS if isinstance(error, BrokenPipeError) else _USER_ERROR_STATUS
    finally:
        _discard_unwritable_output()
