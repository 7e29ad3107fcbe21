"""The correspondence between the body segments of a source motion and the links and hinges of a robot."""

from dataclasses import dataclass

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.motion.retargeting.segments import (
    ELBOWS,
    FEET,
    HANDS,
    HEAD,
    HIPS,
    KNEES,
    PELVIS,
    REFERENCE_LEG_LENGTH,
    SEGMENT_COUNT,
    SEGMENT_NAMES,
    SHOULDERS,
    TORSO,
)
from humanoid_horizon.robot.spec import RobotSpec

EULER_SEQUENCE, EULER_SIGNS = "YXZ", (1, 1, -1)
"""The intrinsic Euler angles of a three-axis joint: pitch (+y), roll (+x) and twist (-z)."""
_HINGE_AXES = np.array([np.eye(3)["XYZ".index(axis)] for axis in EULER_SEQUENCE]) * np.array(EULER_SIGNS)[:, None]
_MAX_LIMB_TILT = np.radians(20)
"""The maximum angle between a limb segment and the downward direction with all joint angles at zero."""


@dataclass(frozen=True)
class SegmentJoint:
    """An anatomical joint, whose angles the robot copies from the source motion."""

    parent: int
    child: int
    """``parent`` and ``child`` are segment indices."""
    hinge_count: int
    """The number of leading angles of ``EULER_SEQUENCE`` that it has."""
    prior_weight: float
    """The marker error, in metres, that costs as much as one radian of deviation from the source's angle."""


SEGMENT_JOINTS = (
    SegmentJoint(PELVIS, TORSO, hinge_count=3, prior_weight=0.3),
    SegmentJoint(TORSO, HEAD, hinge_count=3, prior_weight=0.1),
    *(SegmentJoint(TORSO, shoulder, hinge_count=3, prior_weight=0.05) for shoulder in SHOULDERS),
    *(SegmentJoint(*pair, hinge_count=1, prior_weight=0.06) for pair in zip(SHOULDERS, ELBOWS, strict=True)),
    *(SegmentJoint(PELVIS, hip, hinge_count=3, prior_weight=0.1) for hip in HIPS),
    *(SegmentJoint(*pair, hinge_count=1, prior_weight=0.12) for pair in zip(HIPS, KNEES, strict=True)),
    *(SegmentJoint(*pair, hinge_count=3, prior_weight=0.04) for pair in zip(KNEES, FEET, strict=True)),
)


class TargetRobot:
    """A robot that has one link for each body segment, and the hinges of ``SEGMENT_JOINTS`` between those links.

    It may have any size, link names and link order, and further hinges, such as wrists.

    Raises:
        InputError: If ``robot`` has another kinematic structure.
    """

    def __init__(self, robot: RobotSpec) -> None:
        self.robot = robot
        self.segment_links = _find_segment_links(robot)
        """(15,): the link index of each segment."""
        for joint in SEGMENT_JOINTS:
            self._check_joint(joint)
        for segment in ELBOWS + HANDS + KNEES + FEET:
            self._check_limb_direction(segment)
        knee_offset, ankle_offset = (robot.links[self.segment_links[pair[0]]].offset for pair in (KNEES, FEET))
        self.scale = float(np.linalg.norm(knee_offset) + np.linalg.norm(ankle_offset)) / REFERENCE_LEG_LENGTH
        """The robot's leg length divided by that of a source motion."""

    def get_hinge_indices(self, joint: SegmentJoint) -> list[int]:
        """Return the indices of the robot's hinges that correspond to ``joint``."""
        link = self.segment_links[joint.child]
        indices = [index for index, hinge_link in enumerate(self.robot.hinge_link_indices) if hinge_link == link]
        return indices[: joint.hinge_count]

    def _check_joint(self, joint: SegmentJoint) -> None:
        link, parent = (self.robot.links[self.segment_links[segment]] for segment in (joint.child, joint.parent))
        if link.parent != parent.name:
            raise self._make_error(joint.child, f"has the parent {link.parent!r}; expected {parent.name!r}")
        axes = [self.robot.hinges[index].axis for index in self.get_hinge_indices(joint)]
        if len(axes) != joint.hinge_count or not np.allclose(axes, _HINGE_AXES[: joint.hinge_count]):
            expected = "+y" if joint.hinge_count == 1 else "+y, +x and -z, in that order"
            raise self._make_error(joint.child, f"has the hinge axes {axes}; expected {expected}")

    def _check_limb_direction(self, segment: int) -> None:
        offset = self.robot.links[self.segment_links[segment]].offset
        if -offset[2] <= np.cos(_MAX_LIMB_TILT) * np.linalg.norm(offset):
            raise self._make_error(segment, f"has the offset {offset}; expected one along -z")

    def _make_error(self, segment: int, cause: str) -> InputError:
        link_name = self.robot.link_names[self.segment_links[segment]]
        return InputError(
            f"Cannot retarget motion capture to robot {self.robot.name!r}: its link {link_name!r}, taken as the"
            f" {SEGMENT_NAMES[segment]}, {cause}. Retargeting requires the humanoid's kinematic structure; provide"
            " clip files of this robot instead"
        )


def _find_segment_links(robot: RobotSpec) -> np.ndarray:
    """Return the link index of each segment: from the robot's roles, and the two ancestors of each hand and foot."""
    roles, parents = robot.roles, np.maximum(robot.parent_indices, 0)
    links = np.zeros(SEGMENT_COUNT, int)  # The pelvis is the root link.
    links[[TORSO, HEAD]] = robot.get_link_indices([roles.torso, roles.head])
    for (upper, middle, end), names in (((SHOULDERS, ELBOWS, HANDS), roles.hands), ((HIPS, KNEES, FEET), roles.feet)):
        links[end] = robot.get_link_indices(names)
        links[middle] = parents[links[end]]
        links[upper] = parents[links[middle]]
    return links
