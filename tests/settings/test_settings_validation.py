"""Invalid and ineffective settings are refused on every route, with a message that names the key."""

import dataclasses
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from isaaclab.managers import RewardTermCfg
from isaaclab.utils import configclass
from isaaclab_rl.entrypoints import run_play_cli, run_train_cli
from isaaclab_tasks.utils import parse_env_cfg

from humanoid_horizon import weights
from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.tasks import register
from humanoid_horizon.tasks.env_cfg import RewardsCfg, TransportEnvCfg
from humanoid_horizon.tasks.launch import load_task_config, open_env

TASK = "HH-Transport-2Obj"
TRAIN_ARGUMENTS = ["--task", TASK, "--num_envs", "8", "--max_iterations", "1", "env.scenes=boxes-validation"]

INVALID_ARGUMENTS = {
    "agent.algorithm.amp.style_wieght=0": "unknown setting; did you mean agent.algorithm.amp.style_weight?",
    "env.rewards.lift.wieght=9": "env.rewards.lift.wieght: unknown setting; did you mean env.rewards.lift.weight?",
    "agent.max_iteration=1": "agent.max_iteration: unknown setting; did you mean agent.max_iterations?",
    "env.curriculum.hard_room=None": "did you mean env.curriculum.hard_rooms?",
    "env.reward.lift.weight=9": "env.reward: unknown setting; did you mean env.rewards?",
    "env.curriculum.hard_rooms.params.flor=1": "did you mean env.curriculum.hard_rooms.params.floor?",
    "env.rewards.lift.params.scale=2": "env.rewards.lift.params.scale: unknown setting",
    "env.sim.physics.solver_cfg.iteration=3": "did you mean env.sim.physics.solver_cfg.iterations?",
    "env.scenes.name=x": "env.scenes is not a group of settings",
    "reward_gating=False": "'reward_gating=False' is neither an option nor an override",
    "env.reward_gating=off": "env.reward_gating='off': expected True or False",
    "env.dynamic_starting=no": "env.dynamic_starting='no': expected True or False",
    "env.gate_every_object=1": "env.gate_every_object=1: expected True or False",
    "env.goal_tolerance=-1": "env.goal_tolerance=-1: expected a value > 0",
    "env.goal_tolerance=nan": "env.goal_tolerance='nan': expected a number",
    "env.goal_tolerance=0,4": "env.goal_tolerance=(0, 4): expected a number",
    "env.rewards.lift.weight=1e999": "env.rewards.lift.weight=inf: expected a finite number",
    "env.rewards.lift=9": "env.rewards.lift is a group of settings",
    "env.rewards.lift.func=missing:name": "env.rewards.lift.func='missing:name': cannot import it",
    "env.events.start=None": "env.events.start=None",
    "env.events.start.params.epoch_steps=0": "epoch_steps=0: expected a value >= 1",
    "env.sim.physics.solver_cfg.cone=round": "cone='round': expected one of elliptic, pyramidal",
    "env.scene.robot.init_state.pos=(0,0,1)": "each episode starts at its scene's start pose",
    "env.only_stage=2": "env.only_stage=2: expected 0 to 1",
    "env.scene=x": "env.scene='x': env.scene is a group of settings; use env.scenes",
    "env.clips=missing": "env.clips: missing",
    "agent.algorithm.gamma=1": "agent.algorithm.gamma=1: expected a value >= 0 and < 1",
    "agent.algorithm.schedule=adaptiv": "expected one of adaptive, fixed",
    "agent.algorithm.num_mini_batches=999": "agent.algorithm.num_mini_batches=999 needs at least 999",
    "agent.actor_network.hidden_dims=[64,0]": "hidden_dims=[64, 0]: expected a value >= 1",
    "agent.actor_network.init_std=[0.1]": "init_std has 1 values; expected 28",
    "agent.device=gpu": "agent.device=gpu: expected cpu, cuda or cuda:N",
    "env.observations.motion=None": "agent.algorithm.amp.motion_group='motion': env.observations has no such group",
    "--num_envs 0": "--num_envs 0 (env.scene.num_envs): expected a value >= 1",
    "--num_envs 1": "--num_envs 1 (env.scene.num_envs): parallel training of 2 stages needs at least 2",
    "--max_iterations 0": "--max_iterations 0",
    "env.scene.num_envs=4": "--num_envs 8 sets the same value",
    "physics=mujoco": "Unknown preset(s): mujoco",
    "agent.resume=True agent.load_run=RUN": "agent.resume=True is not supported: use --checkpoint",
    "agent.empirical_normalization=False": "agent.empirical_normalization=False is not supported",
    "env.commands.transport.parallel=False": "use env.parallel_training",
    "env.commands.transport.goal_tolerance=0.4": "use env.goal_tolerance",
    "env.events.start.params.enabled=False": "use env.dynamic_starting",
    "env.rewards.gate=None": "use env.reward_gating",
    "env.seed=3": "use --seed",
    "env.robot.name=other": "set `robot` in a subclass of TransportEnvCfg",
    "env.camera_period=2": "this task has no camera",
}


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["test"])


