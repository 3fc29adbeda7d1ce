"""Alignment by agreement (Liang et al. 2006): an HMM in each direction, both learning from the links they share.

Phrases need this. fast_align ties a rare word to much of its sentence, which spoils every phrase that has it.
The model is a table of counts, so a new memory adds to what an older one taught.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.corpus.store import Array, Ragged
from cribmt.memory.word_pairs import find_slot, pair_key, rehashed

# For each pass, the chance of a jump to anywhere. The first passes ignore word order, as IBM's model 1 does.
_FAR = (1.0, 1.0, 0.2, 0.2, 0.2, 0.2)
_JUMPS = np.array([0.02, 0.03, 0.05, 0.10, 0.55, 0.16, 0.06, 0.03])  # otherwise: from 3 words back to 4 ahead
_MARGIN = 4  # places before and after a sentence, so that no jump leaves an array
_P0, _SMOOTHING, _VOCABULARY = 0.15, 0.001, 2000
_LINKED = 0.45  # the two directions' mean posterior
# Stand-ins for words. In a pair with _ALL stands a word's count of links, and with _NONE its count without any.
_ALL, _NONE = 0x1111111111111110, 0x2222222222222220


class Counts(NamedTuple):
    keys: Array
    counts: Array

    @classmethod
    def load(cls, folder: Path) -> "Counts":
        return cls(*(np.asarray(np.load(folder / f"pair_{name}.npy", "r")) for name in cls._fields))

    def save(self, folder: Path) -> None:
        """Without the pairs that were all but never linked."""
        kept = self.counts > _SMOOTHING
        table = rehashed(self.keys[kept], self.counts[kept], 2 ** int(3 * kept.sum() // 2 + 1).bit_length())
        for name, array in zip(self._fields, table, strict=True):
            np.save(folder / f"pair_{name}.npy", array)


def align(source: Ragged, target: Ragged, known: Counts | None = None) -> tuple[Array, Array, Counts]:
    """For each target word, the first and the last source word that it is linked to, counted from 1, or 0."""
    text = (source.values, source.offsets, target.values, target.offsets)
    keys = _keys(*text)
    counts = prior = np.zeros(len(keys), np.float32) if known is None else _looked_up(*known, keys)
    for far in _FAR:
        found, first, last = _expect(keys, counts, far, *text)
        counts = (prior + found).astype(np.float32)
    return first, last, Counts(keys, counts)


@njit(cache=True)
def _looked_up(keys: Array, counts: Array, wanted: Array) -> Array:
    return np.array([counts[find_slot(keys, key)] for key in wanted])


@njit(cache=True, inline="always")
def _word(words: Array, i: int) -> int:
    return words[i] if i < len(words) else _ALL if i == len(words) else _NONE


@njit(cache=True, nogil=True)
def _keys(xs: Array, x_offsets: Array, ys: Array, y_offsets: Array) -> Array:
    keys, filled = np.zeros(1024, np.int64), 0
    for row in range(len(x_offsets) - 1):
        x, y = xs[x_offsets[row] : x_offsets[row + 1]], ys[y_offsets[row] : y_offsets[row + 1]]
        while 3 * (filled + (len(x) + 2) * (len(y) + 2)) > 2 * len(keys):
            keys = rehashed(keys, keys, 2 * len(keys))[0]
        for i in range(len(x) + 2):
            for j in range(len(y) + 2):
                key = pair_key(_word(x, i), _word(y, j))
                slot = find_slot(keys, key)
                keys[slot], filled = key, filled + (keys[slot] == 0)
    return keys


@njit(cache=True)
def posteriors(c: Array, far: float) -> Array:
    """(m, n): the chance that each of m words comes from each of n, by the forward–backward algorithm.

    `c` is (m + 2, n + 2): the pairs' counts, then those with _ALL and with _NONE. A word that comes from no word
    leaves the place as it is, and the first place lies just before the sentence.
    """
    m, n = c.shape[0] - 2, c.shape[1] - 2
    t, null, p = np.empty((m, n)), np.empty(m), np.empty((m, n))
    alpha, beta, pulled = np.zeros((m + 1, n + 2 * _MARGIN)), np.ones(n + 2 * _MARGIN), np.zeros(n + 2 * _MARGIN)
    alpha[0, _MARGIN - 1], scales = 1.0, np.empty(m)
    for j in range(m):
        total = null[j] = _P0 * (c[j, n + 1] + _SMOOTHING) / (c[m, n + 1] + _SMOOTHING * _VOCABULARY)
        for i in range(n):
            t[j, i], near = (1 - _P0) * (c[j, i] + _SMOOTHING) / (c[m, i] + _SMOOTHING * _VOCABULARY), 0.0
            for k in range(len(_JUMPS)):
                near += _JUMPS[k] * alpha[j, i + _MARGIN + 3 - k]
            p[j, i] = t[j, i] * ((1 - far) * near + far / n)
            total += p[j, i]
        scales[j] = 1 / total
        for i in range(-1, n):
            alpha[j + 1, i + _MARGIN] = (alpha[j, i + _MARGIN] * null[j] + (p[j, i] if i >= 0 else 0.0)) * scales[j]
    for j in range(m - 1, -1, -1):
        anywhere = 0.0
        for i in range(n):
            p[j, i] *= beta[i + _MARGIN] * scales[j]
            pulled[i + _MARGIN] = t[j, i] * beta[i + _MARGIN]
            anywhere += pulled[i + _MARGIN] / n
        for place in range(_MARGIN - 1, n + _MARGIN):
            near = 0.0
            for k in range(len(_JUMPS)):
                near += _JUMPS[k] * pulled[place + k - 3]
            beta[place] = ((1 - far) * near + far * anywhere + null[j] * beta[place]) * scales[j]
    return p


@njit(cache=True, nogil=True)
def _expect(
    keys: Array, counts: Array, far: float, xs: Array, x_offsets: Array, ys: Array, y_offsets: Array
) -> tuple[Array, Array, Array]:
    found, first, last = np.zeros(len(keys)), np.zeros(len(ys), np.int64), np.zeros(len(ys), np.int64)
    for row in range(len(x_offsets) - 1):
        x, y = xs[x_offsets[row] : x_offsets[row + 1]], ys[y_offsets[row] : y_offsets[row + 1]]
        n, m = len(x), len(y)
        slots, c = np.empty((m + 2, n + 2), np.int64), np.empty((m + 2, n + 2))
        for j in range(m + 2):
            for i in range(n + 2):
                slots[j, i] = find_slot(keys, pair_key(_word(x, i), _word(y, j)))
        for j in range(m + 2):
            for i in range(n + 2):  # a word that stands on both sides starts with a count of one
                c[j, i] = counts[slots[j, i]] + (i < n and j < m and x[i] == y[j])
        forward, backward = posteriors(c, far), posteriors(np.ascontiguousarray(c.T), far)
        c[:] = 0.0
        c[:m, n + 1], c[m + 1, :n] = 1.0, 1.0
        for j in range(m):
            for i in range(n):
                both = c[j, i] = forward[j, i] * backward[i, j]
                c[j, n], c[m, i] = c[j, n] + both, c[m, i] + both
                c[j, n + 1], c[m + 1, i] = c[j, n + 1] - forward[j, i], c[m + 1, i] - backward[i, j]
                if forward[j, i] + backward[i, j] > 2 * _LINKED:
                    word = y_offsets[row] + j
                    first[word], last[word] = first[word] or i + 1, i + 1
        c[m, n + 1], c[m + 1, n] = c[:m, n + 1].sum(), c[m + 1, :n].sum()
        for j in range(m + 2):
            for i in range(n + 2):
                found[slots[j, i]] += max(0.0, c[j, i])
    return found, first, last
