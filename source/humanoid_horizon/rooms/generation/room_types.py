"""The furniture groups of each room type, and where the generator places them."""

from dataclasses import dataclass
from typing import Literal

from humanoid_horizon.rooms.catalog.primitives import Range


@dataclass(frozen=True)
class FurnitureGroup:
    """Furniture that is placed as a unit. A category written ``a|b`` is a random choice between ``a`` and ``b``."""

    row: str
    """The categories of the pieces that stand side by side, separated by spaces."""
    placement: Literal["wall", "corner", "opposite", "freestanding"] = "wall"
    """Along a wall, in a corner, across the room from the first group, or away from the walls."""
    front_piece: tuple[str, Range] | None = None
    """The category of a piece that faces the row from the front, and the range of the gap to it in metres."""
    end_piece: str | None = None
    """The category of a piece that faces the row at each end."""


@dataclass(frozen=True)
class RoomType:
    """The furniture and the objects that one type of room may contain."""

    required_groups: tuple[FurnitureGroup, ...]
    freestanding_groups: tuple[FurnitureGroup, ...]
    """A room gets about one of these for every four objects."""
    optional_groups: tuple[FurnitureGroup, ...]
    """These are added until the room has enough surfaces, pieces and floor coverage."""
    excluded_objects: str
    """The movable categories that never appear, separated by spaces."""


def _make_wall_groups(categories: str) -> tuple[FurnitureGroup, ...]:
    return tuple(FurnitureGroup(category) for category in categories.split())


ROOM_TYPES = {
    "bedroom": RoomType(
        required_groups=(
            FurnitureGroup("nightstand double_bed|double_bed|single_bed|bunk_bed"),
            FurnitureGroup("armchair|blanket_chest|coffee_table", "freestanding"),
            FurnitureGroup("wardrobe", "corner"),
            FurnitureGroup("dresser"),
            FurnitureGroup("desk"),
        ),
        freestanding_groups=(
            FurnitureGroup("armchair", "freestanding"),
            FurnitureGroup("coffee_table", "freestanding"),
            FurnitureGroup("blanket_chest", "freestanding"),
        ),
        optional_groups=(
            *_make_wall_groups(
                "tallboy dressing_table mirror shoe_rack crib bookcase radiator blanket_chest loveseat console_table"
            ),
            *(FurnitureGroup(name, "corner") for name in ("floor_lamp", "coat_rack", "office_chair")),
        ),
        excluded_objects="stock_pot jerrycan microwave bar_stool",
    ),
    "living_room": RoomType(
        required_groups=(
            FurnitureGroup("sofa|sofa|loveseat", front_piece=("coffee_table", (0.45, 0.9))),
            FurnitureGroup("television", "opposite"),
            FurnitureGroup("sideboard"),
            FurnitureGroup("console_table|desk"),
        ),
        freestanding_groups=(
            FurnitureGroup("armchair", "freestanding"),
            FurnitureGroup("dining_table", "freestanding"),
            FurnitureGroup("blanket_chest", "freestanding"),
        ),
        optional_groups=(
            *_make_wall_groups("bookcase piano fireplace display_cabinet radiator aquarium grandfather_clock"),
            *_make_wall_groups("shoe_rack desk console_table"),
            FurnitureGroup("armchair", "corner"),
            FurnitureGroup("floor_lamp", "corner"),
        ),
        excluded_objects="stock_pot jerrycan microwave",
    ),
    "kitchen": RoomType(
        required_groups=(
            FurnitureGroup("fridge counter sink dishwasher stove", "corner"),
            FurnitureGroup("kitchen_island", "freestanding"),
        ),
        freestanding_groups=(
            FurnitureGroup("dining_table", "freestanding", end_piece="dining_chair"),
            FurnitureGroup("serving_cart", "freestanding"),
        ),
        optional_groups=(
            *_make_wall_groups(
                "pantry chest_freezer washing_machine water_cooler radiator shelving_unit console_table"
            ),
            FurnitureGroup("bookcase"),
            FurnitureGroup("blanket_chest"),
            FurnitureGroup("dining_table", end_piece="dining_chair"),
            FurnitureGroup("serving_cart"),
            FurnitureGroup("coat_rack", "corner"),
        ),
        excluded_objects="suitcase speaker filing_cabinet trunk",
    ),
    "warehouse": RoomType(
        required_groups=(
            FurnitureGroup("pallet_rack", "corner"),
            FurnitureGroup("pallet_stack|packing_table", "freestanding"),
            FurnitureGroup("workbench"),
            FurnitureGroup("loading_platform"),
        ),
        freestanding_groups=tuple(
            FurnitureGroup(name, "freestanding")
            for name in ("pillar", "platform_truck", "pallet_stack", "packing_table")
        ),
        optional_groups=(
            *_make_wall_groups(
                "shelving_unit locker tool_cabinet packing_table pallet_stack water_cooler platform_truck"
            ),
            FurnitureGroup("drum", "corner"),
            FurnitureGroup("desk", front_piece=("office_chair", (0.02, 0.1))),
        ),
        excluded_objects="ottoman planter",
    ),
}
