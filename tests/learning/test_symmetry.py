"""The declared mirror of each observation, checked against a simulation of the mirrored scene."""

import pytest
import torch
from isaaclab_tasks.utils.hydra import resolve_presets
from tensordict import TensorDict

from humanoid_horizon.learning.symmetry import Symmetry
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.rooms.sources import load_scenes
from humanoid_horizon.tasks.launch import open_env
from humanoid_horizon.warm_start.env_cfg import ExpertEnvCfg


def mirror_scene(scene):
    fields = scene.model_dump(exclude_none=True)
    for pose in (
        fields["start"],
        *fields["furniture"],
        *(item[end] for item in fields["objects"] for end in ("start", "goal")),
    ):
        x, y, *z = pose["position"]
        pose["position"], pose["yaw"] = (x, -y, *z), -pose["yaw"]
    return Scene.model_validate(fields)


@pytest.mark.slow
def test_mirrored_scene_gives_mirrored_observations(pretrained_policy):
    cfg = resolve_presets(ExpertEnvCfg(), {"mujoco_cpu"})
    cfg.num_objects, cfg.scene.num_envs, cfg.seed, cfg.only_stage = 2, 16, 0, 1
    cfg.commands.guide.at_object = cfg.commands.guide.holding = 0.0
    scenes = [version for scene in load_scenes("boxes-validation", 2)[:8] for version in (scene, mirror_scene(scene))]
    with open_env(cfg, scenes=scenes) as env, torch.no_grad():
        command, is_asymmetric = env.command_manager.get_term("transport"), {}
        command.manual_room_assignment, command.room[:] = True, torch.arange(16)
        command.jitter[:] = torch.tensor([[0.5, 0.5, 0.5, -1.0], [0.5, -0.5, -0.5, 0.0]]).repeat(8, 1)
        for at_object in (0.0, 1.0):
            cfg.commands.guide.at_object = env.command_manager.get_term("guide").cfg.at_object = at_object
            obs, _ = env.reset()
            for _ in range(12):
                action = obs["guide_action"] + 0.01 * torch.randn(16, 28)
                action[1::2] = action[::2] @ env.get_mirror_matrices("policy")[1].T
                obs = env.step(action)[0]
                for group in ("policy", "guide_state"):
                    # The median, since the planner may break a tie differently in one room.
                    originals, mirror_images = obs[group][::2], obs[group][1::2]
                    error = (originals @ env.get_mirror_matrices(group)[0].T - mirror_images).abs().median(0).values
                    assert error.max() < 0.02
                    differs = (originals - mirror_images).abs().amax(0) > 0.02
                    is_asymmetric[group] = is_asymmetric.get(group, False) | differs
        assert all(columns.float().mean() > 0.4 for columns in is_asymmetric.values())

        symmetry = Symmetry(pretrained_policy, *env.get_mirror_matrices("policy"))
        state = pretrained_policy.normalizer.inverse(torch.randn(4, 377).clamp(-1, 1))
        prepared = pretrained_policy.prepare_inputs({"policy": state, "shape": obs["shape"][:4]}, torch.float32)
        mirrored = symmetry.mirror_inputs(TensorDict(prepared, [4]))["state"]
        torch.testing.assert_close(
            mirrored, pretrained_policy.normalizer(symmetry.mirror_state(state)), atol=1e-4, rtol=0
        )
