import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from shapely import LineString, Point, affinity, box

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.catalog import CATALOG, get_family
from humanoid_horizon.rooms.catalog.objects import OBJECT_CATEGORIES
from humanoid_horizon.rooms.columns import LocalBox, UnitBox
from humanoid_horizon.rooms.generation.benchmark import generate_benchmark_room
from humanoid_horizon.rooms.generation.box_rooms import generate_box_room
from humanoid_horizon.rooms.generation.goal_relations import compute_goal_pose
from humanoid_horizon.rooms.generation.quotas import compute_room_quota
from humanoid_horizon.rooms.generation.statistics import compute_statistics
from humanoid_horizon.rooms.instructions import RELATION_PHRASES
from humanoid_horizon.rooms.schema import Furniture, Item
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.rooms.validation.checker import check_scene

SAMPLE_SIZES = {1: 66, 2: 66, 3: 20, 4: 12, 5: 12, 6: 8, 7: 8, 8: 4, 9: 4, 10: 4}
"""The number of rooms that are tested for each object count."""


@cache
def load_sample(object_count, split="validation"):
    return load_scenes(split, object_count)[: SAMPLE_SIZES[object_count]]


def make_footprint(item, pose):
    rectangle = box(-item.size[0] / 2, -item.size[1] / 2, item.size[0] / 2, item.size[1] / 2)
    return affinity.translate(affinity.rotate(rectangle, pose.yaw, use_radians=True), *pose.position[:2])


def test_generator_is_deterministic_and_its_rooms_pass_the_check():
    scenes = [generate_benchmark_room("train", index, 2) for index in range(350, 354)] + [
        generate_box_room("train", 350, 2)
    ]
    assert scenes[0] == generate_benchmark_room("train", 350, 2) and scenes[-1] == generate_box_room("train", 350, 2)
    assert len({scene.furniture for scene in scenes}) == 5 and all(len(scene.objects) == 2 for scene in scenes)
    assert [diagnostic for scene in scenes for diagnostic in check_scene(scene)] == []
    statistics = compute_statistics(scenes[:4])
    assert statistics["furniture, min"] >= 8 and statistics["feasible path segments"] == 1


def test_furniture_layouts_are_unique_across_splits():
    scenes = [scene for split in ("train", "validation", "unseen") for scene in load_sample(2, split)]
    assert len({tuple(piece.position for piece in scene.furniture) for scene in scenes}) == len(scenes)


def test_catalog_has_expected_counts_and_parts_span_their_bounding_box():
    assert (len(CATALOG), len(OBJECT_CATEGORIES)) == (79, 25)
    assert sum(len(category.parts) > 1 for category in OBJECT_CATEGORIES.values()) >= 10
    assert max(len(category.parts) for category in CATALOG.values()) <= 6
    for name, category in CATALOG.items():
        parts = np.array(category.parts)
        assert np.allclose([parts[:, UnitBox.LOWER].min(axis=0), 1 - parts[:, UnitBox.UPPER].max(axis=0)], 0), name


@pytest.mark.parametrize("name", OBJECT_CATEGORIES)
def test_every_object_category_is_graspable_at_every_size(name):
    category = OBJECT_CATEGORIES[name]
    for size in itertools.product(category.width, category.depth, category.height):
        item = Item(category=name, size=size)
        region = collision_boxes.compute_grasp_region(item)
        center_of_mass, _ = collision_boxes.compute_mass_properties(item, 1.0)
        assert 0.3 <= max(size) <= 1.2 and 0.2 <= min(size[:2]) <= 0.6
        assert np.allclose(2 * region[LocalBox.HALF_XY], size[:2]) and 2 * region[LocalBox.HALF_Z] >= 0.15
        assert (
            center_of_mass[2] <= region[LocalBox.Z] + 1e-9
            and region[LocalBox.Z] + region[LocalBox.HALF_Z] + size[2] / 2 >= 0.25
        )


@pytest.mark.parametrize(("object_count", "count"), list(itertools.product(SAMPLE_SIZES, (66, 350))))
def test_split_quotas_meet_the_specification(object_count, count):
    quotas, total_object_count = (
        [compute_room_quota(index, object_count) for index in range(count)],
        count * object_count,
    )
    min_masses = np.array([min_mass for quota in quotas for min_mass, _ in quota.mass_ranges])
    assert np.median(min_masses) >= 7 and np.mean(min_masses >= 15) >= 0.1
    assert (
        sum(quota.long_count for quota in quotas) >= total_object_count / 4
        and sum(quota.surface_count for quota in quotas) >= total_object_count / 2
    )
    assert sum(quota.blocked_count for quota in quotas) >= 2 * total_object_count / 3


