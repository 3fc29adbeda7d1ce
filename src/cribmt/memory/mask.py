"""Cao et al.'s two masks: of the noise in an example (section 3.3), and of a reference (section 3.4)."""

from pathlib import Path

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.store import Array, ColumnWriter, Ragged, Texts
from cribmt.memory.align import Aligner
from cribmt.text.masks import masked_subwords
from cribmt.text.subwords import MAX_SUBWORDS, Subwords
from cribmt.text.words import Words


def lacking(words: Array, other: Array) -> Array:
    """Which of the words `other` does not have."""
    known = set(other.tolist())
    return np.array([word not in known for word in words.tolist()], bool)


def noise(x: Array, x_m: Array, links: Array) -> Array:
    """Which words of yᵐ are linked to a word of xᵐ that x lacks. Unlinked words stay."""
    return lacking(x_m, x) @ links


class _Side:
    """One language of a set, in all three forms."""

    def __init__(self, text: Path, words: Path, ids: Path, language: str) -> None:
        self.text, self.words, self.ids = (
            Texts(text / language),
            Words(words, language),
            Ragged.open(ids / language),
        )

    def masked(self, row: int, flags: Array, subwords: Subwords) -> Array:
        return masked_subwords(self.text[row], self.words.text[row].split(), flags, self.ids[row], subwords)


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
) -> None:
    """Write each segment's example yᵐ, its masked form M(yᵐ) and, for the training set, the masked reference M(y)."""
    model, vocabulary = Aligner.load(aligner), Subwords(subwords)
    sources, memory_sources = (
        Words(words, direction.source).hashes,
        Words(memory_words, direction.source).hashes,
    )
    targets = _Side(memory_text, memory_words, memory_ids, direction.target)
    with (
        ColumnWriter(examples / "example", np.int32) as example,
        ColumnWriter(examples / "masked_example", np.int32) as masked_example,
        ColumnWriter(examples / "masked_reference", np.int32) as masked_reference,
        ColumnWriter(examples / "noise", np.bool_) as noisy_words,
    ):
        for row, match in enumerate(np.load(matches)["row"].tolist()):
            if match >= 0 and len(targets.ids[match]) > MAX_SUBWORDS:
                match = -1
            x_m, y_m = memory_sources[match], targets.words.hashes[match]
            flags = noise(sources[row], x_m, model.links(x_m, y_m))
            example.add(targets.ids[match])
            masked_example.add(targets.masked(match, flags, vocabulary))
            noisy_words.add(flags)
            reference = row if training and len(sources[row]) else -1
            masked_reference.add(targets.masked(reference, lacking(targets.words.hashes[reference], y_m), vocabulary))
