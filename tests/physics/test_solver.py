"""The threaded solver, through Isaac Lab's ordinary interfaces."""

import mujoco
import numpy as np
import pytest
import torch
from isaaclab.sensors import CameraCfg, ContactSensorCfg
from isaaclab.sim import PinholeCameraCfg
from isaaclab_newton.renderers import NewtonWarpRendererCfg

from humanoid_horizon.physics.manager import get_solver
from humanoid_horizon.physics.stepping import SLEEP_STEPS
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.mdp import events

pytestmark = pytest.mark.slow


def test_culling_and_sleeping_match_plain_mujoco(make_env, pretrained_policy):
    """Steps of the pretrained policy in furnished rooms equal those of plain MuJoCo on each world's full model."""
    convergence_overrides = [
        f"env.sim.physics.solver_cfg.{s}" for s in ("iterations=100", "ls_iterations=50", "tolerance=1e-10")
    ]
    with make_env(load_scenes("validation", 3)[:6], 6, *convergence_overrides) as env:
        solver, obs, max_error, has_slept = get_solver(), env.obs_buf, 0.0, False
        for step in range(260):
            if is_compared := step % 10 == 0:
                solver._update_mjc_data(solver.mjw_data, solver.model, env.sim.physics_manager.get_state_0())
                before = solver.mjw_data.qpos.numpy().copy(), solver.mjw_data.qvel.numpy().copy()
                models = [solver.build_world_model(world) for world in range(6)]
            obs = env.step(pretrained_policy(obs))[0]
            has_slept |= bool(solver._rest_steps.max() >= SLEEP_STEPS)
            for world, model in enumerate(models if is_compared else ()):
                data = mujoco.MjData(model)
                data.qpos, data.qvel, data.ctrl = (
                    before[0][world],
                    before[1][world],
                    solver.mjw_data.ctrl.numpy()[world],
                )
                model.opt.timestep = 1 / 60
                mujoco.mj_step(model, data, 2)
                max_error = max(max_error, np.abs(data.qpos - solver.mjw_data.qpos.numpy()[world]).max())
        assert has_slept
        assert max_error < 1e-4


def test_result_is_independent_of_the_thread_count(make_env):
    results = []
    for thread_count in (1, 3):
        with make_env(
            load_scenes("validation", 2)[:8], 100, f"env.sim.physics.solver_cfg.num_threads={thread_count}"
        ) as env:
            assert get_solver().num_threads == thread_count
            for action in torch.randn(30, 100, 28, generator=torch.Generator().manual_seed(1)):
                obs = env.step(0.3 * action)[0]
            results.append(obs["policy"].clone())
    assert torch.equal(*results)


def test_contact_sensors_report_the_weight_of_a_sleeping_object(make_env, two_box_scene, repeat_last_action):
    def add_sensor(cfg):
        cfg.scene.object_contacts = ContactSensorCfg(prim_path="{ENV_REGEX_NS}/Room/Object_[^/]*")

    with make_env([two_box_scene], 2, "env.parallel_training=False", modify_cfg=add_sensor) as env:
        repeat_last_action(env, 20)
        assert (get_solver()._rest_steps[:, -2:] >= SLEEP_STEPS).all()
        object_masses = env.scene["object_contacts"].data.net_normal_forces_w.torch[..., 2] / 9.81
        torch.testing.assert_close(object_masses, torch.tensor([[5.0, 4.0]] * 2), rtol=0.01, atol=0)
        robot_masses = env.scene["contacts"].data.net_normal_forces_w.torch[..., 2].sum(1) / 9.81
        assert robot_masses.tolist() == pytest.approx([HUMANOID.mass] * 2, rel=0.05)


def test_sleeping_object_wakes_on_impact(make_env, two_box_scene, repeat_last_action):
    with make_env([two_box_scene], 1, "env.parallel_training=False") as env:
        repeat_last_action(env, 15)
        objects = env.scene["objects"]
        pose, velocity = torch.tensor([[[2.7, 0.0, 0.4, 0.0, 0.0, 0.0, 1.0]]]), torch.tensor([[[-5.0, 0, 0, 0, 0, 0]]])
        objects.write_body_link_pose_to_sim_index(body_poses=pose, body_ids=[1])
        objects.write_body_com_velocity_to_sim_index(body_velocities=velocity, body_ids=[1])
        repeat_last_action(env, 4)
        assert get_solver()._rest_steps[0, -2] >= SLEEP_STEPS
        repeat_last_action(env, 8)
        assert objects.data.body_link_pose_w.torch[0, 0, 0] < 1.4


def test_each_world_has_its_own_friction(make_env, two_box_scene, repeat_last_action):
    import warp as wp
    from newton import ModelFlags

    with make_env([two_box_scene], 2, "env.parallel_training=False") as env:
        manager = env.sim.physics_manager
        model = manager.get_model()
        wp.to_torch(model.shape_material_mu)[wp.to_torch(model.shape_world) < 1] = 0.1  # The floor and world 0.
        manager.add_model_change(ModelFlags.SHAPE_PROPERTIES)
        state = events.capture_state(env, torch.arange(2))
        state["objects"][:, 0, 8] = -1.0
        events.restore_state(env, torch.arange(2), state)
        repeat_last_action(env, 15)
        sliding_distances = -env.scene["objects"].data.body_link_pose_w.torch[:, 0, 1]
        assert sliding_distances[0].item() == pytest.approx(0.5 - 0.1 * 9.81 * 0.5**2 / 2, abs=0.03)
        assert sliding_distances[1] < 0.12


def test_camera_renders_the_new_room_after_a_reset(make_env, make_box_scene):
    box = ([0.3, 0.3, 0.3], 4.0, [-1.5, 0, 0], [-1.5, 2, 0])
    rooms = [make_box_scene([box], [([0.4, 2.0, 2.0], [x, 0, 0])]) for x in (2.0, 3.0)]

    def add_camera(cfg):
        cfg.scene.camera = CameraCfg(
            prim_path="{ENV_REGEX_NS}/Camera",
            offset=CameraCfg.OffsetCfg(pos=(1.0, 0.0, 1.0), rot=(0.0, 0.0, 0.0, 1.0), convention="world"),
            spawn=PinholeCameraCfg(),
            data_types=["depth"],
            width=8,
            height=8,
            renderer_cfg=NewtonWarpRendererCfg(),
        )

    with make_env(rooms, 2, modify_cfg=add_camera) as env:
        command = env.command_manager.get_term("transport")
        command.manual_room_assignment = True
        for order, depths in (([0, 1], [0.8, 1.8]), ([1, 0], [1.8, 0.8])):
            command.room[:] = torch.tensor(order)
            env.reset()
            assert env.scene["camera"].data.output["depth"].torch[:, 4, 4, 0].tolist() == pytest.approx(
                depths, abs=0.02
            )
