"""The checkpoint format: reading, writing and compatibility checks."""

import io
import pickle
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import migrations
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.utils.atomic_write import write_atomically
from humanoid_horizon.utils.git_lfs import reject_lfs_pointer

FORMAT = "humanoid-horizon/checkpoint"
VERSION = 3
"""The newest format version that this release reads."""
_ACTOR_VERSION = 1
"""The layout of an :class:`Actor`'s checkpoint has not changed since version 1, so earlier releases can read it."""

_TRAINING_STATE_KEYS = (
    "optimizer_state_dict",
    "anchor_state_dict",
    "env",
    "amp_training",
    "teacher",
    "run_settings",
    "annealing",
    "initial_learning_rate",
)


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """Read and verify the checkpoint at ``path``, without executing code from it."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such checkpoint file")
    reject_lfs_pointer(path)
    if not is_intact(path):
        raise InputError(f"{path}: is not a checkpoint, or is truncated or corrupt (its archive fails the CRC check)")
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, KeyError, IndexError, ValueError) as error:
        raise InputError(f"{path}: is not a checkpoint, or holds more than tensors and plain values") from error
    check_format(saved, str(path))
    return saved


def is_intact(path: str | Path) -> bool:
    """Return whether ``path`` is a complete ZIP archive whose members match their CRCs. ``torch.load`` checks none."""
    with open(path, "rb") as file:  # Outside the try block: a permission error is not corruption.
        try:
            with zipfile.ZipFile(file) as archive:
                return archive.testzip() is None
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            return False


def write_checkpoint(saved: dict[str, Any], path: str | Path) -> None:
    """Write ``saved`` atomically, with its tensors on the CPU."""
    buffer = io.BytesIO()  # Given a file, torch.save reports a full disk as a RuntimeError with no cause.
    torch.save({"iter": 0, "infos": None} | move_to_cpu(saved), buffer)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.getbuffer())


def move_to_cpu(value: Any) -> Any:
    """Return nested dictionaries, lists and tuples with every tensor on the CPU, so that they load without CUDA."""
    if isinstance(value, torch.Tensor):
        return value.cpu()
    if isinstance(value, dict):
        return {key: move_to_cpu(item) for key, item in value.items()}
    return type(value)(map(move_to_cpu, value)) if type(value) in (list, tuple) else value


def check_format(saved: Any, source: str) -> None:
    """Raise :class:`InputError`, naming ``source``, unless ``saved`` is a checkpoint in a supported format."""
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f"{source}: is not a Humanoid Horizon checkpoint")
    if saved["version"] > VERSION:
        raise InputError(
            f"{source}: has checkpoint format {saved['version']}, from a newer version of humanoid-horizon; "
            f"this one reads formats up to {VERSION}"
        )


def check_robot(saved: Mapping[str, Any], description: Mapping[str, Any], source: str) -> None:
    """Raise :class:`InputError` unless the checkpoint has the robot and the action space in ``description``."""
    trained = saved["description"]
    trained_name, name = migrations.get_robot_name(trained), migrations.get_robot_name(description)
    if trained_name != name:
        raise InputError(f"{source}: is for another robot: it was trained on {trained_name}, and this task has {name}")
    for key in ("joint_names", "action_offset", "action_scale"):
        if trained[key] != description[key]:
            raise InputError(f"{source}: is for another robot: its {key} differ from those of this task's {name}")


def check_observations(
    saved: Mapping[str, Any], description: Mapping[str, Any], groups: Iterable[str], source: str
) -> None:
    """Raise :class:`InputError` unless ``groups`` have the same terms in the checkpoint and in ``description``."""
    for group in groups:
        trained_terms, terms = saved["description"]["observations"][group], description["observations"].get(group)
        if trained_terms != terms:
            raise InputError(
                f"{source}: is for another task: it observes {group} as {trained_terms}, and this task gives {terms}"
            )


def check_compatibility(saved: Mapping[str, Any], description: Mapping[str, Any], source: str) -> None:
    """Raise :class:`InputError` unless the checkpoint's :class:`Actor` accepts the environment's ``description``."""
    check_robot(saved, description, source)
    groups = [saved["actor_cfg"].get(key) for key in ("state_group", "shape_group", "origin_group")]
    check_observations(saved, description, filter(None, groups), source)


def get_group_sizes(description: Mapping[str, Any]) -> dict[str, int]:
    """Return the width of each observation group in ``description``."""
    return {group: sum(size for _, size in terms) for group, terms in description["observations"].items()}


def get_hidden_dims(state_dict: Mapping[str, torch.Tensor]) -> list[int]:
    """Return the hidden layer sizes of a stored critic or discriminator."""
    return [len(value) for name, value in state_dict.items() if re.fullmatch(r"mlp\.hidden\.\d+\.bias", name)]


def build_header(version: int, description: dict[str, Any], samples: int) -> dict[str, Any]:
    """Return the entries of every checkpoint. ``samples`` includes those of the checkpoints it was initialized from."""
    return {"format": FORMAT, "version": version, "description": description, "samples": samples}


def build_actor_entries(actor: Actor, actor_cfg: dict[str, Any], samples: int) -> dict[str, Any]:
    """Return the checkpoint entries that :func:`load_actor` needs. ``actor_cfg`` has the actor's keyword arguments."""
    header = build_header(_ACTOR_VERSION, actor.description, samples)
    return header | {"actor_cfg": actor_cfg, "actor_state_dict": actor.state_dict()}


def load_actor(saved: Mapping[str, Any]) -> Actor:
    """Return the checkpoint's actor, in evaluation mode."""
    actor = Actor(get_group_sizes(saved["description"]), **saved["actor_cfg"])
    actor.load_state_dict(saved["actor_state_dict"])
    actor.description = saved["description"]
    return actor.eval()


def strip_training_state(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return a checkpoint for distribution: no optimizers or buffers, and all weights but an actor's in float16.

    An actor's counters are reset, so that a run initialized from it begins with the critic's warm-up.
    """
    stripped = {key: value for key, value in saved.items() if key not in _TRAINING_STATE_KEYS}
    for key, state in stripped.items():
        if key.endswith("_state_dict") and key != "actor_state_dict":
            stripped[key] = {name: value.half() if "weight" in name else value for name, value in state.items()}
    return stripped | {"iter": 0, "updates": 0} if "actor_cfg" in stripped else stripped
