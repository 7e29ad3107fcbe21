"""The scene file format: a room, its furniture and the objects to move, with its parser and serializer."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.catalog import CATALOG
from humanoid_horizon.rooms.schema_errors import (
    BACKSLASH_HINT,
    MAX_LISTED_ERRORS,
    describe_syntax_error,
    describe_validation_error,
    suggest_spelling,
)

MAX_FILE_BYTES = 2_000_000
MAX_FURNITURE = 200
"""The limit for a scene file. A task with fewer objects than the scene converts the others to additional furniture."""
MAX_OBJECTS = 50
MAX_OBJECT_PARTS = 6
MAX_FURNITURE_PARTS = 12
_MAX_TASK_FURNITURE = MAX_FURNITURE + MAX_OBJECTS - 1

Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e6, le=1e6)]
Positive = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0, le=1e6)]
Fraction = Annotated[float, Field(strict=True, ge=0, le=1)]
Name = Annotated[str, AfterValidator(lambda text: "_".join(text.lower().replace("-", " ").split()))]
Extent = tuple[Fraction, Fraction, Fraction, Fraction, Fraction, Fraction]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            keys = {field.alias or name: field for name, field in cls.model_fields.items()}
            if unknown_keys := [f"unknown key {key!r}{suggest_spelling(key, keys)}" for key in data if key not in keys]:
                raise ValueError(", ".join(unknown_keys[:MAX_LISTED_ERRORS]))
        return data


class Room(_Record):
    """The floor, centered on the origin, with a wall at each edge."""

    type: Name
    size: tuple[Positive, Positive]


class Start(_Record):
    """The robot's initial position and yaw. At yaw 0 it faces +x."""

    position: tuple[Number, Number]
    yaw: Number = 0.0


class Pose(_Record):
    """The center of the bounding box's underside, and the rotation about the vertical axis."""

    position: tuple[Number, Number, Number]
    yaw: Number = 0.0


class Goal(Pose):
    """An object's goal pose, and optionally the landmark and the spatial relation that describe it."""

    landmark: int | None = Field(default=None, ge=0, description="An index into the furniture.")
    relation: str | None = None


class Item(_Record):
    """The fields that furniture and objects have in common."""

    category: Name = Field(description="A shape from the catalog. With a mesh or parts, any name.")
    size: tuple[Positive, Positive, Positive] = Field(description="The full bounding box, in metres.")
    color: tuple[Fraction, Fraction, Fraction] | None = None
    mesh: str | None = Field(
        default=None, description="A mesh file, relative to the scene file. It is scaled to the size."
    )
    up: Literal["x", "y", "z"] | None = Field(
        default=None, description="Overrides the mesh's declared or inferred up axis."
    )
    parts: tuple[Extent, ...] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_FURNITURE_PARTS,
        description=(
            "Collision boxes, each x0, x1, y0, y1, z0, z1 as fractions of the size. "
            "By default they are fitted to the mesh, or else taken from the category."
        ),
    )

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.mesh is None and self.parts is None and self.category not in CATALOG:
            hint = suggest_spelling(self.category, CATALOG)
            raise ValueError(f"unknown category {self.category!r}{hint}; use 'box' for a cuboid, or give a mesh")
        if any(x0 >= x1 or y0 >= y1 or z0 >= z1 for x0, x1, y0, y1, z0, z1 in self.parts or ()):
            raise ValueError("each of the parts must have x0 < x1, y0 < y1 and z0 < z1")
        return self


class Furniture(Pose, Item):
    """A static piece of furniture. At yaw 0 its width lies along x and its front faces -y."""


class Movable(Item):
    """An object to carry from its start to its goal."""

    mass: Positive
    start: Pose
    goal: Goal
    instruction: str | None = None

    @model_validator(mode="after")
    def _check_part_count(self) -> Self:
        if self.parts and len(self.parts) > MAX_OBJECT_PARTS:
            raise ValueError(f"too many parts: {len(self.parts)}, and an object's limit is {MAX_OBJECT_PARTS}")
        return self


