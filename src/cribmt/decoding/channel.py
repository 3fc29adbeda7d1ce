"""One direction of a system's folder: its memory, its model and its pivot, with the cribs made on the way."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cribmt.config.base import Direction
from cribmt.config.models import Decoding, Retrieval
from cribmt.corpus.store import Texts
from cribmt.decoding.package import Package, Route
from cribmt.memory.align import Aligner
from cribmt.memory.layer import Reader
from cribmt.memory.live import Memory
from cribmt.memory.mark import marked_rows
from cribmt.memory.mask import Examples
from cribmt.text.sides import Side
from cribmt.text.subwords import MAX_SUBWORDS
from cribmt.text.words import Words

if TYPE_CHECKING:  # exact matches, and the system `match`, need no torch
    from cribmt.decoding.engine import Engine
    from cribmt.model.inputs import Segments


class Channel:
    def __init__(
        self,
        folder: Path,
        package: Package,
        route: Route,
        load: Callable[[Path, Path, Decoding], "Engine"],
        threads: int,
    ) -> None:
        self._folder, self._package, self.route, self._load = folder, package, route, load
        self._way = package.system.fusion.example
        reader = Reader(
            route.direction,
            package.retrieval or Retrieval(),
            folder / package.subwords if self._way else None,
            self._way == "marked",
            folder / route.index / "phrases" if route.index and self._way == "marked" else None,
        )
        self.memory = Memory(reader, threads, route.vectors and folder / route.vectors)

    def open_own_memory(self) -> None:
        """A folder of format 1 has the memory's text but no index."""
        if self.route.index:
            self.memory.add_folder(self._folder / self.route.index)
        elif self.route.memory:
            self.memory.add_files(str(self._folder / self.route.memory))
        self.memory.own = len(self.memory.layers)

    @property
    def _engine(self) -> "Engine":
        assert self.route.weights
        return self._load(self.route.weights, self._package.subwords, self._package.decoding)

    @cached_property
    def _aligner(self) -> Aligner:
        assert self.route.aligner
        return Aligner.load(self._folder / self.route.aligner)

    def pivoted(self, texts: Sequence[str], language: str) -> list[str]:
        """By the pivot or, where the system is its own, by the model without an auxiliary sentence."""
        pivot = self._package.pivot
        engine = self._load(pivot.weights, pivot.subwords, pivot.decoding) if pivot else self._engine
        return engine.translate_texts(texts, Direction(self.route.direction.source, language))

    def translate(self, texts: Sequence[str], auxiliary: tuple[str, Sequence[str]] | None) -> list[str]:
        """With a language and its sentences, the model reads those too or, in a system that pivots, those alone."""
        from cribmt.model.inputs import Segments

        engine, direction = self._engine, self.route.direction
        segments = Segments(engine.subwords.encode(texts, direction.source))
        if auxiliary:
            language, crib = auxiliary[0], engine.subwords.encode(auxiliary[1], auxiliary[0])
            if not self._package.system.fusion.auxiliary:
                return engine.translate(Segments(crib), Direction(language, direction.target), texts)
            segments = segments._replace(auxiliary=crib.only(crib.lengths <= MAX_SUBWORDS))
        if self._way and any(map(len, self.memory.layers)):
            segments = self._with_examples(segments, texts)
        return engine.translate(segments, direction, texts)

    def _with_examples(self, segments: "Segments", texts: Sequence[str]) -> "Segments":
        direction, subwords, layers = self.route.direction, self._engine.subwords, self.memory.layers
        source = Side(Texts.of(texts), Words.of(texts, direction.source), segments.source)
        source = source.only(source.ids.lengths <= MAX_SUBWORDS)
        if self._way == "marked":
            return segments._replace(marked=marked_rows(source, subwords, self.memory.lookups(source.words)))
        entries = self.memory.examples(self.memory.search(source.words))
        x_m, y_m = (
            Side.join([layer.take(language, found) for layer, found in zip(layers, entries, strict=True)])
            for language in direction
        )
        made = Examples.of(source.hashes, x_m.hashes, y_m, self._aligner, subwords)
        return segments._replace(example=made.example, masked_example=made.masked_example)
