"""PPO with the paper's additions: an action-bound loss, normalized values and a learned variance."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

import torch
from rsl_rl.algorithms import PPO
from rsl_rl.env import VecEnv
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict
from torch import nn

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import checkpoint, migrations
from humanoid_horizon.learning.annealing import LinearAnnealing
from humanoid_horizon.learning.environment import LearnerEnv
from humanoid_horizon.learning.mixed_precision import select_compute_dtype
from humanoid_horizon.learning.networks import Actor, Critic
from humanoid_horizon.learning.runner_hooks import RunnerHooks, build_algorithm
from humanoid_horizon.learning.soap import Soap
from humanoid_horizon.learning.symmetry import Symmetry

_NORMALIZER_STRIDE = 8
"""The normalizer is updated from every eighth step, because consecutive steps are highly correlated."""
_REWARD_AVERAGING_RATE = 0.25
"""The weight of the newest reward in the moving average that values a timeout."""
_MAX_SAMPLE_KL = 0.5
"""Each sample's KL divergence is clipped to this, so that outliers do not determine the learning rate."""
_MIN_ANNEALING_FRACTION = 0.05
_MIN_LR_FACTOR, _MAX_LR_FACTOR = 0.8, 1.2
"""The range of the adaptive schedule's change of the learning rate in one update."""
_MIN_LEARNING_RATE, _MAX_LEARNING_RATE = 2e-6, 2e-3


def _compute_log_prob(actions: torch.Tensor, mean: torch.Tensor, std: torch.Tensor) -> torch.Tensor:
    """Return the log density of ``actions`` under a diagonal Gaussian, without the constant term. Shape (N,)."""
    return (-0.5 * ((actions - mean) / std).square() - std.log()).sum(-1)


def _compute_action_huber_loss(mean: torch.Tensor, target: torch.Tensor, std: torch.Tensor) -> torch.Tensor:
    """Return the Huber loss between ``mean`` and ``target``, both (N, A), in units of ``std``.

    It is summed over actions and averaged over N. Within one ``std`` it equals the KL divergence of equal-variance
    Gaussians. Beyond that its gradient is constant, so a stronger policy gradient can override it.
    """
    return nn.functional.huber_loss(mean / std, target / std) * mean.shape[1]


