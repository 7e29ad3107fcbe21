"""The scene: a floor, the robot, and slots for the boxes of which a room and its objects consist."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg, RigidObjectCfg, RigidObjectCollectionCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.sensors import CameraCfg, ContactSensorCfg
from isaaclab.sim import DomeLightCfg, MultiAssetSpawnerCfg, SpawnerCfg
from isaaclab.utils import configclass

from humanoid_horizon.errors import InputError
from humanoid_horizon.physics.presets import SUBSTEPS, get_preset_name
from humanoid_horizon.robot.articulation import list_simulator_joints, list_simulator_links
from humanoid_horizon.robot.body import HUMANOID
from humanoid_horizon.robot.spec import RobotSpec
from humanoid_horizon.rooms.columns import Box
from humanoid_horizon.utils.control_rate import CONTROL_HZ

if TYPE_CHECKING:
    from humanoid_horizon.tasks.room_writer import RoomSlots

_SPAWNERS = "humanoid_horizon.tasks.spawners"
_SPAWN_HEIGHT = 3.5
"""Metres. The robot is spawned above the furniture, and the first reset places it."""


@configclass
class RoomCfg(SpawnerCfg):
    """One room's rows of :class:`~humanoid_horizon.tasks.room_writer.RoomSlots`."""

    func: Callable | str = f"{_SPAWNERS}:spawn_room"
    fixed: list = []
    parts: list = []
    masses: list = []


@configclass
class RobotSpawnerCfg(SpawnerCfg):
    func: Callable | str = f"{_SPAWNERS}:spawn_robot"
    robot: RobotSpec = HUMANOID
    gimbals: bool = False
    """Simulate every joint with several hinges as a chain of revolute joints."""
    activate_contact_sensors: bool = True


@configclass
class ObjectsCfg(RigidObjectCollectionCfg):
    prim_path: str = "/World/envs/env_0/Room/Objects"
    """Isaac Lab builds assets in the order of their paths' depth, and the room has to spawn the objects first."""


def make_articulation_cfg(robot: RobotSpec, is_physx: bool = False) -> ArticulationCfg:
    """Return the articulation of ``robot``, for either MuJoCo preset or for PhysX.

    PhysX's damping is implicit, which acts like damping x time step of extra inertia. MuJoCo's is explicit, and gets
    that inertia as armature, which stabilizes the damping and is visible to the contact solver.
    """
    dt = 0.0 if is_physx else 1 / (CONTROL_HZ * SUBSTEPS)
    drives = ImplicitActuatorCfg(
        joint_names_expr=[".*"],
        stiffness={f"{joint.name}.*": joint.stiffness for joint in robot.joints},
        damping={f"{joint.name}.*": joint.damping for joint in robot.joints},
        joint_effort_limit={f"{joint.name}.*": joint.torque_limit for joint in robot.joints},
        armature={f"{joint.name}.*": joint.armature + joint.damping * dt for joint in robot.joints},
    )
    return ArticulationCfg(
        prim_path="{ENV_REGEX_NS}/Robot",
        spawn=RobotSpawnerCfg(robot=robot, gimbals=is_physx),
        init_state=ArticulationCfg.InitialStateCfg(pos=(0.0, 0.0, _SPAWN_HEIGHT)),
        body_ordering=list_simulator_links(robot, is_physx),
        joint_ordering=list_simulator_joints(robot, is_physx),
        actuators={"drives": drives},
    )


def _make_link_pattern(robot: RobotSpec) -> str:
    """Return the prim path expression that matches the links of ``robot``, but no gimbal link."""
    return f"{{ENV_REGEX_NS}}/Robot/({'|'.join(robot.link_names)})"


@configclass
class TransportSceneCfg(InteractiveSceneCfg):
    """Newton's worlds do not interact, so they all lie at the origin, where float32 is most precise."""

    num_envs: int = 1024
    env_spacing: float = 0.0
    floor = AssetBaseCfg(
        prim_path="/World/Floor", spawn=SpawnerCfg(func=f"{_SPAWNERS}:spawn_floor"), collision_group=-1
    )
    light = AssetBaseCfg(prim_path="/World/Light", spawn=DomeLightCfg(intensity=1500.0))
    robot: ArticulationCfg = make_articulation_cfg(HUMANOID)
    room = AssetBaseCfg(prim_path="{ENV_REGEX_NS}/Room", spawn=RoomCfg())
    objects = ObjectsCfg(rigid_objects={})
    contacts = ContactSensorCfg(prim_path=_make_link_pattern(HUMANOID))

    def find_rtx_cameras(self) -> list[str]:
        """Return the names of the cameras that render the USD stage. Only the Warp renderer reads Newton's model."""
        return [
            name
            for name, sensor in vars(self).items()
            if isinstance(sensor, CameraCfg) and getattr(sensor.renderer_cfg, "renderer_type", None) != "newton_warp"
        ]

    def check_renderers(self, physics_cfg: object) -> None:
        """Raise ``InputError`` for an RTX camera under a Newton preset, whose resets do not update the USD stage."""
        if (preset := get_preset_name(physics_cfg)) != "physx" and (cameras := self.find_rtx_cameras()):
            raise InputError(
                f"env.scene.{cameras[0]} uses an RTX renderer, which would show the first room in every environment "
                f"with physics={preset}. Use physics=physx, or renderer=newton_renderer."
            )

    def configure_robot(self, robot: RobotSpec, is_physx: bool) -> None:
        """Rebuild the articulation and the contact sensor's path, unless they already describe ``robot``.

        Overrides of ``scene.robot`` therefore remain for the default robot, except under PhysX.
        """
        previous = getattr(self.robot.spawn, "robot", HUMANOID)
        if is_physx or previous != robot:
            self.robot = make_articulation_cfg(robot, is_physx)
        if previous != robot or self.contacts.prim_path == _make_link_pattern(HUMANOID):
            self.contacts.prim_path = _make_link_pattern(robot)

    def configure_rooms(self, slots: RoomSlots, is_physx: bool) -> None:
        """Spawn the first room, whose slots any room can fill. PhysX cannot resize shapes, so it spawns all rooms."""
        count = len(slots.fixed) if is_physx else 1
        rooms = [RoomCfg(**{name: rows[k].tolist() for name, rows in slots._asdict().items()}) for k in range(count)]
        self.room.spawn = MultiAssetSpawnerCfg(assets_cfg=rooms) if count > 1 else rooms[0]
        paths = [f"{{ENV_REGEX_NS}}/Room/Object_{k:02}" for k in range(slots.parts.shape[1])]
        self.objects.rigid_objects = {f"object_{k}": RigidObjectCfg(prim_path=path) for k, path in enumerate(paths)}
        self.contacts.filter_prim_paths_expr = paths
        if is_physx:
            self.env_spacing = 2 * float(abs(slots.fixed[..., Box.XY]).max()) + 2.0