class Scene(_Record):
    """A room and its task sequence. Units are metres, kilograms and radians, and Z is up."""

    schema_url: str | None = Field(default=None, alias="$schema", exclude=True)
    format: Literal["humanoid-horizon/scene"]
    version: Literal[1]
    name: str
    room: Room
    start: Start
    furniture: tuple[Furniture, ...] = Field(default=(), json_schema_extra={"maxItems": MAX_FURNITURE})
    objects: tuple[Movable, ...] = Field(min_length=1, max_length=MAX_OBJECTS)

    @model_validator(mode="before")
    @classmethod
    def _check_version_and_counts(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            raise ValueError("not a scene: the file must hold one JSON object")
        if isinstance(data.get("version"), int) and data["version"] > 1:
            raise ValueError(f"version {data['version']} is newer than this program, which reads version 1")
        furniture_limit = (info.context or {}).get("furniture_limit", _MAX_TASK_FURNITURE)
        for key, limit in (("furniture", furniture_limit), ("objects", MAX_OBJECTS)):
            if isinstance(data.get(key), list) and len(data[key]) > limit:
                raise ValueError(f"{key}: too many pieces: {len(data[key])}, and the limit is {limit}")
        return data


def make_scene(**fields: Any) -> Scene:
    """Return a scene with ``fields``, in the current format and version."""
    return Scene(format="humanoid-horizon/scene", version=1, **fields)


def _make_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the JSON object with the key-value ``pairs``. Raise ``ValueError`` for a duplicate key."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"the key {key!r} appears twice in one entry")
        record[key] = value
    return record


def parse_scene(text: str, furniture_limit: int = _MAX_TASK_FURNITURE) -> Scene:
    """Return the scene in the JSON ``text``, without opening meshes.

    The default ``furniture_limit`` admits any scene that a task derives from a valid file, as stored in a recording.
    """
    try:
        document = json.loads(text, object_pairs_hook=_make_unique_dict)
        return Scene.model_validate(document, context={"furniture_limit": furniture_limit})
    except ValidationError as error:
        raise InputError(describe_validation_error(error)) from None
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {describe_syntax_error(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None


def read_scene(path: str | Path) -> Scene:
    """Read the scene file at ``path``, and fit ``parts`` to its meshes, so that the result does not need them."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"too large: the limit for a scene file is {MAX_FILE_BYTES // 10**6} MB")
        scene = parse_scene(path.read_text(encoding="utf-8-sig"), MAX_FURNITURE)
        return scene.model_copy(
            update={
                "furniture": _add_mesh_parts(scene.furniture, "furniture", path.parent, MAX_FURNITURE_PARTS),
                "objects": _add_mesh_parts(scene.objects, "objects", path.parent, MAX_OBJECT_PARTS),
            }
        )
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def list_scene_files(path: Path) -> list[Path]:
    """Return the non-hidden ``.json`` files of the directory ``path``, sorted by name, or else ``path`` itself."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".json" and not file.name.startswith("."))
    if not files:
        raise InputError(f"{path}: no .json scene files in this directory")
    return files


def _add_mesh_parts[T: Item](items: tuple[T, ...], key: str, directory: Path, max_part_count: int) -> tuple[T, ...]:
    """Return ``items``, with ``parts`` fitted to each mesh that has none. ``key`` names the list in messages."""
    updated_items = list(items)
    for index, item in enumerate(items):
        if item.mesh is not None and item.parts is None:
            # Deferred: trimesh takes half a second to import.
            from humanoid_horizon.rooms.meshes.decomposition import compute_mesh_parts

            if min(item.mesh, default=" ") < " ":
                raise InputError(f"{key}[{index}].mesh: {item.mesh!r} has a control character: {BACKSLASH_HINT}")
            try:
                parts = compute_mesh_parts(directory / item.mesh.replace("\\", "/"), item.size, item.up, max_part_count)
            except InputError as error:
                raise InputError(f"{key}[{index}].mesh: {error}") from None
            updated_items[index] = item.model_copy(update={"parts": parts})
    return tuple(updated_items)


def serialize_scene(scene: Scene) -> str:
    """Return ``scene`` as JSON text, with one line for each piece of furniture and each object."""

    def format_value(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n  " + ",\n  ".join(json.dumps(entry, ensure_ascii=False) for entry in value) + "\n ]"
        return json.dumps(value, ensure_ascii=False)

    fields = scene.model_dump(mode="json", exclude_none=True)
    return "{\n" + ",\n".join(f' "{key}": {format_value(value)}' for key, value in fields.items()) + "\n}\n"
