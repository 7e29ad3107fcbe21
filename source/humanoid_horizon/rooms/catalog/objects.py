"""The catalog's 25 categories of movable objects. Sizes are in metres, and masses in kilograms.

The first part of each is its grasp region. It fills the footprint, and its center is not below the center of mass.
"""

from humanoid_horizon.rooms.catalog.primitives import (
    Category,
    Part,
    make_bar,
    make_legs,
    make_pair,
    make_sides,
    make_slab,
)

_CUBOID = (Part(),)


def _make_body(top: float, inset: float = 0.04, density: float = 3.0) -> tuple[Part, Part]:
    """Return a grasp region up to ``top``, on a dense base that lowers the center of mass."""
    return make_slab(0.1, top), make_slab(0, 0.1, inset, density)


def _make_handle(width: float, depth: float, bottom: float, thickness: float) -> tuple[Part, ...]:
    """Return a crossbar at the top, and two posts from ``bottom`` up to it."""
    crossbar = make_bar(width, depth, 1 - thickness, 1, 0.3)
    return crossbar, *make_pair(crossbar._replace(x1=crossbar.x0 + 0.06, z0=bottom, z1=crossbar.z0))


OBJECT_CATEGORIES = {
    "box": Category(
        width=(0.3, 0.45),
        depth=(0.3, 0.45),
        height=(0.3, 0.45),
        parts=_CUBOID,
        palette="card",
        mass=(3, 17),
        family="cuboid",
    ),
    "crate": Category(
        width=(0.46, 0.6),
        depth=(0.28, 0.4),
        height=(0.28, 0.42),
        parts=_CUBOID,
        palette="wood",
        mass=(4, 20),
        family="cuboid",
    ),
    "flat_carton": Category(
        width=(0.45, 0.6),
        depth=(0.38, 0.52),
        height=(0.25, 0.28),
        parts=_CUBOID,
        palette="card",
        mass=(3, 12),
        family="cuboid",
    ),
    "tall_carton": Category(
        width=(0.28, 0.42),
        depth=(0.28, 0.42),
        height=(0.71, 0.95),
        parts=_CUBOID,
        palette="card",
        mass=(3, 17),
        family="tower",
    ),
    "long_carton": Category(
        width=(0.71, 0.82),
        depth=(0.25, 0.36),
        height=(0.26, 0.36),
        parts=_CUBOID,
        palette="card",
        mass=(3, 12),
        family="chest",
    ),
    "storage_bin": Category(
        width=(0.4, 0.56),
        depth=(0.3, 0.4),
        height=(0.33, 0.42),
        parts=(*_make_body(0.8, 0.05), *make_pair(Part(0, 0.05, 0, 1, 0.8, 1)), Part(0.05, 0.95, 0.94, 1, 0.8, 1)),
        palette="plastic",
        mass=(3, 17),
    ),
    "cooler": Category(
        width=(0.4, 0.58),
        depth=(0.3, 0.4),
        height=(0.34, 0.44),
        parts=(*_make_body(0.82), make_slab(0.82, 0.94, 0.04, 0.3), make_bar(0.4, 0.12, 0.94, 1, 0.3)),
        palette="plastic",
        mass=(4, 18),
    ),
    "toolbox": Category(
        width=(0.42, 0.58),
        depth=(0.24, 0.3),
        height=(0.33, 0.4),
        parts=(*_make_body(0.78, 0.02), *_make_handle(0.5, 0.12, 0.78, 0.07)),
        palette="plastic",
        mass=(5, 20),
    ),
    "microwave": Category(
        width=(0.44, 0.54),
        depth=(0.32, 0.4),
        height=(0.27, 0.32),
        parts=(make_slab(0.08, 1), *make_pair(Part(0.04, 0.14, 0.04, 0.96, 0, 0.08))),
        palette="metal",
        mass=(9, 17),
        family="cuboid",
    ),
    "printer": Category(
        width=(0.4, 0.5),
        depth=(0.34, 0.44),
        height=(0.36, 0.44),
        parts=(*_make_body(0.72, 0.02), Part(0.2, 0.8, 0.88, 0.96, 0.72, 1, 0.3)),
        palette="metal",
        mass=(5, 17),
    ),
    "laundry_basket": Category(
        width=(0.4, 0.52),
        depth=(0.32, 0.42),
        height=(0.45, 0.62),
        parts=(*_make_body(0.86, 0.06), *make_pair(Part(0, 0.06, 0.3, 0.7, 0.86, 1, 0.3))),
        palette="fabric",
        mass=(3, 9),
    ),
    "ottoman": Category(
        width=(0.38, 0.55),
        depth=(0.38, 0.5),
        height=(0.34, 0.44),
        parts=(make_slab(0.25, 1), *make_legs(0.13, 0.13, 0.25, 3)),
        palette="fabric",
        mass=(4, 11),
    ),
    "side_table": Category(
        width=(0.36, 0.5),
        depth=(0.34, 0.46),
        height=(0.48, 0.62),
        parts=(make_slab(0.67, 1), *make_legs(0.1, 0.1, 0.67, 3)),
        palette="wood",
        mass=(4, 12),
        family="nightstand",
    ),
    "stool": Category(
        width=(0.32, 0.42),
        depth=(0.28, 0.36),
        height=(0.42, 0.5),
        parts=(make_slab(0.63, 1), *make_sides(0.1, 0.63, 2)),
        palette="wood",
        mass=(3, 7.5),
    ),
    "stock_pot": Category(
        width=(0.3, 0.38),
        depth=(0.3, 0.38),
        height=(0.33, 0.42),
        parts=(*_make_body(0.86, 0.03), make_slab(0.86, 0.91, 0.08), make_bar(0.15, 0.15, 0.91, 1)),
        palette="metal",
        mass=(3, 18),
    ),
    "jerrycan": Category(
        width=(0.32, 0.38),
        depth=(0.21, 0.26),
        height=(0.42, 0.5),
        parts=(
            *_make_body(0.85, 0.02),
            Part(0.05, 0.25, 0.35, 0.65, 0.85, 1, 0.3),
            Part(0.4, 0.95, 0.42, 0.58, 0.85, 0.96, 0.3),
        ),
        palette="plastic",
        mass=(5, 20),
    ),
    "bar_stool": Category(
        width=(0.34, 0.42),
        depth=(0.34, 0.42),
        height=(0.71, 0.8),
        parts=(make_slab(0.78, 1), make_bar(0.16, 0.16, 0.04, 0.78, 4), make_slab(0, 0.04, 0, 8)),
        palette="fabric",
        mass=(4, 10),
    ),
    "chair": Category(
        width=(0.4, 0.5),
        depth=(0.42, 0.5),
        height=(0.8, 0.95),
        parts=(make_slab(0.33, 0.53), *make_legs(0.1, 0.1, 0.33, 6), Part(0, 1, 0.9, 1, 0.53, 1, 0.6)),
        palette="wood",
        mass=(3, 10),
        family="chair",
    ),
    "suitcase": Category(
        width=(0.38, 0.5),
        depth=(0.25, 0.32),
        height=(0.8, 1.0),
        parts=(*_make_body(0.7, 0.02), *_make_handle(0.45, 0.1, 0.7, 0.03)),
        palette="plastic",
        mass=(5, 20),
    ),
    "trash_bin": Category(
        width=(0.32, 0.44),
        depth=(0.3, 0.42),
        height=(0.71, 0.82),
        parts=(*_make_body(0.86), make_slab(0.86, 0.94, 0.08, 0.3), make_slab(0.94, 1, 0.25, 0.3)),
        palette="plastic",
        mass=(3, 11),
    ),
    "speaker": Category(
        width=(0.25, 0.32),
        depth=(0.28, 0.36),
        height=(0.8, 1.1),
        parts=(make_slab(0.3, 1), make_bar(0.35, 0.35, 0.04, 0.3, 3), make_slab(0, 0.04, 0, 10)),
        palette="metal",
        mass=(7, 18),
    ),
    "filing_cabinet": Category(
        width=(0.36, 0.44),
        depth=(0.42, 0.52),
        height=(0.71, 0.78),
        parts=(make_slab(0.08, 1), *make_legs(0.14, 0.12, 0.08, 4)),
        palette="metal",
        mass=(10, 20),
        family="tower",
    ),
    "planter": Category(
        width=(0.3, 0.42),
        depth=(0.3, 0.42),
        height=(0.85, 1.2),
        parts=(
            *_make_body(0.42, 0.08, 2),
            make_bar(0.08, 0.08, 0.42, 0.7, 0.3),
            make_slab(0.7, 0.9, 0.12, 0.03),
            make_slab(0.9, 1, 0.3, 0.03),
        ),
        palette="green",
        mass=(6, 20),
    ),
    "trunk": Category(
        width=(0.71, 0.82),
        depth=(0.36, 0.46),
        height=(0.36, 0.46),
        parts=(*_make_body(0.85, 0.02), make_bar(1, 0.7, 0.85, 1, 0.5)),
        palette="wood",
        mass=(7, 20),
        family="chest",
    ),
    "bench": Category(
        width=(0.74, 0.86),
        depth=(0.3, 0.38),
        height=(0.42, 0.48),
        parts=(make_slab(0.63, 1), *make_legs(0.06, 0.14, 0.63, 3)),
        palette="wood",
        mass=(5, 12),
        family="low_table",
    ),
}
