"""The state of the object while it is handled, estimated from proprioception: the camera cannot see it well then."""

import torch
from torch import nn
from torch.nn import functional

from humanoid_horizon.student.geometry import clamp_norm, compute_box_distances, compute_length
from humanoid_horizon.student.state import State
from humanoid_horizon.student.teacher_inputs import ObjectEstimate, TrueObjectState, compute_grasp, compute_object_axes
from humanoid_horizon.utils.se2 import direction_to_angle, rotate_2d, transform_to_local, wrap_angle

FEATURE_COUNT = 42
_SIZES = (4, 2, 6, 1, 1, 4, 1)
"""The outputs: corrections of the center and yaw, tilt, velocity, clearance, a correction of the log mass, and the
probabilities of the contacts and of the object moving."""
_SCALES = (*[0.02] * 3, 0.05, *[0.1] * 2, *[0.3] * 3, *[1.0] * 3, 0.04, 0.3)
_REGRESSION_COUNT = len(_SCALES)


def get_object_estimate(state: State, proportions: torch.Tensor) -> ObjectEstimate:
    """Return the object of ``state`` in the heading frame."""
    pose, box = state["pose"], state["object_box"]
    local_box = torch.cat([transform_to_local(pose, box[:, :3]), box[:, 3:6], box[:, 6:] - pose[:, 2:]], dim=1)
    fields = (state["object_mass"], state["object_clearance"], state["contacts"])
    return ObjectEstimate(local_box, state["object_tilt"], state["object_velocity"], proportions, *fields)


def move_object_with_hands(state: State, old_hands: torch.Tensor, new_hands: torch.Tensor) -> State:
    """Return ``state`` with a held object displaced as the hands (N, 2, 3) were, in the map frame."""
    shift = (new_hands - old_hands).mean(1)
    turn = wrap_angle(
        direction_to_angle(new_hands[:, 1] - new_hands[:, 0]) - direction_to_angle(old_hands[:, 1] - old_hands[:, 0])
    )
    weight = state["is_moving"] * (2 * state["contacts"][:, :2].amin(1, keepdim=True)).clamp(max=1)
    return state | {"object_box": state["object_box"] + weight * torch.cat([shift, 0 * shift, turn], dim=1)}


def compute_support_gap(state: State) -> torch.Tensor:
    """Return the height (N, 1) of the object's underside above the highest mapped surface beneath it."""
    box, obstacles = state["object_box"], state["obstacles"]
    tops = obstacles[..., 2:3] + obstacles[..., 5:6]
    is_beneath = compute_box_distances(box[:, None, :2], obstacles) < 0.8 * box[:, None, 3:5].amin(2, keepdim=True)
    return box[:, 2:3] - box[:, 5:6] - (tops * (is_beneath & (tops < box[:, None, 2:3]))).amax(1)


def build_object_features(state: State, estimate: ObjectEstimate, hands: torch.Tensor) -> torch.Tensor:
    """Return the ``FEATURE_COUNT`` inputs of the estimator that describe the prior ``estimate``."""
    center, yaw = estimate.box[:, :3], estimate.box[:, 6:]
    grasp = compute_grasp(estimate, compute_object_axes(yaw, estimate.tilt))
    offsets = grasp.center[:, None] + torch.stack([-grasp.to_left_hand, grasp.to_left_hand], dim=1) - hands
    yaw_error = wrap_angle(yaw - direction_to_angle(hands[:, 1] - hands[:, 0]), torch.pi / 2)
    heights = torch.cat(
        [compute_support_gap(state), center[:, 2:] - state["object_rest_height"], estimate.clearance], 1
    )
    features = [
        2 * clamp_norm(center[:, :2], 1.0),
        center[:, 2:],
        10 * clamp_norm(offsets, 0.25).flatten(1),
        25 * clamp_norm(offsets.mean(1), 0.1),
        (30 * (compute_length(hands[:, 1] - hands[:, 0]) / 2 - compute_length(grasp.to_left_hand))).clamp(-2, 2),
        (10 * yaw_error).clamp(-3, 3),
        5 * estimate.tilt,
        estimate.velocity.clamp(-2, 2),
        10 * heights.clamp(-0.15, 0.3),
        5 * torch.cat([grasp.half_width, grasp.half_depth, grasp.height, estimate.box[:, 5:6]], dim=1) - 1.2,
        3 * estimate.proportions,
        2 * (estimate.mass.clamp(min=1) / 8).log(),
        2 * estimate.contacts - 1,
        2 * state["is_moving"] - 1,
        2 * state["was_moved"] - 1,
        (state["loose_steps"] / 10).clamp(max=1),
    ]
    return torch.cat(features, dim=1)


