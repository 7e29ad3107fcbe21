"""The paper's shared backbone, to compare with our separate discriminator. Train with it by name:

    PYTHONPATH=benchmarks uv run scripts/train.py --task HH-Transport-1Obj \
        agent.algorithm.class_name=shared_backbone:SharedBackbonePPO
"""

from typing import Any

import torch

from humanoid_horizon.learning.amp import AmpPPO
from humanoid_horizon.learning.networks import MLP


class SharedBackbonePPO(AmpPPO):
    """The discriminator has its own first and last layers, and the actor's hidden layers between them."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        backbone, input_size = self.actor.mlp.hidden, self.discriminator.mlp.hidden[0].in_features
        mlp = MLP([input_size, self.actor.latent_size, 1])
        mlp.head = torch.nn.Linear(backbone[-1].out_features, 1)
        groups = [{"params": list(mlp.parameters())}, {"params": backbone.parameters(), "lr": self.learning_rate}]
        mlp.hidden.extend(backbone)
        self.discriminator.mlp = mlp.to(self.device)
        self.discriminator_optimizer = torch.optim.Adam(groups, self.amp_cfg["learning_rate"])

    def load(self, loaded_dict: dict, *args: Any, **kwargs: Any) -> bool:
        """Load all but the discriminator: the weights of a separate one have other shapes."""
        entries = {
            key: value for key, value in loaded_dict.items() if key not in ("discriminator_state_dict", "amp_training")
        }
        return super().load(entries, *args, **kwargs)
