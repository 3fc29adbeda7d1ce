"""One direction's memory as a folder, ready to be searched. A system's folder has one, and the cache has others.

It is laid out like a set of the workflow, in `text`, `words` and `ids`, with its `index` and its `phrases`.
"""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.config.base import Direction
from cribmt.config.models import Retrieval
from cribmt.corpus.read import write_segments
from cribmt.corpus.segments import CONTEXT, Segment, date_key
from cribmt.corpus.split import Part, Parts
from cribmt.corpus.store import Array, ColumnWriter, Ragged, Texts, chunks, open_column
from cribmt.memory.mark import build_phrases
from cribmt.memory.phrases import PhraseIndex
from cribmt.memory.retrieve import index_memory, open_searcher
from cribmt.text.sides import Side
from cribmt.text.subwords import encode_table
from cribmt.text.tokenize import tokenize_table
from cribmt.text.words import Words


class Entry(NamedTuple):
    source: str
    target: str
    context: str = ""
    date: str = ""


class Reader(NamedTuple):
    """What a system needs of a memory."""

    direction: Direction
    retrieval: Retrieval
    subwords: Path | None = None  # for a model that reads examples
    phrases: bool = False
    known: Path | None = None  # the phrases that it was trained with, whose counts help to align new entries


class Layer:
    def __init__(self, folder: Path, reader: Reader, threads: int) -> None:
        self.folder, self.direction = folder, reader.direction
        self.searcher = open_searcher(folder / "index", reader.retrieval, threads)
        self.rows = np.load(folder / "index" / "rows.npy", "r")  # of the entries in both indexes
        self.source_words = Words.open(folder / "words", self.direction.source)
        self._hashes, self._order = np.load(folder / "sources.npy", "r")
        keys = (*self.direction, CONTEXT, date_key(self.direction.target))
        self._columns = [open_column(folder / "text", key, len(self._order)) for key in keys]

    def __len__(self) -> int:
        return len(self._order)

    def entry(self, row: int) -> Entry:
        return Entry(*(column[row] for column in self._columns))

    def exact(self, sources: Texts) -> Iterator[list[Entry]]:
        """For each source, the entries that have that very text, in the order of their files."""
        hashes = sources.utf8.fingerprints()
        starts, stops = (np.searchsorted(self._hashes, hashes, side) for side in ("left", "right"))
        return ([*map(self.entry, self._order[start:stop].tolist())] for start, stop in zip(starts, stops, strict=True))

    def take(self, language: str, entries: Array) -> Side:
        """One side of some of the indexes' entries. -1 gives an empty row."""
        rows = np.full(len(entries), -1)
        rows[entries >= 0] = self.rows[entries[entries >= 0]]
        return Side.open(self.folder / "text", self.folder / "words", self.folder / "ids", language).take(rows)

    @cached_property
    def phrases(self) -> PhraseIndex:
        return PhraseIndex.load(self.folder / "phrases")


def build_layer(segments: Iterable[Segment], reader: Reader, threads: int, folder: Path) -> None:
    """By the workflow's own stages."""
    direction, (text, words, ids) = reader.direction, (folder / name for name in ("text", "words", "ids"))
    write_segments(text, direction, (segment for segment in segments if all(map(segment.get, direction))))
    whole = Part(name="memory", start=0, stop=len(Texts(text / direction.source)), held_out=0)
    (text / "parts.json").write_text(Parts(corpora=(whole,)).model_dump_json())
    tokenize_table(text=text, identify=False, threads=threads, words=words)
    engine, index = reader.retrieval.engine, folder / "index"
    index_memory(text=text, words=words, direction=direction, corpora=[whole.name], engine=engine, index=index)
    if reader.subwords:
        encode_table(text=text, subwords=reader.subwords, threads=threads, ids=ids)
        if reader.phrases:
            rows = np.load(index / "rows.npy")
            build_phrases(text, words, ids, reader.subwords, direction, rows, reader.known, folder / "phrases")
    _index_sources(folder, direction)


def copy_layer(table: Path, rows: Array, direction: Direction, indexes: dict[str, Path], folder: Path) -> None:
    """From some rows of a set, and the indexes that the workflow has made of them."""
    names = [f"text/{CONTEXT}", f"text/{date_key(direction.target)}"]
    names += [name.format(code) for code in direction for name in ("text/{}", "words/{}", "words/{}.hashes", "ids/{}")]
    for name in names:
        column = Ragged.open(table / name)
        with ColumnWriter(folder / name, column.values.dtype) as writer:
            for part in chunks(rows):
                writer.extend(column.take(part))
    for name, index in indexes.items():
        shutil.copytree(index, folder / name, ignore=shutil.ignore_patterns(".*", "rows.npy", "keys.npy"))
    np.save(folder / "index" / "rows.npy", np.searchsorted(rows, np.load(indexes["index"] / "rows.npy")))
    _index_sources(folder, direction)


def _index_sources(folder: Path, direction: Direction) -> None:
    hashes = Texts(folder / "text" / direction.source).utf8.fingerprints()
    order = np.argsort(hashes, kind="stable")
    np.save(folder / "sources.npy", np.stack([hashes[order], order.astype(np.uint64)]))
