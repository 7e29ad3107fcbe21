"""The physics presets, selected with ``physics=NAME``."""

import importlib.util

import torch
from isaaclab.physics import PhysxAutoCfg
from isaaclab.utils import configclass
from isaaclab_newton import physics as newton_physics
from isaaclab_newton.physics import NewtonCfg, NewtonShapeCfg
from isaaclab_ov.physics import OvPhysxCfg
from isaaclab_physx.physics import PhysxCfg
from isaaclab_tasks.utils import PresetCfg

from humanoid_horizon.errors import InputError

SUBSTEPS = 2
"""Physics steps in one control step."""

_DEFAULT_PAIR_COUNT = 16
"""Touching pairs of shapes in each world, for a task that gives no estimate."""
_ROWS_PER_CONTACT = 3
_JOINT_LIMIT_ROWS = 28
"""A margin for the joint limits that are active at once."""
_MIN_TOTAL_CONTACTS = 2048
"""The contacts of all worlds together. A few worlds cannot average out their peaks, and the margin costs little."""
_CONTACT_TIME_CONSTANT = 0.034
"""Seconds: just over two physics steps."""


@configclass
class MJWarpSolverCfg(newton_physics.MJWarpSolverCfg):
    """MuJoCo Warp, with an error for a buffer overflow. Isaac Lab derives the name that it prints from the class's."""

    class_type: str = "humanoid_horizon.physics.manager:NewtonCheckedMJWarpManager"

    nconmax: int | None = None
    """Contacts for each world. None derives it from the task's estimate."""
    njmax: int | None = None
    """Constraint rows for each world. None derives it from the estimate, or from ``nconmax`` if that is larger."""

    def estimate_contact_count(self, pair_count: int) -> int:
        """Return the contacts that ``pair_count`` touching pairs of boxes generate at most."""
        return 4 * pair_count

    def compute_buffer_sizes(
        self, pair_count: int = _DEFAULT_PAIR_COUNT, env_count: int | None = None
    ) -> tuple[int, int]:
        """Return ``nconmax`` and ``njmax`` for ``pair_count`` touching pairs in a world. Explicit values are kept."""
        for name in ("nconmax", "njmax"):
            if (value := getattr(self, name)) is not None and (type(value) is not int or value < 1):
                raise InputError(f"env.sim.physics.solver_cfg.{name}={value!r}: expected a positive integer or None")
        contact_count = self.estimate_contact_count(pair_count)
        nconmax = self.nconmax or max(contact_count, _MIN_TOTAL_CONTACTS // env_count if env_count else 0)
        return nconmax, self.njmax or _ROWS_PER_CONTACT * max(contact_count, self.nconmax or 0) + _JOINT_LIMIT_ROWS


@configclass
class ThreadedMuJoCoSolverCfg(MJWarpSolverCfg):
    """Native MuJoCo on several threads."""

    class_type: str = "humanoid_horizon.physics.manager:NewtonThreadedMuJoCoManager"

    num_threads: int | None = None
    """None uses every core that the process may run on. The result does not depend on it."""

    def estimate_contact_count(self, pair_count: int) -> int:
        """Native MuJoCo generates up to eight contacts between two boxes."""
        return 8 * pair_count


def _make_newton_cfg(solver_type: type[MJWarpSolverCfg]) -> NewtonCfg:
    """Return the model and solver settings that both MuJoCo presets share.

    The Euler integrator keeps joint damping explicit: with implicit damping, contacts chatter and a grasped box slides
    out. The friction cone is elliptic: under the default pyramidal approximation, an object creeps through a firm grasp
    at about 1 cm/s. The shape gains give a critically damped contact.
    """
    solver_cfg = solver_type(integrator="euler", cone="elliptic", impratio=2.0, iterations=12, ls_iterations=12)
    solver_cfg.tolerance = 1e-4
    shape_cfg = NewtonShapeCfg(ke=1 / _CONTACT_TIME_CONSTANT**2, kd=2 / _CONTACT_TIME_CONSTANT, gap=0.0)
    return NewtonCfg(solver_cfg=solver_cfg, num_substeps=SUBSTEPS, default_shape_cfg=shape_cfg)


def _is_isaac_sim_installed() -> bool:
    """Return whether ``isaacsim`` is a regular package. Isaac Lab's importers alone install a namespace package."""
    spec = importlib.util.find_spec("isaacsim")
    return spec is not None and spec.origin is not None


@configclass
class PhysicsPresetCfg(PresetCfg):
    """``newton_mjwarp`` where there is CUDA, otherwise ``mujoco_cpu``."""

    mujoco_cpu = _make_newton_cfg(ThreadedMuJoCoSolverCfg)
    newton_mjwarp = _make_newton_cfg(MJWarpSolverCfg)
    isaacsim_physx = PhysxCfg()
    ovphysx = OvPhysxCfg()
    # With both set, Isaac Lab selects Isaac Sim only if a renderer or visualizer requires Kit.
    physx = PhysxAutoCfg(isaacsim_physx=PhysxCfg(), ovphysx=None if _is_isaac_sim_installed() else OvPhysxCfg())
    default: NewtonCfg | None = None

    def __post_init__(self) -> None:
        if self.default is None:
            self.default = self.newton_mjwarp if torch.cuda.is_available() else self.mujoco_cpu


def check_backend_installed(physics_cfg: object) -> None:
    """Raise ``InputError`` if ``physics_cfg`` needs the missing ``ovphysx``. Isaac Lab reports a missing Isaac Sim."""
    if isinstance(physics_cfg, OvPhysxCfg) and importlib.util.find_spec("ovphysx") is None:
        raise InputError(
            "PhysX without Isaac Sim needs the package ovphysx: install 'isaaclab[ovphysx]==3.0.0', "
            "or use physics=mujoco_cpu or physics=newton_mjwarp."
        )


def get_preset_name(physics: object) -> str:
    """Return the preset name of the resolved configuration ``physics``. Both PhysX backends give ``"physx"``."""
    if not isinstance(physics, NewtonCfg):
        return "physx"
    return "mujoco_cpu" if isinstance(physics.solver_cfg, ThreadedMuJoCoSolverCfg) else "newton_mjwarp"
