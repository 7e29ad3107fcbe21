"""A Newton solver that steps every world with native MuJoCo, on all cores."""

import copy
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import mujoco
import numpy as np
import psutil
import warp as wp
from newton import Contacts, Control, Model, ModelFlags, State

from humanoid_horizon.physics import stepping
from humanoid_horizon.physics.fatal_errors import report_fatal_errors
from humanoid_horizon.physics.mujoco_bindings import set_arena_size, view_contacts
from humanoid_horizon.physics.overflow import SolverMuJoCoChecked

_WORLDS_PER_CHUNK = 32
"""The unit of work that a thread takes from the queue."""

_ARENA_BASE_BYTES, _ARENA_BYTES_PER_ROW = 64 << 20, 4 << 10
"""Each thread's MuJoCo arena, which holds contacts, constraints and the stack. Unused pages are never resident."""

_INERTIAL_FIELDS = ("body_ipos", "body_iquat", "body_mass", "body_subtreemass", "body_inertia", "body_invweight0")
_OTHER_FIELDS = (
    *("qpos0", "qpos_spring", "body_pos", "body_quat", "body_gravcomp", "site_pos", "site_quat"),
    *("jnt_solref", "jnt_solimp", "jnt_pos", "jnt_axis", "jnt_stiffness", "jnt_range", "jnt_actfrcrange", "jnt_margin"),
    *("dof_armature", "dof_damping", "dof_invweight0", "dof_frictionloss", "dof_solimp", "dof_solref"),
    *("actuator_gainprm", "actuator_biasprm", "actuator_ctrlrange", "actuator_forcerange", "actuator_gear"),
    *("eq_solref", "eq_solimp", "eq_data"),
)


def count_available_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(psutil.Process().cpu_affinity()) if hasattr(psutil.Process, "cpu_affinity") else os.cpu_count() or 1


def _pair_fields(source: Any, target: Any, names: Sequence[str]) -> list[tuple[wp.array, np.ndarray]]:
    return [(getattr(source, name), getattr(target, name)) for name in names]


def _make_copy_table(pairs: Sequence[tuple[wp.array, np.ndarray]]) -> stepping.CopyTable:
    rows = [(source.ptr or 0, target.size, target.ctypes.data, target[:1].size) for source, target in pairs]
    return stepping.CopyTable(*np.array(rows, dtype=np.int64).T.copy())


