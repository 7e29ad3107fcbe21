"""Numba bindings of MuJoCo's C functions, and live views of the fields that its Python bindings copy."""

import ctypes
import itertools
from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
import numpy as np
from mujoco.introspect import ast_nodes, structs
from numba import types
from numba.extending import intrinsic

LIBRARY_PATH = next(
    p for p in Path(mujoco.__file__).parent.glob("*mujoco*") if p.name.startswith(("libmujoco", "mujoco.d"))
)
llvmlite.binding.load_library_permanently(str(LIBRARY_PATH))

mj_step: Any = types.ExternalFunction("mj_step", types.void(types.intp, types.intp))
mj_reset_data: Any = types.ExternalFunction("mj_resetData", types.void(types.intp, types.intp))
mj_contact_force: Any = types.ExternalFunction(
    "mj_contactForce", types.void(types.intp, types.intp, types.int32, types.intp)
)

_SCALAR_DTYPES = {
    "char": "i1",
    "int": "i4",
    "mjtNum": "f8",
    "mjtSize": "i8",
    "size_t": "u8",
    "mjtBool": "u1",
} | dict.fromkeys(("uintptr_t", "uint64_t"), "u8")


def _type_pointer_cast(_: Any, address: Any, element: Any) -> Any:
    """Return the signature and code generator that cast the integer ``address`` to a pointer to ``element``."""
    result = types.CPointer(element.instance_type)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return result(address, element), generate_code


cast_to_pointer: Any = intrinsic(_type_pointer_cast)


def _get_dtype(c_type: Any) -> np.dtype:
    """Return the NumPy dtype of ``c_type``, from MuJoCo's introspection data."""
    if isinstance(c_type, ast_nodes.PointerType):
        return np.dtype(np.uintp)
    if isinstance(c_type, ast_nodes.ArrayType):
        return np.dtype((_get_dtype(c_type.inner_type), c_type.extents))
    if c_type.name in _SCALAR_DTYPES:
        return np.dtype(_SCALAR_DTYPES[c_type.name])
    fields: Any = structs.STRUCTS[c_type.name].fields
    return np.dtype([(field.name, _get_dtype(field.type)) for field in fields], align=True)


def view_structs(address: int, count: int, struct: str) -> np.ndarray:
    """Return a live structured array of ``count`` MuJoCo structs of type ``struct`` at ``address``."""
    dtype = _get_dtype(ast_nodes.ValueType(struct))
    return np.frombuffer((ctypes.c_char * (count * dtype.itemsize)).from_address(address), dtype)


def set_arena_size(model: mujoco.MjModel, byte_count: int) -> None:
    """Set ``model.narena``, which the bindings expose read-only. It applies to each ``MjData`` created afterwards."""
    fields: Any = structs.STRUCTS["mjModel"].fields
    sizes = itertools.takewhile(lambda field: field.type == ast_nodes.ValueType("mjtSize"), fields)
    offset = [field.name for field in sizes].index("narena") * ctypes.sizeof(ctypes.c_int64)
    narena = ctypes.c_int64.from_address(model._address + offset)
    if narena.value != model.narena:
        raise RuntimeError(f"The layout of mjModel in MuJoCo {mujoco.__version__} differs from its description.")
    narena.value = byte_count


def view_contacts(data: mujoco.MjData) -> tuple[np.ndarray, np.ndarray]:
    """Return live views of ``data.ncon`` and of the contact array, which is at the start of the arena."""
    record = view_structs(data._address, 1, "mjData")
    if record["qpos"][0] != data.qpos.ctypes.data or record["contact"][0] != record["arena"][0]:
        raise RuntimeError(f"The layout of mjData in MuJoCo {mujoco.__version__} differs from its description.")
    capacity = data.narena // _get_dtype(ast_nodes.ValueType("mjContact")).itemsize
    return record["ncon"], view_structs(int(record["arena"][0]), capacity, "mjContact")
