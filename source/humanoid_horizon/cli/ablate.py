"""``humanoid-horizon ablate``."""

import argparse
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from humanoid_horizon.ablation.config import ARMS, DEFAULT_ARMS, Result, Settings, read_results
from humanoid_horizon.cli.argument_types import make_min_int_parser, parse_positive_float
from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.atomic_write import write_text_atomically

_RESERVED_SETTINGS = {
    "env.scene.num_envs": "use --num-envs",
    "agent.seed": "use --seeds",
    "agent.initial_checkpoint": "use --checkpoint",
    "agent.max_iterations": "use --samples",
    "agent.algorithm.annealing_updates": "use --samples",
    "agent.save_interval": "use --points",
    "agent.experiment_name": "use --out",
    "agent.run_name": "use --out",
}
"""Settings that ablate overwrites or does not read, with the option to use instead."""


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon ablate",
        description="Train each arm with each seed from one checkpoint, and write table.md and curves.png. Run it "
        "again with the same --out to continue: a run that has its result file is not repeated.",
        epilog="Isaac Lab's overrides, such as env.clips=DIR, apply to the training of every arm. Give them first.",
        allow_abbrev=False,
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--arms", nargs="*", choices=ARMS, default=DEFAULT_ARMS, help="default: the first five")
    parser.add_argument("--seeds", nargs="+", type=make_min_int_parser(0), default=[0, 1, 2])
    parser.add_argument("--task", default="HH-Transport-2Obj", help="the training task")
    parser.add_argument("--samples", type=parse_positive_float, default=8e6, metavar="N", help="samples per run")
    parser.add_argument("--num-envs", type=make_min_int_parser(1), default=1024, metavar="N")
    parser.add_argument(
        "--checkpoint", default="single_object", help="a file, run directory, latest or shipped weights"
    )
    parser.add_argument(
        "--points",
        type=make_min_int_parser(1),
        default=4,
        metavar="N",
        help="evaluations per run, after the initial one",
    )
    parser.add_argument("--curve-scenes", default="validation")
    parser.add_argument("--table-scenes", default="unseen")
    parser.add_argument("--episodes-per-scene", type=make_min_int_parser(1), default=3, metavar="K")
    return parser


def _check_summary_files(directory: Path, has_results: bool) -> None:
    """Raise :class:`InputError` if ``table.md`` or ``curves.png`` exists and ablate did not write it."""
    from humanoid_horizon.ablation.summary import TABLE_PREFIX

    for name, marker in (("table.md", TABLE_PREFIX.encode()), ("curves.png", b"Matplotlib")):
        path = directory / name
        if path.exists() and not (has_results and marker in path.read_bytes()[:200]):
            raise InputError(f"{path}: ablate did not write this file, and would replace it. Give another --out")


def _write_summary(directory: Path, settings: Settings) -> None:
    """Write the table and the curves of all results in ``directory``, which another process may have added to."""
    from humanoid_horizon.ablation import summary

    if results := _read_matching_results(directory, settings):
        write_text_atomically(directory / "table.md", summary.format_table(results))
        summary.draw_curves(results, directory / "curves.png")
        print(summary.format_table(results))


def _read_matching_results(directory: Path, settings: Settings) -> list[Result]:
    """Return the results in ``directory``. Raise :class:`InputError` if one has other ``settings``."""
    from humanoid_horizon.tasks.runs.output_directory import check_same_settings

    results = read_results(directory)
    for result in results:
        check_same_settings(directory, result.settings.model_dump(), settings.model_dump())
    return results


