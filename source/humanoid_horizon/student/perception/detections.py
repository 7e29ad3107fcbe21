"""Clustering of the detector's votes into items and walls."""

from typing import NamedTuple

import torch

from humanoid_horizon.student.geometry import compute_length, gather_rows, invert_symmetric, make_one_hot
from humanoid_horizon.student.perception.detector import UNKNOWN_ITEM, WALL, Votes
from humanoid_horizon.utils.se2 import (
    angle_to_direction,
    direction_to_angle,
    rotate_2d,
    transform_from_local,
    wrap_angle,
)

MAX_DETECTIONS, MAX_ITEM_VOTES = 12, 160
WALL_BIN_COUNT = 8


class Items(NamedTuple):
    """Estimates of K items for each of N environments: the detections of an image, or the tracks of a map."""

    evidence: torch.Tensor
    """(N, K, 1): positive for the rows that hold an item."""
    center: torch.Tensor
    """(N, K, 3)"""
    precision: torch.Tensor
    """(N, K, 3, 3): the inverse covariance of ``center``."""
    shape: torch.Tensor
    """(N, K, 10): see :func:`~.detector.encode_shape`."""
    shape_precision: torch.Tensor
    """(N, K, 6): of the size, the yaw, and the sides of :func:`locate_sides`. A vote has only the first two."""
    class_logits: torch.Tensor
    """(N, K, 1 + categories): the first class is an item of no known category."""


def rotate_shape(shape: torch.Tensor, angle: torch.Tensor) -> torch.Tensor:
    """Rotate shape codes (..., 10) by ``angle`` (..., 1)."""
    harmonics = (angle * angle.new_tensor([2, 4, 2, 1]))[..., None]
    return torch.cat([shape[..., :2], rotate_2d(shape[..., 2:].unflatten(-1, (4, 2)), harmonics).flatten(-2)], dim=-1)


