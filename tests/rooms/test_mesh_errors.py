"""Compressed, incomplete and unsupported mesh files either load or are refused with their cause."""

import json

import numpy as np
import pytest
import trimesh

from humanoid_horizon.cli import main
from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms.meshes.loading import read_triangles

BOX = trimesh.creation.box((1, 2, 3))
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
USD_CUBE = '#usda 1.0\ndef Cube "top" {}\n'


def save_gltf(directory, mesh=BOX, **options):
    """Write ``model.gltf`` and its single buffer file. Return the two paths and the JSON document."""
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh), merge_buffers=True, **options)
    for name, content in files.items():
        (directory / name).write_bytes(content)
    gltf = json.loads(files["model.gltf"])
    return directory / "model.gltf", directory / gltf["buffers"][0]["uri"], gltf


def assert_is_box(path):
    triangles, _ = read_triangles(path)
    assert len(triangles) == 12 and trimesh.triangles.area(triangles).sum() == pytest.approx(22, rel=1e-3)


def test_draco_files_load(tmp_path):
    path, _, gltf = save_gltf(tmp_path, extension_draco=True)
    assert gltf["extensionsRequired"] == ["KHR_draco_mesh_compression"]
    assert_is_box(path)
    BOX.export(tmp_path / "model.glb", extension_draco=True)
    assert_is_box(tmp_path / "model.glb")


@pytest.mark.parametrize("mesh_count", [1, 2])
def test_undecodable_draco_primitive_is_reported(document, tmp_path, capsys, mesh_count):
    meshes = [BOX, trimesh.creation.icosphere(1)][:mesh_count]
    _, buffer_path, _ = save_gltf(tmp_path, meshes, extension_draco=True)
    buffer_path.write_bytes(buffer_path.read_bytes().replace(b"DRACO", bytes(5), 1))
    document["furniture"][0]["mesh"] = "model.gltf"
    assert main(["scenes", "check", str(document.save())]) == 1
    assert "model.gltf: its Draco-compressed geometry can't be decoded" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "needs the glTF extension EXT_meshopt_compression"),
        ({"extensionsUsed": ["EXT_mesh_gpu_instancing"]}, "needs the glTF extension EXT_mesh_gpu_instancing"),
        ({"asset": {"version": "1.0"}}, "is glTF version 1.0"),
        ({"accessors": [{"sparse": {}}] * 2}, "sparse positions"),
    ],
)
def test_unsupported_gltf_feature_is_reported(tmp_path, fields, message):
    path, _, gltf = save_gltf(tmp_path)
    path.write_text(json.dumps(gltf | fields))
    with pytest.raises(InputError, match=message):
        read_triangles(path)


def test_gltf_loads_with_an_escaped_buffer_uri_and_a_texture_extension(tmp_path):
    path, buffer_path, gltf = save_gltf(tmp_path)
    buffer_path.rename(tmp_path / "my chair.bin")
    gltf["buffers"][0]["uri"] = "my%20chair.bin"
    path.write_text(json.dumps(gltf | {"extensionsRequired": ["KHR_texture_basisu"]}))
    assert_is_box(path)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "is missing"), (bytes(8), "is truncated"), (LFS_POINTER, "Git LFS pointer")]
)
def test_unusable_gltf_buffer_is_reported(tmp_path, content, message):
    path, buffer_path, _ = save_gltf(tmp_path)
    buffer_path.unlink()
    if content:
        buffer_path.write_bytes(content)
    with pytest.raises(InputError, match=f"{buffer_path.name}.*{message}"):
        read_triangles(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        *((f"a.{suffix}", LFS_POINTER, "Git LFS pointer") for suffix in ("obj", "glb", "usd")),
        ("a.stl", b"\n<!DOCTYPE html><html></html>", "is an HTML page"),
        ("a.obj", b"", "the file is empty"),
        ("a.glb", BOX.export(file_type="glb")[:-40], "is truncated"),
        ("a.stl", BOX.export(file_type="stl")[:-40], "is truncated"),
        ("a.glb", trimesh.PointCloud(BOX.vertices).export(file_type="glb"), "point cloud"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "point cloud"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "zero area"),
        ("a.usda", b'#usda 1.0\ndef Points "a" {\npoint3f[] points = [(0, 0, 0), (1, 1, 1)]\n}', "point cloud"),
        ("a.usda", f'{USD_CUBE}def Xform "legs" (references = @legs.usd@) {{}}'.encode(), "layer.*legs.usd"),
        ("a.usda", f'{USD_CUBE}def PointInstancer "legs" {{}}'.encode(), "PointInstancer /legs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_mesh_file_is_reported(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_triangles(tmp_path / name)


def test_usd_loads_without_its_material_layer(tmp_path):
    (tmp_path / "a.usda").write_text(f'{USD_CUBE}def Material "oak" (references = @oak.usd@) {{}}')
    assert np.ptp(read_triangles(tmp_path / "a.usda")[0], axis=(0, 1)).tolist() == [2, 2, 2]


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", " "), ("utf-8", "\t")])
def test_obj_loads_with_a_bom_or_tabs(tmp_path, encoding, separator):
    text = BOX.export(file_type="obj", header=None).replace(" ", separator)
    (tmp_path / "a.obj").write_text(text, encoding=encoding, newline="\r\n")
    assert_is_box(tmp_path / "a.obj")
