"""One language of some segments, in every form that a crib is made from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.corpus.store import Array, Ragged, Texts
from cribmt.text.subwords import Subwords
from cribmt.text.words import Words

_SPACE = ord(" ")


class Side(NamedTuple):
    text: Texts
    words: Words
    ids: Ragged

    @classmethod
    def open(cls, text: Path, words: Path, ids: Path, language: str) -> "Side":
        return cls(Texts(text / language), Words.open(words, language), Ragged.open(ids / language))

    @classmethod
    def join(cls, parts: Sequence["Side"]) -> "Side":
        """Row by row, the one part that has it."""
        return cls._of_columns(*map(Ragged.join, zip(*(part._columns for part in parts), strict=True)))

    def take(self, rows: Array) -> "Side":
        return self._of_columns(*(column.take(rows) for column in self._columns))

    def only(self, kept: Array) -> "Side":
        return self._of_columns(*(column.only(kept) for column in self._columns))

    @classmethod
    def _of_columns(cls, text: Ragged, words: Ragged, hashes: Ragged, ids: Ragged) -> "Side":
        return cls(Texts(text), Words(Texts(words), hashes), ids)

    @property
    def _columns(self) -> tuple[Ragged, ...]:
        return self.text.utf8, self.words.text.utf8, self.hashes, self.ids

    @property
    def hashes(self) -> Ragged:
        return self.words.hashes

    def owners(self, subwords: Subwords) -> Ragged:
        """For each subword, the number of the word that holds its last byte. A space goes with the next word."""
        text, words, widths = self.text.utf8, self.words.text.utf8, subwords.widths(self.ids, self.text)
        found = _owners(text.values, text.offsets, words.values, words.offsets, widths, self.ids.offsets)
        return Ragged(found, self.ids.offsets)

    def spread(self, values: Array, owners: Ragged) -> Ragged:
        """The ids, each plus the value of its word."""
        places = np.repeat(self.hashes.offsets[:-1], owners.lengths) + owners.values
        wordless = np.repeat(self.hashes.lengths == 0, owners.lengths)
        return Ragged(self.ids.values + np.append(values, 0)[np.where(wordless, -1, places)], self.ids.offsets)


@njit(cache=True)
def _owners(text: Array, starts: Array, words: Array, word_starts: Array, widths: Array, offsets: Array) -> Array:
    found = np.zeros(len(widths), np.int32)
    for row in range(len(offsets) - 1):
        # The first subword begins with a space that the text lacks.
        place, end, cursor, word = starts[row], starts[row] - 1, word_starts[row], 0
        for subword in range(offsets[row], offsets[row + 1]):
            end = min(end + widths[subword], starts[row + 1])
            while place < end and cursor < word_starts[row + 1]:
                if words[cursor] == _SPACE:
                    cursor, word = cursor + 1, word + 1
                cursor += text[place] == words[cursor]  # tokenisers drop white space and control characters
                place += 1
            found[subword] = word
    return found
