"""The MDP terms share one definition of an obstacle, one goal tolerance and one step limit for each stage."""

import pytest
import torch

from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.launch import open_env
from humanoid_horizon.tasks.mdp import events, observations, rewards
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.observation_layout import GRASP_STATE, OBSTACLES, PATH_AHEAD, PLACED_OBJECT

BOX_SIZE = [0.36, 0.36, 0.42]
PLAIN, RUG, LONG_PATH, FLAT_OBJECT = range(4)
RUG_THICKNESS = 0.03
TRAILING_WIDTH = sum(layout.width for layout in (PATH_AHEAD, GRASP_STATE, OBSTACLES, PLACED_OBJECT))
"""The width of the policy observation's last terms, which are insensitive to the robot's sway."""


def make_objects(z):
    return [(BOX_SIZE, 5.0, [1.5, 0, z], [1.5, 2, z]), (BOX_SIZE, 4.0, [-1, 1.5, z], [-1.5, -1, z])]


def reset_to_room(env, room_index):
    """Start stage 0 in environment 0 and stage 1 in environment 1, with no jitter, and return the observations."""
    command = transport(env)
    command.manual_room_assignment = True
    command.room[:], command.jitter[:] = room_index, 0
    return env.reset()[0]


def displace_first_object(env, distance):
    env_ids = torch.arange(env.num_envs)
    state = events.capture_state(env, env_ids)
    state["objects"][:, 0, :2] = torch.tensor([1.5 + distance, 2.0])
    events.restore_state(env, env_ids, state)


@pytest.fixture(scope="class")
def env(make_env, make_box_scene):
    rug_and_lintel = [([6, 6, RUG_THICKNESS], [0, 0, 0]), ([0.2, 5, 0.3], [0.3, 0, 1.7])]
    long_path = [(BOX_SIZE, 5.0, [3, 3, 0], [-3, -3, 0]), (BOX_SIZE, 4.0, [-3, -1, 0], [-3, 1, 0])]
    flat_object = [make_objects(0)[0], ([0.3, 0.3, 0.02], 1.0, [-0.6, 0, 0], [-1.5, -1, 0])]
    scenes = [make_box_scene(make_objects(0)), make_box_scene(make_objects(RUG_THICKNESS), rug_and_lintel)]
    scenes += [make_box_scene(long_path), make_box_scene(flat_object)]
    with make_env(scenes, 2, "env.goal_tolerance=0.4") as env, torch.no_grad():
        yield env


@pytest.mark.slow
class TestTransportTask:
    def test_a_rug_and_a_lintel_change_no_observation_or_reward(self, env, step_with_last_action):
        results = []
        for room_index in (PLAIN, RUG):
            first = reset_to_room(env, room_index)["policy"].clone()
            for _ in range(10):
                later, reward = step_with_last_action(env)[:2]
            results.append((first, later["policy"][:, -TRAILING_WIDTH:].clone(), reward.clone()))
            assert not transport(env).progress.bumping.any()
        torch.testing.assert_close(results[1][0], results[0][0], atol=1e-4, rtol=0)
        torch.testing.assert_close(results[1][1:], results[0][1:], atol=0.02, rtol=0)

    def test_the_rays_ignore_an_object_that_the_planner_walks_over(self, env):
        reset_to_room(env, FLAT_OBJECT)
        assert not observations.obstacles(env)[0].any()

    @pytest.mark.parametrize(("distance", "expected_open"), [(0.35, True), (0.45, False)])
    def test_the_gate_reads_the_configured_tolerance(self, env, distance, expected_open, step_with_last_action):
        reset_to_room(env, PLAIN)
        displace_first_object(env, distance)
        assert step_with_last_action(env)[4]["reward_gate"][1] == expected_open

    def test_releasing_within_the_configured_tolerance_forfeits_no_reward(self, env, step_with_last_action):
        reset_to_room(env, PLAIN)
        displace_first_object(env, 0.35)
        step_with_last_action(env)
        transport(env).progress.carried_enough[0] = True
        assert rewards.lift(env)[0] == 1

    def test_a_stage_times_out_at_the_limit_for_its_planned_path(self, env, step_with_last_action):
        reset_to_room(env, LONG_PATH)
        stage_steps = transport(env).progress.stage_steps
        stage_steps[:] = 449
        assert step_with_last_action(env)[3].tolist() == [False, True]
        step_limit = transport(env).progress.step_limit[0].item()
        assert 570 < step_limit < 630  # The straight lines total 12.7 m.
        stage_steps[0] = step_limit - 2
        assert [step_with_last_action(env)[3][0].item() for _ in range(2)] == [False, True]

    def test_reading_the_task_state_has_no_side_effects(self, env):
        reset_to_room(env, PLAIN)
        command = env.command_manager.get_term("transport")
        before = {name: tensor.clone() for name, tensor in (vars(command.progress) | vars(command.route)).items()}
        env.common_step_counter += 1
        assert transport(env) is command
        env.observation_manager.compute()
        torch.testing.assert_close(vars(command.progress) | vars(command.route), before, atol=0, rtol=0)

    def test_a_post_physics_callback_sees_the_updated_state(self, env, step_with_last_action):
        reset_to_room(env, PLAIN)
        stage_steps = []
        env.post_physics_callbacks.append(lambda: stage_steps.append(transport(env).progress.stage_steps[0].item()))
        for _ in range(2):
            step_with_last_action(env)
        env.post_physics_callbacks.pop()
        assert stage_steps == [1, 2]


