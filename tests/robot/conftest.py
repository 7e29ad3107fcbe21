"""A second robot, and forward kinematics that are independent of MuJoCo."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.geometry import Shape
from humanoid_horizon.robot.spec import Hinge, Joint, Link, LinkRoles
from humanoid_horizon.robot.workspace import Workspace

SCALE = 0.8


def rename_links(value):
    """Rename a link, or nested tuples of links, so that no code can find one by the humanoid's names."""
    if isinstance(value, tuple):
        return tuple(map(rename_links, value))
    return value and value.replace("right_", "r_").replace("left_", "l_") + "_link"


def scale_vector(vector):
    return tuple(SCALE * value for value in vector)


def scale_shapes(shapes):
    return tuple(Shape(s.kind, scale_vector(s.center), SCALE * s.radius, scale_vector(s.half_extents)) for s in shapes)


def scale_link(link):
    return replace(
        link,
        name=rename_links(link.name),
        parent=rename_links(link.parent),
        offset=scale_vector(link.offset),
        mass=SCALE**3 * link.mass,
        shapes=scale_shapes(link.shapes),
        markers=scale_shapes(link.markers),
    )


@pytest.fixture(scope="session")
def small_robot():
    """The humanoid at 80% of its size, with 16 links and 29 hinges.

    Two joints of two hinges replace the neck's three hinges, and the link between them shifts the indices of all limbs.
    """
    pelvis, torso, head, *limbs = map(scale_link, HUMANOID.links)
    drive = {"stiffness": 80, "damping": 4, "torque_limit": 30, "armature": 0.01}
    neck_hinges = (Hinge("neck_a", (0.6, 0.0, 0.8), (-40, 40)), Hinge("neck_b", (0.0, -1.0, 0.0), (-20, 45), 0.1))
    head_hinges = (Hinge("head_a", (0.0, 0.0, 1.0), (-60, 60)), Hinge("head_b", (1.0, 0.0, 0.0), (-30, 30)))
    neck_shape = Shape("capsule", (0.01, 0.0, 0.03), 0.03, (0.01, 0.0, 0.03))
    neck = Link("neck_link", torso.name, head.offset, 0.5, (neck_shape,), Joint("neck", neck_hinges, **drive))
    head = replace(head, parent=neck.name, offset=(0.02, 0.0, 0.06), joint=Joint("head", head_hinges, **drive))
    return replace(
        HUMANOID,
        name="small29",
        links=(pelvis, torso, neck, head, *limbs),
        roles=LinkRoles(**{role: rename_links(names) for role, names in vars(HUMANOID.roles).items()}),
        self_collision_groups=rename_links(HUMANOID.self_collision_groups),
        workspace=Workspace(*scale_vector(HUMANOID.workspace))._replace(max_payload=8.0),
        height=1.34,
        rest_height=SCALE * HUMANOID.rest_height,
        footprint_half_extents=scale_vector(HUMANOID.footprint_half_extents),
        fall_height=SCALE * HUMANOID.fall_height,
        min_grasp_height=SCALE * HUMANOID.min_grasp_height,
        gait_period_steps=20,
    )


@pytest.fixture(scope="session")
def compute_expected_poses():
    """Return a function that composes a robot's hinge rotations with SciPy: positions (T, L, 3), and L rotations."""

    def compute_poses(robot, root_pos, root_quat, joint_pos):
        root, angles = robot.links[0].name, iter(np.transpose(joint_pos))
        positions, rotations = {root: np.asarray(root_pos, float)}, {root: Rotation.from_quat(root_quat)}
        for link in robot.links[1:]:
            rotation = rotations[link.parent]
            positions[link.name] = positions[link.parent] + rotation.apply(link.offset)
            for hinge in link.joint.hinges if link.joint else ():
                rotation = rotation * Rotation.from_rotvec(np.outer(next(angles), hinge.axis))
            rotations[link.name] = rotation
        return np.stack(list(positions.values()), axis=1), list(rotations.values())

    return compute_poses
