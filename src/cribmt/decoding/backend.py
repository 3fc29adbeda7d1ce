"""What translating takes around a search: segments in, text out, in the order given."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from cribmt.config.base import Direction, base_language
from cribmt.corpus.store import Array, Ragged
from cribmt.model.inputs import Segments
from cribmt.text.placeholders import SLOTS, restore
from cribmt.text.subwords import MAX_SUBWORDS, Subwords

_HOLLOW = f"{SLOTS} "
_SENTENCE_END = re.compile(r"(?<=[.!?।])\s+|(?<=[。！？])")


def length_limits(source: Ragged) -> Array:
    """The most subwords that each translation may have."""
    return 3 * source.lengths + 10


class Backend(ABC):
    subwords: Subwords

    @abstractmethod
    def search(self, segments: Segments, target: str, slots: bool = True) -> list[list[int]]:
        """The subwords of each translation. The segments come longest first."""

    def translate_texts(self, texts: Sequence[str], direction: Direction) -> list[str]:
        """Without cribs."""
        return self.translate(Segments(self.subwords.encode(texts, direction.source)), direction, texts)

    def translate(self, segments: Segments, direction: Direction, texts: Sequence[str] | None = None) -> list[str]:
        """An empty source gives an empty translation. The slots are filled from the sources' `texts`."""
        lengths = segments.source.lengths
        translations = [""] * len(lengths)
        wanted = np.flatnonzero((lengths > 0) & (lengths <= MAX_SUBWORDS))
        wanted = wanted[np.argsort(-segments.longest[wanted], kind="stable")]
        for slots in (True, False):  # a source with text that gets nothing but slots is searched again, without them
            if len(wanted):
                for row, ids in zip(wanted, self.search(segments.take(wanted), direction.target, slots), strict=True):
                    translations[row] = self.subwords.decode(ids)
            hollow = (row for row in wanted if self.subwords.slots and not translations[row].strip(_HOLLOW))
            wanted = np.array([row for row in hollow if self.subwords.decode(segments.source[row]).strip(_HOLLOW)], int)
        for row in np.flatnonzero(lengths > MAX_SUBWORDS):
            sentences = list(self._sentences(self.subwords.decode(segments.source[row]), direction.source))
            separator = "" if base_language(direction.target) in ("zh", "ja") else " "
            translations[row] = separator.join(self.translate_texts(sentences, direction))
        return list(map(restore, texts, translations)) if texts and self.subwords.slots else translations

    def _sentences(self, text: str, language: str) -> Iterator[str]:
        for sentence in filter(str.strip, _SENTENCE_END.split(text)):
            fits = len(self.subwords.encode([sentence], language).values) <= MAX_SUBWORDS
            # A character takes at most four subwords.
            yield from [sentence] if fits else textwrap.wrap(sentence, MAX_SUBWORDS // 4 - 1)
