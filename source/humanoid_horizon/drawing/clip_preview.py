"""The filmstrip of a clip."""

import numpy as np
from PIL import Image

from humanoid_horizon.drawing.filmstrip import filmstrip
from humanoid_horizon.drawing.primitives import pack_boxes
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.filters import interpolate_gaps
from humanoid_horizon.utils.math_numpy import make_yaw_quat

HELD_COLOR, RELEASED_COLOR = (0.3, 0.7, 0.35), (0.75, 0.6, 0.4)
_OBJECT_HALF_EXTENTS = (0.12, 0.15, 0.12)
"""In metres. A clip does not record the size of its object."""


def _make_object_boxes(clip: Clip, link_pos: np.ndarray) -> np.ndarray:
    """Return the object as ``filmstrip`` boxes (T, 1, 13), with their y axis along the line between the hands."""
    right_hand, left_hand = clip.robot.get_link_indices(clip.robot.roles.hands)
    left = interpolate_gaps(link_pos[:, left_hand] - link_pos[:, right_hand], clip.object_held)
    quat = make_yaw_quat(np.arctan2(-left[:, 0], left[:, 1]))
    color = np.where(clip.object_held[:, None], HELD_COLOR, RELEASED_COLOR)
    return pack_boxes(clip.object_pos, quat, _OBJECT_HALF_EXTENTS, color)[:, None]


def draw_clip_filmstrip(clip: Clip, first_frame: int = 0) -> Image.Image:
    """Draw eight frames, numbered from ``first_frame``. A box marks the object, and is green while it is held."""
    link_pos, link_quat = clip.compute_link_poses()
    boxes = _make_object_boxes(clip, link_pos) if clip.object_held.any() else None
    return filmstrip(link_pos, link_quat, boxes, first_frame=first_frame, geometry=clip.robot.geometry)
