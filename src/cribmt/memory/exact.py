"""The embedded engine: exactly the entries with the highest fuzzy match scores.

FMS = 1 − distance / max(|q|, |e|) is at most (shared words) / max(|q|, |e|). So the search walks the query's
words from the rarest, stops when too few are left to reach the score it needs, and raises that score as it finds
matches. Only entries that pass the bounds get their edit distance computed.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.corpus.store import Array, Ragged, chunks

_ONE, _ALL = np.uint64(1), np.uint64(2**64 - 1)
_SLACK = 1e-9  # keeps a score that equals the threshold from being lost to rounding


class _Index(NamedTuple):
    vocabulary: Array  # word hashes, sorted; a word's number is its place here
    words: Array  # the entries' word numbers, end to end
    offsets: Array
    signatures: Array  # per entry, a bit for each of its words' numbers modulo 64
    starts: Array  # where each word's postings start
    # Postings: an entry, and how many of its words are at least as common as this one. A word's postings
    # run from the highest share of the entry to the lowest.
    entries: Array
    remaining: Array


def build_index(sources: Ragged, folder: Path) -> None:
    vocabulary, words, counts = np.unique(sources.values, return_inverse=True, return_counts=True)
    lengths = sources.lengths
    owners = np.repeat(np.arange(len(sources)), lengths)
    ordered = words[np.lexsort((words, counts[words], owners))]
    remaining = lengths[owners] - sources.positions
    postings = np.lexsort((-remaining / lengths[owners], ordered))
    signatures = np.zeros(len(sources), np.uint64)
    np.bitwise_or.at(signatures, owners, _ONE << (words % 64).astype(np.uint64))
    index = _Index(
        vocabulary,
        words.astype(np.int32),
        sources.offsets,
        signatures,
        np.concatenate([[0], np.cumsum(counts)]),
        owners[postings].astype(np.int32),
        remaining[postings].astype(np.int32),
    )
    for name, array in index._asdict().items():
        np.save(folder / f"{name}.npy", array)


class Searcher:
    def __init__(self, folder: Path, min_score: float, threads: int) -> None:
        self._index = _Index(*(np.asarray(np.load(folder / f"{name}.npy", "r")) for name in _Index._fields))
        self._min_score, self._threads = min_score, threads

    def search(self, queries: Ragged, banned: Array, count: int) -> Array:
        """(queries, count) entries, best first and the later of equals first, then -1. None scores 0."""

        def part(rows: Array) -> Array:
            taken = queries.take(rows)
            return _search(self._index, taken.values, taken.offsets, banned[rows], count, self._min_score)

        with ThreadPoolExecutor(self._threads) as pool:
            parts = pool.map(part, chunks(np.arange(len(queries)), 2500))
        return np.concatenate([np.empty((0, count), np.int64), *parts])


@njit(cache=True, nogil=True)
def _search(index: _Index, hashes: Array, offsets: Array, banned: Array, count: int, min_score: float) -> Array:
    found = np.full((len(banned), count), -1, np.int64)
    seen = np.full(len(index.signatures), -1, np.int32)
    places = np.zeros(len(index.vocabulary), np.int32)  # a word's row in `bits`; row 0 is for all others
    scores = np.empty(count)
    for q in range(len(banned)):
        query = hashes[offsets[q] : offsets[q + 1]]
        m = len(query)
        bits = np.zeros((m + 1, (m + 63) // 64), np.uint64)  # where each word stands in the query
        ranked = []
        signature = np.uint64(0)
        for i in range(m):
            word = np.searchsorted(index.vocabulary, query[i])
            if word < len(places) and index.vocabulary[word] == query[i]:
                if places[word] == 0:
                    places[word] = i + 1
                bits[places[word], i // 64] |= _ONE << np.uint64(i % 64)
                signature |= _ONE << np.uint64(word % 64)
                ranked.append((index.starts[word + 1] - index.starts[word]) << 32 | word)
        ranked.sort()
        columns = np.empty((2, bits.shape[1]), np.uint64)
        scores[:] = 0.0
        needed = max(min_score - _SLACK, _SLACK)
        for i in range(len(ranked)):
            word, left = ranked[i] & 0xFFFFFFFF, len(ranked) - i
            if left < needed * m:
                break
            if i and ranked[i] == ranked[i - 1]:
                continue
            for posting in range(index.starts[word], index.starts[word + 1]):
                entry, remaining = index.entries[posting], index.remaining[posting]
                n = index.offsets[entry + 1] - index.offsets[entry]
                if remaining < needed * n:
                    break
                longer = max(m, n)
                if min(left, remaining) < needed * longer or seen[entry] == q or entry == banned[q]:
                    continue
                seen[entry] = q
                other = index.signatures[entry]
                if min(len(ranked) - _ones(signature & ~other), n - _ones(other & ~signature)) < needed * longer:
                    continue
                distance = _distance(bits, m, places, index.words, index.offsets[entry], n, columns)
                score = (longer - distance) / longer
                if score >= needed:
                    _insert(scores, found[q], score, entry)
                    needed = max(needed, scores[-1] - _SLACK)
        for key in ranked:
            places[key & 0xFFFFFFFF] = 0
    return found


@njit(cache=True, inline="always")
def _ones(bits: np.uint64) -> int:
    count = 0
    while bits:  # LLVM turns this loop into one instruction
        bits &= bits - _ONE
        count += 1
    return count


@njit(cache=True)
def _insert(scores: Array, entries: Array, score: float, entry: int) -> None:
    for i in range(len(scores)):
        if score > scores[i] or (score == scores[i] and entry > entries[i]):
            score, scores[i] = scores[i], score
            entry, entries[i] = entries[i], entry


@njit(cache=True, inline="always")
def _distance(bits: Array, m: int, places: Array, words: Array, start: int, n: int, columns: Array) -> int:
    """Word edit distance, 64 query words at a time (Myers 1999, in the form of Hyyrö 2003)."""
    blocks, distance = bits.shape[1], m
    for block in range(blocks):
        columns[0, block], columns[1, block] = _ALL, 0
    for j in range(start, start + n):
        row, carry_up, carry_down = places[words[j]], _ONE, np.uint64(0)
        for block in range(blocks):
            up, down = columns[0, block], columns[1, block]
            equal = bits[row, block] | carry_down
            diagonal = (((equal & up) + up) ^ up) | equal | down
            across_up, across_down = down | ~(diagonal | up), diagonal & up
            top = np.uint64(63 if block < blocks - 1 else (m - 1) % 64)
            shifted_up, shifted_down = across_up << _ONE | carry_up, across_down << _ONE | carry_down
            carry_up, carry_down = across_up >> top & _ONE, across_down >> top & _ONE
            columns[0, block], columns[1, block] = (
                shifted_down | ~(diagonal | shifted_up),
                shifted_up & diagonal,
            )
        distance += int(np.int64(carry_up) - np.int64(carry_down))
    return distance
