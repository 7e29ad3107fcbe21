"""The description of a robot, from which its simulation model, observations and actions are derived.

Units are metres, kilograms and radians, except for joint limits. The x axis points forward, y left and z up. With all
joint angles at zero, every link's frame is parallel to the root's. A pair of values is ordered right, then left.
"""

from collections.abc import Iterable
from dataclasses import FrozenInstanceError, dataclass
from typing import Any, Self

import numpy as np

from humanoid_horizon.robot.geometry import LinkGeometry, RobotGeometry, Shape, Side, Vec3
from humanoid_horizon.robot.workspace import Workspace

MAX_HINGES_PER_JOINT = 3
LENGTH_TOLERANCE = 1e-3
"""Metres. Positions that differ by less than this count as equal."""


@dataclass(frozen=True)
class Hinge:
    """One rotational degree of freedom, and one element of the action."""

    name: str
    """Starts with the name of its joint."""
    axis: Vec3
    """A unit vector, in the frame that the joint's previous hinges have rotated."""
    limits_deg: tuple[float, float]
    rest_angle: float = 0.0
    exploration_scale: float = 0.15
    """The size of a useful correction to the PD target. The exploration noise is proportional to it."""

    def __post_init__(self) -> None:
        if abs(np.linalg.norm(self.axis) - 1) > 1e-6:
            raise ValueError(f"hinge {self.name!r}: axis={self.axis} is not a unit vector")
        lower, upper = np.radians(self.limits_deg)
        if not (lower < upper and lower <= self.rest_angle <= upper):
            raise ValueError(
                f"hinge {self.name!r}: limits_deg={self.limits_deg} is not an interval that contains "
                f"rest_angle={self.rest_angle} rad"
            )


@dataclass(frozen=True)
class Joint:
    """One to three hinges at the origin of a link, in the order in which they apply, and the PD drive of each."""

    name: str
    hinges: tuple[Hinge, ...]
    stiffness: float
    damping: float
    torque_limit: float
    armature: float

    def __post_init__(self) -> None:
        if not 1 <= len(self.hinges) <= MAX_HINGES_PER_JOINT:
            raise ValueError(f"joint {self.name!r} has {len(self.hinges)} hinges; expected 1 to {MAX_HINGES_PER_JOINT}")


@dataclass(frozen=True)
class Link:
    """A rigid body. A link with a parent and no joint is fixed to the parent."""

    name: str
    parent: str | None
    offset: Vec3
    """The position of its origin in the parent's frame."""
    mass: float
    shapes: tuple[Shape, ...]
    joint: Joint | None = None
    friction: float = 1.0
    markers: tuple[Shape, ...] = ()
    """Shapes that replays draw but the simulation omits."""


@dataclass(frozen=True, kw_only=True)
class LinkRoles:
    """The links that the task refers to, by name. The pelvis is the root link."""

    torso: str
    head: str
    hands: tuple[str, str]
    """The origin of a hand is its contact point, and its first shape a sphere or a capsule."""
    feet: tuple[str, str]
    """The first shape of a foot is a box, whose underside is the sole."""
    arms: tuple[tuple[str, ...], tuple[str, ...]]
    """The links whose contact with the object counts as holding it."""
    floor_contacts: tuple[str, ...]
    """The links that may touch something near the floor without counting as a fall."""
    key_links: tuple[str, ...]
    """The links whose positions are AMP features."""


