"""SOAP: Adam in the eigenbases of each weight matrix's gradient covariances."""

from collections.abc import Iterable
from typing import Any

import torch

from humanoid_horizon.learning.migrations import migrate_adam_state
from humanoid_horizon.learning.mixed_precision import multiply_matrices

_COVARIANCE_DECAY = 0.99
"""The decay factor of the gradient covariances' moving averages."""
_VECTOR_LR_SCALE = 0.1
"""Vectors take Adam steps at this fraction of the learning rate. At the full rate a policy's variance collapses."""
_RMS_FLOOR_FRACTION = 0.01
"""This fraction of the mean RMS is added to each RMS, so that directions with no gradient yet do not amplify noise."""


def _compute_eigenbasis(covariance: torch.Tensor) -> torch.Tensor:
    """Return the eigenvectors as columns, computed in float64 on the CPU: cuSOLVER can fail on a low-rank matrix."""
    scaled = covariance.to("cpu", torch.float64)
    scaled = scaled / (scaled.diagonal().mean() + 1e-30)
    return torch.linalg.eigh(scaled + 1e-5 * torch.eye(len(scaled)))[1].to(covariance).contiguous()


def _flatten_for_group(tensor: torch.Tensor, group: dict[str, Any]) -> torch.Tensor:
    """Return ``tensor`` as a matrix if the parameter ``group`` preconditions it, and as a vector otherwise."""
    return tensor.flatten(1 if tensor.ndim > 1 and not group.get("plain") else 0)


class Soap(torch.optim.Optimizer):
    """SOAP (Vyas et al. 2024). A robot's link coordinates are highly correlated, and Adam converges slowly on them.

    The moments are stored in the eigenbases, under Adam's key names.
    """

    def __init__(
        self,
        params: Iterable,
        lr: float,
        betas: tuple[float, float] = (0.9, 0.99),
        period: int = 48,
        dtype: torch.dtype = torch.float32,
        is_distributed: bool = False,
    ) -> None:
        """Create the optimizer.

        Args:
            params: Parameters or parameter groups. In a group with ``"plain": True`` all tensors count as vectors.
            lr: The learning rate of matrices.
            betas: The decay factors of the first and second moments.
            period: The number of steps between updates of the eigenbases.
            dtype: The precision of the rotations into and out of the eigenbases.
            is_distributed: Whether every rank uses the eigenbases of rank 0. Repeated eigenvalues leave them
                undetermined, so rounding could make them differ entirely between ranks.
        """
        super().__init__(params, {"lr": lr, "betas": betas})
        self.period, self.dtype, self.is_distributed = period, dtype, is_distributed

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Load a state of SOAP or of Adam."""
        super().load_state_dict(state_dict)
        for group in self.param_groups:
            for parameter in group["params"]:
                if state := self.state.get(parameter):
                    self.state[parameter] = migrate_adam_state(state, _flatten_for_group(parameter, group).shape)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = _flatten_for_group(parameter.grad, group)
                    direction = self._compute_direction(gradient, self.state[parameter], *group["betas"])
                    lr_scale = 1.0 if gradient.ndim == 2 else _VECTOR_LR_SCALE
                    parameter.sub_(direction.view(parameter.shape), alpha=group["lr"] * lr_scale)

    def _compute_direction(
        self, gradient: torch.Tensor, state: dict[str, Any], beta1: float, beta2: float
    ) -> torch.Tensor:
        """Update ``state`` with ``gradient``, a matrix or a vector, and return the step for a learning rate of 1."""
        if not state:
            state.update(step=0, exp_avg=torch.zeros_like(gradient), exp_avg_sq=torch.zeros_like(gradient))
        step = state["step"] = state["step"] + 1
        if gradient.ndim == 2:
            self._update_preconditioner(gradient, state)
            gradient = self._rotate_matrix(state["left"].T, gradient, state["right"])
        state["exp_avg"].lerp_(gradient, 1 - beta1)
        state["exp_avg_sq"].lerp_(gradient.square(), 1 - beta2)
        rms = (state["exp_avg_sq"] / (1 - beta2**step)).sqrt_()
        direction = state["exp_avg"] / (rms + _RMS_FLOOR_FRACTION * rms.mean() + 1e-12) / (1 - beta1**step)
        return self._rotate_matrix(state["left"], direction, state["right"].T) if gradient.ndim == 2 else direction

    def _rotate_matrix(self, left: torch.Tensor, matrix: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """Return ``left @ matrix @ right``, computed in ``self.dtype``."""
        left_product = multiply_matrices(left.to(self.dtype), matrix.to(self.dtype))
        return multiply_matrices(left_product, right.to(self.dtype)).to(matrix.dtype)

    def _update_preconditioner(self, gradient: torch.Tensor, state: dict[str, Any]) -> None:
        """Update the covariances, on odd steps after the first period, and the eigenbases, once in each period."""
        is_first_update = "left" not in state
        for side, rows in (("left", gradient), ("right", gradient.T)):
            if is_first_update:
                state[side] = torch.eye(len(rows), device=rows.device)
                state[f"{side}_covariance"] = torch.zeros_like(state[side])
            if is_first_update or state["step"] % 2 or state["step"] < self.period:
                state[f"{side}_covariance"].lerp_(multiply_matrices(rows, rows.T), 1 - _COVARIANCE_DECAY)
        if is_first_update or state["step"] % self.period == 0:
            rotations = []
            for side in ("left", "right"):
                basis = _compute_eigenbasis(state[f"{side}_covariance"])
                if self.is_distributed:
                    torch.distributed.broadcast(basis, src=0)
                rotations.append(basis.T @ state[side])
                state[side] = basis
            left_rotation, right_rotation = rotations
            state["exp_avg"] = left_rotation @ state["exp_avg"] @ right_rotation.T
            state["exp_avg_sq"] = left_rotation.square() @ state["exp_avg_sq"] @ right_rotation.square().T
