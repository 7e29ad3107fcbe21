"""The error for a full contact or constraint buffer, and a MuJoCo Warp solver that raises it."""

from collections.abc import Callable
from typing import Any

import torch
import warp as wp
from mujoco_warp import OverflowType
from newton import Model
from newton.solvers import SolverMuJoCo

from humanoid_horizon.errors import InputError

_CONTACT_FLAGS = int(OverflowType.BROADPHASE | OverflowType.NARROWPHASE | OverflowType.CCD)
_CONSTRAINT_FLAGS = int(OverflowType.NEFC | OverflowType.NJMAX_NNZ)


class BufferOverflowError(InputError):
    """A physics buffer was too small, so contacts were dropped and the simulated state is invalid."""


def format_overflow(location: str, setting: str, value: int) -> str:
    """Return the message for the buffer that ``env.sim.physics.{setting}={value}`` sizes."""
    return (
        f"Physics buffer overflow in {location}: {setting.rpartition('.')[2]}={value} is too small, and contacts were "
        f"dropped. Raise it, for example with env.sim.physics.{setting}={2 * value}"
    )


class SolverMuJoCoChecked(SolverMuJoCo):
    """Newton's MuJoCo solver with a check of MuJoCo Warp's overflow flags, which stay set once they are set."""

    def __init__(self, model: Model, *, nconmax: int, njmax: Any, **options: Any) -> None:
        super().__init__(model, nconmax=nconmax, njmax=njmax, **options)
        self.nconmax, self.njmax = nconmax, njmax
        self.describe_world: Callable[[int], str] = "environment {}".format
        """Returns the text that identifies a world index in an error message."""
        # The same option prints a line for each world and step that reaches the iteration limit, which is intended.
        self.mjw_model.opt.warn_overflow = False
        self._device_flags = self._host_flags = wp.to_torch(self.mjw_data.overflow)
        if self._device_flags.is_cuda:
            self._host_flags = torch.zeros(len(self._device_flags), dtype=self._device_flags.dtype, pin_memory=True)

    def fetch_overflow_flags(self) -> None:
        """Enqueue a copy of the flags to the host. It is complete after the caller's next device synchronization."""
        if self._host_flags is not self._device_flags:
            self._host_flags.copy_(self._device_flags, non_blocking=True)

    def check_overflow(self) -> None:
        """Raise :class:`BufferOverflowError` if a fetched flag is set. Otherwise the device is not accessed."""
        flags = self._host_flags.numpy()
        for mask, setting in ((_CONTACT_FLAGS, "nconmax"), (_CONSTRAINT_FLAGS, "njmax")):
            if (flags & mask).any():
                # MuJoCo Warp pools the contacts of all worlds and flags them all: report the one with the most rows.
                worlds = (flags & mask).nonzero()[0]
                world = int(worlds[self.mjw_data.nefc.numpy()[worlds].argmax()])
                location = self.describe_world(world)
                raise BufferOverflowError(format_overflow(location, f"solver_cfg.{setting}", getattr(self, setting)))