class BoundedPPO(PPO):
    """PPO (Schulman et al. 2017) for :class:`Actor` and :class:`Critic`, loaded by name by rsl_rl's stock runner.

    The keyword arguments are the fields of ``agent.algorithm``. Only the actor's learning rate adapts to the KL
    divergence. During a run's first ``critic_warm_up`` updates, only the critic is trained.

    It replaces rsl_rl's rollout and update methods, so ``obs_groups``, RND, rsl_rl's symmetry extension and recurrent
    models have no effect.
    """

    env: LearnerEnv
    actor: Actor
    critic: Critic
    reference_policy: Actor | None
    learning_rate: float

    def __init__(
        self,
        obs: TensorDict,
        env: VecEnv,
        cfg: dict[str, Any],
        device: str,
        *,
        critic_learning_rate: float,
        bound_loss_coef: float,
        critic_warm_up: int,
        mirror: bool,
        symmetry_loss_coef: float,
        anchor_loss_coef: float,
        advantage_limit: float,
        annealing_updates: int | None,
        **settings: Any,
    ) -> None:
        # Isaac Lab's train enables TF32, whose rounding error is comparable to an annealed desired_kl.
        torch.backends.cuda.matmul.allow_tf32 = False
        self.env, self._runner_cfg = env.unwrapped, cfg
        self.actor_cfg, self.privileged_group = dict(cfg["actor_network"]), cfg["critic_network"]["privileged_group"]
        description = self.env.build_description()
        sizes = checkpoint.get_group_sizes(description)
        actor = Actor(sizes, **self.actor_cfg).to(device)
        actor.description = description
        critic = Critic(actor.latent_size + sizes.get(self.privileged_group, 0), cfg["critic_network"]["hidden_dims"])
        self.actor, self.dtype = actor, select_compute_dtype(torch.device(device).type)
        inputs = self._prepare_inputs(obs.to(device))
        storage = RolloutStorage("rl", env.num_envs, cfg["num_steps_per_env"], inputs, [env.num_actions], device)
        super().__init__(actor, critic, storage, device=device, multi_gpu_cfg=cfg["multi_gpu"], **settings)
        groups: list[dict] = [
            {"params": actor.parameters()},
            {"params": critic.parameters(), "lr": critic_learning_rate},
        ]
        self.optimizer = Soap(groups, self.learning_rate, is_distributed=self.is_multi_gpu)
        self._initial_learning_rate, self._critic_learning_rate = self.learning_rate, critic_learning_rate
        self.bound_loss_coef, self.critic_warm_up = bound_loss_coef, critic_warm_up
        self.symmetry_loss_coef, self.annealing = symmetry_loss_coef, LinearAnnealing(annealing_updates)
        self.anchor_loss_coef, self.reference_policy = anchor_loss_coef, None
        """The run's initial policy. Regularization towards it keeps gradient noise from erasing rarely used skills."""
        self.advantage_limit = advantage_limit
        mirrors = self.env.get_mirror_matrices(self.actor_cfg["state_group"]) if mirror else None
        self.symmetry = Symmetry(actor, *(matrix.to(device) for matrix in mirrors)) if mirrors else None
        if mirror and not mirrors:
            print("[INFO]: An observation term is not marked with @mirrored, so rollouts are not mirrored.")
        self.samples = 0
        """The number of environment steps trained on, including those of the initial checkpoint."""
        self.updates = 0
        self.hooks = RunnerHooks(self, cfg)
        self._reward_average = torch.full((env.num_envs,), torch.nan, device=device)
        """An exponential moving average of each episode's rewards. NaN before its first step."""
        self._raw_states: list[torch.Tensor] = []

    @staticmethod
    def construct_algorithm(obs: TensorDict, env: VecEnv, cfg: dict, device: str) -> BoundedPPO:
        """Build the algorithm that ``cfg`` names, from ``cfg["initial_checkpoint"]`` unless the runner loads one."""
        algorithm = build_algorithm(obs, env, cfg, device)
        if (path := cfg["initial_checkpoint"]) and not cfg.get("resumed_checkpoint"):
            saved = checkpoint.strip_training_state(checkpoint.read_checkpoint(path))
            algorithm.load(saved, None, strict=True, source=path)
            algorithm.set_reference_policy(algorithm.actor.state_dict())
        return algorithm

    def set_reference_policy(self, weights: dict[str, torch.Tensor] | None) -> None:
        """Regularize towards an actor with the state dictionary ``weights``, or towards none."""
        self.reference_policy = copy.deepcopy(self.actor) if weights and self.anchor_loss_coef else None
        if weights and self.reference_policy:
            self.reference_policy.load_state_dict(weights)

    def act(self, obs: TensorDict) -> torch.Tensor:
        inputs, step = self._prepare_inputs(obs), self.transition
        latent = self.actor.compute_latent(inputs)
        mean, std = self.actor.compute_mean(inputs, latent), self.actor.output_std
        step.observations, step.values = inputs, self.critic.compute_value(inputs, latent)
        step.actions = torch.addcmul(mean, torch.randn_like(mean), std)
        step.actions_log_prob = _compute_log_prob(step.actions, mean, std)
        step.distribution_params = (mean, self.reference_policy(obs) if self.reference_policy else mean)
        if self.storage.step % _NORMALIZER_STRIDE == 0:
            self._raw_states.append(obs[self.actor.groups["state"]])
        return step.actions

    def process_env_step(self, obs: TensorDict, rewards: torch.Tensor, dones: torch.Tensor, extras: dict) -> None:
        step = self.transition
        # A timeout is valued as if its recent rewards continued forever. The critic is never trained on the successors
        # of such a state, so a bootstrapped value can grow without bound, and the policy would learn to seek the state.
        average = self._reward_average
        average = torch.where(average.isnan(), rewards, average.lerp(rewards, _REWARD_AVERAGING_RATE))
        step.rewards = rewards + self.gamma / (1 - self.gamma) * average * extras["time_outs"].to(self.device)
        self._reward_average = average.masked_fill(dones.bool(), torch.nan)
        step.dones = dones
        self.storage.add_transition(step)
        step.clear()

    def compute_returns(self, obs: TensorDict) -> None:
        storage, inputs = self.storage, self._prepare_inputs(obs)
        next_value, advantage = self.critic.compute_value(inputs, self.actor.compute_latent(inputs)), torch.zeros(())
        for step in reversed(range(storage.num_transitions_per_env)):
            discount = self.gamma * (1.0 - storage.dones[step].float())
            advantage = storage.rewards[step] + discount * (next_value + self.lam * advantage) - storage.values[step]
            storage.advantages[step], next_value = advantage, storage.values[step]
        storage.returns.copy_(storage.advantages + storage.values)
        # Without clipping, the few steps of a fall or a drop would dominate the gradient, and they are mostly noise.
        bound = self.advantage_limit * storage.advantages.std()
        advantages = storage.advantages.sub_(storage.advantages.mean()).clamp_(-bound, bound)
        advantages.sub_(advantages.mean()).div_(advantages.std() + 1e-8)

    def train_mode(self) -> None:
        super().train_mode()
        self.hooks.begin_training(self.updates)

    def eval_mode(self) -> None:
        super().eval_mode()
        self.hooks.begin_playback()

    def update(self) -> dict[str, float]:
        """Learn from the rollout, and return the values to log."""
        log = self.learn_from_rollout()
        self.hooks.finish_update()
        return log

    def learn_from_rollout(self) -> dict[str, float]:
        """Run one PPO update on the stored rollout, and return the mean losses."""
        returns, old_std = self.storage.returns, self.actor.output_std.detach()
        self.critic.update_normalization(*self.average_over_ranks(torch.stack([returns.mean(), returns.std()])))
        trains_actor = self.updates >= self.critic_warm_up
        history, old_actor = [], copy.deepcopy(self.actor)
        batches = self.storage.mini_batch_generator(self.num_mini_batches, self.num_learning_epochs)
        for index, batch in enumerate(batches):
            symmetry_target = batch.old_distribution_params[0]
            # Alternate mini-batches are mirrored, and the parity changes with each epoch.
            if self.symmetry and sum(divmod(index, self.num_mini_batches)) % 2:
                symmetry_target = self._mirror_batch(batch, self.symmetry, old_actor)
            losses = self._compute_losses(batch, symmetry_target, old_std, trains_actor)
            total = self.value_loss_coef * losses["value"]
            if trains_actor:
                total = total + losses["surrogate"] + self.bound_loss_coef * losses["bound"]
                total = total + self.symmetry_loss_coef * losses["asymmetry"]
                total = total + self.anchor_loss_coef * losses.get("anchor", 0.0)
                total = total - self.entropy_coef * self.actor.log_std.sum()
            self.step_optimizer(total, self.optimizer, (self.actor, self.critic))
            history.append(torch.stack(list(losses.values())).detach())
        means = dict(zip(losses, self.average_over_ranks(torch.stack(history).mean(0)).tolist(), strict=True))
        if trains_actor:
            self._adapt_learning_rate(means["kl"])
        states = torch.cat(self._raw_states)
        self.actor.normalizer.update(
            torch.cat([states, self.symmetry.mirror_state(states)]) if self.symmetry else states
        )
        self._raw_states.clear()
        self.storage.clear()
        self.samples += returns.numel() * self.gpu_world_size
        self.updates += 1
        return means

    def step_optimizer(
        self, loss: torch.Tensor, optimizer: torch.optim.Optimizer, networks: Iterable[nn.Module]
    ) -> None:
        """Take one step on ``loss``. Each network's gradient is averaged over the ranks and clipped separately."""
        optimizer.zero_grad()
        loss.backward()
        for network in networks:
            gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
            if self.is_multi_gpu and gradients:
                mean = self.average_over_ranks(nn.utils.parameters_to_vector(gradients))
                for gradient, part in zip(gradients, mean.split([g.numel() for g in gradients]), strict=True):
                    gradient.copy_(part.view_as(gradient))
            nn.utils.clip_grad_norm_(network.parameters(), self.max_grad_norm, foreach=True)
        optimizer.step()

    def average_over_ranks(self, values: torch.Tensor) -> torch.Tensor:
        """Return the mean of ``values`` over the ranks. The all-reduce overwrites ``values``."""
        if self.is_multi_gpu:
            torch.distributed.all_reduce(values)
        return values / self.gpu_world_size

    def save(self) -> dict:
        return self.hooks.prepare_save(self.collect_state())

    def collect_state(self) -> dict[str, Any]:
        """Return the contents of a checkpoint."""
        state = checkpoint.build_actor_entries(self.actor, self.actor_cfg, self.samples)
        state |= {"anchor_state_dict": self.reference_policy.state_dict()} if self.reference_policy else {}
        state |= {"annealing": dataclasses.asdict(self.annealing), "initial_learning_rate": self._initial_learning_rate}
        return super().save() | state | {"updates": self.updates, "env": self.env.state_dict()}

    def load(self, loaded_dict: dict, load_cfg: dict | None, strict: bool, source: str = "The checkpoint") -> bool:
        """Load every entry of ``loaded_dict``. ``load_cfg`` can exclude only the optimizers."""
        checkpoint.check_format(loaded_dict, source)
        if "actor_cfg" not in loaded_dict:
            raise InputError(f"{source}: is a student's checkpoint, and this task trains a teacher")
        checkpoint.check_compatibility(loaded_dict, self.actor.description, source)
        for key in ("hidden_dims", "shape_dims"):
            if (sizes := list(loaded_dict["actor_cfg"][key])) != list(self.actor_cfg[key]):
                raise InputError(f"{source}: needs agent.actor_network.{key}={sizes}, not {self.actor_cfg[key]}")
        parts = {part: f"{part}_state_dict" in loaded_dict for part in ("actor", "critic", "optimizer")}
        parts["optimizer"] &= load_cfg is None or load_cfg.get("optimizer", False)
        super().load(loaded_dict, parts, strict)
        self.set_reference_policy(loaded_dict.get("anchor_state_dict"))
        self.samples, self.updates = loaded_dict["samples"], loaded_dict.get("updates", 0)
        self._resume_schedules(loaded_dict)
        self.hooks.record_loaded_checkpoint(loaded_dict)
        if "env" in loaded_dict:
            self.env.load_state_dict(loaded_dict["env"])
        return True

    def _resume_schedules(self, saved: dict[str, Any]) -> None:
        """Continue the annealing, and restore the configured learning rates that the optimizer's state replaced."""
        cfg, initial_rate = self._runner_cfg, self._initial_learning_rate
        previous = LinearAnnealing(**migrations.get_annealing_state(saved, cfg.get("resumed_annealing_updates")))
        self.annealing = previous.resume(self.updates, self.annealing.duration, cfg["max_iterations"])
        if self.schedule != "adaptive" or saved.get("initial_learning_rate", initial_rate) != initial_rate:
            self.learning_rate = initial_rate
        actor_group, critic_group = self.optimizer.param_groups
        actor_group["lr"], critic_group["lr"] = self.learning_rate, self._critic_learning_rate

    def _prepare_inputs(self, obs: TensorDict) -> TensorDict:
        # float32: with a small action noise, bfloat16's rounding error would account for most of desired_kl.
        inputs = self.actor.prepare_inputs(obs, torch.float32)
        if self.privileged_group:
            inputs["privileged"] = obs[self.privileged_group].to(self.dtype)
        return TensorDict(inputs, batch_size=obs.batch_size)

    @torch.no_grad()
    def _mirror_batch(self, batch: RolloutStorage.Batch, symmetry: Symmetry, old_actor: Actor) -> torch.Tensor:
        """Mirror ``batch`` in place, and return the mirror images of its original mean actions.

        The policy is not exactly symmetric, so the exploration noise is mirrored and added to the policy's mean in the
        mirrored state. This preserves each action's log probability.
        """
        (mean, reference_mean), inputs = batch.old_distribution_params, symmetry.mirror_inputs(batch.observations)
        new_mean = old_actor.compute_mean(inputs, old_actor.compute_latent(inputs))
        noise = symmetry.mirror_action((batch.actions - mean) / old_actor.output_std) * old_actor.output_std
        batch.observations, batch.actions = inputs, new_mean + noise
        batch.old_distribution_params = (new_mean, symmetry.mirror_action(reference_mean))
        return symmetry.mirror_action(mean)

    def _compute_losses(
        self, batch: RolloutStorage.Batch, symmetry_target: torch.Tensor, old_std: torch.Tensor, trains_actor: bool
    ) -> dict[str, torch.Tensor]:
        """Return the unweighted losses and the KL divergence, by their logged names."""
        with torch.set_grad_enabled(trains_actor):
            latent = self.actor.compute_latent(batch.observations)
        targets = (batch.returns - self.critic.shift) / self.critic.scale
        losses = {"value": (self.critic(batch.observations, latent) - targets).square().mean()}
        if trains_actor:
            mean, advantages = self.actor.compute_mean(batch.observations, latent), batch.advantages[:, 0]
            log_prob = _compute_log_prob(batch.actions, mean, self.actor.output_std)
            log_ratio = log_prob - batch.old_actions_log_prob[:, 0]
            ratio = log_ratio.clamp(max=1.0).exp()  # Bounded for negative advantages too (Ye et al. 2020).
            clipped = ratio.clamp(1 - self.clip_param, 1 + self.clip_param)
            losses["surrogate"] = -torch.minimum(ratio * advantages, clipped * advantages).mean()
            losses["bound"] = (mean.abs() - 1).clamp(min=0).square().sum(-1).mean()
            losses["asymmetry"] = _compute_action_huber_loss(mean, symmetry_target, old_std)
            if self.reference_policy:
                losses["anchor"] = _compute_action_huber_loss(mean, batch.old_distribution_params[1], old_std)
            mean_change = (mean.detach() - batch.old_distribution_params[0]) / old_std
            losses["kl"] = (0.5 * mean_change.square().sum(-1)).clamp(max=_MAX_SAMPLE_KL).mean()
        return losses

    def _adapt_learning_rate(self, kl: float) -> None:
        if self.schedule == "adaptive":
            target_kl = self.desired_kl * max(self.annealing.get_fraction(self.updates), _MIN_ANNEALING_FRACTION)
            factor = min(max((target_kl / max(kl, 1e-9)) ** 0.25, _MIN_LR_FACTOR), _MAX_LR_FACTOR)
            self.learning_rate = min(max(self.learning_rate * factor, _MIN_LEARNING_RATE), _MAX_LEARNING_RATE)
            self.optimizer.param_groups[0]["lr"] = self.learning_rate
