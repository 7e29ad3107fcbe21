"""The paper's student: EfficientNet-B0 and an MLP, from the observations to the action, with no map."""

import torch
from torch import nn

from humanoid_horizon.learning.networks import MLP
from humanoid_horizon.student.efficientnet import FEATURE_CHANNELS, load_efficientnet
from humanoid_horizon.student.language.encoder import pool_tokens
from humanoid_horizon.student.state import State, update_where

_IMAGE_FEATURE_COUNT = 256


class EndToEndNetwork(nn.Module):
    """Its only state is the encoding of the latest image."""

    def __init__(self, *, resolution: int, embedding_size: int, body_size: int, action_size: int) -> None:
        super().__init__()
        self.state_shapes = {"image_features": (_IMAGE_FEATURE_COUNT,)}
        self.backbone = load_efficientnet(None)
        self.image_head = nn.Sequential(
            nn.Conv2d(FEATURE_CHANNELS, 32, 1),
            nn.SiLU(),
            nn.Flatten(),
            nn.Linear(32 * (resolution // 32) ** 2, _IMAGE_FEATURE_COUNT),
        )
        self.mlp = MLP([body_size + _IMAGE_FEATURE_COUNT + embedding_size, 1024, 1024, 512, action_size])
        self.body_mean, self.body_std = nn.Buffer(torch.zeros(body_size)), nn.Buffer(torch.ones(body_size))
        self.output_offset, self.output_scale = (nn.Buffer(torch.ones(action_size)) for _ in range(2))

    def encode_image(self, image: torch.Tensor) -> torch.Tensor:
        """Return the features of RGB or depth images."""
        return self.image_head(self.backbone(2 * image.expand(-1, 3, -1, -1)))

    def compute_action(self, body: torch.Tensor, image_features: torch.Tensor, sentence: torch.Tensor) -> torch.Tensor:
        """Return the action. ``sentence`` is a unit vector, and is scaled to entries of about 1."""
        inputs = [((body - self.body_mean) / self.body_std).clamp(-5, 5), image_features, 20 * sentence]
        return self.output_offset + self.output_scale * self.mlp(torch.cat(inputs, dim=1))

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, state: State
    ) -> tuple[torch.Tensor, State]:
        """Return the action and the next state."""
        state = update_where(body[:, -1:] > 0, lambda _, new: {"image_features": self.encode_image(new)}, state, image)
        return self.compute_action(body, state["image_features"], pool_tokens(instruction)), state
