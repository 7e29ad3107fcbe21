"""Column indices of the arrays that hold boxes and poses, one row each. Units are metres and radians.

Each layout is an ``IntEnum``: ``boxes[i, Box.HALF_Z]`` works in NumPy, torch, Numba and Warp, and ``len(Box)`` is the
row width. The non-members are slices of several columns, for NumPy and torch only.
"""

from enum import IntEnum, nonmember


class LocalBox(IntEnum):
    """An axis-aligned box in an item's frame, such as a collision box or a grasp region."""

    X, Y, Z, HALF_X, HALF_Y, HALF_Z = range(6)
    CENTER = nonmember(slice(X, Z + 1))
    HALF_EXTENTS = nonmember(slice(HALF_X, HALF_Z + 1))
    HALF_XY = nonmember(slice(HALF_X, HALF_Y + 1))


class Box(IntEnum):
    """An upright box in the room's frame: its center, half extents and yaw."""

    X, Y, Z, HALF_X, HALF_Y, HALF_Z, YAW = range(7)
    CENTER = nonmember(slice(X, Z + 1))
    XY = nonmember(slice(X, Y + 1))
    HALF_EXTENTS = nonmember(slice(HALF_X, HALF_Z + 1))
    HALF_XY = nonmember(slice(HALF_X, HALF_Y + 1))


class OrientedBox(IntEnum):
    """A :class:`Box` with the cosine and the sine in place of the yaw, for distance queries."""

    X, Y, Z, HALF_X, HALF_Y, HALF_Z, COS, SIN = range(8)
    HALF_XY = nonmember(slice(HALF_X, HALF_Y + 1))


class UnitBox(IntEnum):
    """A collision box as fractions of its item's bounding box. The ``parts`` of a scene file have no density."""

    X0, X1, Y0, Y1, Z0, Z1, DENSITY = range(7)
    LOWER = nonmember(slice(X0, Z0 + 1, 2))
    UPPER = nonmember(slice(X1, Z1 + 1, 2))


class Payload(IntEnum):
    """An object as the planner models it: its half extents, then its grasp region as a :class:`LocalBox`."""

    HALF_X, HALF_Y, HALF_Z, GRASP_X, GRASP_Y, GRASP_Z, GRASP_HALF_X, GRASP_HALF_Y, GRASP_HALF_Z = range(9)
    HALF_EXTENTS = nonmember(slice(HALF_X, HALF_Z + 1))
    HALF_XY = nonmember(slice(HALF_X, HALF_Y + 1))


class ObjectPose(IntEnum):
    """An object's pose in the room's frame: the center of its bounding box, and its yaw."""

    X, Y, Z, YAW = range(4)
    POSITION = nonmember(slice(X, Z + 1))
    XY = nonmember(slice(X, Y + 1))


class BasePose(IntEnum):
    """The robot's position on the floor, and the yaw that it faces."""

    X, Y, YAW = range(3)
    XY = nonmember(slice(X, Y + 1))
