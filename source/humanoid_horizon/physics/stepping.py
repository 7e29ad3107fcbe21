"""The compiled loop that steps a range of worlds with one thread's MuJoCo model and data.

A thread owns one model, and loads each world's parameters into it. It culls what cannot collide within the step: static
geoms far from every awake body, empty slots, and sleeping free bodies.
"""

from typing import Any, NamedTuple

import mujoco
import numba
import numpy as np
from mujoco_warp import OverflowType

from humanoid_horizon.physics.mujoco_bindings import cast_to_pointer, mj_contact_force, mj_reset_data, mj_step

EMPTY_HALF_EXTENT = 1e-4
"""A box no larger than this is an empty slot."""

SLEEP_SPEED = 1e-3
SLEEP_STEPS = 3
"""A free body may sleep once every component of its velocity has been below ``SLEEP_SPEED`` for this many steps."""

SWEEP_MARGIN = 0.08
"""Metres added to the distance that a body travels at its current velocity in one step, to allow for acceleration."""

STATE_FIELDS = ("qpos", "qvel", "act")
INPUT_FIELDS = ("ctrl", "qfrc_applied", "xfrc_applied", "mocap_pos", "mocap_quat")
GEOM_FIELDS = ("size", "pos", "quat", "friction", "solref", "solimp", "solmix", "margin", "gap")
GEOM_FLAGS = ("type", "contype", "conaffinity", "condim", "dataid", "priority")
_TYPE_ROW = GEOM_FLAGS.index("type")

CONTACT_ID_COUNT, _SHAPES, _BODIES = 4, 0, 2
"""The width of ``contact_ids``, and the first columns of its two Newton shapes and its two MuJoCo bodies."""
CONTACT_VALUE_COUNT, _POINTS, _NORMAL, _FORCE = 12, 0, 6, 9
"""The width of ``contact_values``, and the first columns of its two body-frame points, its normal and its force."""
_RADIUS = 3
"""The column of a swept sphere that follows its center."""
_MAX_MAGNITUDE = 1e9
"""A larger state or input value counts as divergence. It is below MuJoCo's own limit."""


class CopyTable(NamedTuple):
    """One entry for each per-world float32 array that is copied to or from a float64 array of a thread."""

    source: np.ndarray
    """The address of the per-world array."""
    stride: np.ndarray
    """The number of values for each world."""
    target: np.ndarray
    """The address of the thread's array."""
    element_width: np.ndarray
    """The number of values for each element, such as a geom."""


class WorldArrays(NamedTuple):
    """NumPy views of the solver's arrays. All but Newton's ``body_q`` and ``body_qd`` are indexed by world."""

    qpos: np.ndarray
    qvel: np.ndarray
    qfrc: np.ndarray
    xfrc: np.ndarray
    geom_size: np.ndarray
    geom_pos: np.ndarray
    geom_quat: np.ndarray
    body_q: np.ndarray
    body_qd: np.ndarray
    newton_body: np.ndarray
    newton_shape: np.ndarray
    rest_steps: np.ndarray
    """For how many steps, up to ``SLEEP_STEPS``, each body has been slower than ``SLEEP_SPEED``."""
    contact_count: np.ndarray
    contact_ids: np.ndarray
    contact_values: np.ndarray
    overflow: np.ndarray


class ModelTemplate(NamedTuple):
    """The model fields that are equal in all worlds, before culling."""

    geom_adr: np.ndarray
    geom_num: np.ndarray
    geom_flags: np.ndarray
    """One row for each of ``GEOM_FLAGS``."""
    geom_rbound: np.ndarray
    geom_aabb: np.ndarray
    geom_body: np.ndarray
    body_collision_masks: np.ndarray
    """Two rows: ``contype`` and ``conaffinity``."""
    free_qpos_adr: np.ndarray
    free_dof_adr: np.ndarray
    """Like ``free_qpos_adr``, -1 for a body that may not sleep."""


