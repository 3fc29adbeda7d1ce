"""What needs no fairseq. test_conda.py compares logits with fairseq's own."""

from argparse import Namespace

import pytest
import torch

from cribmt.errors import CribmtError
from cribmt.interop.fairseq_import import Checkpoint


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_code_in_a_checkpoint_is_refused_and_not_run(tmp_path):
    torch.save({"model": {}, "args": Touch(tmp_path / "ran")}, tmp_path / "checkpoint.pt")
    with pytest.raises(CribmtError, match="plain tensors and settings"):
        Checkpoint(tmp_path / "checkpoint.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"activation_fn": "gelu"}, "only ReLU"), ({}, "it has encoder.embed_positions.weight")],
)
def test_a_model_that_would_not_import_exactly_is_refused(tmp_path, options, message):
    state = {"model": {"encoder.embed_positions.weight": torch.zeros(2, 2)}, "args": Namespace(**options)}
    torch.save(state, tmp_path / "checkpoint.pt")
    with pytest.raises(CribmtError, match=message):
        Checkpoint(tmp_path / "checkpoint.pt").layers()
