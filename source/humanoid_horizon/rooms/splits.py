"""The splits of the benchmark, loaded from package data, and the generated continuation of ``train``."""

import hashlib
import lzma
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.generation import BENCHMARK_WORKSPACE
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.utils.atomic_write import write_text_atomically

SPLIT_SIZES = {
    "train": 350,
    "validation": 66,
    "unseen": 66,
    "boxes-train": 350,
    "boxes-validation": 66,
    "boxes-unseen": 200,
}
"""The room count of each split."""
MAX_OBJECT_COUNT = 10
BENCHMARK_DIRECTORY = Path(__file__).with_name("benchmark_v1")
"""One XZ-compressed JSON Lines file for each split and object count. The files are frozen: tests pin their hashes."""


def _parse_rooms(json_lines: bytes, room_count: int) -> list[Scene]:
    return [Scene.model_validate_json(line) for line in json_lines.splitlines()[:room_count]]


def _load_stored_rooms(split: str, object_count: int, room_count: int) -> list[Scene]:
    path = BENCHMARK_DIRECTORY / f"{split}-{object_count}.jsonl.xz"
    try:
        return _parse_rooms(lzma.decompress(path.read_bytes()), room_count)
    except lzma.LZMAError as error:
        raise InputError(f"{path}: the benchmark data is corrupt ({error}); reinstall humanoid-horizon") from None


def _hash_generator_inputs() -> str:
    """Return a digest of the generator's workspace and of this package's source, which includes the planner."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(sources + repr(BENCHMARK_WORKSPACE).encode()).hexdigest()[:16]


def _generate_extra_rooms(split: str, object_count: int, room_count: int) -> list[Scene]:
    """Return the ``room_count`` rooms that follow the stored ones, from the user's cache where possible."""
    # Deferred: the generators import Numba, which stored rooms do not need.
    from humanoid_horizon.rooms.generation.benchmark import generate_benchmark_room
    from humanoid_horizon.rooms.generation.box_rooms import generate_box_room

    path = user_cache_path("humanoid-horizon") / "rooms" / _hash_generator_inputs() / f"{split}-{object_count}.jsonl"
    scenes: list[Scene] = []
    with suppress(OSError, ValueError):  # A missing or corrupt cache file is regenerated.
        scenes = _parse_rooms(path.read_bytes(), room_count)
    if len(scenes) < room_count:
        print(f"generating {room_count - len(scenes)} more {split} rooms, cached in {path}", file=sys.stderr)
        generate_room = generate_box_room if split.startswith("boxes-") else generate_benchmark_room
        indices = range(SPLIT_SIZES[split] + len(scenes), SPLIT_SIZES[split] + room_count)
        scenes += [generate_room(split.removeprefix("boxes-"), index, object_count) for index in indices]
        with suppress(OSError):  # The cache is optional, so a read-only or full disk is not an error.
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text_atomically(path, "\n".join(scene.model_dump_json(exclude_none=True) for scene in scenes))
    return scenes


def load_split(split: str, object_count: int, room_count: int | None = None) -> list[Scene]:
    """Return the first ``room_count`` rooms of ``split`` (default: all of it), each with ``object_count`` objects.

    The stored rooms come first. Only rooms beyond the split's size are generated.
    """
    if not 1 <= object_count <= MAX_OBJECT_COUNT:
        raise InputError(f"the {split} rooms have 1 to {MAX_OBJECT_COUNT} objects, not {object_count}")
    room_count = room_count or SPLIT_SIZES[split]
    scenes = _load_stored_rooms(split, object_count, room_count)
    if room_count > SPLIT_SIZES[split]:
        scenes += _generate_extra_rooms(split, object_count, room_count - SPLIT_SIZES[split])
    return scenes
