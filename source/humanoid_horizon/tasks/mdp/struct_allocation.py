"""Construction of the Warp structs that kernels take as arguments."""

from collections.abc import Callable
from typing import Any

import torch
import warp as wp


def allocate_struct[V](
    struct_type: Any, view_type: Callable[..., V], row_count: int, column_count: int, device: str, **existing: Any
) -> tuple[Any, V]:
    """Return an instance of a struct of arrays, and a ``view_type`` of tensors that share the arrays' memory.

    A field that is named in ``existing`` uses that tensor. Any other is zeros of shape (``row_count``,) or
    (``row_count``, ``column_count``).
    """
    instance, views = struct_type(), dict[str, torch.Tensor]()
    for name, field in struct_type.vars.items():
        if name in existing:
            array = wp.from_torch(existing[name], field.type.dtype)
        else:
            array = wp.zeros((row_count, column_count)[: field.type.ndim], field.type.dtype, device=device)
        setattr(instance, name, array)
        views[name] = wp.to_torch(array)
    return instance, view_type(**views)


def wrap_tensors(struct_type: Any, source: object) -> Any:
    """Return an instance of a struct of arrays that share memory with the tensors of the same names in ``source``."""
    instance = struct_type()
    for name, field in struct_type.vars.items():
        setattr(instance, name, wp.from_torch(getattr(source, name), field.type.dtype))
    return instance


def copy_scalars(struct_type: Any, source: object, **replacements: float) -> Any:
    """Return an instance of a struct of scalars, copied by name from ``replacements`` or else from ``source``."""
    instance = struct_type()
    for name in struct_type.vars:
        setattr(instance, name, replacements[name] if name in replacements else getattr(source, name))
    return instance
