"""The camera of the student tasks."""

import dataclasses

import pytest
import torch

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.student.env_cfg import RgbEnvCfg
from humanoid_horizon.tasks.launch import load_task_config
from humanoid_horizon.tasks.mdp.commands import transport


def assign_rooms(env, room_indices):
    command = transport(env)
    command.manual_room_assignment, command.room[:], command.jitter[:] = True, torch.tensor(room_indices), 0.0
    return command


@pytest.mark.slow
@pytest.mark.huggingface
@pytest.mark.parametrize(("camera", "channel_count"), [("RGB", 3), ("Depth", 1)])
def test_first_image_after_a_reset_shows_the_new_room(open_student_task, validation_scenes, camera, channel_count):
    overrides = ("env.parallel_training=False", "env.resolution=32")
    with open_student_task(camera, validation_scenes, *overrides) as (env, _), torch.no_grad():
        command = assign_rooms(env, [0, 1, 2])
        first_images = env.reset()[0]["image"].clone()
        assert first_images.shape == (3, channel_count, 32, 32) and first_images.abs().max() <= 1
        assert (first_images[0] - first_images[1]).abs().mean() > 0.05
        rest_action = env.action_manager.get_term("targets").raw_actions.clone()
        assert [env.step(rest_action)[0]["body"][0, -1].item() for _ in range(7)] == [0, 0, 0, 0, 0, 1, 0]

        previous_images, command.room[0] = env.obs_buf["image"].clone(), 1
        images = env.reset(torch.tensor([0]))[0]["image"]
        torch.testing.assert_close(images, torch.cat([first_images[1:2], previous_images[1:]]), atol=0.01, rtol=0)

        # A time-out is delayed until the next camera step.
        command.room[0], command.progress.stage[0], command.progress.stage_steps[0] = 2, 1, 450
        assert [env.step(rest_action)[3][0].item() for _ in range(5)] == [False] * 4 + [True]
        torch.testing.assert_close(env.obs_buf["image"][0], first_images[2], atol=0.01, rtol=0)


@pytest.mark.slow
@pytest.mark.huggingface
@pytest.mark.parametrize(("camera", "tolerance"), [("RGB", 1), ("Depth", 1e-3)])
def test_fast_renderer_matches_the_warp_renderer(
    open_student_task, validation_scenes, pretrained_policy, camera, tolerance
):
    with open_student_task(camera, validation_scenes, "env.resolution=64") as (env, _), torch.no_grad():
        from isaaclab_newton.renderers.newton_warp_renderer import NewtonWarpRenderer

        sensor = env.scene["camera"]
        renderer, (obs, _) = sensor._renderer, env.reset()
        assert type(renderer) is not NewtonWarpRenderer and renderer._camera_shapes is not None
        for _ in range(4):  # Until the carry, with the arms and the payload in view.
            for _ in range(36):
                obs = env.step(pretrained_policy(obs))[0]
            pixels = sensor.data.output[camera.lower()].torch
            fast_pixels = pixels.clone().float()
            NewtonWarpRenderer._launch_render(renderer, sensor._render_data)
            assert ((fast_pixels - pixels).abs() > tolerance).float().mean() < 0.002


@pytest.mark.parametrize("camera", ["RGB", "Depth"])
@pytest.mark.parametrize("object_count", [1, 2, 3, 5, 10])
def test_student_task_exists_for_every_object_count(camera, object_count):
    cfg, _ = load_task_config(f"HH-Transport-{object_count}Obj-{camera}")
    assert (cfg.num_objects, cfg.depth) == (object_count, camera == "Depth")
    assert cfg.validation_scenes == ("validation" if cfg.depth else "train")


def test_another_robot_is_refused():
    with pytest.raises(InputError, match="student tasks do not support env.robot=other"):
        RgbEnvCfg(robot=dataclasses.replace(HUMANOID, name="other")).resolve()
