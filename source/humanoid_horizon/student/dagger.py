"""DAgger of a teacher into a student, under rsl_rl's stock distillation runner."""

from __future__ import annotations

import dataclasses
from collections import deque
from statistics import fmean
from typing import Any

import torch
from rsl_rl.algorithms import Distillation
from rsl_rl.env import VecEnv
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict
from torch import nn

from humanoid_horizon.errors import InputError
from humanoid_horizon.learning import checkpoint, migrations
from humanoid_horizon.learning.annealing import LinearAnnealing
from humanoid_horizon.learning.networks import Actor
from humanoid_horizon.learning.runner_hooks import RunnerHooks, build_algorithm
from humanoid_horizon.learning.soap import Soap
from humanoid_horizon.student import initialization
from humanoid_horizon.student.checkpoint import (
    ATLAS_TRAINING_MESSAGE,
    build_student_entries,
    check_student_compatibility,
    load_student,
)
from humanoid_horizon.student.mapping_trainer import MappingTrainer
from humanoid_horizon.student.observations import get_observation_term
from humanoid_horizon.student.viewer import attach_monitor
from humanoid_horizon.tasks.mdp.commands import transport

TEACHER_ENVIRONMENT_PERIOD = 16
"""The teacher drives one in this many environments of each stage, to log its success beside the student's."""
_SUCCESS_WINDOW = 200
"""The number of recent episodes over which a success rate is logged."""


