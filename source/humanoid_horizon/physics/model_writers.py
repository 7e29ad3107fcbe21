"""Writers of box shapes and mass properties to individual worlds of a running simulation.

Newton requires the same shapes in every world, so a scene has a fixed number of slots, and a world uses some of them.
"""

import re

import torch
import warp as wp
from isaaclab.utils.math import matrix_from_quat
from isaaclab_newton.physics import NewtonManager

from humanoid_horizon.physics.manager import get_solver
from humanoid_horizon.utils.math_torch import make_yaw_quat


def _find_indices(labels: list[str], pattern: str, to_newton: wp.array) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the MuJoCo indices (K,) whose label matches ``pattern``, by label, and their Newton indices (W, K)."""
    rows = wp.to_torch(to_newton).long()
    matches = sorted(
        (labels[k], i) for i, k in enumerate(rows[0].tolist()) if k >= 0 and re.fullmatch(pattern, labels[k])
    )
    columns = torch.tensor([i for _, i in matches], device=rows.device)
    return columns, rows[:, columns]


def _get_torch_views(owner: object, *names: str) -> list[torch.Tensor]:
    return [wp.to_torch(getattr(owner, name)) for name in names]


def _to_wxyz(quat: torch.Tensor) -> torch.Tensor:
    return quat.roll(1, -1)


class BoxSlots:
    """The box shapes whose prim paths match ``pattern``, under either MuJoCo preset.

    Writes go to Newton's model, which cameras and viewers read, and directly to the solver's arrays. Newton's own
    notification converts every world again, and keeps the first world's collision bounds: a box would then fall through
    a table that is larger than the first world's.
    """

    def __init__(self, pattern: str) -> None:
        model, solver = NewtonManager.get_model(), get_solver()
        self._geoms, self._shapes = _find_indices(model.shape_label, pattern, solver.mjc_geom_to_newton_shape)
        source, data = solver.mjw_model, solver.mjw_data
        if source.geom_aabb.shape[0] < data.nworld:
            source.geom_aabb = wp.array(source.geom_aabb.numpy().repeat(data.nworld, 0), wp.vec3, device=model.device)
        self._is_static = bool((solver.mj_model.geom_bodyid[self._geoms.tolist()] == 0).all())
        self._newton_arrays = _get_torch_views(
            model, "shape_scale", "shape_transform", "shape_collision_radius", "shape_color"
        )
        self._solver_arrays = _get_torch_views(source, "geom_size", "geom_pos", "geom_quat", "geom_rbound", "geom_aabb")
        self._world_pos, self._world_matrix = _get_torch_views(data, "geom_xpos", "geom_xmat")

    def write(self, worlds: torch.Tensor, boxes: torch.Tensor) -> None:
        """Write ``boxes`` (n, slots, 10) to ``worlds`` (n,): center, half extents, yaw and RGB, in the body frame."""
        center, half_extents, yaw, colors = boxes.split([3, 3, 1, 3], dim=-1)
        yaw = yaw.squeeze(-1)
        quat, radius = make_yaw_quat(yaw), half_extents.norm(dim=-1)
        shapes, index = self._shapes[worlds], (worlds[:, None], self._geoms)
        newton_values = (half_extents, torch.cat([center, quat], -1), radius, colors)
        for array, value in zip(self._newton_arrays, newton_values, strict=True):
            array[shapes] = value
        aabb = torch.stack([torch.zeros_like(half_extents), half_extents], -2)
        solver_values = (half_extents, center, _to_wxyz(quat), radius, aabb)
        for array, value in zip(self._solver_arrays, solver_values, strict=True):
            array[index] = value
        if self._is_static:  # MuJoCo Warp computes the world poses of static shapes once, not in every step.
            cos, sin, zero = yaw.cos(), yaw.sin(), torch.zeros_like(yaw)
            matrix = torch.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], -1)
            self._world_pos[index], self._world_matrix[index] = center, matrix.unflatten(-1, (3, 3))
        NewtonManager.invalidate_body_state(env_ids=wp.from_torch(worlds.int()))


class MassSlots:
    """The mass properties of the free bodies whose prim paths match ``pattern``, under either MuJoCo preset."""

    def __init__(self, pattern: str) -> None:
        model, solver = NewtonManager.get_model(), get_solver()
        self._mujoco_bodies, self._newton_bodies = _find_indices(model.body_label, pattern, solver.mjc_body_to_newton)
        self._newton_arrays = _get_torch_views(
            model, "body_mass", "body_inv_mass", "body_com", "body_inertia", "body_inv_inertia"
        )
        names = ("body_mass", "body_subtreemass", "body_ipos", "body_inertia", "body_iquat", "body_invweight0")
        self._solver_arrays = _get_torch_views(solver.mjw_model, *names)

    def write(self, worlds: torch.Tensor, properties: torch.Tensor) -> None:
        """Write ``properties`` (n, bodies, 11) to ``worlds``: mass, center of mass, principal moments, xyzw axes."""
        mass, (center, moments, axes) = properties[..., 0], properties[..., 1:].split([3, 3, 4], -1)
        rotation = matrix_from_quat(axes)
        inertia, inverse = (rotation * diagonal[..., None, :] @ rotation.mT for diagonal in (moments, 1 / moments))
        for array, value in zip(self._newton_arrays, (mass, 1 / mass, center, inertia, inverse), strict=True):
            array[self._newton_bodies[worlds]] = value
        # MuJoCo scales a contact's softness by these mean inverse weights.
        inverse_weights = torch.stack([1 / mass, (1 / moments).mean(-1)], -1)
        solver_values = (mass, mass, center, moments, _to_wxyz(axes), inverse_weights)
        for array, value in zip(self._solver_arrays, solver_values, strict=True):
            array[worlds[:, None], self._mujoco_bodies] = value
