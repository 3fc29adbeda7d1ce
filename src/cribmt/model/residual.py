"""Layer normalisation, dropout and the residual sum. On the CPU each takes one pass, changes of precision included."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn import functional

from cribmt.config.models import Architecture
from cribmt.corpus.store import Array
from cribmt.model.kernels import array, has_kernels
from cribmt.model.lanes import LANES, full, helper, load, store, total

_EPSILON = 1e-5


class Residual(nn.Module):
    """All three, around one sub-layer."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(architecture.width, _EPSILON)
        self.pre, self.rate = architecture.norm == "pre", architecture.dropout

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        rate = self.rate * self.training
        if not self.pre:
            return self.norm(add_dropped(x, sublayer(x), rate))
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
        if _fused(x) and dtype != torch.float16:
            x, h = _Norm.apply(x, self.norm.weight, self.norm.bias, dtype)
        else:
            h = self.norm(x)
        return add_dropped(x, sublayer(h), rate)


def _fused(x: Tensor) -> bool:
    return has_kernels(x) and x.shape[1] % LANES == 0


def add_dropped(x: Tensor, y: Tensor, rate: float) -> Tensor:
    """x + dropout(y)"""
    if not _fused(y):
        return x + functional.dropout(y, rate)
    return _AddDropped.apply(x, y, rate, int(torch.randint(2**32, ())) if rate else 0)


def dropout(y: Tensor, rate: float) -> Tensor:
    return add_dropped(torch.zeros_like(y), y, rate) if rate else y


class _Norm(torch.autograd.Function):
    """Gives x back beside its norm, so that both of its gradients arrive here, to be added in the same pass."""

    @staticmethod
    def forward(context: Any, x: Tensor, gain: Tensor, bias: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        context.save_for_backward(x, gain)
        h = torch.empty_like(x, dtype=dtype)
        _normalize(array(x), array(gain)[None], array(bias)[None], array(h))
        return x, h

    @staticmethod
    def backward(context: Any, d_x: Tensor, d_h: Tensor) -> tuple[Tensor | None, ...]:
        x, gain = context.saved_tensors
        d_sum, d_weights = torch.empty_like(x), x.new_zeros(2, len(gain))
        _denormalize(array(x), array(gain)[None], *map(array, (d_x.contiguous(), d_h.contiguous(), d_sum, d_weights)))
        return d_sum, *d_weights, None


class _AddDropped(torch.autograd.Function):
    """The mask follows from the seed, and is not stored."""

    @staticmethod
    def forward(context: Any, x: Tensor, y: Tensor, rate: float, seed: int) -> Tensor:
        context.dtype, context.mask, out = y.dtype, (float(rate), seed), torch.empty_like(x)
        _add_masked(array(x), array(y), *context.mask, array(out))
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        d_y = gradient.new_empty(gradient.shape, dtype=context.dtype)
        _add_masked(None, array(gradient.contiguous()), *context.mask, array(d_y))
        return gradient, d_y, None, None


@njit(cache=True, nogil=True)
def _add_masked(x: Array | None, y: Array, rate: float, seed: int, out: Array) -> None:
    mask, width = np.ones((1, y.shape[1]), np.float32), y.shape[1]
    lowest, scale = np.uint32(rate * 2**32), np.float32(1 / (1 - rate))
    for row in range(len(y)):
        for j in range(width if rate else 0):  # a multiply-xorshift hash of the seed and the place
            draw = np.uint32(np.uint32(row * width + j) * np.uint32(0x9E3779B1) ^ np.uint32(seed))
            draw = np.uint32((draw ^ draw >> np.uint32(16)) * np.uint32(0x85EBCA6B))
            draw = np.uint32((draw ^ draw >> np.uint32(13)) * np.uint32(0xC2B2AE35))
            mask[0, j] = scale if draw >= lowest else np.float32(0)
        for j in range(0, width, LANES):
            kept = load(y, row, j) * load(mask, 0, j)
            store(out, row, j, kept if x is None else kept + load(x, row, j))


@helper
def _moments(x: Array, row: int) -> tuple[float, float]:
    """A row's mean, and one over its standard deviation."""
    sums, squares, width = full(0.0), full(0.0), np.float32(x.shape[1])
    for j in range(0, x.shape[1], LANES):
        sums = sums + load(x, row, j)
    mean = total(sums) / width
    for j in range(0, x.shape[1], LANES):
        centred = load(x, row, j) - full(mean)
        squares = squares + centred * centred
    return mean, np.float32(1) / np.sqrt(total(squares) / width + np.float32(_EPSILON))


@njit(cache=True, nogil=True)
def _normalize(x: Array, gain: Array, bias: Array, h: Array) -> None:
    for row in range(len(x)):
        mean, scale = _moments(x, row)
        for j in range(0, x.shape[1], LANES):
            store(h, row, j, (load(x, row, j) - full(mean)) * full(scale) * load(gain, 0, j) + load(bias, 0, j))


@njit(cache=True, nogil=True)
def _denormalize(x: Array, gain: Array, d_x: Array, d_h: Array, d_sum: Array, d_weights: Array) -> None:
    width = np.float32(x.shape[1])
    for row in range(len(x)):
        (mean, scale), plain, weighted = _moments(x, row), full(0.0), full(0.0)
        for j in range(0, x.shape[1], LANES):
            unit, d = (load(x, row, j) - full(mean)) * full(scale), load(d_h, row, j)
            store(d_weights, 0, j, load(d_weights, 0, j) + d * unit)
            store(d_weights, 1, j, load(d_weights, 1, j) + d)
            plain, weighted = plain + d * load(gain, 0, j), weighted + d * load(gain, 0, j) * unit
        shift, slope = full(total(plain) / width), full(total(weighted) / width * scale)
        for j in range(0, x.shape[1], LANES):
            d_unit = load(d_h, row, j) * load(gain, 0, j) - shift - (load(x, row, j) - full(mean)) * slope
            store(d_sum, row, j, load(d_x, row, j) + d_unit * full(scale))
