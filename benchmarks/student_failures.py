"""Evaluate a mapping student by the protocol, and report its perception errors and the cause of each failed stage.

uv run benchmarks/student_failures.py --task HH-Transport-2Obj-Depth --scenes unseen --seeds 0 1 2 [env.NAME=VALUE ...]
"""

import argparse
from collections import Counter
from typing import Any

import numpy as np
import torch

from humanoid_horizon import weights
from humanoid_horizon.evaluation import protocol
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.student.mapping_trainer import SAME_OBJECT_DISTANCE, measure_perception_errors
from humanoid_horizon.student.state import Status
from humanoid_horizon.tasks.launch import load_task_config, open_env
from humanoid_horizon.tasks.mdp.commands import transport

OBJECT_TOLERANCE, GOAL_TOLERANCE = 0.015, 0.1
COLUMNS = ("status", "has_touched", "was_lifted", "object_error", "goal_error")


class StageMonitor:
    """Runs a student with one episode in each environment, and records its estimates in each stage.

    The object's error is that in the step before the first touch. The goal's is that in the last step of the carry. A
    stage that does not get so far keeps its latest errors.
    """

    def __init__(self, student: Any, env: Any) -> None:
        self.student, self.env, self.reset = student, env, student.reset
        self.records = torch.full((env.num_envs, env.cfg.num_objects, len(COLUMNS)), torch.nan)
        self.is_running = torch.ones(env.num_envs, dtype=torch.bool)

    def __call__(self, obs: dict[str, torch.Tensor]) -> torch.Tensor:
        obs["body"][~self.is_running, -1] = 0  # The images of finished episodes need no perception.
        action, command = self.student(obs), transport(self.env)
        errors, progress = measure_perception_errors(self.env, self.student.state), command.progress
        rows = (torch.arange(len(action)), command.stage)
        _, has_touched, _, object_error, goal_error = self.records[rows].unbind(1)
        has_touched = (has_touched > 0) | (progress.contacts[:, :2].sum(1) > 0)
        object_error = torch.where(has_touched, object_error, errors.object_center)
        goal_error = torch.where(progress.lifted & ~progress.held, goal_error, errors.goal)
        record = torch.stack(
            [self.student.state["status"][:, 0], has_touched, progress.lifted, object_error, goal_error], 1
        )
        self.records[rows] = torch.where(self.is_running[:, None], record, self.records[rows])
        return action


def classify_failure(protocol_cause: str, record: dict[str, float]) -> str:
    """Return the earliest step of the student's pipeline that explains a failed stage."""
    if not record["was_lifted"]:
        if record["status"] >= Status.UNKNOWN_OBJECT:
            return "refused"
        if protocol_cause != "fell" and record["status"] in (Status.SCANNING, Status.EXPLORING, Status.NOT_FOUND):
            return "not found"
        if record["object_error"] > SAME_OBJECT_DISTANCE and record["status"] >= Status.APPROACHING:
            return "wrong object"
        return "fall" if protocol_cause == "fell" else "grasp"
    if record["goal_error"] > 2 * GOAL_TOLERANCE:
        return "wrong goal"
    return "fall" if protocol_cause == "fell" else "carry or put-down"


def print_summary(results: list[tuple[Any, torch.Tensor]]) -> None:
    """Print the figures of ``results``, which pair each episode with its records."""
    stages = [
        (stage, dict(zip(COLUMNS, row, strict=True)))
        for episode, records in results
        for stage, row in zip(episode.stages, records.tolist(), strict=True)
        if stage.success or stage.cause
    ]
    object_errors, goal_errors = (np.array([record[name] for _, record in stages]) for name in COLUMNS[3:])
    is_object_accurate, is_goal_accurate = object_errors <= OBJECT_TOLERANCE, goal_errors <= GOAL_TOLERANCE
    causes = Counter(classify_failure(stage.cause, record) for stage, record in stages if stage.cause)
    print(f"SuccAll {np.mean([episode.success for episode, _ in results]):.1%} of {len(results)} episodes")
    print(f"{causes.total()} of {len(stages)} begun stages failed: {dict(causes.most_common())}")
    print(f"Object within 1.5 cm: {is_object_accurate.mean():.1%}, median {100 * np.nanmedian(object_errors):.1f} cm")
    print(f"Goal within 10 cm: {is_goal_accurate.mean():.1%}, median {100 * np.nanmedian(goal_errors):.1f} cm")
    print(f"Both: {(is_object_accurate & is_goal_accurate).mean():.1%}")


def main() -> None:
    """Print each seed's SuccAll, then the figures of all seeds together."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", required=True)
    parser.add_argument("--scenes", default="validation")
    parser.add_argument("--checkpoint", help="default: the shipped student")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args, overrides = parser.parse_known_args()
    cfg, _ = load_task_config(args.task, ["physics=mujoco_cpu", *overrides])
    cfg.scenes, cfg.seed = args.scenes, 0
    path, scenes, results = (
        args.checkpoint or weights.get_pretrained_path(cfg.build_description()),
        cfg.load_scenes(),
        [],
    )
    protocol.configure_evaluation(cfg, len(scenes), len(scenes))
    with open_env(cfg, scenes=scenes) as env:
        student = protocol.load_policy(read_checkpoint(path), env, str(path))
        for seed in args.seeds:
            monitor = StageMonitor(student, env)
            for episode, _, _ in protocol.run_episodes(env, monitor, 1, seed):
                monitor.is_running[episode.index] = False
                results.append((episode, monitor.records[episode.index].clone()))
            print(
                f"Seed {seed}: SuccAll {np.mean([episode.success for episode, _ in results[-len(scenes) :]]):.1%}",
                flush=True,
            )
        print_summary(results)


if __name__ == "__main__":
    main()
