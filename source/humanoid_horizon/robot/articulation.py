"""How a robot's joints are represented in the simulator, and the names that Isaac Lab gives them.

A joint with several hinges is either one D6 joint, or a chain of revolute joints with a light gimbal link between each
two. With ``force_gimbals`` it is always a chain: PhysX measures a D6 joint as a swing and a twist, not as three hinges.
"""

import numpy as np

from humanoid_horizon.robot.spec import Hinge, Joint, RobotSpec


def has_orthonormal_axes(joint: Joint) -> bool:
    """Return whether ``joint`` has three hinges whose axes, in order, form a right-handed orthonormal frame."""
    return len(joint.hinges) == 3 and bool(np.linalg.det([hinge.axis for hinge in joint.hinges]) > 1 - 1e-9)


def is_d6_joint(joint: Joint, force_gimbals: bool) -> bool:
    """Return whether ``joint`` is simulated as one D6 joint."""
    return not force_gimbals and has_orthonormal_axes(joint)


def get_gimbal_name(hinge: Hinge) -> str:
    """Return the name of the gimbal link that follows ``hinge`` in a chain."""
    return f"{hinge.name}_gimbal"


def list_simulator_links(robot: RobotSpec, force_gimbals: bool) -> list[str]:
    """Return the ``body_ordering`` of the articulation: the robot's links, then the gimbal links."""
    chains = [joint for joint in robot.joints if not is_d6_joint(joint, force_gimbals)]
    return [*robot.link_names, *(get_gimbal_name(hinge) for joint in chains for hinge in joint.hinges[:-1])]


def list_simulator_joints(robot: RobotSpec, force_gimbals: bool) -> list[str]:
    """Return the ``joint_ordering`` of the articulation, in the order of ``robot.joint_names``.

    Isaac Lab numbers the axes of a D6 joint: the humanoid's ``right_hip_roll`` is ``right_hip:1``.
    """
    return [
        f"{joint.name}:{index}" if is_d6_joint(joint, force_gimbals) else hinge.name
        for joint in robot.joints
        for index, hinge in enumerate(joint.hinges)
    ]
