"""The ``humanoid-horizon warm-start`` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from humanoid_horizon.cli.argument_types import make_min_int_parser, parse_positive_float
from humanoid_horizon.errors import InputError

_SINGLE_OBJECT_FILE, _CHAINED_FILE, _EXPERT_DIRECTORY = "single_object.pt", "chained.pt", "expert"
_MAX_EXPERT_OBJECTS = 3
_UNUSED_GROUPS = ("privileged", "motion")
"""The observation groups of the teacher's critic and discriminator."""
_FLAT_POLICY_GROUPS = ("policy", "shape")


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon warm-start",
        description="Train the initial policies of the teacher: PPO trains a residual on a scripted controller (the "
        "expert), and DAgger distills the expert into a flat policy. To resume after an interruption, repeat the "
        "command with the same --out.",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"receives {_SINGLE_OBJECT_FILE} and {_CHAINED_FILE}"
    )
    parser.add_argument("--scenes", default="train:1200+boxes-train", help="the training scenes")
    parser.add_argument(
        "--objects", type=make_min_int_parser(1), default=5, metavar="S", help="the maximum number of objects per scene"
    )
    for option, default, step in (
        ("--expert-samples", 3.7e7, "PPO on the residual"),
        ("--dagger-samples", 2e6, "DAgger with one object"),
        ("--chained-samples", 6e6, "DAgger with stage transitions"),
    ):
        parser.add_argument(option, type=parse_positive_float, default=default, metavar="N", help=f"samples of {step}")
    parser.add_argument("--num-envs", type=make_min_int_parser(1), default=1024, metavar="N")
    parser.add_argument("--seed", type=make_min_int_parser(0), default=0)
    return parser


def _build_env_cfg(args: argparse.Namespace, object_count: int, disabled_groups: Sequence[str]) -> Any:
    """Return the configuration of the expert's task, without the observation groups ``disabled_groups``."""
    from isaaclab_tasks.utils.hydra import resolve_presets

    from humanoid_horizon.warm_start.env_cfg import ExpertEnvCfg

    cfg = resolve_presets(ExpertEnvCfg())
    cfg.num_objects, cfg.scenes, cfg.seed, cfg.scene.num_envs = object_count, args.scenes, args.seed, args.num_envs
    for group in disabled_groups:
        setattr(cfg.observations, group, None)
    return cfg


def _is_unfinished_without_record(directory: Path) -> bool:
    """Return whether version 0.4.0, which wrote no ``settings.json``, was interrupted in ``directory``."""
    from humanoid_horizon.learning.checkpoint import read_checkpoint

    expert_path = directory / _EXPERT_DIRECTORY / "latest.pt"
    if (directory / "settings.json").exists() or (directory / _CHAINED_FILE).exists() or not expert_path.exists():
        return False
    return "annealing" not in read_checkpoint(expert_path)


def _claim_directory(args: argparse.Namespace, env_cfgs: Sequence[Any]) -> None:
    """Record the options and a digest of the scenes in ``--out``, or check them against the recorded ones."""
    from humanoid_horizon.tasks.runs.output_directory import DIGESTS_KEY, claim_output_directory, compute_scenes_digest

    settings = {f"--{name.replace('_', '-')}": value for name, value in vars(args).items() if name != "out"}
    digest = compute_scenes_digest(scene for env_cfg in env_cfgs for scene in env_cfg.load_scenes())
    settings[DIGESTS_KEY] = {f"--scenes {args.scenes} --objects {args.objects}": digest}
    if is_adopted := _is_unfinished_without_record(args.out):
        print(f"[INFO]: {args.out} is from version 0.4.0, which recorded no settings. Continuing with the given ones.")
    output_names = () if is_adopted else (_SINGLE_OBJECT_FILE, _CHAINED_FILE, _EXPERT_DIRECTORY)
    claim_output_directory(args.out, "warm-start", settings, output_names)


def main(argv: Sequence[str]) -> int:
    """Run the steps whose outputs are not in ``--out`` yet."""
    args = _build_parser().parse_args(argv)
    from humanoid_horizon.learning.checkpoint import read_checkpoint
    from humanoid_horizon.tasks.runs.training import compute_update_count, train_ppo
    from humanoid_horizon.tasks.settings.validation import validate_training
    from humanoid_horizon.warm_start.agent_cfg import ExpertAgentCfg
    from humanoid_horizon.warm_start.distillation import distill_policy

    agent_cfg = ExpertAgentCfg()
    expert_cfg = _build_env_cfg(args, min(args.objects, _MAX_EXPERT_OBJECTS), _FLAT_POLICY_GROUPS + _UNUSED_GROUPS)
    single_object_cfg = _build_env_cfg(args, 1, _UNUSED_GROUPS)
    chained_cfg = _build_env_cfg(args, args.objects, _UNUSED_GROUPS)
    update_count = compute_update_count(args.expert_samples, expert_cfg, agent_cfg)
    agent_cfg.algorithm.annealing_updates = update_count
    validate_training(expert_cfg, agent_cfg)
    if args.num_envs < args.objects:
        raise InputError(f"--num-envs {args.num_envs} is too small: each of --objects {args.objects} stages needs one")
    _claim_directory(args, [expert_cfg, single_object_cfg, chained_cfg])
    single_object_path, chained_path = args.out / _SINGLE_OBJECT_FILE, args.out / _CHAINED_FILE
    existing_paths = [path for path in (single_object_path, chained_path) if path.exists()]
    for path in existing_paths:
        read_checkpoint(path)  # Raises if the file is corrupt.
    if len(existing_paths) == 2:
        print(f"{single_object_path} and {chained_path} are already complete, with these settings.")
        return 0
    (expert_path,) = train_ppo(expert_cfg, agent_cfg, [update_count], args.out / _EXPERT_DIRECTORY)
    if not single_object_path.exists():
        distill_policy(single_object_cfg, expert_path, args.dagger_samples, single_object_path)
    if not chained_path.exists():
        distill_policy(chained_cfg, expert_path, args.chained_samples, chained_path, initial_path=single_object_path)
    print(f"Wrote {single_object_path} and {chained_path}. Train from one with agent.initial_checkpoint=FILE")
    return 0
