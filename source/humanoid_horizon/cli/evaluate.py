"""``humanoid-horizon evaluate``."""

import argparse
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from humanoid_horizon import weights
from humanoid_horizon.cli.argument_types import make_min_int_parser
from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.atomic_write import write_text_atomically

_RECORDING_NAME = re.compile(r"episode_\d+\.npz")
_SCENE_SETTINGS = ("scenes", "validation_scenes")

_NO_REWARDS = "evaluate computes no rewards"
_COMPLETE_EPISODES = "evaluate runs every stage in order, from the room's start"
_PROTOCOL_SETTINGS = {
    "agent": "evaluate takes the policy and its architecture from --checkpoint, and the seed from --seed",
    "env.scene.num_envs": "use --num-envs",
    "env.parallel_training": _COMPLETE_EPISODES,
    "env.only_stage": _COMPLETE_EPISODES,
    "env.dynamic_starting": _COMPLETE_EPISODES,
    "env.events.start.params.epoch_steps": _COMPLETE_EPISODES,
    "env.curriculum": "evaluate runs every scene equally often; use --scenes or env.room",
    "env.terminations": "the stage rule ends episodes; use env.goal_tolerance or env.commands.transport.stage_rule",
    "env.rewards": _NO_REWARDS,
    "env.reward_gating": _NO_REWARDS,
    "env.gate_every_object": _NO_REWARDS,
    "env.clips": _NO_REWARDS,
    "env.observations.motion": "only train uses it",
    "env.observations.privileged": "only train uses it",
}
"""Settings that the protocol overwrites or never reads, with the advice for a user who sets one."""
_PROTOCOL_VALUES = {"env.parallel_training=False", "env.reward_gating=False", "env.dynamic_starting=False"}
"""Overrides of those settings that equal the values that the protocol sets."""


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon evaluate",
        description="Run a policy through every stage of every scene, with no reset, and report success rates.",
        epilog="Isaac Lab's overrides may follow, such as physics=newton_mjwarp.",
        allow_abbrev=False,
    )
    parser.add_argument("--task", required=True, help="such as HH-Transport-5Obj")
    parser.add_argument("--scenes", help="train, validation (the default), unseen, a scene file or a directory")
    parser.add_argument(
        "--checkpoint", help="a file, a run directory, latest, or a shipped policy's name; default: the task's"
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N; default: cpu for up to 512 environments")
    parser.add_argument("--episodes-per-scene", type=make_min_int_parser(1), default=1, metavar="K")
    parser.add_argument("--seed", type=make_min_int_parser(0), default=0, help="of the start pose noise")
    parser.add_argument(
        "--num-envs", type=make_min_int_parser(1), default=512, metavar="N", help="maximum number of parallel episodes"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the metrics and every episode's result")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write an offline HTML page")
    parser.add_argument("--record", type=Path, metavar="DIR", help="write every episode, for replay")
    return parser


def _load_configs(args: argparse.Namespace, overrides: list[str]) -> tuple[Any, Any]:
    """Return the task's validated configurations, with ``scenes`` set to the source to evaluate."""
    from humanoid_horizon.tasks.launch import compose_configs
    from humanoid_horizon.tasks.settings import devices, rules, validation
    from humanoid_horizon.tasks.settings.overrides import get_override_key, refuse_overrides

    if args.seed > rules.MAX_SEED:
        raise InputError(f"--seed {args.seed}: expected a value <= {rules.MAX_SEED}")
    if args.device is not None:
        devices.validate_device(args.device)
    cfg, agent_cfg = compose_configs(args.task, overrides)
    # The number of episodes is not known yet, and mujoco_cpu accepts the solver settings of both default presets.
    devices.mark_inference(cfg)
    cfg.scene.num_envs = 1
    devices.update_default_preset(cfg, args.device)
    validation.validate_env_settings(cfg)
    refuse_overrides([override for override in overrides if override not in _PROTOCOL_VALUES], _PROTOCOL_SETTINGS)
    if type(cfg.rewards) is not type(compose_configs(args.task, [])[0].rewards):
        presets = next(override for override in overrides if override.startswith("presets="))
        raise InputError(f"{presets} is not supported: {_NO_REWARDS}")

    keys = set(map(get_override_key, overrides))
    sources = {f"env.{name}=": str(getattr(cfg, name)) for name in _SCENE_SETTINGS if f"env.{name}" in keys}
    sources |= {} if args.scenes is None else {"--scenes ": args.scenes}
    if len(set(sources.values())) > 1:
        given = " and ".join(setting + source for setting, source in sources.items())
        raise InputError(f"{given} select different scenes; give only one of them")
    cfg.scenes = next(iter(sources.values()), str(cfg.validation_scenes))
    return cfg, agent_cfg


def _prepare_outputs(args: argparse.Namespace, scenes: str) -> None:
    """Create the output directories. Refuse a path that is unwritable, or whose contents an output would damage."""
    scene_paths = {Path(part.strip()).expanduser().resolve() for part in (scenes, *scenes.split("+"))}
    options_by_path = dict.fromkeys(scene_paths, "--scenes") | {Path(args.checkpoint).resolve(): "--checkpoint"}
    if args.record:
        if args.record.exists() and not args.record.is_dir():
            raise InputError(f"--record={args.record} is a file; expected a directory")
        if args.record.exists() and any(_RECORDING_NAME.fullmatch(path.name) for path in args.record.iterdir()):
            raise InputError(
                f"--record={args.record} already holds recordings; remove them or choose another directory"
            )
        options_by_path.setdefault(args.record.resolve(), "--record")
    directories = {"--record": args.record} if args.record else {}
    for option, path in (("--json", args.json), ("--report", args.report)):
        if path is None or path.is_char_device() or path.is_fifo():
            continue
        if path.is_dir():
            raise InputError(f"{option}={path} is a directory; expected a file path")
        if other_option := options_by_path.get(path.resolve()):
            raise InputError(f"{option}={path} is the same file as {other_option}; choose another output path")
        if path.resolve().parent in scene_paths and path.suffix.lower() == ".json":
            raise InputError(f"{option}={path} is in the --scenes directory and would be read as a scene file")
        options_by_path[path.resolve()], directories[option] = option, path.resolve().parent
    for option, directory in directories.items():
        directory.mkdir(parents=True, exist_ok=True)
        if not os.access(directory, os.W_OK):
            raise InputError(f"{option}: the directory {directory} is not writable")


def main(argv: Sequence[str]) -> int:
    """Evaluate a policy, write the requested outputs, and print the table."""
    args, overrides = _build_parser().parse_known_args(argv)
    from tqdm import tqdm

    from humanoid_horizon.drawing.report import write_report
    from humanoid_horizon.evaluation import protocol
    from humanoid_horizon.evaluation.metrics import EvaluationResult
    from humanoid_horizon.evaluation.recording import save_recording
    from humanoid_horizon.learning import checkpoint
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint
    from humanoid_horizon.tasks.launch import open_env

    cfg, agent_cfg = _load_configs(args, overrides)
    reference = weights.get_pretrained_path(cfg.build_description()) if args.checkpoint is None else args.checkpoint
    args.checkpoint = str(resolve_checkpoint(reference, args.task, agent_cfg.experiment_name))
    saved, scenes = checkpoint.read_checkpoint(args.checkpoint), cfg.load_scenes()
    if "camera" in cfg.build_description():
        from humanoid_horizon.student.checkpoint import get_camera_settings

        vars(cfg).update(get_camera_settings(saved, overrides))
    _prepare_outputs(args, cfg.scenes)
    episode_count = len(scenes) * args.episodes_per_scene
    protocol.configure_evaluation(cfg, episode_count, args.num_envs)
    cfg.seed = args.seed
    cfg.resolve(args.device)
    episodes_by_index = {}
    with open_env(cfg, scenes=scenes) as env:  # Under Kit, the process ends with this block.
        policy = protocol.load_policy(saved, env, args.checkpoint)
        episodes = protocol.run_episodes(env, policy, args.episodes_per_scene, args.seed)
        for episode, scene, recording in tqdm(episodes, total=episode_count, unit="episode", mininterval=1):
            if args.record:
                episode.recording = f"episode_{episode.index:05}.npz"
                save_recording(recording, args.record / episode.recording)
            episodes_by_index[episode.index] = (episode, scene, recording.body_pos[:, 0, :2].copy())
        results, episode_scenes, root_paths = map(
            list, zip(*map(episodes_by_index.get, range(episode_count)), strict=True)
        )
        evaluation = EvaluationResult(
            args.task,
            cfg.scenes,
            args.checkpoint,
            env.physics_preset,
            args.seed,
            results,
            protocol.list_overrides(cfg, overrides),
            goal_tolerance=cfg.goal_tolerance,
            episodes_per_scene=args.episodes_per_scene,
        )
        try:
            if args.json:
                document = evaluation.to_json() | {"samples": saved["samples"]}
                write_text_atomically(args.json, json.dumps(document, indent=1) + "\n")
            if args.report:
                write_report(evaluation, episode_scenes, root_paths, args.report, record_directory=args.record)
        finally:  # A full disk must not lose the table, nor a closed pipe the files.
            print(evaluation.format_table(), flush=True)
    return 0
