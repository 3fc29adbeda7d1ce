"""The embedded engine: exactly the entries with the highest fuzzy match scores.

FMS = 1 − distance / max(|q|, |e|) is at most (shared words) / max(|q|, |e|). So the search walks the query's
words from the rarest, stops when too few are left to reach the score it needs, and raises that score as it finds
matches. Only entries that pass the bounds get their edit distance computed.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from cribmt.corpus.store import Array, Ragged, chunks

_ONE, _TOP, _ALL = np.uint64(1), np.uint64(63), np.uint64(2**64 - 1)
_RUN = 64  # postings that are screened at once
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
            parts = pool.map(part, chunks(np.arange(len(queries)), min(2500, 1 + len(queries) // self._threads // 2)))
        return np.concatenate([np.empty((0, count), np.int64), *parts])


@njit(cache=True, nogil=True)
def _search(index: _Index, hashes: Array, offsets: Array, banned: Array, count: int, min_score: float) -> Array:
    found = np.full((len(banned), count), -1, np.int64)
    seen = np.full(len(index.signatures), -1, np.int32)
    places = np.zeros(len(index.vocabulary), np.int32)  # a word's column in `bits`; column 0 is for all others
    scores, carries, passed = np.empty(count), np.empty(64, np.uint8), np.empty(_RUN, np.int32)
    for q in range(len(banned)):
        query = hashes[offsets[q] : offsets[q + 1]]
        m = len(query)
        bits = np.zeros(((m + 63) // 64, m + 1), np.uint64)  # where each word stands in the query
        ranked = []
        for i in range(m):
            word = np.searchsorted(index.vocabulary, query[i])
            if word < len(places) and index.vocabulary[word] == query[i]:
                if places[word] == 0:
                    places[word] = i + 1
                bits[i // 64, places[word]] |= _ONE << np.uint64(i % 64)
                ranked.append((index.starts[word + 1] - index.starts[word]) << 32 | word)
        ranked.sort()
        signatures = np.zeros(len(ranked) + 1, np.uint64)  # of the words from each on
        for i in range(len(ranked) - 1, -1, -1):
            signatures[i] = signatures[i + 1] | _ONE << np.uint64(ranked[i] % 64)
        scores[:] = 0.0
        needed = max(min_score - _SLACK, _SLACK)
        for i in range(len(ranked)):
            word, left = ranked[i] & 0xFFFFFFFF, len(ranked) - i
            if i and ranked[i] == ranked[i - 1]:
                continue
            start, end = index.starts[word], index.starts[word + 1]
            while start < end and left >= needed * m:
                stop = min(start + _RUN, end)
                for j in range(_screen(index, start, stop, signatures[i], left, m, needed, passed)):
                    entry = passed[j]
                    if seen[entry] != q and entry != banned[q]:
                        seen[entry] = q
                        first, last = index.offsets[entry], index.offsets[entry + 1]
                        longer = max(m, last - first)
                        if longer > len(carries):
                            carries = np.empty(longer, np.uint8)
                        score = (longer - _distance(bits, m, places, index.words, first, last, carries)) / longer
                        if score >= needed:
                            _insert(scores, found[q], score, entry)
                            needed = max(needed, scores[-1] - _SLACK)
                entry = index.entries[stop - 1]
                if index.remaining[stop - 1] < needed * (index.offsets[entry + 1] - index.offsets[entry]):
                    break
                start = stop
        for key in ranked:
            places[key & 0xFFFFFFFF] = 0
    return found


@njit(cache=True, _nrt=False)
def _screen(
    index: _Index, start: int, stop: int, signature: np.uint64, left: int, m: int, needed: float, passed: Array
) -> int:
    """Lists the postings' entries that may share enough words with the query, and counts them.

    An entry that is first met here shares only commoner words. Without branches, the cache's misses overlap.
    """
    count = 0
    for posting in range(np.uintp(start), np.uintp(stop)):
        entry = np.uintp(index.entries[posting])
        n, other = index.offsets[entry + _ONE] - index.offsets[entry], index.signatures[entry]
        shared = min(index.remaining[posting], left - _ones(signature & ~other))
        passed[np.uintp(count)] = entry
        count += shared >= needed * max(m, n)
    return count


@intrinsic
def _ones(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@njit(cache=True)
def _insert(scores: Array, entries: Array, score: float, entry: int) -> None:
    for i in range(len(scores)):
        if score > scores[i] or (score == scores[i] and entry > entries[i]):
            score, scores[i] = scores[i], score
            entry, entries[i] = entries[i], entry


@njit(cache=True, _nrt=False)
def _distance(bits: Array, m: int, places: Array, words: Array, first: int, last: int, carries: Array) -> int:
    """Word edit distance, 64 query words at a time (Myers 1999, in the form of Hyyrö 2003)."""
    distance = last - first
    for block in range(len(bits)):
        up, down = _ALL, np.uint64(0)
        for j in range(np.uintp(last - first)):
            carry = np.uint64(carries[j]) if block else _ONE  # its bits are the step up and the step down
            equal = bits[block, np.uintp(places[np.uintp(words[np.uintp(first) + j])])] | carry >> _ONE
            diagonal = (((equal & up) + up) ^ up) | equal | down
            across_up, across_down = down | ~(diagonal | up), diagonal & up
            carries[j] = across_up >> _TOP | across_down >> _TOP << _ONE
            shifted_up, shifted_down = across_up << _ONE | carry & _ONE, across_down << _ONE | carry >> _ONE
            up, down = shifted_down | ~(diagonal | shifted_up), shifted_up & diagonal
        used = _ALL >> np.uint64(max(0, 64 * (block + 1) - m))
        distance += _ones(up & used) - _ones(down & used)
    return distance
