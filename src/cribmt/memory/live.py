"""A memory in use: a stack of layers, to which files and single entries can be added at any time."""

import logging
import os
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.corpus.segments import Segment
from cribmt.corpus.store import Array, Texts
from cribmt.memory.cache import cached_layer
from cribmt.memory.entries import searchable, winner
from cribmt.memory.layer import Entry, Layer, Reader, build_layer
from cribmt.memory.mark import Lookup
from cribmt.memory.rerank import Embedder, ranked, sentence_vectors
from cribmt.memory.retrieve import candidate_count
from cribmt.text.words import Words

logger = logging.getLogger(__name__)

THREADS = min(8, os.cpu_count() or 1)  # unless a user says otherwise
_NEAR, _COVERED = 0.5, 0.75  # the FMS, or else the coverage, at which a layer suits a query


class Match(NamedTuple):
    """An entry of the memory, and the fuzzy match score of its source, from 0 to 1."""

    source: str
    target: str
    score: float


class Hit(NamedTuple):
    layer: int
    entry: int  # its number in the layer's indexes
    score: float


class Memory:
    """Of a source's translations, one with the same context wins, then the later date, then the later layer."""

    def __init__(self, reader: Reader, threads: int, vectors: Path | None = None) -> None:
        self.reader, self._threads, self._vectors = reader, threads, vectors
        self.own = 0  # how many of the first layers the model was trained with
        self._layers: list[Layer] = []
        self._scratch: list[tempfile.TemporaryDirectory[str]] = []
        self._entries: list[Segment] = []  # those added since the last file
        self._built = 0

    def add_folder(self, folder: Path) -> int:
        """Returns the layer's count of entries."""
        self._layers = [*self.layers, Layer(folder, self.reader, self._threads)]
        self._entries, self._built = [], 0
        return len(self._layers[-1])

    def add_files(self, pattern: str) -> int:
        count, (source, target) = (
            self.add_folder(cached_layer(pattern, self.reader, self._threads)),
            self.reader.direction,
        )
        if not count:
            logger.warning(f"{pattern} has no translation from {source} to {target}")
        return count

    def add(self, segment: Segment) -> None:
        self._entries.append(segment)

    @property
    def layers(self) -> list[Layer]:
        """Single entries share the top layer, which is built again when it is next needed."""
        if len(self._entries) > self._built:
            scratch = tempfile.TemporaryDirectory(prefix="cribmt-")
            build_layer(self._entries, self.reader, self._threads, Path(scratch.name))
            if self._built:
                del self._layers[-1]
                self._scratch.pop().cleanup()
            self._layers.append(Layer(Path(scratch.name), self.reader, self._threads))
            self._scratch.append(scratch)
            self._built = len(self._entries)
        return self._layers

    def exact(self, sources: Sequence[str], contexts: Sequence[str]) -> list[Entry | None]:
        """The translation that counts for each source, if the memory has that very text."""
        texts, best = Texts.of(sources), []
        for context, *found in zip(contexts, *(layer.exact(texts) for layer in self.layers), strict=True):
            entries = [entry for part in found for entry in part]
            entries = [entry for entry in entries if entry.context == context] or entries
            best.append(entries[winner([entry.date for entry in entries])] if entries else None)
        return best

    @cached_property
    def _embed(self) -> Embedder | None:
        return sentence_vectors(self._vectors) if self._vectors else None

    def search(self, queries: Words, count: int = 1) -> list[list[Hit]]:
        """Each query's best entries, with one for each distinct source."""
        asked, hits = queries.hashes.only(searchable(queries.hashes)), [list[Hit]() for _ in range(len(queries.text))]
        wanted = max(count, candidate_count(self.reader.retrieval))
        for number, layer in enumerate(self.layers):
            for row, found in enumerate(layer.searcher.search(asked, np.full(len(asked), -1), wanted)):
                entries = found[found >= 0]
                for place, score in ranked(queries, row, layer.source_words, layer.rows[entries], self._embed):
                    hits[row].append(Hit(number, int(entries[place]), score))
        return [self._best(found)[:count] for found in hits]

    def _best(self, hits: list[Hit]) -> list[Hit]:
        if len(self._layers) == 1:
            return hits
        rivals: dict[bytes, list[Hit]] = {}
        for hit in hits:
            layer = self._layers[hit.layer]
            rivals.setdefault(layer.source_words.hashes[layer.rows[hit.entry]].tobytes(), []).append(hit)
        winners = (found[winner([self._entry(hit).date for hit in found])] for found in rivals.values())
        return sorted(winners, key=lambda hit: (-hit.score, -hit.layer))

    def _entry(self, hit: Hit) -> Entry:
        layer = self._layers[hit.layer]
        return layer.entry(layer.rows[hit.entry])

    def match(self, hit: Hit) -> Match:
        return Match(*self._entry(hit)[:2], hit.score)

    def examples(self, hits: Sequence[Iterable[Hit]]) -> Array:
        """(layers, queries): each query's first hit as an entry of its own layer, and -1 elsewhere."""
        entries = np.full((len(self.layers), len(hits)), -1)
        for row, found in enumerate(hits):
            for hit in islice(found, 1):
                entries[hit.layer, row] = hit.entry
        return entries

    def lookups(self, queries: Words) -> list[Lookup]:
        """For a model that reads phrases. It copies what it is given, so it must not be given those of a memory
        on another subject: a layer that it was not trained with is trusted only for the queries that it suits."""
        x, hits, none = queries.hashes, self.search(queries, len(self.layers)), np.full(len(queries.hashes), -1)
        found = [Lookup.of(layer.phrases, x, none, none) for layer in self.layers]
        for number in range(self.own, len(found)):
            near = [any(hit.layer == number and hit.score >= _NEAR for hit in row) for row in hits]
            found[number].trusted[:] = (found[number].coverage(x) >= _COVERED) | np.array(near, bool)
        kept = [[hit for hit in row if found[hit.layer].trusted[number]] for number, row in enumerate(hits)]
        return [lookup._replace(examples=entries) for lookup, entries in zip(found, self.examples(kept), strict=True)]
