"""The decoder, and how it takes in a crib that has an encoding of its own."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cribmt.config.models import Architecture, Fusion
from cribmt.model.attention.keys import Keys
from cribmt.model.layers import CrossAttention, Encoding, FeedForward, SelfAttention, linear
from cribmt.model.packing import Grid
from cribmt.model.residual import Residual


class Context(NamedTuple):
    """What one decoder layer attends to."""

    source: Keys
    crib: Keys | None

    def select(self, rows: Tensor) -> "Context":
        return Context(self.source.select(rows), None if self.crib is None else self.crib.select(rows))


class Gate(nn.Module):
    """Xu et al., equation 2."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = linear(2 * width, width)

    def forward(self, h_s: Tensor, h_a: Tensor) -> Tensor:
        g = self.linear(torch.cat([h_s, h_a], dim=1)).sigmoid()
        return g * h_s + (1 - g) * h_a


class DecoderLayer(nn.Module):
    def __init__(self, architecture: Architecture, fusion: Fusion) -> None:
        super().__init__()
        gated = "gated" in (fusion.auxiliary, fusion.example)
        self.self_attention = SelfAttention(architecture)
        self.source_attention = CrossAttention(architecture)
        self.feed_forward = FeedForward(architecture)
        self.residuals = nn.ModuleList(Residual(architecture) for _ in range(3))
        self.gate = Gate(architecture.width) if gated else None
        apart = fusion.example not in (None, "marked")
        self.example_attention = CrossAttention(architecture) if apart else None
        self.example_residual = Residual(architecture) if apart and not gated else None

    @property
    def crib_attention(self) -> CrossAttention:
        """An auxiliary sentence shares the source's attention; an example has its own."""
        return self.example_attention or self.source_attention

    def read(self, source: Encoding, crib: Encoding | None) -> Context:
        return Context(self.source_attention.read(source), None if crib is None else self.crib_attention.read(crib))

    def forward(self, x: Tensor, grid: Grid, context: Context, look_back: Callable[[Tensor], Tensor]) -> Tensor:
        """`look_back` is this layer's self-attention, over a whole target or from a cache."""
        first, second, third = self.residuals
        x = first(x, look_back)
        if self.example_residual:  # Cao et al., section 3.2
            x = self.example_residual(x, partial(self.crib_attention, grid=grid, keys=context.crib))
        x = second(x, partial(self._attend, grid=grid, context=context))
        return third(x, self.feed_forward)

    def _attend(self, h: Tensor, grid: Grid, context: Context) -> Tensor:
        h_s = self.source_attention(h, grid=grid, keys=context.source)
        if self.gate is None or context.crib is None:
            return h_s
        return self.gate(h_s, self.crib_attention(h, grid=grid, keys=context.crib))
