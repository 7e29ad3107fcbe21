"""A robot's shapes: all that is needed to draw it from link poses. Recordings store them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, TypeAdapter

type Vec3 = tuple[float, float, float]
type Side = Literal["right", "center", "left"]


@dataclass(frozen=True)
class Shape:
    """A primitive in the frame of its link, in metres."""

    kind: Literal["sphere", "capsule", "box"]
    center: Vec3
    radius: float = 0.0
    half_extents: Vec3 = (0.0, 0.0, 0.0)
    """For a capsule, the vector from its center to the center of one cap."""

    def __post_init__(self) -> None:
        if self.kind == "box" and (min(self.half_extents) <= 0 or self.radius):
            raise ValueError(f"a box needs positive half_extents and no radius, got {self}")
        if self.kind != "box" and (self.radius <= 0 or any(self.half_extents) != (self.kind == "capsule")):
            raise ValueError(f"a sphere needs a positive radius, and a capsule also half_extents, got {self}")


@dataclass(frozen=True)
class LinkGeometry:
    """The shapes of one link."""

    name: str
    side: Side
    shapes: tuple[Shape, ...]
    markers: tuple[Shape, ...] = ()
    """Shapes that are drawn but do not collide."""


@dataclass(frozen=True)
class RobotGeometry:
    """The shapes of all links, in the order of the link poses. The first link is the root."""

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    name: str
    height: float
    """The standing height in metres, for framing a camera."""
    links: tuple[LinkGeometry, ...]

    def __post_init__(self) -> None:
        if self.height <= 0:
            raise ValueError(f"height is {self.height}; expected a positive number")
        if not any(link.shapes for link in self.links):
            raise ValueError("links has no shapes; expected at least one")
        names = self.link_names
        if invalid := [name for name in names if not (name.isascii() and name.isidentifier()) or names.count(name) > 1]:
            raise ValueError(f"the link name {invalid[0]!r} is not a unique ASCII identifier, as USD requires")

    @property
    def link_names(self) -> tuple[str, ...]:
        return tuple(link.name for link in self.links)

    def to_json(self) -> str:
        """Return the JSON text that :meth:`from_json` reads."""
        return TypeAdapter(RobotGeometry).dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "RobotGeometry":
        """Parse the output of :meth:`to_json`. Raise ``pydantic.ValidationError`` if ``text`` is invalid."""
        return TypeAdapter(RobotGeometry).validate_json(text)
