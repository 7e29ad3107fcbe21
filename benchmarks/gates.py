"""Count the training episodes that the paper's gate closes, and those that only the gate on every earlier object does.

    uv run benchmarks/gates.py [--tasks HH-Transport-5Obj HH-Transport-10Obj] [--scenes validation]

The shipped policies run with parallel training and its action noise, without learning. Both rules are applied to the
same episodes.
"""

import argparse
from typing import Any

import torch

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import load_actor, read_checkpoint
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.tasks.launch import load_task_config, open_env
from humanoid_horizon.tasks.mdp.rewards import is_placed_object_disturbed


@torch.no_grad()
def count_closures(env: Any, policy: Actor, step_count: int) -> tuple[int, int, int]:
    """Return the numbers of episodes that ended, that the paper's gate closed, and that only the other gate closed."""
    obs, _ = env.reset(seed=0)
    closed = torch.zeros(env.num_envs, 2, dtype=torch.bool, device=env.device)
    outcomes = []
    for _ in range(step_count):
        obs, _, terminated, timed_out, _ = env.step(torch.normal(policy(obs), policy.output_std))
        has_ended = terminated | timed_out
        outcomes.append(closed[has_ended])
        closed[has_ended] = False
        closed |= torch.stack([is_placed_object_disturbed(env, every=every) for every in (False, True)], dim=1)
    previous, every = torch.cat(outcomes).T
    return len(previous), int(previous.sum()), int((every & ~previous).sum())


def main() -> None:
    """Print a row for each task and policy."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", nargs="+", default=["HH-Transport-5Obj", "HH-Transport-10Obj"])
    parser.add_argument("--scenes", default="validation")
    parser.add_argument("--num-envs", type=int, default=200)
    parser.add_argument("--steps", type=int, default=1500)
    args = parser.parse_args()
    print("| Task | Policy | Episodes | The paper's gate closes | Only the other does |\n|---|---|---|---|---|")
    for task in args.tasks:
        for path in (weights.SINGLE_OBJECT, weights.TEACHER):
            cfg, _ = load_task_config(task)
            cfg.scenes, cfg.scene.num_envs, cfg.seed = args.scenes, args.num_envs, 0
            with open_env(cfg) as env:
                counts = count_closures(env, load_actor(read_checkpoint(path)).to(env.device), args.steps)
            print("|", " | ".join(map(str, (task, path.name, *counts))), "|", flush=True)


if __name__ == "__main__":
    main()
