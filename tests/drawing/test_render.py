"""The ray tracer, camera placement and the filmstrip."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.filmstrip import FRAME_SIZE, filmstrip
from humanoid_horizon.drawing.framing import fit_camera, select_least_occluded
from humanoid_horizon.drawing.offscreen import render_shapes
from humanoid_horizon.drawing.primitives import (
    IDENTITY_QUAT,
    ShapeRow,
    convert_boxes_to_shapes,
    cull_near_walls,
    pack_boxes,
)
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.kinematics import compute_forward_kinematics

RED, GREEN = (1, 0, 0), (0, 1, 0)
DISTANT_CAMERA = Camera(np.array([0.0, 0.0, 5.0]), 100.0, 0.0, 0.0, 2 * np.arctan(0.01))
"""On the +x axis and nearly orthographic. The height of its image spans 2 m."""


def make_shape(center=(0, 0, 5), half_extents=(0, 0, 0), radius=0.0, color=RED, roll=0.0):
    return np.array([[*center, *Rotation.from_euler("x", roll).as_quat(), *half_extents, *color, radius]])


def compute_color_mask(image, primary_color):
    """Return for each pixel whether the channel of ``primary_color`` dominates it."""
    pixels = np.asarray(image).astype(int)
    return (pixels[..., np.argmax(primary_color)] - np.sort(pixels)[..., 1]) > 70


@pytest.mark.parametrize(
    ("shapes", "expected_area"),
    [
        (make_shape(radius=0.8), np.pi * 0.64),
        (make_shape(half_extents=(0, 0, 0.5), radius=0.3, roll=0.7), np.pi * 0.09 + 0.6),
        (make_shape(half_extents=(0.1, 0.3, 0.6), roll=0.4), 0.72),
    ],
    ids=["sphere", "capsule", "box"],
)
def test_silhouette_has_the_analytic_area(shapes, expected_area):
    pixel_count = compute_color_mask(render_shapes(shapes, DISTANT_CAMERA, (100, 100)), RED).sum()
    assert pixel_count / 50**2 == pytest.approx(expected_area, rel=0.04)


def test_image_axes_point_right_and_down():
    image = render_shapes(make_shape((0, 0.6, 5.4), radius=0.1), DISTANT_CAMERA, (150, 100))
    rows, columns = np.nonzero(compute_color_mask(image, RED))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((105, 30), abs=0.6)


@pytest.mark.parametrize("order", [1, -1])
def test_nearer_shape_occludes_farther_shape(order):
    shapes = np.vstack([make_shape((1, 0, 5), radius=0.3, color=GREEN), make_shape(half_extents=(0.1, 0.6, 0.6))])
    image = render_shapes(shapes[::order], DISTANT_CAMERA, (100, 100))
    assert compute_color_mask(image, GREEN)[50, 50] and compute_color_mask(image, RED)[50, 75]


def test_shape_that_extends_behind_the_camera_is_drawn():
    image = render_shapes(make_shape((0, 0, 4), half_extents=(200, 5, 0.5)), DISTANT_CAMERA, (40, 40))
    assert compute_color_mask(image, RED)[-1].all()


def test_shape_outside_the_frustum_casts_a_shadow():
    downward_camera = Camera(np.zeros(3), 2.0, 0.0, np.pi / 2)
    lit, shadowed = (
        render_shapes(make_shape((0, 0, 3), half_extents=(half_size, half_size, 0.01)), downward_camera, (32, 32))
        for half_size in (0.01, 9)
    )
    assert (np.asarray(shadowed) < 0.8 * np.asarray(lit)).all()


def test_only_walls_between_the_eye_and_the_room_are_culled():
    walls = np.vstack([make_shape((x, y, 1), half_extents=(1, 1, 1)) for x, y in ((3, 0), (-3, 0), (0, 2), (0, -2))])
    assert cull_near_walls(walls, np.array([5.0, 1.0, 3.0]))[:, ShapeRow.XY].tolist() == [[-3, 0], [0, 2], [0, -2]]
    assert len(cull_near_walls(walls, np.array([2.0, 1.0, 3.0]))) == 4


def test_fitted_camera_bounds_its_points_tightly():
    points = np.random.default_rng(0).uniform((-3, 0, 0), (2, 4, 2), (50, 3))
    camera = fit_camera(points, 1.0, 2.0)
    projected = (points - camera.eye) @ camera.compute_projection(200, 100).T
    assert np.abs(projected[:, :2] / projected[:, 2:] / (100, 50) - 1).max() == pytest.approx(1)


def test_first_unoccluded_camera_is_selected():
    cameras = [Camera(np.zeros(3), 4.0, azimuth, 0.1) for azimuth in (0.0, np.pi, 1.5)]
    obstacle = make_shape((2, 0, 0), half_extents=(0.3, 0.5, 1))
    assert select_least_occluded(cameras, np.zeros((1, 3)), obstacle) is cameras[1]


def test_filmstrip_follows_the_root_and_draws_the_boxes():
    root_pos, root_quat = np.array([[0, 0, 0.88], [9, 4, 0.88]]), Rotation.from_euler("z", [[0], [2]]).as_quat()
    link_poses = compute_forward_kinematics(root_pos, root_quat, np.zeros((2, HUMANOID.joint_count)), HUMANOID)
    boxes = np.zeros((2, 2, 13))
    boxes[:, 0] = pack_boxes((0.5, 0, 0.2), IDENTITY_QUAT, (0.2, 0.2, 0.2), GREEN)
    assert len(convert_boxes_to_shapes(boxes[0])) == 1
    image = filmstrip(*link_poses, boxes)
    assert image.size == (2 * FRAME_SIZE[0] + 2, FRAME_SIZE[1])
    near_box, far_from_box = np.array_split(np.asarray(image), 2, axis=1)
    assert compute_color_mask(near_box, GREEN).sum() > 2000 and not compute_color_mask(far_from_box, GREEN).any()
    right_limb_pixel_count = compute_color_mask(near_box, RED).sum()
    assert right_limb_pixel_count > 2000
    assert compute_color_mask(far_from_box, RED).sum() == pytest.approx(right_limb_pixel_count, rel=0.05)
