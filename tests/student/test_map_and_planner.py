"""The student's tracker, goal formula and planner, on boxes with known answers."""

import math

import pytest
import torch

from humanoid_horizon.rooms.generation.goal_relations import compute_goal_pose
from humanoid_horizon.rooms.schema import Furniture
from humanoid_horizon.student.geometry import compute_box_distances
from humanoid_horizon.student.grounding import compute_goal
from humanoid_horizon.student.language.sentences import RELATIONS
from humanoid_horizon.student.mapping import TRACK_COUNT, make_track_boxes, update_tracks
from humanoid_horizon.student.perception.detections import MAX_DETECTIONS, Items, decode_shape, rotate_shape
from humanoid_horizon.student.perception.detector import encode_shape
from humanoid_horizon.student.planner import evaluate_base_poses, follow_path, plan_path

NO_TRACKS = torch.zeros(1, TRACK_COUNT, 1, dtype=torch.bool)


def make_items(count, *rows):
    """Return ``count`` slots, the first of which hold cubes given as (x, y, standard deviation, class)."""
    items = Items(*(torch.zeros(1, count, *shape) for shape in ((1,), (3,), (3, 3), (10,), (6,), (3,))))
    for index, (x, y, std, class_index) in enumerate(rows):
        items.evidence[0, index], items.center[0, index] = 1, torch.tensor([x, y, 0.2])
        items.precision[0, index], items.shape_precision[0, index] = torch.eye(3) / std**2, 1 / std**2
        items.shape[0, index] = encode_shape(torch.full((3,), 0.2), torch.tensor(0.0))
        items.class_logits[0, index, class_index] = 9
    return items


def test_shape_code_survives_rotation():
    half_extents, yaw = decode_shape(
        rotate_shape(encode_shape(torch.tensor([0.5, 0.2, 0.3]), torch.tensor(0.4)), torch.tensor([2.0]))
    )
    assert half_extents.tolist() == pytest.approx([0.5, 0.2, 0.3], abs=1e-5) and yaw.item() == pytest.approx(
        2.4, abs=1e-5
    )


def test_detections_are_fused_by_squared_precision_and_new_items_get_their_own_tracks():
    tracks = make_items(TRACK_COUNT)
    for detections in ([(2.1, 0, 0.1, 1)], [(2.0, 0, 0.05, 1), (2.0, 0.6, 0.05, 2)]):
        tracks = update_tracks(tracks, make_items(MAX_DETECTIONS, *detections), NO_TRACKS)
    centers = sorted(make_track_boxes(tracks)[tracks.evidence[..., 0] > 0][:, :2].tolist(), key=lambda xy: xy[1])
    torch.testing.assert_close(torch.tensor(centers), torch.tensor([[2.006, 0], [2.0, 0.6]]), atol=1e-3, rtol=0)


@pytest.mark.parametrize(("is_visible", "expected_count"), [(True, 0), (False, 1)])
def test_undetected_track_is_removed_only_if_visible(is_visible, expected_count):
    tracks = update_tracks(make_items(TRACK_COUNT, (2, 0, 0.05, 1)), make_items(MAX_DETECTIONS), NO_TRACKS | is_visible)
    assert (tracks.evidence > 0).sum() == expected_count


def test_two_partial_views_give_the_whole_footprint():
    tracks = make_items(TRACK_COUNT)
    for center_x, seen_side in ((1.9, 2), (2.1, 0)):
        detections = make_items(MAX_DETECTIONS, (center_x, 0, 0.15, 1))
        detections.shape_precision[0, 0, 2 + seen_side] = 1 / 0.01**2
        tracks = update_tracks(tracks, detections, NO_TRACKS)
    (box,) = make_track_boxes(tracks)[tracks.evidence[..., 0] > 0]
    assert box[[0, 1, 3, 4]].tolist() == pytest.approx([2.0, 0, 0.3, 0.2], abs=1e-3)


@pytest.mark.parametrize("relation", RELATIONS)
def test_goal_equals_the_room_generators(relation):
    desk = Furniture(category="desk", size=(1.4, 0.8, 0.7), position=(1.0, -2.0, 0.0), yaw=0.7)
    expected = compute_goal_pose(desk, relation, (0.3, 0.5, 0.4))
    one_hot = torch.tensor([[float(name == relation) for name in RELATIONS]])
    goal = compute_goal(
        torch.tensor([[1, -2, 0.35, 0.7, 0.4, 0.35, 0.7]]), torch.tensor([[0, 0, 0.2, 0.15, 0.25, 0.2, 0]]), one_hot
    )
    assert goal[0].tolist() == pytest.approx(
        [*expected.position[:2], expected.position[2] + 0.2, expected.yaw], abs=1e-3
    )


def test_path_passes_an_obstacle_and_ends_at_the_only_free_side():
    target = torch.tensor([[3.0, 0, 0.2, 0.2, 0.2, 0.2, 0]])
    table, far_away = [1.2, 0, 0.4, 0.3, 0.8, 0.4, 0], [[50.0, 50, 1, 1, 1, 1, 0]] * 8
    alcove = [[2.5, 0.1, 0.5, 0.1, 0.4, 0.5, 0], [3.5, 0.1, 0.5, 0.1, 0.4, 0.5, 0], [3.0, 0.5, 0.5, 0.6, 0.1, 0.5, 0]]
    obstacles, start = torch.tensor([[table, *alcove, *far_away]]), torch.zeros(1, 2)
    base_poses = evaluate_base_poses(obstacles, target, torch.full((1, 4, 2), 0.2), torch.tensor([[0.3]]))
    clearances, is_exploring = torch.tensor([[0.28, 0.5]]), torch.tensor([[False]])
    plan = plan_path(
        torch.cat([obstacles, target[:, None]], 1),
        start,
        target[:, :2],
        base_poses,
        clearances,
        start[:, None],
        is_exploring,
    )
    assert plan.heading.item() == pytest.approx(math.pi / 2) and plan.reach.item() == pytest.approx(0.45)
    points = plan.path[0, :-1].lerp(plan.path[0, 1:], torch.linspace(0, 1, 30)[:, None, None]).reshape(1, -1, 2)
    assert (
        compute_box_distances(points, obstacles).min() > 0.28 and follow_path(plan.path, start).remaining_length < 4.5
    )


def test_waypoint_lies_ahead_along_the_path():
    progress = follow_path(torch.tensor([[[0.0, 0], [1, 0], [1, 0], [1, 2]]]), torch.tensor([[0.8, -0.1]]))
    assert progress.waypoint[0].tolist() == pytest.approx([1, 0.35], abs=1e-4)
    assert progress.remaining_length.item() == pytest.approx(math.hypot(0.2, 0.45) + 1.65, abs=1e-4)