@pytest.mark.slow
def test_the_warm_start_reads_the_configured_tolerance_and_stands_on_rugs(make_box_scene, step_with_last_action):
    from isaaclab_tasks.utils.hydra import resolve_presets

    from humanoid_horizon.warm_start.env_cfg import ExpertEnvCfg

    cfg = resolve_presets(ExpertEnvCfg(num_objects=2, goal_tolerance=0.4), {"mujoco_cpu"})
    cfg.scene.num_envs, cfg.sim.device, cfg.seed = 2, "cpu", 0
    cfg.commands.guide.at_object = cfg.commands.guide.holding = 0.0
    scenes = [
        make_box_scene(make_objects(0)),
        make_box_scene(make_objects(RUG_THICKNESS), [([6, 6, RUG_THICKNESS], [0, 0, 0])]),
    ]
    with open_env(cfg, scenes=scenes) as env, torch.no_grad():
        for distance, expected_termination in ((0.35, False), (0.45, True)):
            reset_to_room(env, PLAIN)
            displace_first_object(env, distance)
            assert step_with_last_action(env)[2][1] == expected_termination
        on_floor, on_rug = (reset_to_room(env, index)["guide_state"][:, :-52].clone() for index in (PLAIN, RUG))
        assert (transport(env).progress.root_pos[:, 2] > 0.88).all()
        torch.testing.assert_close(on_rug, on_floor, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("path_length", "expected_limit"), [(2, 450), (9, 450), (10, 490), (12.5, 590), (96, 900)])
def test_the_step_limit_grows_with_the_path_length(path_length, expected_limit):
    from humanoid_horizon.rooms.stage_limits import compute_step_limit

    assert compute_step_limit(path_length) == expected_limit


@pytest.mark.slow
@pytest.mark.parametrize("split", ["validation", "boxes-validation"])
def test_benchmark_stages_keep_450_steps_and_their_obstacle_boxes(split):
    from humanoid_horizon.rooms.collision_boxes import compute_fixed_bounds
    from humanoid_horizon.rooms.obstacle_boxes import compute_obstacle_boxes
    from humanoid_horizon.rooms.planning.nominal_plan import plan_step_limits

    for scene in load_scenes(split, 2):
        assert plan_step_limits(scene) == [450, 450]
        boxes, bounds = compute_obstacle_boxes(scene), compute_fixed_bounds(scene.room.size, scene.furniture)
        footprint = [Box.X, Box.Y, Box.HALF_X, Box.HALF_Y, Box.YAW]
        assert boxes[:, footprint] == pytest.approx(bounds[:, footprint])
        assert boxes[:, Box.Z] + boxes[:, Box.HALF_Z] == pytest.approx(bounds[:, Box.Z] + bounds[:, Box.HALF_Z])
