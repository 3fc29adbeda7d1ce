"""Softmax over the vocabulary on the CPU, fused with what training and search want of it. A row stays in the cache."""

import numpy as np
from numba import njit
from torch import Tensor
from torch.nn import functional

from cribmt.corpus.store import Array
from cribmt.model.lanes import LANES, exceeds, exp, full, helper, largest, load, maximum, store, total


def padded_words(weight: Tensor) -> Tensor:
    """An output layer, with rows of zeros up to whole lanes. The caller sets their logits to −∞."""
    return functional.pad(weight, (0, 0, 0, -len(weight) % LANES))


@helper
def exponentiate(z: Array, row: int, count: int, out: Array, out_row: int) -> tuple[float, float]:
    """out = exp(z − max z), over whole lanes. Returns that maximum, and the sum."""
    tops, sums = load(z, row, 0), full(0.0)
    for j in range(LANES, count, LANES):
        tops = maximum(load(z, row, j), tops)
    top = largest(tops)
    for j in range(0, count, LANES):
        value = exp(load(z, row, j) - full(top))
        store(out, out_row, j, value)
        sums = sums + value
    return top, total(sums)


@helper
def _exactly(z: Array, row: int, column: int, top: float, lanes: Array) -> float:
    """One value of `exponentiate`, however small."""
    store(lanes, 0, 0, load(z, row, column // LANES * LANES))
    return np.exp(np.float64(lanes[0, column % LANES]) - top)


@njit(cache=True, nogil=True)
def softmax_errors(z: Array, targets: Array, certainty: float, likelihoods: Array) -> None:
    """Turns logits into their softmax, less `certainty` at each target, and gives the targets' probabilities."""
    p, lanes = np.empty((1, z.shape[1]), np.float32), np.empty((1, LANES), np.float32)
    for row, y in enumerate(targets):
        top, whole = exponentiate(z, row, z.shape[1], p, 0)
        likelihoods[row] = np.maximum(_exactly(z, row, y, top, lanes) / whole, 1e-37)
        p[0, y] -= certainty * whole
        for j in range(0, z.shape[1], LANES):
            store(z, row, j, load(p, 0, j) * full(1 / whole))


@njit(cache=True, nogil=True)
def best_words(z: Array, end: int, write: Array, copy: Array, columns: Array, log_p: Array, words: Array) -> None:
    """Each row's likeliest words other than `end`, best first, and their log-probabilities, with `end`'s last.

    The softmax counts `write` times, and each of `copy` adds to its column, unless that is -1.
    """
    p, lanes = np.empty((1, z.shape[1]), np.float32), np.empty((1, LANES), np.float32)
    count = words.shape[1]
    best = np.empty(count, np.float32)
    for row in range(len(z)):
        top, whole = exponentiate(z, row, z.shape[1], p, 0)
        scale, p[0, end] = whole / max(write[row], 1e-30), 0.0
        for j in range(copy.shape[1]):
            if columns[row, j] >= 0:
                p[0, columns[row, j]] += copy[row, j] * scale
        log_p[row, count] = np.log((p[0, end] + _exactly(z, row, end, top, lanes)) / scale)
        p[0, end], best[:], words[row] = 0.0, 0.0, end
        for j in range(0, z.shape[1], LANES):
            if exceeds(load(p, 0, j), full(best[count - 1])):
                for word in range(j, j + LANES):
                    place = count
                    while place and p[0, word] > best[place - 1]:
                        place -= 1
                        if place + 1 < count:
                            best[place + 1], words[row, place + 1] = best[place], words[row, place]
                    if place < count:
                        best[place], words[row, place] = p[0, word], word
        for place in range(count):
            log_p[row, place] = np.log(best[place] / scale)
