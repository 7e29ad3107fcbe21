"""The generator of the benchmark's furnished rooms."""

import math

from humanoid_horizon.rooms.generation.furniture_placement import sample_furniture
from humanoid_horizon.rooms.generation.object_sampler import ObjectSampler
from humanoid_horizon.rooms.generation.quotas import compute_room_quota
from humanoid_horizon.rooms.generation.room_types import ROOM_TYPES
from humanoid_horizon.rooms.generation.task_sampler import sample_task_sequence
from humanoid_horizon.rooms.schema import Room, Scene, make_scene
from humanoid_horizon.utils.rng import SeededRng

BENCHMARK_VERSION = 1
"""Part of every seed. The splits of this version are stored, so changes to the generator do not alter them."""
_ASPECT_RATIO_RANGE = (1.0, 1.35)


def _sample_room(rng: SeededRng, index: int, object_count: int) -> Room:
    """Return an empty room whose area grows with ``object_count``. The room type cycles with ``index``."""
    area = rng.uniform(23 + 2.0 * object_count, 25 + 2.4 * object_count)
    aspect_ratio = rng.uniform(*_ASPECT_RATIO_RANGE)
    length, width = round(math.sqrt(area * aspect_ratio), 2), round(math.sqrt(area / aspect_ratio), 2)
    return Room(type=list(ROOM_TYPES)[index % len(ROOM_TYPES)], size=rng.choice(((length, width), (width, length))))


def generate_benchmark_room(split: str, index: int, object_count: int) -> Scene:
    """Generate room ``index`` of ``split``. Its name is its seed, so no two rooms share their random numbers."""
    name = f"{split}-{object_count}obj-{index:03d}"
    rng = SeededRng(f"v{BENCHMARK_VERSION}-{name}")
    while True:
        room = _sample_room(rng, index, object_count)
        if furniture := sample_furniture(rng, room, object_count):
            sampler = ObjectSampler(rng, room, furniture)
            start = sampler.sample_robot_start()
            if objects := sample_task_sequence(sampler, start, compute_room_quota(index, object_count)):
                return make_scene(name=name, room=room, start=start, furniture=furniture, objects=objects)
