"""Floor plans of scenes with their planned paths, drawn with Matplotlib."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.rooms.obstacles import MIN_OVERHEAD_HEIGHT
from humanoid_horizon.rooms.planning.nominal_plan import plan_scene
from humanoid_horizon.rooms.room_batch import FURNITURE_COLOR
from humanoid_horizon.rooms.schema import Furniture, Scene
from humanoid_horizon.utils.atomic_write import write_atomically

_PLAN_SIZE_INCHES = 4.0
_MAX_COLUMN_COUNT = 4
_FURNITURE_LAYER, _OBJECT_LAYER, _PATH_LAYER, _NUMBER_LAYER = 0, 100, 200, 300
"""Base z-orders. A box adds the height of its top, in metres."""


def _draw_box(axes: Axes, box: np.ndarray, layer: float, **style: Any) -> None:
    """Draw the footprint of ``box``, a row of ``Box``. Within ``layer``, higher tops are drawn in front."""
    corner, zorder = tuple(box[Box.XY] - box[Box.HALF_XY]), layer + box[Box.Z] + box[Box.HALF_Z]
    style |= {"angle": math.degrees(box[Box.YAW]), "rotation_point": "center", "zorder": zorder}
    axes.add_patch(Rectangle(corner, 2 * box[Box.HALF_X], 2 * box[Box.HALF_Y], **style))


def _draw_label(axes: Axes, box: np.ndarray, layer: float, text: str, **style: Any) -> None:
    """Draw ``text`` on top of ``box``, so that a higher box in ``layer`` hides both."""
    zorder = layer + box[Box.Z] + box[Box.HALF_Z] + 1e-3
    axes.text(box[Box.X], box[Box.Y], text, ha="center", va="center", parse_math=False, zorder=zorder, **style)


def _draw_furniture(axes: Axes, piece: Furniture) -> None:
    color = 0.45 + 0.55 * np.array(piece.color or FURNITURE_COLOR)
    for part in collision_boxes.compute_room_frame_parts(piece, piece):
        is_overhead = part[Box.Z] - part[Box.HALF_Z] >= MIN_OVERHEAD_HEIGHT
        style = {"fill": False, "linestyle": "--"} if is_overhead else {"facecolor": color}
        _draw_box(axes, part, _FURNITURE_LAYER, edgecolor="0.4", linewidth=0.4, **style)
    bounding_box = collision_boxes.compute_bounding_box(piece, piece)
    _draw_label(axes, bounding_box, _FURNITURE_LAYER, piece.category.replace("_", "\n"), fontsize=6)


def _draw_floor_plan(axes: Axes, scene: Scene) -> None:
    for wall in collision_boxes.make_wall_boxes(scene.room.size):
        _draw_box(axes, wall, _FURNITURE_LAYER, color="0.3")
    for piece in scene.furniture:
        _draw_furniture(axes, piece)
    segments = plan_scene(scene)
    for stage, item in enumerate(scene.objects):
        color = f"C{stage % 10}"
        for part in collision_boxes.compute_room_frame_parts(item, item.start):
            _draw_box(axes, part, _OBJECT_LAYER, facecolor=color, edgecolor="black", linewidth=0.4)
        goal_box = collision_boxes.compute_bounding_box(item, item.goal)
        _draw_box(axes, goal_box, _PATH_LAYER, fill=False, edgecolor=color, linewidth=1.2)
        start_box = collision_boxes.compute_bounding_box(item, item.start)
        _draw_label(axes, start_box, _NUMBER_LAYER, str(stage + 1), color="white", fontsize=8, weight="bold")
        style: dict[str, Any] = {"color": color, "linewidth": 1.2, "marker": "o", "markersize": 3, "markevery": [-1]}
        for segment, line_style in zip(segments[2 * stage : 2 * stage + 2], (":", "-"), strict=True):
            axes.plot(*segment.path.T, line_style, zorder=_PATH_LAYER, **style)
    start_marker = (3, 0, math.degrees(scene.start.yaw) - 90)
    axes.plot(*scene.start.position, "k", marker=start_marker, markersize=9, zorder=_PATH_LAYER)
    axes.set_title(f"{scene.name} ({scene.room.type.replace('_', ' ')})", fontsize=9, parse_math=False)
    axes.set_aspect("equal")
    axes.margins(0)
    axes.set_axis_off()


def draw_floor_plans(scenes: Sequence[Scene], path: Path) -> None:
    """Write the floor plans of ``scenes`` to the image file ``path``, as a grid.

    An object is filled at its start and outlined at its goal. Approach paths are dotted, and carry paths solid.
    """
    column_count = min(len(scenes), _MAX_COLUMN_COUNT)
    row_count = math.ceil(len(scenes) / column_count)
    figure = Figure((_PLAN_SIZE_INCHES * column_count, _PLAN_SIZE_INCHES * row_count), layout="constrained")
    for index, scene in enumerate(scenes):
        _draw_floor_plan(figure.add_subplot(row_count, column_count, index + 1), scene)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=200 if len(scenes) < 3 else 100)
