"""Word alignment: fast_align's model in both directions, joined by grow-diag-final-and."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from cribmt.config.base import Direction
from cribmt.corpus.store import Array, Ragged
from cribmt.memory import fast_align
from cribmt.text.words import Words

_MAX_WORDS = 1000  # alignment is quadratic, and no model reads a longer example


class Aligner(NamedTuple):
    forward: fast_align.Model
    backward: fast_align.Model

    @classmethod
    def train(cls, source: Ragged, target: Ragged, rows: Array, threads: int = 1) -> "Aligner":
        with ThreadPoolExecutor(threads) as pool:
            return cls(*pool.map(fast_align.train, (source, target), (target, source), (rows, rows)))

    @classmethod
    def load(cls, path: Path) -> "Aligner":
        with np.load(path) as arrays:
            stored = [arrays[name] for name in arrays.files]
        return cls(*(fast_align.Model(keys, t, float(tension)) for keys, t, tension in (stored[:3], stored[3:])))

    def save(self, path: Path) -> None:
        np.savez(path, *self.forward, *self.backward)

    def links(self, x: Array, y: Array) -> Array:
        """(|x|, |y|), true where two words translate each other."""
        if max(len(x), len(y)) > _MAX_WORDS:
            return np.zeros((len(x), len(y)), bool)
        return _symmetrized(fast_align.best_links(*self.forward, x, y), fast_align.best_links(*self.backward, y, x).T)


@njit(cache=True)
def _symmetrized(forward: Array, backward: Array) -> Array:
    """Start from the links that both directions make. Add neighbouring links of either that reach an unlinked
    word, then any link of either between two unlinked words (Koehn et al. 2005)."""
    n, m = forward.shape
    links, x_linked, y_linked = (
        np.zeros((n + 2, m + 2), np.bool_),
        np.zeros(n, np.bool_),
        np.zeros(m, np.bool_),
    )
    doubtful = []
    for i in range(n):
        for j in range(m):
            if forward[i, j] and backward[i, j]:
                links[i + 1, j + 1] = x_linked[i] = y_linked[j] = True
            elif forward[i, j] or backward[i, j]:
                doubtful.append((i, j))
    grown = True
    while grown:
        grown = False
        for i, j in doubtful:
            if not (x_linked[i] and y_linked[j]) and links[i : i + 3, j : j + 3].any():
                grown = links[i + 1, j + 1] = x_linked[i] = y_linked[j] = True
    for i, j in doubtful:
        if not (x_linked[i] or y_linked[j]):
            links[i + 1, j + 1] = x_linked[i] = y_linked[j] = True
    return links[1:-1, 1:-1]


def train_aligner(*, words: Path, pairs: Path, direction: Direction, threads: int, aligner: Path) -> None:
    """Train the word aligner on one direction's training pairs."""
    source, target = (Words.open(words, language).hashes for language in direction)
    Aligner.train(source, target, np.load(pairs), threads).save(aligner)
