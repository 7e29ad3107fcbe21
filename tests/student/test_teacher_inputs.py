"""The student's version of the teacher's observation terms, against the simulator's."""

import pytest
import torch

from humanoid_horizon.student import teacher_inputs
from humanoid_horizon.student.mapping_trainer import get_true_pose
from humanoid_horizon.student.odometry import split_body_state
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.se2 import compute_relative_pose, transform_to_local


@pytest.mark.slow
def test_true_estimates_reproduce_the_teachers_observations(make_env, validation_scenes, pretrained_policy):
    scenes = [scene.model_copy(update={"objects": scene.objects[:1]}) for scene in validation_scenes]
    with make_env(scenes, 4) as env, torch.no_grad():
        command, rooms, robot, (obs, _) = transport(env), env.rooms, env.cfg.robot, env.reset()
        sizes, differences, was_carried = dict(env.build_description()["observations"]["policy"]), [], False
        for _ in range(200):
            obs = env.step(pretrained_policy(obs))[0]
            expected = dict(zip(sizes, obs["policy"].split(list(sizes.values()), dim=1), strict=True))
            truth, pose, route, goal = (
                teacher_inputs.read_true_object_state(expected),
                get_true_pose(env),
                command.route,
                command.progress.goal,
            )
            half_extents, grip = rooms.object_size[command.room, 0] / 2, rooms.object_grasp_region[command.room, 0]
            proportions = torch.cat(
                [rooms.object_com[command.room, 0] / half_extents, grip[:, [2, 5]] / half_extents[:, 2:]], 1
            )
            box = torch.cat([truth.center, half_extents, truth.yaw], dim=1)
            estimate = teacher_inputs.ObjectEstimate(
                box, truth.tilt, truth.velocity, proportions, truth.mass, truth.clearance, truth.contacts
            )
            local_route = teacher_inputs.Route(
                transform_to_local(pose, route.waypoint),
                transform_to_local(pose, route.ahead),
                compute_relative_pose(pose, route.stance),
                route.remaining[:, None],
                torch.cat([transform_to_local(pose, goal[:, :3]), goal[:, 3:] - pose[:, 2:]], dim=1),
            )
            links = split_body_state(expected["body_state"], robot.link_count).position
            terms = teacher_inputs.compute_task_terms(
                estimate, local_route, links[:, 0], links[:, robot.get_link_indices(robot.roles.hands)]
            )
            bounds = rooms.fixed_obstacles[command.room]
            terms["obstacles"] = teacher_inputs.cast_obstacle_rays(
                pose, bounds + 100 * (bounds[..., 3:4] == 0) * torch.eye(7)[0]
            )
            differences.append(torch.cat([(value - expected[name]).abs() for name, value in terms.items()], dim=1))
            was_carried |= bool(command.progress.carried.any())
    assert was_carried and torch.cat(differences).max() < 1e-3
