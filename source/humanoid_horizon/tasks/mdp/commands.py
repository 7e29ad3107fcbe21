"""The transport command: the current object, its goal, and the path to them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import warp as wp
from isaaclab.utils import configclass

from humanoid_horizon.robot.warp_robot import get_warp_robot
from humanoid_horizon.rooms.stage_limits import GOAL_TOLERANCE, WAYPOINT_COUNT
from humanoid_horizon.tasks.mdp import path_tracking, stage_tracking, state
from humanoid_horizon.tasks.mdp.markers import TaskMarkers
from humanoid_horizon.tasks.mdp.path_tracking import PathTrackingCfg
from humanoid_horizon.tasks.mdp.stage_tracking import StageRuleCfg
from humanoid_horizon.tasks.mdp.state_tensors import PathTensors, StageTensors
from humanoid_horizon.tasks.mdp.streams import EnvIds, StageCommand, StageCommandCfg, resolve_env_ids
from humanoid_horizon.tasks.mdp.struct_allocation import allocate_struct, copy_scalars, wrap_tensors
from humanoid_horizon.utils.math_torch import compute_yaw

if TYPE_CHECKING:
    from isaaclab.envs import ManagerBasedRLEnv

    from humanoid_horizon.tasks.env import TransportEnv

LOGGED_RATES = ("reach", "lift", "place", "fall", "gate_closure")
"""The outcomes that are logged for each environment group, as fractions of its recent episodes."""
_RATE_DECAY = 0.995
"""Per episode, so that a logged rate averages about 200 episodes."""


def transport(env: ManagerBasedRLEnv) -> TransportCommand:
    """Return the environment's transport command. This has no side effects."""
    return env.command_manager.get_term("transport")


def to_position_yaw(pose: torch.Tensor) -> torch.Tensor:
    """Convert positions and xyzw quaternions (..., 7) to positions and yaws (..., 4)."""
    return torch.cat([pose[..., :3], compute_yaw(pose[..., 3:7])[..., None]], -1)