class ThreadState(NamedTuple):
    """The addresses of one thread's ``mjModel`` and ``mjData``, and live views of their fields."""

    model: int
    data: int
    parameters: CopyTable
    inputs: CopyTable
    state: CopyTable
    geoms: CopyTable
    geom_flags: tuple[np.ndarray, ...]
    geom_rbound: np.ndarray
    geom_aabb: np.ndarray
    geom_num: np.ndarray
    body_contype: np.ndarray
    body_conaffinity: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    xpos: np.ndarray
    xmat: np.ndarray
    warnings: np.ndarray
    ncon: np.ndarray
    contacts: np.ndarray
    current_world: np.ndarray
    """(1,), for the message of a fatal error."""
    scratch: tuple[np.ndarray, ...]
    """The swept spheres (B, 4), the awake mask (B,), the geom in each slot (G,) and a contact wrench (6,)."""


_SPHERE, _CAPSULE, _BOX = (int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}")) for name in ("SPHERE", "CAPSULE", "BOX"))
_ELLIPSOID, _CYLINDER = int(mujoco.mjtGeom.mjGEOM_ELLIPSOID), int(mujoco.mjtGeom.mjGEOM_CYLINDER)
_DIVERGENCE_WARNINGS = tuple(int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}")) for name in ("QPOS", "QVEL", "QACC"))
_ARENA_WARNINGS = tuple(int(getattr(mujoco.mjtWarning, f"mjWARN_{name}FULL")) for name in ("CONTACT", "CNSTR"))
_CONTACT_OVERFLOW, _ARENA_OVERFLOW = int(OverflowType.NARROWPHASE), int(OverflowType.NEFC)

# Nothing here allocates, and reference counting of dozens of arrays in every call would cost a fifth of the step.
_OPTIONS: Any = {"cache": True, "nogil": True, "_nrt": False, "forceinline": True, "error_model": "numpy"}
compile_function = numba.njit(**_OPTIONS)


@compile_function
def _get_row_pointers(copies: CopyTable, index: int, world: int) -> tuple[Any, Any]:
    """Return the source pointer at the row of ``world``, and the target pointer, of entry ``index`` of ``copies``."""
    address = copies.source[index] + 4 * world * copies.stride[index]
    return cast_to_pointer(address, np.float32), cast_to_pointer(copies.target[index], np.float64)


@compile_function
def _load_rows(copies: CopyTable, world: int) -> bool:
    """Copy the rows of ``world`` to the thread, and return whether all values are finite and in MuJoCo's range."""
    is_valid = True
    for index in range(len(copies.source)):
        source, target = _get_row_pointers(copies, index, world)
        for k in range(copies.stride[index]):
            target[k] = source[k]
            is_valid &= abs(source[k]) < _MAX_MAGNITUDE
    return is_valid


@compile_function
def compute_bounding_radius(geom_type: int, size: np.ndarray, fallback: float) -> float:
    """Return the bounding-sphere radius of a primitive geom, or ``fallback`` for another ``geom_type``."""
    if geom_type == _BOX:
        return np.sqrt(size[0] ** 2 + size[1] ** 2 + size[2] ** 2)
    if geom_type == _SPHERE:
        return size[0]
    if geom_type == _CAPSULE:
        return size[0] + size[1]
    if geom_type == _CYLINDER:
        return np.hypot(size[0], size[1])
    if geom_type == _ELLIPSOID:
        return max(size[0], size[1], size[2])
    return fallback


@compile_function
def write_aabb(geom_type: int, size: np.ndarray, fallback: np.ndarray, out: np.ndarray) -> None:
    """Write a geom's bounding box to ``out`` (6,): center and half extents. The broad phase culls pairs by it."""
    for k in range(3):
        out[k], out[3 + k] = fallback[k], fallback[3 + k]
        if geom_type == _BOX or geom_type == _ELLIPSOID:
            out[3 + k] = size[k]
        elif geom_type == _SPHERE or geom_type == _CAPSULE or geom_type == _CYLINDER:
            out[3 + k] = size[0]
    if geom_type == _CAPSULE or geom_type == _CYLINDER:
        out[5] = size[1] + (size[0] if geom_type == _CAPSULE else 0.0)


