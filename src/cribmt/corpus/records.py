"""Plain tables of typed records: tab-separated, with a header, an empty cell for None."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

Record = TypeVar("Record", bound=BaseModel)
_FORMULA = re.compile(r"'*\s*[=+@-]")  # text that a spreadsheet would run gets an apostrophe before it


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" * bool(_FORMULA.match(value)) + " ".join(value.splitlines())
    return round(value, 6) if isinstance(value, float) else value


def write_records(path: Path, kind: type[Record], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(kind.model_fields), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for record in records:
            writer.writerow({key: _cell(value) for key, value in record})


def _text(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def read_records(paths: Iterable[Path], kind: type[Record]) -> list[Record]:
    csv.field_size_limit(2**31 - 1)
    records = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                records.append(kind.model_validate({key: _text(cell) or None for key, cell in row.items()}))
    return records


def join_tables(*, parts: list[Path], table: Path) -> None:
    """Join tables that have the same columns."""
    lines = [part.read_bytes().partition(b"\n") for part in parts]
    table.write_bytes(lines[0][0] + b"\n" + b"".join(rows for _, _, rows in lines))
