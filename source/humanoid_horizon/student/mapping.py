"""The map of an episode: tracked items and walls, in the frame of the robot's first pose."""

import torch

from humanoid_horizon.student.geometry import compute_length, gather_rows, invert_symmetric, make_one_hot
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.detections import (
    MAX_DETECTIONS,
    Items,
    compute_covariance,
    compute_match_costs,
    compute_position_error,
    decode_shape,
    fuse_items,
    locate_sides,
)
from humanoid_horizon.student.perception.pipeline import RANGE_BLOCK_SIZE
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle, transform_to_local, wrap_angle

TRACK_COUNT = 36
MAX_EVIDENCE = 4.0
DRIFT_VARIANCE = 0.004**2
"""Added to the variance of a track's center with each image, for the odometry's drift."""
ODOMETRY_YAW_PRECISION = 800.0
"""Of the rotation between two images, in the units of a detection's yaw precision."""
MAX_HEADING_ERROR = 0.1
"""A detection whose yaw differs from its track's by more radians does not correct the robot's pose."""
FAR_AWAY = 100.0
"""The offset, in metres, that removes a box from every query."""


def find_visible_tracks(
    tracks: Items, camera_pose: torch.Tensor, attitude: torch.Tensor, nearest_range: torch.Tensor
) -> torch.Tensor:
    """Return a mask (N, K, 1) of the tracks whose center is in the image, within 3 m, with nothing in front of it."""
    offset = transform_to_local(camera_pose[:, None], tracks.center) - attitude[:, None, :1] * attitude.new_tensor(
        [0, 0, 1]
    )
    forward, left, up = (offset @ camera.compute_camera_rotation(attitude)).split(1, dim=2)
    scale = camera.FOCAL_LENGTH / forward.clamp(min=0.01)
    column, row = camera.RESOLUTION / 2 - scale * left, camera.RESOLUTION / 2 - camera.CROPPED_ROWS - scale * up
    is_inside = (
        (column > 6)
        & (column < camera.RESOLUTION - 6)
        & (row > 6)
        & (row < camera.RESOLUTION - camera.CROPPED_ROWS - 6)
    )
    cell = (row / RANGE_BLOCK_SIZE).floor() * (camera.RESOLUTION // RANGE_BLOCK_SIZE) + (
        column / RANGE_BLOCK_SIZE
    ).floor()
    measured_range = nearest_range.gather(1, (cell * is_inside)[..., 0].long())[..., None]
    distance = compute_length(offset)
    return is_inside & (distance < 3.0) & (measured_range > distance - compute_length(tracks.shape[..., :2]) - 0.1)


def measure_heading_error(tracks: Items, detections: Items) -> torch.Tensor:
    """Return the rotation (N, 1) of the robot's pose that best aligns the yaws of ``detections`` with their tracks."""
    lowest_cost, nearest = compute_match_costs(detections, tracks).min(2)
    harmonic, precision = gather_rows(
        torch.cat([tracks.shape[..., 4:6], tracks.shape_precision[..., 1:2]], 2), nearest
    ).split((2, 1), dim=2)
    errors = wrap_angle(direction_to_angle(harmonic) - direction_to_angle(detections.shape[..., 4:6])) / 4
    weights = 1 / (1 / precision.clamp(min=1e-3) + 1 / detections.shape_precision[..., 1:2].clamp(min=1e-3))
    weights = weights * ((lowest_cost[..., None] < 1) & (errors.abs() < MAX_HEADING_ERROR))
    return (weights * errors).sum(1) / (weights.sum(1) + ODOMETRY_YAW_PRECISION)


def fuse_sides(fused: Items, estimates: Items, weights: torch.Tensor) -> Items:
    """Return ``fused`` with each side at the weighted mean of that side of ``estimates``, as in :func:`fuse_items`.

    Two partial views of an item then give its whole footprint. The errors of an unseen side repeat from image to image,
    so the weights are squared precisions: one good view outweighs many poor ones.
    """
    (normals, _), (estimated_normals, midpoints) = locate_sides(fused), locate_sides(estimates)
    is_same_side = normals.flatten(1, 2) @ estimated_normals.flatten(1, 2).transpose(1, 2) > 0.5**0.5
    side_weights = weights[:, :, None, :, None] * (estimates.shape_precision[:, None, None, :, 2:] / 100).square()
    side_weights = side_weights.flatten(3) * is_same_side.unflatten(1, (-1, 4))
    total_weights = side_weights.sum(3)
    points = (side_weights.flatten(1, 2) @ midpoints.flatten(1, 2)).unflatten(1, (-1, 4))
    offsets = (points * normals).sum(3) / total_weights.clamp(min=1e-9)
    half_x, half_y = ((offsets[..., :2] + offsets[..., 2:]) / 2).split(1, dim=2)
    elongation = (half_x - half_y) / 2 * angle_to_direction(2 * direction_to_angle(normals[:, :, 0]))
    return fused._replace(
        center=torch.cat([(offsets[..., None] * normals).sum(2) / 2, fused.center[..., 2:]], dim=2),
        shape=torch.cat([(half_x + half_y) / 2, fused.shape[..., 1:2], elongation, fused.shape[..., 4:]], dim=2),
        shape_precision=torch.cat([fused.shape_precision[..., :2], 100 * total_weights.sqrt()], dim=2),
    )


