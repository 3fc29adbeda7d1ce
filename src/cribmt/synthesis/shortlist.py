"""Which target subwords a source is likely to need. A batch is searched among those of all its sources."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from cribmt.config.feeds import Feed
from cribmt.corpus.store import Array, Ragged, chunks

_PAIRS = 200_000  # that are counted
_COMMON = 200  # subwords that are always listed
_PER_SUBWORD = 25


def _presence(rows: Ragged, size: int) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(rows.values), np.float32), rows.values, rows.offsets), (len(rows), size))
    matrix.sum_duplicates()
    return matrix.sign()


def shortlist(feed: Feed, size: int) -> tuple[Array, Sequence[Array]]:
    """The commonest target subwords; and for each source subword, the others that go with it best by Dice's score."""
    assert feed.pairs
    rows = np.load(feed.pairs)
    rows = rows[:: -(-len(rows) // _PAIRS)]
    source, target = (_presence(Ragged.open(feed.ids / language).take(rows), size) for language in feed.direction)
    source, source_counts, target_counts = source.T.tocsr(), source.sum(axis=0), target.sum(axis=0)
    common, best = np.argsort(-target_counts, kind="stable")[:_COMMON], []
    for part in chunks(np.arange(size), 256):
        dice = (source[part] @ target).toarray() / (source_counts[part, None] + target_counts + 1)
        dice[:, common] = 0
        top = np.argpartition(-dice, _PER_SUBWORD, axis=1)[:, :_PER_SUBWORD]
        best += [ids[scores[ids] > 0] for ids, scores in zip(top, dice, strict=True)]
    return common, best
