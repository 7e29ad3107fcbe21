"""The reward gate and the start buffers under random event sequences, compared with reference models."""

import numpy as np
import pytest
import torch

from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.mdp import events
from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = pytest.mark.slow

ENV_COUNT = 12


@pytest.mark.parametrize(("seed", "every"), [(0, False), (1, True)])
def test_the_gate_is_open_until_a_placed_object_is_first_disturbed(make_env, seed, every, step_with_last_action):
    rng, expected, closed_count = np.random.default_rng(seed), np.ones(ENV_COUNT, bool), 0
    with make_env(load_scenes("boxes-validation", 3)[:4], ENV_COUNT, f"env.gate_every_object={every}") as env:
        command = transport(env)
        for _ in range(120):
            env_id, index, height = rng.integers(ENV_COUNT), rng.integers(2), rng.choice([0.0, 0.15, 0.3])
            goal, stage = env.rooms.object_goal[command.room[env_id], index], command.stage[env_id].item()
            pose = events.make_stationary_state(goal + torch.tensor([0, 0, height, 0]).float())[None, None]
            if index < stage:
                objects, selection = env.scene["objects"], {"body_ids": [int(index)], "env_ids": [int(env_id)]}
                objects.write_body_link_pose_to_sim_index(body_poses=pose[..., :7].contiguous(), **selection)
                objects.write_body_com_velocity_to_sim_index(body_velocities=pose[..., 7:].contiguous(), **selection)
                expected[env_id] &= not (height > 0.2 and (every or index == stage - 1))
            _, reward, terminated, _, extras = step_with_last_action(env)
            assert extras["reward_gate"].tolist() == expected.tolist() == (reward != 0).tolist()
            closed_count += (~expected).sum()
            reset = (env.episode_length_buf > 20).numpy() | (rng.random(ENV_COUNT) < 0.03)
            if reset.any():
                env.reset(torch.tensor(reset).nonzero()[:, 0])
            expected |= reset | terminated.numpy()
    assert closed_count > 20


@pytest.mark.parametrize("seed", [0, 1])
def test_a_start_state_is_the_latest_success_of_an_earlier_epoch_in_the_same_room(
    make_env, seed, step_with_last_action
):
    rng, pending, current, restored_count = np.random.default_rng(seed), {}, {}, 0
    with make_env(load_scenes("boxes-validation", 3)[:3], ENV_COUNT) as env:
        command, term = transport(env), env.event_manager.get_term_cfg("start").func
        for step in range(1, 130):
            step_with_last_action(env)
            if step % 32 == 0:
                current, pending = current | pending, {}
            for env_id in np.flatnonzero(rng.random(ENV_COUNT) < 0.05).tolist():
                command.finish(torch.tensor([env_id]))
                if (stage := command.stage[env_id].item()) < 2:
                    pending[stage + 1, command.room[env_id].item()] = events.capture_state(env, torch.tensor([env_id]))
            ids = torch.arange(ENV_COUNT)[step % 4 :: 4]
            env.reset(ids)
            for env_id in ids.tolist():
                start = events.capture_state(env, torch.tensor([env_id]))
                if saved := current.get((command.stage[env_id].item(), command.room[env_id].item())):
                    torch.testing.assert_close(start, saved, atol=1e-5, rtol=0)
                    restored_count += 1
                else:
                    assert not start["joint_vel"].any()
        assert set(term.state_dict()["keys"]) == current.keys() | pending.keys()
    assert restored_count > 50
