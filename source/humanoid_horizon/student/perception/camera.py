"""The head camera's intrinsics and depth encoding.

The *level frame* has its origin on the floor under the camera, z up, and y along the camera's horizontal left axis. A
camera's *attitude* is its height, pitch (positive down) and roll, which define its pose in that frame.
"""

import math

import torch

FIELD_OF_VIEW = math.radians(110)
RESOLUTION = 128
CROPPED_ROWS = 32
"""Rows at the top of the image that the detector ignores: they show only the upper part of the walls."""
MOUNT_POSITION = (0.103, 0.0, 0.175)
"""In the head link's frame."""
MOUNT_PITCH = 0.35
MIN_DEPTH, MAX_DEPTH = 0.15, 8.0
FOCAL_LENGTH = RESOLUTION / 2 / math.tan(FIELD_OF_VIEW / 2)
"""In pixels."""

_LOG_DEPTH_RANGE = math.log(MAX_DEPTH / MIN_DEPTH)


def encode_depth(depth: torch.Tensor) -> torch.Tensor:
    """Map depths along the optical axis logarithmically to [-1, 1]: ``MIN_DEPTH`` is 1 and ``MAX_DEPTH`` is -1."""
    return 1 - 2 * (depth.nan_to_num(MAX_DEPTH).clamp(MIN_DEPTH, MAX_DEPTH) / MIN_DEPTH).log() / _LOG_DEPTH_RANGE


def decode_depth(image: torch.Tensor) -> torch.Tensor:
    """Invert :func:`encode_depth`."""
    return MIN_DEPTH * ((1 - image) * (_LOG_DEPTH_RANGE / 2)).exp()


def make_rays(stride: int = 1) -> torch.Tensor:
    """Return the forward, left and up components (3, H, W) of the ray through each block of the cropped image."""
    slopes = (RESOLUTION / 2 - torch.arange(stride / 2, RESOLUTION, stride)) / FOCAL_LENGTH
    up, left = torch.meshgrid(slopes[CROPPED_ROWS // stride :], slopes, indexing="ij")
    return torch.stack([torch.ones_like(up), left, up])


def compute_camera_rotation(attitude: torch.Tensor) -> torch.Tensor:
    """Return the rotations (N, 3, 3) from the camera's forward, left and up axes to the level frame."""
    (cos_pitch, cos_roll), (sin_pitch, sin_roll) = attitude[:, 1:].cos().unbind(1), attitude[:, 1:].sin().unbind(1)
    # Roll is applied about the level x axis, after pitch, so that a vertical optical axis is not a singularity.
    rows = (
        (cos_pitch, torch.zeros_like(cos_pitch), sin_pitch),
        (sin_roll * sin_pitch, cos_roll, -sin_roll * cos_pitch),
        (-cos_roll * sin_pitch, sin_roll, cos_roll * cos_pitch),
    )
    return torch.stack([entry for row in rows for entry in row], dim=1).unflatten(1, (3, 3))


def locate_camera(head_position: torch.Tensor, head_axes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the level frame's planar pose and the attitude, from the head link's position and its axes as rows."""
    position = head_position + head_axes.new_tensor(MOUNT_POSITION) @ head_axes
    forward = head_axes.new_tensor([math.cos(MOUNT_PITCH), 0, -math.sin(MOUNT_PITCH)]) @ head_axes
    left_x, left_y, left_z = head_axes[:, 1].split(1, dim=1)
    yaw, roll = torch.atan2(-left_x, left_y + 1e-9), left_z.clamp(-0.99, 0.99).asin()
    pitch = torch.atan2(-forward[:, 2:] / roll.cos(), forward[:, :1] * yaw.cos() + forward[:, 1:2] * yaw.sin() + 1e-9)
    return torch.cat([position[:, :2], yaw], dim=1), torch.cat([position[:, 2:], pitch, roll], dim=1)
