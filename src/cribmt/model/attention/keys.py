"""An encoding as one attention layer sees it."""

from dataclasses import dataclass
from typing import Any, Protocol

from torch import Tensor

from cribmt.model.attention.packed import PackedKeys
from cribmt.model.attention.padded import PaddedKeys
from cribmt.model.kernels import has_kernels
from cribmt.model.lanes import LANES
from cribmt.model.packing import Grid


class Keys(Protocol):
    def select(self, rows: Tensor) -> "Keys":
        """The keys of some of the segments."""

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        """Each row of queries attends to its segment's keys: (N, D) -> (N, D)."""

    def extended(self, step: Any, parents: Tensor) -> "Keys":
        """The cache of a search: each row of `step`, one key long, after the earlier row that `parents` names."""


@dataclass
class Cache:
    """The keys and values of a decoder's earlier steps."""

    past: Keys | None = None

    def extend(self, step: Keys, parents: Tensor) -> Keys:
        self.past = step if self.past is None else self.past.extended(step, parents)
        return self.past


def as_keys(keys: Tensor, values: Tensor, grid: Grid, heads: int) -> Keys:
    if has_kernels(keys) and keys.shape[1] // heads % LANES == 0:
        return PackedKeys(keys, values, grid.spans, heads)
    return PaddedKeys.of(keys, values, grid, heads)
