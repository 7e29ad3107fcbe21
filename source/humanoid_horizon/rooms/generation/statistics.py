"""The statistics that compare a set of scenes with the benchmark's specification."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import is_line_blocked, make_oriented_boxes
from humanoid_horizon.rooms.generation import BENCHMARK_WORKSPACE
from humanoid_horizon.rooms.generation.furniture_placement import compute_floor_coverage
from humanoid_horizon.rooms.generation.quotas import LONG_OBJECT_THRESHOLD
from humanoid_horizon.rooms.planning.nominal_plan import plan_scene
from humanoid_horizon.rooms.schema import Scene

MIN_SURFACE_HEIGHT, MAX_SURFACE_HEIGHT = 0.3, 0.9
"""Metres. A start or a goal in this range counts as on a surface."""


def _measure_lines(scene: Scene) -> list[tuple[float, bool]]:
    """Return the length of each path segment's straight line, and whether furniture blocks it.

    The lines connect the robot's start, the first object, its goal, the second object, and so on.
    """
    poses = [pose for item in scene.objects for pose in (item.start, item.goal)]
    points = [scene.start.position, *(pose.position[:2] for pose in poses)]
    fixed_bounds = make_oriented_boxes(collision_boxes.compute_fixed_bounds(scene.room.size, scene.furniture))
    return [(math.dist(start, end), is_line_blocked(fixed_bounds, *start, *end)) for start, end in pairwise(points)]


def compute_statistics(scenes: Sequence[Scene]) -> dict[str, float]:
    """Return the statistics of ``scenes`` by label, as counts, fractions, metres and kilograms."""
    objects = [item for scene in scenes for item in scene.objects]
    furniture_counts = [len(scene.furniture) for scene in scenes]
    part_counts = [len(collision_boxes.compute_fixed_parts(scene.room.size, scene.furniture)) for scene in scenes]
    areas = [math.prod(scene.room.size) for scene in scenes]
    masses = np.array([item.mass for item in objects])
    longest_sides = np.array([max(item.size) for item in objects])
    grasp_widths = [collision_boxes.compute_min_grasp_width(item) for item in objects]
    heights = np.array([(item.start.position[2], item.goal.position[2]) for item in objects])
    uses_surface = ((heights >= MIN_SURFACE_HEIGHT) & (heights <= MAX_SURFACE_HEIGHT)).any(axis=1)
    segments = [segment for scene in scenes for segment in plan_scene(scene, BENCHMARK_WORKSPACE)]
    path_lengths = [segment.length for segment in segments]
    line_lengths, is_blocked = np.transpose([line for scene in scenes for line in _measure_lines(scene)])
    statistics = {
        "rooms": len(scenes),
        "floor area, mean": np.mean(areas),
        "floor area, max": max(areas),
        "furniture, min": min(furniture_counts),
        "furniture, mean": np.mean(furniture_counts),
        "floor covered, mean": np.mean([compute_floor_coverage(scene.room, scene.furniture) for scene in scenes]),
        "fixed parts, max": max(part_counts),
        "mass, min": masses.min(),
        "mass, median": np.median(masses),
        "mass, max": masses.max(),
        "mass 15 or more": np.mean(masses >= 15),
        "longest side, min": longest_sides.min(),
        "longest side, max": longest_sides.max(),
        "longest side over 0.7": np.mean(longest_sides > LONG_OBJECT_THRESHOLD),
        "grasp width, min": min(grasp_widths),
        "grasp width, max": max(grasp_widths),
        "start or goal on a surface": uses_surface.mean(),
        "path length, min": min(path_lengths),
        "path length, mean": np.mean(path_lengths),
        "path length, max": max(path_lengths),
        "straight line, mean": line_lengths.mean(),
        "base pose distance, mean": np.mean([math.dist(segment.path[0], segment.path[-1]) for segment in segments]),
        "straight line blocked": is_blocked.mean(),
        "feasible path segments": np.mean([segment.is_feasible for segment in segments]),
    }
    return {label: float(value) for label, value in statistics.items()}
