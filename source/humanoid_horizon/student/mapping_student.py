"""The mapping student: it parses the instruction, maps the room, plans on its map and controls the robot."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from humanoid_horizon.student import navigation, object_estimator, teacher_inputs
from humanoid_horizon.student.categories import Category
from humanoid_horizon.student.controller import Controller
from humanoid_horizon.student.geometry import compute_length
from humanoid_horizon.student.grounding import Grounding
from humanoid_horizon.student.language.parser import InstructionParser
from humanoid_horizon.student.mapping import MAX_EVIDENCE, find_visible_tracks, measure_heading_error, update_tracks
from humanoid_horizon.student.odometry import LinkStates, Odometry, split_body_state
from humanoid_horizon.student.perception import camera
from humanoid_horizon.student.perception.detections import Items
from humanoid_horizon.student.perception.detector import encode_shape
from humanoid_horizon.student.perception.pipeline import Perception
from humanoid_horizon.student.state import (
    State,
    get_state_shapes,
    get_tracks,
    is_exporting,
    make_track_entries,
    update_where,
)
from humanoid_horizon.utils.se2 import compose_poses, rotate_2d, transform_from_local, transform_to_local

MAX_CAMERA_PITCH = 1.15
"""Images taken in a deeper stoop show little but the robot and its object, and are skipped."""
MIN_SCAN_PROGRESS = 0.04
"""Radians that each step adds to a scan at least, so that a scan ends even if the robot cannot turn."""
CPU_CHUNK_SIZE = 12
PLACEMENT_ERROR = 0.05
"""The error, in metres, of the center of an object that was tracked from the hands."""

_STAGE_ENTRIES = (
    "scan_angle",
    "scan_count",
    "object_slot",
    "landmark_slot",
    "is_moving",
    "was_moved",
    "steps_to_replan",
)


class Proprioception(NamedTuple):
    """The ``body`` observation, unpacked. Positions are in the heading frame, with heights above the floor."""

    terms: dict[str, torch.Tensor]
    links: LinkStates
    pelvis: torch.Tensor
    hands: torch.Tensor
    """(N, 2, 3): right, then left."""
    level_frame: torch.Tensor
    """(N, 3): the planar pose of the camera's level frame."""
    attitude: torch.Tensor


