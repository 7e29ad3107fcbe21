"""Benchmark version 1 is package data. Never update a hash here: changed rooms or shapes are a new version."""

import hashlib
import json
import lzma
from pathlib import Path

import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms import collision_boxes, splits
from humanoid_horizon.rooms.catalog import CATALOG
from humanoid_horizon.rooms.generation import benchmark
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.utils.rng import SeededRng

SPLIT_HASHES = {
    "train": "06686ddf6c6b618a1c5db8b021bdf14722525a6589523f7331cc9eec6773b113",
    "validation": "18ac565dfbaa157c99f5eec90ea3047c260885c1ee581b5b0b9ead049a94a8de",
    "unseen": "8855b1cb2e7af51b4352eab87d632c0687af083c27185860e70d213503600404",
    "boxes-train": "db7e3b629a5cfaa0f316c0ba44e99d9510bba9b2b69c42e996de8f091896e672",
    "boxes-validation": "3d0163d2151750465b317fa4dfbd052e2ceb6ec9224f5f86aa0d0a6eb929e7be",
    "boxes-unseen": "1e5e53c6bb986a2d198e924c9d4f09d486bc24d05fa2e91958c2db8fe9623a9e",
}
"""SHA-256 of each split's decompressed files, for 1 to 10 objects in order."""
CATALOG_HASH = "f8180c7cf104f58f9fbb76a2878e7e504d604b81f3a60d04c9663b51627fcb01"
SAMPLE_HASH = "9e736e7c963572fcdffa415aeffcef242a3c6e55383d402e94a4098e8a1aca57"
"""SHA-256 of the rooms of ``SAMPLE``, serialized as scene files."""
SAMPLE = [("train", 2, 66), ("unseen", 2, 66)] + [
    ("validation", object_count, room_count)
    for object_count, room_count in enumerate((66, 66, 20, 12, 12, 8, 8, 4, 4, 4), 1)
]


def compute_hash(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def disable_generator(monkeypatch):
    """Return a function after which generating any room fails the test."""
    return lambda: monkeypatch.setattr(SeededRng, "__init__", lambda *_: pytest.fail("a room was generated"))


@pytest.mark.parametrize("split", SPLIT_HASHES)
def test_stored_files_match_their_hash(split):
    paths = [splits.BENCHMARK_DIRECTORY / f"{split}-{object_count}.jsonl.xz" for object_count in range(1, 11)]
    contents = [lzma.decompress(path.read_bytes()) for path in paths]
    assert {content.count(b"\n") for content in contents} == {splits.SPLIT_SIZES[split]}
    assert compute_hash(b"".join(contents)) == SPLIT_HASHES[split]


def test_catalog_collision_boxes_match_their_hash():
    """Stored rooms refer to these boxes and densities by category. A new category needs only to be excluded here."""
    boxes = {
        name: [[round(float(value), 6) for value in part] for part in category.parts]
        for name, category in CATALOG.items()
    }
    assert compute_hash(json.dumps(boxes, sort_keys=True).encode()) == CATALOG_HASH
    assert (collision_boxes.WALL_HEIGHT, collision_boxes.WALL_THICKNESS) == (2.2, 0.2)


def test_splits_load_without_the_generator_or_a_cache(disable_generator, tmp_path):
    disable_generator()
    scenes = [scene for split, object_count, count in SAMPLE for scene in load_scenes(split, object_count)[:count]]
    assert compute_hash("".join(map(serialize_scene, scenes)).encode()) == SAMPLE_HASH
    assert [len(load_scenes(split, 1)) for split in SPLIT_HASHES] == [350, 66, 66, 350, 66, 200]
    assert load_scenes("train:3", 2) == scenes[:3]
    assert not (tmp_path / "cache").exists()


def test_corrupt_package_data_is_refused(tmp_path, monkeypatch):
    content = bytearray((splits.BENCHMARK_DIRECTORY / "unseen-1.jsonl.xz").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "unseen-1.jsonl.xz").write_bytes(content)
    monkeypatch.setattr(splits, "BENCHMARK_DIRECTORY", tmp_path)
    with pytest.raises(InputError, match="unseen-1.jsonl.xz: the benchmark data is corrupt"):
        load_scenes("unseen", 1)


def test_extra_rooms_are_cached_extended_and_repaired(disable_generator, tmp_path):
    assert load_scenes("train:351", 1)[:350] == load_scenes("train", 1)
    expected = [benchmark.generate_benchmark_room("train", index, 1) for index in range(350, 353)]
    assert load_scenes("train:353", 1)[350:] == expected
    (cache_path,) = (tmp_path / "cache").rglob("*.jsonl")
    cache_path.write_bytes(cache_path.read_bytes()[:-100])
    assert load_scenes("train:353", 1)[350:] == expected
    disable_generator()
    assert load_scenes("train:352", 1)[350:] == expected[:2]


def test_a_source_change_invalidates_the_cache(tmp_path, monkeypatch):
    planner_path = tmp_path / "planner.py"
    planner_path.write_text("MARGIN = 0.28")
    monkeypatch.setattr(splits, "__file__", str(Path(tmp_path, "splits.py")))
    cached = load_scenes("train:351", 1)[350]
    changed = cached.model_copy(update={"name": "changed"})
    monkeypatch.setattr(benchmark, "generate_benchmark_room", lambda *_: changed)
    assert load_scenes("train:351", 1)[350] == cached
    planner_path.write_text("MARGIN = 0.30")
    assert load_scenes("train:351", 1)[350] == changed


def test_an_unwritable_cache_is_ignored(tmp_path):
    (tmp_path / "cache").touch()
    assert len(load_scenes("train:351", 1)) == 351
