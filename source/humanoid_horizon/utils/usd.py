"""USD primitives and colliders. Under Kit, import this module only after the application has started."""

from collections.abc import Iterable

from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

from humanoid_horizon.utils.math_numpy import make_yaw_quat

CONTACT_IMPEDANCE = [0.98, 0.99, 0.001, 0.5, 2.0]
"""MuJoCo's ``solimp``. At its default, friction is so soft that a heavy box creeps out of a static grasp."""


def make_usd_quat(quat: Iterable[float]) -> Gf.Quatf:
    """Convert the xyzw quaternion ``quat`` to USD's type."""
    x, y, z, w = map(float, quat)
    return Gf.Quatf(w, x, y, z)


def define_box(
    stage: Usd.Stage, path: Sdf.Path, center: Iterable[float], half_extents: Iterable[float], yaw: float = 0
) -> UsdGeom.Cube:
    """Define a box at ``center``, rotated by ``yaw`` about the z axis."""
    box = UsdGeom.Cube.Define(stage, path)
    box.CreateSizeAttr(2.0)
    box.AddTranslateOp().Set(Gf.Vec3d(*map(float, center)))
    box.AddOrientOp().Set(make_usd_quat(make_yaw_quat(yaw)))
    box.AddScaleOp().Set(Gf.Vec3f(*map(float, half_extents)))
    return box


def add_collider(shape: UsdGeom.Gprim, friction: float, color: tuple[float, float, float]) -> None:
    """Enable collision on ``shape``, and bind a physics material with the coefficient ``friction`` to it."""
    prim = shape.GetPrim()
    shape.CreateDisplayColorAttr([Gf.Vec3f(*color)])
    UsdPhysics.CollisionAPI.Apply(prim)
    prim.CreateAttribute("mjc:solimp", Sdf.ValueTypeNames.DoubleArray).Set(CONTACT_IMPEDANCE)
    material = UsdShade.Material.Define(prim.GetStage(), prim.GetPath().AppendChild("material"))
    physics = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    physics.CreateStaticFrictionAttr(friction)
    physics.CreateDynamicFrictionAttr(friction)
    material.GetPrim().AddAppliedSchema("PhysxMaterialAPI")  # MuJoCo uses the larger of two friction coefficients.
    material.GetPrim().CreateAttribute("physxMaterial:frictionCombineMode", Sdf.ValueTypeNames.Token).Set("max")
    UsdShade.MaterialBindingAPI.Apply(prim).Bind(material, materialPurpose="physics")
