"""The whole of perception: depth, the top-down view, the detector and the refiner."""

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.depth_estimator import DepthEstimator, select_depth
from humanoid_horizon.student.perception.detections import Items, cluster_votes, extract_walls
from humanoid_horizon.student.perception.detector import Detector
from humanoid_horizon.student.perception.refiner import Refiner, assign_points, convert_to_items, measure_boxes
from humanoid_horizon.student.perception.top_down import project_depth
from humanoid_horizon.utils.se2 import compose_poses

RANGE_BLOCK_SIZE = 8


class Perception(nn.Module):
    """Detects items and walls in a depth image or, through a learned depth, in an RGB image."""

    def __init__(self, category_count: int, uses_depth: bool, width: int) -> None:
        super().__init__()
        self.rays = nn.Buffer(camera.make_rays(), persistent=False)
        self.depth_estimator = None if uses_depth else DepthEstimator(width)
        self.detector, self.refiner = Detector(category_count, width), Refiner(category_count)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(
        self, camera_pose: torch.Tensor, attitude: torch.Tensor, image: torch.Tensor
    ) -> tuple[Items, torch.Tensor, torch.Tensor]:
        """Return the items, the walls, and the nearest range in each block of ``RANGE_BLOCK_SIZE`` pixels.

        The results are in the frame in which the camera's level frame has the planar pose ``camera_pose``.
        """
        image = image[:, :, camera.CROPPED_ROWS :]
        depth = (
            camera.decode_depth(image)
            if self.depth_estimator is None
            else select_depth(*self.depth_estimator(image, attitude))
        )
        view = project_depth(depth, attitude, self.rays)
        votes, grid_pose = self.detector(view), camera_pose + functional.pad(view.yaw, (2, 0))
        clusters = cluster_votes(votes)
        measured = measure_boxes(clusters, view, assign_points(clusters, votes, view), attitude[:, :1])
        items = convert_to_items(
            self.refiner(measured), compose_poses(grid_pose[:, None], measured.pose), clusters.evidence > 0
        )
        nearest_range = -functional.max_pool2d(-depth * self.rays.norm(dim=0), RANGE_BLOCK_SIZE).flatten(1)
        return items, extract_walls(votes, grid_pose), nearest_range