@compile_function
def _is_empty_slot(worlds: WorldArrays, template: ModelTemplate, world: int, geom: int) -> bool:
    size = worlds.geom_size
    largest = max(size[world, geom, 0], size[world, geom, 1], size[world, geom, 2])
    return template.geom_flags[_TYPE_ROW, geom] == _BOX and largest <= 1.5 * EMPTY_HALF_EXTENT


@compile_function
def _compute_swept_spheres(
    worlds: WorldArrays, template: ModelTemplate, world: int, duration: float, spheres: np.ndarray
) -> None:
    """Write to ``spheres`` (B, 4) a bound on the volume that each body sweeps in ``duration`` seconds."""
    for body in range(1, len(spheres)):
        radius = 0.0
        for geom in range(template.geom_adr[body], template.geom_adr[body] + template.geom_num[body]):
            x, y, z = worlds.geom_pos[world, geom, 0], worlds.geom_pos[world, geom, 1], worlds.geom_pos[world, geom, 2]
            geom_radius = compute_bounding_radius(
                template.geom_flags[_TYPE_ROW, geom], worlds.geom_size[world, geom], template.geom_rbound[geom]
            )
            radius = max(radius, np.sqrt(x * x + y * y + z * z) + geom_radius)
        row, v = worlds.newton_body[world, body], worlds.body_qd
        speed = np.sqrt(v[row, 0] ** 2 + v[row, 1] ** 2 + v[row, 2] ** 2)
        for k in range(3):
            spheres[body, k] = worlds.body_q[row, k]
        spheres[body, _RADIUS] = radius + speed * duration + SWEEP_MARGIN


@compile_function
def _find_awake_bodies(
    worlds: WorldArrays, template: ModelTemplate, world: int, spheres: np.ndarray, awake: np.ndarray
) -> None:
    """Set ``awake`` for the bodies that move or have an applied force, and for those that an awake body may hit."""
    awake[0] = False
    for body in range(1, len(awake)):
        dof = template.free_dof_adr[body]
        awake[body] = dof < 0 or worlds.rest_steps[world, body] < SLEEP_STEPS
        if not awake[body]:
            for k in range(6):
                has_applied_force = worlds.xfrc[world, body, k] != 0 or worlds.qfrc[world, dof + k] != 0
                awake[body] |= has_applied_force or abs(worlds.qvel[world, dof + k]) >= SLEEP_SPEED
    has_changed = True
    while has_changed:
        has_changed = False
        for body in range(1, len(awake)):
            for other in range(1, len(awake)):
                if awake[body]:
                    break
                if awake[other]:
                    squared_distance = 0.0
                    for k in range(3):
                        squared_distance += (spheres[body, k] - spheres[other, k]) ** 2
                    if squared_distance < (spheres[body, _RADIUS] + spheres[other, _RADIUS]) ** 2:
                        awake[body] = has_changed = True


@compile_function
def _is_near_awake_body(
    worlds: WorldArrays, template: ModelTemplate, world: int, geom: int, spheres: np.ndarray, awake: np.ndarray
) -> bool:
    """Return whether the swept sphere of an awake body intersects the static ``geom``. Only boxes are tested."""
    geom_type = template.geom_flags[_TYPE_ROW, geom]
    if geom_type != _BOX:
        return True
    pos, quat, size = worlds.geom_pos, worlds.geom_quat, worlds.geom_size
    w, x, y, z = quat[world, geom, 0], -quat[world, geom, 1], -quat[world, geom, 2], -quat[world, geom, 3]
    hx, hy, hz = size[world, geom, 0], size[world, geom, 1], size[world, geom, 2]
    radius = np.sqrt(hx * hx + hy * hy + hz * hz)
    for body in range(1, len(awake)):
        if not awake[body]:
            continue
        a, b = spheres[body, 0] - pos[world, geom, 0], spheres[body, 1] - pos[world, geom, 1]
        c = spheres[body, 2] - pos[world, geom, 2]
        if a * a + b * b + c * c > (radius + spheres[body, _RADIUS]) ** 2:
            continue
        tx, ty, tz = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        dx = max(abs(a + w * tx + y * tz - z * ty) - hx, 0.0)
        dy = max(abs(b + w * ty + z * tx - x * tz) - hy, 0.0)
        dz = max(abs(c + w * tz + x * ty - y * tx) - hz, 0.0)
        if dx * dx + dy * dy + dz * dz < spheres[body, _RADIUS] ** 2:
            return True
    return False


