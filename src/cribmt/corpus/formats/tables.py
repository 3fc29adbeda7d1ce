"""Multilingual tables: a header of language codes, then one segment per row."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cribmt.corpus.lines import format_suffix, read_lines
from cribmt.corpus.segments import Segment, language_places, require_short, with_details
from cribmt.errors import CribmtError

_DELIMITERS = "\t,;|"
_TITLE_LINES = 20
_TSV_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
_QUOTED_TSV_ROW = re.compile(rf"{_TSV_CELL}(?:\t{_TSV_CELL})*+")


class NoHeaderError(CribmtError):
    pass


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    width: int
    columns: dict[str, int]
    context: int | None
    date: int | None


def read_header(path: Path, languages: Sequence[str]) -> Header:
    """The first line that names two of the languages, whatever stands above it."""
    lines = list(islice(read_lines(path), _TITLE_LINES))
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                columns = language_places(cells, languages, f"{path}, line {number}")
                if len(columns) >= 2:
                    names = {cell.strip().lower(): i for i, cell in enumerate(cells)}
                    return Header(number, delimiter, len(cells), columns, names.get("context"), names.get("date"))
    found = f"the file starts with {lines[0][:80]!r}" if lines else "the file is empty"
    raise NoHeaderError(
        f"{path}, line 1: no header names two of the languages {', '.join(languages)}; {found}. "
        "Name a table's columns by language code, or put {lang} in the path of line-aligned files."
    )


def read_table(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    """Each row's cells by language. Rows without any text are passed over."""
    header = read_header(path, languages)
    for number, cells in _rows(path, header):
        if any(cell.strip() for cell in cells[header.width :]):
            raise CribmtError(
                f"{path}, line {number}: {len(cells)} cells, but the header has {header.width}. "
                f"A cell that holds {header.delimiter!r} must be in quotes."
            )
        row = {language: cells[i].strip() for language, i in header.columns.items() if i < len(cells)}
        if any(row.values()):
            require_short(max(map(len, row.values())), path, number)  # a cell may hold many lines
            details = (
                cells[i].strip() if i is not None and i < len(cells) else "" for i in (header.context, header.date)
            )
            yield with_details(row, *details)


def _rows(path: Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    lines = islice(read_lines(path), header.line, None)
    if header.delimiter == "\t" and format_suffix(path) != ".csv" and not _uses_quotes(path, header):
        yield from enumerate((line.split("\t") for line in lines), header.line + 1)
        return
    csv.field_size_limit(2**31 - 1)
    # The csv module ends a row at a bare CR, so it sees a stand-in that no decoded text can hold.
    guarded = (line.replace("\r", "\udc8d") + "\n" for line in lines)
    reader = csv.reader(guarded, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    start = header.line + 1
    try:
        for cells in reader:
            yield start, [cell.replace("\udc8d", "\r") for cell in cells]
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        raise CribmtError(f"{path}, line {start}: unbalanced quotes ({error})") from None


def _uses_quotes(path: Path, header: Header) -> bool:
    """Whether a spreadsheet wrote this TSV. In most TSV files a quotation mark is text.

    Every mark must fit the quoting rules, and something must show that they were meant: a quoted header, a
    doubled mark, a row that has the header's width only when its quotes are read, or commas in quoted cells alone.
    """
    meant, row, commas = False, "", set[bool]()
    for number, line in enumerate(islice(read_lines(path), header.line - 1, None)):
        row += line
        if row.count('"') % 2 and row.count("\n") < 100:
            row += "\n"
            continue
        if '"' in row:
            if not _QUOTED_TSV_ROW.fullmatch(row):
                return False
            ragged = any(part.count("\t") + 1 != header.width for part in row.split("\n"))
            fits = re.sub(r'"[^"]*"', "", row).count("\t") + 1 == header.width
            meant = meant or number == 0 or '""' in row or (ragged and fits)
        commas |= {cell.startswith('"') for cell in row.split("\t") if "," in cell}
        row = ""
    return (meant or commas == {True}) and not row
