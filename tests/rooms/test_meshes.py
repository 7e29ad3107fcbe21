import math
from pathlib import Path
from xml.etree import ElementTree

import collada
import numpy as np
import pytest
import trimesh
from pxr import Usd, UsdGeom

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.columns import UnitBox
from humanoid_horizon.rooms.meshes import loading
from humanoid_horizon.rooms.room_batch import pack_rooms
from humanoid_horizon.rooms.schema import parse_scene, read_scene, serialize_scene
from humanoid_horizon.rooms.sources import load_scenes

DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:collada")
needs_data = pytest.mark.skipif(not DATA_DIRECTORY.is_dir(), reason="the third-party data is absent")
TABLE_PARTS = [(0, 1, 0, 1, 0.9, 1), *((x, x + 0.1, y, y + 0.1, 0, 0.9) for x in (0, 0.9) for y in (0, 0.9))]


def build_table(up_axis):
    """Return a mesh of ``TABLE_PARTS`` in millimetres, with ``up_axis`` up."""
    boxes = [trimesh.creation.box(bounds=np.reshape(part, (3, 2)).T * (1200, 700, 400)) for part in TABLE_PARTS]
    rotation = trimesh.transformations.rotation_matrix(-math.pi / 2 if up_axis == "y" else 0, (1, 0, 0))
    return trimesh.util.concatenate(boxes).apply_transform(rotation)


def compute_coverage_mask(parts):
    """Return which of 3000 fixed random points in the unit cube lie in ``parts``."""
    points, parts = np.random.default_rng(0).uniform(size=(3000, 1, 3)), np.array(parts)
    return (
        ((points > parts[:, UnitBox.LOWER] - 0.005) & (points < parts[:, UnitBox.UPPER] + 0.005))
        .all(axis=2)
        .any(axis=1)
    )


def save_table(path, up_axis):
    mesh = build_table(up_axis)
    if not path.suffix.startswith(".usd"):
        mesh.export(path)
        if path.suffix == ".dae":
            dae_file = collada.Collada(str(path))
            dae_file.assetInfo.upaxis = f"{up_axis.upper()}_UP"
            dae_file.write(str(path))
        return
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, up_axis.upper())
    prim = UsdGeom.Mesh.Define(stage, "/table")
    prim.CreatePointsAttr(np.array(mesh.vertices))
    prim.CreateFaceVertexCountsAttr([3] * len(mesh.faces))
    prim.CreateFaceVertexIndicesAttr(mesh.faces.ravel().tolist())
    stage.Save()


@pytest.mark.parametrize(
    "case", ["obj y", "obj z", "STL z", "stl y", "glb y", "gltf y", "dae y", "dae z", "usda y", "usdc z"]
)
def test_table_decomposes_into_a_top_and_four_legs_in_every_format(document, tmp_path, case):
    suffix, up_axis = case.split()
    (tmp_path / "mes modèles").mkdir()
    save_table(tmp_path / "mes modèles" / f"a table.{suffix}", up_axis)
    document["furniture"][0].update(category="my table", size=[1.2, 0.7, 0.4], mesh=f"mes modèles\\a table.{suffix}")
    document.first_object["goal"]["position"][2] = 0.4
    (scene,) = load_scenes(str(document.save()), 1)
    parts = np.array(scene.furniture[0].parts)
    assert (
        len(parts) == 5
        and compute_coverage_mask(parts)[compute_coverage_mask(TABLE_PARTS)].all()
        and compute_coverage_mask(parts).mean() < 1.2 * compute_coverage_mask(TABLE_PARTS).mean()
    )
    assert np.array_equal(
        pack_rooms([parse_scene(serialize_scene(scene))]).fixed_parts, pack_rooms([scene]).fixed_parts
    )


def test_up_key_overrides_the_declared_axis(document, tmp_path):
    build_table("z").export(tmp_path / "table.glb")
    document["furniture"][0].update(mesh="table.glb", up="z")
    assert max(read_scene(document.save()).furniture[0].parts, key=lambda part: part[UnitBox.Z0])[
        : UnitBox.Z0
    ] == pytest.approx((0, 1, 0, 1))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.obj", None, "no such file"),
        ("a.fbx", b"x", "not a mesh format"),
        ("a.obj", b"v 0 0 0\n", "no faces"),
        ("a.glb", b"glTF cut off", "can't be read"),
        ("a.usda", b"nonsense", "can't be read"),
    ],
)
def test_invalid_mesh_error_names_the_entry_and_the_file(document, tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    document.first_object["mesh"] = name
    with pytest.raises(InputError, match=rf"room.json: objects\[0\].mesh: .*{name}: .*{message}"):
        read_scene(document.save())


def test_too_many_faces_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_FACES", 59)
    save_table(tmp_path / "table.stl", "z")
    with pytest.raises(InputError, match="too many faces: 60"):
        loading.read_triangles(tmp_path / "table.stl")


@needs_data
@pytest.mark.parametrize("suffix", ["obj", "gltf"])
def test_kaykit_chair_and_table_pass_the_check(document, suffix):
    directory = DATA_DIRECTORY / "meshes" / "kaykit" / suffix
    document["furniture"][0].update(
        size=[0.7, 0.7, 0.6], position=[2, 1.7, 0], mesh=str(directory / f"table_small.{suffix}")
    )
    document.first_object.update(category="chair", size=[0.45, 0.5, 0.8], mesh=str(directory / f"chair_A.{suffix}"))
    (scene,) = load_scenes(str(document.save()), 1)
    parts = np.array(scene.objects[0].parts)
    assert 2 < len(parts) <= 6 and parts[parts[:, UnitBox.Z1].argmax(), UnitBox.Y0] > 0.5  # The backrest is at +y.


@needs_data
@pytest.mark.slow
def test_aws_house_bedroom_loads_from_collada_meshes(document):
    house_directory, center, size = (
        DATA_DIRECTORY / "scenes" / "aws_small_house",
        np.array([-6.0, 0.8]),
        np.array([6.8, 4.6]),
    )
    document.update(room={"type": "bedroom", "size": size.tolist()}, start={"position": [1.5, -1]}, furniture=[])
    for model in ElementTree.parse(house_directory / "worlds" / "small_house.world").iter("model"):
        x, y, z, _, _, yaw = map(float, model.findtext("pose").split())
        if (abs((x, y) - center) < size / 2).all():
            (path,) = (house_directory / "models" / model.findtext("include/uri").removeprefix("model://")).rglob(
                "*.DAE"
            )
            vertices = loading.read_triangles(path)[0].reshape(-1, 3) * collada.Collada(str(path)).assetInfo.unitmeter
            u, v, _ = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
            position_xy = (
                x + u * math.cos(yaw) - v * math.sin(yaw),
                y + u * math.sin(yaw) + v * math.cos(yaw),
            ) - center
            position, extents = [*position_xy.tolist(), z + vertices[:, 2].min()], np.ptp(vertices, axis=0).tolist()
            document.add_furniture(extents, position, category=model.get("name"), yaw=yaw, mesh=str(path))
    chair = next(piece for piece in document["furniture"] if piece["category"].startswith("ChairA"))
    assert chair["size"] == pytest.approx([0.46, 0.48, 0.92], abs=0.01) and len(document["furniture"]) >= 8
    document.first_object.update(start={"position": [2.2, 0.5, 0]}, goal={"position": [-1.7, -0.8, 0]})
    (scene,) = load_scenes(str(document.save()), 1)
    assert all(piece.parts for piece in scene.furniture)