@pytest.mark.parametrize("object_count", SAMPLE_SIZES)
def test_rooms_meet_the_specification(object_count):
    scenes = load_sample(object_count)
    statistics = compute_statistics(scenes)
    assert {scene.room.type for scene in scenes} == {"bedroom", "living_room", "kitchen", "warehouse"}
    assert statistics["floor area, max"] <= 24 + 4 * object_count
    assert statistics["furniture, min"] >= 8 and statistics["floor covered, mean"] >= 0.15
    assert statistics["mass, min"] >= 3 and statistics["mass, max"] <= 20
    assert statistics["mass, median"] >= 7 and statistics["mass 15 or more"] >= 0.1
    assert statistics["longest side over 0.7"] >= 0.25 and statistics["start or goal on a surface"] >= 0.5
    assert (
        statistics["path length, min"] >= 1
        and statistics["path length, max"] <= 4.5
        and statistics["straight line, mean"] >= 2
    )
    assert statistics["straight line blocked"] >= 1 / 3 and statistics["feasible path segments"] == 1
    assert [diagnostic for scene in scenes for diagnostic in check_scene(scene)] == []


@pytest.mark.parametrize("object_count", SAMPLE_SIZES)
def test_shapely_finds_no_overlap_and_enough_blocked_lines(object_count):
    blocked = []
    for scene in load_sample(object_count):
        furniture = [make_footprint(piece, piece) for piece in scene.furniture]
        poses = [(item, pose) for item in scene.objects for pose in (item.start, item.goal)]
        object_footprints = [make_footprint(item, pose) for item, pose in poses]
        floor = box(*np.divide(scene.room.size, -2), *np.divide(scene.room.size, 2))
        assert all(floor.contains(shape) for shape in furniture + object_footprints)
        assert not any(
            a.intersects(b) for group in (furniture, object_footprints) for a, b in itertools.combinations(group, 2)
        )
        for (item, pose), shape in zip(poses, object_footprints, strict=True):
            supports = [
                (piece, top) for piece, top in zip(scene.furniture, furniture, strict=True) if top.intersects(shape)
            ]
            assert [piece.size[2] for piece, _ in supports] == ([pose.position[2]] if pose.position[2] else [])
            assert all(top.contains(shape) for _, top in supports) and pose.position[2] + item.size[2] <= 1.45
        for a, b in itertools.pairwise([Point(scene.start.position), *(shape.centroid for shape in object_footprints)]):
            blocked.append(
                any(
                    LineString([a, b]).crosses(shape) and not shape.contains(a) and not shape.contains(b)
                    for shape in furniture
                )
            )
    assert np.mean(blocked) >= 1 / 3


@pytest.mark.parametrize("object_count", SAMPLE_SIZES)
def test_instruction_identifies_the_object_and_its_goal(object_count):
    for scene in load_sample(object_count):
        family_counts = Counter(get_family(item.category) for item in (*scene.furniture, *scene.objects))
        for item in scene.objects:
            landmark = scene.furniture[item.goal.landmark]
            assert family_counts[get_family(item.category)] == family_counts[get_family(landmark.category)] == 1
            assert compute_goal_pose(landmark, item.goal.relation, item.size).position == item.goal.position
            name = landmark.category.replace("_", " ")
            matched_relations = {
                relation
                for relation, phrases in RELATION_PHRASES.items()
                for phrase in phrases
                if phrase.format(name) in item.instruction
            }
            assert matched_relations == {item.goal.relation} and item.category.replace("_", " ") in item.instruction


def test_relations_are_in_the_landmark_frame():
    desk = Furniture(category="desk", size=(1.2, 0.6, 0.75), position=(-2, 0, 0), yaw=math.pi / 2)  # It faces +x.
    assert compute_goal_pose(desk, "front", (0.4, 0.3, 0.3)).position == (-1.3, 0, 0)
    assert compute_goal_pose(desk, "left", (0.4, 0.3, 0.3)).position == (-1.7, -1, 0)
    assert compute_goal_pose(desk, "right_end", (0.4, 0.3, 0.3)).position == (-2, 0.34, 0.75)
