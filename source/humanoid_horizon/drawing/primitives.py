"""Arrays of boxes and capsules, which the ray tracer, the web viewer and the USD export all draw.

A shape is one row with the columns of ``ShapeRow``. With a radius of zero it is a box. Otherwise it is a capsule along
its local z axis, whose caps are centered ``HALF_Z`` from its center. A sphere is a capsule whose ``HALF_Z`` is zero.
"""

import itertools
from collections.abc import Sequence
from enum import IntEnum, nonmember

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation


class ShapeRow(IntEnum):
    """The column indices of a shape: center, xyzw quaternion, half extents, RGB color from 0 to 1, and radius.

    Lengths are in metres. The non-members are slices of several columns, which Numba does not accept.
    """

    X, Y, Z, QUAT_X, QUAT_Y, QUAT_Z, QUAT_W, HALF_X, HALF_Y, HALF_Z, RED, GREEN, BLUE, RADIUS = range(14)
    CENTER = nonmember(slice(X, Z + 1))
    XY = nonmember(slice(X, Y + 1))
    QUAT = nonmember(slice(QUAT_X, QUAT_W + 1))
    HALF_EXTENTS = nonmember(slice(HALF_X, HALF_Z + 1))
    COLOR = nonmember(slice(RED, BLUE + 1))


IDENTITY_QUAT = (0.0, 0.0, 0.0, 1.0)
UNIT_BOX_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
"""(8, 3): the corners of a box whose half extents are 1."""


def pack_boxes(centers: ArrayLike, quats: ArrayLike, half_extents: ArrayLike, colors: ArrayLike) -> np.ndarray:
    """Return boxes (..., 13), with the columns of ``ShapeRow`` except the radius. The leading axes are broadcast."""
    fields = [np.asarray(field, dtype=float) for field in (centers, quats, half_extents, colors)]
    leading_shape = np.broadcast_shapes(*(field.shape[:-1] for field in fields))
    return np.concatenate([np.broadcast_to(field, (*leading_shape, field.shape[-1])) for field in fields], axis=-1)


def convert_boxes_to_shapes(boxes: np.ndarray) -> np.ndarray:
    """Return the shapes (M, 14) of ``boxes`` (N, 13), without the padding rows, whose half extents are zero."""
    return np.pad(boxes[boxes[:, ShapeRow.HALF_EXTENTS].any(axis=1)], ((0, 0), (0, 1)))


def transform_shapes(shapes: np.ndarray, position: np.ndarray, quat: np.ndarray) -> np.ndarray:
    """Transform ``shapes`` (N, 14) from a local frame with the given pose, one for all shapes or one for each."""
    rotation = Rotation.from_quat(quat)
    transformed = shapes.copy()
    transformed[:, ShapeRow.CENTER] = position + rotation.apply(shapes[:, ShapeRow.CENTER])
    transformed[:, ShapeRow.QUAT] = (rotation * Rotation.from_quat(shapes[:, ShapeRow.QUAT])).as_quat()
    return transformed


def transform_body_shapes(body_shapes: Sequence[np.ndarray], positions: np.ndarray, quats: np.ndarray) -> np.ndarray:
    """Return the shapes of B rigid bodies, each given in its own frame, at ``positions`` (B, 3), ``quats`` (B, 4)."""
    body_indices = np.repeat(np.arange(len(body_shapes)), [len(shapes) for shapes in body_shapes])
    return transform_shapes(np.concatenate(body_shapes), positions[body_indices], quats[body_indices])


def compute_world_to_local(shapes: np.ndarray) -> np.ndarray:
    """Return the matrices (N, 3, 3) that rotate a direction from the world frame into the frame of each shape."""
    return np.ascontiguousarray(Rotation.from_quat(shapes[:, ShapeRow.QUAT]).inv().as_matrix())


def make_box_outline(half_extents: np.ndarray, color: ArrayLike, half_thickness: float) -> np.ndarray:
    """Return the 12 edges of an axis-aligned box at the origin, as thin boxes (12, 14)."""
    edges = [
        pack_boxes(corner * half_extents * ~axis_mask, IDENTITY_QUAT, half_extents * axis_mask + half_thickness, color)
        for axis, axis_mask in enumerate(np.eye(3, dtype=bool))
        for corner in UNIT_BOX_CORNERS[UNIT_BOX_CORNERS[:, axis] > 0]
    ]
    return convert_boxes_to_shapes(np.array(edges))


def cull_near_walls(walls: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """Return those ``walls`` (W, 14) of a room centered on the origin that are not between ``eye`` and the room.

    ``pages/viewer.js`` repeats this test, because its camera moves in the browser.
    """
    centers = walls[:, ShapeRow.XY]
    return walls[((eye[:2] - centers) * centers).sum(axis=1) < 0]
