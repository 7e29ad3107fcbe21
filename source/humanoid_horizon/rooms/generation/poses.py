"""Composition of scene poses, rounded as scene files store them."""

import math

from humanoid_horizon.rooms.schema import Pose

_MIN_YAW = -3.0
"""Yaws wrap here and not at -pi, where a rounding error could change the sign of a 180 degree rotation."""


def transform_to_room(frame: Pose, x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> Pose:
    """Return the pose (x, y, z, yaw), given relative to ``frame``, in the room's frame and rounded to millimetres."""
    cos, sin = math.cos(frame.yaw), math.sin(frame.yaw)
    origin_x, origin_y, origin_z = frame.position
    position = (origin_x + x * cos - y * sin, origin_y + x * sin + y * cos, origin_z + z)
    x, y, z = (round(value, 3) + 0.0 for value in position)  # Adding 0.0 converts -0.0 to 0.0.
    room_yaw = (frame.yaw + yaw - _MIN_YAW) % math.tau + _MIN_YAW
    return Pose(position=(x, y, z), yaw=round(room_yaw, 4) + 0.0)
