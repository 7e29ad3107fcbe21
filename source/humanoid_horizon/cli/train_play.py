"""``train`` and ``play``: Isaac Lab's entry points, with checkpoint resolution, inherited settings and validation."""

import argparse
import contextlib
import hashlib
import importlib.util
import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from humanoid_horizon import weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.schema import Scene, list_scene_files, read_scene, serialize_scene
from humanoid_horizon.tasks.runs.run_id import PROCESS_RUN_ID, create_run_id
from humanoid_horizon.utils.atomic_write import write_atomically

_OPTION_KEYS = {
    "num_envs": "env.scene.num_envs",
    "seed": "agent.seed",
    "max_iterations": "agent.max_iterations",
    "experiment_name": "agent.experiment_name",
    "logger": "agent.logger",
}
"""Isaac Lab's options that set a stored setting."""


def _parse_options(argv: Sequence[str], names: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Return the values of the options ``--NAME``, and the other arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in names:
        parser.add_argument(f"--{name}", action="append" if name == "instruction" else "store")
    return parser.parse_known_args(argv)


def _select_overrides(arguments: Sequence[str]) -> list[str]:
    from humanoid_horizon.tasks.launch import is_override

    return [argument for argument in arguments if is_override(argument)]


def _resolve_local_checkpoint(reference: str | None, task: str | None, arguments: Sequence[str]) -> Path | None:
    """Resolve ``--checkpoint``. Return ``None`` if it is absent, or is remote and so left to Isaac Lab."""
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint
    from humanoid_horizon.tasks.launch import load_task_config

    if reference is None or "://" in reference or reference.startswith("wandb:"):
        return None
    if reference not in ("latest", "best"):
        return resolve_checkpoint(reference)
    overrides = [argument for argument in arguments if argument.startswith("agent.experiment_name=")]
    _, agent_cfg = load_task_config(task or "", overrides)
    options, _ = _parse_options(arguments, ["experiment_name"])
    return resolve_checkpoint(reference, task, options.experiment_name or agent_cfg.experiment_name)


def _inherit_settings(path: Path, task: str | None, arguments: list[str]) -> tuple[str | None, list[str]]:
    """Return the task and the arguments that resume the run of the checkpoint ``path``."""
    from humanoid_horizon.learning.checkpoint import read_checkpoint
    from humanoid_horizon.student.checkpoint import ATLAS_TRAINING_MESSAGE, is_atlas_checkpoint
    from humanoid_horizon.tasks.launch import load_task_config
    from humanoid_horizon.tasks.runs.run_settings import inherit_overrides
    from humanoid_horizon.tasks.runs.stored_runs import read_run_settings

    saved = read_checkpoint(path)
    if is_atlas_checkpoint(saved):
        raise InputError(ATLAS_TRAINING_MESSAGE)
    if (run := read_run_settings(path, saved)) is None:
        print(f"[INFO]: {path} has no record of a run's settings, so only the command line applies.")
        return task, arguments
    task = task or run.task
    if ("student_cfg" in saved) != hasattr(load_task_config(task)[1], "student_network"):
        raise InputError(
            f"{path}: is a checkpoint of {run.task}, which --task {task} cannot resume. A student learns from a "
            "teacher with agent.teacher_checkpoint=FILE"
        )
    options, _ = _parse_options(arguments, [*_OPTION_KEYS, "device"])
    given = _select_overrides(arguments)
    given += [f"{key}={value}" for name, key in _OPTION_KEYS.items() if (value := getattr(options, name)) is not None]
    inherited = inherit_overrides(run, task, given, saved["updates"], options.device == "cpu")
    print(f"[INFO]: Resuming with the run's settings: {shlex.join(inherited)}")
    return task, [*inherited, *arguments]


def _check_logger(logger: Any) -> None:
    if logger in ("wandb", "neptune") and importlib.util.find_spec(logger) is None:
        requirement = "isaaclab[wandb]" if logger == "wandb" else logger
        raise InputError(f"--logger {logger} needs the package {logger}: install '{requirement}'")


def prepare_train_arguments(argv: Sequence[str]) -> list[str]:
    """Return the arguments for Isaac Lab's ``train``, or raise :class:`InputError` before the simulator starts."""
    from humanoid_horizon.tasks.launch import resolve_run_arguments

    options, arguments = _parse_options(argv, ["task", "checkpoint", "run_name"])
    task, reference = options.task, options.checkpoint
    if path := _resolve_local_checkpoint(reference, task, arguments):
        reference, (task, arguments) = os.path.abspath(path), _inherit_settings(path, task, arguments)
    arguments, env_cfg, agent_cfg = resolve_run_arguments(task or "", arguments, False)
    env_cfg.load_scenes()
    _check_logger(_parse_options(arguments, ["logger"])[0].logger or agent_cfg.logger)
    label = agent_cfg.run_name if options.run_name is None else options.run_name
    run_name = create_run_id() + ("" if label in ("", PROCESS_RUN_ID) else f"_{label}")
    checkpoint_arguments = ["--checkpoint", reference] if reference else []
    return ["--task", task, "--run_name", run_name, *checkpoint_arguments, *arguments]


def prepare_play_arguments(argv: Sequence[str]) -> list[str]:
    """Return the arguments for Isaac Lab's ``play``, or raise :class:`InputError` before the simulator starts."""
    from humanoid_horizon.learning.checkpoint import read_checkpoint
    from humanoid_horizon.student.checkpoint import get_camera_settings
    from humanoid_horizon.tasks.env_cfg import TransportEnvCfg
    from humanoid_horizon.tasks.launch import resolve_run_arguments
    from humanoid_horizon.tasks.runs.run_settings import format_override

    options, arguments = _parse_options(argv, ["task", "checkpoint", "instruction"])
    arguments, env_cfg, _ = resolve_run_arguments(options.task or "", arguments, True)
    if options.instruction:
        if "camera" not in env_cfg.build_description():
            raise InputError("--instruction is for playing a student's task")
        scene = TransportEnvCfg.load_scenes(env_cfg)[0]
        if len(options.instruction) > len(scene.objects):
            raise InputError(f"--instruction: the task has only {len(scene.objects)} stages")
        scene_path = _write_instructed_scene(_find_stored_scene(scene, str(env_cfg.scenes)), options.instruction)
        arguments = [argument for argument in arguments if not argument.startswith(("env.scenes=", "env.room="))]
        arguments.append(format_override("env.scenes", str(scene_path)))
    else:
        env_cfg.load_scenes()
    reference = (
        str(weights.get_pretrained_path(env_cfg.build_description()))
        if options.checkpoint is None
        else options.checkpoint
    )
    if path := _resolve_local_checkpoint(reference, options.task, arguments):
        if "camera" in env_cfg.build_description():
            settings = get_camera_settings(read_checkpoint(path), arguments).items()
            arguments = [
                *(f"env.{name}={value}" for name, value in settings if value != getattr(env_cfg, name)),
                *arguments,
            ]
        path = _ensure_exportable(path)
        print(f"[INFO]: Exporting the policy to {path.parent / 'exported'}")
    return ["--task", options.task, "--checkpoint", str(path or reference), *arguments]


def _ensure_exportable(path: Path) -> Path:
    """Return ``path``, or a copy in the cache if Isaac Lab's ``play`` must not write ``exported/`` beside it."""
    from humanoid_horizon.learning.export_files import find_foreign_export

    path = Path(os.path.abspath(path))
    export_directory = path.parent / "exported"
    if foreign_path := find_foreign_export(export_directory):
        print(f"[INFO]: {foreign_path} is not an exported policy, and is left unchanged.")
    elif not weights.get_shipped_name(path) and os.access(
        export_directory if export_directory.exists() else path.parent, os.W_OK
    ):
        return path
    copy_path = _write_to_cache(path.name, path.read_bytes())
    if find_foreign_export(copy_path.parent / "exported"):
        return _write_to_cache(path.name, path.read_bytes(), Path(tempfile.mkdtemp(dir=copy_path.parent)))
    return copy_path


@contextlib.contextmanager
def _stage_checkpoint(path: Path, records_video: bool) -> Iterator[Path]:
    """Yield a link to the checkpoint ``path`` in a temporary directory, or ``path`` if links are not supported.

    Isaac Lab's ``play`` writes its exports in place, beside the checkpoint that it is given. They go to the temporary
    directory, from which the learner then replaces those beside ``path`` atomically.
    """
    from humanoid_horizon.tasks.runs.training_run import PLAYBACK_DIRECTORY

    with tempfile.TemporaryDirectory(prefix="humanoid-horizon-play-") as directory:
        link = Path(directory, path.name)
        try:
            link.symlink_to(path)
        except OSError:
            link = path
        if records_video and link != path:
            path.with_name("videos").mkdir(exist_ok=True)
            link.with_name("videos").symlink_to(path.with_name("videos"), target_is_directory=True)
        token = PLAYBACK_DIRECTORY.set(path.parent)
        try:
            yield link
        finally:
            PLAYBACK_DIRECTORY.reset(token)


def _write_to_cache(name: str, content: bytes, directory: Path | None = None) -> Path:
    directory = directory or user_cache_path("humanoid-horizon") / "play" / hashlib.sha256(content).hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / name
    if not path.exists() or path.read_bytes() != content:
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
    return path


def _find_stored_scene(scene: Scene, source: str) -> Scene:
    """Return the scene file in ``source`` from which a task loaded ``scene``, or ``scene`` if it is from a split.

    Loading appends the objects that the task does not move to the furniture, which can then exceed a file's limit.
    """
    from humanoid_horizon.rooms.splits import SPLIT_SIZES

    parts = [source] if os.path.exists(os.path.expanduser(source)) else source.split("+")
    paths = [path for part in parts if os.path.exists(path := os.path.expanduser(part.strip()))]
    for stored in (
        read_scene(file) for path in paths if path not in SPLIT_SIZES for file in list_scene_files(Path(path))
    ):
        spare_count = len(stored.objects) - len(scene.objects)
        shared_fields = {
            "objects": (*scene.objects, *stored.objects[len(scene.objects) :]),
            "furniture": scene.furniture[: len(scene.furniture) - spare_count],
        }
        if scene.model_copy(update=shared_fields) == stored:
            return stored
    return scene


def _write_instructed_scene(scene: Scene, instructions: list[str]) -> Path:
    """Write ``scene`` with its first instructions replaced. In an override, Isaac Lab would interpret their text."""
    instructed = [
        item.model_copy(update={"instruction": text}) for item, text in zip(scene.objects, instructions, strict=False)
    ]
    scene = scene.model_copy(update={"objects": (*instructed, *scene.objects[len(instructed) :])})
    return _write_to_cache("scene.json", serialize_scene(scene).encode())


def _is_help_requested(argv: Sequence[str]) -> bool:
    return bool({"-h", "--help"} & set(argv))


def train(argv: Sequence[str]) -> int:
    """Train, from the shipped single-object policy unless ``--checkpoint`` resumes a run."""
    from isaaclab_rl.entrypoints import run_train_cli

    from humanoid_horizon.tasks.runs.training_run import SETTINGS_ARE_INHERITED

    arguments = argv if _is_help_requested(argv) else prepare_train_arguments(argv)
    token = SETTINGS_ARE_INHERITED.set(True)
    try:
        return run_train_cli(["--rl_library", "rsl_rl", *arguments])
    finally:
        SETTINGS_ARE_INHERITED.reset(token)


def play(argv: Sequence[str]) -> int:
    """Run complete episodes, with the shipped policy unless ``--checkpoint`` names another."""
    from isaaclab_rl.entrypoints import run_play_cli

    with contextlib.ExitStack() as stack:
        arguments = list(argv) if _is_help_requested(argv) else prepare_play_arguments(argv)
        if not _is_help_requested(argv) and os.path.isfile(arguments[index := arguments.index("--checkpoint") + 1]):
            arguments[index] = str(stack.enter_context(_stage_checkpoint(Path(arguments[index]), "--video" in argv)))
        return run_play_cli(["--rl_library", "rsl_rl", *arguments])
