"""What an end-to-end student learns during DAgger: the teacher's action."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional

from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.learning.replay_buffer import ReplayBuffer
from humanoid_horizon.student.efficientnet import load_efficientnet
from humanoid_horizon.student.language.encoder import pool_tokens
from humanoid_horizon.student.policy import Student

_ROWS_PER_IMAGE = 8
"""A replay row holds an image, so the buffer has this many times fewer rows than a mapping student's."""


@torch.no_grad()
def initialize_end_to_end(student: Student, teacher: Actor, image_weights: str) -> None:
    """Load the pretrained ``image_weights``, and take the normalization of the body and the action from ``teacher``."""
    network, sizes = student.network, dict(teacher.description["observations"]["policy"])
    network.backbone.load_state_dict(load_efficientnet(image_weights).state_dict())
    statistics = (teacher.normalizer.mean, teacher.normalizer.std + teacher.normalizer.eps)
    for buffer, values in zip((network.body_mean, network.body_std), statistics, strict=True):
        terms = dict(zip(sizes, values.split(list(sizes.values())), strict=True))
        buffer[:-1] = torch.cat([terms[name] for name, _ in student.description["observations"]["body"][:-1]])
    network.output_offset.copy_(teacher.origin)
    network.output_scale.copy_(teacher.unit)


class EndToEndTrainer:
    """Runs an end-to-end student, and regresses its action on the teacher's."""

    def __init__(self, student: Student, teacher: Actor, env: Any, replay_size: int) -> None:
        self.student, self.network, self.teacher, self.env = student, student.network, teacher, env
        self.replay = ReplayBuffer(max(replay_size // _ROWS_PER_IMAGE, env.num_envs), random_eviction=True)

    def get_parameter_groups(self, controller_rate: float) -> list[dict[str, Any]]:
        """Return the optimizer's groups. The pretrained backbone takes plain Adam steps, which are smaller."""
        head = [*self.network.image_head.parameters(), *self.network.mlp.parameters()]
        return [
            {"params": head, "rate": 1.0},
            {"params": list(self.network.backbone.parameters()), "rate": 1.0, "plain": True},
        ]

    def act(
        self, obs: Mapping[str, torch.Tensor], beta: float, is_recorded: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the student's action and the teacher's, and record one step for each image on average."""
        label = self.teacher(obs)
        is_recorded = is_recorded & (torch.rand_like(label[:, 0]) < 1 / self.env.cfg.camera_period)
        rows = {
            "body": obs["body"],
            "image": obs["image"].half(),
            "sentence": pool_tokens(obs["instruction"]),
            "label": label,
        }
        if is_recorded.any():
            self.replay.add({name: value[is_recorded] for name, value in rows.items()})
        return self.student(obs), label

    def reset(self, dones: torch.Tensor) -> None:
        """Begin new episodes in the environments of the mask ``dones``."""
        self.student.reset(dones)

    def compute_losses(self, batch_size: int) -> dict[str, torch.Tensor]:
        """Return the loss of a batch from the replay buffer. The batch normalization's statistics stay fixed."""
        network, batch = self.network, self.replay.sample(max(batch_size // _ROWS_PER_IMAGE, 1))
        action = network.compute_action(batch["body"], network.encode_image(batch["image"].float()), batch["sentence"])
        return {"behavior": functional.mse_loss(action / network.output_scale, batch["label"] / network.output_scale)}

    def pop_metrics(self) -> dict[str, float]:
        """This student has no estimates to compare with the simulator."""
        return {}
