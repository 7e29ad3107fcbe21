"""Depth from one RGB image, for the RGB student. The camera's known height and pitch fix the scale."""

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.layers import AttentionBlock, make_convolution
from humanoid_horizon.student.perception import camera


class DepthEstimator(nn.Module):
    """A U-Net that predicts each pixel's depth as a fraction of the depth of the floor along its ray."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rays = nn.Buffer(camera.make_rays(), persistent=False)
        self.stem = nn.Sequential(nn.Conv2d(8, width, 4, 4, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True))
        self.fine = make_convolution(width, width)
        self.middle = nn.Sequential(make_convolution(width, 2 * width, 2), make_convolution(2 * width, 2 * width))
        self.coarse = make_convolution(2 * width, 3 * width, 2)
        self.position_embedding = nn.Parameter(0.2 * torch.randn(self.rays[0].numel() // 16**2, 3 * width))
        self.attention = nn.Sequential(AttentionBlock(3 * width), AttentionBlock(3 * width), nn.LayerNorm(3 * width))
        self.up_coarse, self.merge_middle = (
            nn.ConvTranspose2d(3 * width, 2 * width, 2, 2),
            make_convolution(2 * width, 2 * width),
        )
        self.up_middle, self.merge_fine = nn.ConvTranspose2d(2 * width, width, 2, 2), make_convolution(width, width)
        # Each 4 x 4 patch has two depth layers and a choice between them for each pixel, which keeps edges sharp.
        self.head = nn.Sequential(
            nn.Conv2d(2 * width, 2 * width, 1), nn.ReLU(inplace=True), nn.Conv2d(2 * width, 48, 1)
        )

    def forward(self, image: torch.Tensor, attitude: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the log depths (N, 2, H, W) of two layers of a cropped ``image``, and the first one's logit."""
        descent = -(camera.compute_camera_rotation(attitude)[:, 2:] @ self.rays.flatten(1)).unflatten(
            2, self.rays.shape[1:]
        )
        log_floor_depth = (attitude[:, :1, None, None].clamp(min=0.1) / descent.clamp(min=0.3)).log()
        contrast = image - functional.interpolate(functional.avg_pool2d(image, 4), scale_factor=4)
        inputs = torch.cat([image, (8 * contrast).tanh(), descent, log_floor_depth], dim=1)
        stem = self.stem(inputs.contiguous(memory_format=torch.channels_last))
        fine = self.fine(stem)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        tokens = self.attention(coarse.flatten(2).transpose(1, 2) + self.position_embedding)
        middle = self.merge_middle(middle + self.up_coarse(tokens.transpose(1, 2).unflatten(2, coarse.shape[2:])))
        outputs = functional.pixel_shuffle(
            self.head(torch.cat([self.merge_fine(fine + self.up_middle(middle)), stem], 1)), 4
        )
        return log_floor_depth + 0.3 * outputs[:, :2] + outputs.new_tensor([-0.3, 0.0])[:, None, None], 3 * outputs[
            :, 2:
        ]


def select_depth(log_depths: torch.Tensor, first_logit: torch.Tensor) -> torch.Tensor:
    """Return the depth (N, 1, H, W) of the more likely layer."""
    return (
        torch.where(first_logit > 0, log_depths[:, :1], log_depths[:, 1:])
        .exp()
        .clamp(camera.MIN_DEPTH, camera.MAX_DEPTH)
    )
