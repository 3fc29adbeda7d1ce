"""The stages that index a memory and find each segment's candidate examples."""

from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from cribmt.config.base import Direction
from cribmt.config.models import Retrieval
from cribmt.corpus.shards import WHOLE, Shard
from cribmt.corpus.store import Array, ColumnWriter, Ragged, chunks
from cribmt.memory.entries import duplicates, memory_rows, searchable
from cribmt.text.words import Words


class Searcher(Protocol):
    def search(self, queries: Ragged, banned: Array, count: int) -> Array: ...


def index_memory(
    *,
    text: Path,
    words: Path,
    direction: Direction,
    corpora: list[str],
    engine: Literal["embedded", "lucene"],
    index: Path,
) -> None:
    """Index the sources of one direction's memory."""
    # Each engine is imported where it is used: neither's environment has the other's libraries.
    if engine == "lucene":
        from cribmt.memory.lucene import build_index
    else:
        from cribmt.memory.exact import build_index

    rows, sources = memory_rows(text, words, direction, corpora), Words.open(words, direction.source).hashes
    index.mkdir(parents=True, exist_ok=True)
    np.save(index / "rows.npy", rows)
    np.save(index / "keys.npy", sources.fingerprints(rows))
    build_index(sources.take(rows), index)


def open_searcher(index: Path, settings: Retrieval, threads: int) -> Searcher:
    if settings.engine == "lucene":
        from cribmt.memory import lucene

        return lucene.Searcher(index, threads)
    from cribmt.memory import exact

    return exact.Searcher(index, settings.min_score, threads)


def candidate_count(settings: Retrieval) -> int:
    """The embedded engine already ranks by FMS."""
    return 1 if (settings.engine, settings.rerank) == ("embedded", "fms") else settings.candidates


def retrieve_candidates(
    *,
    index: Path,
    words: Path,
    direction: Direction,
    settings: Retrieval,
    training: bool,
    threads: int,
    candidates: Path,
    shard: Shard = WHOLE,
) -> None:
    """Find each segment's candidates, as rows of the training set. A training segment never gets itself."""
    searcher, queries = open_searcher(index, settings, threads), Words.open(words, direction.source).hashes
    memory, own = np.load(index / "rows.npy"), shard.rows(len(queries))
    asked, banned = np.where(searchable(queries)[own], own, -1), np.full(len(own), -1)
    if training:
        asked[Words.open(words, direction.target).hashes.lengths[own] == 0] = -1
        banned = duplicates(queries.fingerprints(own), np.load(index / "keys.npy"))
    with ColumnWriter(candidates, np.int64) as writer:
        for rows in chunks(np.arange(len(own))):
            for entries in searcher.search(queries.take(asked[rows]), banned[rows], candidate_count(settings)):
                writer.add(memory[entries[entries >= 0]])
