"""A motion as a grid of close-up images."""

import math

import numpy as np
from PIL import Image

from humanoid_horizon.drawing.framing import SIDE_VIEW, make_close_up
from humanoid_horizon.drawing.offscreen import draw_caption, render_shapes
from humanoid_horizon.drawing.primitives import convert_boxes_to_shapes, cull_near_walls, transform_body_shapes
from humanoid_horizon.drawing.robot_shapes import build_link_shapes
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import RobotGeometry

FRAME_SIZE = (320, 400)
"""The width and height of one close-up, in pixels."""
_MAX_COLUMN_COUNT = 4
_GAP_PIXELS = 2


def sample_evenly(length: int, count: int) -> np.ndarray:
    """Return up to ``count`` evenly spaced indices from 0 to ``length - 1``."""
    return np.unique(np.linspace(0, length - 1, count).round().astype(int))


def tile_images(images: list[Image.Image]) -> Image.Image:
    """Return ``images``, which have equal sizes, as a grid in row-major order."""
    cell_width, cell_height = images[0].width + _GAP_PIXELS, images[0].height + _GAP_PIXELS
    column_count = min(_MAX_COLUMN_COUNT, len(images))
    row_count = math.ceil(len(images) / column_count)
    grid = Image.new("RGB", (column_count * cell_width - _GAP_PIXELS, row_count * cell_height - _GAP_PIXELS), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, column_count)
        grid.paste(image, (column * cell_width, row * cell_height))
    return grid


def filmstrip(
    body_pos: np.ndarray,
    body_quat: np.ndarray,
    boxes: np.ndarray | None = None,
    frames: int = 8,
    *,
    view: float = SIDE_VIEW,
    walls: np.ndarray | None = None,
    first_frame: int = 0,
    geometry: RobotGeometry = HUMANOID.geometry,
) -> Image.Image:
    """Render evenly spaced frames of a motion, from its first to its last, each labeled with its index.

    Args:
        body_pos: (T, L, 3), the positions of the robot's links.
        body_quat: (T, L, 4), their xyzw quaternions.
        boxes: (T, K, 13), other boxes to draw: center, xyzw quaternion, half extents, and RGB color from 0 to 1.
        frames: The maximum number of frames to render.
        view: The camera's azimuth relative to the robot's heading: 0 is from the front, and -pi/2 from the right.
        walls: (W, 13), static boxes that are omitted when they are between the camera and the origin.
        first_frame: The label of frame 0.
        geometry: The shapes of the L links, such as ``recording.geometry``.
    """
    if body_pos.shape[1] != len(geometry.links):
        raise ValueError(
            f"body_pos has {body_pos.shape[1]} links, but the robot {geometry.name!r} has {len(geometry.links)}; "
            "pass the geometry of the recorded robot, as in geometry=recording.geometry"
        )
    link_shapes = build_link_shapes(geometry)
    images = []
    for frame in sample_evenly(len(body_pos), frames):
        camera = make_close_up(body_pos[frame, 0], body_quat[frame, 0], geometry.height, view)
        shapes = [transform_body_shapes(link_shapes, body_pos[frame], body_quat[frame])]
        if boxes is not None:
            shapes.append(convert_boxes_to_shapes(boxes[frame]))
        if walls is not None:
            shapes.append(cull_near_walls(convert_boxes_to_shapes(walls), camera.eye))
        image = render_shapes(np.concatenate(shapes), camera, FRAME_SIZE)
        images.append(draw_caption(image, str(first_frame + frame)))
    return tile_images(images)
