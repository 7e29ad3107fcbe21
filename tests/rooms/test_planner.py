import math

import numpy as np
import pytest
from shapely import LineString, Point, affinity, box, union_all

from humanoid_horizon.rooms.columns import BasePose, Box, ObjectPose
from humanoid_horizon.rooms.planning.nominal_plan import plan_base_poses
from humanoid_horizon.rooms.planning.planner import Planner
from humanoid_horizon.rooms.room_batch import pack_rooms
from humanoid_horizon.rooms.schema import read_scene
from humanoid_horizon.rooms.splits import load_split

FIRST_INDEX = np.zeros(1, int)


def union_footprints(rectangles):
    """Return the union of ``rectangles``, each x, y, half x, half y and yaw. Padding rows are skipped."""
    return union_all(
        [
            affinity.translate(affinity.rotate(box(-half_x, -half_y, half_x, half_y), yaw, use_radians=True), x, y)
            for x, y, half_x, half_y, yaw in rectangles
            if half_x
        ]
    )


def plan_first_stage(document, method, position, poses=None):
    """Call the planner's ``method`` for stage 0, and return the path, the base pose and whether they are feasible."""
    batch = pack_rooms([read_scene(document.save())])
    poses = batch.object_start if poses is None else np.array([poses])
    return [
        result[0] for result in getattr(Planner(batch), method)(FIRST_INDEX, FIRST_INDEX, poses, np.array([position]))
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_carrying", [False, True])
def test_feasible_plans_from_random_positions_meet_the_margins(seed, is_carrying):
    batch = pack_rooms(load_split("train", 3, 4 * seed + 4)[-4:])
    planner, rng = Planner(batch), np.random.default_rng(seed)
    rooms, stages = rng.integers(4, size=60), rng.integers(3, size=60)
    poses = np.where(np.arange(3)[:, None] < stages[:, None, None], batch.object_goal[rooms], batch.object_start[rooms])
    positions = rng.uniform(-0.5, 0.5, (60, 2)) * batch.room_size[rooms]
    if is_carrying:
        _, grasp_poses, _ = planner.plan_approach(rooms, stages, poses, positions)
        positions = grasp_poses[:, BasePose.XY] + rng.normal(0, 0.03, (60, 2))
    plan_segments = planner.plan_carry if is_carrying else planner.plan_approach
    paths, base_poses, is_feasible = plan_segments(rooms, stages, poses, positions)

    assert paths.shape == (60, 32, 2) and paths.dtype == np.float32 and is_feasible.mean() > 0.6
    assert np.allclose(paths[:, 0], positions, atol=1e-5) and np.array_equal(paths[:, -1], base_poses[:, BasePose.XY])
    for row in np.flatnonzero(is_feasible):
        room, stage, pose, path, (x, y, yaw) = rooms[row], stages[row], poses[row], paths[row], base_poses[row]
        objects = np.column_stack([pose[:, ObjectPose.XY], batch.object_size[room, :, :2] / 2, pose[:, ObjectPose.YAW]])
        objects = np.delete(objects, stage, axis=0) if is_carrying else objects
        obstacles = union_footprints(
            [*batch.fixed_parts[room][:, [Box.X, Box.Y, Box.HALF_X, Box.HALF_Y, Box.YAW]], *objects]
        )
        interior = LineString(path).difference(Point(path[0]).buffer(1.0) | Point(path[-1]).buffer(1.0))
        assert interior.is_empty or interior.distance(obstacles) > (0.34 if is_carrying else 0.26)
        assert not LineString(path).intersects(obstacles) and Point(x, y).distance(obstacles) > 0.215
        spacings = np.linalg.norm(np.diff(path, axis=0), axis=1)
        assert np.median(spacings) == pytest.approx(spacings.max(), rel=0.02)
        target = batch.object_goal[room, stage] if is_carrying else pose[stage]
        reach = math.dist((x, y), target[ObjectPose.XY])
        assert 0.399 < reach < 0.582
        assert math.remainder(yaw - target[ObjectPose.YAW], math.pi / 2) == pytest.approx(0, abs=1e-4)
        assert [x + reach * np.cos(yaw), y + reach * np.sin(yaw)] == pytest.approx(target[ObjectPose.XY], abs=1e-4)


def test_nominal_base_poses_equal_those_of_the_batched_planner():
    batch = pack_rooms(load_split("validation", 3, 8))
    planner, rooms = Planner(batch), np.arange(8)
    poses, place_poses, base_poses = batch.object_start.copy(), batch.start, plan_base_poses(batch)
    assert base_poses.shape == (8, 3, 2, 3) and base_poses.dtype == np.float32
    for stage in range(3):
        stages = np.full_like(rooms, stage)
        _, grasp_poses, _ = planner.plan_approach(rooms, stages, poses, place_poses[:, BasePose.XY])
        _, place_poses, _ = planner.plan_carry(rooms, stages, poses, grasp_poses[:, BasePose.XY])
        poses[:, stage, ObjectPose.POSITION] = batch.object_goal[:, stage, ObjectPose.POSITION]
        poses[:, stage, ObjectPose.YAW] += place_poses[:, BasePose.YAW] - grasp_poses[:, BasePose.YAW]
        np.testing.assert_array_equal(base_poses[:, stage], np.stack([grasp_poses, place_poses], axis=1))


def test_unobstructed_approach_is_short_and_ends_straight(document):
    document.first_object["start"]["yaw"] = 0
    path, base_pose, is_feasible = plan_first_stage(document, "plan_approach", (1, -0.5))
    assert is_feasible and base_pose[BasePose.XY] == pytest.approx([-1.05, 0.5])
    assert abs(base_pose[BasePose.YAW]) == pytest.approx(math.pi)
    assert path[-3:, 1] == pytest.approx(0.5, abs=0.005)
    assert LineString(path).length < 1.05 * math.dist(path[0], path[-1])


def test_path_avoids_an_object_at_its_current_pose(document):
    document.add_object([0, -2, 0], [1, -2, 0])
    path, _, is_feasible = plan_first_stage(
        document, "plan_approach", (2, 0.5), [(-1.5, 0.5, 0.2, 0), (0.5, 0.5, 0.2, 0)]
    )
    assert is_feasible and LineString(path).distance(union_footprints([(0.5, 0.5, 0.2, 0.175, 0)])) > 0.28


def test_carry_uses_the_wide_door_and_approach_the_near_one(document):
    document["furniture"] = []
    document.add_furniture([0.2, 1.67, 2], [0, -1.665, 0])
    document.add_furniture([0.2, 1.17, 2], [0, 0.415, 0])
    document.first_object.update(
        size=[0.3, 0.6, 0.3], start={"position": [-1.5, -0.5, 0]}, goal={"position": [2, -0.5, 0]}
    )
    approach, _, is_approach_feasible = plan_first_stage(document, "plan_approach", (2, -0.5))
    carry, _, is_carry_feasible = plan_first_stage(document, "plan_carry", (-1.9, -0.5))
    assert is_approach_feasible and approach[:, 1].max() < 0
    assert is_carry_feasible and carry[:, 1].max() > 1.3


def test_long_box_is_grasped_from_its_long_side_and_placed_as_held(document):
    document.first_object.update(size=[0.85, 0.3, 0.3], start={"position": [-1.5, 0, 0]}, goal={"position": [1, -1, 0]})
    _, base_pose, is_feasible = plan_first_stage(document, "plan_approach", (1, 0))
    assert is_feasible and abs(base_pose[BasePose.XY] - (-1.5, 0)) == pytest.approx([0, 0.4], abs=1e-5)
    assert math.dist(
        plan_first_stage(document, "plan_carry", base_pose[BasePose.XY])[1][BasePose.XY], (1, -1)
    ) == pytest.approx(0.4, abs=1e-5)
    assert math.dist(plan_first_stage(document, "plan_carry", (-0.9, 0))[1][BasePose.XY], (1, -1)) == pytest.approx(
        0.675, abs=1e-5
    )


def test_approach_from_beside_a_placed_object_is_feasible(document):
    document.add_object([0, -2, 0], [1, -2, 0])
    assert plan_first_stage(document, "plan_approach", (2, 1.23), [(-1.5, 0.5, 0.2, 0), (2, 1.7, 0.8, 0)])[2]
    assert plan_first_stage(document, "plan_approach", (1.2, 1.2), [(-1.5, 0.5, 0.2, 0), (0.78, 1.2, 0.2, 0)])[2]


@pytest.mark.parametrize("position", [(2, 1.8), (9, -9), (math.nan, math.inf)])
@pytest.mark.parametrize("method", ["plan_approach", "plan_carry"])
def test_invalid_position_gives_a_finite_infeasible_plan(document, method, position):
    path, base_pose, is_feasible = plan_first_stage(document, method, position)
    assert not is_feasible and np.isfinite(path).all() and np.isfinite(base_pose).all()


def test_nan_object_pose_and_empty_batch_are_accepted(document):
    path, _, _ = plan_first_stage(document, "plan_approach", (0, 0), [(math.nan,) * 4])
    assert np.isfinite(path).all()
    batch = pack_rooms([read_scene(document.save())])
    assert Planner(batch).plan_carry(FIRST_INDEX[:0], FIRST_INDEX[:0], batch.object_start[:0], np.empty((0, 2)))[
        0
    ].shape == (0, 32, 2)
