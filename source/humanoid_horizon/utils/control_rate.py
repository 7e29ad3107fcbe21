"""The control rate, which the tasks, the reference motions and the evaluation protocol share."""

CONTROL_HZ = 30
"""Policy actions per second, for every robot."""
