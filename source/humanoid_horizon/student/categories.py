"""The object and furniture categories that a student can name and detect."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from humanoid_horizon.rooms.catalog import CATALOG, get_family
from humanoid_horizon.rooms.schema import Item, Movable, Scene


@dataclass(frozen=True)
class Category:
    """One class of the detector and of the instruction parser. Checkpoints store these fields."""

    name: str
    family: str
    """Shared by categories that look alike."""
    size: tuple[float, float, float]
    """The nominal width, depth and height, in metres."""
    mass: float | None = None
    """The nominal mass of a movable category, in kilograms. None for furniture."""
    has_surface: bool = False
    """Whether objects can be placed on top."""
    parts: tuple[tuple[float, ...], ...] | None = None
    """The collision boxes of a category that is not in the catalog, as in a scene file."""
    synonyms: tuple[str, ...] = ()
    """Names given by the user, in addition to ``name`` and the built-in synonyms."""

    @property
    def is_movable(self) -> bool:
        return self.mass is not None

    def make_item(self, size: Sequence[float] | None = None) -> Item:
        """Return an item of this category, with ``size`` or else the nominal size."""
        return Item.model_construct(category=self.name, size=tuple(size or self.size), parts=self.parts)


def list_catalog_categories() -> list[Category]:
    """Return the categories of the room generator's catalog."""
    return [
        Category(
            name,
            get_family(name),
            (fmean(entry.width), fmean(entry.depth), fmean(entry.height)),
            fmean(entry.mass) if entry.mass else None,
            entry.is_surface,
        )
        for name, entry in CATALOG.items()
    ]


def add_scene_categories(categories: Sequence[Category], scenes: Sequence[Scene]) -> list[Category]:
    """Return ``categories`` followed by each new category in ``scenes``, with the shape of its first item."""
    by_name = {category.name: category for category in categories}
    for item in (item for scene in scenes for item in (*scene.furniture, *scene.objects)):
        mass = item.mass if isinstance(item, Movable) else None
        category = Category(item.category, item.category, item.size, mass, mass is None, item.parts)
        by_name.setdefault(item.category, category)
    return list(by_name.values())
