"""The 3D detector: each occupied cell of a top-down view votes for the class and the oriented box of its item."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.geometry import gather_rows
from humanoid_horizon.student.layers import make_convolution
from humanoid_horizon.student.perception import top_down

BACKGROUND, WALL, UNKNOWN_ITEM, FIRST_CATEGORY = range(4)
"""Class indices. The background is the robot, its payload and noise."""
VOTE_COUNT = 288
VOTE_GRID_SIZE, VOTE_SPACING = top_down.GRID_SIZE // 2, 2 * top_down.GRID_SPACING


class Votes(NamedTuple):
    """The detector's outputs for the ``VOTE_COUNT`` most occupied cells of N images, in each view's grid frame."""

    cells: torch.Tensor
    """(N, V): the cells' indices."""
    anchor: torch.Tensor
    """(N, V, 3): the middle of the cell, and its greatest height, which is 0 if the cell is empty."""
    class_logits: torch.Tensor
    """(N, V, classes)"""
    center: torch.Tensor
    """(N, V, 3): the center of the box. For a wall, its nearest point."""
    shape: torch.Tensor
    """(N, V, 10): see :func:`encode_shape`."""
    errors: torch.Tensor
    """(N, V, 5): the expected absolute errors of the center's x, y and z, the size and the yaw's fourth harmonic."""


def encode_shape(half_extents: torch.Tensor, yaw: torch.Tensor) -> torch.Tensor:
    """Return a code (..., 10) of a box's size and yaw that is continuous and can be averaged.

    The columns are the mean horizontal half extent, the half height, and four vectors: the footprint's elongation,
    which rotates with twice the yaw, then the fourth, second and first harmonics of the yaw. A symmetric item
    determines only the higher harmonics.
    """
    half_x, half_y, half_z = half_extents.split(1, dim=-1)
    fourth, second, first = (torch.stack([(k * yaw).cos(), (k * yaw).sin()], dim=-1) for k in (4, 2, 1))
    return torch.cat([(half_x + half_y) / 2, half_z, (half_x - half_y) / 2 * second, fourth, second, first], dim=-1)


class Detector(nn.Module):
    """A U-Net over the top-down view, with heads on its occupied cells."""

    def __init__(self, category_count: int, width: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(top_down.CHANNEL_COUNT, width, 2, 2, bias=False), nn.BatchNorm2d(width), nn.ReLU()
        )
        self.fine = make_convolution(width, width)
        self.middle = nn.Sequential(make_convolution(width, 2 * width, 2), make_convolution(2 * width, 2 * width))
        self.coarse = nn.Sequential(
            make_convolution(2 * width, 3 * width, 2),
            make_convolution(3 * width, 3 * width),
            make_convolution(3 * width, 3 * width, dilation=2),
        )
        self.up_coarse, self.merge_middle = (
            nn.ConvTranspose2d(3 * width, 2 * width, 2, 2),
            make_convolution(2 * width, 2 * width),
        )
        self.vote_input = nn.Linear(7 * width + 5, 5 * width)
        self.vote_block = nn.Sequential(nn.ReLU(), nn.Linear(5 * width, 5 * width), nn.ReLU())
        self.class_head, self.box_head = (
            nn.Linear(5 * width, FIRST_CATEGORY + category_count),
            nn.Linear(10 * width, 18),
        )
        self.box_head.weight.data *= 0.1

    def forward(self, view: top_down.TopDownView) -> Votes:
        stem = self.stem(view.features.contiguous(memory_format=torch.channels_last))
        fine = self.fine(stem)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.merge_middle(middle + self.up_coarse(coarse))

        tops = functional.max_pool2d(view.features[:, :1], 2).flatten(1)
        # If there are too many occupied cells, those with the most points remain, counting each height bin once.
        occupancy = functional.avg_pool2d(view.features[:, -top_down.HEIGHT_BIN_COUNT :].sum(1, keepdim=True), 2)
        cells = (occupancy.flatten(1) + 0.01 * tops).topk(VOTE_COUNT, dim=1)[1]
        x = ((cells + 0.5) / VOTE_GRID_SIZE).floor()
        indices = torch.stack([x, cells - VOTE_GRID_SIZE * x], dim=2)
        anchor = torch.cat(
            [view.corner[:, None] + VOTE_SPACING * (indices + 0.5), tops.gather(1, cells)[..., None]], dim=2
        )

        def gather_features(features: torch.Tensor, stride: int) -> torch.Tensor:
            row, column = (indices / stride).floor().unbind(2)
            return gather_rows(features.flatten(2).transpose(1, 2), (row * (VOTE_GRID_SIZE // stride) + column).long())

        parity = indices - 2 * (indices / 2).floor() - 0.5
        features = [gather_features(*level) for level in ((stem, 1), (fine, 1), (middle, 2), (coarse, 4))]
        linear = self.vote_input(torch.cat([*features, 4 * parity, 0.5 * anchor[..., :2], 3 * anchor[..., 2:]], dim=2))
        hidden = self.vote_block(linear)
        offset, shape, log_errors = self.box_head(torch.cat([hidden, linear], dim=2)).split((3, 10, 5), dim=2)
        # Before the learned offsets, a vote is for a box on the floor, at the middle of its cell of the middle level.
        half_height = anchor[..., 2:] / 2
        center = torch.cat([anchor[..., :2] - VOTE_SPACING * parity, half_height], dim=2) + 0.3 * offset
        shape = torch.cat(
            [0.3 + 0.2 * shape[..., :1], half_height + 0.3 * shape[..., 1:2], 0.2 * shape[..., 2:4], shape[..., 4:]], 2
        )
        errors = (0.02 + log_errors.clamp(max=4).exp()) * anchor.new_tensor([0.1, 0.1, 0.1, 0.1, 0.3])
        return Votes(cells, anchor, self.class_head(hidden), center, shape, errors)
