"""Keys that stay packed, for the CPU's kernels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from cribmt.corpus.store import Array
from cribmt.model.attention import kernels
from cribmt.model.packing import Grid

_pool = cache(ThreadPoolExecutor)
_TOKENS_PER_THREAD = 2**17  # times their width; less work than this does not repay waking a thread


def _array(x: Tensor) -> Array:
    return (x.detach().view(torch.int16) if x.dtype == torch.bfloat16 else x.detach()).numpy()


def _run(kernel: Callable[..., None], inputs: tuple[Tensor, ...], shape: tuple[Any, ...], *more: Tensor) -> None:
    queries, keys, width, causal = shape
    arrays, others = [*map(_array, inputs)], [*map(_array, more)]
    threads = max(1, min(torch.get_num_threads(), len(queries), inputs[0].numel() // _TOKENS_PER_THREAD))

    def part(rows: Array) -> None:
        kernel(*arrays, queries[rows], keys[rows], width, causal, *others)

    first, *rest = np.array_split(np.arange(len(queries)), threads)
    pending = [_pool(torch.get_num_threads()).submit(part, rows) for rows in rest]
    part(first)
    for future in pending:
        future.result()


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, q: Tensor, k: Tensor, v: Tensor, shape: tuple[Any, ...]) -> Tensor:
        context.save_for_backward(q, k, v)
        context.shape = shape
        out = q.new_zeros(q.shape)
        _run(kernels.forward, (q, k, v), shape, out)
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [x.new_zeros(x.shape) for x in context.saved_tensors]
        _run(kernels.backward, context.saved_tensors, context.shape, gradient.contiguous(), *gradients)
        return *gradients, None


class PackedKeys(NamedTuple):
    keys: Tensor  # (N, D)
    values: Tensor
    spans: Array  # (B, 2)
    heads: int

    def select(self, rows: Tensor) -> "PackedKeys":
        return self._replace(spans=self.spans[rows.numpy()])

    def attend(self, queries: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        shape = (grid.spans, self.spans, queries.shape[1] // self.heads, causal)
        return _Attention.apply(queries, self.keys, self.values, shape)
