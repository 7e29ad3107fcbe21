"""What a mapping student learns during DAgger: its odometry, its object estimator and its controller."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.learning.replay_buffer import ReplayBuffer
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.basis_point_set import compute_bps_encoding
from humanoid_horizon.student import object_estimator, teacher_inputs
from humanoid_horizon.student.geometry import compute_length
from humanoid_horizon.student.mapping_student import MappingNetwork
from humanoid_horizon.student.odometry import split_body_state
from humanoid_horizon.student.policy import Student
from humanoid_horizon.student.simulated_detector import SimulatedDetector
from humanoid_horizon.student.state import State, Status
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.se2 import compose_poses, compute_relative_pose, transform_to_local

SAME_OBJECT_DISTANCE = 0.35
"""The student's object counts as the task's if their centers are this close, in metres."""


class PerceptionErrors(NamedTuple):
    """Distances (N,) between a student's estimates and the truth, both relative to the robot."""

    object_center: torch.Tensor
    goal: torch.Tensor


def get_true_pose(env: Any) -> torch.Tensor:
    """Return the planar pose of each robot's heading frame in its room."""
    progress = transport(env).progress
    return torch.cat([progress.root_pos[:, :2], progress.yaw[:, None]], dim=1)


def measure_perception_errors(env: Any, state: State) -> PerceptionErrors:
    """Compare the ``state`` that a student computed from the current observation with the simulator."""
    progress, true_pose = transport(env).progress, get_true_pose(env)
    pairs = ((state["object_box"], progress.object_pos), (state["goal"], progress.goal))
    offsets = (
        transform_to_local(state["pose"], own[:, :3]) - transform_to_local(true_pose, true[:, :3])
        for own, true in pairs
    )
    return PerceptionErrors(*(offset.norm(dim=1) for offset in offsets))


@torch.no_grad()
def describe_categories(network: MappingNetwork, teacher: Actor, first_index: int = 0) -> None:
    """Store the proportions and the teacher's shape encoding of each movable category from ``first_index`` on."""
    assert teacher.shape_encoder is not None
    for index, category in enumerate(network.categories):
        if category.is_movable and index >= first_index:
            item = category.make_item()
            half_extents, grip = torch.tensor(item.size) / 2, torch.tensor(collision_boxes.compute_grasp_region(item))
            center_of_mass = torch.tensor(collision_boxes.compute_mass_properties(item, 1.0)[0])
            network.proportions[index] = torch.cat([center_of_mass / half_extents, grip[[2, 5]] / half_extents[2]])
            code = torch.tensor(compute_bps_encoding(collision_boxes.compute_local_parts(item))).to(teacher.unit)
            network.shape_latents[index] = teacher.shape_encoder(code[None])[0]


@torch.no_grad()
def initialize_from_teacher(network: MappingNetwork, teacher: Actor) -> None:
    """Copy ``teacher`` into the controller, and normalize the object estimator's body inputs as the teacher does."""
    network.controller.copy_teacher(teacher)
    describe_categories(network, teacher)
    sizes, body_terms = network.controller.term_sizes, list(network.body_term_sizes)[:-1]
    statistics = (teacher.normalizer.mean, teacher.normalizer.std + teacher.normalizer.eps)
    for buffer, values, pd_error_value in zip(
        (network.feature_mean, network.feature_std), statistics, (0, 0.12), strict=True
    ):
        terms = dict(zip(sizes, values.split(list(sizes.values())), strict=True))
        buffer.copy_(
            functional.pad(
                torch.cat([terms[name] for name in body_terms]), (0, len(teacher.unit)), value=pd_error_value
            )
        )
    network.action_offset.copy_(torch.tensor(teacher.description["action_offset"]))
    network.action_scale.copy_(torch.tensor(teacher.description["action_scale"]))


