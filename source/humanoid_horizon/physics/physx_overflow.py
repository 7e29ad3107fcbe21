"""Detection of GPU buffer overflows in PhysX, which reports them for the whole scene and keeps simulating."""

import logging
from typing import Any

from humanoid_horizon.physics.overflow import BufferOverflowError, format_overflow

_LOG_FRAGMENTS = {
    "patch buffer overflow": "gpu_max_rigid_patch_count",
    "contact buffer overflow": "gpu_max_rigid_contact_count",
    "force buffer overflow": "gpu_max_rigid_contact_count",
    "::collisionstacksize": "gpu_collision_stack_size",
    "::foundlostpairscapacity": "gpu_found_lost_pairs_capacity",
    "::foundlostaggregatepairscapacity": "gpu_found_lost_aggregate_pairs_capacity",
    "::totalaggregatepairscapacity": "gpu_total_aggregate_pairs_capacity",
}
"""A lower-case fragment of each overflow message of PhysX, and the setting that sizes that buffer."""

_STATISTICS = {
    "gpu_mem_rigid_patch_count": "gpu_max_rigid_patch_count",
    "gpu_mem_rigid_contact_count": "gpu_max_rigid_contact_count",
    "gpu_mem_found_lost_pairs": "gpu_found_lost_pairs_capacity",
    "gpu_mem_found_lost_aggregate_pairs": "gpu_found_lost_aggregate_pairs_capacity",
    "gpu_mem_total_aggregate_pairs": "gpu_total_aggregate_pairs_capacity",
    "gpu_mem_collision_stack_size": "gpu_collision_stack_size",
}
"""Each required size in Isaac Sim's ``PhysicsSceneStats``, and the setting that must be at least as large."""


class OvPhysxOverflowMonitor(logging.Filter):
    """Finds overflow messages in the log of ``ovphysx``, which has no statistics interface."""

    def __init__(self, physics_cfg: Any, location: str) -> None:
        import ovphysx

        super().__init__()
        self._physics_cfg, self._location = physics_cfg, location
        self._setting: str | None = None
        logger = logging.getLogger(f"{__name__}.ovphysx")
        logger.filters = [self]
        logger.setLevel(logging.WARNING)
        ovphysx.enable_python_logging(logger.name, min_severity=ovphysx.LogLevel.WARNING)

    def filter(self, record: logging.LogRecord) -> bool:
        """Store the setting that an overflow message refers to. Drop every record: ``ovphysx`` has printed it."""
        message = record.getMessage().lower()
        self._setting = self._setting or next((name for text, name in _LOG_FRAGMENTS.items() if text in message), None)
        return False

    def check_overflow(self) -> None:
        """Raise :class:`BufferOverflowError` if an overflow has been logged."""
        if setting := self._setting:
            raise BufferOverflowError(format_overflow(self._location, setting, getattr(self._physics_cfg, setting)))


class IsaacSimOverflowMonitor:
    """Compares the buffer sizes that PhysX required in its last step with the configured ones."""

    def __init__(self, physics_cfg: Any, location: str, scene_prim_path: str) -> None:
        from isaaclab.sim.utils import get_current_stage_id
        from omni.physx import get_physx_statistics_interface
        from omni.physx.bindings._physx import PhysicsSceneStats
        from pxr import PhysicsSchemaTools

        self._physics_cfg, self._location = physics_cfg, location
        self._interface, self._statistics = get_physx_statistics_interface(), PhysicsSceneStats()
        self._scene_ids = get_current_stage_id(), PhysicsSchemaTools.sdfPathToInt(scene_prim_path)

    def check_overflow(self) -> None:
        """Raise :class:`BufferOverflowError` if a required size exceeds its setting."""
        if self._interface.get_physx_scene_statistics(*self._scene_ids, self._statistics):
            for statistic, setting in _STATISTICS.items():
                if getattr(self._statistics, statistic) > (capacity := getattr(self._physics_cfg, setting)):
                    raise BufferOverflowError(format_overflow(self._location, setting, capacity))
