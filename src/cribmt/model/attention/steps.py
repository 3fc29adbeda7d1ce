"""Attention for the single queries of a search on the CPU. Keys are read four at a time, in the order of memory."""

import numpy as np
from numba import njit

from cribmt.corpus.store import Array
from cribmt.model.lanes import LANES, broadcast, full, helper, load, store, totals
from cribmt.model.softmax import exponentiate

Columns = tuple[int, ...]


def columns_of(width: int) -> Columns:
    """Where a head's lanes start. numba compiles for a tuple's length, and so unrolls the loops over it."""
    return tuple(range(0, width, LANES))


@njit(cache=True, inline="always")
def _four(places: Array, first: int, n: int) -> tuple[int, int, int, int]:
    """The last key stands in for those past the end."""
    return places[first], places[min(first + 1, n - 1)], places[min(first + 2, n - 1)], places[min(first + 3, n - 1)]


@helper
def _score(scores: Array, q: Array, query: int, k: Array, places: Array, n: int, columns: Columns) -> None:
    """scores[head, key] = q kᵀ / √d, then −∞ up to whole lanes. A row needs LANES places to spare."""
    width = len(columns) * LANES
    scale = full(1 / np.sqrt(width))
    for first in range(0, n, 4):
        a, b, c, d = _four(places, first, n)
        for head in range(len(scores)):
            p_a = p_b = p_c = p_d = full(0.0)
            for lane in range(len(columns)):
                j = head * width + lane * LANES
                x = load(q, query, j)
                p_a, p_b = p_a + x * load(k, a, j), p_b + x * load(k, b, j)
                p_c, p_d = p_c + x * load(k, c, j), p_d + x * load(k, d, j)
            store(scores, head, first, totals(p_a, p_b, p_c, p_d) * scale)
    for head in range(len(scores)):
        store(scores, head, n, full(-np.inf))


@njit(cache=True, nogil=True)
def attend(q: Array, k: Array, v: Array, places: Array, counts: Array, columns: Columns, out: Array) -> None:
    """Each run of queries reads the `counts` keys that its row of `places` names."""
    width = len(columns) * LANES
    run, heads = len(q) // len(places), q.shape[1] // width
    scores, wholes = np.empty((heads, places.shape[1] + LANES), np.float32), np.empty(heads, np.float32)
    mixed = np.zeros((1, q.shape[1]), np.float32)
    for query in range(len(q)):
        keys, n = places[query // run], counts[query // run]
        _score(scores, q, query, k, keys, n, columns)
        for head in range(heads):
            wholes[head] = exponentiate(scores, head, n, scores, head)[1]
        for first in range(0, n, 4):
            a, b, c, d = _four(keys, first, n)
            for head in range(heads):
                w_a, w_b = broadcast(scores, head, first), broadcast(scores, head, first + 1)
                w_c, w_d = broadcast(scores, head, first + 2), broadcast(scores, head, first + 3)
                for lane in range(len(columns)):
                    j = head * width + lane * LANES
                    x = load(mixed, 0, j) + w_a * load(v, a, j) + w_b * load(v, b, j)
                    store(mixed, 0, j, x + w_c * load(v, c, j) + w_d * load(v, d, j))
        for head in range(heads):
            for lane in range(len(columns)):
                j = head * width + lane * LANES
                store(out, query, j, load(mixed, 0, j) * full(1 / wholes[head]))
                store(mixed, 0, j, full(0.0))


@njit(cache=True, nogil=True)
def dots(x: Array, matrices: Array, counts: Array, columns: Columns, out: Array) -> None:
    """Each run of queries times the first `counts` rows of its matrix, over √d."""
    places, scores = np.arange(matrices.shape[1]), np.empty((1, matrices.shape[1] + LANES), np.float32)
    for query in range(len(x)):
        row = query // (len(x) // len(matrices))
        _score(scores, x, query, matrices[row], places, counts[row], columns)
        for key in range(counts[row]):
            out[query, key] = scores[0, key]


@njit(cache=True, nogil=True)
def mix(weights: Array, matrices: Array, out: Array) -> None:
    """Each run of queries adds up the rows of its matrix. Most weights are zero, and their rows are not read."""
    for query in range(len(weights)):
        matrix = matrices[query // (len(weights) // len(matrices))]
        for key in range(len(matrix)):
            for j in range(0, out.shape[1] if weights[query, key] else 0, LANES):
                store(out, query, j, load(out, query, j) + broadcast(weights, query, key) * load(matrix, key, j))
