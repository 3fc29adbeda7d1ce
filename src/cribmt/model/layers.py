"""The Transformer's sub-layers (Vaswani et al. 2017). All take and give packed states, (N, D)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cribmt.config.models import Architecture
from cribmt.model.attention.keys import Cache, Keys, as_keys
from cribmt.model.packing import Grid
from cribmt.model.residual import dropout
from cribmt.text.marks import GRADES, Kind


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

    def sinusoids(self, length: int) -> Tensor:
        angles = torch.arange(2, length + 2, device=self.frequencies.device)[:, None] * self.frequencies
        return torch.cat([angles.sin(), angles.cos()], dim=1)

    def forward(self, ids: Tensor, positions: Tensor, length: int) -> Tensor:
        """`length` is more than any position."""
        sinusoids = self.sinusoids(length).index_select(0, positions)
        x = sinusoids.add_(functional.embedding(ids, self.weight), alpha=self.weight.shape[1] ** 0.5)
        return dropout(x, self.rate * self.training)


class Marking(nn.Module):
    """Adds to each token its kind, its grade, and the source token that it is linked to, or else itself."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.kinds, self.grades = (
            nn.Parameter(torch.randn(count, width) * width**-0.5 / 2) for count in (len(Kind), GRADES)
        )
        self.link = linear(width, width)

    def forward(self, x: Tensor, marks: Tensor) -> Tensor:
        kinds, grades, links = marks.T
        vectors = functional.embedding(kinds, self.kinds) + functional.embedding(grades, self.grades)
        return torch.add(x, vectors, alpha=x.shape[1] ** 0.5) + self.link(x.index_select(0, links))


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


class SelfAttention(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.heads = architecture.heads
        self.query_key_value = linear(architecture.width, 3 * architecture.width)
        self.output = linear(architecture.width, architecture.width)

    def forward(self, x: Tensor, grid: Grid, causal: bool = False) -> Tensor:
        queries, keys, values = self.query_key_value(x).chunk(3, dim=1)
        return self.output(as_keys(keys, values, grid, self.heads).attend(queries, grid, causal))

    def step(self, x: Tensor, cache: Cache, parents: Tensor) -> Tensor:
        """One new token for each row of `x`."""
        queries, keys, values = self.query_key_value(x).chunk(3, dim=1)
        grid = Grid.full(len(x), 1)
        return self.output(cache.extend(as_keys(keys, values, grid, self.heads), parents).attend(queries, grid))


class CrossAttention(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.heads = architecture.heads
        self.query = linear(architecture.width, architecture.width)
        self.key_value = linear(architecture.width, 2 * architecture.width)
        self.output = linear(architecture.width, architecture.width)

    def read(self, encoding: Encoding) -> Keys:
        keys, values = self.key_value(encoding.states).chunk(2, dim=1)
        return as_keys(keys, values, encoding.grid, self.heads)

    def forward(self, x: Tensor, grid: Grid, keys: Keys) -> Tensor:
        return self.output(keys.attend(self.query(x), grid))
