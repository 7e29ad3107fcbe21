"""Isaac Lab spawners that define the scene's prims procedurally, so that no asset is downloaded."""

from typing import Any

import numpy as np
from isaaclab.sim import SpawnerCfg, get_current_stage
from isaaclab.sim.utils import clone, standardize_xform_ops
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from humanoid_horizon.robot.usd import define_robot
from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.tasks.room_writer import COLOR, MassProperties
from humanoid_horizon.tasks.scene_cfg import RobotSpawnerCfg, RoomCfg
from humanoid_horizon.utils.usd import add_collider, define_box, make_usd_quat

FRICTION = 1.0
_FLOOR_COLOR = (0.62, 0.58, 0.52)


@clone
def spawn_robot(prim_path: str, cfg: RobotSpawnerCfg, translation: Any = None, orientation: Any = None) -> Usd.Prim:
    """Spawn ``cfg.robot``."""
    prim = define_robot(get_current_stage(), prim_path, cfg.robot, cfg.gimbals)
    standardize_xform_ops(prim, translation=translation, orientation=orientation)
    return prim


@clone
def spawn_floor(prim_path: str, cfg: SpawnerCfg, translation: Any = None, orientation: Any = None) -> Usd.Prim:
    """Spawn an invisible collision plane at z = 0, and a visual slab: Isaac Lab's viser viewer fails on a plane."""
    stage = get_current_stage()
    floor = UsdGeom.Xform.Define(stage, prim_path).GetPrim()
    plane = UsdGeom.Plane.Define(stage, f"{prim_path}/plane")
    add_collider(plane, FRICTION, _FLOOR_COLOR)
    plane.MakeInvisible()
    slab = define_box(stage, floor.GetPath().AppendChild("slab"), np.array([0, 0, -0.05]), np.array([50, 50, 0.05]))
    slab.CreateDisplayColorAttr([_FLOOR_COLOR])
    return floor


@clone
def spawn_room(prim_path: str, cfg: RoomCfg, translation: Any = None, orientation: Any = None, **_: Any) -> Usd.Prim:
    """Spawn the walls and the furniture, and the objects in a column above them until the first reset."""
    stage = get_current_stage()
    room = UsdGeom.Xform.Define(stage, prim_path).GetPrim()
    standardize_xform_ops(room, translation=translation, orientation=orientation)
    _add_boxes(room, cfg.fixed)
    for index, (parts, mass) in enumerate(zip(cfg.parts, cfg.masses, strict=True)):
        prim = UsdGeom.Xform.Define(stage, f"{prim_path}/Object_{index:02}").GetPrim()
        standardize_xform_ops(prim, translation=(0.0, 0.0, 6.0 + 2.0 * index))
        _add_boxes(prim, parts)
        UsdPhysics.RigidBodyAPI.Apply(prim)
        properties = UsdPhysics.MassAPI.Apply(prim)
        properties.CreateMassAttr(mass[MassProperties.MASS])
        # Without an offset, MuJoCo compiles a diagonal mass matrix that cannot represent a later center of mass.
        properties.CreateCenterOfMassAttr(Gf.Vec3f(*mass[MassProperties.CENTER]) + Gf.Vec3f(1e-4, 0, 0))
        properties.CreateDiagonalInertiaAttr(Gf.Vec3f(*mass[MassProperties.MOMENTS]))
        properties.CreatePrincipalAxesAttr(make_usd_quat(mass[MassProperties.AXES]))
    return room


def _add_boxes(prim: Usd.Prim, boxes: list[list[float]]) -> None:
    for slot, row in enumerate(np.array(boxes)):
        path = prim.GetPath().AppendChild(f"part_{slot:04}")
        box = define_box(prim.GetStage(), path, row[Box.CENTER], row[Box.HALF_EXTENTS], row[Box.YAW])
        add_collider(box, FRICTION, tuple(row[COLOR].tolist()))
