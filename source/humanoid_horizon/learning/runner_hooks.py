"""The workarounds for rsl_rl's stock runners, which Isaac Lab does not let a task replace.

The stock runners load checkpoints as unrestricted pickles, save them non-atomically, save nothing on Ctrl-C, and export
ONNX weights to a second file. They call only the algorithm and the log writer, so the corrections attach to those.
``checkpoint_resolution`` skips the truncated files that a runner without these hooks can leave.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from rsl_rl.env import VecEnv
from rsl_rl.utils import resolve_callable, resolve_class
from rsl_rl.utils.log_writer import LogWriter
from tensordict import TensorDict
from torch.utils.tensorboard import SummaryWriter

from humanoid_horizon.learning.checkpoint import move_to_cpu, write_checkpoint
from humanoid_horizon.learning.environment import LearnerEnv, Run
from humanoid_horizon.learning.export_files import check_export_directory, finish_export


def build_algorithm(obs: TensorDict, env: VecEnv, cfg: dict, device: str) -> Any:
    """Build the algorithm that ``cfg["algorithm"]`` names. It must have a :class:`RunnerHooks` as ``hooks``."""
    os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"  # The stock runner would let a checkpoint run code.
    learner_env: LearnerEnv = env.unwrapped
    learner_env.cfg.bind_agent(learner_env, cfg)
    run = learner_env.cfg.prepare_run(learner_env, cfg)
    algorithm_class, settings = resolve_class(cfg["algorithm"])
    algorithm = algorithm_class(obs, env, cfg, device, **settings)
    algorithm.hooks.run = run
    return algorithm


def remove_runner_checkpoints(log_directory: Path) -> None:
    """Delete the checkpoints that a runner built from Python wrote. They are not atomic, so they may be truncated."""
    for path in log_directory.glob("model_*.pt"):
        path.unlink()


class RunnerHooks:
    """Atomic saves, a save on Ctrl-C, the run's settings in checkpoints, and a single-file ONNX export.

    A runner built from Python has no ``run``. Only the CPU transfer and the synchronization of ranks then apply.

    The runner calls ``torch.save(algorithm.save(), path)``, which is not atomic. So :meth:`prepare_save` writes the
    checkpoint under a hidden name and gives the runner an empty dictionary to write to a link to the null device,
    which ``--checkpoint latest`` ignores. The log writer's ``save_model`` then renames the real file over the link.
    """

    def __init__(self, algorithm: Any, cfg: dict[str, Any]) -> None:
        """``cfg`` is the runner's own dictionary, from which it reads ``logger`` and ``save_interval``."""
        self.run: Run | None = None
        self._algorithm, self._cfg, self._shutdown = algorithm, cfg, ShutdownHandler()
        self._run_settings: dict[str, Any] = {}
        self._log_directory: Path | None = None
        self._staged_path: Path | None = None
        self._iteration = self._next_iteration = self._final_iteration = self._due_save_count = 0
        self._is_interrupted = False

    def record_loaded_checkpoint(self, saved: dict[str, Any]) -> None:
        """Set the iteration counter from the checkpoint ``saved``, as the runner does."""
        self._iteration = saved.get("iter", 0)

    def begin_training(self, update_count: int) -> None:
        """Call at the start of the runner's ``learn``."""
        if self.run is None:
            return
        self._run_settings = self._run_settings or self.run.begin_training(update_count)
        self._next_iteration = self._iteration
        self._final_iteration = self._iteration + self._cfg["max_iterations"] - 1
        self._shutdown.install()
        if self._algorithm.gpu_global_rank == 0:
            _add_writer_callbacks(self._cfg, self._set_log_directory, self._commit_save, self._shutdown.uninstall)

    def finish_update(self) -> None:
        """Call after each update. If any rank received a signal, rank 0 saves next, and every rank exits."""
        algorithm = self._algorithm
        requested = torch.tensor(float(self._shutdown.requested), device=algorithm.device)
        if algorithm.is_multi_gpu:
            torch.distributed.all_reduce(requested)
            for group in algorithm.optimizer.param_groups:  # Different GPU models round matrix products differently.
                for parameter in group["params"]:
                    torch.distributed.broadcast(parameter.data, src=0)
        if requested:
            if self._log_directory is None:
                raise KeyboardInterrupt
            self._is_interrupted, self._cfg["save_interval"] = True, 1
        if self._log_directory is not None:
            self._iteration, self._next_iteration = self._next_iteration, self._next_iteration + 1
            is_periodic = self._iteration % self._cfg["save_interval"] == 0
            self._due_save_count = is_periodic + (self._iteration == self._final_iteration)

    def prepare_save(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return what the algorithm's ``save()`` should return for ``state``."""
        state = move_to_cpu(state | ({"run_settings": self._run_settings} if self._run_settings else {}))
        if not self._due_save_count or self._log_directory is None:
            return state
        self._due_save_count -= 1
        path = self._log_directory / f"model_{self._iteration}.pt"
        self._staged_path = path.with_name(f".{path.name}.staged")
        write_checkpoint(state | {"iter": self._iteration}, self._staged_path)
        path.unlink(missing_ok=True)  # The runner saves the final iteration twice if it is also a periodic one.
        with contextlib.suppress(OSError):  # Without symbolic links, the runner writes its empty dictionary to path.
            path.symlink_to(os.devnull)
        return {}

    def begin_playback(self) -> None:
        """Call before ``play`` exports the policy. The environment's ``before_playback`` completes the export."""
        if self.run is None or self._run_settings:
            return
        source_directory, export_directory = self.run.directory / "exported", self.run.export_directory
        check_export_directory(export_directory)
        self._algorithm.env.before_playback = lambda: finish_export(source_directory, export_directory)

    def _set_log_directory(self, log_directory: Path) -> None:
        self._log_directory = log_directory

    def _commit_save(self, path: Path) -> bool:
        """Rename the staged checkpoint to ``path``, and return whether training must end."""
        if self._staged_path is not None:
            self._staged_path.replace(path)
            self._staged_path = None
        if self._is_interrupted:
            print(f"Saved {path}. Resume with --checkpoint latest.")
        return self._is_interrupted


class ShutdownHandler:
    """Turns the first SIGINT or SIGTERM into ``requested``. A second signal goes to the previous handler."""

    def __init__(self) -> None:
        self.requested = False
        self._previous_handlers: dict[int, Any] = {}

    def install(self) -> None:
        """Handle both signals. Python allows that in the main thread only."""
        if not self._previous_handlers and threading.current_thread() is threading.main_thread():
            self._previous_handlers = {
                number: signal.signal(number, self._handle_signal) for number in (signal.SIGINT, signal.SIGTERM)
            }

    def uninstall(self) -> None:
        """Restore the previous handlers."""
        while self._previous_handlers:
            signal.signal(*self._previous_handlers.popitem())

    def _handle_signal(self, *_: Any) -> None:
        self.requested = True
        self.uninstall()


class TensorboardLogWriter(SummaryWriter, LogWriter):
    """rsl_rl's default writer, as a :class:`LogWriter`: the runner reports saves only to those."""

    def __init__(self, log_dir: str) -> None:
        super().__init__(log_dir, flush_secs=10)

    def stop(self) -> None:
        self.close()


def _resolve_log_writer(cfg: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the writer class that ``cfg["logger"]`` selects, and its arguments other than ``log_dir``."""
    logger = cfg.get("logger", "tensorboard")
    if logger == "tensorboard":
        return TensorboardLogWriter, {}
    if logger in ("wandb", "neptune"):
        return resolve_callable(f"{logger.title()}LogWriter"), {"project_name": cfg.get(f"{logger}_project")}
    return resolve_class(logger)


def _add_writer_callbacks(
    cfg: dict[str, Any],
    on_start: Callable[[Path], None],
    on_save: Callable[[Path], bool],
    on_stop: Callable[[], None],
) -> None:
    """Make the next writer that the runner creates from ``cfg`` a subclass of the selected one, with callbacks.

    ``on_start`` gets the log directory. ``on_save`` gets the checkpoint's path before any upload, and returns whether
    to end training: the writer then uploads the file, stops, and raises :class:`KeyboardInterrupt`.
    """
    logger, (writer_class, arguments) = cfg.get("logger", "tensorboard"), _resolve_log_writer(cfg)

    class NotifyingWriter(writer_class):  # type: ignore[misc,valid-type]
        def __init__(self, log_dir: str) -> None:
            cfg["logger"] = logger  # The runner uploads cfg next.
            super().__init__(log_dir=log_dir, **arguments)
            on_start(Path(log_dir))

        def save_model(self, model_path: str, it: int) -> None:
            is_interrupted = on_save(Path(model_path))
            super().save_model(model_path, it)
            if is_interrupted:
                self.stop()
                raise KeyboardInterrupt

        def stop(self) -> None:
            super().stop()
            on_stop()

    cfg["logger"] = {"class_name": NotifyingWriter}
