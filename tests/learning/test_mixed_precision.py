"""The oneDNN code paths agree with torch's own."""

import pytest
import torch

from humanoid_horizon.learning.mixed_precision import multiply_matrices, should_use_onednn
from humanoid_horizon.learning.networks import MLP

pytestmark = pytest.mark.skipif(not should_use_onednn(torch.zeros(1)), reason="oneDNN is used only with AVX-512 BF16")


@pytest.mark.parametrize(("row_count", "inner_size", "column_count"), [(1, 1, 1), (1, 7, 1), (5, 1, 3), (33, 130, 17)])
@pytest.mark.parametrize("transposed", [(False, False), (True, False), (False, True), (True, True)])
def test_matrix_product_has_float32_accuracy_in_any_layout(row_count, inner_size, column_count, transposed):
    shapes = zip([(row_count, inner_size), (inner_size, column_count)], transposed, strict=True)
    left, right = (torch.randn(shape[::-1]).T if transpose else torch.randn(shape) for shape, transpose in shapes)
    expected = (left.double() @ right.double()).float()
    torch.testing.assert_close(multiply_matrices(left, right), expected, atol=1e-4, rtol=0)


def test_training_layers_match_inference_layers():
    network, inputs, results = MLP([30, 16, 16, 3]), torch.randn(64, 30), []
    for is_training in (True, False):
        network.train(is_training).zero_grad()
        (outputs := network(inputs)).square().sum().backward()
        results.append((outputs.detach(), torch.cat([parameter.grad.flatten() for parameter in network.parameters()])))
    (outputs, gradient), (expected_outputs, expected_gradient) = results
    torch.testing.assert_close(outputs, expected_outputs, atol=1e-5, rtol=0)
    assert (gradient - expected_gradient).norm() < 0.02 * expected_gradient.norm()