class MappingTrainer:
    """Runs a mapping student, labels its steps from the simulator and the teacher, and computes its losses."""

    def __init__(self, student: Student, teacher: Actor, env: Any, replay_size: int) -> None:
        self.student, self.network, self.teacher, self.env = student, student.network, teacher, env
        self.replay = ReplayBuffer(replay_size, random_eviction=True)
        self.simulated_detector = SimulatedDetector(env, self.network.categories)
        self.uses_simulated_detector = False
        self._previous_pose = get_true_pose(env)
        self._errors: dict[str, list[torch.Tensor]] = {"object_error": [], "goal_error": []}

    def get_parameter_groups(self, controller_rate: float) -> list[dict[str, Any]]:
        """Return the optimizer's groups. ``rate`` is each one's fraction of the learning rate."""
        network = self.network
        return [
            {"params": [*network.odometry.parameters(), *network.estimator.parameters()], "rate": 1.0},
            {"params": list(network.controller.parameters()), "rate": controller_rate},
        ]

    def act(
        self, obs: Mapping[str, torch.Tensor], beta: float, is_recorded: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the student's action and its label. The truth has the weight ``beta`` in its estimates.

        The steps of the environments in the mask ``is_recorded`` enter the replay buffer.
        """
        network, true_pose = self.network, get_true_pose(self.env)
        state, proprioception = self.student.get_state(obs["body"]), network.read_body(obs["body"])
        rows = {"previous_body_state": state["previous_body_state"], "body_state": proprioception.terms["body_state"]}
        rows["motion"], self._previous_pose = compute_relative_pose(self._previous_pose, true_pose), true_pose
        sensor: tuple = (network.detect_items, obs["image"])
        if self.uses_simulated_detector:
            env_ids = torch.arange(len(true_pose), device=true_pose.device)
            sensor = (
                self.simulated_detector.detect_items,
                compose_poses(true_pose, proprioception.level_frame),
                env_ids,
            )
        state = network.update_beliefs(state, proprioception, obs["instruction"], *sensor)

        sizes, prior = network.controller.term_sizes, network.get_object_estimate(state)
        true_terms = dict(zip(sizes, obs["policy"].split(list(sizes.values()), dim=1), strict=True))
        assert self.teacher.shape_encoder is not None
        true_terms["shape_latent"] = self.teacher.shape_encoder(obs["shape"])
        truth = teacher_inputs.read_true_object_state(true_terms)
        has_object = (state["status"] == Status.APPROACHING) | (state["status"] == Status.CARRYING)
        is_same_object = has_object & (compute_length(truth.center - prior.box[:, :3]) < SAME_OBJECT_DISTANCE)
        rows["features"] = network.build_estimator_features(state, proprioception)
        rows["true_update"] = object_estimator.compute_true_update(prior, truth, is_same_object)
        outputs, context = network.estimator(rows["features"])
        update = network.estimator.decode_update(outputs).lerp(rows["true_update"], beta)
        state = object_estimator.apply_object_update(state, update)

        self.student.state, terms = network.compute_teacher_terms(state, proprioception)
        label_terms = teacher_inputs.substitute_true_object(terms, true_terms, is_same_object)
        label_obs = self.teacher.normalizer(torch.cat([label_terms[name] for name in sizes], dim=1))
        rows["label"] = self.teacher.compute_mean({}, torch.cat([label_obs, label_terms["shape_latent"]], dim=1))
        rows["inputs"] = network.controller.build_inputs(terms)
        if is_recorded.any():
            self.replay.add({name: value[is_recorded] for name, value in rows.items()})
        self._record_errors(self.student.state, is_recorded)
        return network.controller(rows["inputs"], context), rows["label"]

    def reset(self, dones: torch.Tensor) -> None:
        """Begin new episodes in the environments of the mask ``dones``."""
        self.student.reset(dones)
        self.simulated_detector.reset(dones)

    def compute_losses(self, batch_size: int) -> dict[str, torch.Tensor]:
        """Return the losses of a batch from the replay buffer."""
        network, batch = self.network, self.replay.sample(batch_size)
        outputs, context = network.estimator(batch["features"])
        action = network.controller(batch["inputs"], context.detach())
        squared_error = ((action - batch["label"]) / network.controller.output_scale).square().mean(1)
        old, new, motion = (batch[name][: batch_size // 4] for name in ("previous_body_state", "body_state", "motion"))
        links = (split_body_state(state, network.odometry.link_count) for state in (old, new))
        odometry_error = (network.odometry(*links) - motion) * motion.new_tensor([1e3, 1e3, 2e3]) * (old[:, :1] > 0)
        return {
            # A plain mean would be dominated by the few steps in which the stage is already lost.
            "behavior": (5 * squared_error / (1 + squared_error.detach() / 0.01).sqrt()).mean(),
            "object_state": network.estimator.compute_loss(outputs, batch["true_update"]),
            "odometry": 0.3 * functional.smooth_l1_loss(odometry_error, torch.zeros_like(odometry_error)),
        }

    def pop_metrics(self) -> dict[str, float]:
        """Return the median errors, in metres, of the object on arrival and of the goal during the carry."""
        medians = {
            name: torch.cat(values).median().item() for name, values in self._errors.items() if sum(map(len, values))
        }
        self._errors = {name: [] for name in self._errors}
        return medians

    def _record_errors(self, state: State, is_recorded: torch.Tensor) -> None:
        errors, status = measure_perception_errors(self.env, state), state["status"][:, 0]
        is_arriving = (status == Status.APPROACHING) & (state["remaining_length"][:, 0] < 1)
        self._errors["object_error"].append(errors.object_center[is_arriving & is_recorded])
        self._errors["goal_error"].append(errors.goal[(status == Status.CARRYING) & is_recorded])
