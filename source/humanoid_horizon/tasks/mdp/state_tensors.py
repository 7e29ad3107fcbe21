"""The task state that MDP terms read: ``transport(env).progress`` and ``transport(env).route``.

The tensors share memory with the Warp structs in :mod:`.state`. They have a row for each of the N environments, and S
is the number of stages. Positions are in the room frame, in metres. "The object" is that of the current stage.
Modify a tensor only in place: kernels do not see one that is assigned to a field.
"""

from dataclasses import dataclass

from torch import Tensor


@dataclass(eq=False)
class StageTensors:
    """The measurements and counters of the stage rule. The shape is (N,) unless stated."""

    room: Tensor
    """The index of the room in ``env.scenes``."""
    stage: Tensor
    tolerance: Tensor
    """The goal tolerance."""
    stage_steps: Tensor
    """The number of control steps since the stage began."""
    step_limit: Tensor
    """The value of ``stage_steps`` at which the stage times out."""
    floor_height: Tensor
    """The height of the walkable surface under the pelvis: 0, or the top of a rug."""
    root_pos: Tensor
    """(N, 3)."""
    root_vel: Tensor
    """(N, 3)."""
    yaw: Tensor
    """The robot's heading."""
    object_pos: Tensor
    """(N, 3): the center of the object's bounding box."""
    object_vel: Tensor
    """(N, 3)."""
    object_quat: Tensor
    """(N, 4), xyzw."""
    goal: Tensor
    """(N, 4): the goal's position and yaw."""
    uprightness: Tensor
    """The cosine of the object's tilt."""
    grasp_gap: Tensor
    """(N, 2): the distance from the right and from the left hand to its grasp point."""
    contacts: Tensor
    """(N, 4): 1 if the right arm and the left arm touch the object, and if the right and the left foot have contact."""
    bumping: Tensor
    """Whether a link other than a foot presses on something other than the object."""
    crowding: Tensor
    """Whether a link outside the arms touches the object."""
    clearance: Tensor
    """The height of the object's lowest corner above the surface below it."""
    held: Tensor
    """Whether both arms touch the object."""
    carried: Tensor
    """Whether the object is held with at least the stage rule's ``carry_clearance``."""
    loose_steps: Tensor
    """The number of steps since the object was last held."""
    carried_enough: Tensor
    """Whether the object has been carried for the stage rule's ``min_carried_fraction`` of its path so far."""
    settled_steps: Tensor
    """The number of consecutive steps for which the object has rested at its goal, upright and untouched."""
    done: Tensor
    """Whether the stage became done in this step."""
    done_steps: Tensor
    """The number of steps since the stage became done, including that step; 0 before it."""
    reached: Tensor
    """Whether the robot has arrived at the object in this stage."""
    lifted: Tensor
    """Whether the object has been carried in any step of this stage."""
    fallen: Tensor
    unstable: Tensor
    """Whether the simulation has diverged. The other measurements then keep their last finite values."""
    goal_distance: Tensor
    """(N, S): the distance from each object to its goal."""
    last_position: Tensor
    """(N, S, 2): each object's horizontal position at the last update."""
    path_length: Tensor
    """(N, S): the horizontal distance that each object has moved in this episode."""
    carried_length: Tensor
    """(N, S): the part of ``path_length`` over which it was carried."""
    placed: Tensor
    """(N, S): whether an earlier stage has placed each object at its goal."""


@dataclass(eq=False)
class PathTensors:
    """The planned path, and the robot's progress along it. The shape is (N,) unless stated."""

    leg: Tensor
    """The phase of the stage: ``state.APPROACH`` or ``state.CARRY``."""
    points: Tensor
    """(N, WAYPOINT_COUNT, 2), evenly spaced."""
    stance: Tensor
    """(N, 3): the base pose at the end of the path, as x, y and yaw."""
    planned_for: Tensor
    """(N, 4): the object's position and yaw when the path was planned."""
    stale: Tensor
    """Whether the path must be planned again."""
    age: Tensor
    """The number of steps since the path was planned."""
    followed_at: Tensor
    """``stage_steps`` at the last update. It prevents a second update when other environments are reset."""
    segment: Tensor
    """The index of the line segment of ``points`` that is nearest to the robot."""
    waypoint: Tensor
    """(N, 3)."""
    ahead: Tensor
    """(N, 2): a point on the path beyond the waypoint."""
    remaining: Tensor
    """The remaining path length."""
