"""Distillation of the expert into a flat policy, by DAgger."""

import dataclasses
from pathlib import Path
from typing import Any

import torch
from isaaclab.utils import to_dict
from isaaclab_rl.rsl_rl import RslRlVecEnvWrapper
from tensordict import TensorDict
from tqdm import trange

from humanoid_horizon.learning import checkpoint
from humanoid_horizon.learning.mixed_precision import select_compute_dtype
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.learning.replay_buffer import ReplayBuffer
from humanoid_horizon.learning.soap import Soap
from humanoid_horizon.learning.symmetry import Symmetry
from humanoid_horizon.tasks.actor_defaults import resolve_actor_cfg
from humanoid_horizon.tasks.agent_cfg import ActorCfg
from humanoid_horizon.tasks.launch import open_env


@dataclasses.dataclass(frozen=True)
class DistillationCfg:
    """The settings of one DAgger run. ``progress`` is the completed fraction of its iterations."""

    rollout_steps: int = 8
    gradient_steps: int = 20
    """Per iteration, as is ``rollout_steps``."""
    batch_size: int = 2048
    replay_capacity: int = 1_000_000
    noise_scale: float = 1.0
    """Of the exploration noise, in units of the policy's standard deviation."""
    beta_decay_fraction: float = 0.3
    """The progress at which the expert's weight in the executed action reaches 0."""
    learning_rate: float = 2e-3
    min_learning_rate_scale: float = 0.02
    decay_slope: float = 1.4
    """The scale of the learning rate is at most ``min_learning_rate_scale + decay_slope * (1 - progress)``."""
    warm_up_slope: float | None = None
    """If set, the scale is also at most ``min_learning_rate_scale + warm_up_slope * progress``."""
    normalizer_steps: int = 200
    normalizer_env_stride: int = 8
    """A new policy's normalizer is fitted to this many of the expert's steps, in every so many environments."""
    at_object_fraction: float = 0.35
    holding_fraction: float = 0.1
    """These replace ``at_object`` and ``holding`` of the controller's configuration."""
    room_weight_floor: float = 0.1
    room_failure_update_rate: float = 0.7
    """These replace ``floor`` and ``rate`` of the room curriculum, because a run visits each room only a few times."""

    def compute_beta(self, progress: float) -> float:
        """Return the expert's weight in the executed action."""
        return max(1 - progress / self.beta_decay_fraction, 0.0)

    def compute_learning_rate(self, progress: float) -> float:
        """Return the learning rate after its warm-up and its decay."""
        scale = min(1.0, self.min_learning_rate_scale + self.decay_slope * (1 - progress))
        if self.warm_up_slope is not None:
            scale = min(scale, self.min_learning_rate_scale + self.warm_up_slope * progress)
        return self.learning_rate * scale


FROM_SCRATCH = DistillationCfg()
FINE_TUNING = DistillationCfg(beta_decay_fraction=0.05, learning_rate=1e-3, warm_up_slope=12.0)
"""The learning rate warms up while the replay buffer fills with all phases of a stage."""


class Dagger:
    """DAgger (Ross et al. 2011) with blended actions, and a replay buffer of each state and its mirror image.

    The buffer stores normalized inputs, so the normalizer of ``policy`` must already be fitted.
    """

    def __init__(self, policy: Actor, expert: Actor, symmetry: Symmetry, cfg: DistillationCfg) -> None:
        self.policy, self.expert, self.symmetry, self.cfg = policy, expert, symmetry, cfg
        self.dtype = select_compute_dtype(policy.unit.device.type)
        self.optimizer = Soap(policy.parameters(), cfg.learning_rate, betas=(0.95, 0.99))
        self.replay_buffer = ReplayBuffer(cfg.replay_capacity)

    @torch.no_grad()
    def act(self, obs: TensorDict, beta: float) -> torch.Tensor:
        """Store the expert's action for ``obs``, and return it blended with the policy's, plus exploration noise.

        ``beta`` is the expert's weight in the blend.
        """
        label = self.expert(obs).clamp(-1.0, 1.0)
        inputs = TensorDict(self.policy.prepare_inputs(obs, torch.float32), batch_size=[len(label)])
        self._store_samples(inputs, label)
        self._store_samples(self.symmetry.mirror_inputs(inputs), self.symmetry.mirror_action(label))
        action = self._compute_action(inputs).lerp(label, beta)
        return action + self.cfg.noise_scale * self.policy.output_std * torch.randn_like(action)

    def update(self, learning_rate: float) -> float:
        """Take ``cfg.gradient_steps`` steps on the replay buffer, and return their mean Huber loss."""
        self.optimizer.param_groups[0]["lr"] = learning_rate
        losses = []
        for _ in range(self.cfg.gradient_steps):
            batch = self.replay_buffer.sample(self.cfg.batch_size)
            error = (self._compute_action(batch) - batch["label"]) / self.policy.unit
            loss = torch.nn.functional.smooth_l1_loss(error, torch.zeros_like(error), beta=0.1)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    def _compute_action(self, inputs: Any) -> torch.Tensor:
        return self.policy.compute_mean(inputs, self.policy.compute_latent(inputs))

    def _store_samples(self, inputs: TensorDict, label: torch.Tensor) -> None:
        self.replay_buffer.add({name: value.to(self.dtype) for name, value in inputs.items()} | {"label": label})


