"""Kill training at random moments, and check that each resume finds the newest checkpoint that is intact.

    uv run benchmarks/kills.py [--kills 50]

Every iteration is minimal and is saved, so that many kills interrupt a write. Every tenth run is not killed, but has a
file size limit that simulates a full disk.
"""

import argparse
import multiprocessing
import os
import random
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

from humanoid_horizon.cli import main as run_command
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.checkpoint import read_checkpoint

TRAIN_COMMAND = (
    "train --task HH-Transport-2Obj --num_envs 4 env.scenes=boxes-validation env.clips=builtin physics=mujoco_cpu"
    " agent.save_interval=1 agent.num_steps_per_env=2 agent.algorithm.num_mini_batches=1"
    " agent.algorithm.critic_warm_up=0 agent.algorithm.amp.steps=1 agent.algorithm.amp.batch_size=16"
)


def run_training(directory: Path, resume: bool, disk_is_full: bool) -> None:
    """Train in ``directory``, with the output in its ``output.txt``. This is the child process."""
    os.chdir(directory)
    sys.stdout.reconfigure(line_buffering=True)
    for stream in (1, 2):
        os.dup2(os.open("output.txt", os.O_WRONLY | os.O_APPEND), stream)
    if disk_is_full:
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
    run_command([*TRAIN_COMMAND.split(), *(["--checkpoint", "latest"] if resume else [])])


def scan_checkpoints(directory: Path) -> tuple[dict[Path, int], list[Path]]:
    """Return the sample count of each intact checkpoint, and the paths of the others."""
    sample_counts, corrupt_paths = {}, []
    for path in directory.rglob("model_*.pt"):
        try:
            sample_counts[path] = read_checkpoint(path)["samples"]
        except InputError:
            corrupt_paths.append(path)
    return sample_counts, corrupt_paths


def main() -> None:
    """Print a line for each run, and fail at the first incorrect resume."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    kill_count, rng, context = parser.parse_args().kills, random.Random(0), multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["humanoid_horizon.tasks.env", "isaaclab_rl.entrypoints.backends.train_rsl_rl"])
    with tempfile.TemporaryDirectory() as name:
        directory, sample_counts, corrupt_paths, killed_count, run = Path(name).resolve(), {}, [], 0, 0
        while killed_count <= kill_count:  # The last run only shows that the previous one could be resumed.
            run += 1
            output_path = directory / "output.txt"
            output_path.write_text("")
            earlier_paths = set(directory.rglob("model_*.pt"))
            child = context.Process(target=run_training, args=(directory, bool(sample_counts), run % 10 == 0))
            child.start()
            while child.is_alive() and not set(directory.rglob("model_*.pt")) - earlier_paths:
                time.sleep(0.002)
            child.join(60 if run % 10 == 0 else rng.choice([0.0, 0.05, 1.0]) * rng.random() + (not sample_counts))
            killed_count += child.is_alive()
            child.kill()
            child.join()
            if sample_counts:
                loaded = re.search(r"Loading model checkpoint from: (.*)", output_path.read_text())
                if not loaded or sample_counts.get(Path(loaded[1])) != max(sample_counts.values()):
                    raise SystemExit(f"Run {run} did not resume from the newest checkpoint:\n{output_path.read_text()}")
            sample_counts, corrupt_paths = scan_checkpoints(directory)
            for path in sorted(sample_counts, key=sample_counts.__getitem__)[:-3]:
                path.unlink()
            print(
                f"Run {run}: exit {child.exitcode}, newest at {max(sample_counts.values(), default=0)} samples",
                flush=True,
            )
        print(f"{run - 1} of {run - 1} resumes found the newest checkpoint; {len(corrupt_paths)} paths were corrupt.")


if __name__ == "__main__":
    main()
