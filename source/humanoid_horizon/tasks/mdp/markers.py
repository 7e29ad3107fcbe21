"""The markers that ``play`` draws in the first environment."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from isaaclab.markers import VisualizationMarkers, VisualizationMarkersCfg
from isaaclab.sim import CuboidCfg, CylinderCfg, PreviewSurfaceCfg, SphereCfg

from humanoid_horizon.rooms.columns import ObjectPose

if TYPE_CHECKING:
    from humanoid_horizon.tasks.mdp.commands import TransportCommand

_YELLOW, _GREEN, _GREY, _BLUE, _RED = (
    PreviewSurfaceCfg(diffuse_color=color)
    for color in ((1.0, 0.75, 0.0), (0.0, 0.6, 0.02), (0.15, 0.15, 0.15), (0.0, 0.05, 1.0), (1.0, 0.0, 0.0))
)
_SHAPES = {
    "object": SphereCfg(radius=0.1, visual_material=_YELLOW),
    "goal": SphereCfg(radius=0.1, visual_material=_GREEN),
    "later_goal": SphereCfg(radius=0.07, visual_material=_GREY),
    "path": CylinderCfg(radius=0.035, height=0.01, visual_material=_BLUE),
    "waypoint": SphereCfg(radius=0.09, visual_material=_BLUE),
    "gate_open": CuboidCfg(size=(0.04, 0.04, 0.02), visual_material=_GREEN),
    "gate_closed": CuboidCfg(size=(0.05, 0.05, 0.02), visual_material=_RED),
}
"""Sized for the default camera, 9 m away. A sphere has 2,048 triangles, so the numerous markers use other shapes."""
_PATH_HEIGHT = 0.06
_RING_POINT_COUNT = 48


class TaskMarkers:
    """Marks the current object, the goals, the path, the waypoint, and the goal tolerance of each placed object."""

    def __init__(self) -> None:
        # One group for each shape: Isaac Lab sends every shape of a group for every marker, at zero scale if unused.
        self._groups = {
            name: VisualizationMarkers(VisualizationMarkersCfg(prim_path=f"/Visuals/{name}", markers={name: shape}))
            for name, shape in _SHAPES.items()
        }
        angles = torch.arange(_RING_POINT_COUNT) * 2 * torch.pi / _RING_POINT_COUNT
        self._unit_circle = torch.stack([angles.cos(), angles.sin(), torch.zeros_like(angles)], dim=1)

    def draw(self, command: TransportCommand, origin: torch.Tensor) -> None:
        """Draw the state of ``command`` in the room whose frame is at ``origin`` (3,)."""
        for name, positions in self._compute_positions(command).items():
            self._groups[name].set_visibility(len(positions) > 0)
            # Isaac Lab splits a count divisible by num_envs among the environments, and would hide most of the markers.
            if command.num_envs > 1 and len(positions) % command.num_envs == 0:
                positions = torch.cat([positions, positions[:1]])
            self._groups[name].visualize(positions + origin)

    def _compute_positions(self, command: TransportCommand) -> dict[str, torch.Tensor]:
        """Return the positions (N, 3) of each shape's markers, in room coordinates."""
        room, stage, progress = command.room[0], int(command.stage[0]), command.progress
        goals = command.rooms.object_goal[room, :, ObjectPose.POSITION]
        up = goals.new_tensor([0.0, 0.0, 1.0])
        top_offsets = (command.rooms.object_size[room, :, 2:] / 2 + 0.03) * up
        path = torch.cat([command.route.points[0], command.route.waypoint[:1, :2]])
        path = torch.nn.functional.pad(path, (0, 1), value=_PATH_HEIGHT)
        ring = progress.tolerance[0] * self._unit_circle.to(goals)
        rings = ((goals + top_offsets)[progress.placed[0], None] + ring).flatten(0, 1)
        return {
            "object": progress.object_pos[:1] + top_offsets[stage] + 0.12 * up,
            "goal": goals[stage : stage + 1],
            "later_goal": goals[stage + 1 :],
            "path": path[:-1],
            "waypoint": path[-1:],
            "gate_open": rings if command.gate_open[0] else rings[:0],
            "gate_closed": rings[:0] if command.gate_open[0] else rings,
        }
