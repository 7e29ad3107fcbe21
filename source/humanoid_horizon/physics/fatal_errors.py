"""A message for ``mju_error`` inside compiled code.

MuJoCo's error handler must not return, and an exception cannot unwind its C frames, so the process has to exit.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import mujoco

from humanoid_horizon.physics.mujoco_bindings import LIBRARY_PATH, view_structs

_LogHandler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_thread_state = threading.local()


@_LogHandler
def _handle_log_message(address: int) -> None:
    message = view_structs(address, 1, "mjLogMessage")[0]
    format_error = getattr(_thread_state, "format_error", None)
    if format_error is None or message["level"] != int(mujoco.mjtLogLevel.mjLOG_ERROR):
        return _previous_handler(address)
    try:
        cause = " ".join(ctypes.string_at(message["subject"].ctypes.data).decode().split())
        print(f"error: {format_error(cause)}", file=sys.stderr, flush=True)
        sys.stdout.flush()
    finally:
        os._exit(2)


_set_log_handler: Any = ctypes.CDLL(str(LIBRARY_PATH)).mju_setLogHandler
_set_log_handler.argtypes, _set_log_handler.restype = [_LogHandler], _LogHandler
_previous_handler = _set_log_handler(_handle_log_message)


@contextlib.contextmanager
def report_fatal_errors(format_error: Callable[[str], str]) -> Iterator[None]:
    """On a fatal error in this thread, print ``format_error(cause)`` on stderr and exit with status 2."""
    _thread_state.format_error = format_error
    try:
        yield
    finally:
        _thread_state.format_error = None
