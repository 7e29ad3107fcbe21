"""A stage's limits on time, distance and path size. The task, the planner and the checker share them."""

import math

GOAL_TOLERANCE = 0.2
"""Metres. The protocol's value and the default of ``env.goal_tolerance``. MDP terms read ``progress.tolerance``."""
BASE_STAGE_STEPS = 450
"""The step limit of every stage of the benchmark."""
MAX_STAGE_STEPS = 900
BASE_PATH_LENGTH = 9.0
"""Metres. The longest planned path whose stage has ``BASE_STAGE_STEPS`` steps."""
STEPS_PER_EXTRA_METRE = 40
MAX_PATH_LENGTH = BASE_PATH_LENGTH + (MAX_STAGE_STEPS - BASE_STAGE_STEPS) / STEPS_PER_EXTRA_METRE
"""Metres. A longer path gets no further steps."""
WAYPOINT_COUNT = 32
"""The number of points in a planned path."""


def compute_step_limit(path_length: float) -> int:
    """Return the step limit of a stage whose planned approach and carry total ``path_length`` metres."""
    extra_steps = math.ceil(STEPS_PER_EXTRA_METRE * max(path_length - BASE_PATH_LENGTH, 0.0))
    return min(BASE_STAGE_STEPS + extra_steps, MAX_STAGE_STEPS)