def update_tracks(tracks: Items, detections: Items, is_visible: torch.Tensor) -> Items:
    """Return ``tracks`` after an image's ``detections``. A visible track that is not detected loses evidence.

    ``is_visible`` is a mask (N, K, 1).
    """
    lowest_cost, nearest = compute_match_costs(detections, tracks).min(2, keepdim=True)
    is_new = ((lowest_cost >= 1) & (detections.evidence > 0)).float()
    free_slots = tracks.evidence[..., 0].topk(MAX_DETECTIONS, dim=1, largest=False)[1]
    new_slots = free_slots.gather(1, (is_new.cumsum(1) - 1).relu()[..., 0].long())[..., None]
    created = (make_one_hot(new_slots, TRACK_COUNT) * is_new).transpose(1, 2)
    is_kept = (tracks.evidence > 0) * (1 - created.sum(2, keepdim=True))
    matched = (make_one_hot(nearest, TRACK_COUNT) * (lowest_cost < 1)).transpose(1, 2) * is_kept
    is_matched = matched.sum(2, keepdim=True) > 0

    drifted_covariance = compute_covariance(tracks.precision) + DRIFT_VARIANCE * torch.eye(3, device=is_kept.device)
    aged = tracks._replace(
        precision=invert_symmetric(drifted_covariance),
        shape_precision=tracks.shape_precision / (1 + DRIFT_VARIANCE * tracks.shape_precision),
    )
    weights = torch.cat([torch.eye(TRACK_COUNT, device=is_kept.device) * is_kept, matched + created], dim=2)
    estimates = Items(*(torch.cat(pair, dim=1) for pair in zip(aged, detections, strict=True)))
    tracks = fuse_sides(fuse_items(estimates, weights), estimates, weights)
    tracks = tracks._replace(evidence=(tracks.evidence - (is_visible & ~is_matched).float()).clamp(0.0, MAX_EVIDENCE))

    # Of two tracks that have converged on one item, the less precise is removed.
    error = compute_position_error(tracks.precision)
    is_surpassed = (compute_match_costs(tracks, tracks) < 0.9) & (error.transpose(1, 2) < error)
    return tracks._replace(evidence=tracks.evidence * ~is_surpassed.any(2, keepdim=True))


def make_track_boxes(tracks: Items) -> torch.Tensor:
    """Return the boxes (N, K, 7) of ``tracks``. A box within 12 cm of the floor is extended to it."""
    half_extents, yaw = decode_shape(tracks.shape)
    center_z, half_z = tracks.center[..., 2:], half_extents[..., 2:]
    is_on_floor, floor_z = center_z - half_z < 0.12, ((center_z + half_z) / 2).clamp(min=0.04)
    center_z, half_z = torch.where(is_on_floor, floor_z, center_z), torch.where(is_on_floor, floor_z, half_z)
    position = tracks.center[..., :2] + FAR_AWAY * (tracks.evidence <= 0)
    return torch.cat([position, center_z, half_extents[..., :2], half_z, yaw], dim=2)


def make_wall_boxes(walls: torch.Tensor) -> torch.Tensor:
    """Return a thick, long box for each bin of ``walls`` whose weight is a local maximum."""
    weight, angle = walls[..., :1], direction_to_angle(walls[..., 1:3])
    is_wall = (weight > 30) & (weight >= weight.roll(1, 1)) & (weight >= weight.roll(-1, 1))
    position = walls[..., 3:] / weight.clamp(min=1e-6) - angle_to_direction(angle) * torch.where(is_wall, 3.0, FAR_AWAY)
    return torch.cat([position, torch.ones_like(angle) * angle.new_tensor([1.1, 3.0, 15.0, 1.1]), angle], dim=2)
