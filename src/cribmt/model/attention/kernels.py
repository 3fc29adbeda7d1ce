"""Attention and its gradients on the CPU, one head of one segment at a time, in fp32 within the cache.

torch's kernel needs padded input, and spends most of its time outside the arithmetic on rows as short as
sentences. Weights are held as (keys, queries), so that the softmax runs down the lanes.
"""

import numpy as np
from numba import njit

from cribmt.corpus.store import Array
from cribmt.model.lanes import LANES, broadcast, exp, full, helper, load, maximum, store, turn


@helper
def _product(c: Array, a: Array, b: Array, rows: int, inner: int, columns: int) -> None:
    """c = a @ b, eight rows by 16 columns at a time. It fills whole tiles, so all three need room to spare."""
    for i in range(0, rows, 8):
        for j in range(0, columns, LANES):
            c0 = c1 = c2 = c3 = c4 = c5 = c6 = c7 = full(0.0)
            for k in range(inner):
                row = load(b, k, j)
                c0 = c0 + broadcast(a, i, k) * row
                c1 = c1 + broadcast(a, i + 1, k) * row
                c2 = c2 + broadcast(a, i + 2, k) * row
                c3 = c3 + broadcast(a, i + 3, k) * row
                c4 = c4 + broadcast(a, i + 4, k) * row
                c5 = c5 + broadcast(a, i + 5, k) * row
                c6 = c6 + broadcast(a, i + 6, k) * row
                c7 = c7 + broadcast(a, i + 7, k) * row
            for offset, tile in enumerate((c0, c1, c2, c3, c4, c5, c6, c7)):
                store(c, i + offset, j, tile)


@helper
def _fetch(head: Array, packed: Array, start: int, rows: int, column: int) -> None:
    for i in range(rows):
        for j in range(0, head.shape[1], LANES):
            store(head, i, j, load(packed, start + i, column + j))


@helper
def _put(packed: Array, head: Array, start: int, rows: int, column: int) -> None:
    for i in range(rows):
        for j in range(0, head.shape[1], LANES):
            store(packed, start + i, column + j, load(head, i, j))


@helper
def _transpose(turned: Array, head: Array, rows: int) -> None:
    for i in range(0, rows, LANES):
        for j in range(0, head.shape[1], LANES):
            turn(turned, head, i, j)


@helper
def _weights(p: Array, q: Array, k: Array, turned: Array, m: int, n: int, causal: bool) -> None:
    """p[:n, :m] = softmax(k qᵀ / √d), over the n keys of each of m queries."""
    _transpose(turned, q, m)
    _product(p, k, turned, n, q.shape[1], m)
    for key in range(n if causal else 0):
        for query in range(key):
            p[key, query] = -np.inf
    scale = full(1 / np.sqrt(q.shape[1]))
    for j in range(0, m, LANES):
        top, total = load(p, 0, j), full(0.0)
        for key in range(1, n):
            top = maximum(load(p, key, j), top)
        for key in range(n):
            weight = exp((load(p, key, j) - top) * scale)
            store(p, key, j, weight)
            total = total + weight
        inverse = full(1.0) / total
        for key in range(n):
            store(p, key, j, load(p, key, j) * inverse)


@helper
def _through_softmax(d_p: Array, p: Array, m: int, n: int, width: int) -> None:
    """Turns the gradient of the weights into that of k qᵀ."""
    for j in range(0, m, LANES):
        mean = full(0.0)
        for key in range(n):
            mean = mean + load(p, key, j) * load(d_p, key, j)
        for key in range(n):
            store(d_p, key, j, load(p, key, j) * (load(d_p, key, j) - mean) * full(1 / np.sqrt(width)))


@njit(cache=True)
def _scratch(queries: Array, keys: Array, width: int) -> tuple[Array, Array, Array]:
    m, n = (-(-queries[:, 1].max() // LANES) * LANES, -(-keys[:, 1].max() // LANES) * LANES)
    return (
        np.zeros((5, max(m, n), width), np.float32),
        np.zeros((2, n, m), np.float32),
        np.zeros((width, m), np.float32),
    )


@njit(cache=True, nogil=True)
def forward(q: Array, k: Array, v: Array, queries: Array, keys: Array, width: int, causal: bool, out: Array) -> None:
    """`queries` and `keys` give each segment's first token and its length; `width` is a head's."""
    heads, weights, turned = _scratch(queries, keys, width)
    q_h, k_h, v_h, result, p = heads[0], heads[1], heads[2], heads[3], weights[0]
    for row in range(len(queries)):
        first, m, start, n = queries[row, 0], queries[row, 1], keys[row, 0], keys[row, 1]
        for column in range(0, q.shape[1], width):
            _fetch(q_h, q, first, m, column)
            _fetch(k_h, k, start, n, column)
            _fetch(v_h, v, start, n, column)
            _weights(p, q_h, k_h, turned, m, n, causal)
            _product(result, p.T, v_h, m, n, width)
            _put(out, result, first, m, column)


@njit(cache=True, nogil=True)
def backward(
    q: Array,
    k: Array,
    v: Array,
    queries: Array,
    keys: Array,
    width: int,
    causal: bool,
    d_out: Array,
    d_q: Array,
    d_k: Array,
    d_v: Array,
) -> None:
    heads, weights, turned = _scratch(queries, keys, width)
    q_h, k_h, v_h, d_h, result, p, d_p = heads[0], heads[1], heads[2], heads[3], heads[4], weights[0], weights[1]
    for row in range(len(queries)):
        first, m, start, n = queries[row, 0], queries[row, 1], keys[row, 0], keys[row, 1]
        for column in range(0, q.shape[1], width):
            _fetch(q_h, q, first, m, column)
            _fetch(k_h, k, start, n, column)
            _fetch(v_h, v, start, n, column)
            _fetch(d_h, d_out, first, m, column)
            _weights(p, q_h, k_h, turned, m, n, causal)
            _product(result, p, d_h, n, m, width)
            _put(d_v, result, start, n, column)
            _transpose(turned, d_h, m)
            _product(d_p, v_h, turned, n, width, m)
            _through_softmax(d_p, p, m, n, width)
            _product(result, d_p, q_h, n, m, width)
            _put(d_k, result, start, n, column)
            _product(result, d_p.T, k_h, m, n, width)
            _put(d_q, result, first, m, column)
