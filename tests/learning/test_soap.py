"""The SOAP optimizer."""

import torch

from humanoid_horizon.learning.soap import Soap


def compute_final_loss(optimizer_class, learning_rate, step_count=150):
    torch.manual_seed(0)
    mixing = torch.logspace(0, -2.5, 20)[:, None] * torch.linalg.qr(torch.randn(20, 20))[0]
    inputs, target_weights, layer = (
        torch.randn(512, 20) @ mixing,
        torch.randn(20, 5),
        torch.nn.Linear(20, 5, bias=False),
    )
    optimizer = optimizer_class(layer.parameters(), learning_rate)
    for step in range(step_count):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - step / step_count)
        optimizer.zero_grad()
        (loss := (layer(inputs) - inputs @ target_weights).square().mean()).backward()
        optimizer.step()
    return loss.item()


def test_soap_converges_faster_than_adam_on_correlated_inputs():
    soap_loss, adam_loss = (
        min(compute_final_loss(optimizer_class, learning_rate) for learning_rate in (0.1, 0.3, 1.0))
        for optimizer_class in (Soap, torch.optim.Adam)
    )
    assert soap_loss < 0.2 * adam_loss


def test_zero_gradients_leave_the_weights_unchanged():
    weight = torch.nn.Parameter(torch.ones(3, 4))
    weight.grad = torch.zeros(3, 4)
    optimizer = Soap([weight], 0.1, period=2)
    for _ in range(5):
        optimizer.step()
    assert torch.equal(weight, torch.ones(3, 4))


def test_eigenbases_are_computed_in_float64_on_the_cpu(monkeypatch):
    decompose, inputs = torch.linalg.eigh, []
    monkeypatch.setattr(torch.linalg, "eigh", lambda matrix: inputs.append(matrix) or decompose(matrix))
    weight = torch.nn.Parameter(torch.zeros(1, 256))
    weight.grad = torch.randn(1, 256)
    optimizer = Soap([weight], 1e-3)
    optimizer.step()
    assert [(matrix.dtype, matrix.device.type) for matrix in inputs] == [(torch.float64, "cpu")] * 2
    basis = optimizer.state[weight]["right"]
    torch.testing.assert_close(basis.T @ basis, torch.eye(256), atol=1e-6, rtol=0)
