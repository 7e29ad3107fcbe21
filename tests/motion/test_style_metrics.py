"""Foot sliding, jerk and distance, on motions whose values are known."""

import numpy as np
import pytest

from humanoid_horizon.cli import main
from humanoid_horizon.motion.clip import Clip
from humanoid_horizon.motion.sources import load_clips
from humanoid_horizon.motion.style_metrics import measure_style
from humanoid_horizon.robot.body import HUMANOID

TIMES = np.arange(40) / 30


def make_rigid_clip(x, height=HUMANOID.rest_height):
    """Return the rest pose, translated along the trajectory ``x`` (40,) at a constant root ``height``."""
    root_pos = np.stack([x, 0 * x, 0 * x + height], axis=1)
    root_quat, joint_pos = np.tile([0, 0, 0, 1.0], (40, 1)), np.tile(HUMANOID.rest_pose, (40, 1))
    return Clip("rigid", 30, root_pos, root_quat, joint_pos, root_pos, np.zeros(40, bool))


def test_metrics_of_rigid_translation_match_analytic_values():
    stationary = [make_rigid_clip(0 * TIMES)]
    assert measure_style(stationary, stationary) == (0, 0, 0)
    constant_velocity = measure_style(
        [make_rigid_clip(0.3 * TIMES), make_rigid_clip(5 * TIMES, height=1.0)], stationary
    )
    assert constant_velocity[:2] == pytest.approx((0.3, 0), abs=1e-6)
    assert measure_style([make_rigid_clip(TIMES**3)], stationary).jerk == pytest.approx(6)
    # One of 128 features differs by 0.3 m/s, and its standard deviation in the reference is the floor of 0.03.
    assert measure_style([make_rigid_clip(0.3 * TIMES)], stationary).distance == pytest.approx(10 / 128**0.5, rel=0.02)


def test_clip_has_distance_zero_from_a_subsampled_reference_that_contains_it():
    clips = load_clips(["builtin"])
    assert sum(clip.frame_count for clip in 2 * clips) > 5000
    assert measure_style(clips[:1], 2 * clips).distance == 0


def test_small_distance_is_not_lost_to_rounding():
    distance = measure_style([make_rigid_clip(3.001 * TIMES)], [make_rigid_clip(3 * TIMES)]).distance
    assert distance == pytest.approx(0.001 / 0.03 / 128**0.5, rel=0.02)


@pytest.mark.filterwarnings("error")
def test_clip_without_floor_contact_has_no_foot_sliding():
    airborne = [make_rigid_clip(TIMES, height=2.0)]
    assert measure_style(airborne, airborne).foot_sliding == 0


@pytest.mark.slow
def test_style_command_prints_a_row_for_each_source(capsys):
    assert main(["motion", "style", "builtin", "isaaclab-walk", "--reference", "builtin"]) == 0
    builtin, walk, cross_clip = (float(line.split()[2]) for line in capsys.readouterr().out.splitlines()[1:])
    assert 0 == builtin < cross_clip < walk
