"""The environment class of all transport tasks."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from isaaclab.envs import ManagerBasedRLEnv
from isaaclab.managers import TerminationManager

from humanoid_horizon.motion.amp_features import ReferenceMotions
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.physics.buffers import make_overflow_check, size_buffers
from humanoid_horizon.physics.presets import check_backend_installed, get_preset_name
from humanoid_horizon.physics.viewer_cfg import configure_viser
from humanoid_horizon.rooms.room_batch import RoomBatch, pack_rooms
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.tasks import policy_interface, term_state
from humanoid_horizon.tasks.contact_pairs import estimate_pair_counts
from humanoid_horizon.tasks.mdp.amp_history import MotionHistory
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.managers import HookedTerminationManager, StateRecorderManager
from humanoid_horizon.tasks.room_writer import RoomSlots, RoomWriter

if TYPE_CHECKING:
    from humanoid_horizon.learning.environment import AmpEnv
    from humanoid_horizon.tasks.env_cfg import TransportEnvCfg


class TransportEnv(ManagerBasedRLEnv):
    """A manager-based environment with rooms and reference motions.

    It implements :class:`~humanoid_horizon.learning.environment.AmpEnv`, the learner's protocol.
    """

    cfg: TransportEnvCfg
    termination_manager: TerminationManager
    before_playback: Callable[[], None] | None = None
    """Called once, when ``step_dt`` is next read. That is the only call ``isaaclab play`` makes between its exports
    and its announcement of playback."""

    def __init__(self, cfg: TransportEnvCfg, scenes: list[Scene] | None = None, **kwargs: Any) -> None:
        """``scenes`` replaces ``cfg.scenes``, which torch.distributed would divide among its ranks."""
        self._is_closed = True
        cfg.resolve()
        check_backend_installed(cfg.sim.physics)
        if scenes is None:
            scenes = cfg.load_scenes()
            rank_count = int(os.environ.get("WORLD_SIZE", 1))
            scenes = scenes[int(os.environ.get("RANK", 0)) % len(scenes) :: rank_count]
        self.scenes = scenes
        self.room_batch = pack_rooms(scenes)
        self.physics_preset = get_preset_name(cfg.sim.physics)
        self.rooms_are_fixed = self.physics_preset == "physx"
        """Whether each environment keeps the room that it was spawned with."""
        self.slots = RoomSlots.from_room_batch(self.room_batch)
        cfg.apply_settings(self.slots)
        if cfg.scene.find_rtx_cameras():  # RTX renders once per step, so the first image would predate the reset.
            cfg.num_rerenders_on_reset = max(cfg.num_rerenders_on_reset, 1)
        self._pair_counts = estimate_pair_counts(self.room_batch, cfg.goal_tolerance, cfg.robot)
        size_buffers(cfg.sim.physics, int(self._pair_counts.max()), cfg.scene.num_envs)
        self.rooms: RoomBatch[torch.Tensor] = self.room_batch.map_arrays(
            lambda array: torch.tensor(array, device=cfg.sim.device)
        )
        """``room_batch`` as tensors on the simulation device."""
        self.post_physics_callbacks: list[Callable[[], None]] = []
        """Called in each step after the task state is updated, and before the terminations."""
        self.gait_period_steps = cfg.gait_period_steps or cfg.robot.gait_period_steps
        self._gait_offset = torch.zeros(cfg.scene.num_envs, dtype=torch.long, device=cfg.sim.device)
        configure_viser(cfg.sim)
        super().__init__(cfg, **kwargs)

    @property
    def step_dt(self) -> float:
        if callback := self.before_playback:
            self.before_playback = None
            callback()
        return super().step_dt

    def load_managers(self) -> None:
        if self.rooms_are_fixed:
            self.spawned_rooms = torch.tensor(
                self.sim.get_clone_plan().topology.world_prototype_layout, device=self.device
            ).long()
        else:
            self.write_room = RoomWriter(self.slots, self.scene.env_origins)
        self.motion_history = MotionHistory(self)
        densest_room = self.scenes[self._pair_counts.argmax()].name
        self._check_overflow = make_overflow_check(self.sim.cfg, self._describe_env, densest_room)
        super().load_managers()
        self.state_recorder_manager = StateRecorderManager(self.cfg.state_recorders, self)
        self.termination_manager = HookedTerminationManager(self.termination_manager, self._update_task_state)

    def step(self, action: torch.Tensor) -> Any:
        """Step all environments. Raises ``BufferOverflowError`` instead of returning a step that dropped contacts."""
        result = super().step(action)  # It synchronizes with the device to find the environments to reset.
        self._check_overflow()
        return result

    def reset_to(self, state: Any, env_ids: Any = None, seed: int | None = None, is_relative: bool = False) -> Any:
        super().reset_to(state, env_ids, seed, is_relative)
        transport(self).restart_stage(env_ids)  # Isaac Lab writes the state after it has reset the commands.
        self.obs_buf = self.observation_manager.compute()
        return self.obs_buf, self.extras

    def get_poses(self) -> torch.Tensor:
        """Return the poses (N, L + S, 7) of the robot's L links and of the S objects, in the room frame."""
        link_poses, object_poses = (self.scene[name].data.body_link_pose_w.torch for name in ("robot", "objects"))
        poses = torch.cat([link_poses[:, : self.cfg.robot.link_count], object_poses], dim=1)
        poses[..., :3] -= self.scene.env_origins[:, None]
        return poses

    def get_gait_phase(self) -> torch.Tensor:
        """Return the phase (N,) of the gait clock, in [0, 1)."""
        return (self._gait_offset + self.common_step_counter) % self.gait_period_steps / self.gait_period_steps

    def set_gait_phase(self, env_ids: torch.Tensor, phase: torch.Tensor) -> None:
        """Set the gait clock of ``env_ids`` to ``phase``, rounded to a control step."""
        self._gait_offset[env_ids] = (phase * self.gait_period_steps).round().long() - self.common_step_counter

    @functools.cached_property
    def base_poses(self) -> torch.Tensor:
        """(R, S, 2, 3): x, y and yaw of the grasp and the place base pose of each stage, in the nominal plan."""
        from humanoid_horizon.rooms.planning.nominal_plan import plan_base_poses  # SciPy must load after Kit.

        return torch.tensor(plan_base_poses(self.room_batch, self.cfg.robot.workspace), device=self.device)

    @functools.cached_property
    def room_keys(self) -> list[str]:
        """An identifier of each room that does not depend on its name."""
        return term_state.compute_room_keys(self.room_batch)

    @functools.cached_property
    def reference_motions(self) -> ReferenceMotions:
        """The clips of ``cfg.clips``, on which the discriminator is trained."""
        sources = [self.cfg.clips] if isinstance(self.cfg.clips, str) else self.cfg.clips
        return ReferenceMotions(load_clips(sources, self.cfg.robot), self.device)

    def build_description(self) -> dict[str, Any]:
        """Return the interface between this environment and a policy. Checkpoints and exported policies store it."""
        return policy_interface.build_description(self)

    def get_mirror_matrices(self, group: str) -> tuple[torch.Tensor, torch.Tensor] | None:
        """Return the mirror matrices of the observation ``group`` and of the action, or None if a term has none."""
        return policy_interface.compute_mirror_matrices(self, group)

    def state_dict(self) -> dict[str, Any]:
        """Return the state of the event and curriculum terms: the start states and the failure rates."""
        return term_state.collect_term_states(self)

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore the result of :meth:`state_dict`, unless it belongs to other rooms."""
        term_state.restore_term_states(self, saved)

    def _update_task_state(self) -> None:
        transport(self).update_progress()
        for callback in self.post_physics_callbacks:
            callback()
        self.state_recorder_manager.record_post_step()

    def _reset_idx(self, env_ids: Any) -> None:
        self._check_overflow()  # Before the reset replaces the room that the error names.
        super()._reset_idx(env_ids)

    def _describe_env(self, env_id: int) -> str:
        return f"room {self.scenes[int(transport(self).room[env_id])].name!r} (environment {env_id})"


if TYPE_CHECKING:
    _: type[AmpEnv] = TransportEnv  # mypy verifies that the class implements the protocol.
