"""The walls, furniture and objects of a scene as named groups of collision boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.box_geometry import make_oriented_boxes
from humanoid_horizon.rooms.columns import OrientedBox
from humanoid_horizon.rooms.schema import Item, Pose, Scene
from humanoid_horizon.rooms.validation.diagnostics import label_furniture


class NamedBody(NamedTuple):
    """A wall, a piece of furniture or an object."""

    name: str
    """The name that messages use."""
    boxes: np.ndarray
    """(P, OrientedBox), in the room's frame."""


def make_body(name: str, item: Item, pose: Pose) -> NamedBody:
    """Return the collision boxes of ``item`` at ``pose``, under ``name``."""
    return NamedBody(name, make_oriented_boxes(collision_boxes.compute_room_frame_parts(item, pose)))


def list_static_bodies(scene: Scene, furniture_labels: Sequence[str] | None = None) -> list[NamedBody]:
    """Return the four walls, then the furniture."""
    half_x, half_y = (side / 2 for side in scene.room.size)
    planes = (f"x = {half_x:g}", f"x = {-half_x:g}", f"y = {half_y:g}", f"y = {-half_y:g}")
    walls = zip(planes, collision_boxes.make_wall_boxes(scene.room.size), strict=True)
    furniture = zip(furniture_labels or label_furniture(scene), scene.furniture, strict=True)
    return [
        *(NamedBody(f"a wall ({plane})", make_oriented_boxes(wall)) for plane, wall in walls),
        *(make_body(name, piece, piece) for name, piece in furniture),
    ]


def stack_boxes(bodies: Sequence[NamedBody]) -> np.ndarray:
    """Return the boxes of all ``bodies`` as one array (N, OrientedBox)."""
    return np.vstack([np.empty((0, len(OrientedBox))), *(body.boxes for body in bodies)])
