"""The Isaac Lab physics managers of the two MuJoCo presets."""

from typing import Any

from isaaclab_newton.physics import NewtonManager, NewtonMJWarpManager
from newton import Contacts, Model
from newton.solvers import SolverMuJoCo

from humanoid_horizon.physics.overflow import SolverMuJoCoChecked
from humanoid_horizon.physics.presets import MJWarpSolverCfg, ThreadedMuJoCoSolverCfg
from humanoid_horizon.physics.solver import SolverMuJoCoThreaded


def get_solver() -> Any:
    """Return the solver of the running simulation, under either MuJoCo preset. Isaac Lab has no public accessor."""
    return NewtonManager._solver


class NewtonCheckedMJWarpManager(NewtonMJWarpManager):
    """Runs :class:`SolverMuJoCoChecked`. Isaac Lab selects its Newton assets because this name starts with Newton."""

    @classmethod
    def step(cls) -> None:
        """Step the simulation, and raise for an overflow: on a CPU in the same step, on CUDA by the next."""
        super().step()
        if solver := get_solver():
            solver.fetch_overflow_flags()
            solver.check_overflow()

    @classmethod
    def _get_solver_options(cls, solver_cfg: MJWarpSolverCfg) -> dict[str, Any]:
        options = cls._filter_solver_kwargs(SolverMuJoCo, solver_cfg)
        options.pop("ls_parallel", None)  # Newton warns that it is deprecated.
        options["nconmax"], options["njmax"] = solver_cfg.compute_buffer_sizes()
        return options

    @classmethod
    def _create_solver(cls, model: Model, solver_cfg: MJWarpSolverCfg) -> SolverMuJoCoChecked:
        return SolverMuJoCoChecked(model, **cls._get_solver_options(solver_cfg))


class NewtonThreadedMuJoCoManager(NewtonCheckedMJWarpManager):
    """Runs :class:`SolverMuJoCoThreaded`."""

    @classmethod
    def _create_solver(cls, model: Model, solver_cfg: ThreadedMuJoCoSolverCfg) -> SolverMuJoCoThreaded:
        return SolverMuJoCoThreaded(model, num_threads=solver_cfg.num_threads, **cls._get_solver_options(solver_cfg))

    @classmethod
    def _run_solver_substeps(cls, contacts: Contacts | None) -> None:
        """Run all substeps of each world in one call. Applied forces stay constant over them."""
        state = cls.backend.state_0
        for callback in cls._state_force_callbacks:
            callback(state)
        get_solver().step(state, state, cls.backend.control, contacts, cls._solver_dt, step_count=cls._num_substeps)
        state.clear_forces()
