"""One direction of fast_align's model (Dyer et al. 2013), trained as by its options -d -o -v.

Target word j of m comes from no source word with probability p₀, and otherwise from source word i of n in
proportion to exp(−λ |i/n − j/m|) t(target word | source word).
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.corpus.store import Array, Ragged
from cribmt.memory.word_pairs import find_slot, pair_key, rehashed

_P0, _ALPHA, _ITERATIONS = 0.08, 0.01, 5
_FLOOR = 1e-9  # t for a pair of words that the table lacks; rarer pairs are left out of it
_NULL = 1  # stands for the empty word's hash


class Model(NamedTuple):
    """t, as an open-addressing hash table of word pairs, and λ."""

    keys: Array
    t: Array
    tension: float


def train(source: Ragged, target: Ragged, rows: Array) -> Model:
    """Memory grows with the distinct word pairs, not with the corpus."""
    text = (source.values, source.offsets, target.values, target.offsets, rows)
    keys, givens = _word_pairs(*text)
    used = np.flatnonzero(keys)
    groups = np.unique(givens[used], return_inverse=True)[1]
    shapes = Counter(zip(source.lengths[rows].tolist(), target.lengths[rows].tolist(), strict=True))
    sizes = np.array([(*shape, count) for shape, count in shapes.items()])
    words = int(target.lengths[rows].sum())
    t, tension = np.ones(len(keys), np.float32), 4.0
    for iteration in range(_ITERATIONS - 1):  # fast_align's last pass only prints the alignments
        counts, distance = _expect(keys, t, tension, *text)
        for _ in range(8 if iteration else 0):
            tension = min(14.0, max(0.1, tension + 20 * (_expected_distance(sizes, tension) - distance) / words))
        smoothed = counts[used] + _ALPHA
        t[used] = np.exp(_digamma(smoothed) - _digamma(np.bincount(groups, smoothed))[groups])
    kept = used[t[used] > _FLOOR]
    keys, t = rehashed(keys[kept], t[kept], 2 ** (3 * len(kept) // 2).bit_length())
    return Model(keys, t, tension)


def _digamma(x: Array) -> Array:
    shifted = x + 6
    series = np.log(shifted) - 1 / (2 * shifted) - 1 / (12 * shifted**2) + 1 / (120 * shifted**4)
    return series - sum(1 / (x + step) for step in range(6))


@njit(cache=True, nogil=True)
def _word_pairs(xs: Array, x_offsets: Array, ys: Array, y_offsets: Array, rows: Array) -> tuple[Array, Array]:
    """A table of the words that meet in some pair, with the source word of each."""
    keys, givens, filled = np.zeros(1024, np.int64), np.zeros(1024, np.int64), 0
    for row in rows:
        x, y = xs[x_offsets[row] : x_offsets[row + 1]], ys[y_offsets[row] : y_offsets[row + 1]]
        while 3 * (filled + (len(x) + 1) * len(y)) > 2 * len(keys):
            keys, givens = rehashed(keys, givens, 2 * len(keys))
        for i in range(len(x) + 1):
            given = x[i] if i < len(x) else _NULL
            for word in y:
                slot = find_slot(keys, pair_key(given, word))
                if keys[slot] == 0:
                    keys[slot], givens[slot] = pair_key(given, word), given
                    filled += 1
    return keys, givens


@njit(cache=True, inline="always")
def _distance(i: int, n: int, j: int, m: int) -> float:
    return abs((i + 1) / n - (j + 1) / m)


@njit(cache=True)
def _posterior(keys: Array, t: Array, tension: float, x: Array, y: Array, j: int, p: Array, slots: Array) -> None:
    """Fills `p` with each source word's chance of having given y[j], the empty word last."""
    n, norm, total = len(x), 0.0, 0.0
    for i in range(n):
        p[i] = np.exp(-tension * _distance(i, n, j, len(y)))
        norm += p[i]
    for i in range(n + 1):
        slots[i] = find_slot(keys, pair_key(x[i] if i < n else _NULL, y[j]))
    for i in range(n + 1):
        p[i] = (p[i] * (1 - _P0) / norm if i < n else _P0) * max(t[slots[i]], _FLOOR)
        total += p[i]
    for i in range(n + 1):
        p[i] /= total


@njit(cache=True, nogil=True)
def _expect(
    keys: Array,
    t: Array,
    tension: float,
    xs: Array,
    x_offsets: Array,
    ys: Array,
    y_offsets: Array,
    rows: Array,
) -> tuple[Array, float]:
    """Each word pair's expected count, and the links' expected distance from the diagonal."""
    counts, distance = np.zeros(len(keys)), 0.0
    for row in rows:
        x, y = xs[x_offsets[row] : x_offsets[row + 1]], ys[y_offsets[row] : y_offsets[row + 1]]
        p, slots = np.empty(len(x) + 1), np.empty(len(x) + 1, np.int64)
        for j in range(len(y)):
            _posterior(keys, t, tension, x, y, j, p, slots)
            for i in range(len(x) + 1):
                counts[slots[i]] += p[i]
            for i in range(len(x)):
                distance += p[i] * _distance(i, len(x), j, len(y))
    return counts, distance


@njit(cache=True, nogil=True)
def _expected_distance(sizes: Array, tension: float) -> float:
    """The distance that the prior alone expects, over pairs counted by their lengths."""
    total = 0.0
    for n, m, count in sizes:
        for j in range(m):
            norm = weighted = 0.0
            for i in range(n):
                weight = np.exp(-tension * _distance(i, n, j, m))
                norm += weight
                weighted += weight * _distance(i, n, j, m)
            total += count * weighted / norm
    return total


@njit(cache=True)
def best_links(keys: Array, t: Array, tension: float, x: Array, y: Array) -> Array:
    """(|x|, |y|), true at each target word's most likely source word."""
    links = np.zeros((len(x) + 1, len(y)), np.bool_)
    p, slots = np.empty(len(x) + 1), np.empty(len(x) + 1, np.int64)
    for j in range(len(y)):
        _posterior(keys, t, tension, x, y, j, p, slots)
        links[p.argmax(), j] = True
    return links[:-1]
