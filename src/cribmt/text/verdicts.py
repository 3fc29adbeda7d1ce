"""Whether a segment is in the language that it should be in."""

from enum import IntEnum


class Verdict(IntEnum):
    FITS = 0
    DOUBTFUL = 1  # the top guess is another language, as it is for a fifth of clean short segments
    FOREIGN = 2
