"""Labeled head camera images of random rooms, drawn by the simulator's CPU ray caster without physics."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numba import njit
from scipy.spatial.transform import Rotation
from torch.utils.data import IterableDataset

from humanoid_horizon.physics.camera.raycast import BOX, CAPSULE, render_images
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import compute_clearance, make_oriented_boxes
from humanoid_horizon.rooms.obstacles import MIN_OVERHEAD_HEIGHT
from humanoid_horizon.rooms.room_batch import WALL_COLOR
from humanoid_horizon.rooms.schema import Pose
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.detector import WALL
from humanoid_horizon.student.perception.synthetic_rooms import PlacedItem, RoomSampler

VIEWS_PER_ROOM = 48
MAX_INSTANCES = 48
BOX_LABEL_SIZES = (1, 3, 3, 1, 1)
"""The columns of an instance's label: class, center, half extents and yaw in the level frame, and loss weight."""

_FLOOR_COLOR, _ROBOT_COLOR, _SKY_COLOR = (0.62, 0.58, 0.52), (0.8, 0.82, 0.86), 0xFFEEEEEE
_PAYLOAD_PART_COUNT = 6
_Y_UP_FROM_X_FORWARD = Rotation.from_matrix([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])


@njit(cache=True)
def _render_instances(
    colors: np.ndarray,
    depths: np.ndarray,
    cameras: np.ndarray,
    slopes: tuple[np.ndarray, np.ndarray],
    shape_table: np.ndarray,
    shape_types: np.ndarray,
    instance_starts: np.ndarray,
) -> np.ndarray:
    """Draw one view an instance at a time, and return the index of the instance in each pixel.

    ``shape_table`` has a pose (7), a size (3) and a color (3) for each shape, ordered by instance.
    """
    flat_depths, previous = depths.reshape(-1), depths.copy().reshape(-1)
    instances = np.zeros(len(previous), np.int32)
    poses, sizes, albedos = shape_table[:, :7], shape_table[:, 7:10], shape_table[:, 10:]
    for index in range(len(instance_starts) - 1):
        shown = np.arange(instance_starts[index], instance_starts[index + 1]).reshape(1, -1)
        render_images(colors, depths, cameras, slopes, shown, poses, sizes, albedos, shape_types)
        for pixel in range(len(previous)):
            instances[pixel] = index if flat_depths[pixel] < previous[pixel] else instances[pixel]
            previous[pixel] = flat_depths[pixel]
    return instances.reshape(depths.shape[1:])


def _make_shape_rows(boxes: np.ndarray, color: Sequence[float]) -> np.ndarray:
    """Return rows of a shape table for upright ``boxes`` (P, 7)."""
    rows = np.zeros((len(boxes), 13))
    rows[:, :3], rows[:, 7:10], rows[:, 10:] = boxes[:, :3], boxes[:, 3:6], color
    rows[:, 5], rows[:, 6] = np.sin(boxes[:, 6] / 2), np.cos(boxes[:, 6] / 2)
    return rows


def _transform_shapes(rows: np.ndarray, rotations: Rotation, translations: np.ndarray) -> np.ndarray:
    """Return shape tables (N, K, 13) after one rigid transform for each of N views."""
    result = rows.copy()
    result[..., :3] = rows[..., :3] @ rotations.as_matrix().transpose(0, 2, 1) + translations[:, None]
    x, y, z, w = rotations.as_quat().T
    left_product = np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])
    result[..., 3:7] = rows[..., 3:7] @ left_product.T
    return result


def _make_yaw_rotations(yaws: np.ndarray) -> Rotation:
    return Rotation.from_rotvec(np.outer(yaws, (0, 0, 1)))


