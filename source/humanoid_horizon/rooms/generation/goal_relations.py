"""Goal poses as functions of a landmark, a spatial relation and an object's size. Lengths are in metres."""

from collections import Counter
from collections.abc import Sequence

from humanoid_horizon.rooms.catalog import CATALOG, get_family
from humanoid_horizon.rooms.generation.furniture_placement import is_against_wall
from humanoid_horizon.rooms.generation.poses import transform_to_room
from humanoid_horizon.rooms.schema import Furniture, Pose, Room

FLOOR_GAP = 0.2
"""From a landmark to an object on the floor beside it."""
EDGE_GAP = 0.06
"""From the edge of a landmark's top to an object on it."""
SURFACE_RELATIONS = ("middle", "left_end", "right_end", "front_edge")
"""The relations whose goal is on top of the landmark. The others are on the floor."""
_MIN_WIDTH_FOR_ENDS = 1.0
_MIN_DEPTH_FOR_FRONT_EDGE = 0.75


def compute_goal_pose(landmark: Furniture, relation: str, object_size: Sequence[float]) -> Pose:
    """Return the goal that ``relation`` defines at ``landmark``. The object's longer side fits along either axis."""
    half_width, half_depth, height = landmark.size[0] / 2, landmark.size[1] / 2, landmark.size[2]
    object_radius = max(object_size[:2]) / 2
    inset, outset = object_radius + EDGE_GAP, object_radius + FLOOR_GAP
    offset = {
        "middle": (0, 0, height),
        "left_end": (inset - half_width, 0, height),
        "right_end": (half_width - inset, 0, height),
        "front_edge": (0, inset - half_depth, height),
        "left": (-half_width - outset, -half_depth, 0),
        "right": (half_width + outset, -half_depth, 0),
        "front": (0, -half_depth - outset, 0),
        "behind": (0, half_depth + outset, 0),
    }[relation]
    return transform_to_room(landmark, *offset)


def list_goal_relations(room: Room, furniture: Sequence[Furniture]) -> list[tuple[int, str]]:
    """Return the pairs of an index into ``furniture`` and a relation that identify a goal unambiguously.

    A landmark is the only piece of its family. It has directions only if its shape or a wall shows its front.
    """
    family_counts = Counter(get_family(piece.category) for piece in furniture)
    pairs = []
    for index, piece in enumerate(furniture):
        if family_counts[get_family(piece.category)] > 1:
            continue
        category, (width, depth, _) = CATALOG[piece.category], piece.size
        is_at_wall = is_against_wall(room, piece)
        has_directions = is_at_wall or category.has_front
        is_allowed = {
            "middle": category.is_surface,
            "left_end": category.is_surface and has_directions and width >= _MIN_WIDTH_FOR_ENDS,
            "right_end": category.is_surface and has_directions and width >= _MIN_WIDTH_FOR_ENDS,
            "front_edge": category.is_surface and has_directions and depth >= _MIN_DEPTH_FOR_FRONT_EDGE,
            "left": has_directions,
            "right": has_directions,
            "front": has_directions,
            "behind": has_directions and not is_at_wall,
        }
        pairs += [(index, relation) for relation in is_allowed if is_allowed[relation]]
    return pairs
