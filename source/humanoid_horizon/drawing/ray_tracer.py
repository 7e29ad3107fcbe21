"""Numba kernels of the ray tracer: boxes and capsules on a checkerboard floor, with one light that casts shadows."""

import math

import numpy as np
from numba import njit

from humanoid_horizon.drawing.primitives import ShapeRow
from humanoid_horizon.drawing.shading import Shading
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

TILE_SIZE = 16
"""Pixels. Each square tile of the image is traced against only the shapes that can appear in it or shadow it."""
_SHADOW_RAY_OFFSET = 1e-3
"""Metres along the normal, so that a surface does not shadow itself."""


@njit(cache=True, forceinline=True)
def _cast_ray(
    shapes: np.ndarray, world_to_local: np.ndarray, candidates: np.ndarray, origin: Triple, direction: Triple
) -> tuple[float, int, Triple]:
    """Return the nearest hit on ``shapes[candidates]``: its distance, shape index (or -1) and shape-frame normal."""
    nearest_hit = (NO_HIT_DISTANCE, -1, direction)
    for i in candidates:
        center = (shapes[i, ShapeRow.X], shapes[i, ShapeRow.Y], shapes[i, ShapeRow.Z])
        local_origin = transform_vector(world_to_local[i], compute_ray_point(origin, center, -1.0))
        local_direction = transform_vector(world_to_local[i], direction)
        radius, half_z = shapes[i, ShapeRow.RADIUS], shapes[i, ShapeRow.HALF_Z]
        if radius > 0.0:
            distance, normal = intersect_capsule(local_origin, local_direction, half_z, radius)
        else:
            half_extents = (shapes[i, ShapeRow.HALF_X], shapes[i, ShapeRow.HALF_Y], half_z)
            distance, normal = intersect_box(local_origin, local_direction, half_extents)
        if distance < nearest_hit[0]:
            nearest_hit = (distance, i, normal)
    return nearest_hit


@njit(cache=True)
def count_occluded_points(shapes: np.ndarray, world_to_local: np.ndarray, eye: Triple, points: np.ndarray) -> int:
    """Return how many of ``points`` (N, 3) are behind one of ``shapes``, as seen from ``eye``."""
    occluded_count, candidates = 0, np.arange(len(shapes))
    for x, y, z in points:
        offset = compute_ray_point((x, y, z), eye, -1.0)
        hit_distance = _cast_ray(shapes, world_to_local, candidates, eye, normalize_vector(offset))[0]
        occluded_count += hit_distance**2 < dot(offset, offset)
    return occluded_count


@njit(cache=True)
def _find_overlapping(bounds: np.ndarray, min_u: float, min_v: float, max_u: float, max_v: float) -> np.ndarray:
    """Return the indices of the rectangles ``bounds`` (N, 4) that overlap the given one. Columns match the scalars."""
    indices, count = np.empty(len(bounds), np.int64), 0
    for i in range(len(bounds)):
        if bounds[i, 0] <= max_u and bounds[i, 1] <= max_v and bounds[i, 2] >= min_u and bounds[i, 3] >= min_v:
            indices[count] = i
            count += 1
    return indices[:count]


