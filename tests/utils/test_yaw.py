"""The NumPy and torch yaw conversions agree with SciPy's rotations."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from humanoid_horizon.utils import math_numpy, math_torch

YAWS = np.linspace(-3, 3, 7)
BACKENDS = pytest.mark.parametrize(("module", "convert"), [(math_numpy, np.asarray), (math_torch, torch.tensor)])


@BACKENDS
@pytest.mark.parametrize("pitch", [0.0, np.pi / 2, 2.0])
def test_yaw_is_independent_of_pitch(module, convert, pitch):
    quat = Rotation.from_euler("ZY", np.column_stack([YAWS, np.full_like(YAWS, pitch)])).as_quat()
    np.testing.assert_allclose(module.compute_yaw(convert(quat)), YAWS, atol=1e-12)


@BACKENDS
def test_yaw_quat_rotates_about_z(module, convert):
    expected = Rotation.from_rotvec(np.outer(YAWS, [0, 0, 1])).as_quat()
    np.testing.assert_allclose(module.make_yaw_quat(convert(YAWS)), expected, atol=1e-12)
