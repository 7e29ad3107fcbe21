"""Noisy detections from the simulator's state. They replace the costly perception early in DAgger."""

from collections.abc import Sequence
from typing import Any

import torch

from humanoid_horizon.rooms.collision_boxes import WALL_COUNT
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.geometry import compute_length, gather_rows, make_one_hot
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.detections import MAX_DETECTIONS, Items, bin_walls
from humanoid_horizon.student.perception.detector import encode_shape
from humanoid_horizon.student.perception.pipeline import RANGE_BLOCK_SIZE
from humanoid_horizon.tasks.mdp.commands import to_position_yaw, transport
from humanoid_horizon.utils.se2 import angle_to_direction, direction_to_angle, transform_from_local, transform_to_local

_ERROR_SCALES = (0.007, 0.007, 0.004, 0.004, 0.004, 0.004, 0.02)
"""The standard deviations of a box's columns at close range. Each episode multiplies them by 0.5 to 2."""


class SimulatedDetector:
    """Detects the items in the horizontal field of view, with errors that last an episode and grow with distance."""

    def __init__(self, env: Any, categories: Sequence[Category]) -> None:
        self.env, self.class_count = env, len(categories) + 1
        indices = {category.name: index + 1 for index, category in enumerate(categories)}
        furniture_count = env.rooms.fixed_bounds.shape[1] - WALL_COUNT
        classes = [
            [indices.get(item.category, 0) for item in scene.furniture]
            + [0] * (furniture_count - len(scene.furniture))
            + [indices.get(item.category, 0) for item in scene.objects]
            + [0] * MAX_DETECTIONS
            for scene in env.scenes
        ]
        self.classes = torch.tensor(classes, device=env.device)
        self.errors = torch.zeros(env.num_envs, self.classes.shape[1], 7, device=env.device)
        self.reset(torch.ones(env.num_envs, dtype=torch.bool, device=env.device))

    def reset(self, dones: torch.Tensor) -> None:
        """Draw new errors for the environments in the mask ``dones``."""
        errors = torch.randn_like(self.errors[dones]) * self.errors.new_tensor(_ERROR_SCALES)
        self.errors[dones] = errors * (0.5 + 1.5 * torch.rand_like(errors[:, :1, :1]))

    def detect_items(
        self, camera_pose: torch.Tensor, attitude: torch.Tensor, true_camera_pose: torch.Tensor, env_ids: torch.Tensor
    ) -> tuple[Items, torch.Tensor, torch.Tensor]:
        """Return what :meth:`~.mapping_student.MappingNetwork.detect_items` does."""
        rooms, room = self.env.rooms, transport(self.env).room[env_ids]
        poses = to_position_yaw(self.env.get_poses()[env_ids, -rooms.object_size.shape[1] :])
        objects = torch.cat([poses[..., :3], rooms.object_size[room] / 2, poses[..., 3:]], dim=2)
        boxes = torch.cat([rooms.fixed_bounds[room], objects, objects.new_zeros(len(room), MAX_DETECTIONS, 7)], dim=1)
        local = transform_to_local(true_camera_pose[:, None], boxes[..., :3])
        center = transform_from_local(camera_pose[:, None], local)
        turn = (camera_pose - true_camera_pose)[:, None, 2:]
        boxes = torch.cat([center, boxes[..., 3:6], boxes[..., 6:] + turn], dim=2)

        normal_angles = turn + turn.new_tensor([1.0, 0.0, -0.5, 0.5])[:, None] * torch.pi
        wall_points = center[:, :WALL_COUNT, :2] + 0.1 * angle_to_direction(normal_angles)
        is_facing = (normal_angles - camera_pose[:, None, 2:]).cos() < 0.3
        walls = bin_walls(wall_points, normal_angles, 1e3 * is_facing)

        boxes, local = boxes[:, WALL_COUNT:], local[:, WALL_COUNT:]
        distance = compute_length(local[..., :2])
        is_visible = (direction_to_angle(local).abs() < camera.FIELD_OF_VIEW / 2) & (boxes[..., 3:4] > 0)
        growth = 1 + 0.4 * distance.square().clamp(max=16)
        boxes = boxes + growth * (
            self.errors[env_ids] + 0.5 * torch.randn_like(boxes) * boxes.new_tensor(_ERROR_SCALES)
        )
        precision = 1 / (0.01 * growth).square()
        fields = torch.cat([is_visible, precision, self.classes[room, :, None], boxes], dim=2)
        fields = gather_rows(fields, (is_visible * precision)[..., 0].topk(MAX_DETECTIONS, dim=1)[1])
        evidence, precision, classes, boxes = fields.split((1, 1, 1, 7), dim=2)
        items = Items(
            evidence,
            boxes[..., :3],
            precision[..., None] * torch.eye(3, device=boxes.device),
            encode_shape(boxes[..., 3:6], boxes[..., 6]),
            precision * precision.new_tensor([1, 0.01, 1, 1, 1, 1]),
            9 * (make_one_hot(classes, self.class_count) - 1),
        )
        return items, walls, boxes.new_full((len(room), (camera.RESOLUTION // RANGE_BLOCK_SIZE) ** 2), 10.0)
