"""A robot of another size, with other link names and one more hinge, works through the whole pipeline."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from isaaclab.utils import configclass
from PIL import Image
from pxr import Usd, UsdGeom
from scipy.spatial.transform import Rotation

from humanoid_horizon import cli, tasks, weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.evaluation.recording import load_recording
from humanoid_horizon.learning.checkpoint import read_checkpoint
from humanoid_horizon.motion.amp_features import compute_clip_features
from humanoid_horizon.motion.clip import Clip, load_clip, save_clip
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.rooms.schema import serialize_scene
from humanoid_horizon.tasks.env_cfg import TransportEnvCfg
from humanoid_horizon.tasks.launch import load_task_config, open_env
from humanoid_horizon.tasks.mdp import events
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.tasks.runs.training import train_ppo

TASK = "Test-SmallRobot-1Obj"
LINK_COUNT, JOINT_COUNT = 16, 29
ENV_IDS = torch.arange(2)


def make_static_clip(robot, root_pos, root_quat, joint_pos):
    trajectories = [np.tile(np.asarray(value, float), (12, 1)) for value in (root_pos, root_quat, joint_pos)]
    return Clip("static", 30, *trajectories, np.zeros((12, 3)), np.zeros(12, bool), robot)


@pytest.fixture(scope="module")
def clip_path(small_robot, tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "static.npz"
    save_clip(make_static_clip(small_robot, [0, 0, small_robot.rest_height], [0, 0, 0, 1], small_robot.rest_pose), path)
    return path


@pytest.fixture(scope="module")
def registered_task(small_robot, clip_path, make_box_scene, tmp_path_factory):
    """Register ``TASK``, in a room that is symmetric about the x axis."""
    scene_path = tmp_path_factory.mktemp("scenes") / "room.json"
    scene_path.write_text(serialize_scene(make_box_scene([([0.3, 0.3, 0.4], 3.0, [1.0, 0, 0], [2.5, 0, 0])])))

    @configclass
    class SmallRobotEnvCfg(TransportEnvCfg):
        robot: RobotSpec = small_robot
        clips: list[str] | str = [str(clip_path)]
        scenes: str = str(scene_path)
        validation_scenes: str = str(scene_path)

    tasks.register(TASK, SmallRobotEnvCfg)
    yield
    del gym.registry[TASK]


def load_configs(env_count, *overrides):
    env_cfg, agent_cfg = load_task_config(TASK, ["physics=mujoco_cpu", *overrides])
    env_cfg.scene.num_envs, env_cfg.seed = env_count, 0
    return env_cfg, agent_cfg


def test_clips_are_refused_for_the_other_robot(small_robot, clip_path):
    assert load_clip(clip_path, small_robot).joint_pos.shape == (12, JOINT_COUNT)
    with pytest.raises(InputError, match="another robot than 'humanoid28'"):
        load_clip(clip_path)
    for source in ("builtin", "isaaclab-walk"):
        with pytest.raises(InputError, match="small29"):
            load_clips([source], small_robot)


@pytest.mark.slow
class TestSimulation:
    @pytest.fixture(scope="class")
    @classmethod
    def shared_env(cls, registered_task):
        with open_env(load_configs(len(ENV_IDS))[0]) as env, torch.no_grad():
            env.reset()
            yield env

    @pytest.fixture
    def env(self, shared_env):
        command = transport(shared_env)
        command.manual_room_assignment, command.jitter[:] = True, 0.0
        shared_env.reset()
        return shared_env

    @staticmethod
    def step_from_mirrored_states(env, robot):
        """Step environment 0 from a random airborne state, and environment 1 from its reflection in y = 0."""
        joint_mirror = env.get_mirror_matrices("policy")[1]
        state, generator = events.capture_state(env, ENV_IDS), torch.Generator().manual_seed(0)
        for key, std in (("joint_pos", 0.08), ("joint_vel", 0.5), ("action", 0.1)):
            state[key][0] += std * torch.randn(robot.joint_count, generator=generator)
            state[key][1] = joint_mirror @ state[key][0]
        quat = Rotation.from_euler("ZYX", [0.3, 0.2, 0.1]).as_quat()
        state["root"][0] = torch.tensor([0.1, 0.1, 1.0, *quat, 0.3, 0.2, 0.1, 0.4, 0.5, 0.6])
        state["root"][1] = state["root"][0] * torch.tensor([1, -1, 1, -1, 1, -1, 1, 1, -1, 1, -1, 1, -1])
        state["clock"] = torch.tensor([0.1, 0.6])
        events.restore_state(env, ENV_IDS, state)
        return env.step(state["action"])[0]

    def test_spawns_with_its_parameters_and_stands_on_its_feet(self, env, small_robot, step_with_last_action):
        data = env.scene["robot"].data
        masses, limits = data.body_mass.torch[0, :LINK_COUNT], data.joint_pos_limits.torch[0]
        np.testing.assert_allclose(masses, [link.mass for link in small_robot.links], rtol=1e-6)
        np.testing.assert_allclose(np.degrees(limits.numpy()), [h.limits_deg for h in small_robot.hinges], atol=1e-3)
        assert data.joint_effort_limits.torch[0, :8].tolist() == [200, 200, 200, 30, 30, 30, 30, 100]
        for _ in range(10):
            _, _, terminated, _, _ = step_with_last_action(env)
            assert not terminated.any()
        assert data.root_link_pose_w.torch[0, 2].item() == pytest.approx(0.8 * 0.876, abs=0.01)
        assert transport(env).progress.contacts[0].tolist() == [0, 0, 1, 1]
        assert not transport(env).progress.bumping.any()

    def test_observations_match_independent_kinematics(self, env, small_robot, compute_expected_poses):
        observations = self.step_from_mirrored_states(env, small_robot)
        widths = dict(env.build_description()["observations"]["policy"])
        assert (widths["body_state"], widths["joint_positions"], widths["previous_action"]) == (238, 29, 29)

        data = env.scene["robot"].data
        root, joint_pos = data.root_link_pose_w.torch[:1].numpy(), data.joint_pos.torch[:1].numpy()
        (positions,), rotations = compute_expected_poses(small_robot, root[:, :3], root[:, 3:], joint_pos)
        left = rotations[0].apply([0, 1, 0])[0]
        to_heading = Rotation.from_euler("z", np.arctan2(left[0], left[1]))
        axes = [(to_heading * rotation[0]).apply([[1, 0, 0], [0, 0, 1]]) for rotation in rotations]
        velocities = data.body_com_vel_w.torch[0, :LINK_COUNT].double().numpy()
        vectors = (positions[1:] - positions[0], velocities[:, :3], velocities[:, 3:])
        offsets, linear, angular = map(to_heading.apply, vectors)
        expected = np.concatenate([np.ravel(part) for part in (root[0, 2], offsets, axes, linear, angular)])
        np.testing.assert_allclose(observations["policy"][0, :238], expected.clip(-5, 5), atol=1e-4)

        # An AMP frame has 13 root values, 13 joint rotations, 29 joint velocities, 5 key links and the object.
        assert observations["motion"].shape == (2, 10, 138)
        frame = observations["motion"][0, 0]
        key_links = small_robot.get_link_indices(
            ["l_hand_link", "r_hand_link", "l_foot_link", "r_foot_link", "head_link"]
        )
        np.testing.assert_allclose(frame[91:120], data.joint_vel.torch[0], atol=1e-5)
        np.testing.assert_allclose(frame[120:135].view(5, 3), offsets[np.subtract(key_links, 1)], atol=1e-4)
        clip_frame = compute_clip_features(make_static_clip(small_robot, root[0, :3], root[0, 3:], joint_pos[0]))[0]
        pose_columns = np.r_[0:7, 13:91, 120:138]
        np.testing.assert_allclose(frame[pose_columns], clip_frame[pose_columns], atol=1e-4)

    def test_mirrored_state_gives_the_mirrored_observation(self, env, small_robot):
        original, reflected = self.step_from_mirrored_states(env, small_robot)["policy"]
        assert ((original - reflected).abs() > 0.01).float().mean() > 0.5
        torch.testing.assert_close(env.get_mirror_matrices("policy")[0] @ original, reflected, atol=5e-3, rtol=0)


@pytest.mark.slow
@pytest.mark.usefixtures("registered_task")
def test_humanoid_checkpoint_is_refused(capsys):
    assert cli.main(["evaluate", "--task", TASK, "--checkpoint", str(weights.TEACHER), "physics=mujoco_cpu"]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert "humanoid28" in message and "small29" in message


@pytest.mark.slow
@pytest.mark.usefixtures("registered_task")
def test_trains_records_and_replays(small_robot, tmp_path):
    overrides = ("agent.initial_checkpoint=None", "agent.num_steps_per_env=12", "agent.device=cpu")
    (checkpoint_path,) = train_ppo(*load_configs(4, *overrides), [1], tmp_path)
    saved = read_checkpoint(checkpoint_path)
    assert saved["description"]["robot"] == "small29" and len(saved["actor_cfg"]["init_std"]) == JOINT_COUNT
    assert all(tensor.isfinite().all() for tensor in saved["actor_state_dict"].values())

    outputs = ["--record", str(tmp_path / "recordings"), "--json", str(tmp_path / "result.json")]
    assert cli.main(["evaluate", "--task", TASK, "--checkpoint", str(checkpoint_path), *outputs]) == 0
    assert json.loads((tmp_path / "result.json").read_text())["succ_all"] == 0
    (recording_path,) = (tmp_path / "recordings").glob("*.npz")
    recording = load_recording(recording_path)
    assert recording.geometry == small_robot.geometry
    for index, link in enumerate(small_robot.links[1:], start=1):
        parent = small_robot.get_link_index(link.parent)
        offsets = Rotation.from_quat(recording.body_quat[:, parent]).apply(link.offset)
        np.testing.assert_allclose(recording.body_pos[:, index], recording.body_pos[:, parent] + offsets, atol=1e-4)

    replay_paths = [str(tmp_path / f"replay.{suffix}") for suffix in ("usda", "png", "html")]
    assert cli.main(["replay", str(recording_path), "--frames", "0:3", "--out", *replay_paths]) == 0
    stage = Usd.Stage.Open(replay_paths[0])
    prims = {prim.GetName(): prim for prim in stage.Traverse()}
    for index, name in enumerate(small_robot.link_names):
        transform = UsdGeom.Xformable(prims[name]).ComputeLocalToWorldTransform(stage.GetEndTimeCode())
        np.testing.assert_allclose(transform.ExtractTranslation(), recording.body_pos[3, index], atol=1e-4)
    (hand_shape,) = prims["l_hand_link"].GetChildren()
    assert UsdGeom.Sphere(hand_shape).GetRadiusAttr().Get() == pytest.approx(0.8 * 0.04)
    red, _, blue = np.asarray(Image.open(replay_paths[1]).convert("RGB"), int).T
    assert (blue > red + 60).sum() > 1000, "the left limbs are drawn in blue"
