"""The interface between an environment and its policy: its description and its left-right symmetry."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import torch

from humanoid_horizon.robot.mirror import concatenate_mirrors, get_term_mirror
from humanoid_horizon.robot.symmetry import compute_joint_mirror
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.env import TransportEnv


def build_description(env: TransportEnv) -> dict[str, Any]:
    """Return the robot, its drives, the action mapping and the width of each observation term, as JSON values."""
    robot, manager = env.cfg.robot, env.observation_manager
    observations = {
        group: [
            [name, int(math.prod(shape))] for name, shape in zip(names, manager.group_obs_term_dim[group], strict=True)
        ]
        for group, names in manager.active_terms.items()
    }
    return env.cfg.build_description() | {
        "robot": robot.name,
        "physics": env.physics_preset,
        "control_hz": CONTROL_HZ,
        "gait_period_steps": env.gait_period_steps,
        "joint_names": list(robot.joint_names),
        "stiffness": [float(joint.stiffness) for joint in robot.hinge_joints],
        "damping": [float(joint.damping) for joint in robot.hinge_joints],
        "torque_limit": [float(joint.torque_limit) for joint in robot.hinge_joints],
        "action_offset": robot.action_offset.tolist(),
        "action_scale": robot.action_scale.tolist(),
        "observations": observations,
    }


def compute_mirror_matrices(env: TransportEnv, group: str) -> tuple[torch.Tensor, torch.Tensor] | None:
    """Return the mirror matrices of the observation ``group`` and of the action, or None if a term declares none."""
    group_cfg, term_mirrors = getattr(env.cfg.observations, group), []
    for name in env.observation_manager.active_terms[group]:
        if (matrix := get_term_mirror(getattr(group_cfg, name).func, env.cfg.robot)) is None:
            return None
        term_mirrors.append(matrix)
    observation_mirror, action_mirror = concatenate_mirrors(*term_mirrors), compute_joint_mirror(env.cfg.robot)
    return torch.tensor(observation_mirror).float(), torch.tensor(action_mirror).float()
