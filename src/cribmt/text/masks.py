"""Carries a mask on words over to subwords."""

import numpy as np

from cribmt.corpus.store import Array, Ragged
from cribmt.text.subwords import MASK, Subwords
from cribmt.text.words import word_spans


def masked_subwords(text: str, words: list[str], masked: Array, ids: Array, subwords: Subwords) -> Array:
    """The ids, with the mask in place of every subword that overlaps a masked word."""
    if not masked.any():
        return ids
    data = text.encode()
    hidden = bytearray(len(data) + 1)  # one ahead of the text: the first subword begins with a space of its own
    for start, stop in word_spans(text, words)[masked].tolist():
        # The space before a word goes with it, even where that is a subword of its own.
        start += start > 0 and data[start - 1] != ord(" ")
        hidden[start : stop + 1] = b"\1" * (stop + 1 - start)
    widths = subwords.widths(Ragged(ids, np.array([0, len(ids)])), [text])
    return np.where(np.logical_or.reduceat(np.frombuffer(hidden, bool), np.cumsum(widths) - widths), MASK, ids)
