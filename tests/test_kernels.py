"""The CPU's fused kernels, against torch's plain operations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cribmt.config.models import Architecture
from cribmt.corpus.store import Ragged
from cribmt.decoding.vocabulary import Vocabulary
from cribmt.model import encoders, int8
from cribmt.model.attention.packed import PackedKeys
from cribmt.model.attention.padded import PaddedKeys
from cribmt.model.copying import Choice
from cribmt.model.packing import Grid, filled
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


def packed(lengths, width):
    """Random states for rows of these lengths, and their grid."""
    torch.manual_seed(sum(lengths))
    return torch.randn(filled(sum(lengths)), width), Grid.of(Ragged.of([[0] * n for n in lengths]), torch.device("cpu"))


@given(lengths=st.lists(st.integers(1, 40), min_size=1, max_size=5), run=st.integers(1, 3))
def test_a_steps_attention_equals_torchs(lengths, run):
    states, grid = packed(lengths, 128)
    queries, step = 3 * torch.randn(len(lengths) * run, 64), Grid.full(len(lengths), run)
    found = PackedKeys(*states.chunk(2, 1), grid.spans, 2).attend(queries, step)
    torch.testing.assert_close(found, PaddedKeys.of(*states.chunk(2, 1), grid, 2).attend(queries, step))


@pytest.mark.parametrize("heads", [2, 4])
def test_encoding_in_pieces_equals_encoding_at_once(monkeypatch, heads):
    x, grid = packed([3, 70, 1, 9, 20, 20, 1, 45, 2], 32)
    encoder = encoders.Encoder(Architecture.model_validate(MICRO | {"heads": heads}), 2).eval()
    whole = encoder(x, grid).states
    monkeypatch.setattr(encoders, "_PIECE", 24)
    assert len(list(grid.pieces(24, x.device))) == 5
    torch.testing.assert_close(encoder(x, grid).states[:171], whole[:171])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_int8_product_equals_that_of_the_rounded_factors(monkeypatch, dtype):
    def rounded(x):
        step = x.abs().amax(1, keepdim=True).clamp_min(1e-30) / 127
        return (x * (1 / step)).round() * step

    torch.manual_seed(0)
    monkeypatch.setattr(int8, "_SUMS", 1)  # several blocks of rows
    layer, sizes = torch.nn.Linear(48, 32), 10 ** torch.linspace(-3, 3, 600)[:, None]
    x = (torch.randn(600, 48) * sizes).index_fill(0, torch.tensor(7), 0).to(dtype)
    found = int8.Int8Linear(layer.weight, layer.bias, dtype)(x).float()
    for expected, share in (
        (rounded(x.float()) @ rounded(layer.weight).T + layer.bias, 1e-5),
        (layer(x.float()), 0.02),
    ):
        errors = (found - expected).norm(dim=1) / expected.norm(dim=1)
        assert errors.max() < share + torch.finfo(dtype).eps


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
