"""A table as the page, LaTeX and the terminal show it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, TypeVar

from tabulate import LATEX_ESCAPE_RULES, tabulate

Row = TypeVar("Row")
Grid = dict[str, dict[str, float]]  # row label -> column label -> value

_LATEX = str.maketrans(
    LATEX_ESCAPE_RULES | {"±": r"$\pm$", "→": r"$\rightarrow$", "×": r"$\times$", "–": "--", "ρ": r"$\rho$"}
)
_LATEX_MARKS = {"best": r"\textbf{%s}", "tied": r"\underline{%s}"}


class Cell(NamedTuple):
    text: str
    rank: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1  # the leading columns that hold words, not figures

    @classmethod
    def of(
        cls, name: str, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1
    ) -> "Table":
        return cls(name, caption, header, [[Cell(_shown(value)) for value in row] for row in rows], labels)

    @classmethod
    def of_grid(cls, name: str, caption: str, corner: str, grid: Grid) -> "Table":
        columns = columns_of(grid)
        return cls.of(
            name,
            caption,
            [corner, *columns],
            ([label, *map(row.get, columns)] for label, row in grid.items()),
        )

    def _tabulated(self, header: Sequence[str], rows: list[list[str]], style: str) -> str:
        aligned = ["left" if i < self.labels else "right" for i in range(len(header))]
        return tabulate(rows, header, style, disable_numparse=True, colalign=aligned)

    def latex(self) -> str:
        rows = [[_LATEX_MARKS.get(cell.rank, "%s") % cell.text.translate(_LATEX) for cell in row] for row in self.rows]
        header = [text.translate(_LATEX) for text in self.header]
        return f"% {self.caption}\n{self._tabulated(header, rows, 'latex_raw')}\n"

    def plain(self) -> str:
        return self._tabulated(self.header, [[cell.text for cell in row] for row in self.rows], "simple")


def _shown(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.1f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> Iterable[tuple[str, list[Row]]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups.items()


def means(rows: Iterable[Row], entry: Callable[[Row], tuple[str, str, float]]) -> Grid:
    """The mean of the values that fall on each row and column label."""
    groups: dict[str, dict[str, list[float]]] = {}
    for label, column, value in map(entry, rows):
        groups.setdefault(label, {}).setdefault(column, []).append(value)
    return {label: {column: fmean(values) for column, values in row.items()} for label, row in groups.items()}


def columns_of(grid: Grid) -> list[str]:
    return list(dict.fromkeys(column for row in grid.values() for column in row))
