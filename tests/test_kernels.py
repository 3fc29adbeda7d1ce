"""The CPU's fused kernels, against torch's plain operations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cribmt.config.models import Architecture
from cribmt.decoding.vocabulary import Vocabulary
from cribmt.model.copying import Choice
from cribmt.model.residual import Residual, add_dropped
from cribmt.text.subwords import EOS

from toy import MICRO


@pytest.mark.parametrize("reduced", [False, True])
def test_a_residual_and_its_gradients_equal_the_formula(reduced):
    torch.manual_seed(0)
    residual, layer = Residual(Architecture.model_validate(MICRO)), torch.nn.Linear(32, 32)
    for weight in residual.parameters():
        torch.nn.init.normal_(weight)
    x, push = (3 * torch.randn(500, 32) + 2).requires_grad_(), torch.randn(500, 32)
    with torch.autocast("cpu", enabled=reduced):
        results = residual(x, layer), x + layer(residual.norm(x))
    inputs = (x, *residual.parameters(), layer.weight)
    for found, expected in zip(*([y, *torch.autograd.grad(y, inputs, push)] for y in results), strict=True):
        assert (found - expected).norm() <= (1e-3 if reduced else 1e-6) * expected.norm()


def test_dropout_masks_the_gradient_alike_and_each_call_and_unit_apart():
    torch.manual_seed(0)
    x, y = torch.full((2000, 64), 5.0), torch.ones(2000, 64, requires_grad=True)
    first, second = (add_dropped(x, y, 0.5) - x for _ in range(2))
    assert torch.equal(torch.autograd.grad(first.sum(), y)[0], first)
    units = torch.cat([first[1:], first[:-1], second[1:]], 1).detach()
    assert (units.T.corrcoef() - torch.eye(192)).abs().max() < 0.11


@given(seed=st.integers(0, 999), size=st.integers(4, 200), count=st.integers(1, 6), copies=st.booleans())
def test_the_best_subwords_equal_a_sort_of_the_whole_distribution(seed, size, count, copies):
    torch.manual_seed(seed)
    weight, states, writable = torch.randn(size, 8), torch.randn(5, 8), torch.rand(size) < 0.8
    writable[: EOS + 1] = True
    p, choice = (states @ weight.T).masked_fill(~writable, -torch.inf).softmax(1), None
    if copies:
        shares, ids = torch.randn(5, 7).softmax(1), torch.randint(size, (5, 6))
        choice = Choice(shares[:, 0], shares[:, 1:], ids)
        p = (p * shares[:, :1]).scatter_add(1, ids, shares[:, 1:]) * writable
    log_p, ids = Vocabulary(weight, writable.numpy(), torch.float32).best(states, choice, count)
    top, expected = p.index_fill(1, torch.tensor(EOS), 0).topk(min(count, int(writable.sum()) - 1))
    assert ids.tolist() == expected.tolist()
    np.testing.assert_allclose(log_p, torch.cat([top, p[:, EOS, None]], 1).log(), atol=1e-4)
