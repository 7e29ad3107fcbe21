"""A robot as a USD articulation. Under Kit, import this module only after the application has started."""

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics

from humanoid_horizon.robot.articulation import get_gimbal_name, has_orthonormal_axes, is_d6_joint
from humanoid_horizon.robot.geometry import Shape, Vec3
from humanoid_horizon.robot.spec import Joint, Link, RobotSpec
from humanoid_horizon.utils.usd import add_collider, define_box

_LINK_COLOR = (0.8, 0.82, 0.86)
_LIMIT_SOLREF = [0.034, 1.0]
"""MuJoCo's time constant and damping ratio of a joint limit."""
_GIMBAL_MASS, _GIMBAL_INERTIA = 0.01, 1e-4
_LOCKED_LIMITS = (1.0, -1.0)
"""USD locks an axis whose lower limit exceeds its upper limit."""
_FIXED_JOINT_AXIS = (0.0, 1.0, 0.0)
"""Arbitrary: both frames of a fixed joint have the same rotation."""


def define_robot(stage: Usd.Stage, path: str, robot: RobotSpec, force_gimbals: bool = False) -> Usd.Prim:
    """Define ``robot`` under ``path``, with its root at the origin and all joint angles at zero.

    :mod:`~humanoid_horizon.robot.articulation` describes ``force_gimbals``.
    """
    root = Sdf.Path(path)
    prim = UsdGeom.Xform.Define(stage, root).GetPrim()
    for index, (link, origin) in enumerate(zip(robot.links, robot.link_origins, strict=True)):
        link_prim = _define_rigid_body(stage, root.AppendChild(link.name), origin, link.mass)
        for shape_index, shape in enumerate(link.shapes):
            shape_path = link_prim.GetPath().AppendChild(f"shape_{shape_index}")
            add_collider(_define_shape(stage, shape_path, shape), link.friction, _LINK_COLOR)
        filtered = [root.AppendChild(name) for name in robot.link_names[:index] if not _collide(robot, name, link.name)]
        UsdPhysics.FilteredPairsAPI.Apply(link_prim).CreateFilteredPairsRel().SetTargets(filtered)
        if link.parent is None:
            UsdPhysics.ArticulationRootAPI.Apply(link_prim)
        elif link.joint is None:
            mount = UsdPhysics.FixedJoint.Define(stage, root.AppendPath(f"joints/{link.name}_mount"))
            frame = _make_joint_frame(_FIXED_JOINT_AXIS)
            _connect_links(mount, root.AppendChild(link.parent), link_prim.GetPath(), link.offset, frame)
        elif is_d6_joint(link.joint, force_gimbals):
            _define_d6_joint(stage, root, link, link.joint)
        else:
            _define_hinge_chain(stage, root, link, link.joint, origin)
    return prim


def _collide(robot: RobotSpec, first: str, second: str) -> bool:
    """Return whether the links ``first`` and ``second`` are in different self-collision groups."""
    groups = {name: index for index, group in enumerate(robot.self_collision_groups) for name in group}
    return first in groups and second in groups and groups[first] != groups[second]


def _define_rigid_body(stage: Usd.Stage, path: Sdf.Path, origin: np.ndarray, mass: float) -> Usd.Prim:
    body = UsdGeom.Xform.Define(stage, path)
    body.AddTranslateOp().Set(Gf.Vec3d(*origin))
    UsdPhysics.RigidBodyAPI.Apply(body.GetPrim())
    UsdPhysics.MassAPI.Apply(body.GetPrim()).CreateMassAttr(mass)
    return body.GetPrim()


def _define_shape(stage: Usd.Stage, path: Sdf.Path, shape: Shape) -> UsdGeom.Gprim:
    if shape.kind == "box":
        return define_box(stage, path, shape.center, shape.half_extents)
    prim = (UsdGeom.Sphere if shape.kind == "sphere" else UsdGeom.Capsule).Define(stage, path)
    prim.CreateRadiusAttr(shape.radius)
    prim.AddTranslateOp().Set(Gf.Vec3d(*shape.center))
    if shape.kind == "capsule":
        axis_index = int(np.argmax(np.abs(shape.half_extents)))
        prim.CreateAxisAttr("XYZ"[axis_index])
        prim.CreateHeightAttr(2 * float(np.linalg.norm(shape.half_extents)))
        if np.count_nonzero(shape.half_extents) > 1:
            rotation = Gf.Rotation(Gf.Vec3d.Axis(axis_index), Gf.Vec3d(*shape.half_extents))
            prim.AddOrientOp().Set(Gf.Quatf(rotation.GetQuat()))
    return prim


