"""The generator of the ``boxes-*`` splits: simple rooms in which cuboids are moved from floor to floor."""

import math
from typing import NamedTuple

import numpy as np

from humanoid_horizon.rooms.generation import BENCHMARK_WORKSPACE
from humanoid_horizon.rooms.planning.nominal_plan import plan_scene
from humanoid_horizon.rooms.schema import Furniture, Goal, Movable, Pose, Room, Scene, Start, make_scene
from humanoid_horizon.utils.rng import SeededRng

MIN_SEGMENT_DISTANCE, MAX_SEGMENT_DISTANCE = 1.0, 3.0
"""Metres, in a straight line: to an object, and from there to its goal."""
_ROUNDING_MARGIN = 0.01
_MIN_POSE_SEPARATION = 0.95
"""Metres from the robot's start, an object's start or a goal to any later one."""
_FURNITURE_MARGIN = 0.5
"""Metres from the circumscribed circle of a piece of furniture to an object's start or goal."""
_ALLOWED_ZONE_OVERLAP = 0.2
"""Metres by which the circumscribed circle of a piece of furniture may overlap an exclusion zone."""
_WALL_MARGIN = 0.8
_MAX_FURNITURE_COUNT = 3
_MAX_POSE_ATTEMPTS = 40


class _ExclusionZone(NamedTuple):
    """A circle on the floor in which no later start or goal may lie."""

    x: float
    y: float
    radius: float


def _sample_next_pose(rng: SeededRng, max_coordinates: np.ndarray, zones: list[_ExclusionZone]) -> Pose | None:
    """Return a pose one path segment from the last of ``zones`` and append its zone, or None if no sample is free."""
    max_x, max_y = max_coordinates
    for _ in range(_MAX_POSE_ATTEMPTS):
        distance = rng.uniform(MIN_SEGMENT_DISTANCE + _ROUNDING_MARGIN, MAX_SEGMENT_DISTANCE - _ROUNDING_MARGIN)
        direction = rng.yaw()
        x = round(zones[-1].x + distance * math.cos(direction), 2)
        y = round(zones[-1].y + distance * math.sin(direction), 2)
        is_free = all(math.hypot(x - zone.x, y - zone.y) > zone.radius for zone in zones)
        if abs(x) < max_x and abs(y) < max_y and is_free:
            zones.append(_ExclusionZone(x, y, _MIN_POSE_SEPARATION))
            return Pose(position=(x, y, 0.0), yaw=rng.yaw())
    return None


def _sample_scene(rng: SeededRng, name: str, object_count: int) -> Scene | None:
    """Return a scene whose paths are not yet checked, or None if the sampled positions conflict."""
    min_side = math.sqrt(24 + 4 * object_count)
    room_size = (rng.uniform(min_side, min_side + 1.5), rng.uniform(min_side, min_side + 1.5))
    max_x, max_y = max_coordinates = np.array(room_size) / 2 - _WALL_MARGIN
    furniture: list[Furniture] = []
    zones: list[_ExclusionZone] = []
    furniture_count = rng.choice(range(_MAX_FURNITURE_COUNT + 1))
    for index in range(furniture_count + 1):  # The last position is the robot's start.
        x, y = rng.uniform(-max_x, max_x), rng.uniform(-max_y, max_y)
        width, depth, height = rng.uniform(0.4, 1.2), rng.uniform(0.4, 0.8), rng.uniform(0.4, 1.2)
        radius = math.hypot(width, depth) / 2
        if any(math.hypot(x - zone.x, y - zone.y) < zone.radius + radius - _ALLOWED_ZONE_OVERLAP for zone in zones):
            return None
        if index < furniture_count:
            zones.append(_ExclusionZone(x, y, radius + _FURNITURE_MARGIN))
            furniture.append(
                Furniture(category="box", size=(width, depth, height), position=(x, y, 0.0), yaw=rng.yaw())
            )
    zones.append(_ExclusionZone(x, y, _MIN_POSE_SEPARATION))
    robot_start = Start(position=(x, y), yaw=rng.yaw())

    objects = []
    for _ in range(object_count):
        start, goal = _sample_next_pose(rng, max_coordinates, zones), _sample_next_pose(rng, max_coordinates, zones)
        if start is None or goal is None:
            return None
        objects.append(
            Movable(
                category="box",
                size=(rng.uniform(0.3, 0.45), rng.uniform(0.3, 0.45), rng.uniform(0.3, 0.5)),
                color=(rng.uniform(0.2, 0.9), rng.uniform(0.2, 0.9), rng.uniform(0.2, 0.9)),
                mass=rng.uniform(3, 8, 1),
                start=start,
                goal=Goal(position=goal.position, yaw=goal.yaw),
            )
        )
    room = Room(type="warehouse", size=room_size)
    return make_scene(name=name, room=room, start=robot_start, furniture=furniture, objects=objects)


def generate_box_room(split: str, index: int, object_count: int) -> Scene:
    """Generate room ``index`` of the split ``boxes-{split}``. Its name is its seed."""
    name = f"boxes-{split}-{object_count}obj-{index:03d}"
    rng = SeededRng(name)
    while True:
        scene = _sample_scene(rng, name, object_count)
        if scene and all(segment.is_feasible for segment in plan_scene(scene, BENCHMARK_WORKSPACE)):
            return scene
