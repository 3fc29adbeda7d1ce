"""Cao et al.'s two masks: of the noise in an example (section 3.3), and of a reference (section 3.4)."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.shards import WHOLE, Shard
from cribmt.corpus.store import Array, ColumnWriter, Ragged, chunks
from cribmt.memory.align import Aligner
from cribmt.text.masks import masked_subwords
from cribmt.text.sides import Side
from cribmt.text.subwords import MAX_SUBWORDS, Subwords
from cribmt.text.words import Words


def lacking(words: Array, other: Array) -> Array:
    """Which of the words `other` does not have."""
    known = set(other.tolist())
    return np.array([word not in known for word in words.tolist()], bool)


def noise(x: Array, x_m: Array, links: Array) -> Array:
    """Which words of yᵐ are linked to a word of xᵐ that x lacks. Unlinked words stay."""
    return lacking(x_m, x) @ links


def _masked(side: Side, flags: Iterable[Array], subwords: Subwords) -> Ragged:
    rows = zip(side.text, map(str.split, side.words.text), flags, side.ids, strict=True)
    return Ragged.of([masked_subwords(*row, subwords) for row in rows])


class Examples(NamedTuple):
    """The columns of a set's examples, under the names of their files."""

    example: Ragged
    masked_example: Ragged
    noise: Ragged

    @classmethod
    def of(cls, x: Ragged, x_m: Ragged, y_m: Side, aligner: Aligner, subwords: Subwords) -> "Examples":
        """An example that is too long to read is left out."""
        y_m = y_m.only(y_m.ids.lengths <= MAX_SUBWORDS)
        flags = [noise(a, b, aligner.links(b, c)) for a, b, c in zip(x, x_m, y_m.hashes, strict=True)]
        return cls(y_m.ids, _masked(y_m, flags, subwords), Ragged.of(flags, np.bool_))


def mask_examples(
    *,
    direction: Direction,
    matches: Path,
    aligner: Path,
    subwords: Path,
    words: Path,
    memory_text: Path,
    memory_words: Path,
    memory_ids: Path,
    training: bool,
    examples: Path,
    shard: Shard = WHOLE,
) -> None:
    """Write each segment's example yᵐ, its masked form M(yᵐ) and, for the training set, the masked reference M(y)."""
    model, vocabulary = Aligner.load(aligner), Subwords(subwords)
    sources, memory_sources = (Words.open(folder, direction.source).hashes for folder in (words, memory_words))
    targets, found = Side.open(memory_text, memory_words, memory_ids, direction.target), np.load(matches)["row"]
    learnt = training & (sources.lengths > 0)
    with (
        ColumnWriter(examples / "example", np.int32) as example,
        ColumnWriter(examples / "masked_example", np.int32) as masked_example,
        ColumnWriter(examples / "noise", np.bool_) as noisy_words,
        ColumnWriter(examples / "masked_reference", np.int32) as masked_reference,
    ):
        for rows in chunks(shard.rows(len(found))):
            y, y_m = targets.take(np.where(learnt[rows], rows, -1)), targets.take(found[rows])
            made = Examples.of(sources.take(rows), memory_sources.take(found[rows]), y_m, model, vocabulary)
            for writer, column in zip((example, masked_example, noisy_words), made, strict=True):
                writer.extend(column)
            flags = map(lacking, y.hashes, y_m.hashes.only(made.example.lengths > 0))
            masked_reference.extend(_masked(y, flags, vocabulary))
