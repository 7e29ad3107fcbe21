"""The column layouts select the same values in NumPy, Numba and Warp."""

import numpy as np
import pytest
import warp as wp
from numba import njit

from humanoid_horizon.rooms.catalog.primitives import Part
from humanoid_horizon.rooms.columns import Box, UnitBox

BOXES = np.arange(2 * len(Box), dtype=np.float32).reshape(2, -1)


@wp.kernel(enable_backward=False)
def compute_tops_with_warp(boxes: wp.array2d[float], tops: wp.array[float]):
    index = wp.tid()
    center = wp.vec3(boxes[index, Box.X], boxes[index, Box.Y], boxes[index, Box.Z])
    tops[index] = center[Box.Z] + boxes[index, Box.HALF_Z]


@njit
def compute_tops_with_numba(boxes, tops):
    for index in range(len(boxes)):
        tops[index, Box.X] = boxes[index][Box.Z] + boxes[index, Box.HALF_Z]


def test_unit_box_columns_match_catalog_fields():
    assert tuple(column.name.lower() for column in UnitBox) == Part._fields


@pytest.mark.slow
def test_numba_and_warp_read_named_columns():
    expected = (BOXES[:, Box.CENTER] + BOXES[:, Box.HALF_EXTENTS])[:, 2].tolist()
    numba_tops, warp_tops = np.zeros((len(BOXES), 1)), wp.zeros(len(BOXES), device="cpu")
    compute_tops_with_numba(BOXES, numba_tops)
    wp.launch(compute_tops_with_warp, len(BOXES), [wp.array(BOXES, device="cpu"), warp_tops], device="cpu")
    assert numba_tops[:, 0].tolist() == warp_tops.numpy().tolist() == expected == [7, 21]
