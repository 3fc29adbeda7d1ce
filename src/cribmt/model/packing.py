"""Batches without padding. Tokens lie end to end, and are spread over a grid only for attention."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from cribmt.corpus.store import Array, Ragged
from cribmt.text.marks import MARKED
from cribmt.text.subwords import EOS


def to_device(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)


def rounded(count: int, bits: int) -> int:
    """Up to a number with so many significant bits: each new shape of a matrix product costs oneDNN a new kernel."""
    return count + -count % 2 ** max(0, count.bit_length() - bits)


def filled(count: int) -> int:
    """So many tokens, with their fillers."""
    return rounded(count + -count % 32, 5)


def _filled(values: Array, filler: int) -> Array:
    return np.concatenate([values, np.full(filled(len(values)) - len(values), filler, values.dtype)])


@dataclass(frozen=True)
class Grid:
    """Where N packed tokens sit among B rows of L slots. Without `slots`, they fill the grid."""

    spans: Array  # (B, 2) each row's first token and its length
    length: int
    slots: Tensor | None = None  # (N,) each token's slot, or B * L for a filler
    tokens: Tensor | None = None  # (B * L,) each slot's token, or N for an empty slot
    mask: Tensor | None = None  # (B, 1, 1, L) true where there is a token

    @classmethod
    def of(cls, segments: Ragged, device: torch.device) -> Self:
        mask = np.arange(segments.lengths.max()) < segments.lengths[:, None]
        slots = _filled(np.flatnonzero(mask), mask.size)
        tokens = np.where(mask.ravel(), mask.cumsum() - 1, len(slots))
        spans = np.stack([segments.offsets[:-1], segments.lengths], axis=1)
        return cls(
            spans,
            mask.shape[1],
            *(to_device(array, device) for array in (slots, tokens, mask[:, None, None])),
        )

    @classmethod
    def full(cls, rows: int, length: int) -> Self:
        return cls(np.stack([np.arange(rows) * length, np.full(rows, length)], axis=1), length)

    def pieces(self, size: int, device: torch.device) -> Iterator[tuple[slice, "Grid"]]:
        """Runs of whole rows, of about `size` tokens: where they lie, and a grid of their own."""
        offsets = np.append(self.spans[:, 0], self.spans[-1].sum()).tolist()
        firsts = np.unique(self.spans[:, 0] // size, return_index=True)[1]
        for first, last in pairwise([*firsts, len(self.spans)]):
            start, stop = offsets[first], offsets[last]
            yield slice(start, stop), Grid.of(Ragged.cut(np.arange(stop - start), self.spans[first:last, 1]), device)

    def rows(self, device: torch.device) -> Tensor:
        """(N,) each token's row. Fillers count as the last row's."""
        slots = torch.arange(len(self.spans) * self.length, device=device) if self.slots is None else self.slots
        return (slots // self.length).clamp_max_(len(self.spans) - 1)

    def spread(self, packed: Tensor) -> Tensor:
        """(N, D) -> (B, L, D)"""
        if self.slots is not None:
            packed = _Move.apply(packed, self.tokens, self.slots)
        return packed.view(len(self.spans), self.length, -1)

    def pack(self, spread: Tensor) -> Tensor:
        """(B, L, D) -> (N, D)"""
        flat = spread.reshape(len(self.spans) * self.length, -1)
        return flat if self.slots is None else _Move.apply(flat, self.slots, self.tokens)


class _Move(torch.autograd.Function):
    """Moves rows between the two layouts. Each move is the other's gradient, so neither needs a scatter-add."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, x: Tensor, there: Tensor, back: Tensor) -> Tensor:
        context.save_for_backward(back)
        return _gather(x, there)

    @staticmethod
    def backward(context: torch.autograd.function.BackwardCFunction, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _gather(gradient, context.saved_tensors[0]), None, None


def _gather(x: Tensor, index: Tensor) -> Tensor:
    return torch.cat([x, x.new_zeros(1, x.shape[1])]).index_select(0, index)


@dataclass(frozen=True)
class Tokens:
    ids: Tensor  # (N,)
    positions: Tensor  # (N,)
    grid: Grid
    count: int  # the tokens before the fillers
    marks: Tensor | None = None  # (N, 3) each token's kind, its grade and the token that it is linked to

    @classmethod
    def of(cls, *parts: Ragged, device: torch.device) -> Self:
        """Each row is its parts one after another. Positions restart at each part."""
        ids = Ragged.join(parts)
        positions = Ragged.join([Ragged(part.positions, part.offsets) for part in parts])
        packed = (to_device(_filled(part.values, 0), device) for part in (ids, positions))
        return cls(next(packed), next(packed), Grid.of(ids, device), len(ids.values))

    @classmethod
    def of_marked(cls, rows: Ragged, skipped: int, device: torch.device) -> Self:
        """Positions restart after each EOS. A row's source starts after `skipped` tokens."""
        tokens = _filled(rows.values, 0).view(MARKED)
        places, count = np.arange(len(tokens)), len(rows.values)
        positions = places - np.maximum.accumulate(np.where(np.roll(tokens["id"], 1) == EOS, places, 0))
        positions[count:] = 0
        sources = _filled(np.repeat(rows.offsets[:-1], rows.lengths), 0) + skipped - 1
        marks = [tokens["kind"], tokens["grade"], np.where(tokens["link"], sources + tokens["link"], places)]
        ids, numbers, stacked = (to_device(array, device) for array in (tokens["id"], positions, np.stack(marks, 1)))
        return cls(ids, numbers, Grid.of(rows, device), count, stacked)
