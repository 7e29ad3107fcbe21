"""Parallel Training, Dynamic Starting and Reward Gating. Each is tested both enabled and disabled."""

import pytest
import torch

from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.env_cfg import per_step
from humanoid_horizon.tasks.mdp import events
from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = pytest.mark.slow


def move_object(env, env_id, index, position):
    pose = torch.tensor([[[*position, 0.0, 0.0, 0.0, 1.0]]])
    env.scene["objects"].write_body_link_pose_to_sim_index(body_poses=pose, body_ids=[index], env_ids=[env_id])


def get_dynamic_start(env):
    return env.event_manager.get_term_cfg("start").func


def run_until_stage_succeeds(env, policy):
    """Return the state in which environment 0 finishes its stage."""
    states = []
    transport(env).on_finish.append(lambda ids: states.append(events.capture_state(env, ids[:1])) if 0 in ids else None)
    obs = env.obs_buf
    while not states and env.common_step_counter < 900:
        obs = env.step(policy(obs))[0]
    if not states:
        pytest.fail("the policy never finished the first stage")
    return states[0]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_parallel_training_samples_every_stage_in_every_room(make_env, is_enabled):
    with make_env(load_scenes("boxes-validation", 3)[:5], 6, f"env.parallel_training={is_enabled}") as env:
        command, visited = transport(env), set()
        for _ in range(40):
            env.reset()
            visited |= set(zip(command.stage.tolist(), command.room.tolist(), strict=True))
            assert torch.equal(command.progress.goal_distance < 1e-3, torch.arange(3) < command.stage[:, None])
        stages = range(3) if is_enabled else [0]
        assert visited == {(stage, room) for stage in stages for room in range(5)}
        assert command.stage.tolist() == ([0, 1, 2, 0, 1, 2] if is_enabled else [0] * 6)


def test_only_stage_assigns_all_environments_to_one_stage(make_env, two_box_scene):
    with make_env([two_box_scene], 3, "env.only_stage=1") as env:
        assert transport(env).stage.tolist() == [1, 1, 1] and transport(env).progress.placed[:, 0].all()


@pytest.mark.parametrize("is_enabled", [True, False])
def test_dynamic_starting_restores_the_complete_final_state(
    make_env, two_box_scene, pretrained_policy, is_enabled, step_with_last_action
):
    with make_env([two_box_scene], 2, f"env.dynamic_starting={is_enabled}") as env:
        finished = run_until_stage_succeeds(env, pretrained_policy)
        for _ in range(32):
            step_with_last_action(env)
        obs, _ = env.reset(torch.tensor([1]))
        start = events.capture_state(env, torch.tensor([1]))
        assert finished["joint_vel"].abs().max() > 0.01 and finished["history"].std(1).max() > 0.01
        if is_enabled:
            torch.testing.assert_close(start, finished, atol=1e-5, rtol=0)
            assert torch.equal(obs["motion"][1, 1:], finished["history"][0])
        else:
            default = events.make_default_state(env, torch.tensor([1]))
            for name in ("root", "joint_pos", "joint_vel", "objects", "action"):
                torch.testing.assert_close(start[name], default[name], atol=1e-5, rtol=0)


def test_the_default_state_is_used_until_the_epoch_ends(make_env, two_box_scene, step_with_last_action):
    with make_env([two_box_scene], 2) as env:
        first, second = torch.tensor([0]), torch.tensor([1])
        step_with_last_action(env)
        transport(env).finish(first)
        env.reset(second)
        assert (transport(env).progress.root_pos[1, :2] - torch.tensor([1.5, 2.0])).norm() < 0.7
        for _ in range(32):
            step_with_last_action(env)
        env.reset(second)
        assert transport(env).progress.root_pos[1, :2].norm() < 0.1


def test_failed_and_non_finite_states_never_become_start_states(make_env, two_box_scene, step_with_last_action):
    with make_env([two_box_scene], 4) as env:
        move_object(env, 0, 0, [1.5, 2.0, 0.21])  # at its goal, but never carried
        assert any(step_with_last_action(env) and transport(env).progress.done[0] for _ in range(20))
        env.action_manager.get_term("targets").raw_actions[2, 0] = torch.inf
        transport(env).finish(torch.tensor([2]))
        assert get_dynamic_start(env).state_dict()["keys"] == []
        transport(env).finish(torch.tensor([0]))
        assert get_dynamic_start(env).state_dict()["keys"] == [(1, 0)]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_reward_gating_zeroes_the_reward_for_the_rest_of_the_episode(
    make_env, two_box_scene, is_enabled, step_with_last_action
):
    def add_term(cfg):
        cfg.rewards.constant = per_step(lambda env: torch.ones(env.num_envs), 1.0)

    with make_env([two_box_scene], 4, f"env.reward_gating={is_enabled}", modify_cfg=add_term) as env:
        assert (step_with_last_action(env)[1] > 1).all()
        rewards = []
        for position in ([1.5, 2.5, 0.21], [1.5, 2.0, 0.21], [1.5, 2.0, 0.21]):
            move_object(env, 1, 0, position)
            rewards.append(step_with_last_action(env)[1].clone())
        gate = env.extras.get("reward_gate")
        logged_sum = env.reset(torch.tensor([1]))[1]["log"]["Episode_Reward/constant"].item() * env.max_episode_length_s
        assert (torch.stack(rewards)[:, [0, 2, 3]] > 1).all() and step_with_last_action(env)[1][1] > 1
        if is_enabled:
            assert (torch.stack(rewards)[:, 1] == 0).all()
            assert gate.tolist() == [True, False, True, True]
        else:
            assert (torch.stack(rewards)[:, 1] > 1).all() and gate is None
        # The logged episode sum of the constant term counts only the steps that were rewarded.
        assert logged_sum == pytest.approx(1 if is_enabled else 4)


@pytest.mark.parametrize("every", [False, True])
def test_gate_every_object_includes_objects_before_the_previous_one(make_env, every, step_with_last_action):
    with make_env(load_scenes("boxes-validation", 3)[:1], 3, f"env.gate_every_object={every}") as env:
        move_object(env, 2, 0, (env.rooms.object_goal[0, 0, :3] + torch.tensor([0.0, 0.0, 0.5])).tolist())
        assert step_with_last_action(env)[4]["reward_gate"].tolist() == [True, True, not every]


def test_the_curriculum_increases_the_weight_of_rooms_with_failures(make_env, two_box_scene, step_with_last_action):
    with make_env([two_box_scene] * 2, 16) as env:
        command = transport(env)
        for _ in range(10):
            step_with_last_action(env)
            command.succeeded[:] = command.room == 0
            env.reset()
        assert (command.room_weights[:, 1] > 2 * command.room_weights[:, 0]).all()
