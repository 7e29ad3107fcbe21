"""The named fields of each observation term. Column offsets, widths and mirror matrices are derived from them.

Vectors are in the robot's heading frame, and positions are relative to its pelvis unless stated. Heights are above the
walkable surface under the pelvis. Units are metres, seconds, kilograms and radians.
"""

import functools
import itertools
from enum import IntEnum
from typing import Any

import numpy as np

from humanoid_horizon.robot.mirror import (
    ANGULAR_VECTOR,
    PLANAR_POSE,
    PSEUDOSCALAR,
    ROTATION_6D,
    SCALAR,
    VECTOR,
    concatenate_mirrors,
    swap_sides,
)
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.robot.symmetry import compute_link_mirror

RAY_COUNT = 12
"""The number of horizontal obstacle rays, counterclockwise from the heading."""
RAY_LENGTH = 1.0

_VECTOR_XY = VECTOR[:2, :2]
_RAYS = np.eye(RAY_COUNT)[-np.arange(RAY_COUNT)]


class ObservationLayout:
    """The consecutive fields of an observation term. Each is given as its mirror matrix, whose size is its width."""

    def __init__(self, **field_mirrors: np.ndarray) -> None:
        self._widths = {name: len(matrix) for name, matrix in field_mirrors.items()}
        self.width = sum(self._widths.values())
        starts = itertools.accumulate(self._widths.values(), initial=0)
        self.offsets: Any = IntEnum("Offsets", dict(zip(self._widths, starts, strict=False)))  # type: ignore[misc]
        """The first column of each field. Warp kernels accept the members of an ``IntEnum`` as constants."""
        self.mirror = concatenate_mirrors(*field_mirrors.values())

    def get_slice(self, field: str) -> slice:
        """Return the columns of ``field``."""
        start = self.offsets[field].value
        return slice(start, start + self._widths[field])


def _make_link_layout(link_permutation: np.ndarray) -> ObservationLayout:
    return ObservationLayout(
        root_height=SCALAR,
        link_positions=np.kron(link_permutation[1:, 1:], VECTOR),  # Without the pelvis.
        link_rotations=np.kron(link_permutation, ROTATION_6D),
        link_linear_velocities=np.kron(link_permutation, VECTOR),
        link_angular_velocities=np.kron(link_permutation, ANGULAR_VECTOR),
    )


@functools.cache
def make_body_state_layout(robot: RobotSpec) -> ObservationLayout:
    """Return the columns of ``body_state``, which is 15 L - 2 wide for L links.

    An asymmetric robot has a layout too, so its ``mirror`` does not exchange links: see
    :func:`compute_body_state_mirror`.
    """
    return _make_link_layout(np.eye(robot.link_count))


def compute_body_state_mirror(robot: RobotSpec) -> np.ndarray:
    """Return the mirror matrix of ``body_state``. Raise ``InputError`` if ``robot`` is not symmetric."""
    return _make_link_layout(compute_link_mirror(robot)).mirror


TASK_STATE = ObservationLayout(
    object_position=VECTOR,
    object_rotation=ROTATION_6D,
    object_linear_velocity=VECTOR,
    object_angular_velocity=ANGULAR_VECTOR,
    goal_position=VECTOR,
    goal_rotation=ROTATION_6D,
    waypoint=VECTOR,
)

# A "clipped" field repeats a quantity with a narrow range, which keeps its resolution after normalization.
PATH_AHEAD = ObservationLayout(
    far_point=_VECTOR_XY,
    waypoint_bearing=PSEUDOSCALAR,
    end_pose=PLANAR_POSE,  # The fields of the path's end are scaled by end_proximity.
    end_proximity=SCALAR,
    end_yaw_cosine=SCALAR,
    clipped_end_yaw=PSEUDOSCALAR,
    clipped_remaining_length=SCALAR,
    remaining_length=SCALAR,
    absolute_bearing=SCALAR,
    clipped_bearing=PSEUDOSCALAR,
    clipped_lateral_offset=PSEUDOSCALAR,
)

GRASP_STATE = ObservationLayout(
    half_width=SCALAR,
    half_depth=SCALAR,
    object_height=SCALAR,
    object_mass=SCALAR,
    height_on_object=SCALAR,
    height_above_floor=SCALAR,
    hand_errors=swap_sides(VECTOR),  # From the right and from the left hand to its grasp point.
    grasp_center=VECTOR,
    goal_offset=VECTOR,  # From the object.
    goal_distance=SCALAR,
    horizontal_goal_distance=SCALAR,
    goal_surface_height=SCALAR,
    contacts=concatenate_mirrors(swap_sides(SCALAR), swap_sides(SCALAR)),  # As in progress.contacts.
    clearance=SCALAR,
    misalignment=PSEUDOSCALAR,  # The forward component of the unit vector from the right to the left grasp point.
)

OBSTACLES = ObservationLayout(
    proximities=_RAYS,  # 1 at the pelvis, and 0 at RAY_LENGTH or beyond.
    heights=_RAYS,  # Scaled by the proximity.
)

PLACED_OBJECT = ObservationLayout(position=VECTOR, goal_distance=SCALAR)

GAIT_CLOCK = ObservationLayout(sine=PSEUDOSCALAR, cosine=PSEUDOSCALAR)
"""Mirroring shifts the phase by half a period."""
