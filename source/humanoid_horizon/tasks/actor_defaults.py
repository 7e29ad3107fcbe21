"""The per-joint settings of the actor that are derived from the robot."""

from typing import Any, Final

import numpy as np

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.spec import RobotSpec

FROM_ROBOT: Final = "auto"
"""The value of a per-joint actor setting that :func:`resolve_actor_cfg` replaces."""

_RADIANS_PER_OUTPUT = 0.3
"""The change of a PD target for one unit of the actor's output."""
_INITIAL_STD_FRACTION = 0.18
"""The initial standard deviation of a PD target, as a fraction of the hinge's ``exploration_scale``."""


def resolve_actor_cfg(actor_cfg: dict[str, Any], robot: RobotSpec) -> dict[str, Any]:
    """Return ``actor_cfg``, the dictionary of ``agent.actor_network``, with the values for ``robot`` filled in.

    Raises:
        InputError: If an explicit list does not have one value for each joint of ``robot``.
    """
    defaults = {
        "action_unit": _RADIANS_PER_OUTPUT / robot.action_scale,
        "action_origin": (np.array(robot.rest_pose) - robot.action_offset) / robot.action_scale,
        "init_std": _INITIAL_STD_FRACTION * robot.exploration_scale / _RADIANS_PER_OUTPUT,
    }
    resolved = dict(actor_cfg)
    for name, default in defaults.items():
        values = actor_cfg.get(name)
        if values == FROM_ROBOT:
            resolved[name] = default.tolist()
        elif values and len(values) != robot.joint_count:
            raise InputError(
                f"agent.actor_network.{name} has {len(values)} values; expected {robot.joint_count}, one for each joint"
            )
    return resolved