class _NamedConstant:
    """An immutable value that an Isaac Lab configuration can hold, and in which Isaac Lab sees only ``name``.

    Isaac Lab deep-copies the values of a configuration, serializes ``vars()`` of each, and assigns each attribute back
    to it. A frozen dataclass would raise on that assignment.
    """

    __slots__ = ()
    name: str

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return {"name": self.name}

    def __setattr__(self, name: str, value: Any) -> None:
        if getattr(self, name, value) != value:
            raise FrozenInstanceError(f"cannot assign to {type(self).__name__}.{name}; use dataclasses.replace")
        object.__setattr__(self, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


@dataclass(slots=True, kw_only=True, repr=False)
class RobotSpec(_NamedConstant):
    """An immutable description of a robot with L links and J hinges. ``dataclasses.replace`` makes a variant.

    As in Isaac Lab, the ``joint_*`` properties have one element for each hinge.
    """

    name: str
    """Stored in checkpoints, clips and recordings."""
    links: tuple[Link, ...]
    """The root first, and each parent before its children."""
    roles: LinkRoles
    self_collision_groups: tuple[tuple[str, ...], ...]
    """Two links collide only if they are in different groups. A link in no group collides with no other link."""
    workspace: Workspace
    height: float
    """The standing height."""
    rest_height: float
    """The height of the root when the robot stands with its hinges at their rest angles."""
    footprint_half_extents: tuple[float, float]
    """Of the rectangle on the floor, centered below the root, that contains both feet in the rest pose."""
    fall_height: float
    """The robot has fallen when a link outside ``roles.floor_contacts`` is in contact with its origin below this."""
    min_grasp_height: float
    """Above an object's underside. The hands grasp a tall object at least this high, to limit the squat."""
    gait_period_steps: int
    """The period of the gait clock, in control steps."""
    target_margin: float = 0.3
    """How far an action can put a PD target beyond the joint limit, so that a joint at its limit still has torque."""

    def __post_init__(self) -> None:
        self._validate_tree()
        self._validate_joint_names()
        self._validate_roles()

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<RobotSpec {self.name}>"

    def get_link_index(self, name: str) -> int:
        """Return the index of the link ``name``. Raise ``ValueError`` if there is none."""
        if name not in self.link_names:
            raise ValueError(f"robot {self.name!r} has no link {name!r}; its links are {', '.join(self.link_names)}")
        return self.link_names.index(name)

    def get_link_indices(self, names: Iterable[str]) -> list[int]:
        """Return the indices of the links ``names``."""
        return [self.get_link_index(name) for name in names]

    def get_link(self, name: str) -> Link:
        """Return the link ``name``."""
        return self.links[self.get_link_index(name)]

    @property
    def link_count(self) -> int:
        return len(self.links)

    @property
    def link_names(self) -> tuple[str, ...]:
        return tuple(link.name for link in self.links)

    @property
    def parent_indices(self) -> tuple[int, ...]:
        """The index of each link's parent, and -1 for the root."""
        return tuple(self.get_link_index(link.parent) if link.parent else -1 for link in self.links)

    @property
    def link_origins(self) -> np.ndarray:
        """(L, 3): the origins of the links in the root's frame, with all joint angles at zero."""
        origins = np.zeros((self.link_count, 3))
        for index, parent_index in enumerate(self.parent_indices[1:], start=1):
            origins[index] = origins[parent_index] + self.links[index].offset
        return origins

    @property
    def mass(self) -> float:
        return sum(link.mass for link in self.links)

    @property
    def hand_radius(self) -> float:
        return self.get_link(self.roles.hands[0]).shapes[0].radius

    @property
    def foot_box(self) -> Shape:
        """The collision box of the right foot."""
        return self.get_link(self.roles.feet[0]).shapes[0]

    @property
    def geometry(self) -> RobotGeometry:
        """The shapes of the links, for drawing."""
        links = (
            LinkGeometry(link.name, _classify_side(origin[1]), link.shapes, link.markers)
            for link, origin in zip(self.links, self.link_origins, strict=True)
        )
        return RobotGeometry(self.name, self.height, tuple(links))

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The joints, each with up to three hinges."""
        return tuple(link.joint for link in self.links if link.joint)

    @property
    def hinges(self) -> tuple[Hinge, ...]:
        """The J hinges, in the order of the actions."""
        return tuple(hinge for joint in self.joints for hinge in joint.hinges)

    @property
    def hinge_joints(self) -> tuple[Joint, ...]:
        """The joint of each hinge, which holds its drive parameters."""
        return tuple(joint for joint in self.joints for _ in joint.hinges)

    @property
    def hinge_link_indices(self) -> tuple[int, ...]:
        """The index of the link that each hinge rotates relative to its parent."""
        return tuple(index for index, link in enumerate(self.links) if link.joint for _ in link.joint.hinges)

    @property
    def joint_count(self) -> int:
        return len(self.hinges)

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(hinge.name for hinge in self.hinges)

    @property
    def joint_lower_limits(self) -> np.ndarray:
        return np.radians([hinge.limits_deg[0] for hinge in self.hinges])

    @property
    def joint_upper_limits(self) -> np.ndarray:
        return np.radians([hinge.limits_deg[1] for hinge in self.hinges])

    @property
    def rest_pose(self) -> tuple[float, ...]:
        """The rest angle of each hinge."""
        return tuple(hinge.rest_angle for hinge in self.hinges)

    @property
    def exploration_scale(self) -> np.ndarray:
        """(J,), in radians."""
        return np.array([hinge.exploration_scale for hinge in self.hinges])

    @property
    def action_offset(self) -> np.ndarray:
        """(J,). A PD target is ``action_offset + action_scale * clip(action, -1, 1)``."""
        return (self.joint_lower_limits + self.joint_upper_limits) / 2

    @property
    def action_scale(self) -> np.ndarray:
        """(J,). See :attr:`action_offset`."""
        return (self.joint_upper_limits - self.joint_lower_limits) / 2 + self.target_margin

    def _validate_tree(self) -> None:
        if not self.links or self.links[0].parent or self.links[0].joint:
            raise ValueError(f"robot {self.name!r}: links[0] must be the root, with no parent and no joint")
        for index, link in enumerate(self.links[1:], start=1):
            if link.parent not in self.link_names[:index]:
                raise ValueError(f"link {link.name!r}: parent={link.parent!r} is not one of the links before it")
        self.geometry  # noqa: B018  Its constructor validates the link names and the height.

    def _validate_joint_names(self) -> None:
        """Isaac Lab's actuator configuration selects the hinges of a joint by the prefix of their names."""
        for hinge, joint in zip(self.hinges, self.hinge_joints, strict=True):
            matches = [other.name for other in self.joints if hinge.name.startswith(other.name)]
            if matches != [joint.name] or self.joint_names.count(hinge.name) > 1:
                raise ValueError(
                    f"hinge {hinge.name!r}: expected a unique name that starts with the name of its joint, "
                    f"{joint.name!r}, and of no other joint"
                )

    def _validate_roles(self) -> None:
        roles = self.roles
        groups = (roles.hands, roles.feet, *roles.arms, roles.floor_contacts, roles.key_links)
        for names in ((roles.torso, roles.head), *groups, *self.self_collision_groups):
            self.get_link_indices(names)
        for names, kinds in ((roles.hands, ("sphere", "capsule")), (roles.feet, ("box",))):
            for link in map(self.get_link, names):
                if not link.shapes or link.shapes[0].kind not in kinds:
                    raise ValueError(f"link {link.name!r}: its role needs a {' or '.join(kinds)} as its first shape")


def _classify_side(y: float) -> Side:
    if abs(y) < LENGTH_TOLERANCE:
        return "center"
    return "left" if y > 0 else "right"
