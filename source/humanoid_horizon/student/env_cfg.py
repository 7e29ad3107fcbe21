"""The student tasks: transport of two objects, observed through a head camera and an instruction."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from isaaclab.managers import ObservationGroupCfg, ObservationTermCfg
from isaaclab.sensors import CameraCfg
from isaaclab.sim import PinholeCameraCfg
from isaaclab.utils import configclass
from isaaclab_newton.renderers import NewtonWarpRendererCfg
from isaaclab_tasks.utils.presets import MultiBackendRendererCfg

from humanoid_horizon.errors import InputError
from humanoid_horizon.robot.body import DEFAULT_ROBOT_NAME
from humanoid_horizon.rooms.instructions import INSTRUCTION_VARIANTS, list_instructions
from humanoid_horizon.rooms.schema import Scene
from humanoid_horizon.student import observations, terminations
from humanoid_horizon.student.language.encoder import DEFAULT_SENTENCE_ENCODER
from humanoid_horizon.student.perception.camera import FIELD_OF_VIEW, MOUNT_PITCH, MOUNT_POSITION, RESOLUTION
from humanoid_horizon.tasks.env_cfg import ObservationsCfg, PolicyObservationsCfg, TransportEnvCfg
from humanoid_horizon.tasks.scene_cfg import TransportSceneCfg

if TYPE_CHECKING:
    from humanoid_horizon.tasks.room_writer import RoomSlots
    from humanoid_horizon.tasks.settings.devices import Backend

_TEACHER_TERMS = PolicyObservationsCfg()
_RESOLUTIONS = range(32, 257, 32)


@configclass
class RendererPresetCfg(MultiBackendRendererCfg):
    """The default adds a fast path for CPUs to the renderer that ``renderer=newton_renderer`` selects."""

    default: NewtonWarpRendererCfg = NewtonWarpRendererCfg(
        class_type="humanoid_horizon.physics.camera.renderer:FastWarpRenderer"
    )


@configclass
class CameraSceneCfg(TransportSceneCfg):
    num_envs: int = 256
    camera = CameraCfg(
        prim_path="{ENV_REGEX_NS}/Robot/head/camera",
        offset=CameraCfg.OffsetCfg(
            pos=MOUNT_POSITION,
            rot=(0.0, math.sin(MOUNT_PITCH / 2), 0.0, math.cos(MOUNT_PITCH / 2)),
            convention="world",
        ),
        spawn=PinholeCameraCfg(
            focal_length=10.0, horizontal_aperture=20 * math.tan(FIELD_OF_VIEW / 2), clipping_range=(0.01, 20.0)
        ),
        width=RESOLUTION,
        height=RESOLUTION,
        update_latest_camera_pose=True,
        renderer_cfg=RendererPresetCfg(),
    )


@configclass
class ProprioceptionCfg(ObservationGroupCfg):
    body_state = _TEACHER_TERMS.body_state
    gait_clock = _TEACHER_TERMS.gait_clock
    previous_action = _TEACHER_TERMS.previous_action
    joint_positions = _TEACHER_TERMS.joint_positions
    image_is_new = ObservationTermCfg(func=observations.image_is_new)


@configclass
class ImageCfg(ObservationGroupCfg):
    head_image = ObservationTermCfg(func=observations.HeadImage)


@configclass
class InstructionCfg(ObservationGroupCfg):
    instruction = ObservationTermCfg(func=observations.InstructionEmbedding)


@configclass
class StudentObservationsCfg(ObservationsCfg):
    """A student's inputs are ``body``, ``image`` and ``instruction``. The other groups provide its training labels."""

    privileged: ObservationGroupCfg | None = None
    motion: ObservationGroupCfg | None = None
    body = ProprioceptionCfg()
    image = ImageCfg()
    instruction = InstructionCfg()


