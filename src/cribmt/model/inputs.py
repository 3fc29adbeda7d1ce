"""From a source and its cribs to a model's input: the one path of training and translation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from cribmt.config.feeds import Feed
from cribmt.config.models import Fusion
from cribmt.corpus.store import Array, Ragged
from cribmt.model.packing import Tokens
from cribmt.text.marks import KIND, Kind
from cribmt.text.subwords import EOS


class Segments(NamedTuple):
    """Subword ids of sources and of their cribs, row for row. A segment without an example has an empty row."""

    source: Ragged
    auxiliary: Ragged | None = None
    example: Ragged | None = None
    masked_example: Ragged | None = None
    marked: Ragged | None = None  # the source, its example and its phrases, as marked subwords

    @classmethod
    def open(cls, feed: Feed, auxiliary: str | None = None, human: bool = False) -> "Segments":
        """The auxiliary sentences are the set's own translations, if `human`, or else the pivot's."""
        synthetic = feed.auxiliary / f"{auxiliary}.ids" if feed.auxiliary else None
        crib = auxiliary and (feed.ids / auxiliary if human else synthetic)
        return cls(
            Ragged.open(feed.ids / feed.direction.source),
            Ragged.open(crib) if crib else None,
            *(
                Ragged.open(feed.examples / name) if feed.examples and (feed.examples / name).exists() else None
                for name in ("example", "masked_example", "marked")
            ),
        )

    def take(self, rows: Array) -> "Segments":
        return Segments(self.source.take(rows), *(None if crib is None else crib.take(rows) for crib in self[1:]))

    @property
    def longest(self) -> Array:
        """Of each row, the length of the source or of its longest crib. A marked row holds three sentences."""
        return np.max([part.lengths // (3 if part is self.marked else 1) for part in self if part is not None], axis=0)


@dataclass(frozen=True)
class Inputs:
    source: Tokens
    auxiliary: Tokens | None = None
    example: Tokens | None = None
    masked_example: Tokens | None = None


def framed(segments: Ragged, before: list[int], after: list[int]) -> Ragged:
    count = len(segments)
    return Ragged.join([Ragged.repeated(before, count), segments, Ragged.repeated(after, count)])


def _marked(segments: Segments, tag: int | None) -> Ragged:
    """Each row has whichever cribs it has. The source stands alone where it has no marked form."""
    source, marked = segments.source, segments.marked
    joined = source if marked is None else Ragged.join([source.only(marked.lengths == 0), marked])
    joined = framed(joined, [] if tag is None else [tag], [EOS])
    if segments.auxiliary is not None:
        crib = framed(segments.auxiliary, [], [EOS]).only(segments.auxiliary.lengths > 0)
        joined = Ragged.join([joined, Ragged(crib.values + np.int64(Kind.AUXILIARY * KIND), crib.offsets)])
    return Ragged(joined.values.astype(np.int64), joined.offsets)


def build_inputs(segments: Segments, fusion: Fusion, tag: int | None, device: torch.device) -> Inputs:
    """`tag` names the target language, for a model that has several."""

    def alone(crib: Ragged | None) -> Tokens | None:
        return None if crib is None else Tokens.of(framed(crib, [], [EOS]), device=device)

    if fusion.example == "marked":
        return Inputs(Tokens.of_marked(_marked(segments, tag), tag is not None, device))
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
