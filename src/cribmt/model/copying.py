"""The copy head: each next subword is written from the vocabulary, or copied from the input."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cribmt.model.attention import steps
from cribmt.model.kernels import array, has_kernels
from cribmt.model.lanes import LANES
from cribmt.model.layers import Encoding, linear
from cribmt.model.packing import Grid, Tokens
from cribmt.text.subwords import EOS

RUN = 3  # how many of the latest subwords are compared with the input


class Copyable(NamedTuple):
    states: Tensor  # (B, L, D)
    keys: Tensor  # (B, L, D)
    ids: Tensor  # (B, RUN + L), with EOS before the input and -1 after it
    lengths: Tensor  # (B,)

    def select(self, rows: Tensor) -> "Copyable":
        return Copyable(*(tensor.index_select(0, rows) for tensor in self))


class Trail(NamedTuple):
    """Where in its input each of N prefixes may have got to."""

    ids: Tensor  # (N, L)
    runs: list[Tensor]  # for 1 to RUN subwords, (N, 1 + L): 1 where the prefix ends in those before that place

    @classmethod
    def of(cls, latest: Tensor, grid: Grid, copyable: Copyable) -> "Trail":
        """`latest` (N, RUN) holds each prefix's last subwords, newest first, with EOS before its start."""
        ids = copyable.ids.index_select(0, grid.rows(latest.device))

        def runs() -> Iterator[Tensor]:
            same = torch.ones((), dtype=torch.bool, device=ids.device)
            for back in range(RUN):
                same = same & (ids[:, RUN - 1 - back : ids.shape[1] - back] == latest[:, back, None])
                yield same.float()

        return cls(ids[:, RUN:], list(runs()))


class Choice(NamedTuple):
    """A distribution over writing a subword and copying each place of the input."""

    write: Tensor  # (N,)
    copy: Tensor  # (N, L)
    ids: Tensor  # (N, L)

    def probability(self, targets: Tensor, written: Tensor) -> Tensor:
        """Of each target, given its probability in the vocabulary."""
        write, copy, ids = (tensor[: len(targets)] for tensor in self)
        return write * written + (copy * (ids == targets[:, None])).sum(1)


def _by_row(x: Tensor, grid: Grid, copyable: Copyable, scoring: bool = False) -> Tensor:
    """Each token's weights times its row's states or, `scoring`, its query times its row's keys over √d."""
    matrices = copyable.keys if scoring else copyable.states
    length, width = matrices.shape[1:]
    if grid.slots is None and has_kernels(matrices) and width % LANES == 0:  # a step of a search
        out = torch.zeros(len(x), length if scoring else width)
        if scoring:
            steps.dots(array(x), array(matrices), array(copyable.lengths), steps.columns_of(width), array(out))
        else:
            steps.mix(array(x), array(matrices), array(out))
        return out
    with torch.autocast("cpu", enabled=False):  # the shapes change with each batch, and bf16 compiles each anew
        matrices = matrices.float() if x.is_cpu else matrices
        product = grid.pack(grid.spread(x.float()) @ (matrices.mT if scoring else matrices)).float()
    return product * width**-0.5 if scoring else product


class CopyHead(nn.Module):
    """A pointer with a sentinel (Merity et al. 2017), which is told where the prefix matches the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.echo = (linear(width, width) for _ in range(3))
        # From a state to the sentinel's score, and to the bonus for going on with a run of each length.
        self.steering = nn.Parameter(torch.zeros(width, 1 + RUN))
        self.leaning = nn.Parameter(torch.tensor([3.0] + [1.5] * RUN))

    def read(self, encoding: Encoding, tokens: Tokens) -> Copyable:
        grid, keys = encoding.grid, self.key(encoding.states)
        ids = functional.pad(grid.spread(tokens.ids[:, None] + 1)[:, :, 0] - 1, (RUN, 0), value=EOS)
        lengths = (ids[:, RUN:] >= 0).sum(1)
        return Copyable(grid.spread(encoding.states.to(keys.dtype)), grid.spread(keys), ids, lengths)

    def recall(self, trail: Trail, grid: Grid, copyable: Copyable) -> Tensor:
        """The encoding of the places that the last subword may have come from, longer runs counting more. With
        it the decoder knows what it has translated. It is Gu et al.'s (2016) selective read, but needs no
        earlier attention, so all steps train at once."""
        weights = trail.runs[0][:, 1:].clone()
        for back, run in enumerate(trail.runs[1:], 1):
            weights.add_(run[:, 1:], alpha=5**back)
        weights /= weights.sum(1, keepdim=True) + 0.01
        return self.echo(_by_row(weights, grid, copyable))

    def forward(self, states: Tensor, trail: Trail, grid: Grid, copyable: Copyable) -> Choice:
        scores = _by_row(self.query(states), grid, copyable, scoring=True)
        steering = (states @ self.steering).float() + self.leaning
        for length, run in enumerate(trail.runs, 1):
            scores = torch.addcmul(scores, run[:, :-1], steering[:, length, None])
        p = torch.cat([steering[:, :1], scores.masked_fill(trail.ids < 0, -torch.inf)], 1).softmax(1)
        return Choice(p[:, 0], p[:, 1:], trail.ids)


def latest_subwords(prefix: Tokens) -> Tensor:
    """For each token of whole targets, the last RUN subwords up to it."""
    return torch.stack([prefix.ids.roll(back).where(prefix.positions >= back, EOS) for back in range(RUN)], 1)