class StudentDagger(Distillation):
    """Runs a blend of the student's action and its label, and learns the labels from a replay buffer."""

    student: Any
    teacher: Actor
    optimizer: torch.optim.Optimizer

    def __init__(self, obs: TensorDict, env: VecEnv, cfg: dict[str, Any], device: str, **settings: Any) -> None:
        self.env, self.settings, self._runner_cfg = env.unwrapped, settings, cfg
        resumed = checkpoint.read_checkpoint(cfg["resumed_checkpoint"]) if cfg.get("resumed_checkpoint") else {}
        saved_teacher = resumed.get("teacher") or checkpoint.read_checkpoint(cfg["teacher_checkpoint"])
        teacher = self._load_teacher(saved_teacher, "agent.teacher_checkpoint")
        if "student_cfg" in resumed:
            student, self.samples = load_student(resumed), resumed["samples"]
        else:
            student, self.samples = initialization.create_student(self.env, teacher, saved_teacher["samples"], cfg)
        unused_storage = RolloutStorage("distillation", 1, 1, TensorDict({}, [1]), [env.num_actions], device)
        super().__init__(
            student, teacher, unused_storage, gradient_length=1, device=device, multi_gpu_cfg=cfg["multi_gpu"]
        )
        self._set_student(student)
        group_indices = torch.arange(env.num_envs, device=device) // self.env.cfg.num_objects
        self._is_teacher_driven = group_indices % TEACHER_ENVIRONMENT_PERIOD == TEACHER_ENVIRONMENT_PERIOD - 1
        self._has_succeeded = torch.zeros_like(self._is_teacher_driven)
        self._outcomes: dict[str, deque[float]] = {
            f"{name}_success": deque(maxlen=_SUCCESS_WINDOW) for name in ("student", "teacher")
        }
        self.teacher_loaded, self.annealing = True, LinearAnnealing(settings["annealing_updates"])
        self.hooks = RunnerHooks(self, cfg)

    construct_algorithm = staticmethod(build_algorithm)

    @property
    def beta(self) -> float:
        """The label's weight in the action. A student from ``agent.initial_checkpoint`` acts alone from the start."""
        return 0.0 if self._runner_cfg["initial_checkpoint"] else self.settings["beta_decay"] ** self.num_updates

    def train_mode(self) -> None:
        """Prepare to train. The networks stay in evaluation mode, since the batch normalization is pretrained."""
        if self.trainer is None:
            raise InputError(ATLAS_TRAINING_MESSAGE)
        self.hooks.begin_training(self.num_updates)
        self._select_detector()

    def eval_mode(self) -> None:
        super().eval_mode()
        self.hooks.begin_playback()
        if self.hooks.run is not None and isinstance(self.trainer, MappingTrainer):
            attach_monitor(self.student, self.env)
            if finish_exports := self.env.before_playback:
                path, self.student.defers_onnx_export = self.hooks.run.directory / "exported" / "policy.onnx", True

                def replace_onnx_export() -> None:
                    self.student.export_onnx(path)
                    finish_exports()

                self.env.before_playback = replace_onnx_export

    def act(self, obs: TensorDict) -> torch.Tensor:
        action, label = self.trainer.act(obs, self.beta, ~self._is_teacher_driven)
        action = action.lerp(label, self.beta)
        action[self._is_teacher_driven] = self.teacher(obs.select("policy", "shape")[self._is_teacher_driven])
        self._has_succeeded = transport(self.env).succeeded.to(self.device, copy=True)
        self.samples += len(action) * self.gpu_world_size
        return action

    def process_env_step(self, obs: TensorDict, rewards: torch.Tensor, dones: torch.Tensor, extras: dict) -> None:
        is_done = dones > 0
        self.trainer.reset(is_done)
        self._outcomes["student_success"].extend(self._has_succeeded[is_done & ~self._is_teacher_driven].tolist())
        self._outcomes["teacher_success"].extend(self._has_succeeded[is_done & self._is_teacher_driven].tolist())

    def update(self) -> dict[str, float]:
        settings, replay, records = self.settings, self.trainer.replay, []
        row_count = torch.tensor(len(replay), device=self.device)
        if self.is_multi_gpu:  # All ranks need the same learning rate.
            torch.distributed.all_reduce(row_count, torch.distributed.ReduceOp.MIN)
        # The replay buffer begins empty, and its first few rows would undo what a student has learned before.
        warmup = min(row_count.item() / (0.5 * replay.capacity), 1.0) ** (2.0 if self.beta < 0.5 else 0.5)
        self.learning_rate = (
            settings["learning_rate"] * warmup * max(self.annealing.get_fraction(self.num_updates), 0.03)
        )
        for group in self.optimizer.param_groups:
            group["lr"] = group["rate"] * self.learning_rate
        for _ in range(settings["gradient_steps"] if row_count else 0):
            losses = self.trainer.compute_losses(settings["batch_size"])
            self.optimizer.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            if self.is_multi_gpu:
                self.reduce_parameters()
            nn.utils.clip_grad_norm_(self.student.parameters(), 1.0)
            self.optimizer.step()
            records.append({name: loss.item() for name, loss in losses.items()})
        self.num_updates += 1
        self._select_detector()
        self.hooks.finish_update()
        log = {name: fmean(record[name] for record in records) for name in (records[0] if records else ())}
        log |= {name: fmean(outcomes) for name, outcomes in self._outcomes.items() if outcomes}
        return log | self.trainer.pop_metrics() | {"beta": self.beta}

    def save(self) -> dict:
        entries = build_student_entries(self.student, self.samples)
        entries |= {"optimizer_state_dict": self.optimizer.state_dict(), "teacher": self.teacher_entries}
        entries |= {"annealing": dataclasses.asdict(self.annealing), "env": self.env.state_dict()}
        return self.hooks.prepare_save(entries | {"updates": self.num_updates})

    def load(self, loaded_dict: dict, load_cfg: dict | None, strict: bool) -> bool:
        """Continue from a student's checkpoint, with the teacher that it holds, if any."""
        checkpoint.check_format(loaded_dict, "The checkpoint")
        if "student_cfg" not in loaded_dict:
            raise InputError("The checkpoint is a teacher's. To learn from it, pass agent.teacher_checkpoint=FILE")
        check_student_compatibility(loaded_dict, self.env.build_description(), "The checkpoint")
        if "teacher" in loaded_dict:
            teacher = self._load_teacher(loaded_dict["teacher"], "The checkpoint's teacher")
            self.teacher = self._raw_teacher = teacher.to(self.device)
            self.env.load_state_dict(loaded_dict["env"])
        self._set_student(load_student(loaded_dict))
        if self.trainer is None:
            self.student.warn_about_unknown_rooms(self.env.room_keys)
        self.samples, self.num_updates = loaded_dict["samples"], loaded_dict["updates"]
        duration = self.annealing.duration
        previous = LinearAnnealing(**migrations.get_annealing_state(loaded_dict, duration))
        self.annealing = previous.resume(self.num_updates, duration, self._runner_cfg["max_iterations"])
        self.hooks.record_loaded_checkpoint(loaded_dict)
        if self.trainer and "optimizer_state_dict" in loaded_dict and (load_cfg is None or load_cfg.get("optimizer")):
            rates = [group["rate"] for group in self.optimizer.param_groups]
            self.optimizer.load_state_dict(loaded_dict["optimizer_state_dict"])
            for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
                group["rate"] = rate
        return True

    def _load_teacher(self, saved: dict[str, Any], source: str) -> Actor:
        """Return the teacher of ``saved``, after checking that it observes what this environment provides."""
        if "actor_cfg" not in saved:
            raise InputError(f"{source}: is a student's checkpoint; expected a teacher's")
        checkpoint.check_compatibility(saved, self.env.build_description(), source)
        teacher = checkpoint.load_actor(saved)
        self.teacher_entries = checkpoint.build_actor_entries(teacher, saved["actor_cfg"], saved["samples"])
        return teacher

    def _set_student(self, student: Any) -> None:
        """Train ``student`` from here on, with a new optimizer. An atlas student gets no trainer."""
        self.student = self._raw_student = student.to(self.device).eval()
        self.trainer: Any = None
        if architecture := student.cfg.get("architecture"):
            trainer_class: Any = MappingTrainer
            if architecture == "end_to_end":
                from humanoid_horizon.student.end_to_end_trainer import EndToEndTrainer  # Importing timm takes seconds.

                trainer_class = EndToEndTrainer
            self.trainer = trainer_class(student, self.teacher, self.env, self.settings["replay_size"])
            groups = self.trainer.get_parameter_groups(self.settings["controller_rate"])
            self.optimizer = Soap(
                groups, self.settings["learning_rate"], (0.95, 0.99), 96, is_distributed=self.is_multi_gpu
            )

    def _select_detector(self) -> None:
        """Use simulated detections, and render no images, for the first ``simulated_detector_updates``."""
        if isinstance(self.trainer, MappingTrainer):
            self.trainer.uses_simulated_detector = self.num_updates < self.settings["simulated_detector_updates"]
            get_observation_term(self.env, "image").is_enabled = not self.trainer.uses_simulated_detector