def decode_shape(shape: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the half extents (..., 3) and the yaw (..., 1) of shape codes."""
    yaws = direction_to_angle(shape[..., 4:6]) / 4 + torch.arange(4, device=shape.device) * (torch.pi / 2)
    axis, front = angle_to_direction(2 * yaws[..., None]), angle_to_direction(yaws[..., None])
    agreement = (axis * shape[..., None, 6:8] + front * shape[..., None, 8:]).sum(-1)
    yaw = yaws.gather(-1, agreement.argmax(-1, keepdim=True))
    elongation = (shape[..., 2:4] * angle_to_direction(2 * yaw)).sum(-1, keepdim=True)
    half_extents = torch.cat([shape[..., :1] + elongation, shape[..., :1] - elongation, shape[..., 1:2]], dim=-1)
    return half_extents.clamp(min=0.04), yaw


def locate_sides(items: Items) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the outward normals and the midpoints, both (N, K, 4, 2), of the sides of ``items``, counterclockwise."""
    angles = direction_to_angle(items.shape[..., 4:6]) / 4 + torch.arange(4, device=items.shape.device) * (torch.pi / 2)
    normals, elongation = angle_to_direction(angles[..., None]), items.shape[:, :, None, 2:4]
    half_extents = items.shape[:, :, None, :1] + (elongation * angle_to_direction(2 * angles[..., None])).sum(
        3, keepdim=True
    )
    return normals, items.center[:, :, None, :2] + half_extents * normals


def compute_covariance(precision: torch.Tensor) -> torch.Tensor:
    """Invert ``precision``, which is zero in unused rows."""
    return invert_symmetric(precision + 0.01 * torch.eye(3, device=precision.device))


def compute_position_error(precision: torch.Tensor) -> torch.Tensor:
    """Return the root mean square error (..., 1) of a center with this ``precision``, up to 0.5 m."""
    variance = (compute_covariance(precision) * torch.eye(3, device=precision.device)).sum((-2, -1))
    return variance[..., None].clamp(1e-6, 0.25).sqrt()


def compute_match_costs(first: Items, second: Items) -> torch.Tensor:
    """Return costs (N, K1, K2) that are below 1 where two estimates are likely to be of the same item."""
    first_error, second_error = (compute_position_error(items.precision) for items in (first, second))
    similarity = first.class_logits.softmax(2).sqrt() @ second.class_logits.softmax(2).sqrt().transpose(1, 2)
    radius = torch.minimum(first.shape[..., :1], second.shape[:, None, :, 0]).clamp(min=0.1)
    gate = (0.6 + 0.4 * similarity) * radius + (0.2 + 0.8 * similarity) * (first_error + second_error.transpose(1, 2))
    squared_norms = first.center.square().sum(2, keepdim=True) + second.center.square().sum(2)[:, None]
    distance = (squared_norms - 2 * first.center @ second.center.transpose(1, 2)).relu().sqrt()
    return distance / gate + 1e3 * (first.evidence <= 0) + 1e3 * (second.evidence <= 0).transpose(1, 2)


def fuse_items(items: Items, weights: torch.Tensor) -> Items:
    """Return precision-weighted means of ``items``, one for each row of ``weights`` (N, K_out, K_in)."""
    precision = (weights @ items.precision.flatten(2)).unflatten(2, (3, 3))
    information = weights @ (items.precision * items.center[:, :, None]).sum(3)
    mean = weights @ items.center / weights.sum(2, keepdim=True).clamp(min=1e-6)
    center = mean + (
        compute_covariance(precision) * (information - (precision * mean[:, :, None]).sum(3))[:, :, None]
    ).sum(3)
    shape_precision = weights @ items.shape_precision
    size_weights, yaw_weights = (
        weights * items.shape_precision[:, None, :, k] / shape_precision[..., k : k + 1].clamp(min=1e-6) for k in (0, 1)
    )
    shape = [
        size_weights @ items.shape[..., :4],
        yaw_weights @ items.shape[..., 4:6],
        size_weights @ items.shape[..., 6:],
    ]
    class_logits = size_weights @ items.class_logits
    return Items(weights @ items.evidence, center, precision, torch.cat(shape, dim=2), shape_precision, class_logits)


def bin_walls(points: torch.Tensor, normal_angles: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Return (N, ``WALL_BIN_COUNT``, 5) sums of the weight, weighted normal and weighted position of wall ``points``.

    The bins divide the direction of the normal. They overlap, but no bin takes two perpendicular walls.
    """
    bin_angles = torch.arange(WALL_BIN_COUNT, device=points.device) * (2 * torch.pi / WALL_BIN_COUNT)
    membership = (1 - wrap_angle(normal_angles - bin_angles).abs() / 0.65).relu() * weights
    return membership.transpose(1, 2) @ torch.cat(
        [torch.ones_like(weights), angle_to_direction(normal_angles), points], 2
    )


def make_precision(errors: torch.Tensor, yaw: torch.Tensor) -> torch.Tensor:
    """Return the precision (..., 3, 3) of expected absolute ``errors`` (..., 3) along axes rotated by ``yaw``."""
    axes = rotate_2d(torch.eye(3, device=yaw.device), yaw[..., None])
    return axes.transpose(-2, -1) @ (axes / (2 * errors[..., None].square()))


def extract_walls(votes: Votes, grid_pose: torch.Tensor) -> torch.Tensor:
    """Return an image's walls as in :func:`bin_walls`, in the frame in which the grid frame has ``grid_pose``."""
    is_wall = (votes.class_logits.softmax(2)[..., WALL : WALL + 1] > 0.8) & (votes.anchor[..., 2:] > 0)
    weights = (is_wall & (compute_length(votes.shape[..., 8:]) > 0.7)) / (votes.errors[..., 4:].square() + 0.01)
    normal_angles = decode_shape(votes.shape)[1] + grid_pose[:, None, 2:] - torch.pi / 2
    return bin_walls(transform_from_local(grid_pose[:, None], votes.center[..., :2]), normal_angles, weights)


def cluster_votes(all_votes: Votes) -> Items:
    """Return the items that the votes of an image agree on, in the grid frame."""
    item_probability = all_votes.class_logits.softmax(2)[..., UNKNOWN_ITEM:].sum(2) * (all_votes.anchor[..., 2] > 0)
    item_probability, indices = item_probability.topk(MAX_ITEM_VOTES, dim=1)
    class_logits, center, shape, errors = (gather_rows(field, indices) for field in all_votes[2:])
    item_probability, precisions = item_probability[..., None], 1 / (2 * errors.square())
    precision = precisions[..., :3, None] * torch.eye(3, device=center.device)
    class_logits = class_logits[..., UNKNOWN_ITEM:].log_softmax(2).clamp(min=-9)
    votes = Items(item_probability - 0.5, center, precision, shape, precisions[..., 3:], class_logits)

    # A cluster forms around each vote that no matching vote surpasses in precision.
    scores, costs = (
        (votes.evidence.relu() / compute_position_error(precision))[..., 0],
        compute_match_costs(votes, votes),
    )
    best_rival = ((costs < 1) * scores[:, None]).amax(2)
    leader_scores, leaders = (scores * (scores >= best_rival)).topk(MAX_DETECTIONS, dim=1)
    lowest_cost, cluster = (gather_rows(costs, leaders) + 1e3 * (leader_scores[..., None] <= 0)).min(1)
    weights = (
        make_one_hot(cluster[..., None], MAX_DETECTIONS) * (lowest_cost[..., None] < 1) * item_probability
    ).transpose(1, 2)
    # The errors of an item's cells are correlated, so their precisions do not add up in full.
    vote_count = weights.sum(2, keepdim=True)
    items = fuse_items(votes, weights / vote_count.clamp(min=1) ** 0.75)
    return items._replace(evidence=vote_count)
