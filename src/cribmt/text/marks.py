"""Marked subwords: an id with what the memory knows about it, in one int64. A bare id has no marks."""

from enum import IntEnum

import numpy as np

# `link` is the place, counted from 1, of the source subword that this one translates or should translate.
MARKED = np.dtype([("id", "<i4"), ("link", "<i2"), ("kind", "u1"), ("grade", "u1")])
LINK, KIND, GRADE = 2**32, 2**48, 2**56


class Kind(IntEnum):
    PLAIN = 0
    # A word of the source that the example's source has in the same place, has elsewhere, or lacks.
    SHARED = 1
    MOVED = 2
    NEW = 3
    # A word of the example, by the fate of the word that it translates.
    KEPT = 4
    REPLACED = 5
    DELETED = 6
    UNLINKED = 7
    # The first subword of a phrase, and the others.
    OPENING = 8
    PHRASE = 9
    AUXILIARY = 10


# Grades 1 to 11 are the example's FMS in tenths. The rest say how well the memory agrees on a phrase.
FMS_GRADES, PHRASE_GRADES, GRADES = 1, 12, 48