@compile_function
def _load_geoms(
    worlds: WorldArrays,
    template: ModelTemplate,
    thread: ThreadState,
    world: int,
    spheres: np.ndarray,
    awake: np.ndarray,
    slot_geoms: np.ndarray,
) -> None:
    """Pack the geoms that are not culled into the first slots of each body, and list them in ``slot_geoms``."""
    slot_geoms[:] = -1
    for body in range(len(awake)):
        slot = first = template.geom_adr[body]
        if awake[body] or body == 0:
            for geom in range(first, first + template.geom_num[body]):
                if _is_empty_slot(worlds, template, world, geom):
                    continue
                if body > 0 or _is_near_awake_body(worlds, template, world, geom, spheres, awake):
                    slot_geoms[slot] = geom
                    geom_type, size = template.geom_flags[_TYPE_ROW, geom], worlds.geom_size[world, geom]
                    thread.geom_rbound[slot] = compute_bounding_radius(geom_type, size, template.geom_rbound[geom])
                    write_aabb(geom_type, size, template.geom_aabb[geom], thread.geom_aabb[slot])
                    for k in range(len(GEOM_FLAGS)):
                        thread.geom_flags[k][slot] = template.geom_flags[k, geom]
                    slot += 1
        thread.geom_num[body] = slot - first
        thread.body_contype[body] = template.body_collision_masks[0, body] if slot > first else 0
        thread.body_conaffinity[body] = template.body_collision_masks[1, body] if slot > first else 0
    for index in range(len(GEOM_FIELDS)):
        source, target = _get_row_pointers(thread.geoms, index, world)
        width = thread.geoms.element_width[index]
        for slot in range(len(slot_geoms)):
            if slot_geoms[slot] >= 0:
                for k in range(width):
                    target[slot * width + k] = source[slot_geoms[slot] * width + k]


@compile_function
def _store_contacts(
    worlds: WorldArrays,
    template: ModelTemplate,
    thread: ThreadState,
    world: int,
    awake: np.ndarray,
    slot_geoms: np.ndarray,
    force: np.ndarray,
) -> None:
    """Store the contacts with a nonzero force, or flag an overflow. Sleeping bodies keep their previous contacts."""
    ids, values, count = worlds.contact_ids, worlds.contact_values, 0
    for row in range(worlds.contact_count[world]):
        if not (awake[ids[world, row, _BODIES]] or awake[ids[world, row, _BODIES + 1]]):
            for k in range(CONTACT_ID_COUNT):
                ids[world, count, k] = ids[world, row, k]
            for k in range(CONTACT_VALUE_COUNT):
                values[world, count, k] = values[world, row, k]
            count += 1
    for index in range(thread.ncon[0]):
        contact = thread.contacts[index]
        if contact.efc_address < 0:
            continue
        mj_contact_force(thread.model, thread.data, np.int32(index), force.ctypes.data)
        if force[0] == 0:
            continue
        if count == ids.shape[1]:
            worlds.overflow[world] |= _CONTACT_OVERFLOW
            break
        frame, pos = contact.frame, contact.pos
        for side in range(2):
            geom = slot_geoms[contact.geom[side]]
            body = template.geom_body[geom]
            ids[world, count, _SHAPES + side] = worlds.newton_shape[world, geom]
            ids[world, count, _BODIES + side] = body
            for k in range(3):
                local = 0.0
                for j in range(3):
                    point = pos[j] + (side - 0.5) * contact.dist * frame[j]
                    local += thread.xmat[body, 3 * j + k] * (point - thread.xpos[body, j])
                values[world, count, _POINTS + 3 * side + k] = local
        for k in range(3):
            values[world, count, _NORMAL + k] = frame[k]
            world_force = frame[k] * force[0] + frame[3 + k] * force[1] + frame[6 + k] * force[2]
            values[world, count, _FORCE + k] = -world_force
        count += 1
    worlds.contact_count[world] = count


