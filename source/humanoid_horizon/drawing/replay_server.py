"""An HTTP server for replay pages, on the loopback interface."""

from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from humanoid_horizon.drawing.playback import ViewOptions, open_replay
from humanoid_horizon.drawing.replay_page import build_replay_page
from humanoid_horizon.errors import USER_ERRORS, InputError
from humanoid_horizon.evaluation.recording_directory import EpisodeEntry

LOOPBACK_ADDRESS = "127.0.0.1"


def create_replay_server(
    entries: list[EpisodeEntry], initial_entry: EpisodeEntry, options: ViewOptions, port: int
) -> ThreadingHTTPServer:
    """Return a server for ``entries`` and no other file: ``initial_entry`` at ``/``, each at ``/?episode=FILE_NAME``.

    ``options.frames`` applies only to ``initial_entry``, and the other options to every episode.
    """
    paths = {entry.path.name: entry.path for entry in entries}

    def build_page(file_name: str) -> str:
        replay = open_replay(paths[file_name])
        frames = options.frames if file_name == initial_entry.path.name else range(replay.frame_count)
        return build_replay_page(replay, replace(options, frames=frames), entries)

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            file_name = parse_qs(url.query).get("episode", [initial_entry.path.name])[0]
            if url.path != "/" or file_name not in paths:
                return self.send_error(HTTPStatus.NOT_FOUND)
            try:
                page = build_page(file_name).encode()
            except USER_ERRORS as error:
                return self.send_error(HTTPStatus.UNPROCESSABLE_ENTITY, explain=str(error))
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(page)))
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *args: Any, **kwargs: Any) -> None:
            pass

    try:
        return ThreadingHTTPServer((LOOPBACK_ADDRESS, port), RequestHandler)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}: {error}") from error
