"""Registration of the transport tasks. It holds strings only, so listing tasks starts no simulator."""

import gymnasium as gym

from humanoid_horizon.physics.version import require_isaaclab

require_isaaclab()

TASKS = {f"HH-Transport-{count}Obj": count for count in (1, 2, 3, 5, 10)}
"""The number of objects of each task."""


def register(
    task: str,
    env_cfg: str,
    agent_cfg: str = f"{__name__}.agent_cfg:TransportAgentCfg",
    env: str = f"{__name__}.env:TransportEnv",
) -> None:
    """Register ``task``, given the ``module:Class`` names of its configurations and of a ``TransportEnv`` class."""
    gym.register(
        id=task,
        entry_point=env,
        disable_env_checker=True,
        kwargs={"env_cfg_entry_point": env_cfg, "rsl_rl_cfg_entry_point": agent_cfg, "default_agent": "rsl_rl"},
    )


for _task, _object_count in TASKS.items():
    register(_task, f"{__name__}.env_cfg:Transport{_object_count}ObjEnvCfg")
    for _suffix, _camera in (("RGB", "Rgb"), ("Depth", "Depth")):
        _variant = "" if _object_count == 2 else f"{_object_count}Obj"
        register(
            f"{_task}-{_suffix}",
            f"humanoid_horizon.student.env_cfg:{_camera}{_variant}EnvCfg",
            "humanoid_horizon.student.agent_cfg:StudentAgentCfg",
        )
