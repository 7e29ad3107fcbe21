"""The shipped depth student in closed loop."""

import json
from types import SimpleNamespace

import pytest
import torch
import viser

from humanoid_horizon import weights
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.rooms.generation.goal_relations import compute_goal_pose
from humanoid_horizon.rooms.schema import Goal, parse_scene
from humanoid_horizon.student.checkpoint import load_student
from humanoid_horizon.student.groups import STUDENT_GROUPS
from humanoid_horizon.student.state import Status
from humanoid_horizon.student.viewer import attach_monitor
from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = [pytest.mark.slow, pytest.mark.huggingface]

CRATE_SIZE = (0.48, 0.34, 0.36)
TO_THE_LEFT = "Put the crate on the left end of the dresser."
TO_THE_RIGHT = "Put the crate on the right end of the dresser."


def make_bedroom(instruction, goal_relation):
    """Return a new room, with the crate behind the robot. Its first goal is ``goal_relation`` of the dresser."""
    furniture = [
        {"category": "dresser", "size": [1.4, 0.58, 0.72], "position": [0.0, 2.19, 0.0], "color": [0.55, 0.37, 0.22]},
        {"category": "wardrobe", "size": [1.2, 0.6, 2.0], "position": [2.18, -1.5, 0.0], "yaw": -1.5708},
    ]
    objects = [
        {
            "category": category,
            "size": size,
            "mass": 6.0,
            "start": {"position": start},
            "goal": {"position": [1.5, 0.5, 0.0]},
        }
        for category, size, start in (
            ("crate", CRATE_SIZE, [-1.4, -0.3, 0.0]),
            ("stool", [0.36, 0.32, 0.46], [0.3, -1.7, 0.0]),
        )
    ]
    document = {"format": "humanoid-horizon/scene", "version": 1, "name": "bedroom", "start": {"position": [0.0, 0.0]}}
    objects = [entry | {"instruction": instruction} for entry in objects]
    scene = parse_scene(
        json.dumps(
            document | {"room": {"type": "bedroom", "size": [5.0, 5.0]}, "furniture": furniture, "objects": objects}
        )
    )
    goal = Goal(**dict(compute_goal_pose(scene.furniture[0], goal_relation, CRATE_SIZE)))
    return scene.model_copy(update={"objects": (scene.objects[0].model_copy(update={"goal": goal}), scene.objects[1])})


@pytest.fixture(scope="module")
def rollout(open_student_task):
    """One run of the depth student on its own three inputs. The first environment gets a typed instruction."""
    cases = {
        "typed": ("Sing a song.", "middle"),
        "moved_goal": (TO_THE_LEFT, "right_end"),
        "same_goal": (TO_THE_LEFT, "left_end"),
        "other_end": (TO_THE_RIGHT, "left_end"),
        "absent_object": ("Put the suitcase in front of the dresser.", "middle"),
        "refused": ("Put the banana on the dresser.", "middle"),
    }
    student, scenes = (
        load_student(read_checkpoint(weights.DEPTH_STUDENT)),
        [make_bedroom(*case) for case in cases.values()],
    )
    server = viser.ViserServer("127.0.0.1", verbose=False)
    with open_student_task("Depth", scenes, "env.parallel_training=False") as (env, _), torch.no_grad():
        command, visualizer = transport(env), SimpleNamespace(server=server, cfg=SimpleNamespace())
        monitor = attach_monitor(
            student,
            SimpleNamespace(observation_manager=env.observation_manager, sim=SimpleNamespace(visualizers=[visualizer])),
        )
        command.manual_room_assignment, command.room[:], command.jitter[:] = True, torch.arange(len(scenes)), 0.0
        obs, _ = env.reset()
        result = SimpleNamespace(
            start_poses=env.get_poses()[:, -2:, :3].clone(), has_ended=torch.zeros(len(scenes), dtype=torch.bool)
        )
        result.first_observations = {group: value.clone() for group, value in obs.items()}
        for step in range(440):
            if step == 12:
                result.first_status = monitor.panel.status.value
                monitor.panel.typed_instructions.put("Put the stool on the floor in front of the dresser.")
                command.stage[0], command.progress.stage_steps[0] = 1, 440  # The episode would now time out.
            obs, _, terminated, truncated, _ = env.step(student({group: obs[group] for group in STUDENT_GROUPS}))
            result.has_ended |= terminated | truncated
        result.positions, result.status, result.panel = (
            env.get_poses()[:, -2:, :3].clone(),
            student.state["status"][:, 0],
            monitor.panel,
        )
        result.indices, result.dresser = {name: index for index, name in enumerate(cases)}, scenes[0].furniture[0]
        yield result
    server.stop()


def measure_distance(rollout, case, object_index, relation, size):
    expected = torch.tensor(compute_goal_pose(rollout.dresser, relation, size).position) + torch.tensor(
        [0, 0, size[2] / 2]
    )
    return (rollout.positions[rollout.indices[case], object_index] - expected).norm()


def test_inputs_do_not_depend_on_the_scenes_goal(rollout):
    moved, same = (
        {group: value[rollout.indices[case]] for group, value in rollout.first_observations.items()}
        for case in ("moved_goal", "same_goal")
    )
    assert (moved["policy"] - same["policy"]).abs().max() > 0.5
    assert all(moved[group].equal(same[group]) for group in STUDENT_GROUPS)


@pytest.mark.parametrize(("case", "instructed_relation"), [("moved_goal", "left_end"), ("other_end", "right_end")])
def test_object_goes_where_the_instruction_says_and_not_to_the_scenes_goal(rollout, case, instructed_relation):
    assert measure_distance(rollout, case, 0, instructed_relation, CRATE_SIZE) < 0.2


@pytest.mark.parametrize(
    ("case", "expected_statuses"),
    [("refused", [Status.UNKNOWN_OBJECT]), ("absent_object", [Status.SCANNING, Status.EXPLORING, Status.NOT_FOUND])],
)
def test_impossible_instruction_moves_nothing(rollout, case, expected_statuses):
    index = rollout.indices[case]
    assert rollout.status[index] in expected_statuses and not rollout.has_ended[index]
    torch.testing.assert_close(rollout.positions[index], rollout.start_poses[index], atol=0.01, rtol=0)


def test_typed_instruction_is_followed_with_no_time_limit(rollout):
    assert rollout.first_status.startswith("Not acting") and not rollout.has_ended[rollout.indices["typed"]]
    assert measure_distance(rollout, "typed", 1, "front", (0.36, 0.32, 0.46)) < 0.2
    assert rollout.panel.status.value == "Put down the stool" and rollout.panel.camera.image.shape == (128, 128, 3)
    assert (rollout.panel.map.image == (255, 165, 0)).all(2).any()  # The object is drawn in orange.
