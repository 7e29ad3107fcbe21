"""Isaac Lab's viser viewer, with the name of the physics preset and the same initial camera for every client."""

import math

import viser
from isaaclab.scene_data import SceneDataProvider
from isaaclab.sim import SimulationContext
from isaaclab_visualizers.viser.viser_visualizer import ViserVisualizer

from humanoid_horizon.physics.presets import get_preset_name


class PresetViserVisualizer(ViserVisualizer):
    """Selected by :func:`~humanoid_horizon.physics.viewer_cfg.configure_viser`."""

    @property
    def physics_backend(self) -> str:
        """The label on the page. Isaac Lab's is "Newton MJWarp" for every Newton solver."""
        return get_preset_name(SimulationContext.instance().cfg.physics)

    @property
    def server(self) -> viser.ViserServer:
        """The server of the page, for adding controls to it."""
        return self._viewer._server

    def initialize(self, scene_data_provider: SceneDataProvider) -> None:
        """Start the server. Isaac Lab positions only the first client's camera; viser's default is behind a wall."""
        super().initialize(scene_data_provider)
        camera = self.server.initial_camera
        camera.position, camera.look_at = self.cfg.eye, self.cfg.lookat
        camera.fov = math.radians(self._focal_length_to_vertical_fov_degrees())
