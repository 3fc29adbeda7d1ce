"""Phrases: runs of a source's words that the memory has, with what they became there.

A suffix array over the memory's sources finds the runs, word links carry them into the translations, and the
entries that have a run vote on it (after Callison-Burch et al. 2005).
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.corpus.store import Array, Ragged
from cribmt.memory.edits import first_link, last_link
from cribmt.text.marks import GRADE, KIND, LINK, PHRASE_GRADES, Kind

_DOUBLINGS = 3
_LONGEST = 2**_DOUBLINGS  # words
_VOTERS = 32
_END = np.iinfo(np.int64).min  # closes each entry


class PhraseIndex(NamedTuple):
    words: Array  # the sources' word hashes, each source followed by _END
    starts: Array
    order: Array  # places in `words`, sorted by the words from there on
    entries: Array  # the entry of each place
    targets: Array  # linked subwords
    target_starts: Array

    @classmethod
    def build(cls, sources: Ragged, targets: Ragged) -> "PhraseIndex":
        closed = Ragged.join([sources, Ragged(np.full(len(sources), _END), np.arange(len(sources) + 1))])
        ranks = np.unique(closed.values, return_inverse=True)[1]
        for step in range(_DOUBLINGS):
            ranks = np.unique(ranks * len(ranks) + np.roll(ranks, -(2**step)), return_inverse=True)[1]
        entries = np.repeat(np.arange(len(closed), dtype=np.int32), closed.lengths)
        order = np.argsort(ranks, kind="stable")
        return cls(closed.values, closed.offsets, order, entries, targets.values, targets.offsets)

    def take(self, entries: Array) -> tuple[Ragged, Ragged]:
        """The entries' words and their linked translations."""
        closed = Ragged(self.words, self.starts).take(entries)
        sources = Ragged(closed.values[closed.values != _END], closed.offsets - np.cumsum([0, *(entries >= 0)]))
        return sources, Ragged(self.targets, self.target_starts).take(entries)

    @classmethod
    def load(cls, folder: Path) -> "PhraseIndex":
        return cls(*(np.asarray(np.load(folder / f"{name}.npy", "r")) for name in cls._fields))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in self._asdict().items():
            np.save(folder / f"{name}.npy", array)


@njit(cache=True, inline="always")
def _narrowed(index: PhraseIndex, low: int, high: int, depth: int, word: int) -> tuple[int, int]:
    """Of the suffixes low to high, which agree before `depth`, those that have the word there."""
    a, b = low, high
    while a < b:
        middle = (a + b) // 2
        a, b = (middle + 1, b) if index.words[index.order[middle] + depth] < word else (a, middle)
    low, b = a, high
    while a < b:
        middle = (a + b) // 2
        a, b = (middle + 1, b) if index.words[index.order[middle] + depth] <= word else (a, middle)
    return low, a


@njit(cache=True, nogil=True)
def longest_runs(index: PhraseIndex, words: Array, offsets: Array, banned: Array) -> Array:
    """For each word of the queries, how many words from it on an entry has, other than the query's banned one."""
    lengths = np.zeros(len(words), np.int64)
    for row in range(len(banned)):
        for start in range(offsets[row], offsets[row + 1]):
            low, high = 0, len(index.order)
            for depth in range(min(_LONGEST, offsets[row + 1] - start)):
                low, high = _narrowed(index, low, high, depth, words[start + depth])
                other = low
                while other < high and index.entries[index.order[other]] == banned[row]:
                    other += 1
                if other == high:
                    break
                lengths[start] = depth + 1
    return lengths


@njit(cache=True, nogil=True)
def covering_runs(lengths: Array, offsets: Array) -> Array:
    """(runs, 3): the row, start and stop of the fewest runs that cover the queries.

    Where it can, a run takes in the word before it too, which shows how the two phrases join.
    """
    runs, count = np.empty((len(lengths), 3), np.int64), 0
    for row in range(len(offsets) - 1):
        place = offsets[row]
        while place < offsets[row + 1]:
            if lengths[place]:
                overlap = place > offsets[row] and lengths[place - 1] > lengths[place]
                runs[count], count = (row, place - overlap, place + lengths[place]), count + 1
            place += max(1, lengths[place])
    return runs[:count]


