"""Warp functions for yaw angles, planar vectors, and writing vectors into a row of features."""

import warp as wp

wp.set_module_options({"enable_backward": False})


@wp.func
def compute_yaw(rotation: wp.quat) -> float:
    """Return the yaw of ``rotation``, measured on its y axis: the x axis points at the floor in a deep bend."""
    side = wp.quat_rotate(rotation, wp.vec3(0.0, 1.0, 0.0))
    return wp.atan2(-side[0], side[1])


@wp.func
def make_yaw_quat(yaw: float) -> wp.quat:
    """Return the rotation by ``yaw`` about the z axis."""
    return wp.quat(0.0, 0.0, wp.sin(0.5 * yaw), wp.cos(0.5 * yaw))


@wp.func
def compute_heading_quat(rotation: wp.quat) -> wp.quat:
    """Return the yaw component of ``rotation``."""
    return make_yaw_quat(compute_yaw(rotation))


@wp.func
def wrap_angle(angle: float) -> float:
    """Return the equivalent of ``angle`` in [-pi, pi]."""
    return wp.atan2(wp.sin(angle), wp.cos(angle))


@wp.func
def apply_smoothstep(x: float) -> float:
    """Return ``3 x^2 - 2 x^3`` of ``x`` clamped to [0, 1]."""
    return wp.smoothstep(0.0, 1.0, x)


@wp.func
def get_xy(v: wp.vec3) -> wp.vec2:
    return wp.vec2(v[0], v[1])


@wp.func
def rotate_2d(v: wp.vec2, cos: float, sin: float) -> wp.vec2:
    """Rotate ``v`` counterclockwise by the angle with the given ``cos`` and ``sin``."""
    return wp.vec2(cos * v[0] - sin * v[1], sin * v[0] + cos * v[1])


@wp.func
def clamp_norm(v: wp.vec3, length: float) -> wp.vec3:
    """Return ``v`` scaled to a norm of at most ``length``."""
    return v * (length / wp.max(wp.length(v), length))


@wp.func
def write_vec3(out: wp.array2d[float], row: int, column: int, v: wp.vec3) -> None:
    out[row, column] = v[0]
    out[row, column + 1] = v[1]
    out[row, column + 2] = v[2]


@wp.func
def write_rotation_6d(out: wp.array2d[float], row: int, column: int, rotation: wp.quat) -> None:
    """Write the rotated x axis, then the rotated z axis, to six columns of ``out``."""
    write_vec3(out, row, column, wp.quat_rotate(rotation, wp.vec3(1.0, 0.0, 0.0)))
    write_vec3(out, row, column + 3, wp.quat_rotate(rotation, wp.vec3(0.0, 0.0, 1.0)))
