"""The scripted controller, in simulation, over one stage.

It cannot balance without the residual policy, so a velocity servo moves the pelvis as the controller commands. The
joints follow the controller's targets through their PD drives, and the object moves by contact alone.
"""

import dataclasses
import itertools
from types import SimpleNamespace

import pytest
import torch
import warp as wp
from isaaclab.utils.math import quat_box_minus
from isaaclab_tasks.utils.hydra import resolve_presets

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.tasks.launch import open_env
from humanoid_horizon.tasks.mdp.commands import transport
from humanoid_horizon.utils.math_warp import make_yaw_quat
from humanoid_horizon.utils.se2 import compose_poses
from humanoid_horizon.warm_start.controller import state as phases
from humanoid_horizon.warm_start.controller.state import ControllerState
from humanoid_horizon.warm_start.controller.whole_body_targets import compute_posture
from humanoid_horizon.warm_start.env_cfg import ExpertEnvCfg
from humanoid_horizon.warm_start.mdp.commands import get_controller
from humanoid_horizon.warm_start.mdp.events import START_STATE_KEYS

wp.set_module_options({"enable_backward": False})

BOX_SIZE, BOX_MASS = [0.36, 0.36, 0.42], 4.0
START, GOAL = [1.5, 0.0, 0.0], [1.5, 2.0, 0.0]
EXPECTED_LIFT_HEIGHTS = [0.0, 0.0, 0.23, 0.34, 0.54, 0.71, 0.74]
"""Of the box's underside, in every fourth step. Across start poses they vary by up to 0.02 m."""


@wp.kernel
def compute_root_poses(state: ControllerState, base_poses: wp.array[wp.vec3], root_poses: wp.array[wp.transform]):
    env = wp.tid()
    posture, heading = compute_posture(state.bend[env], state.payload[env]), make_yaw_quat(base_poses[env][2])
    base_pos = wp.vec3(base_poses[env][0], base_poses[env][1], 0.0)
    position = base_pos + wp.quat_rotate(heading, wp.vec3(posture.pelvis[0], 0.0, posture.pelvis[1]))
    pitch = wp.quat_from_axis_angle(wp.vec3(0.0, 1.0, 0.0), posture.pelvis_pitch)
    root_poses[env] = wp.transform(position, heading * pitch)


def drive_pelvis(env, base_poses):
    """Set the root velocity that brings the pelvis, in one step, to the controller's posture over ``base_poses``."""
    robot, target = env.scene["robot"], torch.empty(env.num_envs, 7)
    transport(env).launch_kernel(compute_root_poses, get_controller(env).wp_state, base_poses, target)
    pose = robot.data.root_link_pose_w.torch
    translation = target[:, :3] + env.scene.env_origins - pose[:, :3]
    rotation = quat_box_minus(target[:, 3:], pose[:, 3:])
    robot.write_root_link_velocity_to_sim_index(root_velocity=torch.cat([translation, rotation], dim=1) / env.step_dt)


@pytest.fixture(scope="module")
def trajectory(make_box_scene):
    """The states of one episode, each stacked over its steps, and the log of its end."""
    cfg = resolve_presets(ExpertEnvCfg(), {"mujoco_cpu"})
    cfg.scene.num_envs, cfg.sim.device, cfg.seed = 1, "cpu", 0
    cfg.commands.guide.at_object = cfg.commands.guide.holding = 0.0
    with open_env(cfg, scenes=[make_box_scene([(BOX_SIZE, BOX_MASS, START, GOAL)])]) as env, torch.no_grad():
        env.reset()
        controller, stage_state, steps = get_controller(env), transport(env).progress, []
        base_poses = torch.cat([stage_state.root_pos[:, :2], stage_state.yaw[:, None]], dim=1)
        while True:
            fields = {name: getattr(stage_state, name) for name in ("object_pos", "uprightness", "clearance", "held")}
            steps.append(
                {name: value[0].clone() for name, value in (fields | {"phase": controller.state.phase}).items()}
            )
            base_poses = compose_poses(base_poses, env.step_dt * controller.state.velocity_command)
            drive_pelvis(env, base_poses)
            _, reward, terminated, timed_out, extras = env.step(controller.command)
            steps[-1]["reward"] = reward[0].clone()
            if terminated or timed_out:
                columns = {name: torch.stack([step[name] for step in steps]) for name in steps[0]}
                return SimpleNamespace(**columns, log=extras["log"])


@pytest.mark.slow
def test_phases_run_once_in_order(trajectory):
    sequence = [phase for phase, _ in itertools.groupby(trajectory.phase.tolist())]
    assert sequence == list(range(phases.FINISHED + 1))


@pytest.mark.slow
def test_lift_follows_the_reference_heights_and_starts_vertically(trajectory):
    before_lift = trajectory.object_pos[trajectory.phase < phases.LIFTING]
    assert (before_lift - before_lift[0]).norm(dim=1).max() < 0.04
    is_lifting = trajectory.phase == phases.LIFTING
    heights, positions = trajectory.clearance[is_lifting], trajectory.object_pos[is_lifting, :2]
    torch.testing.assert_close(heights[:28:4], torch.tensor(EXPECTED_LIFT_HEIGHTS), atol=0.06, rtol=0)
    assert (positions[heights < 0.15] - positions[0]).norm(dim=1).max() < 0.08


@pytest.mark.slow
def test_carry_holds_the_object_upright_at_the_carry_height(trajectory):
    is_carrying = trajectory.phase == phases.CARRYING
    positions, heights = trajectory.object_pos[is_carrying], trajectory.clearance[is_carrying]
    assert trajectory.held[is_carrying].all() and trajectory.uprightness[is_carrying].min() > 0.8
    assert heights.min() > 0.65 and heights.max() < 0.85
    assert (positions[-1] - positions[0]).norm() > 1.5


@pytest.mark.slow
def test_placement_satisfies_the_stage_rule(trajectory):
    expected_position = torch.tensor([*GOAL[:2], BOX_SIZE[2] / 2])
    torch.testing.assert_close(trajectory.object_pos[-1], expected_position, atol=0.19, rtol=0)
    assert not trajectory.held[-1] and trajectory.uprightness[-1] > 0.999
    assert trajectory.log["Metrics/guide/placed"] == 1.0


@pytest.mark.slow
def test_tracking_reward_is_dense_and_has_a_bonus_per_phase(trajectory):
    assert 0.5 < trajectory.reward.median() < 1.2
    assert (trajectory.reward > 1.5).sum() == phases.RISING - 1


def test_start_state_keys_cover_the_controller_state():
    assert START_STATE_KEYS.keys() == ControllerState.vars.keys()
    assert len(set(START_STATE_KEYS.values())) == len(START_STATE_KEYS)


@pytest.mark.parametrize("changes", [{"name": "other"}, {"gait_period_steps": 30}])
def test_another_robot_is_refused(changes):
    cfg = ExpertEnvCfg(robot=dataclasses.replace(HUMANOID, **changes))
    with pytest.raises(InputError, match="scripted controller is written for the unmodified humanoid28"):
        cfg.resolve()