def _make_joint_frame(x_axis: Vec3, y_axis: Vec3 | None = None) -> Gf.Quatf:
    """Return the rotation that maps X to ``x_axis``, and Y to ``y_axis`` or else to some perpendicular axis."""
    x = np.array(x_axis)
    y = np.eye(3)[np.argmin(np.abs(x))] if y_axis is None else np.array(y_axis)
    y = y - (y @ x) * x
    y /= np.linalg.norm(y)
    return Gf.Quatf(Gf.Matrix3d(*x, *y, *np.cross(x, y)).ExtractRotation().GetQuat())


def _connect_links(joint: UsdPhysics.Joint, parent: Sdf.Path, child: Sdf.Path, offset: Vec3, frame: Gf.Quatf) -> None:
    joint.CreateBody0Rel().SetTargets([parent])
    joint.CreateBody1Rel().SetTargets([child])
    joint.CreateLocalPos0Attr(Gf.Vec3f(*offset))
    joint.CreateLocalRot0Attr(frame)
    joint.CreateLocalRot1Attr(frame)


def _add_drive(prim: Usd.Prim, axis: str, joint: Joint) -> None:
    prim.CreateAttribute("mjc:solreflimit", Sdf.ValueTypeNames.DoubleArray).Set(_LIMIT_SOLREF)
    drive = UsdPhysics.DriveAPI.Apply(prim, axis)
    drive.CreateStiffnessAttr(np.radians(joint.stiffness))  # USD's gains are per degree.
    drive.CreateDampingAttr(np.radians(joint.damping))
    drive.CreateMaxForceAttr(joint.torque_limit)


def _define_d6_joint(stage: Usd.Stage, root: Sdf.Path, link: Link, joint: Joint) -> None:
    d6_joint = UsdPhysics.Joint.Define(stage, root.AppendPath(f"joints/{joint.name}"))
    frame = _make_joint_frame(joint.hinges[0].axis, joint.hinges[1].axis)
    _connect_links(d6_joint, root.AppendChild(link.parent), root.AppendChild(link.name), link.offset, frame)
    rotation_limits = {f"rot{axis}": hinge.limits_deg for axis, hinge in zip("XYZ", joint.hinges, strict=True)}
    translation_limits = {f"trans{axis}": _LOCKED_LIMITS for axis in "XYZ"}
    for axis, (lower, upper) in (translation_limits | rotation_limits).items():
        limit = UsdPhysics.LimitAPI.Apply(d6_joint.GetPrim(), axis)
        limit.CreateLowAttr(lower)
        limit.CreateHighAttr(upper)
    for axis in rotation_limits:
        _add_drive(d6_joint.GetPrim(), axis, joint)


def _define_hinge_chain(stage: Usd.Stage, root: Sdf.Path, link: Link, joint: Joint, origin: np.ndarray) -> None:
    """Define a revolute joint for each hinge of ``joint``, with a gimbal link at ``origin`` between each two."""
    parent, offset = root.AppendChild(link.parent), link.offset
    for index, hinge in enumerate(joint.hinges):
        if index == len(joint.hinges) - 1:
            child = root.AppendChild(link.name)
        else:
            child = root.AppendChild(get_gimbal_name(hinge))
            gimbal = _define_rigid_body(stage, child, origin, _GIMBAL_MASS)
            UsdPhysics.MassAPI(gimbal).CreateDiagonalInertiaAttr(Gf.Vec3f(_GIMBAL_INERTIA))
        if has_orthonormal_axes(joint):
            frame, axis = _make_joint_frame(joint.hinges[0].axis, joint.hinges[1].axis), "XYZ"[index]
        else:
            frame, axis = _make_joint_frame(hinge.axis), "X"
        revolute = UsdPhysics.RevoluteJoint.Define(stage, root.AppendPath(f"joints/{hinge.name}"))
        _connect_links(revolute, parent, child, offset, frame)
        revolute.CreateAxisAttr(axis)
        revolute.CreateLowerLimitAttr(hinge.limits_deg[0])
        revolute.CreateUpperLimitAttr(hinge.limits_deg[1])
        _add_drive(revolute.GetPrim(), "angular", joint)
        parent, offset = child, (0.0, 0.0, 0.0)
