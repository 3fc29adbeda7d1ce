"""Plain tables of typed records: tab-separated, with a header, an empty cell for None."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

Record = TypeVar("Record", bound=BaseModel)


def write_records(path: Path, kind: type[Record], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(kind.model_fields), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        for record in records:
            cells = record.model_dump()
            writer.writerow(
                {key: round(cell, 6) if isinstance(cell, float) else cell for key, cell in cells.items()}
            )


def read_records(paths: Iterable[Path], kind: type[Record]) -> list[Record]:
    records = []
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                records.append(kind.model_validate({key: cell or None for key, cell in row.items()}))
    return records


def join_tables(*, parts: list[Path], table: Path) -> None:
    """Join tables that have the same columns."""
    lines = [part.read_bytes().partition(b"\n") for part in parts]
    table.write_bytes(lines[0][0] + b"\n" + b"".join(rows for _, _, rows in lines))
