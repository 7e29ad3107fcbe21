"""The actor, the critic and their building blocks. Attribute and argument names are stored in checkpoints."""

from collections.abc import Sequence
from typing import Any

import torch
from rsl_rl.modules import EmpiricalNormalization
from tensordict import TensorDict
from torch import nn

from humanoid_horizon.learning.exports import ExportedActor, OnnxActor
from humanoid_horizon.learning.mixed_precision import apply_training_linear, select_compute_dtype

_FROZEN_SAMPLE_COUNT = 10**11
_CONSTANT_INPUT_STD = 0.5
_MIN_RETURN_STD = 0.1


class Normalizer(EmpiricalNormalization):
    """Normalization by running statistics, clipped to 5 standard deviations."""

    def __init__(self, size: int) -> None:
        super().__init__(size, eps=0.03)

    @torch.jit.unused
    def freeze_statistics(self) -> torch.Tensor:
        """Make later updates negligible, since a drift would degrade a network trained with these statistics.

        Returns:
            A boolean mask of the inputs that had zero variance. Their standard deviation is set to 0.5.
        """
        is_constant = self.std == 0
        self._var[:, is_constant], self._std[:, is_constant] = _CONSTANT_INPUT_STD**2, _CONSTANT_INPUT_STD
        self.count.fill_(_FROZEN_SAMPLE_COUNT)
        return is_constant

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scale = 1 / (self._std + self.eps)
        return torch.addcmul(-self._mean * scale, x, scale).clamp_(-5.0, 5.0)


class MLP(nn.Module):
    """A multilayer perceptron. The hidden layers compute in the input's dtype, and the head in that of its weights."""

    def __init__(self, sizes: Sequence[int], relu: bool = False) -> None:
        """``sizes`` has the input, hidden and output widths. The activation is SiLU, or ReLU with ``relu``."""
        super().__init__()
        self.hidden: Any = nn.ModuleList(nn.Linear(a, b) for a, b in zip(sizes[:-2], sizes[1:-1], strict=True))
        self.activation = nn.ReLU() if relu else nn.SiLU()
        self.head = nn.Linear(sizes[-2], sizes[-1])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self.hidden:
            weight, bias = layer.weight.to(x.dtype), layer.bias.to(x.dtype)
            x = apply_training_linear(x, weight, bias) if self.training else nn.functional.linear(x, weight, bias)
            x = self.activation(x)
        return self.head(x.to(self.head.weight.dtype))


