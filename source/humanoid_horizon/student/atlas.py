"""The students of checkpoint formats 1 and 2, which memorized their training rooms. They can be run but not trained.

A frozen EfficientNet-B0 and a room memory (the atlas) localize the robot in one of those rooms, a backbone estimates
the teacher's privileged inputs, and an action head computes the action. Attribute names are ``state_dict`` keys.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from humanoid_horizon.learning import migrations
from humanoid_horizon.learning.exports import create_example_inputs
from humanoid_horizon.learning.networks import MLP
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.student.efficientnet import load_efficientnet
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.language.encoder import pool_tokens
from humanoid_horizon.tasks.mdp.observation_layout import make_body_state_layout
from humanoid_horizon.utils.se2 import (
    angle_to_direction,
    compose_poses,
    direction_to_angle,
    rotate_2d,
    transform_to_local,
)


class LinkStates(NamedTuple):
    """The states of L links, in the heading frame of the pelvis."""

    root_height: torch.Tensor
    """(N, 1)."""
    positions: torch.Tensor
    """(N, L, 3), as are the velocities."""
    axes: torch.Tensor
    """(N, L, 3, 3): the x, y and z axis of each link, as rows."""
    linear_velocities: torch.Tensor
    angular_velocities: torch.Tensor


class BodyStateDecoder(nn.Module):
    """Decodes the ``body_state`` term, with which the ``body`` and ``policy`` groups begin.

    It has no parameters. It is a module because TorchScript reads constants only from attributes.
    """

    def __init__(self, robot: RobotSpec) -> None:
        super().__init__()
        layout = make_body_state_layout(robot)
        self.width, self.link_count = layout.width, robot.link_count
        self.head_index = robot.get_link_index(robot.roles.head)
        fields = (
            "root_height",
            "link_positions",
            "link_rotations",
            "link_linear_velocities",
            "link_angular_velocities",
        )
        self.column_ranges = [(columns.start, columns.stop) for columns in map(layout.get_slice, fields)]

    def forward(self, body: torch.Tensor) -> LinkStates:
        height, positions, rotations, linear, angular = [body[:, start:stop] for start, stop in self.column_ranges]
        shape = [-1, self.link_count, 3]
        positions = torch.cat([torch.zeros_like(body[:, :3]), positions], dim=1)  # The pelvis is the origin.
        x_axes, z_axes = rotations.reshape(-1, self.link_count, 2, 3).unbind(2)
        axes = torch.stack([x_axes, torch.linalg.cross(z_axes, x_axes), z_axes], dim=2)
        return LinkStates(height, positions.reshape(shape), axes, linear.reshape(shape), angular.reshape(shape))


class Odometer(nn.Module):
    """Each link gives an estimate of the pelvis's motion, and the MLP ``weigher`` computes their weights.

    The estimate from a stationary link, such as a supporting foot, is exact.
    """

    def __init__(self, robot: RobotSpec, step_time: float) -> None:
        super().__init__()
        self.decoder, self.step_time = BodyStateDecoder(robot), step_time
        self.weigher = nn.Sequential(
            nn.Linear(6 * robot.link_count, 64), nn.SiLU(), nn.Linear(64, 2 * robot.link_count)
        )

    def forward(self, previous_body: torch.Tensor, body: torch.Tensor) -> torch.Tensor:
        """Return the pose (N, 3) of the pelvis in the heading frame of the previous step."""
        old, new, half_step = self.decoder(previous_body), self.decoder(body), 0.5 * self.step_time
        linear = [old.linear_velocities, new.linear_velocities, new.linear_velocities - old.linear_velocities]
        angular = [old.angular_velocities, new.angular_velocities, new.angular_velocities - old.angular_velocities]
        magnitudes = torch.cat(linear + angular, dim=1).norm(2, dim=2)
        logits = self.weigher(0.5 * (magnitudes + 0.01).log()).reshape(-1, 2, self.decoder.link_count, 1)
        translation_weights, yaw_weights = logits.softmax(2).unbind(1)
        cross_products = new.axes[..., 0] * old.axes[..., 1] - new.axes[..., 1] * old.axes[..., 0]
        relative_yaws = (0.5 * cross_products.sum(2, keepdim=True)).clamp(-0.9, 0.9).asin()
        link_yaws = half_step * (old.angular_velocities + new.angular_velocities)[..., 2:]
        yaw = (yaw_weights * (link_yaws + relative_yaws)).sum(1)
        # The position of each link in the middle of the step, in the previous and in the current heading frame.
        old_midpoints = old.positions + half_step * old.linear_velocities
        new_midpoints = new.positions - half_step * new.linear_velocities
        translations = old_midpoints[..., :2] - rotate_2d(new_midpoints[..., :2], yaw[:, None])
        return torch.cat([(translation_weights * translations).sum(1), yaw], dim=1)


FILTER_STATE_SIZE = 12
"""The pose (3), then its flattened covariance minus the initial covariance (9). An episode therefore begins with 0."""


def compute_head_pose(links: LinkStates, head_index: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the head's planar pose (N, 3) in the heading frame, and its height minus 1 m and its tilt (N, 4)."""
    position, axes = links.positions[:, head_index], links.axes[:, head_index]
    lateral_axis = axes[:, 1]  # The yaw of the forward axis is undefined in a deep bend.
    yaw = direction_to_angle(torch.stack([lateral_axis[:, 1], -lateral_axis[:, 0]], dim=1))
    height = position[:, 2:] + links.root_height - 1.0
    return torch.cat([position[:, :2], yaw], dim=1), torch.cat([height, axes[:, :, 2]], dim=1)


