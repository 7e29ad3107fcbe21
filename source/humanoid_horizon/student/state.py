"""A student's memory within an episode: named float tensors with one row for each environment, all zero at first."""

from collections.abc import Callable
from enum import IntEnum

import torch

from humanoid_horizon.student.language.sentences import RELATIONS
from humanoid_horizon.student.mapping import TRACK_COUNT
from humanoid_horizon.student.perception.detections import WALL_BIN_COUNT, Items
from humanoid_horizon.student.planner import PATH_VERTEX_COUNT

type State = dict[str, torch.Tensor]

VIEWPOINT_COUNT = 4
"""The number of positions from which the student scans the room before it reports ``NOT_FOUND``."""


class Status(IntEnum):
    """What the student is doing. From ``PLACED`` on, it stands still."""

    SCANNING = 0
    EXPLORING = 1
    APPROACHING = 2
    CARRYING = 3
    PLACED = 4
    NOT_FOUND = 5
    UNKNOWN_OBJECT = 6
    UNKNOWN_LANDMARK = 7
    UNKNOWN_REQUEST = 8


def get_state_shapes(category_count: int, body_state_size: int, link_count: int) -> dict[str, tuple[int, ...]]:
    """Return the shape of each entry of the state. Positions are in the map frame, which is the robot's first pose."""
    return {
        "status": (1,),
        "pose": (3,),
        "goal": (4,),
        "object_box": (7,),
        "previous_body_state": (body_state_size,),
        "velocity_changes": (3 * link_count,),
        # The instruction.
        "instruction_key": (8,),
        "object_match": (category_count,),
        "landmark_match": (category_count,),
        "relation": (len(RELATIONS),),
        # The map.
        "track_evidence": (TRACK_COUNT, 1),
        "track_center": (TRACK_COUNT, 3),
        "track_precision": (TRACK_COUNT, 3, 3),
        "track_shape": (TRACK_COUNT, 10),
        "track_shape_precision": (TRACK_COUNT, 6),
        "track_class_logits": (TRACK_COUNT, 1 + category_count),
        "is_placed": (TRACK_COUNT, 1),
        "walls": (WALL_BIN_COUNT, 5),
        "obstacles": (TRACK_COUNT + WALL_BIN_COUNT, 7),
        # The search.
        "scan_angle": (1,),
        "scan_count": (1,),
        "hold_position": (2,),
        "viewpoints": (VIEWPOINT_COUNT, 2),
        "object_slot": (TRACK_COUNT, 1),
        "landmark_slot": (TRACK_COUNT, 1),
        # The object.
        "object_category": (1,),
        "object_tilt": (2,),
        "object_velocity": (6,),
        "object_mass": (1,),
        "object_clearance": (1,),
        "object_rest_height": (1,),
        "contacts": (4,),
        "is_moving": (1,),
        "was_moved": (1,),
        "loose_steps": (1,),
        # The plan.
        "path": (PATH_VERTEX_COUNT - 1, 2),
        "base_heading": (1,),
        "base_reach": (1,),
        "planned_target": (3,),
        "steps_to_replan": (1,),
        "remaining_length": (1,),
    }


def get_tracks(state: State) -> Items:
    """Return the map's tracks."""
    return Items(*(state[f"track_{name}"] for name in Items._fields))


def make_track_entries(tracks: Items) -> State:
    """Return ``tracks`` as entries of the state."""
    return {f"track_{name}": value for name, value in zip(Items._fields, tracks, strict=True)}


def is_exporting() -> bool:
    """Return whether a TorchScript or an ONNX export is recording a static graph."""
    return torch.jit.is_tracing() or torch.compiler.is_exporting()


def select_entries(mask: torch.Tensor, updates: State, state: State) -> State:
    """Return ``state`` with the rows of ``updates`` where ``mask`` (N, 1) is true."""
    masks = {rank: mask.reshape(-1, *[1] * (rank - 1)) for rank in {value.dim() for value in updates.values()}}
    return state | {name: torch.where(masks[value.dim()], value, state[name]) for name, value in updates.items()}


class _SelectedRows(dict):
    """The rows ``indices`` of the entries of ``state``, each copied on first access."""

    def __init__(self, state: State, indices: torch.Tensor) -> None:
        self.state, self.indices = state, indices

    def __missing__(self, name: str) -> torch.Tensor:
        return self.setdefault(name, self.state[name].index_select(0, self.indices))


def update_where(
    mask: torch.Tensor, compute_updates: Callable[..., State], state: State, *inputs: torch.Tensor
) -> State:
    """Return ``state`` with the entries of ``compute_updates(state, *inputs)`` where ``mask`` (N, 1) is true.

    Only those rows are computed, except in an export, whose graph is static.
    """
    if is_exporting():
        return select_entries(mask, compute_updates(state, *inputs), state)
    indices = mask[:, 0].nonzero()[:, 0]
    if not len(indices):
        return state
    updates = compute_updates(_SelectedRows(state, indices), *(value.index_select(0, indices) for value in inputs))
    return state | {name: state[name].index_copy(0, indices, value) for name, value in updates.items()}
