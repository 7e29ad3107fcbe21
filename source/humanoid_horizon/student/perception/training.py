"""Supervised training of perception on synthetic views."""

import functools
from collections.abc import Callable, Sequence

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader

from humanoid_horizon.learning.replay_buffer import ReplayBuffer
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.geometry import gather_rows
from humanoid_horizon.student.optimization import Reporter, train_for_duration
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.depth_estimator import select_depth
from humanoid_horizon.student.perception.detections import MAX_DETECTIONS, cluster_votes
from humanoid_horizon.student.perception.detector import (
    BACKGROUND,
    UNKNOWN_ITEM,
    VOTE_GRID_SIZE,
    WALL,
    Votes,
    encode_shape,
)
from humanoid_horizon.student.perception.pipeline import Perception
from humanoid_horizon.student.perception.refiner import BoxMeasurements, RefinedBoxes, assign_points, measure_boxes
from humanoid_horizon.student.perception.synthetic_views import (
    BOX_LABEL_SIZES,
    MAX_INSTANCES,
    VIEWS_PER_ROOM,
    SyntheticViews,
)
from humanoid_horizon.student.perception.top_down import TopDownView, project_depth
from humanoid_horizon.utils.se2 import angle_to_direction, rotate_2d, transform_to_local

NOISY_FRACTION = 0.3
"""The fraction of images that get sensor noise, of a random strength."""


def _sample_noise_strength(images: torch.Tensor) -> torch.Tensor:
    strength, selector = torch.rand(2, len(images), 1, 1, 1, device=images.device)
    return strength * (selector < NOISY_FRACTION)


def add_depth_noise(depth: torch.Tensor) -> torch.Tensor:
    """Return ``depth`` with a relative error of up to 1%, and up to 1% of the pixels missing."""
    strength = _sample_noise_strength(depth)
    noisy = (depth * (1 + 0.01 * strength * torch.randn_like(depth))).clamp(camera.MIN_DEPTH, camera.MAX_DEPTH)
    return noisy.masked_fill(torch.rand_like(depth) < 0.01 * strength**3, camera.MAX_DEPTH)


def add_color_noise(rgba: torch.Tensor) -> torch.Tensor:
    """Return images (N, 3, H, W) in [-1, 1] from bytes (N, H, W, 4), with varied exposure, white balance and noise."""
    colors = rgba[..., :3].permute(0, 3, 1, 2) / 255
    strength = _sample_noise_strength(colors)
    log_gain = strength * (0.2 * torch.randn_like(strength) + 0.06 * torch.randn_like(colors[:, :, :1, :1]))
    return 2 * (colors * log_gain.exp() + 0.015 * strength**2 * torch.randn_like(colors[:, :1])).clamp(0, 1) - 1


