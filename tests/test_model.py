import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from cribmt.config.models import Fusion
from cribmt.config.systems import System
from cribmt.corpus.store import Ragged
from cribmt.errors import CribmtError
from cribmt.model.attention.keys import as_keys
from cribmt.model.attention.padded import PaddedKeys
from cribmt.model.inputs import Segments, build_inputs
from cribmt.model.packing import Grid
from cribmt.model.residual import dropout
from cribmt.model.storage import load_model, save_model
from cribmt.model.transformer import Blueprint, Transformer
from cribmt.text.subwords import EOS

from toy import MICRO


def parameters(system, preset, vocabulary):
    fusion, architecture = System.model_validate(system).fusion, {"preset": preset, "norm": "post"}
    with torch.device("meta"):
        model = Transformer(Blueprint(architecture=architecture, fusion=fusion, vocabulary=vocabulary, tagged=False))
    return sum(parameter.numel() for parameter in model.parameters())


def test_sizes_are_the_papers():
    assert round(parameters("bisource", "big", 64_000) / 1e5) == 2419
    plain = parameters("bilingual", "base", 1000)
    assert round((parameters("example", "base", 1000) - plain) / 1e6) == 11  # 92M to 102M, each rounded
    assert round((parameters("example-gated", "base", 1000) - plain) / 1e6) == 13  # 92M to 104M


def test_the_auxiliary_decoder_adds_no_parameters():
    assert parameters("example-ad", "base", 1000) == parameters("example", "base", 1000)
    assert parameters("egnmt", "base", 1000) == parameters("example-nme", "base", 1000)


def test_positions_restart_at_the_auxiliary_sentence(device):
    segments = Segments(Ragged.of([[10, 11], [12]]), Ragged.of([[20], [21, 22]]))
    tokens = build_inputs(segments, Fusion(auxiliary="concatenated"), 7, device).source
    assert tokens.ids[: tokens.count].tolist() == [7, 10, 11, EOS, 20, EOS, 7, 12, EOS, 21, 22, EOS]
    assert tokens.positions[: tokens.count].tolist() == [0, 1, 2, 3, 0, 1, 0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize("read", [as_keys, PaddedKeys.of])
@given(
    lengths=st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=4),
    causal=st.booleans(),
    width=st.sampled_from([16, 48]),
    dtype=st.sampled_from([torch.float32, torch.bfloat16]),
)
def test_attention_and_its_gradients_equal_the_formula(device, read, lengths, causal, width, dtype):
    torch.manual_seed(0)
    shapes = [[m for m, _ in lengths], [m if causal else n for m, n in lengths]]
    q_grid, k_grid = (Grid.of(Ragged.of([[0] * n for n in side]), device) for side in shapes)
    q, k, v = (torch.randn(len(grid.slots), 2 * width).to(dtype).requires_grad_() for grid in (q_grid, k_grid, k_grid))
    found = read(k, v, k_grid, 2).attend(q, q_grid, causal)[: sum(shapes[0])].float()

    expected = []
    for (first, m), (start, n) in zip(q_grid.spans, k_grid.spans, strict=True):
        a, b, c = (
            x.float().unflatten(1, (2, -1)) for x in (q[first : first + m], k[start : start + n], v[start : start + n])
        )
        scores = torch.einsum("mhd,nhd->hmn", a, b) / width**0.5 + torch.full((m, n), -torch.inf).triu(
            1 if causal else n
        )
        expected.append(torch.einsum("hmn,nhd->mhd", scores.softmax(2), c).flatten(1))
    expected, push = torch.cat(expected), torch.randn_like(found)
    close = {"atol": 1e-5, "rtol": 1e-5} if dtype == torch.float32 else {"atol": 0.06, "rtol": 0.03}
    torch.testing.assert_close(found, expected, **close)
    torch.testing.assert_close(*(torch.autograd.grad(x, (q, k, v), push) for x in (found, expected)), **close)


def test_attention_on_two_threads_equals_one(device):
    grid, x = Grid.of(Ragged.of([[0] * 33] * 100), device), torch.randn(3328, 128)
    results = []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        results.append(as_keys(x, x, grid, 4).attend(x, grid))
    assert torch.equal(*results)


def test_dropout_keeps_the_mean_and_drops_its_share():
    torch.manual_seed(0)
    kept = dropout(torch.ones(999, 208), 0.3)
    assert (kept == 0).float().mean().item() == pytest.approx(0.3, abs=0.005)
    assert np.allclose(kept.unique(), functional.dropout(torch.ones(99), 0.3).unique())


def test_a_damaged_or_newer_model_is_refused(tmp_path, device):
    model, path = (
        Transformer(Blueprint(architecture=MICRO, fusion={}, vocabulary=9, tagged=False)),
        tmp_path / "model",
    )
    save_model(path, model.blueprint, model.state_dict())
    assert torch.equal(load_model(path, device).output_weight, model.output_weight)
    whole = path.read_bytes()
    for content, message in (
        (whole[:-9], "not a whole"),
        (whole.replace(b'format\\":1', b'format\\":9'), "newer"),
    ):
        path.write_bytes(content)
        with pytest.raises(CribmtError, match=message):
            load_model(path, device)