def assert_refused(argv, expected, capsys):
    assert main(argv) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and expected in line
    assert not Path("logs").exists()


@pytest.mark.parametrize("arguments", INVALID_ARGUMENTS)
def test_train_refuses_an_invalid_setting_in_one_line(arguments, capsys):
    assert_refused(["train", *TRAIN_ARGUMENTS, *arguments.split()], INVALID_ARGUMENTS[arguments], capsys)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("env.scene.camera.width=32", "use env.resolution"),
        ("env.blank_image=yes", "env.blank_image='yes': expected True or False"),
        ("agent.student_network.archtecture=8", "did you mean agent.student_network.architecture?"),
        ("agent.algorithm.annealing_updates=None", "annealing_updates=None: expected an integer"),
    ],
)
def test_a_student_task_is_validated(override, expected):
    with pytest.raises(InputError) as raised:
        load_task_config(f"{TASK}-RGB", [override])
    assert expected in str(raised.value)


@pytest.mark.parametrize(
    "override",
    [
        "agent.algorithm.amp.style_wieght=0",
        "agent.algorithm.gamma=1",
        "env.rewards.lift.wieght=9",
        "env.reward_gating=off",
        "env.scene=x",
        "env.seed=3",
        "env.clips=missing",
    ],
)
def test_stock_train_refuses_an_invalid_setting(override):
    with pytest.raises(InputError) as raised:
        run_train_cli([*TRAIN_ARGUMENTS, override])
    assert INVALID_ARGUMENTS[override] in str(raised.value)


def test_stock_play_refuses_an_unknown_key():
    with pytest.raises(InputError, match="agent.sed: unknown setting"):
        # The missing scenes end the run if the key is accepted.
        run_play_cli(["--task", TASK, "--checkpoint", str(weights.TEACHER), "agent.sed=1", "env.scenes=missing"])


def test_play_refuses_a_training_setting(capsys):
    argv = ["play", "--task", TASK, "agent.algorithm.gamma=0.9", "env.scenes=missing"]
    assert_refused(argv, "agent.algorithm.gamma=0.9 is not supported: only train uses it", capsys)


@pytest.mark.parametrize(
    "override", ["env.rewards.lift.wieght=9", "env.commands.transport.parallel=False", "env.goal_tolerance=-1"]
)
def test_gym_make_and_validate_refuse_an_invalid_setting(override):
    cfg = parse_env_cfg(TASK, num_envs=2, overrides=[override, "env.scenes=missing"])
    for call in (cfg.validate, lambda: gym.make(TASK, cfg=cfg)):
        with pytest.raises(InputError) as raised:
            call()
        assert INVALID_ARGUMENTS[override] in str(raised.value)


def speed_penalty(env, speed: float, scale=1):
    raise NotImplementedError


@configclass
class CustomRewardsCfg(RewardsCfg):
    speed_penalty = RewardTermCfg(func=speed_penalty, weight=-1.0, params={"speed": 0.6})


