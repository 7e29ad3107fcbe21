"""Grounding of a parsed instruction in the map: which tracks it names, the goal, and the search for what is missing."""

from collections.abc import Sequence

import torch
from torch import nn

from humanoid_horizon.rooms.generation.goal_relations import EDGE_GAP, FLOOR_GAP
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.geometry import make_one_hot
from humanoid_horizon.student.language.sentences import ON_TOP_RELATION_COUNT, RELATIONS
from humanoid_horizon.student.mapping import FAR_AWAY, TRACK_COUNT, make_track_boxes, make_wall_boxes
from humanoid_horizon.student.perception.detections import compute_position_error
from humanoid_horizon.student.state import VIEWPOINT_COUNT, State, Status, get_tracks
from humanoid_horizon.utils.se2 import rotate_2d

SCAN_ANGLE = 5.3
"""The rotation, in radians, that completes a scan. The camera's field of view covers the rest."""
CONFIDENT_SCORE, ACCEPTED_SCORE, LOST_SCORE = 0.7, 0.3, 0.1
"""The match scores that end a first scan early, that suffice after it, and below which a target counts as lost."""
CONFIDENT_ERROR = 0.15
"""The largest error of the landmark's center, in metres, with which a first scan ends early."""
UNKNOWN_NAME_PROBABILITY, UNKNOWN_RELATION_PROBABILITY = 0.15, 0.5
"""The parser's probabilities of "unknown" above which an instruction is refused."""
FAMILY_MATCH = 0.7
"""The match of a category that looks like the named one."""

_RELATION_OFFSETS = {
    "middle": ((0, 0), (0, 0)),
    "left_end": ((-1, 0), (1, 0)),
    "right_end": ((1, 0), (-1, 0)),
    "front_edge": ((0, -1), (0, 1)),
    "left": ((-1, -1), (-1, 0)),
    "right": ((1, -1), (1, 0)),
    "front": ((0, -1), (0, -1)),
    "behind": ((0, 1), (0, 1)),
}
"""The goal in the landmark's frame, as multiples of its half extents and of the object's radius with its gap."""


def compute_goal(landmark_box: torch.Tensor, object_box: torch.Tensor, relation: torch.Tensor) -> torch.Tensor:
    """Return the center and yaw (N, 4) of the goal of a one-hot ``relation``, as the room generator defines it."""
    factors = relation @ relation.new_tensor([_RELATION_OFFSETS[name] for name in RELATIONS]).flatten(1)
    is_on_top = relation[:, :ON_TOP_RELATION_COUNT].sum(1, keepdim=True)
    margin = object_box[:, 3:5].amax(1, keepdim=True) + FLOOR_GAP + is_on_top * (EDGE_GAP - FLOOR_GAP)
    offset = rotate_2d(factors[:, :2] * landmark_box[:, 3:5] + factors[:, 2:] * margin, landmark_box[:, 6:])
    height = is_on_top * (landmark_box[:, 2:3] + landmark_box[:, 5:6]) + object_box[:, 5:6]
    return torch.cat([landmark_box[:, :2] + offset, height, landmark_box[:, 6:]], dim=1)


