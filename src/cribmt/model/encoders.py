"""The standard encoder, and Cao et al.'s example encoder."""

from functools import partial
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from cribmt.config.models import Architecture
from cribmt.model.layers import CrossAttention, Encoding, FeedForward, SelfAttention, final_norm
from cribmt.model.packing import Grid, filled
from cribmt.model.residual import Residual

_PIECE = 4096  # tokens whose states stay in a CPU's cache


class EncoderLayer(nn.Module):
    """Self-attention, then attention to each of `others` other encodings in turn, then feed-forward."""

    def __init__(self, architecture: Architecture, others: int) -> None:
        super().__init__()
        self.self_attention = SelfAttention(architecture)
        self.attentions = nn.ModuleList(CrossAttention(architecture) for _ in range(others))
        self.feed_forward = FeedForward(architecture)
        self.residuals = nn.ModuleList(Residual(architecture) for _ in range(2 + others))

    def forward(self, x: Tensor, grid: Grid, others: tuple[Encoding, ...]) -> Tensor:
        first, *middle, last = self.residuals
        x = first(x, lambda h: self.self_attention(h, grid))
        for residual, attention, other in zip(middle, self.attentions, others, strict=True):
            x = residual(x, partial(attention, grid=grid, keys=cast(CrossAttention, attention).read(other)))
        return last(x, self.feed_forward)


class Encoder(nn.Module):
    """With `others=1` and the source's encoding, the example encoder of Cao et al. (section 3.2). With
    `others=2`, the example's encoding and then the source's, their noise-masked encoder (section 3.3)."""

    def __init__(self, architecture: Architecture, layers: int, others: int = 0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(architecture, others) for _ in range(layers))
        self.norm = final_norm(architecture)

    def forward(self, x: Tensor, grid: Grid, *others: Encoding) -> Encoding:
        if others or self.training or not x.is_cpu or len(x) <= 2 * _PIECE:
            return Encoding(self._states(x, grid, others), grid)
        states = torch.zeros_like(x)
        for tokens, piece in grid.pieces(_PIECE, x.device):
            count = tokens.stop - tokens.start
            with_fillers = functional.pad(x[tokens], (0, 0, 0, filled(count) - count))
            states[tokens] = self._states(with_fillers, piece, ())[:count]
        return Encoding(states, grid)

    def _states(self, x: Tensor, grid: Grid, others: tuple[Encoding, ...]) -> Tensor:
        for layer in self.layers:
            x = layer(x, grid, others)
        return self.norm(x)
