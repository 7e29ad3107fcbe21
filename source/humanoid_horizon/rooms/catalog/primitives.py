"""The types and constructors in which the catalog's shapes are defined: upright boxes inside a unit bounding box."""

from dataclasses import dataclass
from typing import NamedTuple

type Range = tuple[float, float]
"""A minimum and a maximum."""


class Part(NamedTuple):
    """A box, as fractions of the bounding box: x across the width, y from front to back, z up."""

    x0: float = 0.0
    x1: float = 1.0
    y0: float = 0.0
    y1: float = 1.0
    z0: float = 0.0
    z1: float = 1.0
    density: float = 1.0
    """Relative to the other parts of the shape."""


@dataclass(frozen=True)
class Category:
    """The shape of one type of furniture or object, and the ranges from which the generator samples it."""

    width: Range
    depth: Range
    height: Range
    parts: tuple[Part, ...]
    """The first part of a movable category is its grasp region."""
    palette: str
    mass: Range | None = None
    """Kilograms. None for furniture."""
    family: str | None = None
    """A name shared by visually similar categories."""
    is_surface: bool = False
    """Whether objects may rest on its top, which is then flat and fills the footprint."""
    has_front: bool = False
    """Whether its shape shows which side is the front, even away from a wall."""


def make_slab(z0: float, z1: float, inset: float = 0.0, density: float = 1.0) -> Part:
    """Return a horizontal layer from ``z0`` to ``z1`` that is ``inset`` from all four sides."""
    return Part(inset, 1 - inset, inset, 1 - inset, z0, z1, density)


def make_bar(width: float, depth: float, z0: float, z1: float, density: float = 1.0) -> Part:
    """Return a horizontally centered box of ``width`` and ``depth``, from ``z0`` to ``z1``."""
    return Part((1 - width) / 2, (1 + width) / 2, (1 - depth) / 2, (1 + depth) / 2, z0, z1, density)


def make_pair(part: Part) -> tuple[Part, Part]:
    """Return ``part`` and its mirror image in the plane x = 0.5."""
    return part, part._replace(x0=1 - part.x1, x1=1 - part.x0)


def make_legs(width: float, depth: float, height: float, density: float = 1.0) -> tuple[Part, ...]:
    """Return a post of ``width``, ``depth`` and ``height`` in each corner."""
    front, back = Part(0, width, 0, depth, 0, height, density), Part(0, width, 1 - depth, 1, 0, height, density)
    return *make_pair(front), *make_pair(back)


def make_sides(width: float, height: float, density: float = 1.0) -> tuple[Part, Part]:
    """Return a full-depth panel of ``width`` and ``height`` at the left end and at the right end."""
    return make_pair(Part(0, width, 0, 1, 0, height, density))
