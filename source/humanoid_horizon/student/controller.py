"""The control network: a copy of the teacher that is fine-tuned on the student's estimates."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from humanoid_horizon.learning.networks import MLP, Actor, Normalizer


class Controller(nn.Module):
    """Maps the teacher's observation terms, and the object estimator's hidden layer, to actions."""

    def __init__(self, terms: Sequence[Sequence], layer_sizes: Sequence[int], context_size: int) -> None:
        """``terms`` are the names and sizes of the teacher's ``policy`` group, and ``layer_sizes`` those of its MLP."""
        super().__init__()
        self.term_sizes: dict[str, int] = {name: size for name, size in terms}
        self.normalizer, self.mlp = Normalizer(sum(self.term_sizes.values())), MLP(layer_sizes)
        self.context = nn.Linear(context_size, layer_sizes[2], bias=False)
        nn.init.zeros_(self.context.weight)
        self.output_offset, self.output_scale = (nn.Buffer(torch.zeros(layer_sizes[-1])) for _ in range(2))

    def copy_teacher(self, teacher: Actor) -> None:
        """Take the weights and the normalization of ``teacher``."""
        self.normalizer.load_state_dict(teacher.normalizer.state_dict())
        self.mlp.load_state_dict(teacher.mlp.state_dict())
        self.output_offset.copy_(teacher.origin)
        self.output_scale.copy_(teacher.unit)

    def build_inputs(self, terms: Mapping[str, torch.Tensor]) -> torch.Tensor:
        """Return the normalized input of the MLP. ``terms`` also holds ``shape_latent``, the encoded object shape."""
        observation = torch.cat([terms[name] for name in self.term_sizes], dim=1)
        return torch.cat([self.normalizer(observation), terms["shape_latent"]], dim=1)

    def forward(self, inputs: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        for index, layer in enumerate(self.mlp.hidden):
            inputs = self.mlp.activation(layer(inputs) + self.context(context) if index == 1 else layer(inputs))
        return self.output_offset + self.output_scale * self.mlp.head(inputs)
