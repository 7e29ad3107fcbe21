import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from humanoid_horizon.errors import InputError
from humanoid_horizon.rooms import collision_boxes
from humanoid_horizon.rooms.basis_point_set import BASIS_POINTS, compute_bps_encoding
from humanoid_horizon.rooms.columns import LocalBox
from humanoid_horizon.rooms.room_batch import pack_rooms
from humanoid_horizon.rooms.schema import Item, read_scene
from humanoid_horizon.rooms.splits import load_split


def build_mesh(parts):
    boxes = zip(parts[:, LocalBox.CENTER], parts[:, LocalBox.HALF_EXTENTS], strict=True)
    return trimesh.util.concatenate(
        [trimesh.creation.box(2 * half).apply_translation(center) for center, half in boxes]
    )


def test_rooms_with_different_furniture_are_zero_padded(document):
    batch = pack_rooms([read_scene(document.save()), *load_split("train", 1, 1)])
    assert all(array.dtype == np.float32 and len(array) == 2 for array in vars(batch).values())
    assert batch.fixed_parts[0, 0] == pytest.approx([3.1, 0, 1.1, 0.1, 2.7, 1.1, 0])
    assert batch.fixed_parts[0, 4] == pytest.approx([2, 1.8, 0.3, 0.6, 0.35, 0.3, 0])
    assert not batch.fixed_parts[0, 5:].any() and batch.fixed_parts[1, -1].any()
    assert batch.object_goal[0, 0] == pytest.approx([2, 1.7, 0.8, 0])
    assert batch.object_grasp_region[0, 0] == pytest.approx([0, 0, 0, 0.2, 0.175, 0.2])


def test_map_arrays_converts_every_field(document):
    batch = pack_rooms([read_scene(document.save())])
    assert vars(batch.map_arrays(np.shape)) == {name: array.shape for name, array in vars(batch).items()}


def test_different_object_counts_are_refused():
    with pytest.raises(InputError, match=r"\[1, 2\]"):
        pack_rooms([load_split("train", object_count, 1)[0] for object_count in (1, 2)])


def test_mass_properties_agree_with_trimesh():
    item = Item(category="step", size=(0.5, 0.3, 0.4), parts=[(0, 1, 0, 1, 0, 0.5), (0, 0.3, 0.5, 1, 0.5, 1)])
    mesh = build_mesh(collision_boxes.compute_local_parts(item))
    center_of_mass, inertia = collision_boxes.compute_mass_properties(item, 7.0)
    assert center_of_mass == pytest.approx(mesh.center_mass)
    assert inertia == pytest.approx(mesh.moment_inertia * 7.0 / mesh.mass)


@pytest.mark.parametrize("category", ["box", "chair"])
def test_bps_encoding_agrees_with_surface_samples(category):
    parts = collision_boxes.compute_local_parts(Item(category=category, size=(0.45, 0.5, 0.9)))
    samples = trimesh.sample.sample_surface(build_mesh(parts), 100_000, seed=0)[0]
    samples -= samples.mean(axis=0)
    tree = KDTree(samples / np.linalg.norm(samples, axis=1).max())
    vectors = compute_bps_encoding(parts).reshape(-1, 3)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(tree.query(BASIS_POINTS)[0], abs=0.015)
    assert tree.query(BASIS_POINTS + vectors)[0].max() < 0.02
