"""Rendering an array of shapes to an image, with the CPU ray tracer."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from humanoid_horizon.drawing.camera import Camera, compute_view_axes
from humanoid_horizon.drawing.primitives import UNIT_BOX_CORNERS, ShapeRow, compute_world_to_local
from humanoid_horizon.drawing.ray_tracer import trace_image
from humanoid_horizon.drawing.shading import SHADING
from humanoid_horizon.utils.ray_intersection import NO_HIT_DISTANCE

SUPERSAMPLING = 2
_NEAR_DEPTH = 1e-3


def _compute_bounding_rectangles(points: np.ndarray) -> np.ndarray:
    """Return (N, 4): the minimum and then the maximum of the first two coordinates of ``points`` (N, K, 3)."""
    return np.concatenate([points[..., :2].min(axis=1), points[..., :2].max(axis=1)], axis=1)


def render_shapes(
    shapes: np.ndarray, camera: Camera, size: tuple[int, int], floor_size: tuple[float, float] = (60.0, 60.0)
) -> Image.Image:
    """Render ``shapes`` (N, 14) at ``size`` (width, height) pixels, on a floor that is centered on the origin."""
    shapes = np.ascontiguousarray(shapes, dtype=float)
    width, height = SUPERSAMPLING * size[0], SUPERSAMPLING * size[1]
    world_to_local = compute_world_to_local(shapes)
    local_corners = UNIT_BOX_CORNERS * (shapes[:, None, ShapeRow.HALF_EXTENTS] + shapes[:, ShapeRow.RADIUS, None, None])
    corners = shapes[:, None, ShapeRow.CENTER] + local_corners @ world_to_local

    projection = camera.compute_projection(width, height)
    projected = (corners - camera.eye) @ projection.T
    is_behind = projected[..., 2] < _NEAR_DEPTH
    screen_bounds = _compute_bounding_rectangles(projected / np.maximum(projected[..., 2:], _NEAR_DEPTH))
    # A shape that is partly behind the camera can cover any pixel, and one that is entirely behind it covers none.
    screen_bounds[is_behind.any(axis=1)] = (-NO_HIT_DISTANCE, -NO_HIT_DISTANCE, NO_HIT_DISTANCE, NO_HIT_DISTANCE)
    screen_bounds[is_behind.all(axis=1)] = NO_HIT_DISTANCE

    light_axes = compute_view_axes(camera.azimuth + SHADING.sun_azimuth, SHADING.sun_elevation)
    world_to_light = np.ascontiguousarray(light_axes)
    image = np.empty((height, width, 3), np.uint8)
    trace_image(
        image,
        shapes,
        world_to_local,
        eye=tuple(camera.eye),
        pixel_to_ray=np.linalg.inv(projection),
        screen_bounds=screen_bounds,
        world_to_light=world_to_light,
        light_bounds=_compute_bounding_rectangles(corners @ world_to_light.T),
        floor_half_size=(floor_size[0] / 2, floor_size[1] / 2),
        shading=SHADING,
    )
    return Image.fromarray(image).reduce(SUPERSAMPLING)


def draw_caption(image: Image.Image, text: str) -> Image.Image:
    """Draw ``text`` in the top left corner of ``image``, in place, and return ``image``."""
    font = ImageFont.load_default(max(12, image.height // 26))
    ImageDraw.Draw(image).text((8, 6), text, (30, 34, 44), font, stroke_width=2, stroke_fill=(237, 239, 244))
    return image
