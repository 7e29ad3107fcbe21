"""``humanoid-horizon scenes``. Each action imports what it needs, so that ``--help`` returns immediately."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon.errors import InputError

MAX_FLOOR_PLANS = 48
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".svg", ".pdf")


def _run_export(args: argparse.Namespace) -> int:
    from humanoid_horizon.rooms.export import export_scenes
    from humanoid_horizon.rooms.splits import SPLIT_SIZES, load_split

    if args.split not in SPLIT_SIZES:
        raise InputError(f"unknown split {args.split!r}: choose from {', '.join(SPLIT_SIZES)}")
    scenes = load_split(args.split, args.objects)
    written_count = export_scenes(scenes, args.out)
    existing_note = f"; {len(scenes) - written_count} were already there" if written_count < len(scenes) else ""
    print(f"wrote {written_count} rooms to {args.out}{existing_note}")
    return 0


def _run_check(args: argparse.Namespace) -> int:
    from humanoid_horizon.robot.body import HUMANOID
    from humanoid_horizon.rooms.schema import Scene, list_scene_files, read_scene
    from humanoid_horizon.rooms.validation.checker import check_scene
    from humanoid_horizon.rooms.validation.diagnostics import Severity, has_severity
    from humanoid_horizon.rooms.validation.range_checks import check_ranges

    if args.plan and args.plan.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"--plan {args.plan}: the name must end in one of {', '.join(IMAGE_SUFFIXES)}")
    if args.plan and args.plan.is_dir():
        raise InputError(f"--plan={args.plan} is a directory; expected a file path")
    files = [file for path in args.files for file in list_scene_files(path)]
    workspace = HUMANOID.workspace
    passed: list[Scene] = []
    drawable: list[Scene] = []
    for file in files:
        try:
            scene = read_scene(file)
        except InputError as error:
            print(f"error: {error}")
            continue
        diagnostics = check_scene(scene, workspace=workspace)
        for diagnostic in diagnostics:
            print(f"{'warning' if diagnostic.severity == Severity.WARNING else 'error'}: {file}: {diagnostic}")
        if not has_severity(diagnostics, Severity.NONFATAL_ERROR):
            passed.append(scene)
        needs_floor_plan = args.plan and len(drawable) < MAX_FLOOR_PLANS
        if needs_floor_plan and not has_severity(check_ranges(scene, workspace), Severity.ERROR):
            drawable.append(scene)
    print(f"{len(passed)} of {len(files)} passed")
    if args.statistics and passed:
        from humanoid_horizon.rooms.generation.statistics import compute_statistics

        print("\n".join(f"{label:<28}{value:>8.4g}" for label, value in compute_statistics(passed).items()))
    if drawable:
        from humanoid_horizon.drawing.floor_plan import draw_floor_plans

        args.plan.parent.mkdir(parents=True, exist_ok=True)
        draw_floor_plans(drawable, args.plan)
    if args.plan:
        print(f"drew {len(drawable)} of {len(files)} in {args.plan}" if drawable else "nothing could be drawn")
    return int(len(passed) < len(files))


def _print_schema(_: argparse.Namespace) -> int:
    from humanoid_horizon.rooms.schema import Scene

    print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | Scene.model_json_schema(), indent=1))
    return 0


def main(argv: Sequence[str]) -> int:
    """Run the action in ``argv`` and return the exit status, which is 1 if a file fails ``check``."""
    parser = argparse.ArgumentParser(prog="humanoid-horizon scenes", description="Export and check scene files.")
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    export = actions.add_parser("export", help="write a split of the benchmark as scene files")
    export.add_argument("--split", required=True, help="train, validation or unseen; boxes-train etc. for simple rooms")
    export.add_argument("--objects", type=int, required=True, metavar="S", help="objects to move in each room, 1 to 10")
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="the directory to write to")
    export.set_defaults(run=_run_export)

    check = actions.add_parser("check", help="check that scenes can be simulated and their tasks completed")
    check.add_argument("files", type=Path, nargs="+", metavar="FILE", help="scene files, or directories of them")
    check.add_argument(
        "--plan", type=Path, metavar="IMAGE", help=f"draw the first {MAX_FLOOR_PLANS} floor plans, with paths"
    )
    check.add_argument("--statistics", action="store_true", help="print statistics of the scenes that pass")
    check.set_defaults(run=_run_check)

    actions.add_parser("schema", help="print the JSON Schema of a scene file").set_defaults(run=_print_schema)
    args = parser.parse_args(argv)
    return args.run(args)
