"""User errors, and how the command line reports them without a traceback."""

import sys
from typing import Any, TextIO


class InputError(ValueError):
    """A value or file given by the user is invalid. The message names it and the cause."""


USER_ERRORS = (InputError, OSError)


def format_error(error: BaseException) -> str:
    """Return the single line that reports ``error``. For an OSError it starts with the path, if there is one."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        paths = " -> ".join(str(path) for path in (error.filename, error.filename2) if path is not None)
        message = f"{paths}: {error.strerror}" if paths else error.strerror
    return "error: " + " ".join(filter(None, map(str.strip, message.splitlines())))


class ErrorStream:
    """A wrapper of standard error that reports each user error once, in one line.

    Isaac Lab's ``launch_simulation`` prints the traceback of any exception and then closes Kit, which ends the
    process. For a user error this stream writes the one line in place of that traceback, so it precedes the exit.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._reported: BaseException | None = None

    def report(self, error: BaseException) -> None:
        """Write the line for ``error``, unless it was written already or is a closed pipe."""
        if error is not self._reported and not isinstance(error, BrokenPipeError):
            self._reported = error
            print(format_error(error), file=self._stream, flush=True)

    def write(self, text: str) -> int:
        """Write ``text``, unless it belongs to the launcher's traceback of a user error."""
        error, caller = sys.exception(), sys._getframe(1)
        if isinstance(error, USER_ERRORS) and error.__traceback__ and caller.f_globals.get("__name__") == "traceback":
            handler_name = error.__traceback__.tb_frame.f_code.co_name
            if handler_name == "launch_simulation":
                self.report(error)
                return len(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
