"""Keys that stay packed, for the CPU's kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from cribmt.corpus.store import Array
from cribmt.model.attention import kernels, steps
from cribmt.model.kernels import array, in_parallel
from cribmt.model.packing import Grid


def _run(kernel: Callable[..., None], inputs: tuple[Tensor, ...], shape: tuple[Any, ...], *more: Tensor) -> None:
    queries, keys, width, causal = shape
    arrays, others = [*map(array, inputs)], [*map(array, more)]
    in_parallel(
        lambda rows: kernel(*arrays, queries[rows], keys[rows], width, causal, *others), len(queries), arrays[0].size
    )


def _blank(x: Tensor, spans: Array) -> Tensor:
    """Like x, with zeros for its fillers. A kernel writes the rest."""
    blank = x.new_empty(x.shape)
    blank[spans[:, 1].sum() :] = 0
    return blank


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, q: Tensor, k: Tensor, v: Tensor, shape: tuple[Any, ...]) -> Tensor:
        context.save_for_backward(q, k, v)
        context.shape = shape
        out = _blank(q, shape[0])
        _run(kernels.forward, (q, k, v), shape, out)
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys = context.shape[:2]
        gradients = [*map(_blank, context.saved_tensors, (queries, keys, keys))]
        _run(kernels.backward, context.saved_tensors, context.shape, gradient.contiguous(), *gradients)
        return *gradients, None


class ListedKeys(NamedTuple):
    """For the steps of a search. A row names the places of its keys, so that hypotheses share them uncopied."""

    keys: Array  # (N, D), of which `used` are filled
    values: Array
    used: int
    places: Array  # (B, L)
    counts: Array  # (B,)
    heads: int

    def select(self, rows: Tensor) -> "ListedKeys":
        return self._replace(places=self.places[rows.numpy()], counts=self.counts[rows.numpy()])

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        out, columns = queries.new_empty(queries.shape), steps.columns_of(queries.shape[1] // self.heads)
        steps.attend(array(queries), self.keys, self.values, self.places, self.counts, columns, array(out))
        return out

    def extended(self, step: "PackedKeys", parents: Tensor) -> "ListedKeys":
        past, used, stores = self.select(parents), self.used + len(parents), []
        for store, new in ((self.keys, step.keys), (self.values, step.values)):
            if used > len(store):
                store, old = np.empty((4 * used, store.shape[1]), store.dtype), store
                store[: self.used] = old[: self.used]
            store[self.used : used] = array(new)
            stores.append(store)
        places = np.column_stack([past.places, np.arange(self.used, used, dtype=np.int32)])
        return ListedKeys(stores[0], stores[1], used, places, past.counts + 1, self.heads)


@dataclass(frozen=True)
class PackedKeys:
    keys: Tensor  # (N, D)
    values: Tensor
    spans: Array  # (B, 2)
    heads: int

    @cached_property
    def _listed(self) -> ListedKeys:
        keys, values = (array(x.contiguous()) for x in (self.keys, self.values))
        starts, counts = self.spans.T.astype(np.int32, order="C")
        places = starts[:, None] + np.arange(counts.max(), dtype=np.int32)
        return ListedKeys(keys, values, len(keys), places, counts, self.heads)

    def select(self, rows: Tensor) -> ListedKeys:
        return self._listed.select(rows)

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        if grid.slots is None:  # a step of a search
            return self._listed.attend(queries, grid)
        shape = (grid.spans, self.spans, queries.shape[1] // self.heads, causal)
        return _Attention.apply(queries, self.keys, self.values, shape)

    def extended(self, step: "PackedKeys", parents: Tensor) -> ListedKeys:
        return self._listed.extended(step, parents)