class SolverMuJoCoThreaded(SolverMuJoCoChecked):
    """Newton's MuJoCo solver, with each world stepped by MuJoCo's C library on one of several threads.

    The parent still converts the model, the controls and the states, and its per-world arrays (``mjw_model`` and
    ``mjw_data``) remain the only persistent storage. Each world therefore has its own sizes, masses and frictions.
    """

    def __init__(self, model: Model, *, njmax: int, num_threads: int | None = None, **options: Any) -> None:
        if not model.device.is_cpu:
            raise ValueError(f"mujoco_cpu runs on the CPU, not on {model.device}: add --device cpu.")
        self._threads: list[stepping.ThreadState] = []
        self._threads_are_stale = True
        super().__init__(model, njmax=None, **options)  # MuJoCo Warp's constraint arrays stay unused.
        self.njmax = njmax
        if self.mj_model.npair or self.mj_model.ntendon:
            raise NotImplementedError("mujoco_cpu supports neither tendons nor explicit contact pairs.")
        self.num_threads = num_threads or count_available_cores()
        self._pool = ThreadPoolExecutor(self.num_threads, thread_name_prefix="mujoco")
        self._template = self._make_template()
        shape = (self.mjw_data.nworld, self.mjw_data.naconmax // self.mjw_data.nworld)
        self._rest_steps = np.zeros((shape[0], self.mj_model.nbody), np.int32)
        self._contacts = (
            np.zeros(shape[0], np.int32),
            np.zeros((*shape, stepping.CONTACT_ID_COUNT), np.int32),
            np.zeros((*shape, stepping.CONTACT_VALUE_COUNT), np.float32),
        )

    def build_world_model(self, world: int) -> mujoco.MjModel:
        """Return the MuJoCo model of ``world``, with no geom culled."""
        model = copy.copy(self.mj_model)
        for name in (*_INERTIAL_FIELDS, *_OTHER_FIELDS, *(f"geom_{field}" for field in stepping.GEOM_FIELDS)):
            target = getattr(model, name)
            target[:] = getattr(self.mjw_model, name).numpy()[world].reshape(target.shape)
        model.opt.gravity[:] = self.mjw_model.opt.gravity.numpy()[world]
        for geom in range(model.ngeom):
            geom_type, size = model.geom_type[geom], model.geom_size[geom]
            model.geom_rbound[geom] = stepping.compute_bounding_radius(geom_type, size, model.geom_rbound[geom])
            stepping.write_aabb(geom_type, size, self.mj_model.geom_aabb[geom], model.geom_aabb[geom])
        # These flags and the mid-phase's bounding volume trees were compiled for the first world's parameters.
        model.geom_sameframe[:] = model.body_sameframe[:] = model.site_sameframe[:] = 0
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)
        # The same solution in a quarter less time. Without a warm start, a step depends only on the state.
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_WARMSTART) | int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
        model.opt.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
        set_arena_size(model, _ARENA_BASE_BYTES + _ARENA_BYTES_PER_ROW * self.njmax)
        return model

    def step(
        self,
        state_in: State,
        state_out: State,
        control: Control | None,
        contacts: Contacts | None,
        dt: float,
        step_count: int = 1,
    ) -> None:
        """Advance all worlds by ``step_count`` steps of ``dt`` seconds with the same controls."""
        if state_out.body_qdd is not None or state_out.body_parent_f is not None:
            raise NotImplementedError("mujoco_cpu does not report what the IMU and joint-wrench sensors read.")
        if self._threads_are_stale:
            self._build_threads()
        for model, _ in self._mujoco_instances:
            model.opt.timestep = dt
        self._apply_mjc_control(self.model, state_in, control, self.mjw_data)
        self._update_mjc_data(self.mjw_data, self.model, state_in)
        worlds, world_count = self._view_worlds(state_in), self.mjw_data.nworld

        def step_chunks(thread: stepping.ThreadState, chunks: Iterator[int]) -> None:
            with report_fatal_errors(lambda cause: self._format_fatal_error(int(thread.current_world[0]), cause)):
                for first in chunks:
                    end = min(first + _WORLDS_PER_CHUNK, world_count)
                    stepping.step_worlds(worlds, self._template, thread, first, end, step_count, dt)

        chunks = iter(range(0, world_count, _WORLDS_PER_CHUNK))
        chunk_count = math.ceil(world_count / _WORLDS_PER_CHUNK)
        futures = [self._pool.submit(step_chunks, thread, chunks) for thread in self._threads[1:chunk_count]]
        step_chunks(self._threads[0], chunks)
        for future in futures:
            future.result()
        self._update_newton_state(self.model, state_out, self.mjw_data, state_prev=state_in)

    def update_contacts(self, contacts: Contacts, state: State | None = None) -> None:
        """Write the contacts of the last step to ``contacts``."""
        shapes = (contacts.rigid_contact_shape0.numpy(), contacts.rigid_contact_shape1.numpy())
        arrays: Any = (
            contacts.rigid_contact_point0,
            contacts.rigid_contact_point1,
            contacts.rigid_contact_normal,
            contacts.force,
        )
        vectors = tuple(array.numpy() for array in arrays)
        contacts.rigid_contact_count.fill_(stepping.gather_contacts(self._contacts, shapes, vectors))

    def reset(self, state: State, world_mask: wp.array | None = None, flags: int | None = None) -> None:
        """Clear the solver state of the worlds in ``world_mask``, and wake their bodies."""
        if flags != 0:  # With 0 the parent would only clear, in all worlds, inputs that each step overwrites.
            super().reset(state, world_mask, flags)
        worlds = slice(None) if world_mask is None else world_mask.numpy()[: len(self._rest_steps)]
        self._rest_steps[worlds] = self.mjw_data.act.numpy()[worlds] = 0

    def notify_model_changed(self, flags: ModelFlags | int) -> None:
        """Apply changes of the Newton model. The threads' models are rebuilt before the next step."""
        super().notify_model_changed(flags)
        self._threads_are_stale = True

    def _format_fatal_error(self, world: int, cause: str) -> str:
        message = f"MuJoCo failed in {self.describe_world(world)}: {cause}"
        if "memory" in cause or "overflow" in cause:
            message += (
                f". Enlarge its arena, for example with env.sim.physics.solver_cfg.njmax={4 * self.njmax + 2**14}"
            )
        return message

    def _make_template(self) -> stepping.ModelTemplate:
        model = self.mj_model
        free_qpos_adr, free_dof_adr = np.full((2, model.nbody), -1, np.int32)
        for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE):
            body = model.jnt_bodyid[joint]
            if body not in model.body_parentid and not model.neq:
                free_qpos_adr[body], free_dof_adr[body] = model.jnt_qposadr[joint], model.jnt_dofadr[joint]
        return stepping.ModelTemplate(
            geom_adr=model.body_geomadr.copy(),
            geom_num=model.body_geomnum.copy(),
            geom_flags=np.stack([getattr(model, f"geom_{name}") for name in stepping.GEOM_FLAGS]),
            geom_rbound=model.geom_rbound.copy(),
            geom_aabb=model.geom_aabb.copy(),
            geom_body=model.geom_bodyid.copy(),
            body_collision_masks=np.stack([model.body_contype, model.body_conaffinity]),
            free_qpos_adr=free_qpos_adr,
            free_dof_adr=free_dof_adr,
        )

    def _build_threads(self) -> None:
        """Create each thread's model from the first world, with a copy table of the fields that vary by world."""
        arrays = {name: getattr(self.mjw_model, name).numpy() for name in _OTHER_FIELDS}
        varying_fields = [*_INERTIAL_FIELDS, *(name for name, rows in arrays.items() if (rows != rows[:1]).any())]
        models = [self.build_world_model(0) for _ in range(self.num_threads)]
        self._mujoco_instances = [(model, mujoco.MjData(model)) for model in models]
        self._threads = [self._make_thread_state(model, data, varying_fields) for model, data in self._mujoco_instances]
        self._rest_steps[:] = 0
        self._threads_are_stale = False

    def _make_thread_state(
        self, model: mujoco.MjModel, data: mujoco.MjData, varying_fields: Sequence[str]
    ) -> stepping.ThreadState:
        parameters = _pair_fields(self.mjw_model, model, varying_fields)
        geom_fields = [f"geom_{name}" for name in stepping.GEOM_FIELDS]
        ncon, contacts = view_contacts(data)
        return stepping.ThreadState(
            model=model._address,
            data=data._address,
            parameters=_make_copy_table([*parameters, (self.mjw_model.opt.gravity, model.opt.gravity)]),
            inputs=_make_copy_table(_pair_fields(self.mjw_data, data, stepping.INPUT_FIELDS)),
            state=_make_copy_table(_pair_fields(self.mjw_data, data, stepping.STATE_FIELDS)),
            geoms=_make_copy_table(_pair_fields(self.mjw_model, model, geom_fields)),
            geom_flags=tuple(getattr(model, f"geom_{name}") for name in stepping.GEOM_FLAGS),
            geom_rbound=model.geom_rbound,
            geom_aabb=model.geom_aabb,
            geom_num=model.body_geomnum,
            body_contype=model.body_contype,
            body_conaffinity=model.body_conaffinity,
            qpos=data.qpos,
            qvel=data.qvel,
            xpos=data.xpos,
            xmat=data.xmat,
            warnings=data.warning.number,
            ncon=ncon,
            contacts=contacts,
            current_world=np.zeros(1, int),
            scratch=(np.zeros((model.nbody, 4)), np.zeros(model.nbody, bool), np.zeros(model.ngeom, int), np.zeros(6)),
        )

    def _view_worlds(self, state: State) -> stepping.WorldArrays:
        data, model = self.mjw_data, self.mjw_model
        arrays: Any = (
            *(data.qpos, data.qvel, data.qfrc_applied, data.xfrc_applied),
            *(model.geom_size, model.geom_pos, model.geom_quat, state.body_q, state.body_qd),
            *(self.mjc_body_to_newton, self.mjc_geom_to_newton_shape),
        )
        return stepping.WorldArrays._make(
            [*(array.numpy() for array in arrays), self._rest_steps, *self._contacts, data.overflow.numpy()]
        )