def label_votes(votes: Votes, view: TopDownView, instances: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """Return the row of ``boxes`` for each vote, in the grid frame, with a weight that does not favor large items.

    A cell belongs to the instance of which it holds the largest fraction, so a small object outranks its table.
    """
    x, y = (view.pixel_cells / 2).long().unbind(1)
    counts = view.is_obstacle.new_zeros(len(boxes), VOTE_GRID_SIZE**2 * MAX_INSTANCES)
    counts.scatter_add_(1, (x * VOTE_GRID_SIZE + y) * MAX_INSTANCES + instances.flatten(1), view.is_obstacle[:, 0])
    counts = gather_rows(counts.unflatten(1, (-1, MAX_INSTANCES)), votes.cells)
    priority = (boxes[:, None, :, -1] + 0.3) / counts.sum(1, keepdim=True).clamp(min=20).sqrt()
    owners, is_occupied = (counts * priority).argmax(2), (votes.anchor[..., 2] > 0).float()
    vote_counts = torch.zeros_like(boxes[..., 0]).scatter_add(1, owners, is_occupied).gather(1, owners)
    classes, center, half_extents, yaw, weight = gather_rows(boxes, owners).split(BOX_LABEL_SIZES, dim=2)
    center, yaw = rotate_2d(center, -view.yaw[:, None]), yaw - view.yaw[:, None]
    normal = functional.pad(angle_to_direction(yaw - torch.pi / 2), (0, 1))
    wall_distance = ((votes.anchor - center) * normal).sum(2, keepdim=True) - half_extents[..., 1:2]
    center = torch.where(
        classes == WALL, votes.anchor * center.new_tensor([1, 1, 0.5]) - wall_distance * normal, center
    )
    weight = (
        torch.where(classes == BACKGROUND, 0.5, weight) * (is_occupied / vote_counts.clamp(min=4).sqrt())[..., None]
    )
    return torch.cat([classes, center, half_extents, yaw, weight], dim=2)


def compute_detection_loss(votes: Votes, labels: torch.Tensor) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    """Return the loss and the metrics of ``votes``.

    The expected errors are fitted to detached residuals: a joint likelihood would favor the easiest cells.
    """
    classes, center, half_extents, yaw, weight = (column.squeeze(2) for column in labels.split(BOX_LABEL_SIZES, dim=2))
    is_item, has_box = classes > WALL, classes != BACKGROUND
    center_errors, shape_residual = (votes.center - center).abs(), votes.shape - encode_shape(half_extents, yaw)
    size_error, yaw_error = is_item * shape_residual[..., :4].abs().sum(2), shape_residual[..., 4:6].norm(dim=2)
    errors = torch.cat([center_errors, size_error[..., None] / 4, yaw_error[..., None]], dim=2)
    # The logarithm is linear in small errors, and limits the influence of items of which little is visible.
    box_loss = 0.8 * (1 + center_errors.sum(2) / 0.1).log() + 0.6 * (1 + size_error / 0.1).log() + 0.6 * yaw_error
    box_loss = box_loss + 0.4 * shape_residual[..., 6:].square().sum(2)
    box_loss = box_loss + 0.05 * (errors.detach() / votes.errors + votes.errors.log()).sum(2)
    class_loss = functional.cross_entropy(votes.class_logits.flatten(0, 1), classes.flatten().long(), reduction="none")
    loss = (weight * (class_loss.view_as(weight) + has_box * box_loss)).sum() / weight.sum()

    with torch.no_grad():
        is_small, is_near = half_extents[..., :2].amax(2) < 0.3, center[..., :2].norm(dim=2) < 1.5
        values = {
            "accuracy": votes.class_logits.argmax(2) == classes,
            "center_error": center_errors.norm(dim=2),
            "yaw_error": yaw_error / 4,
        }
        metrics: dict[str, torch.Tensor] = {}
        for name, selection in (
            ("near_small", is_small & is_near),
            ("far_small", is_small & ~is_near),
            ("large", ~is_small),
        ):
            selected = weight * is_item * selection
            metrics |= {f"{name}_{key}": (selected * value).sum() / selected.sum() for key, value in values.items()}
    return loss, metrics


def compute_depth_loss(
    log_depths: torch.Tensor, first_logit: torch.Tensor, batch: dict[str, torch.Tensor]
) -> torch.Tensor:
    """Return the expected error of the log depth over both layers. Small objects weigh the most."""
    errors = (log_depths - batch["depth"].float().clamp(camera.MIN_DEPTH, camera.MAX_DEPTH).log()).abs()
    weights = (
        batch["boxes"][..., -1].gather(1, batch["instances"].flatten(1).long()).view_as(first_logit).square() + 0.3
    )
    expected_error = errors[:, 1:].lerp(errors[:, :1], first_logit.sigmoid())
    return (weights * expected_error).sum() / weights.sum()


def label_detections(
    measured: BoxMeasurements, view: TopDownView, owners: torch.Tensor, batch: dict[str, torch.Tensor]
) -> torch.Tensor:
    """Return, in each detection's box frame, the row of ``boxes`` of the instance that it best accounts for."""
    boxes, instances = batch["boxes"], batch["instances"].flatten(1)
    counts = boxes.new_zeros(len(boxes), (MAX_DETECTIONS + 1) * MAX_INSTANCES)
    counts = counts.scatter_add(1, owners[:, 0] * MAX_INSTANCES + instances, view.is_obstacle[:, 0]).unflatten(
        1, (-1, MAX_INSTANCES)
    )
    best = (counts[:, :-1] / counts.sum(1, keepdim=True).clamp(min=1).sqrt()).argmax(2)
    classes, center, half_extents, yaw, weight = gather_rows(boxes, best).split(BOX_LABEL_SIZES, dim=2)
    center = transform_to_local(measured.pose, rotate_2d(center, -view.yaw[:, None]))
    return torch.cat([classes, center, half_extents, yaw - view.yaw[:, None] - measured.pose[..., 2:], weight], dim=2)


def compute_refinement_loss(
    refined: RefinedBoxes, labels: torch.Tensor
) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    """Return the loss and the metrics of ``refined``. The errors in the metrics are medians."""
    classes, center, half_extents, yaw, weight = (column.squeeze(1) for column in labels.split(BOX_LABEL_SIZES, dim=1))
    is_item, shape = classes > WALL, encode_shape(half_extents, yaw)
    half_extents = torch.stack([shape[:, 0] + shape[:, 2], shape[:, 0] - shape[:, 2], shape[:, 1]], dim=1)
    high, low = refined.faces[:, [0, 1, 4]] - center - half_extents, refined.faces[:, [2, 3, 5]] + center - half_extents
    harmonic_errors = refined.harmonics - shape[:, 4:]
    yaw_error, center_errors = harmonic_errors[:, :2].norm(dim=1, keepdim=True), (high - low).abs() / 2
    size_error, side_errors = (
        (high + low).abs().mean(1, keepdim=True) / 2,
        torch.cat([high[:, :2], low[:, :2]], 1).abs(),
    )
    errors = torch.cat([center_errors, size_error, yaw_error, side_errors], dim=1)
    expected_errors = torch.cat([refined.errors, refined.side_errors], dim=1)
    losses = 0.5 * (1 + torch.cat([high, low], dim=1).abs() / 0.02).log().sum(1) + 0.5 * yaw_error[:, 0]
    losses = (
        losses
        + 0.6 * harmonic_errors[:, 2:].square().sum(1)
        + 0.15 * (errors.detach() / expected_errors + expected_errors.log()).sum(1)
    )
    class_indices = (classes - UNKNOWN_ITEM).long().relu()
    losses = losses + 1.5 * functional.cross_entropy(refined.class_logits, class_indices, reduction="none")
    loss = (losses * is_item * weight.sqrt()).mean() + functional.binary_cross_entropy_with_logits(
        refined.item_logit[:, 0], is_item.float()
    )
    with torch.no_grad():
        metrics = {}
        for name, selection in (("object", is_item & (weight > 1)), ("furniture", is_item & (weight <= 1))):
            metrics[f"{name}_accuracy"] = (
                selection & (refined.class_logits.argmax(1) == class_indices)
            ).sum() / selection.sum()
            metrics[f"{name}_center_error"] = center_errors.norm(dim=1).where(selection, torch.nan).nanmedian()
            metrics[f"{name}_yaw_error"] = yaw_error[:, 0].where(selection, torch.nan).nanmedian() / 4
    return loss, metrics


class PerceptionTrainer:
    """Trains the stages of a :class:`Perception` on its device. A stage returns the number of views rendered."""

    def __init__(self, perception: Perception, categories: Sequence[Category], worker_count: int) -> None:
        """``worker_count`` is the number of rendering processes. With 0, the calling process renders."""
        self.perception, self.device = perception, perception.rays.device
        self.is_on_gpu, dataset = (
            self.device.type == "cuda",
            SyntheticViews(categories, perception.depth_estimator is None),
        )
        self.rooms = iter(DataLoader(dataset, None, num_workers=worker_count, pin_memory=self.is_on_gpu))

    def train_stages(self, duration_s: float, report: Callable[[str, int, dict[str, float]], None]) -> None:
        """Divide ``duration_s`` among the stages, and train each on the outputs of the one before."""
        stages = {"detector": (self.train_detector, 2), "refiner": (self.train_refiner, 1)}
        if self.perception.depth_estimator is not None:
            stages = {"depth estimator": (self.train_depth_estimator, 3)} | stages
        total_weight = sum(weight for _, weight in stages.values())
        for name, (train_stage, weight) in stages.items():
            train_stage(duration_s * weight / total_weight, functools.partial(report, name))

    def train_depth_estimator(self, duration_s: float, report: Reporter, learning_rate: float = 3e-3) -> int:
        """Train the RGB student's depth estimator."""
        estimator = self.perception.depth_estimator
        assert estimator is not None

        def compute_loss(batch: dict[str, torch.Tensor]) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
            log_depths, first_logit = estimator(add_color_noise(batch["rgb"]), batch["attitude"])
            error = compute_depth_loss(log_depths, first_logit, batch)
            return 10 * error, {"relative_error": error}

        return self._train_on_views(estimator, compute_loss, duration_s, report, learning_rate)

    def train_detector(self, duration_s: float, report: Reporter, learning_rate: float = 3e-3) -> int:
        """Train the detector on the measured or the estimated depth."""

        def compute_loss(batch: dict[str, torch.Tensor]) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
            view = self._project_batch(batch)
            votes = self.perception.detector(view)
            return compute_detection_loss(votes, label_votes(votes, view, batch["instances"], batch["boxes"]))

        return self._train_on_views(self.perception.detector, compute_loss, duration_s, report, learning_rate)

    def train_refiner(self, duration_s: float, report: Reporter, learning_rate: float = 3e-3) -> int:
        """Train the refiner on the fixed detector's outputs, which a replay buffer keeps for several batches."""
        replay, view_count, step_count = ReplayBuffer(400_000), 0, 0

        def compute_loss() -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
            nonlocal view_count, step_count
            step_count += 1
            while not len(replay) or view_count < step_count * (VIEWS_PER_ROOM if self.is_on_gpu else 8):
                room, view_count = self._render_room(), view_count + VIEWS_PER_ROOM
                for start in range(0, VIEWS_PER_ROOM, size := VIEWS_PER_ROOM if self.is_on_gpu else 8):
                    self._add_detections(replay, {name: value[start : start + size] for name, value in room.items()})
            batch = replay.sample(2048 if self.is_on_gpu else 384)
            labels = batch.pop("labels")
            return compute_refinement_loss(self.perception.refiner(BoxMeasurements(**batch)), labels)

        train_for_duration(self.perception.refiner, compute_loss, duration_s, learning_rate, report)
        return view_count

    def _render_room(self) -> dict[str, torch.Tensor]:
        return {name: value.to(self.device, non_blocking=True) for name, value in next(self.rooms).items()}

    @torch.no_grad()
    def _project_batch(self, batch: dict[str, torch.Tensor]) -> TopDownView:
        if (estimator := self.perception.depth_estimator) is None:
            depth = add_depth_noise(batch["depth"].float())
        else:
            depth = select_depth(*estimator(add_color_noise(batch["rgb"]), batch["attitude"]))
        return project_depth(depth, batch["attitude"], self.perception.rays)

    @torch.no_grad()
    def _add_detections(self, replay: ReplayBuffer, batch: dict[str, torch.Tensor]) -> None:
        view = self._project_batch(batch)
        votes = self.perception.detector(view)
        clusters = cluster_votes(votes)
        owners = assign_points(clusters, votes, view)
        measured = measure_boxes(clusters, view, owners, batch["attitude"][:, :1])
        rows = measured._asdict() | {"labels": label_detections(measured, view, owners, batch)}
        replay.add({name: value[clusters.evidence[..., 0] > 0] for name, value in rows.items()})

    def _train_on_views(
        self, model: nn.Module, compute_loss: Callable, duration_s: float, report: Reporter, learning_rate: float
    ) -> int:
        # A GPU outpaces the renderer, so it uses each view in more batches, each time with new sensor noise.
        batch_size, capacity, uses_per_view = (384, 100_000, 5) if self.is_on_gpu else (16, 8_000, 2)
        replay, sample_count, view_count = ReplayBuffer(capacity), 0, 0

        def compute_batch_loss() -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
            nonlocal sample_count, view_count
            sample_count += batch_size
            while view_count < min(sample_count * 4, 4_000) + sample_count / uses_per_view:
                replay.add(self._render_room())
                view_count += VIEWS_PER_ROOM
            return compute_loss(replay.sample(batch_size))

        train_for_duration(model, compute_batch_loss, duration_s, learning_rate, report)
        return view_count
