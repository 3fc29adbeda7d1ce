"""From a source and its cribs to a model's input: the one path of training and translation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from cribmt.config.feeds import Feed
from cribmt.config.models import Fusion
from cribmt.corpus.store import Array, Ragged
from cribmt.model.packing import Tokens
from cribmt.text.subwords import EOS


class Segments(NamedTuple):
    """Subword ids of sources and of their cribs, row for row. A segment without an example has an empty row."""

    source: Ragged
    auxiliary: Ragged | None = None
    example: Ragged | None = None
    masked_example: Ragged | None = None

    @classmethod
    def open(cls, feed: Feed, auxiliary: str | None = None) -> "Segments":
        return cls(
            Ragged.open(feed.ids / feed.direction.source),
            Ragged.open(feed.auxiliary / f"{auxiliary}.ids") if feed.auxiliary and auxiliary else None,
            Ragged.open(feed.examples / "example") if feed.examples else None,
            Ragged.open(feed.examples / "masked_example") if feed.examples else None,
        )

    def take(self, rows: Array) -> "Segments":
        return Segments(self.source.take(rows), *(None if crib is None else crib.take(rows) for crib in self[1:]))

    @property
    def longest(self) -> Array:
        """Of each row, the length of the source or of its longest crib."""
        return np.max([part.lengths for part in self if part is not None], axis=0)


@dataclass(frozen=True)
class Inputs:
    source: Tokens
    auxiliary: Tokens | None = None
    example: Tokens | None = None
    masked_example: Tokens | None = None


def framed(segments: Ragged, before: list[int], after: list[int]) -> Ragged:
    count = len(segments)
    return Ragged.join([Ragged.repeated(before, count), segments, Ragged.repeated(after, count)])


def build_inputs(segments: Segments, fusion: Fusion, tag: int | None, device: torch.device) -> Inputs:
    """`tag` names the target language, for a model that has several."""

    def alone(crib: Ragged | None) -> Tokens | None:
        return None if crib is None else Tokens.of(framed(crib, [], [EOS]), device=device)

    parts = [framed(segments.source, [] if tag is None else [tag], [EOS])]
    if fusion.auxiliary == "concatenated" and segments.auxiliary is not None:
        parts.append(framed(segments.auxiliary, [], [EOS]))
    nothing = Ragged.repeated([], len(segments.source))
    return Inputs(
        Tokens.of(*parts, device=device),
        alone(segments.auxiliary) if fusion.auxiliary == "gated" else None,
        alone(segments.example or nothing) if fusion.example else None,
        alone(segments.masked_example or nothing) if fusion.example == "masked" else None,
    )
