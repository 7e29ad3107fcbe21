"""Camera placement: an overview of an episode, close-ups of the robot, and a camera that follows it."""

from dataclasses import replace

import numpy as np

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.primitives import UNIT_BOX_CORNERS, compute_world_to_local
from humanoid_horizon.drawing.ray_tracer import count_occluded_points
from humanoid_horizon.utils.math_numpy import compute_yaw

REFERENCE_HEIGHT = 1.6
"""The lengths in this module are metres for a robot of this height. They scale with the robot's height."""

DEFAULT_ASPECT_RATIO = 1.6
_OVERVIEW_AZIMUTHS = np.radians([-70, -110, -20, -160, 20, 160, 70, 110])
"""The candidates, in order of preference."""
_OVERVIEW_ELEVATION = 0.7
_OVERVIEW_MARGIN = np.array([0.45, 0.45, 0.3])
"""Around the origin of each link and object, to include its shapes."""

SIDE_VIEW = -1.1
"""Radians from the robot's heading. A view from the front right shows both the stride and the hands."""
_CLOSE_UP_VIEWS = (SIDE_VIEW, -SIDE_VIEW, -2.0, 2.0)
_CLOSE_UP_ELEVATIONS = (0.3, 0.6, 0.9)
_CLOSE_UP_DISTANCE, _CLOSE_UP_TARGET_AHEAD, _CLOSE_UP_TARGET_HEIGHT = 3.4, 0.15, 0.78

_FOLLOW_DISTANCE, _FOLLOW_TARGET_HEIGHT, _FOLLOW_ELEVATION = 4.5, 0.8, 0.45


def _count_occluded(camera: Camera, points: np.ndarray, obstacles: np.ndarray) -> int:
    """Return how many of ``points`` (N, 3) the shapes ``obstacles`` occlude from ``camera``."""
    obstacles, points = np.ascontiguousarray(obstacles, dtype=float), np.ascontiguousarray(points, dtype=float)
    return count_occluded_points(obstacles, compute_world_to_local(obstacles), tuple(camera.eye), points)


def select_least_occluded(cameras: list[Camera], points: np.ndarray, obstacles: np.ndarray) -> Camera:
    """Return the first of ``cameras`` from which the shapes ``obstacles`` occlude the fewest ``points`` (N, 3)."""
    return min(cameras, key=lambda camera: _count_occluded(camera, points, obstacles))


def fit_camera(points: np.ndarray, azimuth: float, aspect_ratio: float) -> Camera:
    """Return the nearest elevated camera at ``azimuth`` whose image contains all ``points`` (N, 3)."""
    camera = Camera(np.zeros(3), 0.0, azimuth, _OVERVIEW_ELEVATION)
    view_points = points @ camera.axes.T
    slopes = np.tan(camera.field_of_view / 2) * np.array([aspect_ratio, 1.0])
    # Each side plane of the view frustum is translated inwards until it touches a point.
    upper = (view_points[:, :2] + slopes * view_points[:, 2:]).max(axis=0)
    lower = (view_points[:, :2] - slopes * view_points[:, 2:]).min(axis=0)
    depth = view_points[:, 2].mean()
    target = np.append((upper + lower) / 2, depth) @ camera.axes
    return replace(camera, target=target, distance=float(((upper - lower) / 2 / slopes).max() - depth))


def plan_overview(
    body_positions: np.ndarray,
    goal_positions: np.ndarray,
    obstacles: np.ndarray,
    robot_height: float,
    azimuth: float | None,
    aspect_ratio: float,
) -> Camera:
    """Return a camera whose image contains ``body_positions`` (N, 3) and ``goal_positions`` (S, 3), with a margin.

    If ``azimuth`` is None, it is the candidate from which ``obstacles`` occlude the fewest ``body_positions``.
    """
    # The margin also covers the objects, so it does not shrink with a small robot.
    margin = _OVERVIEW_MARGIN * max(robot_height / REFERENCE_HEIGHT, 1.0)
    points = (np.concatenate([body_positions, goal_positions])[:, None] + UNIT_BOX_CORNERS * margin).reshape(-1, 3)
    azimuths = _OVERVIEW_AZIMUTHS if azimuth is None else [azimuth]
    cameras = [fit_camera(points, candidate, aspect_ratio) for candidate in azimuths]
    return select_least_occluded(cameras, body_positions, obstacles)


def make_close_up(root_pos: np.ndarray, root_quat: np.ndarray, robot_height: float, view: float) -> Camera:
    """Return a camera that frames the entire robot, from ``view`` radians to the left of the root link's heading."""
    scale, yaw = robot_height / REFERENCE_HEIGHT, float(compute_yaw(root_quat))
    ahead = scale * _CLOSE_UP_TARGET_AHEAD
    target = [root_pos[0] + ahead * np.cos(yaw), root_pos[1] + ahead * np.sin(yaw), scale * _CLOSE_UP_TARGET_HEIGHT]
    return Camera(np.array(target), scale * _CLOSE_UP_DISTANCE, yaw + view, _CLOSE_UP_ELEVATIONS[0])


def plan_close_ups(
    link_pos: np.ndarray, root_quat: np.ndarray, obstacles: np.ndarray, robot_height: float, azimuth: float | None
) -> list[Camera]:
    """Return a close-up camera for each frame of ``link_pos`` (T, L, 3) and ``root_quat`` (T, 4).

    All cameras have the same angle to the robot's heading, the least occluded over all frames, or else ``azimuth``.
    Only the elevation adapts to ``obstacles`` in each frame.
    """

    def plan_frame(frame: int, view: float) -> Camera:
        camera = make_close_up(link_pos[frame, 0], root_quat[frame], robot_height, view)
        camera = camera if azimuth is None else replace(camera, azimuth=azimuth)
        candidates = [replace(camera, elevation=elevation) for elevation in _CLOSE_UP_ELEVATIONS]
        return select_least_occluded(candidates, link_pos[frame], obstacles)

    def compute_cost(cameras: list[Camera]) -> tuple[int, float]:
        counts = (_count_occluded(camera, points, obstacles) for camera, points in zip(cameras, link_pos, strict=True))
        return sum(counts), sum(camera.elevation for camera in cameras)

    plans = ([plan_frame(frame, view) for frame in range(len(link_pos))] for view in _CLOSE_UP_VIEWS)
    return min(plans, key=compute_cost)


def make_follow_camera(root_xy: np.ndarray, robot_height: float, azimuth: float) -> Camera:
    """Return a camera at ``azimuth`` that frames a robot at ``root_xy`` and its surroundings."""
    scale = robot_height / REFERENCE_HEIGHT
    target = np.append(root_xy, scale * _FOLLOW_TARGET_HEIGHT)
    return Camera(target, scale * _FOLLOW_DISTANCE, azimuth, _FOLLOW_ELEVATION)
