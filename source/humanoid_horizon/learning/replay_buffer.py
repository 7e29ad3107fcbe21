"""A replay buffer of fixed size."""

import math
from collections.abc import Mapping
from typing import Any

import torch


def select_storage_device(device: torch.device, byte_count: int) -> torch.device:
    """Return ``device``, or the CPU if ``byte_count`` is more than half of the free memory of that CUDA device."""
    if device.type == "cuda" and 2 * byte_count > torch.cuda.mem_get_info(device)[0]:
        print(f"[INFO]: The replay buffer needs {byte_count / 1e9:.1f} GB: storing it in host memory, not on {device}.")
        return torch.device("cpu")
    return device


class ReplayBuffer:
    """Up to ``capacity`` rows of named tensors. Once it is full, new rows overwrite the oldest.

    With ``random_eviction`` they overwrite random rows, so the buffer covers more episodes. Samples are returned on the
    device of the added rows, wherever :func:`select_storage_device` stores them.
    """

    def __init__(self, capacity: int, random_eviction: bool = False) -> None:
        self.capacity, self.random_eviction = capacity, random_eviction
        self.columns: dict[str, torch.Tensor] = {}
        self._added_count = 0
        self._device = self._storage_device = torch.device("cpu")

    def __len__(self) -> int:
        return min(self._added_count, self.capacity)

    def add(self, rows: Mapping[str, Any]) -> None:
        """Store ``rows``, tensors with the same first dimension. The first call selects the storage device."""
        first = next(iter(rows.values()))
        if not self.columns:
            row_bytes = sum(math.prod(value.shape[1:]) * value.element_size() for value in rows.values())
            self._device = first.device
            self._storage_device = select_storage_device(first.device, self.capacity * row_bytes)
        indices = (self._added_count + torch.arange(len(first), device=self._device)) % self.capacity
        if self.random_eviction and self._added_count >= self.capacity:
            indices = torch.randperm(self.capacity, device=self._device)[indices]
        self._write_rows(indices, rows)
        self._added_count += len(first)

    def replace_random_rows(self, rows: Mapping[str, Any]) -> None:
        """Overwrite distinct random rows with ``rows``, of which there must be at most ``len(self)``."""
        row_count = len(next(iter(rows.values())))
        self._write_rows(torch.randperm(len(self), device=self._device)[:row_count], rows)

    def sample(self, count: int, *names: str) -> dict[str, torch.Tensor]:
        """Return ``count`` rows, drawn uniformly with replacement, of the columns ``names`` or of all."""
        indices = torch.randint(len(self), (count,), device=self._device).to(self._storage_device)
        return {name: self.columns[name].index_select(0, indices).to(self._device) for name in names or self.columns}

    def copy_column(self, name: str) -> torch.Tensor:
        """Return a copy of the stored rows of the column ``name``, on the storage device."""
        return self.columns[name][: len(self)].clone()

    def _write_rows(self, indices: torch.Tensor, rows: Mapping[str, Any]) -> None:
        indices = indices.to(self._storage_device)
        for name, value in rows.items():
            if name not in self.columns:
                self.columns[name] = value.new_empty(self.capacity, *value.shape[1:], device=self._storage_device)
            self.columns[name][indices] = value.to(self._storage_device)
