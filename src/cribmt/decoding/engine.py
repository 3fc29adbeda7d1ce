"""A model ready to translate: segments in, text out, in the order given."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cribmt.config.base import Direction, base_language
from cribmt.config.models import Decoding
from cribmt.corpus.store import Array
from cribmt.decoding.search import beam_search
from cribmt.model.devices import Compute
from cribmt.model.inputs import Inputs, Segments, build_inputs
from cribmt.model.packing import to_device
from cribmt.model.storage import load_model
from cribmt.text.placeholders import SLOTS, restore
from cribmt.text.subwords import MAX_SUBWORDS, Subwords

_HOLLOW = f"{SLOTS} "
_SENTENCE_END = re.compile(r"(?<=[.!?।])\s+|(?<=[。！？])")


class Engine:
    def __init__(self, model: Path, subwords: Path, decoding: Decoding, threads: int) -> None:
        self.compute = Compute.choose(decoding.precision, threads, training=False)
        self.model = load_model(model, self.compute.device)
        self.subwords, self.decoding = Subwords(subwords), decoding

    def translate_texts(self, texts: Sequence[str], direction: Direction) -> list[str]:
        """Without cribs."""
        return self.translate(Segments(self.subwords.encode(texts, direction.source)), direction, texts)

    def translate(self, segments: Segments, direction: Direction, texts: Sequence[str] | None = None) -> list[str]:
        """An empty source gives an empty translation. The slots are filled from the sources' `texts`."""
        lengths = segments.source.lengths
        translations = [""] * len(lengths)
        wanted = np.flatnonzero((lengths > 0) & (lengths <= MAX_SUBWORDS))
        for slots in (True, False):  # a source with text that gets nothing but slots is searched again, without them
            for rows in self._batches(segments, wanted):
                for row, ids in zip(rows, self.search(segments.take(rows), direction.target, slots), strict=True):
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

    def _batches(self, segments: Segments, rows: Array) -> Iterator[Array]:
        """Rows of like length, longest first."""
        lengths = segments.longest
        rows = rows[np.argsort(-lengths[rows], kind="stable")]
        while len(rows):
            size = max(1, self.decoding.batch_tokens // (self.decoding.beam * (lengths[rows[0]] + 1)))
            yield rows[:size]
            rows = rows[size:]

    def inputs(self, segments: Segments, target: str) -> Inputs:
        blueprint = self.model.blueprint
        return build_inputs(segments, blueprint.fusion, blueprint.tag(self.subwords, target), self.compute.device)

    def search(self, segments: Segments, target: str, slots: bool = True) -> list[list[int]]:
        """The subwords of one batch's translations."""
        inputs, device = self.inputs(segments, target), self.compute.device
        limits = to_device(3 * segments.source.lengths + 10, device)
        writable = to_device(self.subwords.writable(target, slots), device)
        writable[list(self.model.blueprint.unwritable)] = False
        with self.compute.autocast():
            return beam_search(self.model, inputs, limits, writable, self.decoding.beam, self.decoding.length_penalty)