@configclass
class CustomEnvCfg(TransportEnvCfg):
    goal_tolerance: float = 0.3
    label: str | None = None
    speed_limit = 0.5
    rewards: object = CustomRewardsCfg()

    def __post_init__(self):
        self.undeclared = "set by the subclass"


@pytest.fixture
def custom_task():
    register("Custom-1Obj", CustomEnvCfg)
    yield "Custom-1Obj"
    del gym.registry["Custom-1Obj"]


class RecordingEnv:
    """Replaces a subclass of ``TransportEnv``, and records its arguments."""

    def __init__(self, cfg, **kwargs):
        self.cfg, self.kwargs = cfg, kwargs

    def close(self):
        pass


def test_open_env_creates_the_registered_environment_class(monkeypatch):
    spec = dataclasses.replace(gym.spec(TASK), id="Subclass-2Obj", entry_point=RecordingEnv)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    cfg, _ = load_task_config(spec.id, ["physics=mujoco_cpu"])
    with open_env(cfg, scenes=[]) as env:
        assert type(env) is RecordingEnv and env.cfg is cfg and env.kwargs == {"scenes": []}


def test_a_task_of_another_project_is_refused():
    with pytest.raises(InputError, match="there is no task 'Isaac-Cartpole'"):
        load_task_config("Isaac-Cartpole")


def test_a_subclass_accepts_its_own_settings(custom_task):
    prefix = "env.rewards.speed_penalty.params"
    cfg, _ = load_task_config(
        custom_task, ["env.speed_limit=2", "env.label=2024", f"{prefix}.speed=1", f"{prefix}.scale=0.5"]
    )
    cfg.rewards.added_later = RewardTermCfg(func=speed_penalty, weight=1.0, params={"speed": 2.0})
    cfg.validate()
    assert (cfg.speed_limit, cfg.label, cfg.rewards.speed_penalty.params) == (2, "2024", {"speed": 1, "scale": 0.5})


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("env.speed_limt=2", "did you mean env.speed_limit?"),
        ("env.speed_limit=fast", "env.speed_limit='fast': expected a number"),
        ("env.goal_tolerance=0", "env.goal_tolerance=0: expected a value > 0"),
        ("env.rewards.speed_penalty.params.sped=1", "did you mean env.rewards.speed_penalty.params.speed?"),
        ("env.rewards.speed_penalty.params.speed=True", "speed=True: expected a number"),
    ],
)
def test_a_subclass_refuses_invalid_values_of_its_own_settings(custom_task, override, expected):
    with pytest.raises(InputError) as raised:
        load_task_config(custom_task, [override])
    assert expected in str(raised.value)


@pytest.mark.parametrize("task", [TASK, f"{TASK}-RGB", f"{TASK}-Depth"])
@pytest.mark.parametrize("preset", ["mujoco_cpu", "newton_mjwarp", "physx"])
def test_valid_overrides_are_accepted(task, preset):
    overrides = (
        "presets=paper_reward env.rewards.lift.weight=9 env.rewards.hands=None env.curriculum.hard_rooms=None "
        "env.terminations.toppled=None env.goal_tolerance=1 env.room=3 env.only_stage=1 env.clips=['builtin'] "
        "env.events.start.params.epoch_steps=8 env.sim.gravity=[0,0,-9] agent.initial_checkpoint=None "
        "env.observations.policy.body_state.clip=(-4,4) agent.algorithm.annealing_updates=5 agent.device=cpu"
    )
    cfg, agent_cfg = load_task_config(task, [f"physics={preset}", *overrides.split()])
    assert (cfg.rewards.lift.weight, cfg.rewards.hands, agent_cfg.algorithm.annealing_updates) == (9, None, 5)


def test_play_uses_overridden_validation_scenes():
    assert load_task_config(TASK, ["env.validation_scenes=unseen"], playing=True)[0].scenes == "unseen"
    assert (
        load_task_config(TASK, ["env.scenes=train", "env.validation_scenes=unseen"], playing=True)[0].scenes == "train"
    )
