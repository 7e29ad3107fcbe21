"""PPO with AMP under rsl_rl's stock runner. The tests share one Isaac Lab environment."""

import json

import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from humanoid_horizon.tasks.mdp.commands import transport

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_env(make_env, two_box_scene):
    with make_env([two_box_scene], 16) as env:
        yield env


@pytest.fixture
def env(shared_env):
    torch.manual_seed(0)
    return shared_env


def copy_parameters(module):
    return {name: value.clone() for name, value in module.named_parameters()}


def find_changed_parameters(initial_parameters, module):
    return {name for name, value in module.named_parameters() if not torch.equal(value, initial_parameters[name])}


def test_every_parameter_is_trained_and_metrics_are_logged(env, make_runner, tmp_path, capsys):
    runner = make_runner(env, "agent.initial_checkpoint=None", log_dir=str(tmp_path))
    algorithm, discriminator = runner.alg, runner.alg.discriminator
    initial_actor, initial_critic = copy_parameters(algorithm.actor), copy_parameters(algorithm.critic)
    initial_discriminator = copy_parameters(discriminator)
    runner.learn(1)
    assert not find_changed_parameters(initial_actor, algorithm.actor)
    assert find_changed_parameters(initial_critic, algorithm.critic) == initial_critic.keys()

    runner.learn(6)
    assert find_changed_parameters(initial_actor, algorithm.actor) == initial_actor.keys()
    assert initial_actor.keys() >= {"log_std", "shape_encoder.head.weight"}
    assert find_changed_parameters(initial_discriminator, discriminator) == initial_discriminator.keys()
    assert algorithm.samples == 7 * 8 * 16
    reference_logits, policy_logits = (
        discriminator(discriminator.prepare_inputs(windows, torch.float32))
        for windows in (algorithm.reference_motions.sample(99), algorithm.replay.copy_column("windows"))
    )
    assert reference_logits.mean() > 0 > policy_logits.mean()
    output = capsys.readouterr().out
    rates = [
        f"stream_{index}/{rate}" for index in (1, 2) for rate in ("reach", "lift", "place", "fall", "gate_closure")
    ]
    for name in ("task_reward", "style_reward", "accuracy_reference", "accuracy_policy", "bound", *rates):
        assert name in output


def test_learner_disables_tf32(env, make_runner):
    torch.backends.cuda.matmul.allow_tf32 = True  # As Isaac Lab's train does.
    make_runner(env)
    assert not torch.backends.cuda.matmul.allow_tf32


def test_closed_gate_zeroes_the_style_reward(env, make_runner):
    runner = make_runner(env)
    with torch.inference_mode():
        transport(env).gate_open[:8] = False
        obs, task_reward, dones, extras = runner.env.step(runner.alg.act(runner.env.get_observations()))
        runner.alg.process_env_step(obs, task_reward, dones, extras)
    total_reward = runner.alg.storage.rewards[0, :, 0]
    assert (total_reward[:8] == 0).all() and (total_reward[8:] > task_reward[8:]).all()


def test_bound_loss_reduces_out_of_range_actions(env, make_runner):
    runner = make_runner(env, "agent.algorithm.critic_warm_up=0", "agent.algorithm.learning_rate=0.001")
    actor, obs = runner.alg.actor, runner.env.get_observations().clone()
    actor.origin[3:6] = 1.5
    initial_mean = actor(obs)[:, 3:6].mean().item()
    runner.learn(1)
    assert actor(obs)[:, 3:6].mean() < initial_mean - 0.1


@pytest.mark.parametrize(
    ("loss_name", "setting"), [("anchor", "anchor_loss_coef"), ("asymmetry", "symmetry_loss_coef")]
)
def test_regularizer_reduces_its_loss(env, make_runner, loss_name, setting, monkeypatch):
    overrides = ("critic_warm_up=0", "learning_rate=0.0002", "schedule=fixed", f"{setting}=10.0")
    runner = make_runner(env, *(f"agent.algorithm.{override}" for override in overrides))
    runner.alg.actor.mlp.head.weight.data[6:9] *= 3  # Perturb only the right shoulder.
    logs, update = [], runner.alg.update
    monkeypatch.setattr(runner.alg, "update", lambda: logs.append(update()) or logs[-1])
    runner.learn(6)
    assert logs[-1][loss_name] < 0.7 * logs[0][loss_name]


def test_exports_match_the_policy_and_contain_its_description(env, make_runner, tmp_path):
    runner = make_runner(env)
    with torch.no_grad():
        runner.export_policy_to_jit(str(tmp_path))
        runner.export_policy_to_onnx(str(tmp_path))
        obs = runner.env.get_observations().clone()
        expected_actions = runner.get_inference_policy()(obs).clamp(-1, 1)
    scripted = torch.jit.load(tmp_path / "policy.pt")
    torch.testing.assert_close(scripted(obs["policy"], obs["shape"]), expected_actions, atol=1e-5, rtol=0)
    assert json.loads(scripted.description) == env.build_description()
    inputs = {name: obs[name][:1].numpy() for name in ("policy", "shape")}
    actions, description_bytes = ReferenceEvaluator(onnx.load(tmp_path / "policy.onnx")).run(None, inputs)
    torch.testing.assert_close(torch.from_numpy(actions), expected_actions[:1], atol=1e-5, rtol=0)
    assert json.loads(description_bytes.tobytes()) == env.build_description()
