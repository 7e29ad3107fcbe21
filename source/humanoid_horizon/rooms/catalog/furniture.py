"""The catalog's 54 categories of static furniture. Sizes are in metres."""

from humanoid_horizon.rooms.catalog.primitives import (
    Category,
    Part,
    make_bar,
    make_legs,
    make_pair,
    make_sides,
    make_slab,
)


def _make_back(thickness: float, z0: float = 0.0, z1: float = 1.0) -> Part:
    return Part(0, 1, 1 - thickness, 1, z0, z1)


def _make_table(leg_width: float, leg_height: float) -> tuple[Part, ...]:
    return make_slab(leg_height, 1), *make_legs(leg_width, 2 * leg_width, leg_height)


def _make_cabinet(plinth_height: float) -> tuple[Part, ...]:
    return make_slab(plinth_height, 1), Part(0.02, 0.98, 0.12, 1, 0, plinth_height)


def _make_seat(arm_width: float) -> tuple[Part, ...]:
    return (
        Part(arm_width, 1 - arm_width, 0, 0.75, 0, 0.5),
        _make_back(0.25),
        *make_pair(Part(0, arm_width, 0, 0.75, 0, 0.72)),
    )


def _make_shelves(panel_width: float, *heights: float) -> tuple[Part, ...]:
    return *make_sides(panel_width, 1), *(
        Part(panel_width, 1 - panel_width, 0, 1, height - 0.025, height) for height in heights
    )


_BED = (Part(0, 1, 0, 0.96, 0, 0.55), _make_back(0.04))
_COUNTER = (Part(0, 1, 0.06, 1, 0, 0.95), make_slab(0.95, 1))

