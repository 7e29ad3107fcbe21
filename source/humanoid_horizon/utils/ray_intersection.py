"""Ray-box and ray-capsule intersection. A ray is in the shape's frame, and distances are multiples of its direction."""

import math

import numpy as np
from numba import njit

type Triple = tuple[float, float, float]

NO_HIT_DISTANCE = 1e9


@njit(cache=True, forceinline=True)
def dot(a: Triple, b: Triple) -> float:
    """Return the dot product of ``a`` and ``b``."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, forceinline=True)
def compute_ray_point(origin: Triple, direction: Triple, distance: float) -> Triple:
    """Return ``origin + distance * direction``."""
    x, y, z = origin
    return x + distance * direction[0], y + distance * direction[1], z + distance * direction[2]


@njit(cache=True, forceinline=True)
def normalize_vector(vector: Triple) -> Triple:
    """Return ``vector`` scaled to unit length."""
    return compute_ray_point((0.0, 0.0, 0.0), vector, 1.0 / math.sqrt(dot(vector, vector)))


@njit(cache=True, forceinline=True)
def transform_vector(matrix: np.ndarray, vector: Triple) -> Triple:
    """Return the product of the (3, 3) ``matrix`` and ``vector``."""
    x, y, z = (
        (matrix[0, 0], matrix[0, 1], matrix[0, 2]),
        (matrix[1, 0], matrix[1, 1], matrix[1, 2]),
        (matrix[2, 0], matrix[2, 1], matrix[2, 2]),
    )
    return dot(x, vector), dot(y, vector), dot(z, vector)


@njit(cache=True, forceinline=True, error_model="numpy")
def intersect_box(origin: Triple, direction: Triple, half_extents: Triple) -> tuple[float, Triple]:
    """Return the distance to a box at the origin, or ``NO_HIT_DISTANCE``, and the surface normal at the hit."""
    near, far, face = -NO_HIT_DISTANCE, NO_HIT_DISTANCE, 0
    for axis in range(3):
        inverse = 1.0 / (direction[axis] if direction[axis] != 0.0 else 1e-12)
        center_distance, half_thickness = -origin[axis] * inverse, half_extents[axis] * abs(inverse)
        if center_distance - half_thickness > near:
            near, face = center_distance - half_thickness, axis
        far = min(far, center_distance + half_thickness)
    sign = -math.copysign(1.0, direction[face])
    return near if 0.0 < near <= far else NO_HIT_DISTANCE, (sign * (face == 0), sign * (face == 1), sign * (face == 2))


@njit(cache=True, forceinline=True)
def _intersect_sphere(origin: Triple, direction: Triple, radius: float) -> float:
    a, b = dot(direction, direction) + 1e-12, dot(origin, direction)
    discriminant = b * b - a * (dot(origin, origin) - radius * radius)
    return (-b - math.sqrt(discriminant)) / a if discriminant > 0.0 else NO_HIT_DISTANCE


@njit(cache=True)
def intersect_capsule(origin: Triple, direction: Triple, half_length: float, radius: float) -> tuple[float, Triple]:
    """Return the distance to a capsule along z at the origin, or ``NO_HIT_DISTANCE``, and the normal at the hit."""
    distance = _intersect_sphere((origin[0], origin[1], 0.0), (direction[0], direction[1], 0.0), radius)
    if distance == NO_HIT_DISTANCE:
        return NO_HIT_DISTANCE, direction
    # The axis point nearest to the hit on the infinite cylinder is the center of the sphere that the ray hits.
    origin = (
        origin[0],
        origin[1],
        origin[2] - min(max(origin[2] + distance * direction[2], -half_length), half_length),
    )
    if abs(origin[2] + distance * direction[2]) > 1e-9:
        distance = _intersect_sphere(origin, direction, radius)
    normal = normalize_vector(compute_ray_point(origin, direction, distance))
    return distance if distance > 0.0 else NO_HIT_DISTANCE, normal
