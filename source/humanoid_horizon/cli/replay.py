"""``humanoid-horizon replay``: show a recorded episode in the browser, or convert it to another format."""

import argparse
import math
import re
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from humanoid_horizon.drawing.playback import DEFAULT_VIDEO_SIZE, Replay, ViewOptions, open_replay
from humanoid_horizon.drawing.replay_page import build_replay_page
from humanoid_horizon.drawing.replay_server import LOOPBACK_ADDRESS, create_replay_server
from humanoid_horizon.drawing.usd_export import write_usd
from humanoid_horizon.drawing.video import write_filmstrip, write_gif, write_mp4
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.recording_directory import EpisodeEntry, list_episodes
from humanoid_horizon.utils.atomic_write import write_atomically

MIN_VIDEO_SIDE, MAX_VIDEO_SIDE = 16, 4096
MIN_SPEED, MAX_SPEED = 0.05, 100


class OutputFormat(NamedTuple):
    """The function that writes one file format, and the names of the command-line options that it uses."""

    write: Callable[[Replay, ViewOptions, Path], None]
    supported_options: set[str]


def _write_html(replay: Replay, options: ViewOptions, path: Path) -> None:
    path.write_text(build_replay_page(replay, options), encoding="utf-8")


_FILE_OPTIONS = {"out", "episode", "frames", "azimuth"}
_PLAYBACK_OPTIONS = _FILE_OPTIONS | {"speed", "follow"}
OUTPUT_FORMATS = {
    ".html": OutputFormat(_write_html, _PLAYBACK_OPTIONS),
    ".mp4": OutputFormat(write_mp4, _PLAYBACK_OPTIONS | {"size"}),
    ".gif": OutputFormat(write_gif, _PLAYBACK_OPTIONS | {"size"}),
    ".png": OutputFormat(write_filmstrip, _FILE_OPTIONS),
    **dict.fromkeys((".usd", ".usda", ".usdc"), OutputFormat(write_usd, _FILE_OPTIONS)),
}
_SUFFIX_LIST = ", ".join(OUTPUT_FORMATS)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon replay",
        description="Show a recorded episode in the browser, or convert it to another format.",
    )
    add = parser.add_argument
    add("recording", type=Path, help="a recording, or a directory written by evaluate --record")
    add("--episode", type=int, metavar="N", help="the index of the episode (default: the first failure)")
    add("--list", action="store_true", help="list the episodes, failures first")
    add("--port", type=int, help=f"the port on {LOOPBACK_ADDRESS} (default: any free port)")
    add("--no-browser", action="store_true", help="print the URL without opening it")
    add("--azimuth", type=float, metavar="DEGREES", help="the camera's azimuth (default: the least occluded)")
    add("--frames", metavar="FIRST:LAST", help="the range of frames, inclusive; either bound may be omitted")
    add("--speed", type=float, help="the playback speed of the page, an MP4 or a GIF (default: 1)")
    add("--follow", action="store_true", default=None, help="make the camera of the page, MP4 or GIF follow the robot")
    add = parser.add_argument_group("file output").add_argument
    add("--out", "-o", type=Path, action="extend", nargs="+", metavar="FILE", help=f"any of {_SUFFIX_LIST}")
    add(
        "--size", metavar="WxH", help="the size of an MP4 or GIF in pixels (default: {}x{})".format(*DEFAULT_VIDEO_SIZE)
    )
    return parser


def _find_unused_options(args: argparse.Namespace, supported_options: set[str]) -> str:
    """Return the options in ``args`` that were given but are not in ``supported_options``, separated by commas."""
    given_options = {name for name, value in vars(args).items() if value is not None}
    # These three select the input and the mode. --no-browser is valid in every mode.
    unused_options = given_options - supported_options - {"recording", "list", "no_browser"}
    return ", ".join(f"--{name}" for name in sorted(unused_options))


