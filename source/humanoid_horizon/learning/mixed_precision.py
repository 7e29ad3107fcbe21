"""Selection of the fastest dtype and matrix multiplication that the hardware supports."""

import functools
from typing import Any

import torch
from torch import nn


@functools.cache
def select_compute_dtype(device_type: str) -> torch.dtype:
    """Return bfloat16 if the hardware supports it natively, where it is two to four times as fast, else float32."""
    if device_type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def should_use_onednn(x: torch.Tensor) -> bool:
    """Return whether ``x`` is float32 on a CPU with AVX-512 BF16, where oneDNN is twice as fast as torch's MKL."""
    return x.dtype == torch.float32 and x.is_cpu and select_compute_dtype("cpu") == torch.bfloat16


def _apply_onednn_linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def multiply_matrices(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Return ``left @ right``, for matrices that do not require gradients."""
    return _apply_onednn_linear(left, right.T, None) if should_use_onednn(left) else left @ right


class _MixedPrecisionLinear(torch.autograd.Function):
    """A float32 linear layer whose gradients are computed in bfloat16."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(x, weight)
        return _apply_onednn_linear(x, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (x, weight), output_gradient = context.saved_tensors, gradients[0].bfloat16()
        input_gradient = (output_gradient @ weight.bfloat16()).float() if context.needs_input_grad[0] else None
        return input_gradient, (output_gradient.T @ x.bfloat16()).float(), gradients[0].sum(0)


@torch.jit.unused
def apply_training_linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """Apply a linear layer in the dtype of ``x``. With oneDNN, the backward pass is computed in bfloat16."""
    if should_use_onednn(x):
        return _MixedPrecisionLinear.apply(x, weight, bias)
    return nn.functional.linear(x, weight, bias)
