"""The second stage of detection: an MLP that fits each detected box to the points in and around it.

The points are summarized by their extents in horizontal slabs, measured along the item's own faces. Those describe its
shape for the classifier, and each face of the refined box is a learned choice among them.
"""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.geometry import compute_length
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.detections import (
    MAX_DETECTIONS,
    Items,
    compute_position_error,
    decode_shape,
    make_precision,
    rotate_shape,
)
from humanoid_horizon.student.perception.detector import VOTE_GRID_SIZE, WALL, Votes
from humanoid_horizon.student.perception.top_down import GRID_SIZE, TopDownView
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle, rotate_2d, transform_from_local

POINT_MARGIN = 0.17
"""A point belongs to the nearest detected box within this distance, in metres."""
SLAB_LIMITS = (0.025, 0.06, 0.11, 0.18, 0.27, 0.38, 0.52, 0.75, 1.1)
"""The distances below an item's highest point that divide its slabs."""
_SLAB_COUNT, _SLAB_FEATURE_COUNT, _ITEM_FEATURE_COUNT = len(SLAB_LIMITS) + 1, 13, 24


class BoxMeasurements(NamedTuple):
    """The refiner's inputs for each detection. Its *box frame* has the x axis along a face, away from the camera."""

    pose: torch.Tensor
    """(..., 3): the box frame's planar pose in the grid frame."""
    candidates: torch.Tensor
    """(..., 6, slabs + 1): values for the box's greatest x, y, -x, -y, z and -z. The last is the detector's."""
    is_candidate: torch.Tensor
    """(..., 6, slabs + 1): 0 for the empty slabs."""
    features: torch.Tensor
    class_logits: torch.Tensor


class RefinedBoxes(NamedTuple):
    """The refiner's outputs, in the box frame."""

    faces: torch.Tensor
    """(..., 6): the greatest x, y, -x, -y, z and -z."""
    harmonics: torch.Tensor
    """(..., 6): the fourth, second and first harmonics of the yaw."""
    errors: torch.Tensor
    """(..., 5): as in :class:`~.detector.Votes`."""
    side_errors: torch.Tensor
    """(..., 4): the expected absolute errors of the first four ``faces``."""
    class_logits: torch.Tensor
    item_logit: torch.Tensor
    """(..., 1): whether the detection is an item at all."""


def assign_points(items: Items, votes: Votes, view: TopDownView) -> torch.Tensor:
    """Return the detection (N, 1, pixels) of each pixel, or ``MAX_DETECTIONS`` for the floor, walls and the robot."""
    half_extents, yaw = decode_shape(items.shape)
    axes = rotate_2d(torch.eye(3, device=yaw.device), yaw[..., None]).flatten(1, 2)
    origins = (axes * items.center.repeat_interleave(3, dim=1)).sum(2, keepdim=True)
    limits = (half_extents - 100.0 * (items.evidence <= 0)).flatten(1)[..., None]
    distances = (torch.baddbmm(-origins, axes, view.points).abs() - limits).unflatten(1, (-1, 3)).amax(2)
    distance, nearest = distances.min(1, keepdim=True)
    is_item_vote = (votes.class_logits.softmax(2)[..., : WALL + 1].sum(2) < 0.6).float()
    is_item_cell = torch.ones_like(view.yaw).repeat(1, VOTE_GRID_SIZE**2).scatter(1, votes.cells, is_item_vote)
    x, y = (view.pixel_cells * (VOTE_GRID_SIZE / GRID_SIZE)).floor().unbind(1)
    is_item = is_item_cell.gather(1, (x * VOTE_GRID_SIZE + y).long())[:, None] * view.is_obstacle > 0
    return torch.where(is_item & (distance < POINT_MARGIN), nearest, MAX_DETECTIONS)


