"""Which training segments make up a memory, and which of them a query may not have."""

from pathlib import Path

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.split import Parts
from cribmt.corpus.store import Array, Ragged
from cribmt.text.words import Words

_MAX_WORDS = 5000


def searchable(words: Ragged) -> Array:
    """Comparing two segments takes quadratic time, so a very long one is no entry and gets no example."""
    return (words.lengths > 0) & (words.lengths <= _MAX_WORDS)


def memory_rows(text: Path, words: Path, direction: Direction, corpora: list[str]) -> Array:
    """One row for each distinct source that has a translation. Of several, the last wins.

    Sources are duplicates if they have the same words, whatever their case and spacing.
    """
    source, target = (Words(words, language).hashes for language in direction)
    rows = np.concatenate([Parts.of(text).rows(name) for name in corpora])
    rows = rows[searchable(source)[rows] & searchable(target)[rows]][::-1]
    return np.sort(rows[np.unique(source.fingerprints(rows), return_index=True)[1]])


def duplicates(queries: Array, entries: Array) -> Array:
    """For each query's key, the entry with the same key, or -1."""
    if not len(entries):
        return np.full(len(queries), -1)
    order = np.argsort(entries)
    found = order[np.minimum(np.searchsorted(entries, queries, sorter=order), len(order) - 1)]
    return np.where(entries[found] == queries, found, -1)
