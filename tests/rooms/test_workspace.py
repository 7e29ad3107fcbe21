"""The planner and the checker take the robot's dimensions from a ``Workspace``."""

import math
import subprocess
import sys

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.rooms.columns import BasePose, ObjectPose
from humanoid_horizon.rooms.planning.nominal_plan import plan_base_poses, plan_scene, plan_step_limits
from humanoid_horizon.rooms.planning.planner import Planner
from humanoid_horizon.rooms.room_batch import pack_rooms
from humanoid_horizon.rooms.schema import read_scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.rooms.validation.checker import check_scene
from humanoid_horizon.rooms.validation.diagnostics import Severity

WORKSPACE = HUMANOID.workspace
WIDE_WORKSPACE = WORKSPACE._replace(walk_clearance=0.55, carry_clearance=0.55, passage_clearance_limit=0.5)


def add_partition(document):
    """Add a wall between the object and its goal, with a door of 0.9 m."""
    for sign in (1, -1):
        document.add_furniture([0.1, 2.05, 2], [0.4, sign * 1.475, 0])


@pytest.mark.parametrize(
    ("fields", "expected_reach"),
    [
        ({}, 0.425),
        ({"min_reach": 0.55}, 0.55),
        ({"min_reach": 0.2, "toe_clearance": 0.15, "body_clearance": 0.1}, 0.325),
    ],
)
def test_base_pose_distance_follows_the_reach(document, fields, expected_reach):
    document.first_object["size"] = [0.35, 0.35, 0.4]
    scene, workspace = read_scene(document.save()), WORKSPACE._replace(**fields)
    batch, index = pack_rooms([scene]), np.zeros(1, int)
    _, base_poses, _ = Planner(batch, workspace).plan_approach(index, index, batch.object_start, np.zeros((1, 2)))
    for base_pose in (
        base_poses[0],
        plan_base_poses(batch, workspace)[0, 0, 0],
        plan_scene(scene, workspace)[0].base_pose,
    ):
        reach = math.dist(base_pose[BasePose.XY], batch.object_start[0, 0, ObjectPose.XY])
        assert reach == pytest.approx(expected_reach, abs=1e-5)


@pytest.mark.parametrize(
    ("workspace", "expected_severity", "expected_message"),
    [
        (WORKSPACE._replace(max_payload=5.0), Severity.WARNING, "over the robot's maximum payload of 5 kg"),
        (WORKSPACE._replace(max_grasp_width=0.3), Severity.WARNING, "hard to grasp: 0.35 m at its narrowest, over 0.3"),
        (WORKSPACE._replace(max_object_width=0.3), Severity.ERROR, "too wide to grasp"),
        (WORKSPACE._replace(max_underside_height=0.5), Severity.ERROR, "out of reach: 0.6 m up"),
        (WORKSPACE._replace(half_depth=0.5, half_width=0.6), Severity.ERROR, "the humanoid overlaps furniture"),
        (WORKSPACE._replace(max_reach=0.35), Severity.WARNING, "needs a reach over 0.35 m"),
        (WORKSPACE._replace(body_clearance_limit=0.9), Severity.WARNING, "no clearance to stand"),
        (WORKSPACE._replace(carry_clearance=0.55), Severity.WARNING, "narrower than any in the benchmark"),
        (WIDE_WORKSPACE, Severity.WARNING, "the planner cannot pass furniture[1] (box) and furniture[2] (box)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_diagnostics_follow_the_workspace(document, workspace, expected_severity, expected_message):
    add_partition(document)
    scene = read_scene(document.save())
    assert check_scene(scene) == []
    diagnostics = check_scene(scene, workspace=workspace)
    severities = {diagnostic.severity for diagnostic in diagnostics if expected_message in diagnostic.cause}
    assert severities == {expected_severity}, diagnostics


def test_detour_of_a_wider_robot_raises_the_step_limit(document):
    document["room"]["size"] = [6, 14]
    document.add_furniture([0.1, 6.55, 2], [0.4, -3.725, 0])
    document.add_furniture([0.1, 5, 2], [0.4, 2.95, 0])
    scene = read_scene(document.save())
    assert plan_step_limits(scene) == [450] and plan_step_limits(scene, WIDE_WORKSPACE)[0] > 500


def test_loading_checks_files_but_not_splits_against_the_workspace(document):
    workspace = WORKSPACE._replace(max_object_width=0.1)
    assert load_scenes("train:2", 1, workspace=workspace) == load_scenes("train:2", 1)
    with pytest.raises(InputError, match="too wide to grasp"):
        load_scenes(f"train:2+{document.save()}", 1, workspace=workspace)


@pytest.mark.slow
def test_scenes_check_imports_no_simulator(document):
    script = (
        "import sys; from humanoid_horizon.cli import main; assert main(['scenes', 'check', sys.argv[1]]) == 0; "
        "print(sorted({'isaaclab', 'mujoco', 'newton', 'torch', 'warp'} & sys.modules.keys()))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, document.save()], text=True, timeout=300)
    assert output.splitlines()[-1] == "[]"