def _validate_options(args: argparse.Namespace, entries: list[EpisodeEntry]) -> None:
    """Raise ``InputError`` for an invalid output path, or for an option that no requested output uses."""
    for path in args.out or ():
        if path.is_file() and any(path.samefile(entry.path) for entry in entries):
            raise InputError(f"--out {path} is the recording itself; choose another output path")
        if path.is_dir():
            raise InputError(f"--out {path} is a directory; expected a file path that ends in one of {_SUFFIX_LIST}")
        if path.suffix.lower() not in OUTPUT_FORMATS:
            raise InputError(f"--out {path}: expected a file path that ends in one of {_SUFFIX_LIST}")
    supported_options: set[str]
    if args.list:
        target, supported_options = "--list", set()
    elif args.out:
        target = f"--out {' '.join(map(str, args.out))}"
        output_formats = [OUTPUT_FORMATS[path.suffix.lower()] for path in args.out]
        supported_options = {name for output_format in output_formats for name in output_format.supported_options}
    else:
        target, supported_options = "the page in the browser", _PLAYBACK_OPTIONS | {"port"}
    if unused_options := _find_unused_options(args, supported_options):
        raise InputError(f"{unused_options} would have no effect on {target}")


def _parse_frames(text: str, frame_count: int) -> range:
    bounds = re.fullmatch(r"(\d*):(\d*)", text)
    frames = range(frame_count)[int(bounds[1] or 0) : int(bounds[2] or frame_count) + 1] if bounds else None
    if not frames:
        raise InputError(f"--frames {text}: expected FIRST:LAST within 0:{frame_count - 1}")
    return frames


def _parse_size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)x(\d+)", text)
    if not sides or any(side % 2 or not MIN_VIDEO_SIDE <= side <= MAX_VIDEO_SIDE for side in map(int, sides.groups())):
        raise InputError(
            f"--size {text}: expected two even numbers from {MIN_VIDEO_SIDE} to {MAX_VIDEO_SIDE}, such as 640x400"
        )
    return int(sides[1]), int(sides[2])


def _build_view_options(args: argparse.Namespace, frame_count: int) -> ViewOptions:
    frames = range(frame_count) if args.frames is None else _parse_frames(args.frames, frame_count)
    size = DEFAULT_VIDEO_SIZE if args.size is None else _parse_size(args.size)
    speed = 1.0 if args.speed is None else args.speed
    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise InputError(f"--speed {args.speed}: expected a number from {MIN_SPEED} to {MAX_SPEED}")
    azimuth = None if args.azimuth is None else math.radians(args.azimuth)
    if azimuth is not None and not math.isfinite(azimuth):
        raise InputError(f"--azimuth {args.azimuth}: expected a finite angle in degrees")
    return ViewOptions(frames, azimuth, size, speed, follow=bool(args.follow))


def _write_outputs(replay: Replay, options: ViewOptions, args: argparse.Namespace) -> None:
    for path in args.out:
        output_format = OUTPUT_FORMATS[path.suffix.lower()]
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            output_format.write(replay, options, temporary_path)
        unused_options = _find_unused_options(args, output_format.supported_options)
        note = f", without {unused_options}, which this file type does not support" if unused_options else ""
        print(f"Wrote {path} ({path.stat().st_size / 1e6:.2f} MB){note}")


def _select_entry(entries: list[EpisodeEntry], args: argparse.Namespace) -> EpisodeEntry:
    """Return the entry of ``--episode``, or by default the first of ``entries``."""
    for entry in entries:
        if args.episode is None or (entry.outcome and entry.outcome.index == args.episode):
            return entry
    raise InputError(f"{args.recording} has no episode {args.episode}; --list shows its episodes")


def _format_entry(entry: EpisodeEntry) -> str:
    """Return one line of the listing. Control characters are escaped, because a terminal would interpret them."""
    text = f"{entry.status:<14} {entry.path}  {entry.label if entry.outcome else ''}".rstrip()
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def main(argv: Sequence[str]) -> int:
    """List the episodes, write the requested files, or serve the replay page until interrupted."""
    args = _build_parser().parse_args(argv)
    entries = list_episodes(args.recording)
    _validate_options(args, entries)
    if args.list:
        print("\n".join(map(_format_entry, entries)))
        return 0
    entry = _select_entry(entries, args)
    replay = open_replay(entry.path)
    options = _build_view_options(args, replay.frame_count)
    print(_format_entry(entry))
    if args.out:
        _write_outputs(replay, options, args)
        return 0
    with create_replay_server(entries, entry, options, args.port or 0) as server, suppress(KeyboardInterrupt):
        url = f"http://{LOOPBACK_ADDRESS}:{server.server_port}/"
        print(f"Serving the replay at {url} until Ctrl-C", flush=True)
        if not args.no_browser:
            # Some browser commands block until the browser exits, and the server must run during that time.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        server.serve_forever()
    return 0
