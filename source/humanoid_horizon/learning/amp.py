"""Adversarial Motion Priors (AMP) on top of PPO."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from tensordict import TensorDict
from torch import nn

from humanoid_horizon.learning.environment import AmpEnv
from humanoid_horizon.learning.networks import MLP, Normalizer
from humanoid_horizon.learning.ppo import BoundedPPO
from humanoid_horizon.learning.replay_buffer import ReplayBuffer

_MIN_POLICY_PROBABILITY = 0.01
"""A lower bound on the discriminator's output, which bounds the style reward at 4.6."""


class Discriminator(nn.Module):
    """Classifies windows of AMP features: positive logits for reference motion, negative ones for the policy's."""

    def __init__(self, frame_count: int, frame_size: int, hidden_dims: Sequence[int]) -> None:
        super().__init__()
        self.normalizer = Normalizer(frame_size)
        self.mlp = MLP([frame_count * frame_size, *hidden_dims, 1], relu=True)

    def prepare_inputs(self, windows: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """Normalize ``windows``, shape (N, frame_count, frame_size), and return them as N rows in ``dtype``."""
        return self.normalizer(windows.float()).flatten(1).to(dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Return the logits, shape (N,)."""
        return self.mlp(inputs)[:, 0]


def compute_style_reward(logits: torch.Tensor, task_reward: torch.Tensor, cap_floor: float) -> torch.Tensor:
    """Return AMP's style reward, capped at ``max(task_reward, cap_floor)`` so that it cannot dominate the task."""
    style_reward = -torch.sigmoid(-logits).clamp(min=_MIN_POLICY_PROBABILITY).log()
    return torch.minimum(style_reward, task_reward.clamp(min=cap_floor))


class AmpPPO(BoundedPPO):
    """AMP (Peng et al. 2021): a discriminator with its own optimizer, normalizer and replay gives a style reward.

    The policy's windows are the observation group ``amp["motion_group"]``. The style reward is zero where
    ``extras["reward_gate"]`` is false.
    """

    env: AmpEnv

    def __init__(self, obs: TensorDict, *args: Any, amp: dict[str, Any], **settings: Any) -> None:
        super().__init__(obs, *args, **settings)
        self.amp_cfg = amp
        _, frame_count, frame_size = obs[amp["motion_group"]].shape
        self.discriminator = Discriminator(frame_count, frame_size, amp["hidden_dims"]).to(self.device)
        self.discriminator_optimizer = torch.optim.Adam(
            self.discriminator.parameters(), amp["learning_rate"], fused=True
        )
        self.reference_motions = self.env.reference_motions
        self.replay = self._create_replay(torch.zeros(0, frame_count, frame_size, dtype=torch.half))
        self._rollout_windows: list[torch.Tensor] = []
        self._previous_logits = torch.zeros(len(obs), device=self.device)
        self._mean_rewards: list[torch.Tensor] = []

    def process_env_step(self, obs: TensorDict, rewards: torch.Tensor, dones: torch.Tensor, extras: dict) -> None:
        cfg = self.amp_cfg
        windows = obs[cfg["motion_group"]]
        logits = self.discriminator(self.discriminator.prepare_inputs(windows, self.dtype))
        # After a reset the window belongs to the next episode, so a terminal step reuses the previous step's logit.
        reward_logits = torch.where(dones.bool(), self._previous_logits, logits)
        self._previous_logits = logits
        style_rewards = cfg["style_weight"] * compute_style_reward(reward_logits, rewards, cfg["cap_floor"])
        if "reward_gate" in extras:
            style_rewards = style_rewards * extras["reward_gate"].to(self.device)
        window_count = math.ceil(cfg["batch_size"] * cfg["steps"] / (2 * self.storage.num_transitions_per_env))
        self._rollout_windows.append(windows[torch.randint(len(windows), (window_count,), device=self.device)])
        self._mean_rewards.append(torch.stack([rewards.mean(), style_rewards.mean()]))
        super().process_env_step(obs, rewards + style_rewards, dones, extras)

    def learn_from_rollout(self) -> dict[str, float]:
        log = super().learn_from_rollout() | self._update_discriminator()
        log["task_reward"], log["style_reward"] = torch.stack(self._mean_rewards).mean(0).tolist()
        self._mean_rewards.clear()
        return log

    def broadcast_parameters(self) -> None:
        super().broadcast_parameters()
        for tensor in self.discriminator.state_dict().values():
            torch.distributed.broadcast(tensor, src=0)

    def collect_state(self) -> dict[str, Any]:
        return super().collect_state() | {
            "discriminator_state_dict": self.discriminator.state_dict(),
            "amp_training": {
                "optimizer": self.discriminator_optimizer.state_dict(),
                "replay": self.replay.copy_column("windows"),
            },
        }

    def load(self, loaded_dict: dict, load_cfg: dict | None, strict: bool, source: str = "The checkpoint") -> bool:
        is_resumed = super().load(loaded_dict, load_cfg, strict, source)
        if "discriminator_state_dict" in loaded_dict:
            self.discriminator.load_state_dict(loaded_dict["discriminator_state_dict"], strict=strict)
        if training_state := loaded_dict.get("amp_training"):
            self.replay = self._create_replay(training_state["replay"])
            if load_cfg is None or load_cfg.get("optimizer"):
                self.discriminator_optimizer.load_state_dict(training_state["optimizer"])
                self.discriminator_optimizer.param_groups[0]["lr"] = self.amp_cfg["learning_rate"]
        return is_resumed

    def _create_replay(self, windows: torch.Tensor) -> ReplayBuffer:
        """Return a replay buffer that contains the first ``replay_size`` of ``windows``."""
        replay = ReplayBuffer(self.amp_cfg["replay_size"])
        replay.add({"windows": windows[: replay.capacity].to(self.device)})
        return replay

    def _update_discriminator(self) -> dict[str, float]:
        """Train on reference windows against windows from the rollout and the replay. Return the mean metrics."""
        rollout, batch_size = torch.cat(self._rollout_windows), self.amp_cfg["batch_size"]
        self._rollout_windows.clear()
        self._update_replay(rollout)
        self.discriminator.normalizer.update(torch.cat([rollout[:, 0], self._sample_references(len(rollout))[:, 0]]))
        history = []
        for _ in range(self.amp_cfg["steps"]):
            recent = rollout[torch.randint(len(rollout), (batch_size // 2,), device=self.device)]
            policy_windows = torch.cat([recent, self.replay.sample(batch_size // 2)["windows"]])
            loss, metrics = self._compute_discriminator_loss(self._sample_references(batch_size), policy_windows)
            self.step_optimizer(loss, self.discriminator_optimizer, (self.discriminator,))
            history.append(torch.stack(list(metrics.values())).detach())
        return dict(zip(metrics, torch.stack(history).mean(0).tolist(), strict=True))

    def _sample_references(self, count: int) -> torch.Tensor:
        return self.reference_motions.sample(count).to(self.device)

    def _update_replay(self, windows: torch.Tensor) -> None:
        """Add ``windows`` until the replay is full. Then the fraction ``replay_admission`` replaces random rows."""
        shuffled = windows[torch.randperm(len(windows), device=self.device)].half()
        if free_count := self.replay.capacity - len(self.replay):
            self.replay.add({"windows": shuffled[:free_count]})
        else:
            admitted_count = min(round(self.amp_cfg["replay_admission"] * len(shuffled)), len(self.replay))
            self.replay.replace_random_rows({"windows": shuffled[:admitted_count]})

    def _compute_discriminator_loss(
        self, reference_windows: torch.Tensor, policy_windows: torch.Tensor
    ) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        """Return the cross-entropy with its gradient, logit and weight penalties, and the metrics to log."""
        network, cfg = self.discriminator, self.amp_cfg
        reference_inputs = network.prepare_inputs(reference_windows, self.dtype).requires_grad_()
        reference_logits = network(reference_inputs)
        policy_logits = network(network.prepare_inputs(policy_windows, self.dtype))
        (input_gradient,) = torch.autograd.grad(reference_logits.sum(), reference_inputs, create_graph=True)
        softplus = nn.functional.softplus
        metrics = {
            "discriminator": 0.5 * (softplus(-reference_logits).mean() + softplus(policy_logits).mean()),
            "gradient_penalty": input_gradient.float().square().sum(-1).mean(),
            "accuracy_reference": (reference_logits > 0).float().mean(),
            "accuracy_policy": (policy_logits < 0).float().mean(),
            "logit_reference": reference_logits.mean(),
            "logit_policy": policy_logits.mean(),
        }
        squared_weight_norm = sum(layer.weight.square().sum() for layer in (*network.mlp.hidden, network.mlp.head))
        loss = metrics["discriminator"] + cfg["gradient_penalty"] * metrics["gradient_penalty"]
        loss = loss + cfg["logit_penalty"] * network.mlp.head.weight.square().sum()
        return loss + cfg["weight_decay"] * squared_weight_norm, metrics
