"""The terminations of the expert's task."""

from typing import TYPE_CHECKING

import torch
import warp as wp

from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.state import BodyState, PathState, RoomArrays, StageState
from humanoid_horizon.warm_start.controller.state import FINISHED, ControllerState
from humanoid_horizon.warm_start.mdp.commands import get_controller
from humanoid_horizon.warm_start.mdp.tracking_errors import compute_tracking_errors

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv

wp.set_module_options({"enable_backward": False})


@wp.kernel
def _detect_tracking_failure(
    bodies: BodyState,
    rooms: RoomArrays,
    stage_state: StageState,
    path_state: PathState,
    state: ControllerState,
    gait_phase: wp.array[float],
    max_pelvis_height_error: float,
    max_squared_tilt: float,
    max_payload_error: float,
    min_uprightness: float,
    min_held_uprightness: float,
    has_failed: wp.array[wp.bool],
) -> None:
    env = wp.tid()
    if stage_state.unstable[env]:
        has_failed[env] = True
        return
    errors, is_held = compute_tracking_errors(bodies, rooms, stage_state, state, env), stage_state.held[env]
    is_placement_disturbed = bool(False)
    for index in range(stage_state.placed.shape[1]):
        is_displaced = stage_state.goal_distance[env, index] > stage_state.tolerance[env]
        if index != int(stage_state.stage[env]) and stage_state.placed[env, index] and is_displaced:
            is_placement_disturbed = True
    has_failed[env] = (
        errors.pelvis_height > max_pelvis_height_error
        or errors.squared_tilt > max_squared_tilt
        or stage_state.uprightness[env] < wp.where(is_held, min_held_uprightness, min_uprightness)
        or is_placement_disturbed
        or (is_held and wp.length(errors.payload) > max_payload_error)
    )


def tracking_failure(
    env: "TransportEnv",
    max_pelvis_height_error: float = 0.28,
    max_squared_tilt: float = 0.45,
    max_payload_error: float = 0.4,
    min_uprightness: float = 0.6,
    min_held_uprightness: float = 0.2,
) -> torch.Tensor:
    """A tracking error exceeds its limit, an earlier placement is disturbed, or the simulation has diverged.

    Args:
        env: The environment.
        max_pelvis_height_error: The distance by which the pelvis may be below its target, in metres.
        max_squared_tilt: The limit of ``TrackingErrors.squared_tilt``.
        max_payload_error: The distance by which a held object may be off its target, in metres.
        min_uprightness: The lowest cosine of the object's tilt while it is not held.
        min_held_uprightness: The same while it is held.
    """
    has_failed = torch.empty(env.num_envs, dtype=torch.bool, device=env.device)
    limits = (max_pelvis_height_error, max_squared_tilt, max_payload_error, min_uprightness, min_held_uprightness)
    get_controller(env).launch_kernel(_detect_tracking_failure, *limits, has_failed)
    return has_failed


def stage_timeout(env: "TransportEnv", settle_timeout_steps: int = 45) -> torch.Tensor:
    """The stage has reached its step limit, or the controller has finished and the object has had time to settle.

    The object has ``settle_timeout_steps`` for that. The term is false in a step in which an earlier term has
    terminated the episode, so it must follow :func:`tracking_failure` in the configuration.
    """
    task, state = transport(env), get_controller(env).state
    has_finished = (state.phase == FINISHED) & (task.succeeded | (state.timer > settle_timeout_steps))
    return (has_finished | (env.episode_length_buf >= task.progress.step_limit)) & ~env.termination_manager.terminated
