"""The phases of the scripted controller, its state in each environment, and its inputs in one step."""

import warp as wp

from humanoid_horizon.tasks.mdp.grasp import Grasp
from humanoid_horizon.warm_start.controller.robot_model import JointVector

wp.set_module_options({"enable_backward": False})

WALKING, REACHING, SQUEEZING, LIFTING, CARRYING, LOWERING, RELEASING, RISING, FINISHED = range(9)
PHASE_NAMES = ("walk", "reach", "squeeze", "lift", "carry", "lower", "release", "rise")
"""The logged names of the phases before ``FINISHED``."""


@wp.struct
class ControllerState:
    """The state and the outputs of the controller, with a row for each environment."""

    phase: wp.array[int]
    timer: wp.array[float]
    """Steps in this phase. In ``WALKING`` and ``CARRYING``, consecutive steps near the base pose."""
    duration: wp.array[float]
    """The nominal length of this phase, in steps."""
    phase_completed: wp.array[wp.bool]
    """A phase was completed in the last step."""
    grasp_lost: wp.array[wp.bool]
    """The hands lost the object in the last step. The controller then rises and approaches it again."""
    is_full_episode: wp.array[wp.bool]
    """The episode began at the start of its stage."""
    full_bend: wp.array[wp.vec3]
    """The bend at the lowest point of this pick-up or placement."""
    bend: wp.array[wp.vec3]
    payload: wp.array[wp.vec2]
    """The mass that the arms should support in this step, and its distance in front of the base."""
    gait_weight: wp.array[float]
    """The amplitude of the stepping pattern, from 0 to 1."""
    velocity_command: wp.array[wp.vec3]
    base_pose_error: wp.array[wp.vec3]
    """The x, y and yaw of the path's base pose, in the heading frame."""
    lift_start: wp.array[wp.vec3]
    """The grasp centre at the start of ``LIFTING``, in the heading frame."""
    landing_offset: wp.array[float]
    """Added to the forward position of the hands once the object has touched down, to tilt it upright."""
    carry_height: wp.array[float]
    reach_weight: wp.array[float]
    """0 with the arms at rest, and 1 with the hands at their targets."""
    hand_gap: wp.array[float]
    """The target distance between each hand and the object."""
    hand_center: wp.array[wp.vec3]
    """The target of the midpoint between the hands, in the room frame."""
    half_width: wp.array[float]
    """Of the object, between the hands."""
    hand_correction: wp.array2d[wp.vec3]
    """The integral term of the right and the left hand's position error, in the heading frame."""
    joint_targets: wp.array[JointVector]


@wp.struct
class ControllerInputs:
    """The quantities that one step derives from the simulator's state. Points are in the room frame."""

    base_pos: wp.vec3
    heading: wp.quat
    """The rotation from the heading frame to the room frame."""
    grasp: Grasp
    hand_center: wp.vec3
    """The measured midpoint between the hands."""
    placement: wp.vec3
    """The midpoint between the hands at which the object is placed, in the heading frame."""
    upright_reach: float
    """The forward position of the hands if the object were tilted upright about its lowest edge."""
    damping_offset: float
    """A forward offset of the hands that damps the pitch oscillation of the payload."""
    carry_offset: wp.vec2
    object_mass: float


@wp.func
def get_grasp_weight(state: ControllerState, env: int) -> float:
    """Return ``reach_weight`` from ``REACHING`` to ``RELEASING``, and 0 in the other phases."""
    return wp.where(state.phase[env] > WALKING and state.phase[env] < RISING, state.reach_weight[env], 0.0)


@wp.func
def get_phase_fraction(state: ControllerState, env: int) -> float:
    """Return the elapsed fraction of the nominal duration of the phase, at most 1."""
    return wp.min(state.timer[env] / state.duration[env], 1.0)
