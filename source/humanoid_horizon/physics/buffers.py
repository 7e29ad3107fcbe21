"""Sizing and monitoring of the contact buffers, under any preset."""

from collections.abc import Callable
from typing import Any

from isaaclab_newton.physics import NewtonCfg
from isaaclab_ov.physics import OvPhysxCfg

_PHYSX_ENTRIES_PER_PAIR = {
    "gpu_max_rigid_patch_count": 2,
    "gpu_max_rigid_contact_count": 8,
    "gpu_found_lost_pairs_capacity": 8,
    "gpu_total_aggregate_pairs_capacity": 8,
    "gpu_collision_stack_size": 512,
}
"""Entries, or bytes of the stack, for each touching pair of shapes. PhysX also stores pairs within its contact offset,
so these are about twice what touching pairs need."""


def size_buffers(physics_cfg: Any, pair_count: int, env_count: int) -> None:
    """Size the buffers for ``pair_count`` touching pairs of shapes in each of ``env_count`` environments.

    A size that differs from its default is the user's, and is kept.
    """
    if isinstance(physics_cfg, NewtonCfg):
        solver_cfg = physics_cfg.solver_cfg
        solver_cfg.nconmax, solver_cfg.njmax = solver_cfg.compute_buffer_sizes(pair_count, env_count)
        return
    defaults = type(physics_cfg)()
    for setting, entries_per_pair in _PHYSX_ENTRIES_PER_PAIR.items():
        if getattr(physics_cfg, setting, None) == (default := getattr(defaults, setting, 0)):
            size = min(entries_per_pair * pair_count * env_count, 2**31 - 1)
            setattr(physics_cfg, setting, max(default, size))


def make_overflow_check(sim_cfg: Any, describe_env: Callable[[int], str], densest_room: str) -> Callable[[], None]:
    """Return a function that raises ``BufferOverflowError`` once the running simulation has dropped contacts.

    It reads host memory only. MuJoCo identifies the environment, whose index ``describe_env`` converts to text.
    PhysX does not, so its message names ``densest_room``.
    """
    from humanoid_horizon.physics.manager import get_solver
    from humanoid_horizon.physics.physx_overflow import IsaacSimOverflowMonitor, OvPhysxOverflowMonitor

    if isinstance(sim_cfg.physics, NewtonCfg):
        get_solver().describe_world = describe_env
        return get_solver().check_overflow
    location = f"the PhysX scene, whose densest room is {densest_room!r}"
    if isinstance(sim_cfg.physics, OvPhysxCfg):
        return OvPhysxOverflowMonitor(sim_cfg.physics, location).check_overflow
    if sim_cfg.device == "cpu":  # PhysX grows its CPU buffers.
        return lambda: None
    return IsaacSimOverflowMonitor(sim_cfg.physics, location, sim_cfg.physics_prim_path).check_overflow
