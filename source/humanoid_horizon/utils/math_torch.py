"""Conversions between yaw angles and xyzw quaternions, on torch tensors."""

import torch


def compute_yaw(quat: torch.Tensor) -> torch.Tensor:
    """Return the yaw (...,) of the unit quaternions ``quat`` (..., 4).

    The yaw is measured on the rotated y axis, which stays horizontal in a deep forward bend. Isaac Lab's ``yaw_quat``
    measures the x axis, which then points at the floor.
    """
    x, y, z, w = quat.unbind(-1)
    return torch.atan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))


def make_yaw_quat(yaw: torch.Tensor) -> torch.Tensor:
    """Return the quaternions (..., 4) of rotations by ``yaw`` (...,) about the z axis."""
    zero = torch.zeros_like(yaw)
    return torch.stack([zero, zero, (yaw / 2).sin(), (yaw / 2).cos()], dim=-1)
