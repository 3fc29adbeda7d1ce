"""Keys that are spread over a grid, for torch's kernels."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from cribmt.model.packing import Grid


def _heads(x: Tensor, grid: Grid, heads: int) -> Tensor:
    """(N, D) -> (B, H, L, D / H)"""
    return grid.spread(x).unflatten(2, (heads, -1)).transpose(1, 2)


class PaddedKeys(NamedTuple):
    keys: Tensor  # (B, H, L, D / H)
    values: Tensor
    mask: Tensor | None  # (B, 1, 1, L)

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, grid: Grid, heads: int) -> "PaddedKeys":
        return cls(_heads(keys, grid, heads), _heads(values, grid, heads), grid.mask)

    def select(self, rows: Tensor) -> "PaddedKeys":
        mask = None if self.mask is None else self.mask.index_select(0, rows)
        return PaddedKeys(self.keys.index_select(0, rows), self.values.index_select(0, rows), mask)

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        # Empty slots come last, so the causal mask hides them too.
        mixed = functional.scaled_dot_product_attention(
            _heads(queries, grid, self.keys.shape[1]),
            self.keys,
            self.values,
            None if causal else self.mask,
            is_causal=causal,
        )
        return grid.pack(mixed.transpose(1, 2))

    def extended(self, step: "PaddedKeys", parents: Tensor) -> "PaddedKeys":
        past = self.select(parents)
        return PaddedKeys(torch.cat([past.keys, step.keys], 2), torch.cat([past.values, step.values], 2), None)
