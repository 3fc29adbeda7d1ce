"""Marks a source and its example by the edits that turn the example's source into it."""

import numpy as np
from numba import njit

from cribmt.corpus.store import Array
from cribmt.text.marks import FMS_GRADES, GRADE, KIND, LINK, Kind


def linked(first: Array, last: Array) -> Array:
    """What a memory adds to a target subword's id: the first and the last source word that it is linked to."""
    return first * LINK + last * KIND


@njit(cache=True, inline="always")
def first_link(subword: int) -> int:
    return subword // LINK % 2**16


@njit(cache=True, inline="always")
def last_link(subword: int) -> int:
    return subword // KIND


@njit(cache=True)
def _partners(x: Array, x_m: Array) -> tuple[Array, int]:
    """For each word of xᵐ, the word of x that keeps or replaces it, or -1; and the edit distance."""
    d = np.empty((len(x) + 1, len(x_m) + 1), np.int32)
    d[0], d[:, 0] = np.arange(len(x_m) + 1), np.arange(len(x) + 1)
    for i in range(len(x)):
        for j in range(len(x_m)):
            d[i + 1, j + 1] = min(d[i, j] + (x[i] != x_m[j]), d[i, j + 1] + 1, d[i + 1, j] + 1)
    partners, i, j = np.full(len(x_m), -1), len(x), len(x_m)
    while i and j:
        if x[i - 1] != x_m[j - 1] and d[i, j] == d[i - 1, j] + 1:
            i -= 1
        elif x[i - 1] != x_m[j - 1] and d[i, j] == d[i, j - 1] + 1:
            j -= 1
        else:
            i, j = i - 1, j - 1
            partners[j] = i
    return partners, d[-1, -1]


@njit(cache=True, nogil=True)
def mark_edits(
    xs: Array, x_starts: Array, xs_m: Array, x_m_starts: Array, ys_m: Array, y_m_starts: Array
) -> tuple[Array, Array]:
    """The marks of each source word, and the examples' marked subwords, whose links count the source's words.

    `ys_m` holds `linked` subwords.
    """
    source, example = np.full(len(xs), Kind.NEW.value * KIND), np.empty(len(ys_m), np.int64)
    for row in range(len(x_starts) - 1):
        x, x_m = xs[x_starts[row] : x_starts[row + 1]], xs_m[x_m_starts[row] : x_m_starts[row + 1]]
        if not len(x_m):
            continue
        marks = source[x_starts[row] : x_starts[row + 1]]
        partners, distance = _partners(x, x_m)
        grade = (FMS_GRADES + 10 - -(-10 * distance // max(len(x), len(x_m)))) * GRADE
        kinds = np.where(partners < 0, Kind.DELETED.value, Kind.REPLACED.value)
        for j, i in enumerate(partners):
            if i >= 0 and x[i] == x_m[j]:
                marks[i], kinds[j] = Kind.SHARED.value * KIND, Kind.KEPT.value
        for j in range(len(x_m)):
            for i in range(len(x) if kinds[j] != Kind.KEPT.value else 0):
                if x[i] == x_m[j] and marks[i] == Kind.NEW.value * KIND:
                    marks[i], kinds[j], partners[j] = Kind.MOVED.value * KIND, Kind.KEPT.value, i
                    break
        marks += grade
        for place in range(y_m_starts[row], y_m_starts[row + 1]):
            first, last = first_link(ys_m[place]) - 1, last_link(ys_m[place]) - 1
            j = last if first >= 0 and kinds[first] == Kind.KEPT.value else first  # a change to either counts
            kind, link = (Kind.UNLINKED.value, 0) if j < 0 else (kinds[j], partners[j] + 1)
            example[place] = ys_m[place] % LINK + link * LINK + kind * KIND + grade
    return source, example


@njit(cache=True, nogil=True)
def link_subwords(cribs: Array, starts: Array, owners: Array, owner_starts: Array) -> None:
    """Turns links to words into links to subwords: a word's nth subword goes with its source word's nth."""
    for row in range(len(starts) - 1):
        owner, before, subword = owners[owner_starts[row] : owner_starts[row + 1]], -1, 0
        for place in range(starts[row], starts[row + 1]):
            word = first_link(cribs[place]) - 1
            if word >= 0:
                if word != before:
                    subword = min(np.searchsorted(owner, word), len(owner) - 1)
                elif subword + 1 < len(owner) and owner[subword + 1] == word:
                    subword += 1
                cribs[place] += (subword - word) * LINK
            before = word
