"""A file to translate: the entries that it lacks, and itself again with those filled in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from cribmt.corpus.lines import one_line, read_lines


class Gap(NamedTuple):
    """A segment to translate."""

    text: str
    context: str = ""
    strict: bool = False  # whether a translation with other placeholders would break the file


class Filling(NamedTuple):
    text: str
    exact: bool  # straight from the memory


class Filled(NamedTuple):
    content: bytes
    problems: dict[int, str]  # by gap: why the file could not take its filling


class Document(Protocol):
    gaps: list[Gap]

    def filled(self, fillings: Sequence[Filling | None]) -> Filled: ...


class TextDocument:
    """One segment on each line. A line that is not filled stays in its place, empty."""

    def __init__(self, path: Path) -> None:
        self.gaps = [Gap(line) for line in read_lines(path)]

    def filled(self, fillings: Sequence[Filling | None]) -> Filled:
        return Filled("".join(one_line(filling.text if filling else "") for filling in fillings).encode(), {})