def distill_policy(
    env_cfg: Any, expert_path: Path, sample_count: float, output_path: Path, initial_path: Path | None = None
) -> None:
    """Train a flat policy to imitate the expert, and write its checkpoint.

    Args:
        env_cfg: A configuration of the expert's task. Its start distribution and its curriculum are modified.
        expert_path: The checkpoint of the residual policy.
        sample_count: The number of environment steps, summed over all environments.
        output_path: The checkpoint to write.
        initial_path: An earlier output for the same expert, to fine-tune. None starts from random weights.
    """
    cfg = FINE_TUNING if initial_path else FROM_SCRATCH
    expert_checkpoint = checkpoint.read_checkpoint(expert_path)
    actor_cfg = resolve_actor_cfg(to_dict(ActorCfg()), env_cfg.robot)
    env_cfg.commands.guide.at_object, env_cfg.commands.guide.holding = cfg.at_object_fraction, cfg.holding_fraction
    env_cfg.curriculum.hard_rooms.params.update(floor=cfg.room_weight_floor, rate=cfg.room_failure_update_rate)
    with open_env(env_cfg) as env:
        vec_env, description = RslRlVecEnvWrapper(env), env.build_description()
        expert = checkpoint.load_actor(expert_checkpoint).to(env.device)
        policy = Actor(checkpoint.get_group_sizes(description), **actor_cfg).to(env.device)
        policy.description = description
        symmetry = Symmetry(policy, *(matrix.to(env.device) for matrix in env.get_mirror_matrices("policy")))
        if initial_path:
            initial_checkpoint = checkpoint.read_checkpoint(initial_path)
            policy.load_state_dict(initial_checkpoint["actor_state_dict"])
            previous_sample_count = initial_checkpoint["samples"]
        else:
            _fit_normalizer(vec_env, expert, policy, symmetry, cfg)
            previous_sample_count = expert_checkpoint["samples"]
        _run_dagger(vec_env, Dagger(policy, expert, symmetry, cfg), sample_count)
        total_sample_count = previous_sample_count + env.common_step_counter * env.num_envs
    checkpoint.write_checkpoint(checkpoint.build_actor_entries(policy, actor_cfg, total_sample_count), output_path)


@torch.no_grad()
def _fit_normalizer(
    env: RslRlVecEnvWrapper, expert: Actor, policy: Actor, symmetry: Symmetry, cfg: DistillationCfg
) -> None:
    """Fit the normalizer of ``policy`` to the states of a rollout of ``expert`` and to their mirror images."""
    obs, states = env.get_observations(), []
    for _ in range(cfg.normalizer_steps):
        obs = env.step(expert(obs))[0]
        state = obs["policy"][:: cfg.normalizer_env_stride]
        states += [state, symmetry.mirror_state(state)]
    policy.normalizer.update(torch.cat(states))
    # An input that is constant here, such as ``placed_object``, must have no effect until a later run trains it.
    constant_columns = policy.normalizer.freeze_statistics().nonzero()[:, 0]
    policy.mlp.hidden[0].weight.data[:, constant_columns] = 0.0


def _run_dagger(env: RslRlVecEnvWrapper, dagger: Dagger, sample_count: float) -> None:
    """Alternate rollouts and updates for about ``sample_count`` environment steps."""
    cfg, obs = dagger.cfg, env.get_observations()
    iteration_count = max(round(sample_count / (cfg.rollout_steps * env.num_envs)), 1)
    for iteration in (progress_bar := trange(iteration_count, desc="DAgger", mininterval=5)):
        progress = iteration / iteration_count
        with torch.no_grad():
            for _ in range(cfg.rollout_steps):
                obs = env.step(dagger.act(obs, cfg.compute_beta(progress)))[0]
        loss = dagger.update(cfg.compute_learning_rate(progress))
        progress_bar.set_postfix(loss=loss, placed=env.unwrapped.extras["log"]["Metrics/guide/placed"], refresh=False)
