"""An encoding as one attention layer sees it."""

from typing import Protocol

import torch
from torch import Tensor

from cribmt.model.attention.padded import PaddedKeys
from cribmt.model.packing import Grid


class Keys(Protocol):
    def select(self, rows: Tensor) -> "Keys":
        """The keys of some of the segments."""

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        """Each row of queries attends to its segment's keys: (N, D) -> (N, D)."""


def as_keys(keys: Tensor, values: Tensor, grid: Grid, heads: int) -> Keys:
    if keys.is_cpu and keys.dtype in (torch.float32, torch.bfloat16) and keys.shape[1] // heads % 16 == 0:
        from cribmt.model.attention.packed import PackedKeys  # a GPU job need not load numba

        return PackedKeys(keys, values, grid.spans, heads)
    return PaddedKeys.of(keys, values, grid, heads)
