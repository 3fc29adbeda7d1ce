"""The Transformer's sub-layers (Vaswani et al. 2017). All take and give packed states, (N, D)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cribmt.config.models import Architecture
from cribmt.model.packing import Grid


def dropout(x: Tensor, rate: float) -> Tensor:
    if x.is_cuda or not rate:
        return functional.dropout(x, rate)
    # torch draws one number per element on the CPU, which costs more than the layer. One draw serves four.
    draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    keep = draws.view(torch.int16)[: x.numel()].view(x.shape) >= round(rate * 2**16) - 2**15
    return x * keep.to(x.dtype).mul_(1 / (1 - rate))


def linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.bias)
    return layer


class Embedding(nn.Module):
    """Scaled subword vectors plus sinusoids, laid out as in fairseq so that its models import exactly."""

    frequencies: Tensor

    def __init__(self, vocabulary: int, architecture: Architecture) -> None:
        super().__init__()
        width, self.rate = architecture.width, architecture.dropout
        self.weight = nn.Parameter(torch.randn(vocabulary, width) * width**-0.5)
        steps = torch.arange(width // 2) * -(math.log(10_000) / (width // 2 - 1))
        self.register_buffer("frequencies", steps.exp(), persistent=False)

    def forward(self, ids: Tensor, positions: Tensor, length: int) -> Tensor:
        """`length` is more than any position."""
        angles = torch.arange(2, length + 2, device=ids.device)[:, None] * self.frequencies
        sinusoids = torch.cat([angles.sin(), angles.cos()], dim=1).index_select(0, positions)
        x = sinusoids.add_(functional.embedding(ids, self.weight), alpha=self.weight.shape[1] ** 0.5)
        return dropout(x, self.rate * self.training)


class Residual(nn.Module):
    """Dropout, the residual connection and layer normalisation around one sub-layer."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(architecture.width)
        self.pre, self.rate = architecture.norm == "pre", architecture.dropout

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        x = x + dropout(sublayer(self.norm(x) if self.pre else x), self.rate * self.training)
        return x if self.pre else self.norm(x)


def final_norm(architecture: Architecture) -> nn.Module:
    return nn.LayerNorm(architecture.width) if architecture.norm == "pre" else nn.Identity()


class FeedForward(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.expand = linear(architecture.width, architecture.feed_forward)
        self.reduce = linear(architecture.feed_forward, architecture.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.reduce(self.expand(x).relu_())


class Encoding(NamedTuple):
    states: Tensor  # (N, D)
    grid: Grid


class Keys(NamedTuple):
    """An encoding as one attention layer sees it."""

    keys: Tensor  # (B, H, L, D / H)
    values: Tensor
    mask: Tensor | None  # (B, 1, 1, L)

    def select(self, rows: Tensor) -> "Keys":
        mask = None if self.mask is None else self.mask.index_select(0, rows)
        return Keys(self.keys.index_select(0, rows), self.values.index_select(0, rows), mask)


@dataclass
class Cache:
    """The keys and values of a decoder's earlier steps."""

    past: Keys | None = None

    def extend(self, step: Keys, parents: Tensor) -> Keys:
        """Each row goes on from the earlier row that `parents` names."""
        if self.past is not None:
            past = self.past.select(parents)
            step = Keys(torch.cat([past.keys, step.keys], 2), torch.cat([past.values, step.values], 2), None)
        self.past = step
        return step


def _heads(x: Tensor, grid: Grid, parts: int, heads: int) -> tuple[Tensor, ...]:
    """(N, parts * D) -> parts of (B, H, L, D / H)"""
    spread = grid.spread(x).view(grid.rows, grid.length, parts, heads, -1)
    return tuple(part.transpose(1, 2) for part in spread.unbind(2))


def _attend(queries: Tensor, keys: Keys, grid: Grid, causal: bool = False) -> Tensor:
    if queries.is_cuda:
        mixed = functional.scaled_dot_product_attention(queries, *keys, is_causal=causal)
    else:  # on short rows, the CPU's kernel is several times slower in bf16 than in fp32
        with torch.autocast("cpu", enabled=False):
            inputs = (queries.float(), keys.keys.float(), keys.values.float(), keys.mask)
            mixed = functional.scaled_dot_product_attention(*inputs, is_causal=causal).to(queries.dtype)
    return grid.pack(mixed.transpose(1, 2))


class SelfAttention(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.heads = architecture.heads
        self.query_key_value = linear(architecture.width, 3 * architecture.width)
        self.output = linear(architecture.width, architecture.width)

    def forward(self, x: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        queries, keys, values = _heads(self.query_key_value(x), grid, 3, self.heads)
        # Empty slots come last, so the causal mask hides them too.
        return self.output(_attend(queries, Keys(keys, values, None if causal else grid.mask), grid, causal))

    def step(self, x: Tensor, cache: Cache, parents: Tensor) -> Tensor:
        """One new token for each row of `x`."""
        grid = Grid(len(x), 1)
        queries, keys, values = _heads(self.query_key_value(x), grid, 3, self.heads)
        return self.output(_attend(queries, cache.extend(Keys(keys, values, None), parents), grid))


class CrossAttention(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.heads = architecture.heads
        self.query = linear(architecture.width, architecture.width)
        self.key_value = linear(architecture.width, 2 * architecture.width)
        self.output = linear(architecture.width, architecture.width)

    def read(self, encoding: Encoding) -> Keys:
        keys, values = _heads(self.key_value(encoding.states), encoding.grid, 2, self.heads)
        return Keys(keys, values, encoding.grid.mask)

    def forward(self, x: Tensor, grid: Grid, keys: Keys) -> Tensor:
        (queries,) = _heads(self.query(x), grid, 1, self.heads)
        return self.output(_attend(queries, keys, grid))
