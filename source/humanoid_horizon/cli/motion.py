"""``humanoid-horizon motion``: import of motion capture, and style metrics of clips."""

import argparse
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon.errors import InputError


def _parse_held_spans(text: str) -> tuple[slice, ...] | None:
    """Parse ``--held``. Return None for automatic detection."""
    keywords = {"auto": None, "never": (), "always": (slice(None),)}
    if text.lower() in keywords:
        return keywords[text.lower()]
    spans = [re.fullmatch(r"\s*(\d+)\s*[-:]\s*(\d+)\s*", span) for span in text.split(",")]
    if not all(span and int(span[1]) <= int(span[2]) for span in spans):
        raise argparse.ArgumentTypeError(f"{text!r} is not auto, never, always or frames such as 60-140,200-260")
    return tuple(slice(int(span[1]), int(span[2]) + 1) for span in spans if span)


def _parse_frames(text: str) -> slice:
    """Parse ``--frames``, whose bounds are both inclusive."""
    match = re.fullmatch(r"\s*(\d*)\s*[:-]\s*(\d*)\s*", text)
    if not match or (match[2] and int(match[2]) <= int(match[1] or 0)):
        raise argparse.ArgumentTypeError(f"{text!r} is not FIRST:LAST with FIRST < LAST, such as 30:200, 30: or :200")
    return slice(int(match[1] or 0), int(match[2]) + 1 if match[2] else None)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon motion", description="Import motion capture as reference clips, and measure their style."
    )
    summary = "retarget motion capture to the humanoid, and write a clip and a filmstrip for each file"
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("import", help=summary, description=summary)
    command.add_argument("files", nargs="+", metavar="FILE", help="BVH, Isaac Lab AMP .npz, or a directory of them")
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help="for NAME.npz and NAME.png")
    command.add_argument("--mapping", type=Path, metavar="JSON", help="joint names, for an unknown skeleton")
    command.add_argument(
        "--up", type=str.lower, choices=("x", "y", "z", "-x", "-y", "-z"), help="a BVH's up axis (default: detected)"
    )
    command.add_argument(
        "--held",
        type=_parse_held_spans,
        metavar="WHEN",
        help="when both hands hold an object: auto (default), never, always, or frames at 30 fps, as in 60-140,200-260",
    )
    command.add_argument(
        "--frames",
        type=_parse_frames,
        default=":",
        metavar="FIRST:LAST",
        help="keep only these frames at 30 fps, both included; either may be omitted. --held counts before trimming",
    )
    command.add_argument("--no-filmstrip", action="store_true", help="write the clips only")
    summary = "print the foot sliding and jerk of clips, and their distance to reference motion"
    command = commands.add_parser("style", help=summary, description=summary)
    command.add_argument("sources", nargs="+", metavar="CLIPS", help="a file or a directory; each gets a row")
    command.add_argument("--reference", nargs="+", required=True, metavar="CLIPS", help="such as motion capture")
    return parser


def main(argv: Sequence[str]) -> int:
    """Run the ``import`` or the ``style`` subcommand, and return the exit status."""
    args = _build_parser().parse_args(argv)
    return _run_import(args) if args.command == "import" else _run_style(args)


def _run_style(args: argparse.Namespace) -> int:
    """Print a row of style metrics for each source, and one for the reference."""
    import warp as wp

    from humanoid_horizon.motion.sources import load_clips
    from humanoid_horizon.motion.style_metrics import measure_style

    wp.config.log_level = wp.LOG_WARNING  # Warp's banner would precede the table on standard output.
    reference = load_clips(args.reference)
    rows = {source: measure_style(load_clips([source]), reference) for source in args.sources}
    print(f"{'Foot sliding, cm/s':>18}{'Jerk, m/s^3':>14}{'Distance':>11}  Clips")
    for name, style in (rows | {"the reference, each clip against the others": measure_style(reference)}).items():
        distance = "n/a" if math.isnan(style.distance) else f"{style.distance:.2f}"
        print(f"{100 * style.foot_sliding:18.1f}{style.jerk:14.0f}{distance:>11}  {name}")
    return 0


def _run_import(args: argparse.Namespace) -> int:
    """Import each file, continuing after an invalid one. Return 2 if any was invalid, else 0."""
    # Imported here so that --help does not load SciPy.
    from humanoid_horizon.motion.retargeting.batch_import import format_totals, import_file
    from humanoid_horizon.motion.retargeting.importer import ImportOptions
    from humanoid_horizon.motion.retargeting.joint_mapping import read_mapping
    from humanoid_horizon.motion.retargeting.outputs import plan_outputs

    draw_filmstrip = None
    if not args.no_filmstrip:
        from humanoid_horizon.drawing.clip_preview import draw_clip_filmstrip

        draw_filmstrip = draw_clip_filmstrip

    mapping = read_mapping(args.mapping) if args.mapping else {}
    options = ImportOptions(mapping, up_axis=args.up, held_spans=args.held, frames=args.frames)
    clip_paths = plan_outputs(args.files, args.out, with_filmstrip=not args.no_filmstrip)
    reports = []
    for source_path, clip_path in clip_paths.items():
        try:
            reports.append(import_file(source_path, clip_path, options, draw_filmstrip))
            print(reports[-1], flush=True)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
    summary, totals = f"Imported {len(reports)} of {len(clip_paths)} into {args.out}", format_totals(reports)
    print(f"{summary}: {totals}" if totals else summary)
    return 0 if len(reports) == len(clip_paths) else 2
