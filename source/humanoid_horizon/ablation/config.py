"""The arms of the ablation, and the format of a run's result file."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from humanoid_horizon.errors import InputError


class Arm(NamedTuple):
    """A training variant."""

    title: str
    overrides: tuple[str, ...] = ()
    is_sequential: bool = False
    """Whether the stages train one after another, each on all environments and an equal fraction of the budget."""


ARMS = {
    "full": Arm("The full method"),
    "no_dynamic_starting": Arm("No Dynamic Starting", ("env.dynamic_starting=False",)),
    "no_reward_gating": Arm("No Reward Gating", ("env.reward_gating=False",)),
    "whole_episodes": Arm("Whole episodes", ("env.parallel_training=False",)),
    "stage_after_stage": Arm("One stage after another", is_sequential=True),
    "other_gate": Arm("The gate guards every earlier object", ("env.gate_every_object=True",)),
    "no_style": Arm("No style reward", ("agent.algorithm.amp.style_weight=0",)),
}
DEFAULT_ARMS = list(ARMS)[:5]


class Settings(BaseModel):
    """The settings that all runs in one output directory share."""

    task: str
    samples: int
    num_envs: int
    points: int
    """The number of evaluations during a run, after the initial one."""
    start: str
    """The SHA-256 of the initial checkpoint."""
    overrides: list[str]
    curve_scenes: str
    table_scenes: str
    episodes_per_scene: int
    digests: dict[str, str] = {}
    """The digests of the scenes and clips, by the setting that names them. Results of version 0.4.0 have none."""


class Score(BaseModel):
    """The success rates of one evaluation, in [0, 1]."""

    samples: int
    """The number of samples since the start of the run."""
    episodes: int
    succ: list[float]
    succ_all: float


class Result(BaseModel):
    """The result of a completed run."""

    settings: Settings
    arm: str
    seed: int
    curve: list[Score]
    final: dict[int, Score]
    """The evaluations of the final policy, by the number of objects."""


def read_results(directory: Path) -> list[Result]:
    """Return the results of the completed runs in ``directory``."""
    results = []
    for path in sorted(path for arm in ARMS for path in directory.glob(f"{arm}-seed*.json")):
        try:
            results.append(Result.model_validate_json(path.read_bytes()))
        except ValidationError as error:
            raise InputError(f"{path}: is not the result of an ablation run") from error
    return results