@compile_function
def _store_state(
    worlds: WorldArrays, template: ModelTemplate, thread: ThreadState, world: int, awake: np.ndarray
) -> None:
    """Copy the thread's state to ``world`` and update ``rest_steps``. Sleeping bodies keep their poses."""
    for body in range(1, len(awake)):
        qpos_adr, dof = template.free_qpos_adr[body], template.free_dof_adr[body]
        if dof < 0:
            continue
        is_at_rest = True
        for k in range(7):
            if not awake[body]:
                thread.qpos[qpos_adr + k] = worlds.qpos[world, qpos_adr + k]
        for k in range(6):
            if not awake[body]:
                thread.qvel[dof + k] = 0.0
            is_at_rest &= abs(thread.qvel[dof + k]) < SLEEP_SPEED
        worlds.rest_steps[world, body] = min(worlds.rest_steps[world, body] + 1, SLEEP_STEPS) if is_at_rest else 0
    for index in range(len(STATE_FIELDS)):
        row, result = _get_row_pointers(thread.state, index, world)
        for k in range(thread.state.stride[index]):
            row[k] = result[k]


@compile_function
def step_worlds(
    worlds: WorldArrays, template: ModelTemplate, thread: ThreadState, first: int, end: int, step_count: int, dt: float
) -> None:
    """Advance worlds ``first`` to ``end - 1``, and set MuJoCo Warp's overflow flags for those that drop contacts.

    MuJoCo silently resets its data when a simulation diverges. Such a world gets a state of NaN, as on the GPU.
    """
    spheres, awake, slot_geoms, force = thread.scratch
    for world in range(first, end):
        thread.current_world[0] = world
        _load_rows(thread.parameters, world)
        is_valid = _load_rows(thread.state, world) & _load_rows(thread.inputs, world)
        if is_valid:
            _compute_swept_spheres(worlds, template, world, step_count * dt, spheres)
            _find_awake_bodies(worlds, template, world, spheres, awake)
            _load_geoms(worlds, template, thread, world, spheres, awake, slot_geoms)
            for _ in range(step_count):
                mj_step(thread.model, thread.data)
            for warning in _ARENA_WARNINGS:
                if thread.warnings[warning]:
                    worlds.overflow[world] |= _ARENA_OVERFLOW
                    thread.warnings[warning] = 0
            for warning in _DIVERGENCE_WARNINGS:
                is_valid &= thread.warnings[warning] == 0
        if is_valid:
            _store_state(worlds, template, thread, world, awake)
            _store_contacts(worlds, template, thread, world, awake, slot_geoms, force)
        else:
            worlds.qpos[world] = np.nan
            worlds.contact_count[world] = 0
            mj_reset_data(thread.model, thread.data)


@compile_function
def gather_contacts(recorded: Any, shapes: tuple[np.ndarray, ...], vectors: tuple[np.ndarray, ...]) -> int:
    """Concatenate the ``recorded`` contacts of all worlds into ``shapes`` and ``vectors``, and return their count."""
    counts, ids, values = recorded
    total = 0
    for world in range(len(counts)):
        for row in range(counts[world]):
            for side in range(2):
                shapes[side][total] = ids[world, row, _SHAPES + side]
            for index in range(4):
                for k in range(3):
                    vectors[index][total, k] = values[world, row, 3 * index + k]
            total += 1
    return total
