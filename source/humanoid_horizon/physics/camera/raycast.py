"""A ray caster for batches of small images, with the shading of Newton's Warp renderer.

That renderer traverses a bounding volume hierarchy for each ray. Here each shape is intersected only with the rays in
its screen-space bounding rectangle.
"""

import math

import numpy as np
from numba import njit

from humanoid_horizon.utils.ray_intersection import (
    NO_HIT_DISTANCE,
    Triple,
    compute_ray_point,
    dot,
    intersect_box,
    intersect_capsule,
    normalize_vector,
    transform_vector,
)

BOX, SPHERE, CAPSULE = 0, 1, 2

_NEAR_DEPTH, _REVERSE_RAY_DEPTH = 1e-4, 1e3
_LIGHT_DIRECTION = (math.sqrt(1 / 3), -math.sqrt(1 / 3), math.sqrt(1 / 3))
_SKY_COLOR, _GROUND_COLOR = (0.2, 0.2, 0.225), (0.05, 0.05, 0.06)
_LINEAR_LEVELS = np.linspace(0, 1, 16384)
_SRGB_LEVELS = np.where(_LINEAR_LEVELS < 0.0031308, 12.92 * _LINEAR_LEVELS, 1.055 * _LINEAR_LEVELS ** (1 / 2.4) - 0.055)
_SRGB_TABLE = (255 * _SRGB_LEVELS + 1e-6).astype("u1")


@njit(cache=True)
def _write_rotation_matrix(pose: np.ndarray, out: np.ndarray) -> None:
    x, y, z, w = pose[3], pose[4], pose[5], pose[6]
    out[0, 0], out[0, 1], out[0, 2] = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
    out[1, 0], out[1, 1], out[1, 2] = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    out[2, 0], out[2, 1], out[2, 2] = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)


