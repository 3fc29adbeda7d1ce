"""Which training segments make up a memory, and which of them a query may not have."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.segments import date_key
from cribmt.corpus.split import Parts
from cribmt.corpus.store import Array, Ragged, open_column
from cribmt.text.words import Words

MAX_WORDS = 5000


def searchable(words: Ragged) -> Array:
    """Comparing two segments takes quadratic time, so a very long one is no entry and gets no example."""
    return (words.lengths > 0) & (words.lengths <= MAX_WORDS)


def winner(dates: Sequence[str]) -> int:
    """Which of a source's translations counts. Each replaces the one before, unless both are dated and it is older."""
    best = 0
    for later, date in enumerate(dates):
        if not date or date >= dates[best]:
            best = later
    return best


def memory_rows(text: Path, words: Path, direction: Direction, corpora: list[str]) -> Array:
    """One row for each distinct source that has a translation. Of several, the `winner`.

    Sources are duplicates if they have the same words, whatever their case and spacing.
    """
    source, target = (Words.open(words, language).hashes for language in direction)
    rows = np.concatenate([Parts.of(text).rows(name) for name in corpora])
    rows = rows[searchable(source)[rows] & searchable(target)[rows]]
    keys = source.fingerprints(rows)
    order = np.argsort(keys, kind="stable")
    rows, starts = rows[order], np.unique(keys[order], return_index=True)[1]
    stops, dates = (
        np.append(starts[1:], len(rows))[: len(starts)],
        open_column(text, date_key(direction.target), len(source)),
    )
    winners = rows[stops - 1]
    for group in np.flatnonzero((stops - starts > 1) & dates.present[winners]):
        rivals = rows[starts[group] : stops[group]]
        winners[group] = rivals[winner(dates.take(rivals))]
    return np.sort(winners)


def duplicates(queries: Array, entries: Array) -> Array:
    """For each query's key, the entry with the same key, or -1."""
    if not len(entries):
        return np.full(len(queries), -1)
    order = np.argsort(entries)
    found = order[np.minimum(np.searchsorted(entries, queries, sorter=order), len(order) - 1)]
    return np.where(entries[found] == queries, found, -1)