class MappingNetwork(nn.Module):
    """One control step, as a function of the observations and an explicit :data:`~.state.State`."""

    def __init__(
        self,
        *,
        categories: Sequence[Mapping[str, Any]],
        uses_depth: bool,
        detector_width: int,
        embedding_size: int,
        robot: Mapping[str, Any],
        teacher_terms: Sequence[Sequence],
        teacher_layer_sizes: Sequence[int],
    ) -> None:
        """``robot`` has the ``body_terms``, ``link_count``, ``head_link``, ``hand_links`` and ``step_duration``."""
        super().__init__()
        self.categories, self.robot = [Category(**fields) for fields in categories], robot
        self.body_term_sizes: dict[str, int] = dict(robot["body_terms"])
        self.state_shapes = get_state_shapes(len(categories), self.body_term_sizes["body_state"], robot["link_count"])
        self.parser = InstructionParser(len(categories), embedding_size)
        self.perception = Perception(len(categories), uses_depth, detector_width)
        self.grounding, self.odometry = (
            Grounding(self.categories),
            Odometry(robot["link_count"], robot["step_duration"]),
        )
        body_feature_count = sum(self.body_term_sizes.values()) - 1 + teacher_layer_sizes[-1]
        self.estimator = object_estimator.ObjectEstimator(body_feature_count + 3 * robot["link_count"])
        self.controller = Controller(teacher_terms, teacher_layer_sizes, self.estimator.width)
        latent_size = teacher_layer_sizes[0] - sum(self.controller.term_sizes.values())
        self.shape_latents = nn.Buffer(torch.zeros(len(categories), latent_size))
        self.proportions = nn.Buffer(torch.zeros(len(categories), 5))
        self.feature_mean, self.feature_std = (nn.Buffer(torch.ones(body_feature_count)) for _ in range(2))
        self.action_offset, self.action_scale = (nn.Buffer(torch.ones(teacher_layer_sizes[-1])) for _ in range(2))

    def forward(
        self, body: torch.Tensor, image: torch.Tensor, instruction: torch.Tensor, state: State
    ) -> tuple[torch.Tensor, State]:
        """Return the action and the next state."""
        proprioception = self.read_body(body)
        state = self.update_beliefs(state, proprioception, instruction, self.detect_items, image)
        outputs, context = self.estimator(self.build_estimator_features(state, proprioception))
        state = object_estimator.apply_object_update(state, self.estimator.decode_update(outputs))
        state, terms = self.compute_teacher_terms(state, proprioception)
        return self.controller(self.controller.build_inputs(terms), context), state

    def read_body(self, body: torch.Tensor) -> Proprioception:
        """Unpack the ``body`` observation. The values of a diverged simulation must not become indices of the grid."""
        body = body.nan_to_num(0.0, 0.0, 0.0)
        terms = dict(zip(self.body_term_sizes, body.split(list(self.body_term_sizes.values()), dim=1), strict=True))
        links, head = split_body_state(terms["body_state"], self.robot["link_count"]), self.robot["head_link"]
        level_frame, attitude = camera.locate_camera(links.position[:, head], links.axes[:, head])
        return Proprioception(
            terms, links, links.position[:, 0], links.position[:, self.robot["hand_links"]], level_frame, attitude
        )

    def update_beliefs(
        self,
        state: State,
        proprioception: Proprioception,
        instruction: torch.Tensor,
        detect: Any,
        *sensor_data: torch.Tensor,
    ) -> State:
        """Return ``state`` after the robot's motion, any new instruction and any new image.

        ``detect(camera_pose, attitude, *sensor_data)`` has the results of :meth:`detect_items`.
        """
        state = self._integrate_motion(state, proprioception)
        key = instruction[:, :, : state["instruction_key"].shape[1]].float().sum(1)
        # A new instruction waits until a carried object has been put down.
        is_new_instruction = (compute_length(key - state["instruction_key"]) > 1e-3) & (
            state["object_clearance"] < 0.05
        )
        is_new_image = proprioception.terms["image_is_new"] > 0
        state = update_where(
            (is_new_image | is_new_instruction) & (state["was_moved"] > 0), self._move_object_track, state
        )
        state = update_where(is_new_instruction, self._begin_stage, state, instruction, key)

        def update_map(rows: State, level_frame: torch.Tensor, attitude: torch.Tensor, *data: torch.Tensor) -> State:
            tracks, camera_pose = get_tracks(rows), compose_poses(rows["pose"], level_frame)
            detections, walls, nearest_range = detect(camera_pose, attitude, *data)
            is_visible = find_visible_tracks(tracks, camera_pose, attitude, nearest_range)
            turn, pivot = (
                measure_heading_error(tracks, detections),
                nn.functional.pad(rows["pose"][:, None, :2], (0, 1)),
            )
            center = pivot + rotate_2d(detections.center - pivot, turn[:, None])
            tracks = update_tracks(tracks, detections._replace(center=center), is_visible)
            pose = rows["pose"] + nn.functional.pad(turn, (2, 0))
            return make_track_entries(tracks) | {"walls": 0.97 * rows["walls"] + walls, "pose": pose}

        camera_inputs = (proprioception.level_frame, proprioception.attitude, *sensor_data)
        # A handled object hides much of the room, and would itself be mapped as an obstacle.
        is_view_useful = (proprioception.attitude[:, 1:2] < MAX_CAMERA_PITCH) & (state["is_moving"] == 0)
        state = update_where(is_new_image & is_view_useful, update_map, state, *camera_inputs)
        return update_where(is_new_image | is_new_instruction, self.grounding.select_targets, state)

    def detect_items(
        self, camera_pose: torch.Tensor, attitude: torch.Tensor, image: torch.Tensor
    ) -> tuple[Items, torch.Tensor, torch.Tensor]:
        """Return the results of :class:`Perception` in the map frame. A CPU works on chunks that fit its cache."""
        if is_exporting() or not image.is_cpu:
            return self.perception(camera_pose, attitude, image)
        chunks = zip(*(tensor.split(CPU_CHUNK_SIZE) for tensor in (camera_pose, attitude, image)), strict=True)
        items, walls, ranges = zip(*(self.perception(*chunk) for chunk in chunks), strict=True)
        return Items(*map(torch.cat, zip(*items, strict=True))), torch.cat(walls), torch.cat(ranges)

    def get_object_estimate(self, state: State) -> teacher_inputs.ObjectEstimate:
        """Return the object in the heading frame, with the proportions of its category."""
        return object_estimator.get_object_estimate(state, self.proportions[state["object_category"][:, 0].long()])

    def build_estimator_features(self, state: State, proprioception: Proprioception) -> torch.Tensor:
        """Return the object estimator's input. The PD errors and the accelerations reveal contact forces."""
        terms = proprioception.terms
        pd_error = self.action_offset + self.action_scale * terms["previous_action"] - terms["joint_positions"]
        body = torch.cat([*list(terms.values())[:-1], pd_error], dim=1)
        object_features = object_estimator.build_object_features(
            state, self.get_object_estimate(state), proprioception.hands
        )
        return torch.cat(
            [
                ((body - self.feature_mean) / self.feature_std).clamp(-5, 5),
                (4 * state["velocity_changes"]).clamp(-3, 3),
                object_features,
            ],
            dim=1,
        )

    def compute_teacher_terms(
        self, state: State, proprioception: Proprioception
    ) -> tuple[State, dict[str, torch.Tensor]]:
        """Advance along the route, and return the new state and the estimates of the teacher's observation terms."""
        estimate = self.get_object_estimate(state)
        state, route = navigation.update_route(state, estimate)
        estimate, route = navigation.substitute_virtual_task(state, estimate, route)
        centers = transform_to_local(state["pose"][:, None], state["track_center"])
        is_placed = state["is_placed"] * (1 - state["object_slot"])
        return state, proprioception.terms | {
            **teacher_inputs.compute_task_terms(estimate, route, proprioception.pelvis, proprioception.hands),
            "obstacles": teacher_inputs.cast_obstacle_rays(state["pose"], state["obstacles"]),
            "placed_object": teacher_inputs.compute_placed_object_term(centers, is_placed, proprioception.pelvis),
            "shape_latent": self.shape_latents[state["object_category"][:, 0].long()],
        }

    def _integrate_motion(self, state: State, proprioception: Proprioception) -> State:
        body_state, previous = proprioception.terms["body_state"], state["previous_body_state"]
        old_links = split_body_state(previous, self.robot["link_count"])
        motion = self.odometry(old_links, proprioception.links) * (previous[:, :1] > 0)
        velocity_changes = rotate_2d(proprioception.links.velocity, motion[:, None, 2:]) - old_links.velocity
        pose = compose_poses(state["pose"], motion)
        old_hands = transform_from_local(state["pose"][:, None], old_links.position[:, self.robot["hand_links"]])
        state = object_estimator.move_object_with_hands(
            state, old_hands, transform_from_local(pose[:, None], proprioception.hands)
        )
        scan_angle = state["scan_angle"] + motion[:, 2:].clamp(min=MIN_SCAN_PROGRESS)
        return state | {
            "pose": pose,
            "previous_body_state": body_state,
            "scan_angle": scan_angle,
            "velocity_changes": velocity_changes.flatten(1),
        }

    def _move_object_track(self, state: State) -> State:
        """Write the pose that was tracked from the hands into the object's track."""
        box, slot, tracks = state["object_box"][:, None], state["object_slot"], get_tracks(state)
        precision = torch.eye(3, device=box.device) / PLACEMENT_ERROR**2
        tracks = tracks._replace(
            evidence=torch.maximum(tracks.evidence, MAX_EVIDENCE * slot),
            center=torch.where(slot > 0, box[..., :3], tracks.center),
            precision=torch.where(slot[..., None] > 0, precision, tracks.precision),
            shape=torch.where(slot > 0, encode_shape(box[..., 3:6], box[..., 6]), tracks.shape),
            shape_precision=torch.where(
                slot > 0,
                tracks.shape_precision.minimum(box.new_tensor([3e3, 10, *4 * [1 / PLACEMENT_ERROR**2]])),
                tracks.shape_precision,
            ),
        )
        return make_track_entries(tracks) | {
            "was_moved": state["is_moving"],
            "is_placed": torch.maximum(state["is_placed"], slot),
        }

    def _begin_stage(self, state: State, instruction: torch.Tensor, key: torch.Tensor) -> State:
        cleared = {name: torch.zeros_like(state[name]) for name in _STAGE_ENTRIES}
        return (
            cleared | {"instruction_key": key} | self.grounding.interpret_instruction(*self.parser(instruction.float()))
        )
