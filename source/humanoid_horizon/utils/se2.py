"""Planar poses on torch tensors, with x, y and yaw in the last dimension."""

import math

import torch


def rotate_2d(vectors: torch.Tensor, angle: torch.Tensor) -> torch.Tensor:
    """Rotate the x and y of ``vectors`` (..., 2 or 3) counterclockwise by ``angle`` (..., 1). Any z is kept."""
    x, y, cos, sin = vectors[..., :1], vectors[..., 1:2], angle.cos(), angle.sin()
    columns = [cos * x - sin * y, sin * x + cos * y]
    if vectors.size(-1) > 2:
        columns.append(vectors[..., 2:].expand_as(columns[0]))
    return torch.cat(columns, dim=-1)


def angle_to_direction(angle: torch.Tensor) -> torch.Tensor:
    """Return the unit vectors (..., 2) of ``angle`` (..., 1)."""
    return torch.cat([angle.cos(), angle.sin()], dim=-1)


def direction_to_angle(vectors: torch.Tensor) -> torch.Tensor:
    """Return the angles (..., 1) of the x and y of ``vectors``."""
    return torch.atan2(vectors[..., 1:2], vectors[..., :1] + 1e-9)


def wrap_angle(angle: torch.Tensor, period: float = math.tau) -> torch.Tensor:
    """Return ``angle`` within half a ``period`` of zero."""
    return angle - period * (angle / period).round()


def transform_to_local(pose: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """Return ``points`` (..., 2 or 3) in the frame of a planar ``pose``."""
    return rotate_2d(torch.cat([points[..., :2] - pose[..., :2], points[..., 2:]], dim=-1), -pose[..., 2:])


def transform_from_local(pose: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """Invert :func:`transform_to_local`."""
    rotated = rotate_2d(points, pose[..., 2:])
    return torch.cat([rotated[..., :2] + pose[..., :2], rotated[..., 2:]], dim=-1)


def compose_poses(pose: torch.Tensor, motion: torch.Tensor) -> torch.Tensor:
    """Return a planar ``pose`` after a ``motion`` in its own frame."""
    return pose + rotate_2d(motion, pose[..., 2:])


def compute_relative_pose(pose: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Return the planar pose ``other`` in the frame of ``pose``."""
    return torch.cat([transform_to_local(pose, other[..., :2]), wrap_angle(other[..., 2:] - pose[..., 2:])], dim=-1)
