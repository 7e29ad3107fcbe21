"""The categories of furniture and objects, and the sampling of their sizes and colors."""

from humanoid_horizon.rooms.catalog.furniture import FURNITURE_CATEGORIES
from humanoid_horizon.rooms.catalog.objects import OBJECT_CATEGORIES
from humanoid_horizon.utils.rng import SeededRng

CATALOG = OBJECT_CATEGORIES | FURNITURE_CATEGORIES

_PALETTES = {
    "card": [(0.76, 0.6, 0.42), (0.66, 0.5, 0.32), (0.9, 0.88, 0.82), (0.85, 0.7, 0.3), (0.4, 0.55, 0.75)],
    "wood": [(0.78, 0.62, 0.42), (0.55, 0.37, 0.22), (0.36, 0.24, 0.17), (0.9, 0.87, 0.8), (0.62, 0.3, 0.2)],
    "fabric": [(0.3, 0.42, 0.62), (0.68, 0.28, 0.28), (0.42, 0.56, 0.42), (0.85, 0.78, 0.64), (0.52, 0.4, 0.6)],
    "plastic": [(0.82, 0.22, 0.18), (0.18, 0.42, 0.8), (0.92, 0.72, 0.16), (0.22, 0.62, 0.38), (0.92, 0.48, 0.16)],
    "metal": [(0.75, 0.77, 0.8), (0.22, 0.23, 0.26), (0.92, 0.92, 0.92), (0.46, 0.52, 0.58)],
    "stone": [(0.82, 0.8, 0.76), (0.52, 0.52, 0.52), (0.72, 0.62, 0.52), (0.34, 0.36, 0.4)],
    "green": [(0.26, 0.52, 0.28), (0.42, 0.62, 0.3), (0.22, 0.5, 0.48)],
}
_COLOR_NOISE = 0.07


def get_family(category_name: str) -> str:
    """Return the name shared by the categories that are visually similar to this one, or else its own name."""
    return CATALOG[category_name].family or category_name


def sample_appearance(rng: SeededRng, category_name: str) -> dict[str, object]:
    """Return the ``category``, a random ``size`` and a random ``color`` for a new item."""
    category = CATALOG[category_name]
    size = tuple(rng.uniform(*size_range) for size_range in (category.width, category.depth, category.height))
    base_color = rng.choice(_PALETTES[category.palette])
    color = tuple(rng.uniform(channel - _COLOR_NOISE, channel + _COLOR_NOISE) for channel in base_color)
    return {"category": category_name, "size": size, "color": color}
