"""Procedural generation of rooms and their task sequences.

A room is a function of its seed string and of the order in which the generator draws random numbers.
"""

from humanoid_horizon.robot.body import HUMANOID

BENCHMARK_WORKSPACE = HUMANOID.workspace
"""The generator always plans for the paper's humanoid, so that a room does not depend on the configured robot."""
