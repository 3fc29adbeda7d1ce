"""The segment store: columns with one record per segment, memory-mapped.

A column is one file: the records' values end to end, padding to 8 bytes, the offsets (int64, one more than
there are records), the count of records (int64) and the values' NumPy type (8 characters).
A table is a folder with one column per language. A segment's id is its row.
"""

import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Row = int | np.integer[Any]
CHUNK = 20_000  # rows that a streaming stage holds at once
_int64 = struct.Struct("q").pack


@dataclass(frozen=True)
class Ragged:
    """Rows of unequal length, without padding. Row i is values[offsets[i]:offsets[i + 1]]; row -1 is empty."""

    values: Array
    offsets: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[int] | Array], dtype: DTypeLike = np.int32) -> Self:
        return cls.cut(np.fromiter(chain.from_iterable(rows), dtype), [*map(len, rows)])

    @classmethod
    def cut(cls, values: Array, lengths: Sequence[int] | Array) -> Self:
        return cls(values, _offsets(lengths))

    @classmethod
    def repeated(cls, row: Sequence[int], count: int) -> Self:
        return cls(np.tile(np.asarray(row, np.int32), count), np.arange(count + 1) * len(row))

    @classmethod
    def open(cls, path: Path) -> Self:
        data = np.asarray(np.memmap(path, np.uint8, "r"))
        count = int(data[-16:-8].view(np.int64)[0])
        dtype = np.dtype(data[-8:].tobytes().decode().strip())
        offsets = data[-16 - 8 * (count + 1) : -16].view(np.int64)
        return cls(data[: offsets[-1] * dtype.itemsize].view(dtype), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: Row) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:stop] for start, stop in pairwise(self.offsets))

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def positions(self) -> Array:
        """Each value's place in its row."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def fingerprints(self, rows: Array | None = None) -> Array:
        """A hash of each of the given rows, or of all. Equal rows have equal hashes."""
        parts = chunks(np.arange(len(self)) if rows is None else rows)
        return np.fromiter(map(xxhash.xxh3_64_intdigest, chain.from_iterable(map(self.buffers, parts))), np.uint64)

    def buffers(self, rows: Array) -> Iterator[memoryview]:
        """The rows' memory. Slicing it is several times as fast as slicing an array."""
        return map(
            self.values.data.__getitem__, map(slice, self.offsets[rows].tolist(), self.offsets[rows + 1].tolist())
        )

    def take(self, rows: Array) -> Self:
        """A copy of the given rows."""
        starts = self.offsets[rows]
        lengths = np.where(rows < 0, 0, self.offsets[rows + 1] - starts)
        offsets = _offsets(lengths)
        return type(self)(self.values[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])], offsets)

    def only(self, kept: Array) -> Self:
        """A copy in which all other rows are empty."""
        return self.take(np.where(kept, np.arange(len(self)), -1))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> Self:
        """Row by row, the parts one after another."""
        offsets = _offsets(np.sum([part.lengths for part in parts], axis=0))
        values = np.empty(offsets[-1], np.result_type(*(part.values for part in parts)))
        starts = offsets[:-1]
        for part in parts:
            values[np.repeat(starts, part.lengths) + part.positions] = part.values
            starts = starts + part.lengths
        return cls(values, offsets)


def _offsets(lengths: Sequence[int] | Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Texts:
    """A column of strings. An empty string stands for a missing translation."""

    def __init__(self, column: Path | Ragged) -> None:
        self.utf8 = Ragged.open(column) if isinstance(column, Path) else column

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        return cls(Ragged.cut(np.frombuffer(b"".join(encoded), np.uint8).copy(), [*map(len, encoded)]))

    def __len__(self) -> int:
        return len(self.utf8)

    def __getitem__(self, row: Row) -> str:
        return str(self.utf8[row].data, "utf-8")

    def __iter__(self) -> Iterator[str]:
        return (str(row.data, "utf-8") for row in self.utf8)

    def take(self, rows: Sequence[int] | Array) -> list[str]:
        return [str(row, "utf-8") for row in self.utf8.buffers(np.asarray(rows, np.int64))]

    @property
    def present(self) -> Array:
        return self.utf8.lengths > 0


class ColumnWriter:
    """Streams records into a column: strings, unless a type is given. Their offsets wait on disk."""

    def __init__(self, path: Path, dtype: DTypeLike = np.uint8) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb")
        self._dtype = np.dtype(dtype)
        self._offsets, self._end = tempfile.TemporaryFile(dir=path.parent), 0  # noqa: SIM115
        self._offsets.write(_int64(0))

    def add(self, record: str | Sequence[int] | Array) -> None:
        data = record.encode() if isinstance(record, str) else np.asarray(record, self._dtype).tobytes()
        self._file.write(data)
        self._end += len(data) // self._dtype.itemsize
        self._offsets.write(_int64(self._end))

    def extend(self, records: Ragged) -> None:
        self._file.write(records.values.astype(self._dtype).tobytes())
        self._offsets.write((self._end + records.offsets[1:]).tobytes())
        self._end += int(records.offsets[-1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._file as file, self._offsets as offsets:
            if failure is None:
                file.write(bytes(-file.tell() % 8))
                offsets.write(_int64(offsets.tell() // 8 - 1))
                offsets.seek(0)
                shutil.copyfileobj(offsets, file)
                file.write(self._dtype.str.ljust(8).encode())


def write_column(path: Path, records: Iterable[str | Sequence[int] | Array], dtype: DTypeLike = np.uint8) -> None:
    with ColumnWriter(path, dtype) as writer:
        for record in records:
            writer.add(record)


def write_table(folder: Path, languages: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with ExitStack() as stack:
        writers = [stack.enter_context(ColumnWriter(folder / language)) for language in languages]
        for row in rows:
            for writer, cell in zip(writers, row, strict=True):
                writer.add(cell)


def open_column(folder: Path, key: str, count: int) -> Texts:
    """A column of a table with `count` rows. It is empty where the table lacks it."""
    return Texts(
        folder / key if (folder / key).exists() else Ragged(np.empty(0, np.uint8), np.zeros(count + 1, np.int64))
    )


def open_table(folder: Path) -> dict[str, Texts]:
    """Each language's column. Files with a dot in their name describe the table."""
    return {path.name: Texts(path) for path in sorted(folder.iterdir()) if "." not in path.name}


def chunks(rows: Array, size: int = CHUNK) -> Iterator[Array]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
