"""A robot's reach, clearances and payload, for the path planner and the scene checker."""

from typing import NamedTuple


class Workspace(NamedTuple):
    """Lengths in metres and masses in kilograms. It is a named tuple of floats, so Numba functions accept it.

    A reach is the horizontal distance from the base pose to the center of the grasp region. A clearance is the free
    radius around a point. A base pose that exceeds a ``max_*`` value is marginal, and one that exceeds a ``*_limit``
    is infeasible.
    """

    min_reach: float
    max_reach: float
    extended_reach: float
    """How far the base pose may move back from the object to clear an obstacle."""
    reach_limit: float
    arm_reach_limit: float
    """An upper bound on the distance from the torso to anything that a hand can touch."""

    min_grasp_width: float
    max_grasp_width: float
    grasp_width_limit: float
    max_object_width: float
    """If an object is wider than this along both horizontal axes, the hands cannot reach the middle of its sides."""
    max_underside_height: float
    """Of an object at its start or its goal."""
    max_payload: float

    toe_clearance: float
    """From the base pose to the near face of the object."""
    body_clearance: float
    body_clearance_limit: float
    hip_offset: float
    """How far behind the base pose the hips are in a squat."""
    hip_clearance: float
    hand_clearance: float
    """The width of the free space that a hand needs beside the object."""
    elbow_offset: float
    """How far behind the grasp region the elbows are."""
    elbow_half_span: float
    """The minimum lateral distance from the grasp region's center to an elbow."""

    walk_clearance: float
    preferred_walk_clearance: float
    carry_clearance: float
    preferred_carry_clearance: float
    passage_clearance_limit: float
    """With less clearance the robot cannot pass, even sideways."""

    half_depth: float
    half_width: float
    half_height: float
    """With the two above, the half extents of the standing robot."""
