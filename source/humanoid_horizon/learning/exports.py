"""The modules that rsl_rl exports in place of an actor. They take plain tensors and include the description."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import torch
from torch import nn

if TYPE_CHECKING:
    from humanoid_horizon.learning.networks import Actor


def create_example_inputs(shapes: Iterable[Sequence[int]]) -> tuple[torch.Tensor, ...]:
    """Return one batch per shape, for which ``torch.onnx.export`` keeps the batch dimension symbolic.

    rsl_rl passes no ``dynamic_shapes``, so the tensors carry the mark. A batch of 1 would be specialized.
    """
    inputs = tuple(torch.zeros(2, *shape) for shape in shapes)
    for tensor in inputs:
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
    return inputs


class ExportedActor(nn.Module):
    """Maps the observation groups ``policy`` and ``shape`` to actions in [-1, 1]. ``description`` is a JSON string."""

    def __init__(self, actor: Actor) -> None:
        super().__init__()
        actor = copy.deepcopy(actor).cpu().eval()
        assert actor.shape_encoder is not None
        self.normalizer, self.shape_encoder, self.mlp = actor.normalizer, actor.shape_encoder, actor.mlp
        self.origin, self.unit = nn.Buffer(actor.origin), nn.Buffer(actor.unit)
        self.description = json.dumps(actor.description)

    def forward(self, policy: torch.Tensor, shape: torch.Tensor) -> torch.Tensor:
        latent = torch.cat([self.normalizer(policy), self.shape_encoder(shape)], dim=-1)
        return (self.origin + self.unit * self.mlp(latent)).clamp(-1.0, 1.0)


class OnnxActor(nn.Module):
    """An :class:`ExportedActor` whose second output is the description in UTF-8: rsl_rl writes no ONNX metadata."""

    input_names = ["policy", "shape"]
    output_names = ["actions", "description"]

    def __init__(self, actor: Actor) -> None:
        super().__init__()
        self.actor = ExportedActor(actor)
        self.description_bytes = nn.Buffer(torch.tensor(list(self.actor.description.encode()), dtype=torch.uint8))

    def forward(self, policy: torch.Tensor, shape: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.actor(policy, shape), self.description_bytes.clone()

    def get_dummy_inputs(self) -> tuple[torch.Tensor, ...]:
        """Return the inputs with which rsl_rl traces the module."""
        shape_size = self.actor.shape_encoder.hidden[0].in_features
        return create_example_inputs([self.actor.normalizer.mean.shape, [shape_size]])