@njit(cache=True, inline="always")
def _projected(index: PhraseIndex, place: int, length: int, out: Array) -> int:
    """Writes the subwords that are linked to a run of an entry, and the unlinked ones between them."""
    entry = index.entries[place]
    first = place - index.starts[entry] + 1
    last, count, certain, inside = first + length - 1, 0, 0, first == 1
    for subword in index.targets[index.target_starts[entry] : index.target_starts[entry + 1]]:
        low, high = first_link(subword), last_link(subword)
        if low and (low > last or high < first):
            count, inside = certain, False
        elif (low or inside) and count < len(out):
            out[count] = subword % LINK + (max(low, first) - first + 1 if low else 0) * LINK
            count += 1
            if low:
                certain, inside = count, True
    return count if index.words[place + length] == _END else certain


@njit(cache=True, inline="always")
def _likeness(index: PhraseIndex, entry: int, signature: Array, size: int) -> float:
    shared = 0
    for place in range(index.starts[entry], index.starts[entry + 1] - 1):
        shared += signature[index.words[place] & 1023]
    return shared / max(size, index.starts[entry + 1] - 1 - index.starts[entry])


@njit(cache=True, nogil=True)
def translate_runs(index: PhraseIndex, runs: Array, words: Array, offsets: Array, banned: Array) -> tuple[Array, Array]:
    """The values and offsets of each run's marked phrase. Links count the query's words.

    Up to _VOTERS entries, taken at even steps, each vote with the share of its words that the query has.
    """
    found, ends = [np.int64(0)][:0], np.zeros(len(runs) + 1, np.int64)
    phrases, sizes = np.empty((_VOTERS, 8 * _LONGEST), np.int64), np.empty(_VOTERS, np.int64)
    keys, votes, signature = np.empty(_VOTERS, np.int64), np.empty(_VOTERS), np.zeros(1024, np.bool_)
    for number in range(len(runs)):
        row, start, stop = runs[number]
        low, high = 0, len(index.order)
        for depth in range(stop - start):
            low, high = _narrowed(index, low, high, depth, words[start + depth])
        signature[:] = False
        for word in words[offsets[row] : offsets[row + 1]]:
            signature[word & 1023] = True
        voters, distinct, total = 0, 0, 0.0
        for i in range(min(_VOTERS, high - low)):
            place = index.order[low + i * max(_VOTERS, high - low) // _VOTERS]
            if index.entries[place] == banned[row]:
                continue
            size = sizes[distinct] = _projected(index, place, stop - start, phrases[distinct])
            key = 0
            for subword in phrases[distinct, :size]:
                key = key * 1_000_003 + subword % LINK
            keys[distinct], votes[distinct], same = key, 0.0, 0
            while keys[same] != key:
                same += 1
            vote = _likeness(index, index.entries[place], signature, offsets[row + 1] - offsets[row])
            votes[same] += vote if size else 0.0
            voters, total, distinct = voters + 1, total + vote, distinct + (same == distinct)
        best = votes[:distinct].argmax() if distinct else 0
        if distinct and votes[best]:
            support, share = (voters > 1) + (voters > 3) + (voters > 15), min(2, int(3 * votes[best] / total))
            grade = PHRASE_GRADES + 9 * support + 3 * min(2, stop - start - 1) + share
            for i, subword in enumerate(phrases[best, : sizes[best]]):
                shift, kind = (start - offsets[row]) * (subword >= LINK), Kind.PHRASE if i else Kind.OPENING
                found.append(subword + shift * LINK + kind.value * KIND + grade * GRADE)
        ends[number + 1] = len(found)
    return np.array(found), ends
