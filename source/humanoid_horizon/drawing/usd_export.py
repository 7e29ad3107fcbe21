"""Writing a replay as a self-contained, time-sampled USD stage without physics. One time code is one frame."""

import errno
from pathlib import Path

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdLux

from humanoid_horizon.drawing.camera import Camera
from humanoid_horizon.drawing.framing import DEFAULT_ASPECT_RATIO
from humanoid_horizon.drawing.playback import Replay, TimelineEvent, ViewOptions
from humanoid_horizon.drawing.primitives import ShapeRow, cull_near_walls
from humanoid_horizon.drawing.room_geometry import RoomGeometry
from humanoid_horizon.utils.usd import make_usd_quat

_VERTICAL_APERTURE = 20.0
_GAMMA = 2.2
"""The exponent that converts a display color to the linear color that USD stores."""


def _define_shape(stage: Usd.Stage, path: str, shape: np.ndarray) -> None:
    radius, half_length = float(shape[ShapeRow.RADIUS]), float(shape[ShapeRow.HALF_Z])
    if not radius:
        prim = UsdGeom.Cube.Define(stage, path)
    elif half_length:
        prim = UsdGeom.Capsule.Define(stage, path)
        prim.CreateHeightAttr(2 * half_length)
    else:
        prim = UsdGeom.Sphere.Define(stage, path)
    prim.AddTranslateOp().Set(Gf.Vec3d(*shape[ShapeRow.CENTER]))
    prim.AddOrientOp().Set(make_usd_quat(shape[ShapeRow.QUAT]))
    if radius:
        prim.CreateRadiusAttr(radius)
    else:
        prim.AddScaleOp().Set(Gf.Vec3f(*shape[ShapeRow.HALF_EXTENTS].tolist()))
    prim.CreateExtentAttr(UsdGeom.Boundable.ComputeExtentFromPlugins(prim, Usd.TimeCode.Default()))
    prim.CreateDisplayColorAttr([Gf.Vec3f(*(shape[ShapeRow.COLOR] ** _GAMMA).tolist())])


def _define_group(stage: Usd.Stage, path: str, shapes: np.ndarray) -> UsdGeom.Xform:
    group = UsdGeom.Xform.Define(stage, path)
    for index, shape in enumerate(shapes):
        _define_shape(stage, f"{path}/shape_{index}", shape)
    return group


def _define_room(stage: Usd.Stage, room: RoomGeometry, camera: Camera) -> None:
    """Define the static shapes. The walls between ``camera`` and the room are invisible."""
    _define_shape(stage, "/World/Room/Floor", room.floor[0])
    _define_group(stage, "/World/Room/Furniture", room.furniture)
    _define_group(stage, "/World/Room/Footprints", room.footprints)
    for index, wall in enumerate(room.walls[:, None]):
        group = _define_group(stage, f"/World/Room/Wall_{index}", wall)
        if not len(cull_near_walls(wall, camera.eye)):
            group.MakeInvisible()


def _define_camera_and_lights(stage: Usd.Stage, camera: Camera) -> None:
    prim = UsdGeom.Camera.Define(stage, "/World/Camera")
    prim.AddTransformOp().Set(Gf.Matrix4d(Gf.Matrix3d(*camera.axes.ravel()), Gf.Vec3d(*camera.eye)))
    prim.CreateVerticalApertureAttr(_VERTICAL_APERTURE)
    prim.CreateHorizontalApertureAttr(DEFAULT_ASPECT_RATIO * _VERTICAL_APERTURE)
    prim.CreateFocalLengthAttr(_VERTICAL_APERTURE / 2 / np.tan(camera.field_of_view / 2))
    prim.CreateClippingRangeAttr(Gf.Vec2f(0.05, 1000.0))
    UsdLux.DomeLight.Define(stage, "/World/Sky").CreateIntensityAttr(600.0)
    sun = UsdLux.DistantLight.Define(stage, "/World/Sun")
    sun.CreateIntensityAttr(1500.0)
    sun.AddRotateXYZOp().Set(Gf.Vec3f(30.0, 0.0, float(np.degrees(camera.azimuth)) + 50.0))


def _format_object_name(index: int) -> str:
    return f"Object_{index + 1}"


def _define_bodies(stage: Usd.Stage, replay: Replay, frames: range) -> None:
    """Define the links and the objects, each with one pose sample for each of ``frames``."""
    paths = [f"/World/Humanoid/{name}" for name in replay.robot.link_names]
    paths += [f"/World/Objects/{_format_object_name(index)}" for index in range(len(replay.room.objects))]
    for index, (path, shapes) in enumerate(zip(paths, replay.body_shapes, strict=True)):
        body = _define_group(stage, path, shapes)
        translate_op, orient_op = body.AddTranslateOp(), body.AddOrientOp()
        for frame in frames:
            translate_op.Set(Gf.Vec3d(*replay.positions[frame, index]), frame)
            orient_op.Set(make_usd_quat(replay.quats[frame, index]), frame)


def _define_goals(stage: Usd.Stage, replay: Replay, events: list[TimelineEvent]) -> None:
    """Define the goal outlines, each visible during its own stage. ``events`` includes all stage transitions."""
    for index, (shapes, caption) in enumerate(zip(replay.room.goals, replay.captions, strict=True)):
        goal = _define_group(stage, f"/World/Goals/{_format_object_name(index)}", shapes)
        goal.GetPrim().CreateAttribute("caption", Sdf.ValueTypeNames.String).Set(caption)
        for event in events:
            visibility = "inherited" if replay.stage[event.frame] == index else "invisible"
            goal.CreateVisibilityAttr().Set(visibility, event.frame)


def write_usd(replay: Replay, options: ViewOptions, path: Path) -> None:
    """Write ``options.frames`` to ``path``. Text from the scene is used only in metadata, never in a prim's name."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    stage.SetTimeCodesPerSecond(replay.fps)
    stage.SetFramesPerSecond(replay.fps)
    stage.SetStartTimeCode(options.frames[0])
    stage.SetEndTimeCode(options.frames[-1])
    world = UsdGeom.Xform.Define(stage, "/World").GetPrim()
    stage.SetDefaultPrim(world)
    events = replay.select_events(options.frames)
    world.SetCustomData({"scene": replay.scene.name, "marks": {event.label: event.frame for event in events}})
    for name in ("Room", "Humanoid", "Objects", "Goals"):
        UsdGeom.Xform.Define(stage, f"/World/{name}")
    camera = replay.plan_overview(options.azimuth)
    _define_room(stage, replay.room, camera)
    _define_camera_and_lights(stage, camera)
    _define_bodies(stage, replay, options.frames)
    _define_goals(stage, replay, events)
    try:
        stage.GetRootLayer().Export(str(path))
    except Tf.ErrorException as error:
        raise OSError(errno.EIO, "OpenUSD did not write a complete stage; the disk may be full", str(path)) from error