class TransportCommand(StageCommand):
    """Applies the stage rule to each environment, and plans its path.

    With parallel training an episode is one stage. Otherwise the stages follow each other without a reset.

    The state changes at three points: in :meth:`update_progress`, which the environment calls before the terminations;
    in :meth:`reset`; and in Isaac Lab's command update before the observations, which advances the stage and the path.
    """

    cfg: TransportCommandCfg
    progress: StageTensors
    route: PathTensors

    def __init__(self, cfg: TransportCommandCfg, env: TransportEnv) -> None:
        # Deferred: the planner imports Numba and SciPy, which must not be loaded before Kit starts.
        from humanoid_horizon.rooms.planning.nominal_plan import plan_step_limits
        from humanoid_horizon.rooms.planning.planner import Planner

        super().__init__(cfg, env)
        robot, env_count, device = env.cfg.robot, self.num_envs, self.device
        self.planner = Planner(env.room_batch, robot.workspace)
        step_limits = [plan_step_limits(scene, robot.workspace) for scene in env.scenes]
        self.step_limits = torch.tensor(step_limits, dtype=torch.int32, device=device)
        """(R, S): the step limit of each stage of each room."""
        self.rooms = env.rooms
        self.jitter = torch.zeros(env_count, 4, device=device)
        """(N, 4): values in [-1, 1] that perturb each episode's start in x, y, yaw and gait phase."""
        self.manual_room_assignment = False
        """While set, resets keep ``room`` and ``jitter`` as the caller wrote them."""
        self.stage_over = torch.zeros(env_count, dtype=torch.bool, device=device)
        """Whether the stage became done or timed out in the last step."""
        self.divergence_count = 0
        self._outcome_totals = torch.zeros(len(self.room_weights), 1 + len(LOGGED_RATES), device=device)

        # The wp_ attributes are the arguments of Warp kernels.
        self.wp_robot = get_warp_robot(robot, str(device))
        self.wp_rooms = wrap_tensors(state.RoomArrays, env.rooms)
        self.wp_progress, self.progress = allocate_struct(
            state.StageState, StageTensors, env_count, cfg.num_stages, device, room=self.room, stage=self.stage
        )
        self.progress.tolerance.fill_(cfg.goal_tolerance)
        self.wp_route, self.route = allocate_struct(state.PathState, PathTensors, env_count, WAYPOINT_COUNT, device)
        self.wp_bodies = state.BodyState()
        self.wp_bodies.robot = self.wp_robot
        self.wp_bodies.origin = wp.from_torch(env.scene.env_origins, wp.vec3)
        self._read_simulator()
        self._wp_stage_rule = stage_tracking.make_stage_rule(cfg.stage_rule, robot)
        self._wp_path_tracking = copy_scalars(path_tracking.PathTracking, cfg.path_tracking)
        sensor_names = getattr(env.scene["contacts"], "body_names" if env.physics_preset == "physx" else "sensor_names")
        self._wp_sensor_links = wp.array(robot.get_link_indices(sensor_names), int, device=device)

    @property
    def command(self) -> torch.Tensor:
        """(N, 7): the goal's position and yaw, then the waypoint, in the room frame."""
        return torch.cat([self.progress.goal, self.route.waypoint], dim=1)

    def launch_kernel(self, kernel: Any, *arguments: Any, count: int | None = None) -> None:
        """Launch a Warp kernel with one thread for each environment, or with ``count`` threads."""
        wp.launch(kernel, self.num_envs if count is None else count, list(arguments), device=self.device)

    def find_disturbed_objects(self) -> torch.Tensor:
        """Return (N, S): whether each placed object is outside the goal tolerance."""
        return self.progress.placed & (self.progress.goal_distance > self.progress.tolerance[:, None])

    def update_progress(self) -> None:
        """Apply the stage rule to the physics step that has just run. Call this exactly once per control step."""
        self._read_simulator()
        progress, sensor = self.progress, self._env.scene["contacts"].data
        self.launch_kernel(
            stage_tracking.update_stage,
            self._wp_stage_rule,
            self.wp_bodies,
            self.wp_rooms,
            self.wp_progress,
            self._wp_sensor_links,
            sensor.net_normal_forces_w.warp,
            sensor.normal_force_matrix_w.warp,
        )
        timed_out = (progress.stage_steps >= progress.step_limit) & (progress.done_steps == 0)
        self.stage_over.copy_(progress.done | timed_out)
        if progress.done.any():
            is_valid = ~self.find_disturbed_objects().any(1) & self.gate_open & ~progress.fallen
            self.finish((progress.done & progress.carried_enough & is_valid).nonzero()[:, 0])

    def restart_stage(self, env_ids: EnvIds) -> None:
        """Measure and plan the current stage of ``env_ids`` again, after their simulator state has been overwritten."""
        self._begin_stage(resolve_env_ids(self._env, env_ids))
        self._update_route()

    def assign(self, env_ids: torch.Tensor) -> None:
        self._accumulate_outcomes(env_ids)
        if self.manual_room_assignment:
            self.stage[env_ids] = self.stream[env_ids]
        else:
            super().assign(env_ids)
            if self._env.rooms_are_fixed:
                self.room[env_ids] = self._env.spawned_rooms[env_ids]
            elif self._env.sim.visualizers:  # A visualizer keeps showing the room that it was started with.
                self.room[0] = 0
            self.jitter[env_ids] = 2 * torch.rand(len(env_ids), 4, device=self.device) - 1

    def reset(self, env_ids: EnvIds = None) -> dict[str, float]:
        super().reset(env_ids)
        episode_counts, outcome_counts = self._outcome_totals[:, :1], self._outcome_totals[:, 1:]
        log = {
            f"stream_{index + 1}/{name}": rate
            for index, rates in enumerate((outcome_counts / episode_counts.clamp(min=1e-6)).tolist())
            for name, rate in zip(LOGGED_RATES, rates, strict=True)
        }
        return log | {"blow_ups": self.divergence_count}

    def _resample_command(self, env_ids: EnvIds) -> None:
        super()._resample_command(env_ids)
        ids, progress = resolve_env_ids(self._env, env_ids), self.progress
        progress.placed[ids] = torch.arange(self.cfg.num_stages, device=self.device) < self.stage[ids, None]
        for name in ("path_length", "carried_length", "fallen", "unstable", "bumping"):
            getattr(progress, name).index_fill_(0, ids, 0)
        self.restart_stage(ids)

    def _update_command(self) -> None:
        if not self.cfg.parallel:
            ids = (self.stage_over & (self.stage + 1 < self.cfg.num_stages)).nonzero()[:, 0]
            if len(ids):
                self.progress.placed[ids, self.stage[ids]] = (self.progress.done & self.progress.carried_enough)[ids]
                self.stage[ids] += 1
                self._begin_stage(ids)
        self._update_route()

    def _read_simulator(self) -> None:
        robot, objects, bodies = self._env.scene["robot"].data, self._env.scene["objects"].data, self.wp_bodies
        bodies.pose, bodies.velocity = robot.body_link_pose_w.warp, robot.body_com_vel_w.warp
        bodies.joint_pos, bodies.joint_vel = robot.joint_pos.warp, robot.joint_vel.warp
        bodies.object_pose, bodies.object_velocity = objects.body_link_pose_w.warp, objects.body_com_vel_w.warp

    def _begin_stage(self, ids: torch.Tensor) -> None:
        self.stage_over.index_fill_(0, ids, False)
        self.route.leg.index_fill_(0, ids, state.APPROACH)
        self.route.stale.index_fill_(0, ids, True)
        self.progress.step_limit[ids] = self.step_limits[self.room[ids], self.stage[ids]]
        self._read_simulator()
        structs = (self._wp_stage_rule, self.wp_bodies, self.wp_rooms, self.wp_progress)
        self.launch_kernel(stage_tracking.begin_stage, *structs, ids, count=len(ids))

    def _update_route(self) -> None:
        """Replace the stale paths and advance the waypoints. A second call in one step affects only stale paths."""
        parameters = self._wp_path_tracking
        self.launch_kernel(path_tracking.mark_stale_paths, parameters, self.wp_progress, self.wp_route)
        stale_ids = (self.route.stale & ~self.progress.unstable).nonzero()[:, 0]
        if len(stale_ids):
            for phase in (state.APPROACH, state.CARRY):
                if len(ids := stale_ids[self.route.leg[stale_ids] == phase]):
                    self._plan_paths(phase, ids)
        self.launch_kernel(path_tracking.update_waypoints, parameters, self.wp_rooms, self.wp_progress, self.wp_route)

    def _plan_paths(self, phase: int, ids: torch.Tensor) -> None:
        """Plan ``phase`` in the environments ``ids``, from the current positions of the robot and the objects."""
        object_poses = to_position_yaw(self._env.scene["objects"].data.body_link_pose_w.torch[ids])
        object_poses[..., :3] -= self._env.scene.env_origins[ids, None]
        inputs = (self.room[ids], self.stage[ids], object_poses, self.progress.root_pos[ids, :2])
        plan = self.planner.plan_carry if phase == state.CARRY else self.planner.plan_approach
        paths, base_poses, _ = plan(*(tensor.cpu().numpy() for tensor in inputs))
        self.route.points[ids] = torch.from_numpy(paths.astype(np.float32)).to(self.device)
        self.route.stance[ids] = torch.from_numpy(base_poses.astype(np.float32)).to(self.device)

    def _accumulate_outcomes(self, env_ids: torch.Tensor) -> None:
        """Add the episodes that end in ``env_ids`` to the exponentially decaying totals of their groups."""
        progress, has_run = self.progress, self._env.episode_length_buf[env_ids] > 0
        outcomes = [progress.reached, progress.lifted, self.succeeded, progress.fallen, ~self.gate_open]
        counts = torch.stack([torch.ones_like(self.succeeded), *outcomes], 1)[env_ids] * has_run[:, None].float()
        added = torch.zeros_like(self._outcome_totals).index_add_(0, self.stream[env_ids], counts)
        self._outcome_totals = self._outcome_totals * _RATE_DECAY ** added[:, :1] + added
        self.divergence_count += int(progress.unstable[env_ids].sum())

    def _set_debug_vis_impl(self, debug_vis: bool) -> None:
        self._markers = TaskMarkers() if debug_vis else None

    def _debug_vis_callback(self, event: Any) -> None:
        if self._markers:
            self._markers.draw(self, self._env.scene.env_origins[0])


@configclass
class TransportCommandCfg(StageCommandCfg):
    """Configuration of :class:`TransportCommand`."""

    class_type: type = TransportCommand
    goal_tolerance: float = GOAL_TOLERANCE
    stage_rule: StageRuleCfg = StageRuleCfg()
    path_tracking: PathTrackingCfg = PathTrackingCfg()