@configclass
class RgbEnvCfg(TransportEnvCfg):
    """The task with a colour camera. Override a setting on the command line as ``env.NAME=VALUE``."""

    num_objects: int = 2
    validation_scenes: str = "train"
    """The shipped RGB student memorized these rooms, and fails in any other."""
    depth: bool = False
    """Observe depth instead of colour."""
    resolution: int = RESOLUTION
    """The width and the height of an image in pixels: a multiple of 32, up to 256. A mapping student needs 128."""
    camera_period: int = 6
    blank_image: bool = False
    """Replace every image with zeros, as an ablation."""
    wording: str = "varied"
    """See ``rooms.instructions.list_instructions``. ``play`` and ``evaluate`` read ``varied`` as ``own``."""
    sentence_encoder: str = DEFAULT_SENTENCE_ENCODER
    """A model name on Hugging Face, or a directory."""

    scene: TransportSceneCfg = CameraSceneCfg()
    observations: ObservationsCfg = StudentObservationsCfg()

    def __post_init__(self) -> None:
        self.terminations.stages_over.func = terminations.stages_over_unless_typed
        for term in (self.terminations.fell, self.terminations.toppled, self.terminations.stages_over):
            term.func, term.params = terminations.on_camera_step, {"ended": term.func}

    def play_mode(self) -> None:
        super().play_mode()
        self.commands.transport.debug_vis = False  # An RTX camera would show the markers.
        viewer = self.sim.default_visualizer_cfg
        viewer.streaming_view, viewer.streaming_envs = True, [0]
        viewer.streaming_sensor_prim_path = "/World/envs/env_[^/]+/Robot/head/camera"
        viewer.streaming_gt_types = ("depth" if self.depth else "rgb",)
        # The launcher enables Kit's cameras only for a default of this type. The field is not copied to a visualizer.
        viewer.visualizer_type = "kit"

    def resolve(self, device: str | None = None) -> Backend:
        if self.robot.name != DEFAULT_ROBOT_NAME:
            raise InputError(
                f"The student tasks do not support env.robot={self.robot.name}: their camera mount and body inputs "
                f"are defined for {DEFAULT_ROBOT_NAME}"
            )
        return super().resolve(device)

    def load_scenes(self) -> list[Scene]:
        if self.wording not in INSTRUCTION_VARIANTS:
            raise InputError(f"env.wording={self.wording}: expected one of {', '.join(INSTRUCTION_VARIANTS)}")
        if self.resolution not in _RESOLUTIONS:
            raise InputError(f"env.resolution={self.resolution}: expected a multiple of 32, up to {_RESOLUTIONS[-1]}")
        if self.camera_period < 1:
            raise InputError(f"env.camera_period={self.camera_period}: expected at least 1")
        scenes = super().load_scenes()
        for scene in scenes:
            for stage in range(self.num_objects):  # Raises for a missing instruction, before the simulator starts.
                list_instructions(scene, stage, "reworded" if self.wording == "reworded" else "own")
        return scenes

    def apply_settings(self, slots: RoomSlots) -> None:
        super().apply_settings(slots)
        camera = self.scene.camera
        camera.width = camera.height = self.resolution
        camera.data_types = ["depth" if self.depth else "rgb"]
        camera.renderer_cfg.depth_clipping_behavior = "max"
        if self.wording == "varied" and not self.parallel_training:
            self.wording = "own"

    def build_description(self) -> dict[str, Any]:
        return {"camera": {name: getattr(self, name) for name in ("depth", "resolution", "camera_period")}}


@configclass
class DepthEnvCfg(RgbEnvCfg):
    """The task with a depth camera."""

    depth: bool = True
    validation_scenes: str = "validation"


@configclass
class Rgb1ObjEnvCfg(RgbEnvCfg):
    num_objects: int = 1


@configclass
class Rgb3ObjEnvCfg(RgbEnvCfg):
    num_objects: int = 3


@configclass
class Rgb5ObjEnvCfg(RgbEnvCfg):
    num_objects: int = 5


@configclass
class Rgb10ObjEnvCfg(RgbEnvCfg):
    num_objects: int = 10


@configclass
class Depth1ObjEnvCfg(DepthEnvCfg):
    num_objects: int = 1


@configclass
class Depth3ObjEnvCfg(DepthEnvCfg):
    num_objects: int = 3


@configclass
class Depth5ObjEnvCfg(DepthEnvCfg):
    num_objects: int = 5


@configclass
class Depth10ObjEnvCfg(DepthEnvCfg):
    num_objects: int = 10
