"""Validation of glTF and GLB files, for the faults that trimesh ignores or reports under another cause."""

import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from trimesh.resolvers import FilePathResolver

from humanoid_horizon.errors import InputError
from humanoid_horizon.utils.git_lfs import reject_lfs_pointer

DRACO_EXTENSION = "KHR_draco_mesh_compression"
_INSTANCING_EXTENSION = "EXT_mesh_gpu_instancing"
_DECODED_EXTENSIONS = (DRACO_EXTENSION, "KHR_mesh_quantization")
_APPEARANCE_KEYWORDS = ("material", "texture", "light", "technique", "animation")
"""An extension with one of these in its name does not affect the geometry."""
_GLB_HEADER = struct.Struct("<4sIII4s")
"""Magic, version, file length, and the length and type of the JSON chunk."""


def _read_document(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    if path.suffix.lower() == ".glb":
        if len(content) < _GLB_HEADER.size or not content.startswith(b"glTF"):
            raise InputError(f"{path}: can't be read as GLB: the {_GLB_HEADER.size}-byte header is missing")
        _, version, file_length, json_length, _ = _GLB_HEADER.unpack_from(content)
        if version != 2:
            raise InputError(f"{path}: is glTF version {version}; expected version 2")
        if len(content) < file_length:
            raise InputError(f"{path}: is truncated: it has {len(content)} of {file_length} bytes")
        content = content[_GLB_HEADER.size : _GLB_HEADER.size + json_length]
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(f"{path}: can't be read as glTF: not valid JSON: {error}") from None


def _check_features(path: Path, document: dict[str, Any]) -> None:
    """Raise ``InputError`` if the geometry depends on a feature that trimesh would skip."""
    if not (version := str(document.get("asset", {}).get("version", "2"))).startswith("2"):
        raise InputError(f"{path}: is glTF version {version}; expected version 2")
    required_extensions = {
        *document.get("extensionsRequired", ()),
        *{_INSTANCING_EXTENSION} & {*document.get("extensionsUsed", ())},
    }
    for name in sorted(required_extensions):
        if name not in _DECODED_EXTENSIONS and not any(word in name.lower() for word in _APPEARANCE_KEYWORDS):
            raise InputError(f"{path}: needs the glTF extension {name}, which is not supported; export without it")
    for mesh in document.get("meshes", ()):
        for primitive in mesh["primitives"]:
            index = primitive["attributes"].get("POSITION")
            if index is not None and "sparse" in document["accessors"][index]:
                raise InputError(f"{path}: accessors[{index}] holds sparse positions, which are not supported")


def _read_external_buffer(path: Path, uri: str, byte_length: int) -> bytes:
    name = uri if (path.parent / uri).exists() else unquote(uri)
    try:
        content = FilePathResolver(str(path)).get(name)
    except FileNotFoundError:
        raise InputError(f"{path}: its buffer file {name!r} is missing from {path.parent}") from None
    except ValueError:
        raise InputError(f"{path}: its buffer file {name!r} is outside {path.parent}; move it there") from None
    if (path.parent / name).is_file():
        reject_lfs_pointer(path.parent / name)
    if len(content) < byte_length:
        raise InputError(f"{path}: its buffer file {name!r} is truncated: it has {len(content)} of {byte_length} bytes")
    return content


def read_gltf_buffers(path: Path) -> dict[str, bytes]:
    """Validate the glTF or GLB file at ``path``, and return its external buffers by URI, as a trimesh resolver."""
    document = _read_document(path)
    _check_features(path, document)
    return {
        buffer["uri"]: _read_external_buffer(path, buffer["uri"], buffer["byteLength"])
        for buffer in document.get("buffers", ())
        if not buffer.get("uri", "data:").startswith("data:")
    }
