"""A file to translate: the entries that it lacks, and itself again with those filled in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from cribmt.corpus.lines import one_line, read_lines
from cribmt.errors import CribmtError

_NOT_PLAIN = re.compile(r'msgstr ""|(<\?xml[^>]*>)?\s*<(xliff|tmx)\s')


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
        for number, gap in enumerate(self.gaps[:100], 1):
            if _NOT_PLAIN.match(gap.text):
                raise CribmtError(f"{path}, line {number}: not plain text. Name a file that ends in .po or .xlf.")

    def filled(self, fillings: Sequence[Filling | None]) -> Filled:
        return Filled("".join(one_line(filling.text if filling else "") for filling in fillings).encode(), {})
