"""Time each command, as users type it, on a typical input and on one ten times larger.

    uv run benchmarks/commands.py [--bvh FILE] [NAME...]

Each runs once, in a new process, after the rooms that it needs have been generated. ``--bvh`` is looped back and
forth to make motion capture of six minutes and of an hour. Run it on idle cores.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

COMMAND = Path(sys.executable).with_name("humanoid-horizon")
TASK_OPTION, TRAIN = "--task HH-Transport-2Obj", "train --task HH-Transport-2Obj --max_iterations 2"
CASES = {
    "help": ["--help"],
    "check-one": ["scenes check rooms_350/train-2obj-000.json"],
    "check": ["scenes check rooms_350", "scenes check rooms_3500"],
    "motion": [f"motion import minutes_{n}.bvh --out clips --no-filmstrip" for n in (6, 60)],
    "evaluate": [f"evaluate {TASK_OPTION} --scenes unseen --episodes-per-scene {k}" for k in (1, 10)],
    "report": [
        f"evaluate {TASK_OPTION} --scenes unseen --episodes-per-scene {k} --report r.html --record e{k}"
        for k in (1, 10)
    ],
    "list": ["replay e1 --list", "replay e10 --list"],
    "replay": [f"replay e1 --episode 0 --frames 0:{frames} --out a.mp4 a.usd a.html" for frames in (30, 300)],
    "play": [f"play {TASK_OPTION} env.scenes=train:{rooms}" for rooms in (350, 3500)],
    "train": [f"{TRAIN} --num_envs {envs} env.scenes=train:{rooms}" for envs, rooms in ((819, 350), (8192, 3500))],
}
"""``list`` and ``replay`` read what ``report`` recorded."""


def write_looped_bvh(source: Path, minutes: int, path: Path) -> None:
    """Write ``source``, looped back and forth for ``minutes``, to the BVH file ``path``."""
    hierarchy, _, seconds, body = re.split(r"Frames:\s*(\d+)\s+Frame Time:\s*(\S+)\s+", source.read_text())
    rows, count = body.strip().splitlines(), math.floor(60 * minutes / float(seconds))
    rows = ((rows + rows[::-1]) * (count // len(rows) + 1))[:count]
    path.write_text(f"{hierarchy}Frames: {count}\nFrame Time: {seconds}\n" + "\n".join(rows) + "\n")


def write_inputs(directory: Path, bvh: Path | None) -> None:
    """Write the scene files and the motion capture that the commands read."""
    from humanoid_horizon.rooms.schema import serialize_scene
    from humanoid_horizon.rooms.splits import load_split

    for count in (350, 3500):
        (directory / f"rooms_{count}").mkdir()
        for scene in load_split("train", 2, count):
            (directory / f"rooms_{count}" / f"{scene.name}.json").write_text(serialize_scene(scene), encoding="utf-8")
    if bvh:
        for minutes in (6, 60):
            write_looped_bvh(bvh, minutes, directory / f"minutes_{minutes}.bvh")


def measure_command(arguments: str, directory: Path) -> str:
    """Return the wall time and the peak memory of a command, until it exits or starts playback."""
    start_time, output_lines = time.perf_counter(), []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": os.environ | {"PYTHONUNBUFFERED": "1"}}
    process = subprocess.Popen([COMMAND, *arguments.split()], cwd=directory, text=True, **pipes)
    for line in process.stdout or ():
        output_lines.append(line)
        if "playback is running" in line:
            process.kill()
    _, status, usage = os.wait4(process.pid, 0)
    if status and not any("playback is running" in line for line in output_lines):
        raise SystemExit(f"{arguments} failed:\n{''.join(output_lines[-20:])}")
    return f"{time.perf_counter() - start_time:7.1f} s {usage.ru_maxrss / 1e6:6.2f} GB"


def main() -> None:
    """Print a row for each command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--bvh", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        with ProcessPoolExecutor(1) as pool:  # A command's peak memory would count this process's too.
            pool.submit(write_inputs, directory, args.bvh).result()
        for case in args.names or [case for case in CASES if args.bvh or case != "motion"]:
            print(
                f"{case:<10}",
                *(measure_command(arguments, directory) for arguments in CASES[case]),
                sep="  |",
                flush=True,
            )


if __name__ == "__main__":
    main()