class ViewSampler:
    """Samples camera poses like those of the walking, stooping and carrying humanoid, and renders their views."""

    def __init__(self, categories: Sequence[Category], rng: np.random.Generator) -> None:
        self.rng, self.rooms = rng, RoomSampler(categories, rng)
        rays = camera.make_rays().double().numpy()
        self.image_shape = rays.shape[1:]
        self.slopes = (-rays[1, 0], rays[2, :, 0].copy())

    def sample_views(self, count: int) -> dict[str, np.ndarray]:
        """Return cropped ``rgb``, ``depth`` and ``instances`` images of a new room, with ``attitude`` and ``boxes``."""
        rng, (room_size, items) = self.rng, self.rooms.sample_room()
        walls = collision_boxes.make_wall_boxes(room_size)
        viewpoints = self._sample_viewpoints(room_size, items, count)
        is_carrying = rng.random(count) < 0.15
        stoop = rng.random(count) * (rng.random(count) < 0.3) * np.where(is_carrying, 0.5, 1.0)
        attitude = rng.normal((1.49, 0.27, 0), (0.025, 0.15, 0.1), (count, 3))
        attitude += stoop[:, None] * (0, 0.9, 0) - (stoop**2 * rng.uniform(0.1, 0.7, count))[:, None] * (1, 0, 0)
        headings = _make_yaw_rotations(viewpoints[:, 2])
        positions = np.column_stack([viewpoints[:, :2], attitude[:, 0]])
        robot = _transform_shapes(self._sample_robot_shapes(attitude[:, 0], is_carrying), headings, positions)

        wall_color = self.rooms.sample_color(WALL_COLOR)
        groups = [_make_shape_rows(np.array([[0, 0, -0.05, 50, 50, 0.05, 0]]), self.rooms.sample_color(_FLOOR_COLOR))]
        groups += [_make_shape_rows(wall[None], wall_color) for wall in walls]
        groups += [_make_shape_rows(item.parts, item.color) for item in items]
        instance_starts = np.cumsum([0, *map(len, groups)])
        instance_starts[1:] += robot.shape[1]
        room_table = np.vstack(groups)
        tables = np.concatenate([robot, np.broadcast_to(room_table, (count, *room_table.shape))], axis=1)
        shape_types = np.where(np.arange(tables.shape[1]) < robot.shape[1] - _PAYLOAD_PART_COUNT, CAPSULE, BOX)

        # The ray caster's light is fixed, so rotating the scene and the camera together varies the lighting.
        tilts = Rotation.from_rotvec(rng.normal(0, 0.3, (count, 3)))
        lighting = (tilts * _make_yaw_rotations(rng.uniform(0, math.tau, count))).as_rotvec()
        lighting = Rotation.from_rotvec(lighting * (rng.random((count, 1)) < 0.35))
        tables = _transform_shapes(tables, lighting, np.zeros((count, 3)))
        level_from_camera = camera.compute_camera_rotation(torch.from_numpy(attitude)).numpy()
        orientations = lighting * headings * Rotation.from_matrix(level_from_camera) * _Y_UP_FROM_X_FORWARD
        cameras = np.hstack([lighting.apply(positions), orientations.as_quat()])

        # A wall's front faces the room, as that of the furniture against it does.
        wall_yaws = (-math.pi / 2, math.pi / 2, 0, math.pi)
        wall_boxes = [
            [WALL, *wall[:3], 0, wall[3:5].min(), 0, yaw, 0.3] for wall, yaw in zip(walls, wall_yaws, strict=True)
        ]
        item_boxes = [[item.class_index, *item.bounds, 2.0 if item.is_movable else 1.0] for item in items]
        boxes = np.zeros((count, MAX_INSTANCES, sum(BOX_LABEL_SIZES)), np.float32)
        boxes[:, 1 : len(groups)] = wall_boxes + item_boxes
        boxes[..., 1:4] = (boxes[..., 1:4] - (positions * (1, 1, 0))[:, None]) @ headings.as_matrix()
        boxes[..., 7] -= viewpoints[:, 2:]

        colors = np.full((count, 1, *self.image_shape), _SKY_COLOR, np.uint32)
        depths, instances = np.full(colors.shape, 20.0, np.float32), np.empty((count, *self.image_shape), np.uint8)
        for k in range(count):
            instances[k] = _render_instances(
                colors[k], depths[k], cameras[k : k + 1], self.slopes, tables[k], shape_types, instance_starts
            )
        rgb = colors[:, 0, :, :, None].view(np.uint8)
        return {
            "rgb": rgb,
            "depth": depths,
            "attitude": attitude.astype(np.float32),
            "instances": instances,
            "boxes": boxes,
        }

    def _sample_viewpoints(self, room_size: Sequence[float], items: list[PlacedItem], count: int) -> np.ndarray:
        """Return the x, y and yaw of cameras in free space. Half of them face an item from nearby."""
        rng = self.rng
        viewpoints: list[tuple[float, float, float]] = []
        obstacles = make_oriented_boxes(np.array([item.bounds for item in items]))
        targets = [item.bounds for item in items for _ in range(5 if item.is_movable else 1)]
        half_size = np.divide(room_size, 2) - 0.15
        while len(viewpoints) < count:
            (x, y), yaw = rng.uniform(-half_size, half_size), rng.uniform(0, math.tau)
            if len(viewpoints) % 2:
                target = targets[rng.integers(len(targets))]
                distance = target[3:5].min() + 0.1 + 2.0 * rng.random() ** 1.7
                if rng.random() < 0.5:
                    yaw = target[6] + rng.integers(4) * math.pi / 2 + rng.normal() * 0.2 * distance
                x, y = target[0] - distance * math.cos(yaw), target[1] - distance * math.sin(yaw)
                yaw += rng.normal() * 0.3
            if (
                abs(x) < half_size[0]
                and abs(y) < half_size[1]
                and compute_clearance(obstacles, x, y, 0.0, MIN_OVERHEAD_HEIGHT) > 0.08
            ):
                viewpoints.append((x, y, yaw))
        return np.array(viewpoints)

    def _sample_robot_shapes(self, camera_heights: np.ndarray, is_carrying: np.ndarray) -> np.ndarray:
        """Return the limbs' capsules, then the payload's boxes, relative to the camera's position and heading."""
        rng, count = self.rng, len(is_carrying)
        payloads, grasp_half_widths = np.zeros((count, _PAYLOAD_PART_COUNT, 13)), np.zeros(count)
        payloads[..., 2], payloads[..., 6] = 50.0, 1.0
        for index in np.flatnonzero(is_carrying).tolist():
            item = self.rooms.sample_item(self.rooms.room_rng.choice(self.rooms.object_categories))
            side = int(rng.integers(4))
            grip = collision_boxes.compute_grasp_region(item)
            hand_height = item.size[2] / 2 + grip[2] + grip[5] * rng.uniform(0.3, 0.9)
            pose = Pose.model_construct(position=(0, 0, -hand_height), yaw=side * math.pi / 2)
            rows = _make_shape_rows(
                collision_boxes.compute_room_frame_parts(item, pose), self.rooms.sample_color(item.color)
            )
            payloads[index, : len(rows)], grasp_half_widths[index] = rows, grip[4 - side % 2] + 0.04
        grasp_centers = rng.normal((0.31, 0, -0.32), (0.06, 0.025, 0.08), (count, 3))
        payload_tilts = Rotation.from_rotvec(rng.normal(0, (0.06, 0.2, 0.07), (count, 3)))
        payloads = _transform_shapes(payloads, payload_tilts, grasp_centers)

        limbs = []
        for sign in (-1, 1):
            mirror = np.array([1, sign, 1])
            reach = rng.random((count, 1)) ** 3
            free_hand = rng.normal((-0.03, 0.25, -0.65), (0.1, 0.05, 0.04), (count, 3)) + reach * (0.38, 0.05, 0.35)
            holding_hand = grasp_centers + payload_tilts.apply(np.outer(grasp_half_widths, (0, sign, 0)))
            hand = np.where(is_carrying[:, None], holding_hand, free_hand * mirror)
            shoulder = rng.normal((-0.11, 0.18, -0.15), 0.025, (count, 3)) * mirror
            elbow = (shoulder + hand) / 2 + rng.normal((-0.04, 0.07, -0.04), 0.035, (count, 3)) * mirror
            ankle = rng.normal((-0.1, 0.1, 0.06), (0.2, 0.04, 0.02), (count, 3)) * mirror
            ankle[:, 2] -= camera_heights
            knee, hip = ankle + rng.normal((0.1, 0, 0.39), 0.05, (count, 3)), ankle * (0, 1, 1) + (-0.25, 0, 0.75)
            limbs += [(shoulder, elbow, 0.045), (elbow, hand, 0.036), (hand, hand + 1e-4, 0.04)]
            limbs += [(hip, knee, 0.055), (knee, ankle, 0.047), (ankle, ankle + (0.13, 0, -0.02), 0.04)]
        capsules = np.zeros((count, len(limbs), 13))
        for index, (start, end, radius) in enumerate(limbs):
            axis = end - start
            length = np.linalg.norm(axis, axis=1)
            quaternion = np.column_stack([-axis[:, 1], axis[:, 0], 0 * length, length + axis[:, 2] + 1e-9])
            capsules[:, index, :3], capsules[:, index, 7], capsules[:, index, 8] = (start + end) / 2, radius, length / 2
            capsules[:, index, 3:7] = quaternion / np.linalg.norm(quaternion, axis=1, keepdims=True)
        capsules[..., 10:] = _ROBOT_COLOR
        return np.concatenate([capsules, payloads], axis=1)


class SyntheticViews(IterableDataset):
    """An endless stream of the views of one new room at a time. Each worker of a data loader has its own seed."""

    def __init__(self, categories: Sequence[Category], uses_depth: bool) -> None:
        self.categories, self.uses_depth = categories, uses_depth

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        sampler = ViewSampler(self.categories, np.random.default_rng(int(torch.randint(2**62, ()))))
        while True:
            views = {name: torch.from_numpy(array) for name, array in sampler.sample_views(VIEWS_PER_ROOM).items()}
            rgb = views.pop("rgb")
            yield views | {"depth": views["depth"].half()} | ({} if self.uses_depth else {"rgb": rgb})