@njit(cache=True, error_model="numpy")
def _compute_screen_bounds(
    to_camera: np.ndarray, eye: Triple, half_extents: Triple, corners: np.ndarray
) -> tuple[float, ...]:
    """Return the minimum and maximum of x / depth, then of y / depth, over the part of a box before the camera."""
    for k in range(8):
        corner = (
            half_extents[0] * (2 * (k & 1) - 1),
            half_extents[1] * ((k & 2) - 1),
            half_extents[2] * ((k & 4) // 2 - 1),
        )
        corners[k, 0], corners[k, 1], corners[k, 2] = transform_vector(to_camera, compute_ray_point(corner, eye, -1.0))
    left, right, bottom, top = NO_HIT_DISTANCE, -NO_HIT_DISTANCE, NO_HIT_DISTANCE, -NO_HIT_DISTANCE
    for k in range(8):
        if -corners[k, 2] >= _NEAR_DEPTH:
            for other in (k, k ^ 1, k ^ 2, k ^ 4):
                # Project the corner itself, and each point where one of its edges crosses the near plane.
                if other == k or -corners[other, 2] < _NEAR_DEPTH:
                    fraction = (
                        0.0 if other == k else (-_NEAR_DEPTH - corners[k, 2]) / (corners[other, 2] - corners[k, 2])
                    )
                    depth = -corners[k, 2] if other == k else _NEAR_DEPTH
                    x = (corners[k, 0] + fraction * (corners[other, 0] - corners[k, 0])) / depth
                    y = (corners[k, 1] + fraction * (corners[other, 1] - corners[k, 1])) / depth
                    left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return left, right, bottom, top


@njit(cache=True)
def _shade_pixel(color: np.ndarray, normal: Triple) -> int:
    """Return the packed sRGB and alpha bytes of a surface with the linear ``color`` and the unit ``normal``."""
    sky_weight, diffuse, packed = 0.5 + 0.5 * normal[2], max(dot(normal, _LIGHT_DIRECTION), 0.0), 255 << 24
    for k in range(3):
        value = color[k] * (sky_weight * _SKY_COLOR[k] + (1 - sky_weight) * _GROUND_COLOR[k] + diffuse)
        packed |= int(_SRGB_TABLE[int(min(value, 1.0) * (len(_SRGB_TABLE) - 1) + 0.5)]) << 8 * k
    return packed


@njit(cache=True, nogil=True, error_model="numpy")
def render_images(
    colors: np.ndarray,
    depths: np.ndarray,
    cameras: np.ndarray,
    ray_slopes: tuple[np.ndarray, np.ndarray],
    camera_shapes: np.ndarray,
    poses: np.ndarray,
    sizes: np.ndarray,
    albedos: np.ndarray,
    shape_kinds: np.ndarray,
) -> None:
    """Render S shapes into the images of N cameras, wherever a shape is nearer than the value in ``depths``.

    Args:
        colors: (N, H, W) packed RGBA, modified in place.
        depths: (N, H, W) distances along the optical axis, modified in place.
        cameras: (N, 7) positions and xyzw quaternions. A camera looks along its -z axis.
        ray_slopes: At depth 1, the increasing x (W,) of each column's ray and the decreasing y (H,) of each row's.
        camera_shapes: (N, K) indices of the shapes that each camera renders.
        poses: (S, 7) positions and xyzw quaternions.
        sizes: (S, 3) half extents of a box, or the radius and half length of a sphere or capsule.
        albedos: (S, 3) sRGB.
        shape_kinds: (S,) ``BOX``, ``SPHERE`` or ``CAPSULE``.
    """
    column_slopes, row_slopes = ray_slopes
    camera_rotation, shape_rotation, camera_to_shape = np.empty((3, 3)), np.empty((3, 3)), np.empty((3, 3))
    corners = np.empty((8, 3))
    negated_row_slopes, linear_albedo = -row_slopes, np.empty(3)
    for n in range(len(cameras)):
        _write_rotation_matrix(cameras[n], camera_rotation)
        for i in camera_shapes[n]:
            kind = shape_kinds[i]
            _write_rotation_matrix(poses[i], shape_rotation)
            for k in range(3):
                camera_to_shape[0, k], camera_to_shape[1, k], camera_to_shape[2, k] = transform_vector(
                    shape_rotation.T, (camera_rotation[0, k], camera_rotation[1, k], camera_rotation[2, k])
                )
            offset = (cameras[n, 0] - poses[i, 0], cameras[n, 1] - poses[i, 1], cameras[n, 2] - poses[i, 2])
            eye = transform_vector(shape_rotation.T, offset)
            radius, length = sizes[i, 0] * 1.0, sizes[i, 1] * (1.0 if kind == CAPSULE else 0.0)
            if kind == BOX:
                half_extents = (sizes[i, 0] * 1.0, sizes[i, 1] * 1.0, sizes[i, 2] * 1.0)
            else:
                half_extents = (radius, radius, radius + length)
            left, right, bottom, top = _compute_screen_bounds(camera_to_shape.T, eye, half_extents, corners)
            if left > column_slopes[-1] or right < column_slopes[0] or bottom > row_slopes[0] or top < row_slopes[-1]:
                continue
            for k in range(3):
                value = albedos[i, k]
                linear_albedo[k] = value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
            is_eye_inside = (
                abs(eye[0]) < half_extents[0] and abs(eye[1]) < half_extents[1] and abs(eye[2]) < half_extents[2]
            )
            first, end = np.searchsorted(column_slopes, left), np.searchsorted(column_slopes, right)
            column_axis = (camera_to_shape[0, 0], camera_to_shape[1, 0], camera_to_shape[2, 0])
            previous_normal, color = (0.0, 0.0, 0.0), 0
            for row in range(np.searchsorted(negated_row_slopes, -top), np.searchsorted(negated_row_slopes, -bottom)):
                row_ray = transform_vector(camera_to_shape, (0.0, row_slopes[row], -1.0))
                for column in range(first, end):
                    ray = compute_ray_point(row_ray, column_axis, column_slopes[column])
                    if kind != BOX:
                        depth, normal = intersect_capsule(eye, ray, length, radius)
                    elif is_eye_inside:  # The back faces are visible, so cast the ray in reverse.
                        depth, normal = intersect_box(
                            compute_ray_point(eye, ray, _REVERSE_RAY_DEPTH),
                            compute_ray_point((0.0, 0.0, 0.0), ray, -1.0),
                            half_extents,
                        )
                        depth = _REVERSE_RAY_DEPTH - depth
                    else:
                        depth, normal = intersect_box(eye, ray, half_extents)
                    if depth < depths[n, row, column]:
                        if normal != previous_normal:
                            world_normal = normalize_vector(transform_vector(shape_rotation, normal))
                            previous_normal, color = normal, _shade_pixel(linear_albedo, world_normal)
                        depths[n, row, column], colors[n, row, column] = depth, color
