"""Per-room quotas of object and path properties, by which every split meets the specification by construction."""

import math
from dataclasses import dataclass

from humanoid_horizon.rooms.catalog.primitives import Range
from humanoid_horizon.utils.rng import SeededRng

LONG_OBJECT_THRESHOLD = 0.7
"""Metres. An object is long if a side exceeds this."""
_LONG_FRACTION, _SURFACE_FRACTION, _BLOCKED_FRACTION = 0.27, 0.53, 0.355
_HEAVY_FRACTION, _MEDIUM_FRACTION = 0.115, 0.48
"""The fraction of objects that are heavy, and the fraction of the others that have a medium mass."""
_LIGHT_MASS, _MEDIUM_MASS, _HEAVY_MASS = (3.0, 6.9), (7.0, 12.0), (15.0, 20.0)
_SURFACE_CHOICES = ((True, False), (False, True)) * 4 + ((True, True),)
"""Equally likely values of (starts_on_surface, ends_on_surface) for a transport that uses a surface."""
_SEGMENTS_PER_OBJECT = 2


@dataclass(frozen=True)
class ObjectRequirements:
    """The properties that the next object and its transport must have."""

    mass_range: Range
    is_long: bool
    starts_on_surface: bool
    ends_on_surface: bool

    @property
    def uses_surface(self) -> bool:
        return self.starts_on_surface or self.ends_on_surface


@dataclass(frozen=True)
class Quota:
    """The properties that a room's remaining objects must supply. They may be combined in any way."""

    mass_ranges: tuple[Range, ...]
    """One for each remaining object."""
    long_count: int
    surface_count: int
    """The number of transports that start or end on a surface."""
    blocked_count: int
    """The number of path segments whose straight line crosses furniture."""

    def _count_required(self, remaining_count: int, target_fraction: float) -> int:
        """Return how many of ``remaining_count`` must be assigned to the next object.

        Later objects have less free space, so they are left at most ``target_fraction`` each.
        """
        return max(remaining_count - math.ceil(target_fraction * (len(self.mass_ranges) - 1)), 0)

    def _sample_property(self, rng: SeededRng, remaining_count: int, target_fraction: float) -> bool:
        """Return whether the next object gets a property that ``remaining_count`` of the remaining objects need."""
        is_sampled = rng.random() * len(self.mass_ranges) < remaining_count
        return is_sampled or self._count_required(remaining_count, target_fraction) > 0

    def sample_requirements(self, rng: SeededRng) -> ObjectRequirements:
        """Return random requirements for the next object, in proportion to the remaining quota."""
        uses_surface = self._sample_property(rng, self.surface_count, _SURFACE_FRACTION)
        is_long = self._sample_property(rng, self.long_count, _LONG_FRACTION)
        starts_on_surface, ends_on_surface = rng.choice(_SURFACE_CHOICES) if uses_surface else (False, False)
        return ObjectRequirements(rng.choice(self.mass_ranges), is_long, starts_on_surface, ends_on_surface)

    def sample_blocked_counts(self, rng: SeededRng, is_strict: bool) -> range:
        """Return the accepted numbers of blocked segments among the next object's two.

        If ``is_strict``, it is one number sampled in proportion to the quota. Otherwise it is any sufficient number.
        """
        required_count = self._count_required(self.blocked_count, _SEGMENTS_PER_OBJECT * _BLOCKED_FRACTION)
        min_count = min(required_count, _SEGMENTS_PER_OBJECT)
        sampled_count = max(int(rng.random() * len(self.mass_ranges) < self.blocked_count), min_count)
        return range(sampled_count, sampled_count + 1) if is_strict else range(min_count, _SEGMENTS_PER_OBJECT + 1)

    def subtract_object(self, requirements: ObjectRequirements, blocked_count: int) -> "Quota":
        """Return the quota that remains after an object with ``requirements`` and ``blocked_count`` segments."""
        index = self.mass_ranges.index(requirements.mass_range)
        return Quota(
            mass_ranges=self.mass_ranges[:index] + self.mass_ranges[index + 1 :],
            long_count=self.long_count - requirements.is_long,
            surface_count=self.surface_count - requirements.uses_surface,
            blocked_count=self.blocked_count - blocked_count,
        )


def _count_assigned(fraction: float, first_index: int, count: int = 1) -> int:
    """Return how many of ``count`` items from ``first_index`` need a property, so that each prefix has ``fraction``."""
    return math.ceil(fraction * (first_index + count)) - math.ceil(fraction * first_index)


def _get_mass_range(object_index: int) -> Range:
    """Return the mass range of the object that has ``object_index`` among all objects of a split."""
    if _count_assigned(_HEAVY_FRACTION, object_index):
        return _HEAVY_MASS
    non_heavy_index = object_index - _count_assigned(_HEAVY_FRACTION, 0, object_index)
    return _MEDIUM_MASS if _count_assigned(_MEDIUM_FRACTION, non_heavy_index) else _LIGHT_MASS


def compute_room_quota(room_index: int, object_count: int) -> Quota:
    """Return the quota of room ``room_index`` of a split whose rooms have ``object_count`` objects."""
    first_index = room_index * object_count
    return Quota(
        mass_ranges=tuple(map(_get_mass_range, range(first_index, first_index + object_count))),
        long_count=_count_assigned(_LONG_FRACTION, first_index, object_count),
        surface_count=_count_assigned(_SURFACE_FRACTION, first_index, object_count),
        blocked_count=_count_assigned(
            _BLOCKED_FRACTION, _SEGMENTS_PER_OBJECT * first_index, _SEGMENTS_PER_OBJECT * object_count
        ),
    )
