"""``humanoid-horizon clips``."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from humanoid_horizon.errors import InputError


def main(argv: Sequence[str]) -> int:
    """Record successful stages as clips."""
    parser = argparse.ArgumentParser(
        prog="humanoid-horizon clips", description="Record a policy moving one object, as clips for env.clips."
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="output directory for policy_NN.npz")
    parser.add_argument("--checkpoint", default="teacher", help="a file, a run directory, latest, or shipped weights")
    parser.add_argument("--scenes", default="train", help="a split, a scene file or a directory")
    parser.add_argument("--count", type=int, default=16, choices=range(1, 1001), metavar="N", help="1 to 1,000")
    args = parser.parse_args(argv)
    if any(args.out.glob("policy_*.npz")):
        raise InputError(f"{args.out}: already holds recorded clips. Remove them, or give another --out")
    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"--out={args.out} is a file; expected a directory")
    from humanoid_horizon.evaluation.clip_recorder import record_clips
    from humanoid_horizon.learning import checkpoint
    from humanoid_horizon.learning.checkpoint_resolution import resolve_checkpoint
    from humanoid_horizon.motion.clip import save_clip
    from humanoid_horizon.tasks.launch import load_task_config, open_env

    checkpoint_path = resolve_checkpoint(args.checkpoint)
    saved, (cfg, _) = checkpoint.read_checkpoint(checkpoint_path), load_task_config("HH-Transport-1Obj")
    if "actor_cfg" not in saved:
        raise InputError(f"--checkpoint={args.checkpoint} is a student; clips records a teacher")
    cfg.scenes, cfg.seed, cfg.scene.num_envs = args.scenes, 0, 2 * args.count + 4
    scenes = cfg.load_scenes()
    args.out.mkdir(parents=True, exist_ok=True)
    with open_env(cfg, scenes=scenes) as env:  # Under Kit, leaving this block ends the process.
        checkpoint.check_compatibility(saved, env.build_description(), str(checkpoint_path))
        clips = record_clips(env, checkpoint.load_actor(saved).to(env.device), args.count, "policy")
        for clip in clips:
            save_clip(clip, args.out / f"{clip.name}.npz")
        print(f"Wrote {len(clips)} of {args.count} clips to {args.out}")
    return 0 if len(clips) == args.count else 1