def measure_boxes(
    items: Items, view: TopDownView, owners: torch.Tensor, camera_height: torch.Tensor
) -> BoxMeasurements:
    """Summarize the points of each detection. ``owners`` is from :func:`assign_points`."""

    def reduce_points(values: torch.Tensor, groups: torch.Tensor, count: int, reduction: str) -> torch.Tensor:
        """Return sums or non-negative maxima (N, detections * ``count``, C) of ``values`` (N, C, pixels)."""
        zeros, groups = (
            torch.zeros_like(values[..., :1]).repeat(1, 1, (MAX_DETECTIONS + 1) * count),
            groups.expand_as(values),
        )
        reduced = (
            zeros.scatter_add(2, groups, values)
            if reduction == "sum"
            else zeros.scatter_reduce(2, groups, values, reduction)
        )
        return reduced[..., : MAX_DETECTIONS * count].transpose(1, 2)

    height = view.points[:, 2:]
    harmonic, top = reduce_points(view.surfaces[:, 3:], owners, 1, "sum"), reduce_points(height, owners, 1, "amax")
    yaw, bearing = direction_to_angle(harmonic + items.shape[..., 4:6]) / 4, direction_to_angle(items.center)
    yaw = yaw + torch.pi / 2 * ((bearing - yaw) / (torch.pi / 2)).round()
    table = functional.pad(
        torch.cat([items.center[..., :2], angle_to_direction(yaw), top], dim=2), (0, 0, 0, 1)
    ).transpose(1, 2)
    center_x, center_y, cos, sin, owner_top = table.gather(2, owners.expand(-1, 5, -1)).split(1, dim=1)

    def rotate_to_box(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        along, across = cos * x + sin * y, cos * y - sin * x
        return torch.cat([along, across, -along, -across], dim=1)

    offsets = rotate_to_box(view.points[:, :1] - center_x, view.points[:, 1:2] - center_y)
    slabs = (
        owners * _SLAB_COUNT
        + (owner_top - height > height.new_tensor(SLAB_LIMITS)[:, None]).float().sum(1, keepdim=True).long()
    )
    # The surface features' normals point away from the camera.
    facing, is_level = (
        rotate_to_box(-view.surfaces[:, :1], -view.surfaces[:, 1:2]).relu(),
        (-view.surfaces[:, 2:3]).relu() ** 4,
    )
    is_border = functional.pad(
        height.new_zeros(camera.RESOLUTION - camera.CROPPED_ROWS - 2, camera.RESOLUTION - 2), (1, 1, 1, 1), value=1
    )
    sums = torch.cat(
        [torch.ones_like(height), is_level, is_level * height, facing, is_border.flatten().expand_as(height)], dim=1
    )
    sums = reduce_points(sums, slabs, _SLAB_COUNT, "sum").unflatten(1, (-1, _SLAB_COUNT))
    extents = reduce_points(offsets + 3, slabs, _SLAB_COUNT, "amax").unflatten(1, (-1, _SLAB_COUNT)) - 3
    level_count, is_occupied = sums[..., 1:2], (sums[..., :1] > 0).float()
    level_height, has_level = sums[..., 2:3] / level_count.clamp(min=1e-3), (level_count > 0.5).float()

    shape = rotate_shape(items.shape, -yaw)
    half_x, half_y = shape[..., :1] + shape[..., 2:3], shape[..., :1] - shape[..., 2:3]
    center_z, half_z = items.center[..., 2:], shape[..., 1:2]
    detected = torch.cat([half_x, half_y, half_x, half_y, center_z + half_z, half_z - center_z], dim=2)
    # The first slab offers the highest point as the top and the floor as the bottom, and the others their level faces.
    heights = torch.cat(
        [functional.pad(top, (0, 1))[:, :, None], level_height[:, :, 1:] * top.new_tensor([1, -1])], dim=2
    )
    has_height = torch.cat([is_occupied[:, :, :1], has_level[:, :, 1:]], dim=2).expand(-1, -1, -1, 2)
    candidates = torch.cat([torch.cat([extents, heights], dim=3), detected[:, :, None]], dim=2).transpose(2, 3)
    is_candidate = functional.pad(
        torch.cat([is_occupied.expand(-1, -1, -1, 4), has_height], dim=3), (0, 0, 0, 1), value=1
    )

    outline = extents.amax(2).clamp(min=-0.5)
    size = torch.maximum(outline[..., :2] + outline[..., 2:], outline.new_tensor(0.1))
    slab_features = [
        (6 * (outline[:, :, None] - extents) / size.repeat(1, 1, 2)[:, :, None]).clamp(max=3) * is_occupied,
        has_level * (4 * (top[:, :, None] - level_height)).clamp(max=4),
        0.5 * (1 + sums[..., [0, 1, 3, 4, 5, 6]]).log(),
        sums[..., 7:].clamp(max=1),
        is_occupied,
    ]
    camera_position = rotate_2d(-items.center[..., :2], -yaw)
    item_features = [
        (8 * (outline - detected[..., :4])).clamp(-4, 4),
        2 * (size / 0.6).log(),
        2 * (top.clamp(min=0.1) / 0.8).log(),
        camera_height[:, None] - top,
        (6 * (top - detected[..., 4:5])).clamp(-4, 4),
        (-6 * detected[..., 5:]).clamp(-1, 6),
        2 * shape[..., 4:10],
        2 * (torch.cat([half_x, half_y, half_z], dim=2).clamp(min=0.05) / 0.3).log(),
        0.7 * camera_position,
        0.5 * (1 + compute_length(harmonic)).log(),
        (compute_position_error(items.precision) / 0.1).log(),
        (items.evidence.clamp(min=0.5) / 8).log(),
    ]
    features = torch.cat([torch.cat(slab_features, dim=3).flatten(2), *item_features], dim=2)
    pose = torch.cat([items.center[..., :2], yaw], dim=2)
    return BoxMeasurements(pose, candidates, is_candidate.transpose(2, 3), features, items.class_logits.log_softmax(2))


class Refiner(nn.Module):
    """Maps :class:`BoxMeasurements` to :class:`RefinedBoxes`."""

    def __init__(self, category_count: int, width: int = 256) -> None:
        super().__init__()
        self.input_layer = nn.Linear(_SLAB_COUNT * _SLAB_FEATURE_COUNT + _ITEM_FEATURE_COUNT, width)
        self.class_embedding = nn.Parameter(0.3 * torch.randn(category_count + 1, width))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(2)
        )
        self.norm, self.class_head = nn.LayerNorm(width), nn.Linear(width, category_count + 1)
        self.box_head = nn.Linear(width, 6 * (_SLAB_COUNT + 1) + 18)
        self.box_head.weight.data *= 0.1
        self.side_error_head = nn.Linear(width, 4)

    def forward(self, measured: BoxMeasurements) -> RefinedBoxes:
        hidden = self.input_layer(measured.features) + measured.class_logits.exp().sqrt() @ self.class_embedding
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = self.norm(hidden)
        choices, corrections, harmonics, log_errors, item_logit = self.box_head(hidden).split(
            (6 * (_SLAB_COUNT + 1), 6, 6, 5, 1), -1
        )
        weights = (choices.unflatten(-1, (6, -1)) + 1e3 * (measured.is_candidate - 1)).softmax(-1)
        return RefinedBoxes(
            (weights * measured.candidates).sum(-1) + 0.05 * corrections,
            harmonics * hidden.new_tensor([0.2, 0.2, 1, 1, 1, 1]) + hidden.new_tensor([1, 0, 0, 0, 0, 0]),
            (0.04 + log_errors.clamp(max=4).exp()) * hidden.new_tensor([0.05, 0.05, 0.05, 0.05, 0.2]),
            0.002 + 0.05 * self.side_error_head(hidden).clamp(max=4).exp(),
            self.class_head(hidden) + 0.5 * measured.class_logits,
            item_logit,
        )


