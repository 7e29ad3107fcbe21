"""Loading of mesh files as triangles, with the up axis that they declare."""

import codecs
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.meshes.gltf import DRACO_EXTENSION, read_gltf_buffers
from humanoid_horizon.utils.git_lfs import reject_lfs_pointer

MAX_MESH_BYTES = 100_000_000
MAX_FACES = 1_000_000
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
MESH_SUFFIXES = (".obj", ".stl", ".gltf", ".glb", ".dae", *USD_SUFFIXES)
_NO_FACES = np.empty((0, 3), int)

type _Submesh = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Vertices (V, 3), faces (F, 3), and the transform (4, 4) into the file's frame."""


def _triangulate_polygons(vertex_counts: np.ndarray, vertex_indices: np.ndarray) -> np.ndarray:
    """Return the fan triangulation (N, 3) of the polygons whose ``vertex_indices`` are concatenated."""
    triangle_counts = np.maximum(vertex_counts - 2, 0)
    first_vertices = np.repeat(np.cumsum(vertex_counts) - vertex_counts, triangle_counts)
    first_triangles = np.repeat(np.cumsum(triangle_counts) - triangle_counts, triangle_counts)
    second_vertices = first_vertices + np.arange(triangle_counts.sum()) - first_triangles + 1
    return vertex_indices[np.column_stack([first_vertices, second_vertices, second_vertices + 1])]


def _open_usd_stage(path: Path) -> Any:
    """Open ``path``. USD skips a layer that it can't load, so refuse the file unless that layer is a material."""
    from pxr import Tf, Usd, UsdShade, UsdUtils

    diagnostics = UsdUtils.CoalescingDiagnosticDelegate()  # While it exists, USD prints no warnings.
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise InputError(f"{path}: can't be read as USD: {_summarize_error(error.args[0].commentary)}") from None
    finally:
        del diagnostics
    for composition_error in stage.GetCompositionErrors():
        prim = stage.GetPrimAtPath(composition_error.rootSite.path)
        if not (UsdShade.NodeGraph(prim) or UsdShade.Shader(prim) or "/Looks/" in f"{prim.GetPath()}/"):
            raise InputError(f"{path}: a referenced layer can't be loaded: {_summarize_error(composition_error)}")
    return stage


def _read_usd(path: Path) -> tuple[list[_Submesh], str]:
    from pxr import Usd, UsdGeom

    stage, time = _open_usd_stage(path), Usd.TimeCode.EarliestTime()
    submeshes: list[_Submesh] = []
    bounds = UsdGeom.BBoxCache(time, ["default", "render", "proxy", "guide"])
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        if prim.IsA(UsdGeom.PointInstancer):
            raise InputError(f"{path}: the PointInstancer {prim.GetPath()} is not supported; export without instancing")
        if not prim.IsA(UsdGeom.Gprim):
            continue
        transform = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time)).T
        if mesh := UsdGeom.Mesh(prim):
            if vertex_counts := mesh.GetFaceVertexCountsAttr().Get(time):
                faces = _triangulate_polygons(
                    np.array(vertex_counts), np.array(mesh.GetFaceVertexIndicesAttr().Get(time))
                )
                submeshes.append((np.array(mesh.GetPointsAttr().Get(time)), faces, transform))
        elif points := UsdGeom.Points(prim):
            submeshes.append((np.array(points.GetPointsAttr().Get(time) or []).reshape(-1, 3), _NO_FACES, transform))
        elif not (extent := bounds.ComputeUntransformedBound(prim).ComputeAlignedRange()).IsEmpty():
            box = trimesh.creation.box(bounds=np.array([extent.GetMin(), extent.GetMax()]))
            submeshes.append((box.vertices, box.faces, transform))
    return submeshes, UsdGeom.GetStageUpAxis(stage).lower()


