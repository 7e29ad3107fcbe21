"""The classification of stages and episodes, and the reporting of a modified stage rule."""

import pytest

from humanoid_horizon.evaluation.episode_evaluator import EpisodeEvaluator, StepSample, classify_stage_failure
from humanoid_horizon.evaluation.protocol import list_overrides
from humanoid_horizon.tasks.env_cfg import TransportEnvCfg

PLACED = StepSample(
    stage_over=True,
    is_upright=True,
    stage=0,
    done=True,
    carried_enough=True,
    reached=True,
    lifted=True,
    held=False,
    fallen=False,
    unstable=False,
    goal_distance=[0.05, 2.0],
    tolerance=0.2,
    step_limit=450,
)
TIMED_OUT = PLACED._replace(done=False)


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (PLACED, None),
        (TIMED_OUT._replace(lifted=False, reached=False, carried_enough=False), "never arrived"),
        (TIMED_OUT._replace(lifted=False, carried_enough=False), "no grasp"),
        (PLACED._replace(lifted=False, carried_enough=False), "no grasp"),
        (PLACED._replace(carried_enough=False), "dropped"),
        (TIMED_OUT._replace(goal_distance=[1.5, 2.0]), "dropped"),
        (TIMED_OUT._replace(goal_distance=[0.25, 2.0]), "misplaced"),
        (TIMED_OUT._replace(is_upright=False), "misplaced"),
        (TIMED_OUT._replace(held=True, goal_distance=[1.5, 2.0]), "out of time"),
    ],
)
def test_a_stage_failure_has_the_expected_cause(sample, cause):
    assert classify_stage_failure(sample) == cause


def evaluate_samples(scene, *samples):
    evaluator = EpisodeEvaluator(scene, 0)
    has_ended = [evaluator.update_status(sample, 100 * (k + 1)) for k, sample in enumerate(samples)]
    assert has_ended == [False] * (len(samples) - 1) + [True]
    episode = evaluator.build_result()
    return episode.success, episode.cause, episode.failure_step, [stage.success for stage in episode.stages]


SECOND_PLACED = PLACED._replace(stage=1, goal_distance=[0.05, 0.1])
SECOND_RUNNING = SECOND_PLACED._replace(stage_over=False, done=False)


def test_all_stages_must_succeed(two_box_scene):
    assert evaluate_samples(two_box_scene, PLACED, SECOND_PLACED) == (True, None, None, [True, True])
    assert evaluate_samples(two_box_scene, TIMED_OUT._replace(held=True), SECOND_PLACED) == (
        False,
        "out of time",
        100,
        [False, True],
    )


def test_a_disturbed_object_fails_the_episode_even_if_it_returns_to_its_goal(two_box_scene):
    disturbed = SECOND_RUNNING._replace(goal_distance=[0.21, 1.0])
    assert evaluate_samples(two_box_scene, PLACED, disturbed, SECOND_PLACED) == (False, "disturbed", 200, [True, True])


@pytest.mark.parametrize(("field", "cause"), [("fallen", "fell"), ("unstable", "unstable")])
def test_a_fall_or_divergence_ends_the_episode(two_box_scene, field, cause):
    assert evaluate_samples(two_box_scene, PLACED._replace(**{field: True})) == (False, cause, 100, [False, False])
    assert evaluate_samples(two_box_scene, PLACED, SECOND_RUNNING._replace(**{field: True})) == (
        False,
        cause,
        200,
        [True, False],
    )


def test_misplacement_is_measured_from_the_configured_tolerance():
    assert classify_stage_failure(TIMED_OUT._replace(goal_distance=[0.9, 2.0], tolerance=0.8)) == "misplaced"


def test_stages_report_their_step_limit_and_first_disturbance(two_box_scene):
    evaluator, disturbed = EpisodeEvaluator(two_box_scene, 0), SECOND_RUNNING._replace(goal_distance=[0.21, 1.0])
    for step, sample in enumerate([PLACED, disturbed, disturbed, SECOND_PLACED._replace(step_limit=600)], 1):
        evaluator.update_status(sample, step)
    assert [(stage.step_limit, stage.disturbed_step) for stage in evaluator.build_result().stages] == [
        (450, 2),
        (600, None),
    ]


def test_a_modified_stage_rule_is_listed_as_an_override():
    cfg, key = TransportEnvCfg(), "env.commands.transport.stage_rule"
    assert list_overrides(cfg, ["env.room=0"]) == ["env.room=0"]
    cfg.commands.transport.stage_rule.settle_steps = 5
    cfg.commands.transport.stage_rule.max_tilt_deg = 30
    assert list_overrides(cfg, [f"{key}.max_tilt_deg=30"]) == [f"{key}.max_tilt_deg=30", f"{key}.settle_steps=5"]