class Actor(nn.Module):
    """A Gaussian policy with a learned, state-independent variance. The critic shares its normalizer and encoder.

    The mean action is ``origin + action_unit * mlp(latent)``. The origin is the constant ``action_origin``, or the
    observation ``origin_group``, which makes the policy a residual one.
    """

    is_recurrent = False

    def __init__(
        self,
        sizes: dict[str, int],
        *,
        state_group: str,
        hidden_dims: Sequence[int],
        action_unit: Sequence[float],
        init_std: Sequence[float],
        action_origin: Sequence[float] | None = None,
        origin_group: str | None = None,
        shape_group: str | None = None,
        shape_dims: Sequence[int] = (),
    ) -> None:
        """Build the network.

        Args:
            sizes: The width of each observation group.
            state_group: The group that is normalized and passed to the MLP.
            hidden_dims: The MLP's hidden layer sizes.
            action_unit: The output scale of each action.
            init_std: The initial standard deviation of each action, as a multiple of its ``action_unit``.
            action_origin: The output offset of each action. ``None`` means zeros.
            origin_group: A group that replaces ``action_origin``.
            shape_group: The group that the shape encoder receives, without normalization.
            shape_dims: The shape encoder's hidden and output sizes.
        """
        super().__init__()
        self.groups = {"state": state_group, "shape": shape_group, "origin": origin_group}
        self.normalizer = Normalizer(sizes[state_group])
        self.shape_encoder = MLP([sizes[shape_group], *shape_dims]) if shape_group else None
        self.latent_size = sizes[state_group] + (shape_dims[-1] if shape_group else 0)
        self.mlp = MLP([self.latent_size, *hidden_dims, len(action_unit)])
        self.mlp.head.weight.data *= 0.01
        self.mlp.head.bias.data.zero_()
        self.log_std = nn.Parameter(torch.tensor(init_std).log())
        self.unit: torch.Tensor
        self.origin: torch.Tensor
        self.register_buffer("unit", torch.tensor(action_unit))
        self.register_buffer("origin", torch.tensor(action_origin or [0.0] * len(action_unit)))
        self.description: dict[str, Any] = {}
        """The environment's ``build_description()``, which checkpoints and exports store."""

    def prepare_inputs(self, obs: TensorDict, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """Return the normalized inputs in ``dtype``. Learners store these, so each sample is normalized only once."""
        inputs = {"state": self.normalizer(obs[self.groups["state"]]).to(dtype)}
        if self.groups["shape"]:
            inputs["shape"] = obs[self.groups["shape"]].to(dtype)
        if self.groups["origin"]:
            inputs["origin"] = obs[self.groups["origin"]]
        return inputs

    def compute_latent(self, inputs: Any) -> torch.Tensor:
        """Return the normalized state concatenated with the shape embedding, shape (N, latent_size)."""
        state = inputs["state"]
        if self.shape_encoder is None:
            return state
        return torch.cat([state, self.shape_encoder(inputs["shape"]).to(state.dtype)], dim=-1)

    def compute_mean(self, inputs: Any, latent: torch.Tensor) -> torch.Tensor:
        """Return the mean action, shape (N, A)."""
        return torch.addcmul(inputs["origin"] if self.groups["origin"] else self.origin, self.mlp(latent), self.unit)

    def forward(self, obs: TensorDict) -> torch.Tensor:
        """Return the mean action as float32, computed in the dtype of the weights."""
        inputs = self.prepare_inputs(obs, self.unit.dtype)
        return self.compute_mean(inputs, self.compute_latent(inputs)).float()

    @property
    def output_std(self) -> torch.Tensor:
        """The standard deviation of each action, shape (A,)."""
        return self.log_std.exp() * self.unit

    def reset(self, dones: torch.Tensor | None = None) -> None:
        """Do nothing: the policy has no recurrent state."""

    def as_jit(self) -> nn.Module:
        """Return the module that rsl_rl exports to TorchScript."""
        return ExportedActor(self)

    def as_onnx(self, verbose: bool = False) -> nn.Module:
        """Return the module that rsl_rl exports to ONNX."""
        return OnnxActor(self)


class Critic(nn.Module):
    """A network that predicts normalized values from the actor's latent and any privileged observations."""

    is_recurrent = False

    def __init__(self, input_size: int, hidden_dims: Sequence[int]) -> None:
        super().__init__()
        self.mlp = MLP([input_size, *hidden_dims, 1])
        self.shift, self.scale = nn.Buffer(torch.zeros(())), nn.Buffer(torch.ones(()))

    def forward(self, inputs: Any, latent: torch.Tensor) -> torch.Tensor:
        """Return the normalized value, shape (N, 1)."""
        latent = latent.to(select_compute_dtype(latent.device.type))
        return self.mlp(torch.cat([latent, inputs["privileged"]], dim=-1) if "privileged" in inputs else latent)

    def compute_value(self, inputs: Any, latent: torch.Tensor) -> torch.Tensor:
        """Return the value in units of reward, shape (N, 1)."""
        return self(inputs, latent) * self.scale + self.shift

    @torch.no_grad()
    def update_normalization(self, mean: torch.Tensor, std: torch.Tensor, rate: float = 0.1) -> None:
        """Move the normalization towards the returns' ``mean`` and ``std`` by the fraction ``rate``.

        The head is rescaled so that every value is preserved (PopArt, van Hasselt et al. 2016).
        """
        shift, scale = self.shift.lerp(mean, rate), self.scale.lerp(std.clamp(min=_MIN_RETURN_STD), rate)
        head = self.mlp.head
        head.weight *= self.scale / scale
        head.bias.copy_((head.bias * self.scale + self.shift - shift) / scale)
        self.shift.copy_(shift)
        self.scale.copy_(scale)
