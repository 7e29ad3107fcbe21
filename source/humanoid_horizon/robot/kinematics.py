"""Forward kinematics of a robot, computed by MuJoCo on a model without dynamics."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np

from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec

_XYZW_TO_WXYZ, _WXYZ_TO_XYZW = [3, 0, 1, 2], [1, 2, 3, 0]
_ARENA_BYTES = 2**16
"""The model has no contacts or constraints, so MuJoCo's default arena would be wasted."""


class Kinematics(NamedTuple):
    """The world-frame kinematics of T poses of a robot with L links and J hinges."""

    link_pos: np.ndarray
    """(T, L, 3)."""
    link_quat: np.ndarray
    """(T, L, 4), xyzw."""
    hinge_axes: np.ndarray
    """(T, J, 3). A hinge passes through the origin of its link, so the column of a point's Jacobian for a hinge that
    moves it is ``cross(axis, point - origin)``."""


def compute_kinematics(
    root_pos: np.ndarray, root_quat: np.ndarray, joint_pos: np.ndarray, robot: RobotSpec
) -> Kinematics:
    """Return the kinematics for ``root_pos`` (T, 3), xyzw ``root_quat`` (T, 4) and ``joint_pos`` (T, J)."""
    joint_pos = np.asarray(joint_pos)
    if joint_pos.shape[1:] != (robot.joint_count,):
        raise ValueError(f"joint_pos has shape {joint_pos.shape}; robot {robot.name!r} needs (T, {robot.joint_count})")
    model = _build_model(robot)
    data = mujoco.MjData(model)
    # MuJoCo numbers the bodies and joints in depth-first order, which may differ from the robot's.
    body_ids = [model.body(name).id for name in robot.link_names]
    joint_ids = [model.joint(name).id for name in robot.joint_names]
    poses = np.empty((len(joint_pos), model.nq))
    poses[:, :3], poses[:, 3:7] = root_pos, np.asarray(root_quat)[:, _XYZW_TO_WXYZ]
    poses[:, model.jnt_qposadr[joint_ids]] = joint_pos

    qpos, xpos, xquat, xaxis = data.qpos, data.xpos, data.xquat, data.xaxis  # Each access would create a new view.
    positions, quats, axes = (np.empty((len(poses), *array.shape)) for array in (xpos, xquat, xaxis))
    for frame, pose in enumerate(poses):
        qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        positions[frame], quats[frame], axes[frame] = xpos, xquat, xaxis
    link_quat = quats.take(body_ids, axis=1).take(_WXYZ_TO_XYZW, axis=2)
    return Kinematics(positions.take(body_ids, axis=1), link_quat, axes.take(joint_ids, axis=1))


def compute_forward_kinematics(
    root_pos: np.ndarray, root_quat: np.ndarray, joint_pos: np.ndarray, robot: RobotSpec = HUMANOID
) -> tuple[np.ndarray, np.ndarray]:
    """Return the link positions (T, L, 3) and xyzw quaternions (T, L, 4) of :func:`compute_kinematics`."""
    kinematics = compute_kinematics(root_pos, root_quat, joint_pos, robot)
    return kinematics.link_pos, kinematics.link_quat


@functools.cache
def _build_model(robot: RobotSpec) -> mujoco.MjModel:
    """Return the kinematic tree of ``robot``. The inertias are placeholders that the compiler requires."""
    spec = mujoco.MjSpec()
    spec.memory = _ARENA_BYTES
    spec.compiler.boundmass = spec.compiler.boundinertia = 1.0
    bodies: dict[str | None, mujoco.MjsBody] = {None: spec.worldbody}
    for link in robot.links:
        body = bodies[link.name] = bodies[link.parent].add_body(name=link.name, pos=link.offset)
        if link.parent is None:
            body.add_freejoint()
        for hinge in link.joint.hinges if link.joint else ():
            body.add_joint(name=hinge.name, type=mujoco.mjtJoint.mjJNT_HINGE, axis=hinge.axis)
    return spec.compile()
