"""The errors between the scripted controller's targets and the simulated state."""

import warp as wp

from humanoid_horizon.robot.warp_robot import ROOT_LINK
from humanoid_horizon.tasks.mdp.grasp import Grasp, compute_grasp
from humanoid_horizon.tasks.mdp.state import BodyState, RoomArrays, StageState, get_body_position
from humanoid_horizon.utils.math_warp import compute_yaw
from humanoid_horizon.warm_start.controller.state import LIFTING, LOWERING, ControllerState
from humanoid_horizon.warm_start.controller.whole_body_targets import compute_posture

wp.set_module_options({"enable_backward": False})


@wp.struct
class TrackingErrors:
    """Each error is the target minus the measurement. Vectors are in the room frame."""

    grasp: Grasp
    """The grasp that the hand errors refer to."""
    right_hand: wp.vec3
    left_hand: wp.vec3
    expects_payload: bool
    """The phase is ``LIFTING``, ``CARRYING`` or ``LOWERING``."""
    payload: wp.vec3
    """Of the grasp centre. It is zero unless ``expects_payload`` is set."""
    pelvis_height: float
    squared_tilt: float
    """The squared horizontal error of the up vector in the pelvis frame."""


@wp.func
def compute_tracking_errors(
    bodies: BodyState, rooms: RoomArrays, stage_state: StageState, state: ControllerState, env: int
) -> TrackingErrors:
    """Return the tracking errors of the environment ``env``."""
    robot, room, stage = bodies.robot, int(stage_state.room[env]), int(stage_state.stage[env])
    root_quat = wp.transform_get_rotation(bodies.pose[env, ROOT_LINK])
    grasp = compute_grasp(
        robot, rooms, room, stage, stage_state.object_pos[env], stage_state.object_quat[env], compute_yaw(root_quat)
    )
    hand_offset = grasp.hand_offset + wp.max(state.hand_gap[env], 0.0) * wp.normalize(grasp.hand_offset)
    posture = compute_posture(state.bend[env], state.payload[env])
    up = wp.quat_rotate_inv(root_quat, wp.vec3(0.0, 0.0, 1.0))
    errors = TrackingErrors()
    errors.grasp = grasp
    errors.right_hand = grasp.center - hand_offset - get_body_position(bodies, env, robot.right_hand)
    errors.left_hand = grasp.center + hand_offset - get_body_position(bodies, env, robot.left_hand)
    errors.expects_payload = state.phase[env] >= LIFTING and state.phase[env] <= LOWERING
    errors.payload = wp.where(errors.expects_payload, state.hand_center[env] - grasp.center, wp.vec3())
    errors.pelvis_height = posture.pelvis[1] + stage_state.floor_height[env] - stage_state.root_pos[env][2]
    errors.squared_tilt = wp.length_sq(wp.vec2(up[0] + wp.sin(posture.pelvis_pitch), up[1]))
    return errors
