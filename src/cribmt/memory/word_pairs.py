"""An open-addressing hash table of word pairs: an array of keys, beside one of their values."""

import numpy as np
from numba import njit

from cribmt.corpus.store import Array


@njit(cache=True, inline="always")
def pair_key(given: int, word: int) -> int:
    return (given * 0x2545F4914F6CDD1D + word) | 1  # 0 marks a free slot


@njit(cache=True, inline="always")
def find_slot(keys: Array, key: int) -> int:
    slot = (key >> 20) & (len(keys) - 1)
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@njit(cache=True)
def rehashed(keys: Array, values: Array, size: int) -> tuple[Array, Array]:
    new_keys, new_values = np.zeros(size, np.int64), np.zeros(size, values.dtype)
    for i in range(len(keys)):
        if keys[i]:
            slot = find_slot(new_keys, keys[i])
            new_keys[slot], new_values[slot] = keys[i], values[i]
    return new_keys, new_values
