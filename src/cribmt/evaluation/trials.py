"""A test set in one direction, with its systems' translations."""

from pathlib import Path
from typing import Any

import numpy as np

from cribmt.config.base import Direction, Settings
from cribmt.config.outputs import Output
from cribmt.corpus.lines import read_lines
from cribmt.corpus.store import Array, Texts
from cribmt.errors import CribmtError


class Trial(Settings):
    """What is scored together. The first output is the baseline's."""

    test_set: str
    direction: Direction
    text: Path
    outputs: tuple[Output, ...]

    @property
    def files(self) -> list[Path]:
        return [self.text, *dict.fromkeys(output.path.parent for output in self.outputs)]

    @property
    def key(self) -> dict[str, Any]:
        """The columns that name this trial in a table."""
        return {"test_set": self.test_set, "source": self.direction.source, "target": self.direction.target}

    @property
    def keys(self) -> list[dict[str, Any]]:
        """The columns that name each output."""
        return [output.model_dump(exclude={"path"}) | self.key for output in self.outputs]

    def rows(self) -> Array:
        """The segments that count: those with a source and a reference."""
        rows = np.flatnonzero(
            Texts(self.text / self.direction.source).present & Texts(self.text / self.direction.target).present
        )
        if not len(rows):
            raise CribmtError(f"test set {self.test_set} has no segment in both {' and '.join(self.direction)}")
        return rows

    def sources(self, rows: Array) -> list[str]:
        return Texts(self.text / self.direction.source).take(rows)

    def references(self, rows: Array) -> list[str]:
        return Texts(self.text / self.direction.target).take(rows)

    def translations(self, rows: Array) -> list[list[str]]:
        """For each output, its lines."""
        files = (list(read_lines(output.path)) for output in self.outputs)
        return [[lines[row] for row in rows] for lines in files]
