"""Measure the CPU time of one step of a student's exports, on one thread. An export does the same work in every step.

uv run benchmarks/student_step.py DIRECTORY    # The directory "exported" that play writes.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch


def print_step_time(name: str, run_step: Callable[[], object]) -> None:
    """Print the mean and the maximum of 100 steps, after 5 for warm-up."""
    times = []
    for _ in range(105):
        start = time.process_time()
        run_step()
        times.append(1000 * (time.process_time() - start))
    print(f"{name}: {statistics.fmean(times[5:]):.1f} ms, at most {max(times[5:]):.1f}")


def main(directory: Path) -> None:
    """Time ``policy.onnx`` and ``policy.pt`` in ``directory``, for one robot."""
    torch.set_num_threads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, module = (
        onnxruntime.InferenceSession(directory / "policy.onnx", options),
        torch.jit.load(directory / "policy.pt"),
    )
    inputs = {entry.name: torch.zeros(1, *entry.shape[1:]) for entry in session.get_inputs()}
    arrays = {name: value.numpy() for name, value in inputs.items()}
    print_step_time("ONNX Runtime", lambda: session.run(None, arrays))
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        print_step_time("TorchScript", lambda: module(*inputs.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
