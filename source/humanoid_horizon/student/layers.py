"""Network layers that the detector and the instruction parser share."""

import torch
from torch import nn


class AttentionBlock(nn.Module):
    """A pre-norm transformer block over (N, T, width) tokens."""

    def __init__(self, width: int, head_count: int = 4) -> None:
        super().__init__()
        self.head_count = head_count
        self.query_key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.projection = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: torch.Tensor, key_bias: torch.Tensor | None = None) -> torch.Tensor:
        """``key_bias`` (N, T) is added to the attention logits of each key."""
        query, key, value = self.query_key_value(tokens).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        logits = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        if key_bias is not None:
            logits = logits + key_bias[:, None, None]
        tokens = tokens + self.projection((logits.softmax(3) @ value).transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)


def make_convolution(input_width: int, output_width: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """Return a 3 x 3 convolution with batch normalization and a ReLU."""
    convolution = nn.Conv2d(input_width, output_width, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(output_width), nn.ReLU(inplace=True))
