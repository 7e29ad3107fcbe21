"""Selection of our viser viewer. Its module imports Newton's viewer, so it is referenced by name only."""

from isaaclab.app import get_settings_manager
from isaaclab.sim import SimulationCfg
from isaaclab_visualizers.viser import ViserVisualizerCfg


def configure_viser(sim_cfg: SimulationCfg) -> None:
    """Make ``--viz viser`` use ``PresetViserVisualizer``, unless ``sim_cfg`` lists a viser viewer of its own.

    Call it after ``launch_simulation``, which stores ``--viz``: a listed viewer would also start without that option.
    """
    requested_types = (get_settings_manager().get("/isaaclab/visualizer/types") or "").split()
    configured = sim_cfg.visualizer_cfgs or []
    configured = configured if isinstance(configured, list) else [configured]
    if "viser" in requested_types and all(cfg.visualizer_type != "viser" for cfg in configured):
        viewer_cfg = ViserVisualizerCfg(class_type=f"{__package__}.viewer:PresetViserVisualizer")
        sim_cfg.visualizer_cfgs = [*configured, viewer_cfg]
