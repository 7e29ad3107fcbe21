"""Collision boxes against the surfaces of their mesh."""

from pathlib import Path

import collada
import numpy as np
import pytest
import trimesh

from humanoid_horizon.cli import main
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.columns import LocalBox, UnitBox
from humanoid_horizon.rooms.meshes.decomposition import compute_mesh_parts
from humanoid_horizon.rooms.meshes.loading import read_triangles
from humanoid_horizon.rooms.schema import read_scene

DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
STOOL_LEGS = [(x, x + 0.08, y, y + 0.08, 0, 0.45) for x in (0, 0.32) for y in (0, 0.32)]
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:collada")


def build_mesh(*extents):
    """Return one mesh of boxes, each given as x0, x1, y0, y1, z0, z1."""
    return trimesh.util.concatenate([trimesh.creation.box(bounds=np.reshape(box, (3, 2)).T) for box in extents])


def fit_parts(mesh, path, max_part_count=12):
    """Return the collision boxes (N, 6), in metres, of a Z-up ``mesh`` whose minimum corner is the origin."""
    mesh.export(path)
    return np.array(compute_mesh_parts(path, tuple(mesh.extents.tolist()), "z", max_part_count)) * mesh.extents.repeat(
        2
    )


def find_top(parts, x, y, ceiling=np.inf):
    """Return the highest top among the ``parts`` that are over (x, y) and begin below ``ceiling``."""
    x0, x1, y0, y1, z0, z1 = parts.T
    return z1[(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) & (z0 < ceiling)].max(initial=0)


def test_an_object_on_a_mesh_seat_passes_the_check(document, tmp_path, capsys):
    build_mesh((0, 1.6, 0, 0.8, 0, 0.41), (0, 1.6, 0.7, 0.8, 0.41, 1)).export(tmp_path / "bench.obj")
    document["furniture"][0].update(category="seat", mesh="bench.obj", up="z", size=[1.6, 0.8, 1], position=[0, 2, 0])
    document.first_object["goal"]["position"] = [0, 1.8, 0.41]
    assert main(["scenes", "check", str(document.save())]) == 0, capsys.readouterr().out


@pytest.mark.parametrize("seat_height", [0.363, 0.41, 0.452])
@pytest.mark.parametrize("has_underside", [True, False])
def test_box_faces_lie_on_the_seat_the_arms_and_the_back(tmp_path, seat_height, has_underside):
    arms = [(x, x + 0.17, 0, 0.9, 0, 0.62) for x in (0, 1.83)]
    mesh = build_mesh((0, 2, 0, 0.9, 0, seat_height), (0, 2, 0.71, 0.9, 0, 0.87), *arms)
    mesh.update_faces(has_underside | (mesh.face_normals[:, 2] > -0.5))
    parts = fit_parts(mesh, tmp_path / "sofa.stl")
    tops = [find_top(parts, *point) for point in [(0.172, 0.708), (1, 0.3), (1.828, 0.01), (0.1, 0.3), (1, 0.8)]]
    assert tops == pytest.approx([seat_height] * 3 + [0.62, 0.87], abs=0.001)


def test_every_shelf_of_a_bookcase_keeps_its_height(tmp_path):
    heights = [0.07, 0.43, 0.81, 1.22, 1.61, 2.1]
    panels = [(0, 0.02, 0, 0.4, 0, 2.1), (0.88, 0.9, 0, 0.4, 0, 2.1), (0, 0.9, 0.39, 0.4, 0, 2.1)]
    parts = fit_parts(build_mesh(*panels, *((0, 0.9, 0, 0.4, z - 0.02, z) for z in heights)), tmp_path / "shelves.stl")
    assert [find_top(parts, 0.45, 0.2, z + 0.3) for z in heights] == pytest.approx(heights, abs=0.001)


def test_the_inner_corner_of_an_l_shaped_desk_stays_free(tmp_path):
    legs = [(x, x + 0.05, y, y + 0.05, 0, 0.73) for x, y in [(0, 0), (1.95, 0), (0, 1.95)]]
    mesh = build_mesh((0, 2, 0, 0.6, 0.73, 0.74), (0, 0.6, 0, 2, 0.73, 0.74), (0, 2, 0, 0.02, 0.74, 1.1), *legs)
    parts = fit_parts(mesh, tmp_path / "desk.stl")
    assert [find_top(parts, 0.61, 0.61), find_top(parts, 1, 0.3)] == pytest.approx([0, 0.74], abs=0.001)


@pytest.mark.parametrize("max_part_count", [1, 6, 12])
def test_boxes_cover_a_curved_mesh(tmp_path, max_part_count):
    mesh = trimesh.creation.torus(0.4, 0.1).apply_transform(trimesh.transformations.euler_matrix(0.5, 0.3, 0))
    mesh.apply_translation(-mesh.bounds[0])
    parts, points = (
        fit_parts(mesh, tmp_path / "ring.stl", max_part_count),
        trimesh.sample.sample_surface(mesh, 3000, seed=1)[0],
    )
    distances = np.maximum(parts[:, UnitBox.LOWER] - points[:, None], points[:, None] - parts[:, UnitBox.UPPER]).max(
        axis=2
    )
    assert len(parts) <= max_part_count and distances.min(axis=1).max() < 0.001


@pytest.mark.parametrize(
    ("mesh", "expected_height", "expected_size"),
    [
        (trimesh.creation.cylinder(0.2, 0.5), 0, (0.4, 0.4, 0.5)),
        (trimesh.creation.annulus(0.19, 0.2, 0.5), 0, (0.4, 0.4, 0.5)),
        (build_mesh((0, 0.4, 0, 0.4, 0.45, 0.5), *STOOL_LEGS), 0.225, (0.4, 0.4, 0.05)),
    ],
    ids=["cylinder", "tube", "stool"],
)
def test_the_grasp_region_spans_a_body_of_several_boxes(document, tmp_path, mesh, expected_height, expected_size):
    mesh.export(tmp_path / "object.stl")
    document.first_object.update(mesh="object.stl", up="z", size=[0.4, 0.4, 0.5])
    region = collision_boxes.compute_grasp_region(read_scene(document.save()).objects[0])
    assert [*region[LocalBox.CENTER], *2 * region[LocalBox.HALF_EXTENTS]] == pytest.approx(
        [0, 0, expected_height, *expected_size], abs=0.002
    )


@pytest.mark.skipif(not DATA_DIRECTORY.is_dir(), reason="the third-party data is absent")
@pytest.mark.parametrize(
    "name",
    ["armchair.obj", "couch.obj", "chair_C.obj", "bed_double_A.obj", "aws_Bed_01_*.DAE", "aws_SofaB_01_*.DAE"],
)
def test_real_seats_and_mattresses_match_a_ray_cast(name, tmp_path):
    (path,) = DATA_DIRECTORY.rglob(name)
    triangles, _ = read_triangles(path)
    if path.suffix == ".obj":
        triangles = 0.75 * triangles[..., [2, 0, 1]]
    else:
        triangles = triangles * collada.Collada(str(path)).assetInfo.unitmeter
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles - triangles.min(axis=(0, 1))))
    x, y, height = mesh.extents * (0.5, 0.5, 1)
    expected = mesh.ray.intersects_location([(x, y, height + 1)], [(0, 0, -1)])[0][:, 2].max()
    assert expected < height - 0.1
    assert find_top(fit_parts(mesh, tmp_path / "mesh.stl"), x, y) == pytest.approx(expected, abs=0.01)
