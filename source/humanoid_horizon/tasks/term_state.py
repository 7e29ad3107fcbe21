"""The per-room training state that checkpoints store, and the hashes that identify its rooms."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any

import numpy as np

from humanoid_horizon.rooms.room_batch import RoomBatch

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def compute_room_keys(rooms: RoomBatch) -> list[str]:
    """Return a hash for each room of its start pose and its objects' start and goal poses, rounded to 0.001."""
    arrays = (rooms.start, rooms.object_start, rooms.object_goal)
    rows = np.hstack([array.reshape(len(array), -1) for array in arrays]).astype(float)
    return [hashlib.sha256(row.tobytes()).hexdigest()[:12] for row in (1000 * rows).round().astype("<i8")]


def collect_term_states(env: TransportEnv) -> dict[str, Any]:
    """Return the ``state_dict`` of each stateful term of ``env``, with a hash of its rooms."""
    states = {name: term.state_dict() for name, term in _find_stateful_terms(env).items()}
    return {"rooms": _hash_rooms(env.room_batch), "terms": states}


def restore_term_states(env: TransportEnv, saved: dict[str, Any]) -> None:
    """Load the result of :func:`collect_term_states`. It is indexed by room, so it is ignored if the rooms differ."""
    if saved["rooms"] != _hash_rooms(env.room_batch):
        print("[INFO]: The checkpoint was trained on other rooms: start buffers and curriculum begin empty.")
        return
    for name, term in _find_stateful_terms(env).items():
        if name in saved["terms"]:
            term.load_state_dict(saved["terms"][name])


def _hash_rooms(rooms: RoomBatch) -> str:
    arrays = (rooms.fixed_parts, rooms.object_parts, rooms.object_start, rooms.object_goal, rooms.object_mass)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _find_stateful_terms(env: TransportEnv) -> dict[str, Any]:
    """Return the event and curriculum terms that have a ``state_dict`` method, by their configuration path."""
    cfgs = {f"events.{name}": cfg for name, cfg in vars(env.event_manager.cfg).items()}
    cfgs |= {f"curriculum.{name}": cfg for name, cfg in vars(env.curriculum_manager.cfg).items()}
    return {name: cfg.func for name, cfg in cfgs.items() if hasattr(getattr(cfg, "func", None), "state_dict")}