def predict_measurements(head_pose: torch.Tensor, landmarks: torch.Tensor) -> torch.Tensor:
    """Return ``landmarks`` (N, 3, 2) in the frame of ``head_pose`` (N, 3). Both arguments are in the map frame."""
    wall_direction = angle_to_direction(direction_to_angle(landmarks[:, 2]) - 4 * head_pose[:, 2:])
    return torch.cat([transform_to_local(head_pose[:, None], landmarks[:, :2]), wall_direction[:, None]], dim=1)


class PoseEKF(nn.Module):
    """The filter, and the MLP ``sighter`` that regresses the measurements and their noise from an image embedding."""

    def __init__(self, embedding_size: int) -> None:
        super().__init__()
        self.sighter = nn.Sequential(nn.Linear(embedding_size, embedding_size), nn.SiLU(), nn.Linear(embedding_size, 9))
        self.initial_covariance = nn.Buffer(torch.tensor([0.03, 0.03, 0.06]).square().diag(), persistent=False)
        self.process_noise = nn.Buffer(torch.tensor([0.002, 0.002, 0.0015]).square().diag(), persistent=False)
        self.noise_inflation = 12.0
        """The scale of the measurement variances. The errors of consecutive measurements are correlated."""

    def measure_landmarks(self, image_embedding: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the landmarks (N, 3, 2) in the head's frame, and their standard deviations (N, 3)."""
        output = self.sighter(image_embedding).float().reshape(-1, 3, 3)
        return output[..., :2], nn.functional.softplus(output[..., 2]) + 0.01

    def predict(self, state: torch.Tensor, odometry: torch.Tensor) -> torch.Tensor:
        """Return ``state`` (N, 12) after the relative motion ``odometry`` (N, 3)."""
        previous_pose, covariance = self.unpack_state(state)
        pose = compose_poses(previous_pose, odometry)
        translation = pose - previous_pose
        yaw_jacobian = torch.stack([-translation[:, 1], translation[:, 0], torch.zeros_like(translation[:, 0])], dim=1)
        covariance = covariance + yaw_jacobian[:, :, None] * covariance[:, 2:]
        covariance = covariance + covariance[:, :, 2:] * yaw_jacobian[:, None] + self.process_noise
        return self.pack_state(pose, covariance)

    def correct(
        self, state: torch.Tensor, head_pose: torch.Tensor, image_embedding: torch.Tensor, landmarks: torch.Tensor
    ) -> torch.Tensor:
        """Return ``state`` after five scalar updates from one image. ``head_pose`` is in the heading frame."""
        pose, covariance = self.unpack_state(state)
        measurements, std = self.measure_landmarks(image_embedding)
        camera_pose = compose_poses(pose, head_pose)
        predictions = predict_measurements(camera_pose, landmarks)
        lever_arms = transform_to_local(torch.cat([pose[:, :2], camera_pose[:, 2:]], 1)[:, None], landmarks)
        cos, sin, zero = camera_pose[:, 2].cos(), camera_pose[:, 2].sin(), torch.zeros_like(camera_pose[:, 2])
        wall_error = direction_to_angle(measurements[:, 2]) - direction_to_angle(predictions[:, 2])
        point_errors = measurements - predictions
        innovations = [direction_to_angle(angle_to_direction(wall_error))[:, 0]]
        jacobians, stds = [torch.stack([zero, zero, zero - 4], dim=1)], [std[:, 2]]
        for point in range(2):
            innovations += [point_errors[:, point, 0], point_errors[:, point, 1]]
            jacobians += [
                torch.stack([-cos, -sin, lever_arms[:, point, 1]], dim=1),
                torch.stack([sin, -cos, -lever_arms[:, point, 0]], dim=1),
            ]
            stds += [std[:, point], std[:, point]]
        correction = torch.zeros_like(pose)
        for index, jacobian in enumerate(jacobians):
            innovation = innovations[index] - (jacobian * correction).sum(1)
            cross_covariance = (covariance * jacobian[:, None]).sum(2)
            variance = self.noise_inflation * stds[index].square() + innovation.square()  # Downweights outliers.
            gain = cross_covariance / ((cross_covariance * jacobian).sum(1) + variance)[:, None]
            correction = correction + gain * innovation[:, None]
            covariance = covariance - gain[:, :, None] * cross_covariance[:, None]
        return self.pack_state(pose + correction, covariance)

    def unpack_state(self, state: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the pose (N, 3) and the covariance (N, 3, 3) of ``state``."""
        return state[:, :3], state[:, 3:].reshape(-1, 3, 3) + self.initial_covariance

    def pack_state(self, pose: torch.Tensor, covariance: torch.Tensor) -> torch.Tensor:
        """Return the inverse of :meth:`unpack_state`."""
        return torch.cat([pose, (covariance - self.initial_covariance).flatten(1)], dim=1)


_PATCH_SIZE = 4
"""Of the half-resolution image, so that a patch has the stride of the finest feature map."""
_FEATURE_CHANNELS = (40, 112, 320)
"""Of the backbone's feature maps at strides 8, 16 and 32."""


class FrozenBackbone(nn.Module):
    """EfficientNet-B0 with fixed weights."""

    def __init__(self) -> None:
        super().__init__()
        self.parts = load_efficientnet(None).requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "FrozenBackbone":
        """Stay in evaluation mode, so that the batch norm statistics are fixed."""
        return super().train(False)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        """Return the half-resolution ``image`` (N, C, H, W), in [-1, 1], and three feature maps, as rows (N, F)."""
        maps, x = [nn.functional.avg_pool2d(image, 2).flatten(1)], 2.2 * image.expand(-1, 3, -1, -1)
        for index, stage in enumerate(self.parts):
            x = stage(x)
            if index in (3, 5, 7):  # The last stages at strides 8, 16 and 32.
                maps.append(x.flatten(1))
        return torch.cat(maps, dim=1)


class ImageEncoder(nn.Module):
    """Merges the outputs of :class:`FrozenBackbone` at stride 8, and encodes them with FiLM conditioning.

    Attributes:
        pixels: The patch embedding of the half-resolution image.
        scales: The projection of each feature map.
        places: The learned positional embedding.
        modulation: Computes the FiLM gain and bias from the context.
        reader: The convolutional head.
    """

    def __init__(self, channel_count: int, resolution: int, context_size: int, width: int, output_size: int) -> None:
        super().__init__()
        grid_size = resolution // 8
        self.map_shapes = [[channel_count, grid_size * _PATCH_SIZE]]
        """The channel count and the side length of each part of the backbone's output."""
        self.map_shapes += [[channels, grid_size // 2**level] for level, channels in enumerate(_FEATURE_CHANNELS)]
        self.map_sizes = [channels * side * side for channels, side in self.map_shapes]
        self.pixels = nn.Conv2d(channel_count, width, _PATCH_SIZE, _PATCH_SIZE)
        self.scales = nn.ModuleList(
            nn.Sequential(nn.GroupNorm(1, channels), nn.Conv2d(channels, width, 1)) for channels in _FEATURE_CHANNELS
        )
        self.places = nn.Parameter(0.1 * torch.randn(width, grid_size, grid_size))
        self.modulation = nn.Linear(context_size, 2 * width)
        self.reader = nn.Sequential(
            *(nn.SiLU(), nn.Conv2d(width, width, 1), nn.SiLU(), nn.Conv2d(width, width, 2, 2), nn.SiLU()),
            *(nn.Conv2d(width, width // 2, 1), nn.SiLU(), nn.Flatten()),
            nn.Linear(width // 8 * grid_size * grid_size, output_size),
        )

    def merge_feature_maps(self, features: torch.Tensor) -> torch.Tensor:
        """Return one feature map (N, width, H / 8, W / 8) from the backbone's ``features`` (N, F)."""
        maps = [
            flat_map.unflatten(1, (shape[0], shape[1], shape[1]))
            for flat_map, shape in zip(features.split(self.map_sizes, dim=1), self.map_shapes)  # noqa: B905 (TorchScript)
        ]
        x = self.pixels(maps[0].contiguous(memory_format=torch.channels_last))
        x = x + self.places[None].to(x.dtype).contiguous(memory_format=torch.channels_last)
        fine, medium, coarse = [
            projection(maps[level + 1]).contiguous(memory_format=torch.channels_last)
            for level, projection in enumerate(self.scales)
        ]
        medium = medium + nn.functional.interpolate(coarse, scale_factor=2.0)
        return x + fine + nn.functional.interpolate(medium, scale_factor=2.0)

    def forward(self, feature_map: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        """Return the embedding (N, output_size) of ``feature_map``, a result of :meth:`merge_feature_maps`."""
        gain, bias = self.modulation(context)[:, :, None, None].chunk(2, dim=1)
        return self.reader(feature_map * (1 + gain) + bias)


_CODE_SIZE, _HIDDEN_SIZE = 64, 256
_LANDMARK_SIZE, _PATH_SIZE = 16, 9
"""The total widths of :class:`Landmarks` and :class:`PathPrediction`."""
_HEAD_TILT_SIZE, _PATH_INPUT_SIZE, _LOOKUP_FEATURE_SIZE = 4, 31, 57
"""The widths of the geometric inputs of ``context``, ``way`` and ``recalled``."""


class Landmarks(NamedTuple):
    """Rows of the landmark table, in the map frame. Each field is (N, 2), except for the heights (N, 1)."""

    object_xy: torch.Tensor
    object_height: torch.Tensor
    object_direction: torch.Tensor
    goal_xy: torch.Tensor
    goal_height: torch.Tensor
    goal_direction: torch.Tensor
    wall_direction: torch.Tensor
    """Of four times the yaw of the walls."""
    base_xy: torch.Tensor
    base_direction: torch.Tensor


class PathPrediction(NamedTuple):
    """The path from a position, in the map frame. Each field is (N, 2), except for ``remaining_length`` (N, 1)."""

    to_waypoint: torch.Tensor
    to_far_point: torch.Tensor
    remaining_length: torch.Tensor
    base_xy: torch.Tensor
    base_direction: torch.Tensor


class MemoryState(NamedTuple):
    """Views of the recurrent state of :class:`RoomMemory`, each (N, width)."""

    filter_state: torch.Tensor
    has_started: torch.Tensor
    """0 in the first step of an episode, and 1 afterwards."""
    previous_body_state: torch.Tensor
    room_scores: torch.Tensor
    """The accumulated log-likelihood of each room."""


def _split_landmarks(rows: torch.Tensor) -> Landmarks:
    parts = rows.split([2, 1, 2, 2, 1, 2, 2, 2, 2], dim=1)
    return Landmarks(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7], parts[8])


def _split_path(rows: torch.Tensor) -> PathPrediction:
    parts = rows.split([2, 2, 1, 2, 2], dim=1)
    return PathPrediction(parts[0], parts[1], parts[2], parts[3], parts[4])


def _encode_multiscale(vectors: torch.Tensor) -> torch.Tensor:
    """Return features (N, 7 K) of ``vectors`` (N, K, 2) that resolve both metres and centimetres."""
    length = (vectors.square().sum(2, keepdim=True) + 1e-6).sqrt()
    features = [0.7 * vectors, 2 * vectors / (0.3 + length), (5 * vectors).tanh(), (length + 0.1).log()]
    return torch.cat(features, dim=2).flatten(1)


class RoomMemory(nn.Module):
    """The tables of the training rooms, and the networks that index them.

    Attributes:
        facts: The :class:`Landmarks` of each segment.
        typical: The mean of the teacher's privileged inputs in each segment.
        way_codes: A latent code of each segment, for ``way``.
        view_codes: A latent code of each room and stage, for ``context``.
        hearer: The instruction encoder, followed by the room and stage classifier ``place_heard``.
        viewer: The encoder of the pooled image features, followed by the room classifier ``room_seen``.
        eye: The image encoder for the landmark measurements, conditioned on the output of ``context``.
        locator: The pose filter, whose motion input is the output of ``odometer``.
        carrying: The classifier of ``is_carrying``.
        way: The path network.
        recalled: The projection of the looked-up features to the backbone's input.
        glimpsed: The projection of the image embedding to the backbone's input.
    """

    def __init__(
        self,
        *,
        robot: RobotSpec,
        room_count: int,
        stage_count: int,
        image_shape: Sequence[int],
        image_width: int,
        instruction_size: int,
        feature_size: int,
        estimate_size: int,
        output_size: int,
        step_time: float,
    ) -> None:
        super().__init__()
        self.room_count, self.stage_count = room_count, stage_count
        self.min_log_probability = -8.0
        """The bound on the evidence of one image or instruction, so that it cannot exclude a room."""
        room_stage_count, segment_count, hidden = room_count * stage_count, 2 * room_count * stage_count, _HIDDEN_SIZE
        self.facts = nn.Embedding(segment_count, _LANDMARK_SIZE)
        self.typical = nn.Embedding(segment_count, estimate_size)
        self.way_codes = nn.Embedding(segment_count, _CODE_SIZE)
        self.view_codes = nn.Embedding(room_stage_count, _CODE_SIZE)
        for table, std in ((self.facts, 0.01), (self.typical, 0.0), (self.way_codes, 0.2), (self.view_codes, 0.2)):
            nn.init.normal_(table.weight, std=std)
        self.hearer = nn.Sequential(nn.LayerNorm(instruction_size), nn.Linear(instruction_size, hidden), nn.SiLU())
        self.viewer = nn.Sequential(
            *(nn.AvgPool2d(image_shape[1] // 16), nn.Flatten(), nn.LayerNorm(4 * image_width)),
            *(nn.Linear(4 * image_width, hidden), nn.SiLU()),
        )
        self.place_heard, self.room_seen = nn.Linear(hidden, room_stage_count), nn.Linear(hidden, room_count)
        self.eye = ImageEncoder(image_shape[0], image_shape[1], hidden, image_width, hidden)
        self.context = nn.Sequential(
            nn.Linear(_CODE_SIZE + _HEAD_TILT_SIZE, hidden), nn.SiLU(), nn.Linear(hidden, hidden)
        )
        self.odometer, self.locator = Odometer(robot, step_time), PoseEKF(hidden)
        self.carrying = nn.Sequential(nn.Linear(feature_size, 64), nn.SiLU(), nn.Linear(64, 1))
        self.way = nn.Sequential(
            *(nn.Linear(_CODE_SIZE + _PATH_INPUT_SIZE, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU()),
            *(nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, _PATH_SIZE)),
        )
        self.recalled = nn.Linear(estimate_size + _LOOKUP_FEATURE_SIZE, output_size)
        self.glimpsed = nn.Linear(hidden, output_size)
        self.state_widths = [FILTER_STATE_SIZE, 1, self.odometer.decoder.width, room_count]
        self.state_size = sum(self.state_widths)

    def split_state(self, state: torch.Tensor) -> MemoryState:
        """Return named views of ``state`` (N, state_size)."""
        filter_state, has_started, previous_body_state, room_scores = state.split(self.state_widths, dim=1)
        return MemoryState(filter_state, has_started, previous_body_state, room_scores)

    def update_state(
        self,
        body: torch.Tensor,
        instruction: torch.Tensor,
        image_features: torch.Tensor | None,
        state: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Update ``state`` with one step's observations. ``image_features`` is None if no image is new.

        Returns:
            The new state; ``room_stage_index`` (N,); and the image's term
            in the backbone's input.
        """
        filter_state, has_started, previous_body_state, room_scores = self.split_state(state)
        filter_state = self.locator.predict(filter_state, has_started * self.odometer(previous_body_state, body))
        image_is_new = body[:, -1:]
        feature_map = None if image_features is None else self.eye.merge_feature_maps(image_features)
        stage_scores = self.classify_instruction(instruction).log_softmax(1)
        stage_scores = stage_scores.reshape(-1, self.room_count, self.stage_count)
        if feature_map is not None:
            instruction_evidence = stage_scores.logsumexp(2).clamp(min=self.min_log_probability)
            image_evidence = self.classify_image(feature_map).log_softmax(1).clamp(min=self.min_log_probability)
            room_scores = room_scores + image_is_new * (instruction_evidence + image_evidence)
        room = room_scores.argmax(1, keepdim=True)
        room_stage_index = (room * self.stage_count + stage_scores.argmax(2).gather(1, room))[:, 0]
        image_term = torch.zeros_like(image_is_new)
        if feature_map is not None:
            head_pose, head_tilt = self.compute_head_pose(body)
            image_embedding = self.encode_image(feature_map, room_stage_index, head_tilt)
            table = _split_landmarks(self.facts(2 * room_stage_index))
            landmarks = torch.stack([table.object_xy, table.goal_xy, table.wall_direction], dim=1)
            corrected = self.locator.correct(filter_state, head_pose, image_embedding, landmarks)
            filter_state = torch.where(image_is_new > 0, corrected, filter_state)
            image_term = image_is_new * self.glimpsed(image_embedding)
        body_state = body[:, : self.odometer.decoder.width]
        state = torch.cat([filter_state, torch.ones_like(has_started), body_state, room_scores], dim=1)
        return state, room_stage_index, image_term

    def classify_instruction(self, instruction: torch.Tensor) -> torch.Tensor:
        """Return the logits (N, R S) of ``room_stage_index``."""
        return self.place_heard(self.hearer(instruction))

    def classify_image(self, feature_map: torch.Tensor) -> torch.Tensor:
        """Return the logits (N, R) of the room."""
        return self.room_seen(self.viewer(feature_map))

    def compute_head_pose(self, body: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the head's planar pose (N, 3), and its height and tilt (N, 4), from the ``body`` observation."""
        return compute_head_pose(self.odometer.decoder(body), self.odometer.decoder.head_index)

    def encode_image(
        self, feature_map: torch.Tensor, room_stage_index: torch.Tensor, head_tilt: torch.Tensor
    ) -> torch.Tensor:
        """Return the image embedding from which the landmarks are measured.

        Its only proprioceptive input is ``head_tilt``. With the arms as an input, a reach towards the estimated
        position would be mistaken for a measurement of it.
        """
        context = self.context(torch.cat([self.view_codes(room_stage_index), 3 * head_tilt], dim=1))
        return self.eye(feature_map, context) + context

    def predict_segment_index(self, room_stage_index: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """Return ``2 * room_stage_index + is_carrying`` (N,), with ``is_carrying`` classified from ``features``."""
        return 2 * room_stage_index + (self.carrying(features)[:, 0] > 0).long()

    def predict_path(self, segment_index: torch.Tensor, position: torch.Tensor) -> torch.Tensor:
        """Return the concatenated :class:`PathPrediction` from ``position`` (N, 2): a straight line plus a residual."""
        table = _split_landmarks(self.facts(segment_index).detach())
        offsets = torch.stack([table.base_xy, table.object_xy, table.goal_xy], dim=1) - position[:, None]
        angles = torch.cat([2 * position, 4 * position], dim=1)
        features = [_encode_multiscale(offsets), table.base_direction, angles.sin(), angles.cos()]
        residual = self.way(torch.cat([self.way_codes(segment_index)] + features, dim=1))
        to_base, distance = offsets[:, 0], offsets[:, 0].norm(2, dim=1, keepdim=True)
        to_waypoint, to_far_point = to_base * 0.55 / distance.clamp(min=0.55), to_base * 1.2 / distance.clamp(min=1.2)
        straight_path = torch.cat([to_waypoint, to_far_point, distance, table.base_xy, table.base_direction], dim=1)
        return straight_path + 0.5 * residual.float()

    def look_up_segment(
        self, segment_index: torch.Tensor, pose: torch.Tensor, root_height: torch.Tensor
    ) -> torch.Tensor:
        """Return the segment's term in the backbone's input, for a pelvis at ``pose`` and ``root_height``."""
        table, inverse_yaw = _split_landmarks(self.facts(segment_index).detach()), -pose[:, 2:]
        path = _split_path(self.predict_path(segment_index, pose[:, :2]).detach())
        points = transform_to_local(pose[:, None], torch.stack([table.object_xy, table.goal_xy, path.base_xy], dim=1))
        path_vectors = rotate_2d(torch.stack([path.to_waypoint, path.to_far_point], dim=1), inverse_yaw[:, None])
        vectors = torch.cat([points, path_vectors], dim=1)
        directions = torch.stack([table.object_direction, table.goal_direction, path.base_direction], dim=1)
        yaws = direction_to_angle(directions)[..., 0] + inverse_yaw
        object_yaw, base_yaw_error = yaws[:, :1], direction_to_angle(angle_to_direction(yaws[:, 2:]))
        to_base, to_waypoint, remaining = points[:, 2], vectors[:, 3], path.remaining_length
        bearing = direction_to_angle(to_waypoint) * (2.5 * to_waypoint.norm(2, dim=1, keepdim=True)).clamp(max=1.0)
        near_weight = (1.5 - remaining).clamp(0.0, 1.0)
        features = [
            *(_encode_multiscale(vectors), yaws.cos(), yaws.sin(), angle_to_direction(4 * object_yaw)),
            self.typical(segment_index).detach(),
            *(3 * (table.object_height - root_height), 3 * (table.goal_height - root_height)),
            (segment_index % 2)[:, None].float(),
            *(
                bearing,
                2 * bearing.clamp(-0.8, 0.8),
                bearing.abs(),
                remaining.clamp(max=2.5),
                4 * remaining.clamp(max=0.6),
            ),
            *(2 * near_weight, near_weight * base_yaw_error, 4 * near_weight * base_yaw_error.clamp(-0.4, 0.4)),
            *(3 * near_weight * to_base.clamp(-0.5, 0.5), 2 * near_weight * base_yaw_error.cos()),
        ]
        return self.recalled(torch.cat(features, dim=1))


_INSTRUCTION_KEY_SIZE = 16
"""The number of elements of the instruction's embedding that the memory stores, to detect a new instruction."""


class ResidualBlock(nn.Module):
    """A residual block that is initialized to the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        output_layer = nn.Linear(width, width)
        nn.init.zeros_(output_layer.weight)
        nn.init.zeros_(output_layer.bias)
        self.branch = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), output_layer)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.branch(x)


class StudentNetwork(nn.Module):
    """The stateless network. It splits the teacher's latent into the observed and the estimated columns.

    Its ``memory`` is the estimate, the key of the instruction, and the state of the room memory, concatenated.

    Attributes:
        mean: The mean of the teacher's latent, whose standard deviation is ``spread``.
        origin: The offset of the action, whose scale is ``unit``.
        frozen: The image backbone.
        senses: The projection of the result of :meth:`build_features`.
        atlas: The room memory. If it is None, ``words`` encodes the instruction and ``reader`` the image.
        trunk: The backbone.
        corrector: Computes the innovation and the gate that update the estimate.
        motor: The action head. ``bypass`` adds the backbone's output to its last hidden layer, before ``finish``.
    """

    def __init__(
        self,
        *,
        image_shape: Sequence[int],
        instruction_size: int,
        teacher_dims: Sequence[int],
        layout: Mapping[str, Any],
        width: int,
        image_width: int,
        rooms: Sequence[str] = (),
        stages: int = 0,
        robot: RobotSpec = HUMANOID,
    ) -> None:
        """Build the network. A checkpoint stores the arguments, except ``robot``, as ``student_cfg``.

        Args:
            image_shape: The channel count, height and width of an image.
            instruction_size: The width of an instruction's embedding.
            teacher_dims: The layer widths of the teacher's MLP, from its latent to its action.
            layout: The columns of the teacher's latent that the student observes, and those that are vectors.
            width: Of the backbone.
            image_width: The channel count of the image encoder.
            rooms: The keys of the rooms to memorize. If there are none, the network has no room memory.
            stages: The number of stages in each of ``rooms``.
            robot: The robot whose ``body_state`` the room memory decodes.
        """
        super().__init__()
        latent_size, head_width, action_size = teacher_dims[0], teacher_dims[-2], teacher_dims[-1]
        observed = list(layout["body"])
        estimated = [column for column in range(latent_size) if column not in observed]
        self.estimate_size, self.key_size = len(estimated), _INSTRUCTION_KEY_SIZE
        self.room_state_offset = self.memory_size = self.estimate_size + self.key_size
        self.step_time = float(layout["step_time"])
        self.body_columns = nn.Buffer(torch.tensor(observed))
        self.estimated_columns = nn.Buffer(torch.tensor(estimated))
        self.order = nn.Buffer(torch.tensor(observed + estimated).argsort())
        self.speed_columns = nn.Buffer(torch.tensor([observed.index(column) for column in layout["speed"]]))
        x_columns = [estimated.index(column) for column in (*layout["points"], *layout["directions"])]
        self.x_columns = nn.Buffer(torch.tensor(x_columns))
        self.is_point = nn.Buffer((torch.arange(len(x_columns)) < len(layout["points"])).float())
        self.mean, self.spread = nn.Buffer(torch.zeros(latent_size)), nn.Buffer(torch.ones(latent_size))
        self.origin, self.unit = nn.Buffer(torch.zeros(action_size)), nn.Buffer(torch.ones(action_size))

        self.frozen = FrozenBackbone()
        self.atlas = self.words = self.reader = None
        if not rooms:  # Before ``senses``: a stored optimizer state identifies the parameters by their order.
            self.words = nn.Sequential(
                nn.LayerNorm(instruction_size), nn.Linear(instruction_size, width), ResidualBlock(width)
            )
        self.senses = nn.Linear(latent_size + 2, width)
        if rooms:
            self.atlas = RoomMemory(
                robot=robot,
                room_count=len(rooms),
                stage_count=stages,
                image_shape=image_shape,
                image_width=image_width,
                instruction_size=instruction_size,
                feature_size=self.senses.in_features,
                estimate_size=self.estimate_size,
                output_size=width,
                step_time=self.step_time,
            )
            self.memory_size += self.atlas.state_size
        else:
            self.reader = ImageEncoder(image_shape[0], image_shape[1], width, image_width, width)
        self.trunk = nn.Sequential(ResidualBlock(width), ResidualBlock(width), nn.LayerNorm(width))
        self.corrector = nn.Linear(width, 2 * self.estimate_size)
        self.motor = MLP(teacher_dims)
        self.bypass = nn.Linear(width, head_width)
        nn.init.zeros_(self.bypass.weight)
        nn.init.zeros_(self.bypass.bias)
        self.finish = nn.Sequential(ResidualBlock(head_width), ResidualBlock(head_width))

    def propagate_estimate(self, body: torch.Tensor, instruction: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        """Return the prior (N, E + 1): the previous estimate in the current heading frame, and a validity flag.

        The whole row is 0 if the instruction has changed.
        """
        mean, std = self.mean[self.estimated_columns], self.spread[self.estimated_columns]
        estimate, motion = memory[:, : self.estimate_size] * std + mean, self.step_time * body[:, self.speed_columns]
        vectors = torch.stack([estimate[:, self.x_columns], estimate[:, self.x_columns + 1]], dim=2)
        vectors = rotate_2d(vectors, -motion[:, None, 2:]) - self.is_point[:, None] * motion[:, None, :2]
        estimate[:, self.x_columns] = vectors[..., 0]
        estimate[:, self.x_columns + 1] = vectors[..., 1]
        key = memory[:, self.estimate_size : self.room_state_offset]
        is_valid = (key - instruction[:, : self.key_size]).abs().sum(1, keepdim=True) < 1e-3
        return torch.cat([((estimate - mean) / std).clamp(-5.0, 5.0), torch.ones_like(motion[:, :1])], dim=1) * is_valid

    def build_features(self, body: torch.Tensor, prior: torch.Tensor) -> torch.Tensor:
        """Return the normalized proprioception, the ``image_is_new`` flag and ``prior``, concatenated."""
        normalized = ((body[:, :-1] - self.mean[self.body_columns]) / self.spread[self.body_columns]).clamp(-5.0, 5.0)
        return torch.cat([normalized, body[:, -1:], prior], dim=1)

    def embed_inputs(
        self, features: torch.Tensor, instruction: torch.Tensor, image_features: torch.Tensor | None
    ) -> torch.Tensor:
        """Return the backbone's input without the room memory's terms. Only new images contribute to it."""
        embedding = self.senses(features)
        if self.words is not None and self.reader is not None:
            embedding = embedding + self.words(instruction)
            if image_features is not None:
                image_is_new = features[:, -2 - self.estimate_size, None]
                feature_map = self.reader.merge_feature_maps(image_features)
                embedding = embedding + image_is_new * self.reader(feature_map, embedding)
        return embedding

    def compute_action(self, features: torch.Tensor, embedding: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the action (N, J) and the new estimate (N, E), from the backbone's input ``embedding``."""
        proprioception, prior = features[:, : -2 - self.estimate_size], features[:, -1 - self.estimate_size :]
        backbone_output = self.trunk(embedding)
        innovation, gate = self.corrector(backbone_output).float().chunk(2, dim=1)
        estimate = innovation + prior[:, -1:] * gate.sigmoid() * prior[:, :-1]
        hidden = torch.cat([proprioception, estimate], dim=1)[:, self.order]
        for layer in self.motor.hidden:
            hidden = self.motor.activation(layer(hidden))
        output = self.motor.head(self.finish(hidden + self.bypass(backbone_output))).float()
        return self.origin + self.unit * output, estimate

    def forward(
        self,
        body: torch.Tensor,
        image_features: torch.Tensor | None,
        instruction: torch.Tensor,
        memory: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the action and the next memory."""
        features = self.build_features(body, self.propagate_estimate(body, instruction, memory))
        embedding, room_state = (
            self.embed_inputs(features, instruction, image_features),
            memory[:, self.room_state_offset :],
        )
        if self.atlas is not None:
            room_state, room_stage_index, image_term = self.atlas.update_state(
                body, instruction, image_features, room_state
            )
            segment_index, pose = self.atlas.predict_segment_index(room_stage_index, features), room_state[:, :3]
            embedding = embedding + image_term + self.atlas.look_up_segment(segment_index, pose, body[:, :1])
        action, estimate = self.compute_action(features, embedding)
        return action, torch.cat([estimate, instruction[:, : self.key_size], room_state], dim=1)


class AtlasStudent(nn.Module):
    """A deterministic policy that stores the memory of each environment. ``cfg`` is for :class:`StudentNetwork`."""

    is_recurrent = True

    def __init__(self, **cfg: Any) -> None:
        super().__init__()
        self.cfg, self.network = cfg, StudentNetwork(**cfg)
        self.description: dict[str, Any] = {}
        self.memory: torch.Tensor | None = None

    def get_memory(self, obs: Any) -> torch.Tensor:
        """Return the memory of the environments in ``obs``. It is 0 before their first step."""
        return obs["body"].new_zeros(len(obs["body"]), self.network.memory_size) if self.memory is None else self.memory

    @torch.no_grad()
    def forward(self, obs: Any) -> torch.Tensor:
        image_features = self.network.frozen(obs["image"]) if obs["body"][:, -1].any() else None
        action, self.memory = self.network(
            obs["body"], image_features, pool_tokens(obs["instruction"]), self.get_memory(obs)
        )
        return action

    def warn_about_unknown_rooms(self, room_keys: Sequence[str]) -> None:
        """Print a message if the student has a room memory that lacks any of ``room_keys``."""
        if unknown_count := len(set(room_keys) - set(self.cfg.get("rooms", room_keys))):
            print(
                f"[WARNING]: The student has not trained in {unknown_count} of these rooms, and will fail in them. It "
                "memorized its training rooms with their number of objects: for student_rgb, `train` with 2 objects."
            )

    def reset(self, dones: torch.Tensor | None = None) -> None:
        """Clear the memory of the environments where ``dones`` is nonzero, or of all if it is None."""
        self.memory = None if dones is None or self.memory is None else self.memory * (dones == 0)[:, None]

    @property
    def output_std(self) -> torch.Tensor:
        return torch.zeros_like(self.network.unit)

    def as_jit(self) -> nn.Module:
        """Return the module for rsl_rl's TorchScript export."""
        return ExportedStudent(self)

    def as_onnx(self, verbose: bool = False) -> nn.Module:
        """Return the module for rsl_rl's ONNX export."""
        return OnnxStudent(self)


class ExportedStudent(nn.Module):
    """Maps tensors to clipped actions and the next memory. ``memory`` is 0 at the start of an episode."""

    def __init__(self, student: AtlasStudent) -> None:
        super().__init__()
        self.network = copy.deepcopy(student.network).cpu().eval()
        self.description = json.dumps(student.description)

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        action, memory = self.network(body, self.network.frozen(image), instruction, memory)
        return action.clamp(-1.0, 1.0), memory


class OnnxStudent(nn.Module):
    """An :class:`ExportedStudent` with the UTF-8 bytes of its JSON description as a third output."""

    input_names = [*STUDENT_GROUPS, "memory"]
    output_names = ["actions", "next_memory", "description"]

    def __init__(self, student: AtlasStudent) -> None:
        super().__init__()
        self.student, cfg = ExportedStudent(student), student.cfg
        self.description_bytes = nn.Buffer(torch.tensor(list(self.student.description.encode()), dtype=torch.uint8))
        body_size = len(cfg["layout"]["body"]) + 1
        self.input_shapes = [[body_size], cfg["image_shape"], [cfg["instruction_size"]], [student.network.memory_size]]

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return *self.student(*inputs), self.description_bytes.clone()

    def get_dummy_inputs(self) -> tuple[torch.Tensor, ...]:
        return create_example_inputs(self.input_shapes)


def load_atlas_student(saved: Mapping[str, Any]) -> AtlasStudent:
    """Return the student of a checkpoint in format 1 or 2, in evaluation mode."""
    student = AtlasStudent(**saved["student_cfg"])
    student.load_state_dict(migrations.migrate_student_weights(saved))
    student.description = saved["description"]
    return student.eval()
