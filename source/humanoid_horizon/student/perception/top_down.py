"""Projection of one depth image into a top-down grid that is aligned with the image's dominant vertical faces."""

from typing import NamedTuple

import torch
from torch.nn import functional

from humanoid_horizon.student.perception import camera
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle

GRID_SIZE, GRID_SPACING = 80, 0.07
GRID_OFFSET = 2.3
"""The distance, in metres, of the grid's center in front of the camera."""
HEIGHT_BIN_COUNT, MAX_HEIGHT, FLOOR_HEIGHT = 12, 2.3, 0.04
"""Points below ``FLOOR_HEIGHT`` are the floor. The bins divide the heights above it, more finely near the floor."""
CHANNEL_COUNT = HEIGHT_BIN_COUNT + 14


class TopDownView(NamedTuple):
    """A projected image. The *grid frame* is the level frame rotated by ``yaw``."""

    features: torch.Tensor
    """(N, ``CHANNEL_COUNT``, x, y)"""
    yaw: torch.Tensor
    corner: torch.Tensor
    """(N, 2): the lowest x and y of the grid, in the grid frame."""
    pixel_cells: torch.Tensor
    """(N, 2, pixels): the x and y index of each pixel's cell."""
    is_obstacle: torch.Tensor
    """(N, 1, pixels): 1 for the pixels above the floor and within the grid."""
    points: torch.Tensor
    """(N, 3, pixels), in the grid frame."""
    surfaces: torch.Tensor
    """(N, 5, pixels): see :func:`compute_surface_features`, in the grid frame."""


def compute_surface_features(depth: torch.Tensor, rays: torch.Tensor, rotation: torch.Tensor) -> torch.Tensor:
    """Return the surface normal in the level frame and the fourth harmonic of its azimuth, (N, 5, H, W), zero at edges.

    On a plane, inverse depth is linear in the pixel coordinates. Its gradient gives the normal, its curvature edges.
    """
    padded = functional.pad(1 / depth, (1, 1, 1, 1), mode="replicate")
    middle, left, right = padded[..., 1:-1, 1:-1], padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]
    above, below = padded[..., :-2, 1:-1], padded[..., 2:, 1:-1]
    slope_left, slope_up = (left - right) * (camera.FOCAL_LENGTH / 2), (above - below) * (camera.FOCAL_LENGTH / 2)
    normal = torch.cat([middle - rays[1] * slope_left - rays[2] * slope_up, slope_left, slope_up], dim=1)
    x, y, z = (rotation @ normal.flatten(2)).unflatten(2, depth.shape[2:]).split(1, dim=1)
    curvature = ((left + right - 2 * middle).abs() + (above + below - 2 * middle).abs()) * depth
    flatness, scale = 1 / (1 + (50 * curvature).square()), (x * x + y * y + z * z).rsqrt()
    x, y, z = x * scale, y * scale, z * scale
    cos_double, sin_double = x * x - y * y, 2 * x * y
    return flatness * torch.cat(
        [x, y, z, cos_double.square() - sin_double.square(), 2 * cos_double * sin_double], dim=1
    )


def project_depth(depth: torch.Tensor, attitude: torch.Tensor, rays: torch.Tensor) -> TopDownView:
    """Project ``depth`` (N, 1, H, W), measured along ``rays`` (3, H, W).

    A cell holds whether it has floor and points in each height bin, then, of its points above the floor, the extreme
    heights and offsets, and the mean offset and surface features.
    """
    rotation = camera.compute_camera_rotation(attitude)
    surfaces = compute_surface_features(depth, rays, rotation).flatten(2)
    yaw = direction_to_angle(surfaces[:, 3:].sum(2)) / 4
    corner = GRID_OFFSET * angle_to_direction(-yaw) - GRID_SIZE * GRID_SPACING / 2

    def rotate_to_grid(vectors: torch.Tensor, angle: torch.Tensor) -> torch.Tensor:
        return torch.stack([angle_to_direction(angle), angle_to_direction(angle + torch.pi / 2)], dim=1) @ vectors

    depth = depth.flatten(2)
    points = rotation @ rays.flatten(1) * depth
    positions = rotate_to_grid(points[:, :2], yaw)
    coordinates = (positions - corner[..., None]) / GRID_SPACING
    height, cells = points[:, 2:] + attitude[:, :1, None], coordinates.floor().clamp(0, GRID_SIZE - 1)
    offsets = coordinates - cells - 0.5
    is_inside = (offsets.abs().amax(1, keepdim=True) <= 0.5) & (height < MAX_HEIGHT) & (depth < 0.95 * camera.MAX_DEPTH)
    is_obstacle, indices = (
        (is_inside & (height > FLOOR_HEIGHT)).float(),
        (GRID_SIZE * cells[:, :1] + cells[:, 1:]).long(),
    )

    def make_grid(channel_count: int) -> torch.Tensor:
        return torch.zeros_like(depth[..., :1]).repeat(1, channel_count, GRID_SIZE**2)

    bins = (is_obstacle * (1 + HEIGHT_BIN_COUNT * (height.relu() / MAX_HEIGHT) ** 0.7)).long()
    counts = (
        make_grid(HEIGHT_BIN_COUNT + 1)
        .flatten(1)
        .scatter_add(1, (bins * GRID_SIZE**2 + indices)[:, 0], is_inside[:, 0].float())
    )
    counts = counts.unflatten(1, (HEIGHT_BIN_COUNT + 1, -1))
    bounded = is_obstacle * torch.cat([height, 1 - height / MAX_HEIGHT, 0.5 + offsets, 0.5 - offsets], dim=1)
    extremes = make_grid(6).scatter_reduce(2, indices.expand_as(bounded), bounded, "amax")
    surfaces = torch.cat(
        [rotate_to_grid(surfaces[:, :2], yaw), surfaces[:, 2:3], rotate_to_grid(surfaces[:, 3:], 4 * yaw)], 1
    )
    averaged = is_obstacle * torch.cat([2 * offsets, surfaces], dim=1)
    means = make_grid(7).scatter_add(2, indices.expand_as(averaged), averaged) / counts[:, 1:].sum(
        1, keepdim=True
    ).clamp(min=1)
    features = torch.cat([extremes, means, counts.clamp(max=1)], dim=1).unflatten(2, (GRID_SIZE, GRID_SIZE))
    return TopDownView(features, yaw, corner, cells, is_obstacle, torch.cat([positions, height], dim=1), surfaces)