class Grounding(nn.Module):
    """Matches the parser's categories with the map's tracks. It has no parameters."""

    def __init__(self, categories: Sequence[Category]) -> None:
        super().__init__()
        similarity = [
            [1.0 if a is b else FAMILY_MATCH * (a.family == b.family) for b in categories] for a in categories
        ]
        self.similarity = nn.Buffer(torch.tensor(similarity), persistent=False)
        self.has_surface = nn.Buffer(torch.tensor([float(entry.has_surface) for entry in categories]), persistent=False)
        self.nominal_mass = nn.Buffer(torch.tensor([entry.mass or 0.0 for entry in categories]), persistent=False)

    def interpret_instruction(self, *logits: torch.Tensor) -> State:
        """Return the state entries of an instruction, from the parser's ``logits``."""
        objects, landmarks, relations = (values.softmax(1) for values in logits)
        relation_index = relations[:, :-1].argmax(1, keepdim=True)
        is_allowed = torch.maximum(self.has_surface, (relation_index >= ON_TOP_RELATION_COUNT).float())
        allowed_landmarks = landmarks[:, :-1] * is_allowed
        status = (allowed_landmarks.sum(1, keepdim=True) < 0.1) * float(Status.UNKNOWN_REQUEST)
        for probabilities, threshold, refusal in (
            (relations, UNKNOWN_RELATION_PROBABILITY, Status.UNKNOWN_REQUEST),
            (landmarks, UNKNOWN_NAME_PROBABILITY, Status.UNKNOWN_LANDMARK),
            (objects, UNKNOWN_NAME_PROBABILITY, Status.UNKNOWN_OBJECT),
        ):
            status = torch.where(probabilities[:, -1:] > threshold, float(refusal), status)
        return {
            "status": status,
            "object_match": self._compute_match(objects[:, :-1]),
            "landmark_match": self._compute_match(allowed_landmarks),
            "relation": make_one_hot(relation_index, len(RELATIONS)),
        }

    def _compute_match(self, probabilities: torch.Tensor) -> torch.Tensor:
        """Return how well each category fits a name. A generic name, such as "table", fits several in full."""
        fits = (8 * probabilities / probabilities.amax(1, keepdim=True).clamp(min=1e-9) - 0.3).clamp(0, 1)
        return (fits[:, :, None] * self.similarity).amax(1)

    def select_targets(self, state: State) -> State:
        """Return the entries that follow from the map: the object, the landmark, the goal and the search's status."""
        tracks, status = get_tracks(state), state["status"]
        boxes, probabilities = make_track_boxes(tracks), tracks.class_logits.softmax(2)[..., 1:]
        is_object_locked = (status == Status.CARRYING) | (status == Status.PLACED) | (state["is_moving"] > 0)
        slots, scores = {}, []
        for role, hysteresis in (("object", 0.1 + 2.0 * is_object_locked[:, None]), ("landmark", 0.1)):
            score = probabilities @ state[f"{role}_match"][..., None] * (tracks.evidence / 2).clamp(max=1)
            best = (score + hysteresis * state[f"{role}_slot"]).argmax(1)
            slots[f"{role}_slot"] = make_one_hot(best, TRACK_COUNT)[..., None]
            scores.append((score * slots[f"{role}_slot"]).sum(1))
        object_slot, landmark_slot = slots.values()
        object_box = torch.where(state["is_moving"] > 0, state["object_box"], (object_slot * boxes).sum(1))
        category_scores = ((object_slot * probabilities).sum(1) + 0.02) * (state["object_match"] ** 4 + 1e-3)
        category = (category_scores * (self.nominal_mass > 0)).argmax(1, keepdim=True)
        boxes = torch.cat([boxes[..., :2] + FAR_AWAY * object_slot, boxes[..., 2:]], dim=2)
        goal = compute_goal((landmark_slot * boxes).sum(1), object_box, state["relation"])
        landmark_error = (compute_position_error(tracks.precision) * landmark_slot).sum(1)
        return (
            slots
            | self._advance_search(state, torch.minimum(*scores), landmark_error, is_object_locked)
            | {
                "object_box": object_box,
                "object_category": torch.where(is_object_locked, state["object_category"], category.float()),
                "object_mass": torch.where(is_object_locked, state["object_mass"], self.nominal_mass[category]),
                "goal": torch.where(scores[1] < LOST_SCORE, state["goal"], goal),
                "obstacles": torch.cat([boxes, make_wall_boxes(state["walls"])], dim=1),
                "is_placed": state["is_placed"] * (tracks.evidence > 0),
            }
        )

    def _advance_search(
        self, state: State, score: torch.Tensor, landmark_error: torch.Tensor, is_object_locked: torch.Tensor
    ) -> State:
        """Scan on the spot, then walk to another viewpoint and scan again, until both targets reach ``score``."""
        status = state["status"]
        is_scan_complete = (status == Status.SCANNING) & (state["scan_angle"] > SCAN_ANGLE)
        scan_count = state["scan_count"] + is_scan_complete
        is_confident = (score > CONFIDENT_SCORE) & (landmark_error < CONFIDENT_ERROR)
        is_found = is_confident | ((scan_count > 0) & (score > ACCEPTED_SCORE))
        is_searching = (status <= Status.EXPLORING) | (status == Status.NOT_FOUND)
        has_arrived = (status == Status.EXPLORING) & (state["remaining_length"] < 0.5)
        is_lost = (status == Status.APPROACHING) & (score < LOST_SCORE) & ~is_object_locked
        next_status = status
        for condition, value in (
            (is_scan_complete, Status.EXPLORING),
            (is_scan_complete & (scan_count >= VIEWPOINT_COUNT), Status.NOT_FOUND),
            (has_arrived | is_lost, Status.SCANNING),
            (is_searching & is_found, Status.APPROACHING),
        ):
            next_status = torch.where(condition, float(value), next_status)
        is_unused = torch.arange(VIEWPOINT_COUNT, device=status.device) >= state["scan_count"]
        is_unchanged = next_status == status
        return {
            "status": next_status,
            "scan_count": scan_count,
            "scan_angle": state["scan_angle"] * is_unchanged,
            "viewpoints": torch.where(
                (is_unused & is_scan_complete)[..., None], state["pose"][:, None, :2], state["viewpoints"]
            ),
            "steps_to_replan": state["steps_to_replan"] * is_unchanged,
        }