@contextmanager
def _capture_trimesh_warnings() -> Iterator[list[logging.LogRecord]]:
    handler, logger = BufferingHandler(sys.maxsize), logging.getLogger("trimesh")
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def _read_with_trimesh(path: Path, suffix: str) -> tuple[list[_Submesh], str | None]:
    is_gltf = suffix in (".gltf", ".glb")
    resolver = read_gltf_buffers(path) if is_gltf else None
    source: Path | io.BytesIO = path
    if suffix == ".obj":  # trimesh's parser skips a line that has a BOM before its keyword or a tab after it.
        source = io.BytesIO(path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\t", b" "))
    with _capture_trimesh_warnings() as records:
        scene = trimesh.load_scene(source, file_type=suffix[1:], resolver=resolver, process=False, skip_materials=True)
    instances = [(scene.geometry[name], matrix) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    submeshes = [(mesh.vertices, getattr(mesh, "faces", _NO_FACES), matrix) for mesh, matrix in instances]
    # If Draco decoding fails, trimesh only logs a warning, and leaves the vertices of that primitive at zero.
    if draco_errors := [record.getMessage() for record in records if DRACO_EXTENSION in record.getMessage()]:
        raise InputError(f"{path}: its Draco-compressed geometry can't be decoded: {_summarize_error(draco_errors[0])}")
    if suffix == ".stl" and not any(len(faces) for _, faces, _ in submeshes):
        raise InputError(f"{path}: has no faces: the STL data is truncated or corrupt")
    if suffix == ".dae":
        import collada

        document = collada.Collada(str(path), ignore=[collada.DaeError])
        if document.errors and not submeshes:
            raise InputError(f"{path}: has no faces: {_summarize_error(document.errors[0])}")
        return submeshes, document.assetInfo.upaxis[0].lower()
    return submeshes, "y" if is_gltf else None


def _summarize_error(error: object) -> str:
    return " ".join(str(error).split())[:300]


def _check_file(path: Path) -> None:
    """Raise ``InputError`` if the name, the size or the first bytes of ``path`` show that it is not a usable mesh."""
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path}: not a mesh format that can be read ({', '.join(MESH_SUFFIXES)})")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: too large: the limit for a mesh is {MAX_MESH_BYTES // 10**6} MB")
    reject_lfs_pointer(path)
    with path.open("rb") as file:
        prefix = file.read(256)
    if not prefix:
        raise InputError(f"{path}: the file is empty")
    if prefix.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path}: is an HTML page, not a mesh; download the raw file")


def _assemble_triangles(path: Path, submeshes: list[_Submesh]) -> np.ndarray:
    face_count = sum(len(faces) for _, faces, _ in submeshes)
    if face_count > MAX_FACES:
        raise InputError(f"{path}: too many faces: {face_count}, and the limit is {MAX_FACES}")
    if face_count == 0:
        vertex_count = sum(len(vertices) for vertices, _, _ in submeshes)
        detail = f": it is a point cloud or a line set (vertex count: {vertex_count})" if vertex_count else ""
        raise InputError(f"{path}: has no faces{detail}")
    triangles = np.vstack(
        [trimesh.transform_points(vertices, matrix)[faces] for vertices, faces, matrix in submeshes if len(faces)]
    )
    if not np.isfinite(triangles).all():
        raise InputError(f"{path}: has vertex coordinates that are NaN or infinite")
    if not trimesh.triangles.area(triangles).any():
        raise InputError(f"{path}: every face has zero area")
    return triangles


def read_triangles(path: Path) -> tuple[np.ndarray, str | None]:
    """Return the triangles (N, 3, 3) of ``path`` in its own units and axes, and its up axis if it declares one."""
    suffix = path.suffix.lower()
    try:
        _check_file(path)
        submeshes, up_axis = _read_usd(path) if suffix in USD_SUFFIXES else _read_with_trimesh(path, suffix)
        return _assemble_triangles(path, submeshes), up_axis
    except InputError:
        raise
    except Exception as error:  # Each loader raises its own exception types for a corrupt file.
        raise InputError(f"{path}: can't be read as a mesh: {_summarize_error(error)}") from None
