"""Observations, rewards, the stage rule and the fall rule."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.recording import load_recording
from humanoid_horizon.motion.amp_features import ReferenceMotions, compute_amp_layout, compute_clip_features
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.launch import load_task_config
from humanoid_horizon.tasks.mdp import events, rewards
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.mdp.observation_layout import TASK_STATE, make_body_state_layout


def edit_state(env, edit):
    ids = torch.arange(env.num_envs)
    state = events.capture_state(env, ids)
    edit(state)
    events.restore_state(env, ids, state)


def test_listing_tasks_starts_no_simulator():
    code = """
import sys, gymnasium
from importlib.metadata import entry_points
entry_points(group="isaaclab.tasks")["humanoid_horizon"].load()
print(*sorted(name for name in gymnasium.registry if name.startswith("HH-")))
print(*sorted({"torch", "warp", "newton", "mujoco", "pxr", "isaaclab"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, check=True)
    tasks, loaded = result.stdout.splitlines()
    assert tasks.split() == sorted(
        f"HH-Transport-{count}Obj{camera}" for count in (1, 2, 3, 5, 10) for camera in ("", "-RGB", "-Depth")
    )
    assert loaded == ""


@pytest.mark.slow
def test_the_papers_observations_are_in_the_heading_frame(make_env, two_box_scene):
    with make_env([two_box_scene], 2, "env.parallel_training=False") as env:
        command = transport(env)
        command.manual_room_assignment = True
        command.jitter[:] = torch.tensor([[0.0, 0, 0, 0], [0, 0, 5 * np.pi, 0]])  # the second faces +y
        obs, _ = env.reset()
        assert env.build_description()["observations"]["policy"][:2] == [["body_state", 223], ["task_state", 27]]
        assert obs["shape"].shape == (2, 600)
        body_state, task_state, _ = obs["policy"].tensor_split([223, 250], dim=1)
        torch.testing.assert_close(body_state[0], body_state[1], atol=1e-5, rtol=0)
        z = 0.21 - body_state[0, 0].item()
        np.testing.assert_allclose(task_state[:, 0:3], [[1.5, 0, z], [0, -1.5, z]], atol=1e-5)
        np.testing.assert_allclose(task_state[1, 3:9], [0, -1, 0, 0, 0, 1], atol=1e-5)
        np.testing.assert_allclose(task_state[:, 15:18], [[1.5, 2, z], [2, -1.5, z]], atol=1e-5)
        np.testing.assert_allclose(task_state[:, 24:26], [[0.55, 0], [0, -0.55]], atol=0.06)


def test_the_declared_layouts_have_the_columns_of_the_shipped_policies():
    body_state = make_body_state_layout(HUMANOID)
    assert (list(body_state.offsets), body_state.width) == ([0, 1, 43, 133, 178], 223)
    assert (TASK_STATE.get_slice("goal_position"), TASK_STATE.width) == (slice(15, 18), 27)


@pytest.mark.parametrize("preset", [(), ("presets=paper_reward",)])
@pytest.mark.slow
def test_the_eight_task_terms_lie_between_zero_and_their_weights(make_env, pretrained_policy, preset):
    weights = torch.tensor(
        [0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.1, 0.1] if preset else [0.4, 0.1, 0.3, 0.2, 0.4, 0.2, 0.3, 0.5]
    )
    with make_env(load_scenes("validation", 2)[:8], 16, *preset) as env:
        obs, values = env.obs_buf, []
        for step in range(350):
            obs = env.step(
                pretrained_policy(obs) + torch.randn(16, 28) * (torch.arange(16) > 11)[:, None] * (step > 90)
            )[0]
            values.append(env.reward_manager._step_reward[:, :8] * env.step_dt / weights)
        values = torch.cat(values)
        assert values.min() >= 0 and values.max() <= 1 + 1e-5
        assert (values.amax(0) > 0.5).all() and (values.amin(0) < 0.7).all()


@pytest.mark.parametrize(("preset", "is_rewarded"), [((), False), (("presets=paper_reward",), True)])
@pytest.mark.slow
def test_only_the_paper_preset_rewards_pushing(make_env, two_box_scene, preset, is_rewarded, step_with_last_action):
    with make_env([two_box_scene], 2, "env.parallel_training=False", *preset) as env:

        def push_object(state):
            state["objects"][0, 0, 1], state["objects"][0, 0, 8] = 1.8, 0.5

        edit_state(env, push_object)
        pushed, untouched = step_with_last_action(env)[1]
        assert (pushed > untouched + 0.2) == is_rewarded


@pytest.mark.slow
def test_a_stage_is_done_after_ten_settled_steps(make_env, make_box_scene, step_with_last_action):
    room = make_box_scene([([0.36, 0.36, 0.36], 5.0, [1.5, 0, 0], [1.5, 2, 0])])
    with make_env([room], 4, "env.terminations.toppled=None") as env:

        def place_objects(state):
            state["objects"][:, 0, :2] = torch.tensor([[1.5, 2.19], [1.5, 2.21], [1.5, 2.0], [1.5, 2.0]])
            state["objects"][2, 0, 3:7] = torch.tensor([0.5**0.5, 0, 0, 0.5**0.5])  # on its side
            state["root"][3, :2] = torch.tensor([1.5, 2.0])
            state["root"][3, 2] += 0.36  # standing on it

        edit_state(env, place_objects)
        done = torch.stack([step_with_last_action(env) and transport(env).progress.done.clone() for _ in range(14)])
        assert done.nonzero().tolist() == [[9, 0]]
        assert not transport(env).succeeded.any() and rewards.placement(env).sum() == 0  # it was never carried


@pytest.mark.slow
def test_the_thresholds_are_configurable(make_env, make_box_scene, step_with_last_action):
    scene = make_box_scene([([0.36, 0.36, 0.36], 5.0, [1.5, 0, 0], [1.5, 2, 0])])
    overrides = [
        "env.commands.transport.stage_rule.settle_steps=4",
        "env.commands.transport.path_tracking.look_ahead=0.3",
        "env.gait_period_steps=6",
        "env.rewards.object_orientation.params.decay=1.0",
    ]
    with make_env([scene], 1, *overrides) as env:
        command, initial_phase = transport(env), env.get_gait_phase()
        assert (command.route.waypoint - command.progress.root_pos)[0, :2].norm() == pytest.approx(0.3, abs=0.02)
        assert env.reward_manager.get_term_cfg("object_orientation").params == {"decay": 1.0}
        edit_state(env, lambda state: state["objects"][0, 0, 1].fill_(2.0))
        done = [step_with_last_action(env) and command.progress.done.item() for _ in range(6)]
        assert done == [False, False, False, True, False, False]
        assert env.get_gait_phase() == initial_phase


@pytest.mark.slow
def test_clearance_is_measured_from_the_surface_below(make_env, make_box_scene, step_with_last_action):
    room = make_box_scene([([0.3, 0.3, 0.3], 5.0, [-1.5, 0, 0], [-1.5, 2, 0])], [([1.0, 1.0, 0.7], [2.0, 0.0, 0.0])])
    with make_env([room], 3) as env:

        def lift_objects(state):
            state["objects"][:, 0, :3] = torch.tensor([[2.0, 0, 0.89], [1.4, 0, 0.89], [1.3, 0, 0.89]])

        edit_state(env, lift_objects)
        step_with_last_action(env)
        assert transport(env).progress.clearance.tolist() == pytest.approx([0.03, 0.03, 0.73], abs=0.005)


@pytest.mark.slow
def test_a_fall_terminates_and_the_step_limit_truncates(make_env, two_box_scene, step_with_last_action):
    with make_env([two_box_scene], 2) as env:

        def push_robot(state):
            state["root"][0, 7] = -2.5

        edit_state(env, push_robot)
        for _ in range(60):
            root_height = transport(env).progress.root_pos[0, 2].item()
            _, _, terminated, timed_out, _ = step_with_last_action(env)
            if terminated.any():
                break
        assert terminated.tolist() == [True, False] and not timed_out.any() and root_height < 0.5
        transport(env).progress.stage_steps[1] = 448
        for expected_timeout in (False, True):
            _, _, terminated, timed_out, _ = step_with_last_action(env)
            assert not terminated[1] and timed_out[1] == expected_timeout


@pytest.mark.parametrize("speed", [np.nan, np.inf, 1e8])
@pytest.mark.slow
def test_a_diverged_environment_is_reset_counted_and_recorded(
    make_env, two_box_scene, speed, tmp_path, monkeypatch, step_with_last_action
):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes a log file
    with make_env([two_box_scene], 4, modify_cfg=lambda cfg: setattr(cfg, "log_dir", str(tmp_path))) as env:
        positions = [step_with_last_action(env) and env.get_poses()[1, :15, :3] for _ in range(5)]
        edit_state(env, lambda state: state["joint_vel"][1].fill_(speed))
        for expected in ([False, True, False, False], [False] * 4):
            obs, reward, terminated, _, extras = step_with_last_action(env)
            assert terminated.tolist() == expected
            assert reward.isfinite().all() and all(group.isfinite().all() for group in obs.values())
        assert extras["log"]["Metrics/transport/blow_ups"] == 1
        assert env.event_manager.get_term_cfg("start").func.state_dict()["keys"] == []
    (path,) = (tmp_path / "blow_ups").iterdir()
    np.testing.assert_allclose(load_recording(path).body_pos, torch.stack(positions))
    assert main(["replay", str(path), "--out", "blow_up.usda"]) == 0


@pytest.mark.slow
def test_a_dropped_object_gets_a_new_approach(make_env, two_box_scene, pretrained_policy):
    with make_env([two_box_scene], 1, "env.parallel_training=False") as env:
        obs, command = env.obs_buf, transport(env)
        while not command.route.leg[0] and env.common_step_counter < 400:
            obs = env.step(pretrained_policy(obs))[0]
        assert (command.route.stance[0, :2] - torch.tensor([1.5, 2.0])).norm() < 0.6
        edit_state(
            env,
            lambda state: state["objects"][0, 0].copy_(
                events.make_stationary_state(torch.tensor([2.0, -1.5, 0.21, 0.0]))
            ),
        )
        for _ in range(12):
            obs = env.step(pretrained_policy(obs))[0]
        assert (command.route.stance[0, :2] - torch.tensor([2.0, -1.5])).norm() < 0.6


@pytest.mark.slow
def test_clips_and_simulation_give_the_same_features(make_env, two_box_scene, pretrained_policy):
    with make_env([two_box_scene], 1, "env.parallel_training=False") as env:
        obs, states, frames = env.obs_buf, [], []
        for _ in range(200):
            obs = env.step(pretrained_policy(obs))[0]
            states.append(events.capture_state(env, torch.tensor([0])) | {"held": transport(env).progress.held.clone()})
            frames.append(obs["motion"][0, 0])
            assert torch.equal(obs["motion"][0, : len(frames)], torch.stack(frames[:-11:-1]))
        root, joints, objects, held = (
            torch.cat([s[name] for s in states]).numpy() for name in ("root", "joint_pos", "objects", "held")
        )
        simulated = torch.stack(frames)
        recorded = compute_clip_features(Clip("own", 30, root[:, :3], root[:, 3:7], joints, objects[:, 0, :3], held))
        layout = compute_amp_layout(HUMANOID)
        velocity_fields = [
            layout[name] for name in ("root_linear_velocity", "root_angular_velocity", "joint_velocities")
        ]
        is_velocity = torch.zeros(131, dtype=torch.bool)
        for columns in velocity_fields:
            is_velocity[columns] = True
        assert held.any()
        torch.testing.assert_close(recorded[:, ~is_velocity], simulated[:, ~is_velocity], atol=1e-4, rtol=0)
        for columns in velocity_fields:
            assert (recorded - simulated)[:, columns].norm() < 0.4 * simulated[:, columns].norm()

        window = env.reset()[0]["motion"][0]
        assert torch.equal(window, window[:1].expand_as(window))


def test_reference_windows_stay_within_one_clip():
    def make_clip(height, frames):
        root = np.tile([0, 0, height, 0, 0, 0, 1.0], (frames, 1))
        return Clip("still", 30, root[:, :3], root[:, 3:], np.zeros((frames, 28)), root[:, :3], np.zeros(frames, bool))

    heights = ReferenceMotions([make_clip(1.0, 11), make_clip(2.0, 9), make_clip(3.0, 12)], "cpu").sample(300)[..., 0]
    assert set(heights.flatten().tolist()) == {1.0, 3.0} and (heights == heights[:, :1]).all()


def test_an_unknown_setting_is_named_in_the_error():
    with pytest.raises(InputError, match="env.reward_gatting"):
        load_task_config("HH-Transport-2Obj", ["env.reward_gatting=False"])