def _compute_digests(args: argparse.Namespace, overrides: list[str]) -> dict[str, str]:
    """Load every scene and clip source, so that a bad one fails before training, and return their digests."""
    from humanoid_horizon.ablation.run import TABLE_OBJECT_COUNTS
    from humanoid_horizon.tasks.launch import load_task_config
    from humanoid_horizon.tasks.runs.output_directory import compute_clips_digest, compute_scenes_digest

    def load_scenes(task: str, source: str) -> list[Any]:
        env_cfg, _ = load_task_config(task)
        env_cfg.scenes = source
        return env_cfg.load_scenes()

    env_cfg, _ = load_task_config(args.task, overrides)
    table_tasks = [f"HH-Transport-{count}Obj" for count in TABLE_OBJECT_COUNTS]
    table_scenes = [scene for task in table_tasks for scene in load_scenes(task, args.table_scenes)]
    return {
        f"env.scenes={env_cfg.scenes}": compute_scenes_digest(env_cfg.load_scenes()),
        f"env.clips={env_cfg.clips}": compute_clips_digest(env_cfg.clips),
        f"--curve-scenes {args.curve_scenes}": compute_scenes_digest(load_scenes(args.task, args.curve_scenes)),
        f"--table-scenes {args.table_scenes}": compute_scenes_digest(table_scenes),
    }


def _validate_arms(args: argparse.Namespace, overrides: list[str]) -> None:
    """Raise :class:`InputError` if any selected arm could not train with ``overrides``."""
    from isaaclab.app import scan

    from humanoid_horizon.tasks.launch import load_task_config
    from humanoid_horizon.tasks.settings.overrides import refuse_overrides
    from humanoid_horizon.tasks.settings.validation import validate_training

    refuse_overrides(overrides, _RESERVED_SETTINGS)
    for arm in args.arms:
        env_cfg, agent_cfg = load_task_config(args.task, [*overrides, *ARMS[arm].overrides])
        if not hasattr(agent_cfg, "actor_network"):
            raise InputError(f"--task {args.task} trains a student; ablate trains teachers")
        if scan(env_cfg).needs_kit:
            raise InputError(
                f"ablate cannot run in Isaac Sim ({' '.join(overrides)}), which exits when its first environment "
                "closes. Use physics=mujoco_cpu, physics=newton_mjwarp or physics=ovphysx"
            )
        env_cfg.scene.num_envs, env_cfg.seed = args.num_envs, max(args.seeds)
        validate_training(env_cfg, agent_cfg)


def main(argv: Sequence[str]) -> int:
    """Run each arm and seed that has no result in ``--out``, completing all arms of a seed before the next seed."""
    args, overrides = _build_parser().parse_known_args(argv)
    from humanoid_horizon.ablation.run import run_arm
    from humanoid_horizon.learning.checkpoint import read_checkpoint
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint
    from humanoid_horizon.tasks.runs.output_directory import claim_output_directory

    start_path = resolve_checkpoint(args.checkpoint)
    if "actor_cfg" not in read_checkpoint(start_path):
        raise InputError(f"--checkpoint={args.checkpoint} is a student; ablate trains teachers")
    _validate_arms(args, overrides)
    values = {"samples": round(args.samples), "start": hashlib.sha256(start_path.read_bytes()).hexdigest()}
    settings = Settings.model_validate(
        vars(args) | values | {"overrides": overrides, "digests": _compute_digests(args, overrides)}
    )
    _check_summary_files(args.out, bool(_read_matching_results(args.out, settings)))
    claim_output_directory(args.out, "ablate", settings.model_dump(), [f"logs/{arm}-seed*" for arm in ARMS])
    _write_summary(args.out, settings)
    for seed, arm in itertools.product(args.seeds, args.arms):
        path = args.out / f"{arm}-seed{seed}.json"
        if not path.exists():
            result = run_arm(settings, arm, seed, start_path, args.out / "logs" / path.stem)
            if _compute_digests(args, overrides) != settings.digests:  # Each run loads the files again.
                raise InputError(f"A scene or clip file changed during {path.stem}. Restore it and delete its logs")
            write_text_atomically(path, result.model_dump_json() + "\n")
            _write_summary(args.out, settings)
    return 0