FURNITURE_CATEGORIES = {
    # Bedrooms
    "double_bed": Category(
        (1.4, 1.7),
        (2.0, 2.1),
        (0.9, 1.05),
        (*_BED, *make_pair(Part(0.08, 0.45, 0.76, 0.94, 0.55, 0.65))),
        "fabric",
        family="bed",
        has_front=True,
    ),
    "single_bed": Category(
        (0.9, 1.05),
        (1.95, 2.05),
        (0.85, 1.0),
        (*_BED, Part(0.2, 0.8, 0.76, 0.94, 0.55, 0.65)),
        "fabric",
        family="bed",
        has_front=True,
    ),
    "bunk_bed": Category(
        (0.95, 1.05),
        (2.0, 2.1),
        (1.55, 1.7),
        (make_slab(0.1, 0.28), make_slab(0.72, 0.88), _make_back(0.03), Part(0, 1, 0, 0.03)),
        "wood",
        family="bed",
    ),
    "crib": Category(
        (1.2, 1.35),
        (0.65, 0.75),
        (0.85, 0.95),
        (make_slab(0.25, 0.45), *make_sides(0.03, 1), _make_back(0.05, 0.85), Part(0, 1, 0, 0.05, 0.85, 1)),
        "wood",
    ),
    "nightstand": Category((0.42, 0.55), (0.4, 0.48), (0.48, 0.6), _make_cabinet(0.12), "wood", is_surface=True),
    "wardrobe": Category((1.0, 1.5), (0.55, 0.62), (1.85, 2.1), _make_cabinet(0.04), "wood", family="cupboard"),
    "dresser": Category(
        (1.0, 1.4), (0.5, 0.6), (0.68, 0.85), _make_cabinet(0.1), "wood", family="cabinet", is_surface=True
    ),
    "tallboy": Category((0.6, 0.8), (0.42, 0.5), (1.15, 1.35), (make_slab(0.1, 1), *make_sides(0.08, 0.1)), "wood"),
    "desk": Category(
        (1.1, 1.5),
        (0.56, 0.7),
        (0.72, 0.77),
        (make_slab(0.95, 1), Part(0, 0.03, 0, 1, 0, 0.95), Part(0.7, 1, 0, 1, 0, 0.95)),
        "wood",
        is_surface=True,
    ),
    "office_chair": Category(
        (0.52, 0.62),
        (0.52, 0.62),
        (0.95, 1.15),
        (
            make_slab(0, 0.06),
            make_bar(0.12, 0.12, 0.06, 0.4),
            make_slab(0.4, 0.48, 0.08),
            Part(0.12, 0.88, 0.82, 0.92, 0.48, 1),
        ),
        "fabric",
        family="chair",
        has_front=True,
    ),
    "dressing_table": Category(
        (0.85, 1.1),
        (0.4, 0.48),
        (1.35, 1.5),
        (make_slab(0.42, 0.52), *make_sides(0.04, 0.42), Part(0.22, 0.78, 0.92, 1, 0.52, 1)),
        "wood",
        has_front=True,
    ),
    "mirror": Category((0.45, 0.6), (0.32, 0.4), (1.5, 1.7), (make_slab(0, 0.04), make_bar(1, 0.12, 0.04, 1)), "metal"),
    "coat_rack": Category(
        (0.4, 0.5),
        (0.4, 0.5),
        (1.65, 1.8),
        (make_slab(0, 0.03), make_bar(0.1, 0.1, 0.03, 1), make_bar(1, 0.08, 0.9, 0.92), make_bar(0.08, 1, 0.84, 0.86)),
        "wood",
    ),
    "blanket_chest": Category(
        (1.0, 1.25),
        (0.5, 0.6),
        (0.42, 0.52),
        (make_slab(0, 0.88, 0.02), make_slab(0.88, 1)),
        "wood",
        family="chest",
        is_surface=True,
    ),
    "shoe_rack": Category(
        (0.7, 1.0), (0.4, 0.46), (0.45, 0.6), _make_shelves(0.03, 0.15, 0.55, 1), "wood", is_surface=True
    ),
    # Living rooms
    "sofa": Category((1.8, 2.2), (0.82, 0.95), (0.78, 0.9), _make_seat(0.09), "fabric", has_front=True),
    "loveseat": Category(
        (1.3, 1.55), (0.8, 0.9), (0.78, 0.9), _make_seat(0.12), "fabric", family="sofa", has_front=True
    ),
    "armchair": Category((0.75, 0.9), (0.75, 0.88), (0.8, 1.0), _make_seat(0.18), "fabric", has_front=True),
    "coffee_table": Category(
        (0.95, 1.3),
        (0.54, 0.7),
        (0.36, 0.48),
        _make_table(0.05, 0.88),
        "wood",
        family="low_table",
        is_surface=True,
    ),
    "television": Category(
        (1.2, 1.6),
        (0.38, 0.46),
        (1.15, 1.3),
        (make_slab(0, 0.38), make_bar(0.15, 0.3, 0.38, 0.45), make_bar(0.8, 0.12, 0.45, 1)),
        "metal",
    ),
    "bookcase": Category(
        (0.7, 1.1),
        (0.3, 0.38),
        (1.6, 2.0),
        (*_make_shelves(0.03, 0.35, 0.67, 1), _make_back(0.06)),
        "wood",
        family="shelves",
    ),
    "sideboard": Category(
        (1.3, 1.7),
        (0.5, 0.58),
        (0.65, 0.82),
        (make_slab(0.22, 1), *make_sides(0.04, 0.22)),
        "wood",
        family="cabinet",
        is_surface=True,
    ),
    "console_table": Category(
        (1.0, 1.3),
        (0.45, 0.52),
        (0.7, 0.78),
        (make_slab(0.9, 1), *make_sides(0.04, 0.9)),
        "wood",
        is_surface=True,
    ),
    "floor_lamp": Category(
        (0.32, 0.42),
        (0.32, 0.42),
        (1.45, 1.7),
        (make_slab(0, 0.02, 0.1), make_bar(0.08, 0.08, 0.02, 0.82), make_slab(0.82, 1)),
        "fabric",
    ),
    "piano": Category(
        (1.42, 1.52),
        (0.56, 0.64),
        (1.1, 1.28),
        (_make_back(0.58), Part(0, 1, 0, 0.42, 0.5, 0.6), *make_pair(Part(0, 0.05, 0, 0.12, 0, 0.5))),
        "wood",
        has_front=True,
    ),
    "fireplace": Category(
        (1.1, 1.4),
        (0.35, 0.45),
        (1.0, 1.2),
        (make_slab(0.68, 1), *make_sides(0.2, 0.68), _make_back(0.2, 0, 0.68)),
        "stone",
    ),
    "display_cabinet": Category(
        (0.8, 1.1),
        (0.4, 0.48),
        (1.7, 1.95),
        (make_slab(0, 0.42), _make_back(0.68, 0.42)),
        "wood",
        family="cupboard",
    ),
    "radiator": Category((0.7, 1.1), (0.12, 0.16), (0.6, 0.75), (make_slab(0.2, 1), *make_sides(0.05, 0.2)), "metal"),
    "aquarium": Category(
        (0.8, 1.1),
        (0.38, 0.45),
        (1.2, 1.35),
        (make_slab(0.56, 1, 0.03), make_slab(0.52, 0.56), *make_sides(0.06, 0.52)),
        "green",
    ),
    "grandfather_clock": Category(
        (0.42, 0.52),
        (0.28, 0.34),
        (1.8, 2.05),
        (make_slab(0, 0.22), make_slab(0.22, 0.76, 0.16), make_slab(0.76, 1)),
        "wood",
    ),
    # Kitchens
    "counter": Category((1.0, 1.6), (0.6, 0.64), (0.85, 0.89), _COUNTER, "stone", family="cabinet", is_surface=True),
    "sink": Category(
        (0.7, 0.9),
        (0.6, 0.64),
        (1.12, 1.18),
        (make_slab(0, 0.76), Part(0.47, 0.53, 0.84, 0.9, 0.76, 1), Part(0.47, 0.53, 0.55, 0.84, 0.96, 1)),
        "stone",
    ),
    "stove": Category(
        (0.58, 0.76),
        (0.6, 0.66),
        (1.02, 1.1),
        (make_slab(0, 0.83), _make_back(0.1, 0.83), *make_pair(Part(0.1, 0.42, 0.12, 0.78, 0.83, 0.86))),
        "metal",
    ),
    "fridge": Category(
        (0.6, 0.85),
        (0.64, 0.74),
        (1.65, 1.9),
        (_make_back(0.93), Part(0.08, 0.13, 0, 0.07, 0.4, 0.8)),
        "metal",
        family="cupboard",
    ),
    "dishwasher": Category(
        (0.58, 0.62),
        (0.58, 0.62),
        (0.82, 0.87),
        _make_cabinet(0.1),
        "metal",
        family="appliance",
        is_surface=True,
    ),
    "washing_machine": Category(
        (0.58, 0.62),
        (0.58, 0.64),
        (0.83, 0.87),
        (_make_back(0.94, 0, 0.96), make_slab(0.96, 1), Part(0.2, 0.8, 0, 0.06, 0.25, 0.68)),
        "metal",
        family="appliance",
        is_surface=True,
    ),
    "kitchen_island": Category(
        (1.1, 1.6),
        (0.62, 0.72),
        (0.85, 0.89),
        (make_slab(0, 0.94, 0.08), make_slab(0.94, 1)),
        "stone",
        is_surface=True,
    ),
    "dining_table": Category((1.0, 1.4), (0.7, 0.85), (0.72, 0.77), _make_table(0.05, 0.94), "wood", is_surface=True),
    "dining_chair": Category(
        (0.42, 0.48),
        (0.44, 0.5),
        (0.84, 0.96),
        (make_slab(0.45, 0.51), *make_pair(Part(0, 0.09, 0, 0.09, 0, 0.45)), _make_back(0.09)),
        "wood",
        family="chair",
        has_front=True,
    ),
    "pantry": Category((0.6, 0.9), (0.5, 0.6), (1.9, 2.1), _make_cabinet(0.05), "wood", family="cupboard"),
    "chest_freezer": Category(
        (0.9, 1.2),
        (0.58, 0.68),
        (0.8, 0.86),
        (make_slab(0, 0.9, 0.02), make_slab(0.9, 1)),
        "metal",
        family="cabinet",
        is_surface=True,
    ),
    "serving_cart": Category(
        (0.65, 0.85), (0.44, 0.54), (0.65, 0.8), _make_shelves(0.04, 0.25, 1), "metal", is_surface=True
    ),
    "water_cooler": Category(
        (0.3, 0.36), (0.32, 0.38), (1.25, 1.4), (make_slab(0, 0.7), make_slab(0.7, 1, 0.12)), "plastic"
    ),
    # Warehouses
    "pallet_rack": Category(
        (1.9, 2.4),
        (0.8, 1.0),
        (2.0, 2.2),
        _make_shelves(0.035, 0.1, 0.55, 0.95),
        "plastic",
        family="shelves",
    ),
    "shelving_unit": Category(
        (0.9, 1.3),
        (0.4, 0.55),
        (1.7, 2.0),
        _make_shelves(0.025, 0.08, 0.4, 0.7, 1),
        "metal",
        family="shelves",
    ),
    "workbench": Category(
        (1.4, 1.9),
        (0.6, 0.7),
        (0.8, 0.89),
        (make_slab(0.92, 1), *make_sides(0.05, 0.92), make_slab(0.2, 0.24, 0.05)),
        "wood",
        is_surface=True,
    ),
    "packing_table": Category((1.2, 1.6), (0.62, 0.72), (0.7, 0.8), _make_table(0.04, 0.95), "metal", is_surface=True),
    "pallet_stack": Category(
        (1.15, 1.22),
        (0.78, 0.82),
        (0.31, 0.58),
        (
            make_slab(0, 0.2),
            make_bar(0.9, 0.9, 0.2, 0.4),
            make_slab(0.4, 0.6),
            make_bar(0.9, 0.9, 0.6, 0.8),
            make_slab(0.8, 1),
        ),
        "wood",
        is_surface=True,
    ),
    "loading_platform": Category((1.4, 2.0), (0.62, 0.72), (0.32, 0.5), (Part(),), "stone", is_surface=True),
    "locker": Category(
        (0.6, 0.95),
        (0.45, 0.52),
        (1.75, 1.9),
        (make_slab(0.07, 1), *make_sides(0.05, 0.07)),
        "plastic",
        family="cupboard",
    ),
    "tool_cabinet": Category(
        (0.65, 0.9), (0.45, 0.52), (1.25, 1.45), (make_slab(0, 0.68), make_slab(0.68, 1, 0.1)), "plastic"
    ),
    "drum": Category(
        (0.56, 0.6),
        (0.56, 0.6),
        (0.86, 0.92),
        (make_bar(1, 0.5, 0, 1), make_bar(0.5, 1, 0, 1), make_slab(0, 1, 0.1)),
        "plastic",
    ),
    "platform_truck": Category(
        (0.55, 0.7),
        (0.9, 1.15),
        (0.9, 1.0),
        (make_slab(0, 0.22), *make_pair(Part(0, 0.06, 0.96, 1, 0.22, 1)), _make_back(0.04, 0.96)),
        "plastic",
        has_front=True,
    ),
    "pillar": Category((0.35, 0.45), (0.35, 0.45), (2.2, 2.2), (make_slab(0, 0.15), make_slab(0.15, 1, 0.1)), "stone"),
}
