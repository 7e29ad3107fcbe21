"""The style reward, the critic's normalization and the actor's robot-dependent settings."""

import pytest
import torch
from isaaclab.utils import to_dict

from humanoid_horizon import weights
from humanoid_horizon.errors import InputError
from humanoid_horizon.learning.amp import compute_style_reward
from humanoid_horizon.learning.checkpoint import check_compatibility, read_checkpoint
from humanoid_horizon.learning.networks import Critic
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.tasks.actor_defaults import resolve_actor_cfg
from humanoid_horizon.tasks.agent_cfg import ActorCfg


def test_style_reward_is_capped_by_the_task_reward():
    logits, task_reward = torch.tensor([0.0, 9.0, 9.0, 9.0, -9.0]), torch.tensor([1.0, 0.1, 0.9, 8.0, 1.0])
    expected = [0.6931, 0.4, 0.9, 4.6052, 0.0001]
    assert compute_style_reward(logits, task_reward, 0.4).tolist() == pytest.approx(expected, abs=1e-4)


def test_updating_the_critics_normalization_preserves_its_values():
    critic, latent = Critic(4, [8]), torch.randn(5, 4)
    expected = critic.compute_value({}, latent)
    critic.update_normalization(torch.tensor(300.0), torch.tensor(80.0))
    assert critic.shift > 10 and critic.scale > 5
    torch.testing.assert_close(critic.compute_value({}, latent), expected, atol=1e-4, rtol=0)


def test_default_actor_settings_equal_those_of_the_pretrained_teacher():
    assert resolve_actor_cfg(to_dict(ActorCfg()), HUMANOID) == read_checkpoint(weights.TEACHER)["actor_cfg"]


def test_checkpoint_without_a_robot_name_is_accepted_only_for_humanoid28():
    saved = read_checkpoint(weights.TEACHER)
    saved["description"].pop("robot", None)
    check_compatibility(saved, saved["description"] | {"robot": HUMANOID.name}, "teacher")
    with pytest.raises(InputError, match="trained on humanoid28, and this task has other"):
        check_compatibility(saved, saved["description"] | {"robot": "other"}, "teacher")
