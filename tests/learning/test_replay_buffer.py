"""The replay buffer's eviction, and its choice of storage device."""

import pytest
import torch

from humanoid_horizon.learning import replay_buffer


def test_full_buffer_evicts_the_oldest_rows():
    buffer = replay_buffer.ReplayBuffer(4)
    buffer.add({"value": torch.arange(3)})
    assert buffer.copy_column("value").tolist() == [0, 1, 2]
    buffer.add({"value": torch.arange(3, 6)})
    assert sorted(buffer.copy_column("value").tolist()) == [2, 3, 4, 5]


def test_random_replacement_overwrites_distinct_stored_rows():
    buffer = replay_buffer.ReplayBuffer(100)
    buffer.add({"value": torch.zeros(50)})
    buffer.replace_random_rows({"value": torch.ones(25)})
    values = buffer.copy_column("value")
    assert len(values) == 50 and values.sum() == 25 and 0 < values[:25].sum() < 25


@pytest.mark.parametrize(("free_bytes", "expected_type"), [(6e9, "cpu"), (20e9, "cuda")])
def test_storage_device_depends_on_free_memory(monkeypatch, free_bytes, expected_type):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free_bytes, 24e9))
    assert replay_buffer.select_storage_device(torch.device("cuda:0"), 3_700_000_000).type == expected_type


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_host_storage_returns_samples_on_the_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (0, 24e9))
    buffer, values = replay_buffer.ReplayBuffer(4, random_eviction=True), torch.arange(6.0, device="cuda")[:, None]
    for rows in values.split(2):
        buffer.add({"value": rows, "double": 2 * rows})
    batch = buffer.sample(32)
    assert buffer.columns["value"].is_cpu and batch["value"].is_cuda
    assert torch.equal(batch["double"], 2 * batch["value"])
