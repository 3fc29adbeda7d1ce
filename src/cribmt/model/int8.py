"""Matrix products in int8, for translation on the CPU. Each row has its own scale, so none depends on its batch."""

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from cribmt.config.models import Architecture
from cribmt.corpus.store import Array
from cribmt.model.kernels import array
from cribmt.model.lanes import LANES, full, largest, load, maximum, store

_SUMS = 2**19  # so many are made at a time, and are still in the cache when they are scaled
_FEWEST_ROWS = 256  # with fewer, reading the weights takes longer than multiplying by them


def has_int8(device: torch.device, architecture: Architecture) -> bool:
    """Without AVX-512 VNNI, torch multiplies whole numbers in a slow loop."""
    whole_lanes = architecture.width % LANES == architecture.feed_forward % LANES == 0
    return whole_lanes and device.type == "cpu" and torch.cpu._is_vnni_supported()


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        whole, scales = _quantized(array(weight))
        self._weight, self._scales, self._dtype = torch.from_numpy(whole).T.contiguous(), scales[None], dtype
        self._bias = np.zeros_like(self._scales) if bias is None else array(bias)[None]

    def forward(self, x: Tensor) -> Tensor:
        out = torch.empty(len(x), self._weight.shape[1], dtype=self._dtype)
        given, made, size = array(x), array(out), max(_FEWEST_ROWS, _SUMS // out.shape[1])
        for start in range(0, len(given), size):
            whole, scales = _quantized(given[start : start + size])
            sums = torch._int_mm(torch.from_numpy(whole), self._weight)
            _scale(sums.numpy(), scales, self._scales, self._bias, made[start : start + size])
        return out


@njit(cache=True, nogil=True)
def _quantized(x: Array) -> tuple[Array, Array]:
    whole, scales = np.empty(x.shape, np.int8), np.empty(len(x), np.float32)
    for row in range(len(x)):
        tops = full(1e-30)
        for j in range(0, x.shape[1], LANES):
            tops = maximum(maximum(load(x, row, j), full(0.0) - load(x, row, j)), tops)
        scales[row] = largest(tops) / np.float32(127)
        inverse = full(np.float32(1) / scales[row])
        for j in range(0, x.shape[1], LANES):
            store(whole, row, j, load(x, row, j) * inverse)
    return whole, scales


@njit(cache=True, nogil=True)
def _scale(sums: Array, rows: Array, columns: Array, bias: Array, out: Array) -> None:
    for row in range(len(sums)):
        scale = full(rows[row])
        for j in range(0, sums.shape[1], LANES):
            store(out, row, j, load(sums, row, j) * scale * load(columns, 0, j) + load(bias, 0, j))