@njit(cache=True, nogil=True)
def trace_image(
    image: np.ndarray,
    shapes: np.ndarray,
    world_to_local: np.ndarray,
    eye: Triple,
    pixel_to_ray: np.ndarray,
    screen_bounds: np.ndarray,
    world_to_light: np.ndarray,
    light_bounds: np.ndarray,
    floor_half_size: tuple[float, float],
    shading: Shading,
) -> None:
    """Render ``shapes`` (N, 14) into ``image`` (H, W, 3), of type uint8.

    Args:
        image: The output.
        shapes: In the world frame.
        world_to_local: (N, 3, 3), the rotation into the frame of each shape.
        eye: The camera's position.
        pixel_to_ray: (3, 3), which maps (column, row, 1) to a direction.
        screen_bounds: (N, 4), the bounding rectangle of each shape in the image.
        world_to_light: (3, 3), a rotation whose last row points at the light.
        light_bounds: (N, 4), the bounding rectangle of each shape in the plane perpendicular to the light.
        floor_half_size: Along x and y. The floor is centered on the origin.
        shading: The lighting model and the background colors.
    """
    height, width = image.shape[:2]
    to_light = (world_to_light[2, 0], world_to_light[2, 1], world_to_light[2, 2])
    # The pixels of the current tile that face the light, with the color that each has unless it is in a shadow.
    lit_pixels = np.empty((TILE_SIZE * TILE_SIZE, 2), np.int64)
    lit_points, lit_colors = np.empty((TILE_SIZE * TILE_SIZE, 3)), np.empty((TILE_SIZE * TILE_SIZE, 3))
    for top in range(0, height, TILE_SIZE):
        for left in range(0, width, TILE_SIZE):
            visible_shapes = _find_overlapping(screen_bounds, left, top, left + TILE_SIZE, top + TILE_SIZE)
            lit_count = 0
            min_u, min_v, max_u, max_v = NO_HIT_DISTANCE, NO_HIT_DISTANCE, -NO_HIT_DISTANCE, -NO_HIT_DISTANCE
            for row in range(top, min(top + TILE_SIZE, height)):
                for column in range(left, min(left + TILE_SIZE, width)):
                    ray = normalize_vector(transform_vector(pixel_to_ray, (column + 0.5, row + 0.5, 1.0)))
                    distance, i, normal = _cast_ray(shapes, world_to_local, visible_shapes, eye, ray)
                    floor_distance = -eye[2] / ray[2] if ray[2] < 0.0 else NO_HIT_DISTANCE
                    x, y, _ = compute_ray_point(eye, ray, floor_distance)
                    if floor_distance < distance and abs(x) < floor_half_size[0] and abs(y) < floor_half_size[1]:
                        distance, normal = floor_distance, (0.0, 0.0, 1.0)
                        parity = (math.floor(x / shading.checker_size) + math.floor(y / shading.checker_size)) & 1
                        color = shading.floor_colors[parity]
                    elif i >= 0:
                        normal = transform_vector(world_to_local[i].T, normal)
                        color = (shapes[i, ShapeRow.RED], shapes[i, ShapeRow.GREEN], shapes[i, ShapeRow.BLUE])
                    else:
                        for channel in range(3):
                            image[row, column, channel] = 255 * shading.sky_color[channel]
                        continue
                    brightness = shading.ambient + shading.sky_light * normal[2] - shading.headlight * dot(normal, ray)
                    for channel in range(3):
                        image[row, column, channel] = 255 * min(1.0, brightness * color[channel])
                    light_cosine = dot(normal, to_light)
                    if light_cosine > 0.0:
                        point = compute_ray_point(compute_ray_point(eye, ray, distance), normal, _SHADOW_RAY_OFFSET)
                        u, v, _ = transform_vector(world_to_light, point)
                        min_u, min_v, max_u, max_v = min(min_u, u), min(min_v, v), max(max_u, u), max(max_v, v)
                        lit_brightness = brightness + shading.sunlight * light_cosine
                        lit_pixels[lit_count, 0], lit_pixels[lit_count, 1] = row, column
                        for k in range(3):
                            lit_points[lit_count, k] = point[k]
                            lit_colors[lit_count, k] = 255 * min(1.0, lit_brightness * color[k])
                        lit_count += 1
            shadow_casters = _find_overlapping(light_bounds, min_u, min_v, max_u, max_v)
            for k in range(lit_count):
                point = (lit_points[k, 0], lit_points[k, 1], lit_points[k, 2])
                if _cast_ray(shapes, world_to_local, shadow_casters, point, to_light)[1] < 0:
                    for channel in range(3):
                        image[lit_pixels[k, 0], lit_pixels[k, 1], channel] = lit_colors[k, channel]
