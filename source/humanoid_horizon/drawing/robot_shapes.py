"""A robot's geometry as colored shapes."""

import numpy as np
from scipy.spatial.transform import Rotation

from humanoid_horizon.drawing.primitives import IDENTITY_QUAT, ShapeRow
from humanoid_horizon.robot.geometry import LinkGeometry, RobotGeometry, Shape, Side, Vec3

SIDE_COLORS: dict[Side, Vec3] = {"right": (0.93, 0.47, 0.2), "center": (0.86, 0.87, 0.9), "left": (0.2, 0.5, 0.86)}
MARKER_COLOR: Vec3 = (0.12, 0.14, 0.2)


def build_link_shapes(geometry: RobotGeometry) -> list[np.ndarray]:
    """Return for each link of ``geometry`` its shapes (N, 14), in the link's frame. N can be zero."""
    return [_convert_link(link) for link in geometry.links]


def _convert_link(link: LinkGeometry) -> np.ndarray:
    rows = [_convert_shape(shape, SIDE_COLORS[link.side]) for shape in link.shapes]
    rows += [_convert_shape(marker, MARKER_COLOR) for marker in link.markers]
    return np.reshape(rows, (len(rows), len(ShapeRow)))


def _convert_shape(shape: Shape, color: Vec3) -> np.ndarray:
    row = np.zeros(len(ShapeRow))
    row[ShapeRow.CENTER], row[ShapeRow.COLOR], row[ShapeRow.RADIUS] = shape.center, color, shape.radius
    if shape.kind == "capsule":
        row[ShapeRow.QUAT] = Rotation.align_vectors(shape.half_extents, (0.0, 0.0, 1.0))[0].as_quat()
        row[ShapeRow.HALF_Z] = np.linalg.norm(shape.half_extents)
    else:
        row[ShapeRow.QUAT], row[ShapeRow.HALF_EXTENTS] = IDENTITY_QUAT, shape.half_extents
    return row
