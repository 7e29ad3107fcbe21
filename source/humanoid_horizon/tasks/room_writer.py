"""The contents of the scene's slots for each room, and the writer that loads them into an environment."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from humanoid_horizon.physics.model_writers import BoxSlots, MassSlots
from humanoid_horizon.physics.stepping import EMPTY_HALF_EXTENT
from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.rooms.room_batch import RoomBatch

COLOR = slice(len(Box), len(Box) + 3)
"""A row of a box slot is a ``Box`` followed by these columns."""
_UNUSED_SLOT_HEIGHT = 20.0


class MassProperties:
    """The columns of a row of ``RoomSlots.masses``."""

    MASS = 0
    CENTER = slice(1, 4)
    MOMENTS = slice(4, 7)
    """The principal moments of inertia."""
    AXES = slice(7, 11)
    """The xyzw rotation of the principal axes."""


class RoomSlots(NamedTuple):
    """The contents of the scene's slots for each of R rooms."""

    fixed: np.ndarray
    """(R, F, 10): the boxes of the walls and the furniture, with their colors."""
    parts: np.ndarray
    """(R, S, P, 10): the boxes of each object, in its frame."""
    masses: np.ndarray
    """(R, S, 11): the :class:`MassProperties` of each object."""

    @classmethod
    def from_room_batch(cls, rooms: RoomBatch) -> "RoomSlots":
        """Return the slots of ``rooms``. An unused slot is a tiny box, high above the room or inside its object."""
        fixed = np.concatenate([rooms.fixed_parts, rooms.fixed_colors], axis=-1)
        fixed[fixed[..., Box.HALF_X] == 0, Box.Z] = _UNUSED_SLOT_HEIGHT
        parts = np.pad(rooms.object_parts, [(0, 0)] * 3 + [(0, COLOR.stop - rooms.object_parts.shape[-1])])
        is_used = parts[..., Box.HALF_X, None] > 0
        parts[..., Box.CENTER] = np.where(is_used, parts[..., Box.CENTER], parts[:, :, :1, Box.CENTER])
        parts[..., COLOR] = rooms.object_colors[:, :, None]
        for boxes in (fixed, parts):
            boxes[..., Box.HALF_EXTENTS] = boxes[..., Box.HALF_EXTENTS].clip(min=EMPTY_HALF_EXTENT)
        moments, axes = np.linalg.eigh(rooms.object_inertia.astype(float))
        axes *= np.sign(np.linalg.det(axes))[..., None, None]
        rotations = Rotation.from_matrix(axes.reshape(-1, 3, 3)).as_quat().reshape(*moments.shape[:2], 4)
        return cls(
            fixed, parts, np.concatenate([rooms.object_mass[..., None], rooms.object_com, moments, rotations], -1)
        )


class RoomWriter:
    """Writes rooms into running environments, under either MuJoCo preset."""

    def __init__(self, slots: RoomSlots, origins: torch.Tensor) -> None:
        self._tables = [torch.tensor(table, dtype=torch.float32, device=origins.device) for table in slots]
        self._origins = origins
        self._fixed, self._parts = BoxSlots(r".*/Room/part_\d+"), BoxSlots(r".*/Object_\d+/part_\d+")
        self._masses = MassSlots(r".*/Object_\d+")

    def __call__(self, env_ids: torch.Tensor, rooms: torch.Tensor) -> None:
        """Write the walls, furniture, object shapes and masses of ``rooms`` (n,) to ``env_ids`` (n,)."""
        fixed, parts, masses = (table[rooms] for table in self._tables)
        fixed[..., Box.CENTER] += self._origins[env_ids, None]
        self._fixed.write(env_ids, fixed)
        self._parts.write(env_ids, parts.flatten(1, 2))
        self._masses.write(env_ids, masses)
