"""Reading and writing ``.npz`` archives."""

import numpy as np
import pytest

from humanoid_horizon.errors import InputError
from humanoid_horizon.utils import npz


@pytest.mark.parametrize("compress", [False, True])
def test_archive_round_trips_at_the_exact_path(tmp_path, compress):
    npz.write_archive(path := tmp_path / "data.bin", {"values": np.arange(3), "name": "walk"}, compress)
    assert list(tmp_path.iterdir()) == [path]
    assert {key: array.tolist() for key, array in npz.read_archive(path).items()} == {
        "values": [0, 1, 2],
        "name": "walk",
    }
    assert list(npz.read_archive(path, keys=["name", "absent"])) == ["name"]


def test_failed_write_keeps_the_previous_file(tmp_path):
    npz.write_archive(path := tmp_path / "data.npz", {"values": 1})
    with pytest.raises(ValueError, match="allow_pickle"):
        npz.write_archive(path, {"values": {"needs": "a pickle"}})
    assert npz.read_archive(path)["values"] == 1


def test_pickled_array_is_refused(tmp_path):
    np.savez(path := tmp_path / "data.npz", values=np.array([{}]))
    with pytest.raises(InputError, match="data.npz: holds something other than plain arrays"):
        npz.read_archive(path)


def test_size_limit_applies_to_the_unpacked_size(tmp_path, monkeypatch):
    npz.write_archive(path := tmp_path / "data.npz", {"values": np.zeros(10_000)}, compress=True)
    monkeypatch.setattr(npz, "MAX_UNPACKED_BYTES", 10 * path.stat().st_size)
    with pytest.raises(InputError, match="unpacked; the limit is"):
        npz.read_archive(path)