def convert_to_items(boxes: RefinedBoxes, box_poses: torch.Tensor, is_detected: torch.Tensor) -> Items:
    """Return ``boxes`` (N, K) in the frame in which their box frames have the planar poses ``box_poses``."""
    high, low = boxes.faces[..., [0, 1, 4]], -boxes.faces[..., [2, 3, 5]]
    half_x, half_y, half_z = ((high - low) / 2).split(1, dim=2)
    shape = torch.cat([(half_x + half_y) / 2, half_z, (half_x - half_y) / 2, 0 * half_x, boxes.harmonics], dim=2)
    shape = rotate_shape(shape, box_poses[..., 2:])
    # The sides are listed from the one that the rotated shape code's fourth harmonic names first.
    first_side = ((direction_to_angle(shape[..., 4:6]) / 4 - box_poses[..., 2:]) / (torch.pi / 2)).round()
    sides = first_side + torch.arange(4, device=shape.device)
    side_errors = boxes.side_errors.gather(2, (sides - 4 * (sides / 4).floor()).long())
    return Items(
        is_detected * (2 * boxes.item_logit.sigmoid() - 1).relu(),
        transform_from_local(box_poses, (high + low) / 2),
        make_precision(boxes.errors[..., :3], box_poses[..., 2:]),
        shape,
        1 / (2 * torch.cat([boxes.errors[..., 3:], side_errors], dim=2).square()),
        boxes.class_logits.log_softmax(2).clamp(min=-9),
    )