def apply_object_update(state: State, update: torch.Tensor) -> State:
    """Return ``state`` after the estimator's ``update``. An object at rest stays where the map has it."""
    motion, tilt, velocity, clearance, log_mass_change, contacts, moving_probability = update.split(_SIZES, dim=1)
    is_moving, box = (moving_probability > 0.5).float(), state["object_box"]
    has_stopped, gap = (1 - is_moving) * state["is_moving"], compute_support_gap(state)
    shift = is_moving * rotate_2d(motion[:, :3], state["pose"][:, 2:])
    shift = shift - functional.pad(has_stopped * gap * (gap.abs() < 0.2), (2, 0))
    box = box + torch.cat([shift, 0 * shift, is_moving * motion[:, 3:]], dim=1)
    return state | {
        "object_box": box,
        "object_tilt": is_moving * tilt,
        "object_velocity": is_moving * velocity,
        "object_clearance": is_moving * clearance,
        "object_mass": (state["object_mass"] * (is_moving * log_mass_change).exp()).clamp(2, 25),
        "object_rest_height": torch.where(is_moving > 0, state["object_rest_height"], box[:, 2:3]),
        "contacts": contacts,
        "is_moving": is_moving,
        "was_moved": torch.maximum(state["was_moved"], is_moving),
        "loose_steps": (state["loose_steps"] + 1) * (contacts[:, :2].amin(1, keepdim=True) < 0.5),
    }


def compute_true_update(estimate: ObjectEstimate, truth: TrueObjectState, is_same_object: torch.Tensor) -> torch.Tensor:
    """Return the update that turns the prior ``estimate`` into ``truth``, up to the symmetry of a box.

    Where the student has chosen another object, that one is labeled as untouched and at rest.
    """
    contacts = torch.cat([truth.contacts[:, :2] * is_same_object, truth.contacts[:, 2:]], dim=1)
    is_moving = (truth.contacts[:, :2].sum(1, keepdim=True) > 0) | (compute_length(truth.velocity[:, :3]) > 0.05)
    motion = [truth.center - estimate.box[:, :3], wrap_angle(truth.yaw - estimate.box[:, 6:], torch.pi / 2)]
    log_mass_change = (truth.mass / estimate.mass.clamp(min=2)).log()
    return torch.cat(
        [*motion, truth.tilt, truth.velocity, truth.clearance, log_mass_change, contacts, is_moving & is_same_object], 1
    )


class ObjectEstimator(nn.Module):
    """A learned filter step: from the body's features and the prior estimate to an update of that estimate."""

    def __init__(self, body_feature_count: int, width: int = 256) -> None:
        super().__init__()
        self.width = width
        self.input_layer = nn.Sequential(nn.Linear(body_feature_count + FEATURE_COUNT, width), nn.SiLU())
        self.hidden_layers = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.head = nn.Linear(width + FEATURE_COUNT, sum(_SIZES))
        self.head.weight.data *= 0.1
        self.scales = nn.Buffer(torch.tensor(_SCALES), persistent=False)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the raw outputs, and the last hidden layer."""
        hidden = self.input_layer(features)
        hidden = functional.silu(hidden + self.hidden_layers(hidden))
        return self.head(torch.cat([hidden, features[:, -FEATURE_COUNT:]], dim=1)), hidden

    def decode_update(self, outputs: torch.Tensor) -> torch.Tensor:
        """Return the update for :func:`apply_object_update`."""
        return torch.cat(
            [outputs[:, :_REGRESSION_COUNT] * self.scales, outputs[:, _REGRESSION_COUNT:].sigmoid()], dim=1
        )

    def compute_loss(self, outputs: torch.Tensor, true_update: torch.Tensor) -> torch.Tensor:
        """Return the loss of ``outputs``. The object's motion counts only while it moves."""
        targets, is_moving = true_update[:, :_REGRESSION_COUNT] / self.scales, true_update[:, -1:]
        errors = functional.smooth_l1_loss(outputs[:, :_REGRESSION_COUNT], targets, reduction="none", beta=0.5)
        cross_entropy = functional.binary_cross_entropy_with_logits(
            outputs[:, _REGRESSION_COUNT:], true_update[:, _REGRESSION_COUNT:]
        )
        return (errors * is_moving).mean() + 2 * cross_entropy
