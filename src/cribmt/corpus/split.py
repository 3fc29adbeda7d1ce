"""Splits dev and test segments off a corpus, and keeps them out of all training text."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import regex
import xxhash

from cribmt.config.base import Settings
from cribmt.corpus.segments import detail_keys
from cribmt.corpus.store import Array, ColumnWriter, Texts, chunks, open_column, open_table, write_table
from cribmt.errors import CribmtError

logger = logging.getLogger(__name__)

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")
_TENTH = 2**63 // 10
# Each part draws on a fixed tenth of the hashes, so no growth moves a segment from training into either,
# or from one to the other.
_RANGES = {"test": (0, _TENTH), "dev": (_TENTH, 2 * _TENTH)}
NO_KEY = -1


def split_keys(texts: Iterable[str]) -> Array:
    """A hash of each segment that ignores case, digits, spaces and punctuation; NO_KEY if that is all of it."""
    letters = (_NOT_LETTERS.sub("", text).casefold().encode() for text in texts)
    return np.fromiter((xxhash.xxh3_64_intdigest(key) >> 1 if key else NO_KEY for key in letters), np.int64)


def hold_out(
    *,
    corpus: Path,
    part: Literal["dev", "test"],
    size: int,
    sources: list[str],
    targets: list[str],
    text: Path,
) -> None:
    """Split off the segments whose sources have the lowest hashes."""
    table = open_table(corpus)
    keys = _source_keys(table, sources, targets)
    low, high = _RANGES[part]
    candidates = np.flatnonzero((keys >= low) & (keys < high))
    _, firsts = np.unique(keys[candidates], return_index=True)
    rows = np.sort(candidates[firsts[:size]])
    if not len(rows):
        raise CribmtError(
            f"corpus {corpus.parent.name} has {np.count_nonzero(keys != NO_KEY)} translated segments, too few "
            f"to split off a {part} set. Add text, or give it `train`, `dev` and `test` files."
        )
    if len(rows) < size:
        logger.warning(f"{corpus.parent.name}: {part} has {len(rows)} segments, not {size}: about a tenth at most")
    write_table(text, list(table), ([column[row] for column in table.values()] for row in rows))


def _source_keys(table: Mapping[str, Texts], sources: list[str], targets: list[str]) -> Array:
    """The key of each row's first source that is translated into a target."""
    keys = np.full(len(next(iter(table.values()))), NO_KEY)
    for source in filter(table.__contains__, sources):
        translated = np.zeros(len(keys), bool)
        for target in (table.keys() & targets) - {source}:
            translated |= table[target].present
        rows = np.flatnonzero(translated & (keys == NO_KEY))
        keys[rows] = split_keys(table[source][row] for row in rows)
    return keys


class Part(Settings):
    """Where a corpus lies in a merged table."""

    name: str
    start: int
    stop: int
    held_out: int


class Parts(Settings):
    corpora: tuple[Part, ...]

    @classmethod
    def of(cls, text: Path) -> "Parts":
        return cls.model_validate_json((text / "parts.json").read_bytes())

    def rows(self, name: str) -> Array:
        return next(np.arange(part.start, part.stop) for part in self.corpora if part.name == name)


def merge_corpora(
    *,
    corpora: dict[str, Path],
    held_out: list[Path],
    languages: list[str],
    limit: int | None = None,
    text: Path,
) -> None:
    """Join corpora into one table, without any row that shares a side with a held-out segment.

    With a limit, that many rows are taken at even steps.
    """
    banned = {
        language: split_keys(cell for table in map(open_table, held_out) for cell in table.get(language, ()))
        for language in languages
    }
    tables = {name: open_table(path) for name, path in corpora.items()}
    kept, parts, start = {}, [], 0
    for name, table in tables.items():
        leaks = np.zeros(len(next(iter(table.values()))), bool)
        for language, column in table.items():
            if len(banned[language]):
                keys = split_keys(column)
                leaks |= np.isin(keys, banned[language]) & (keys != NO_KEY)
        kept[name] = np.flatnonzero(~leaks)
        if limit and limit < len(kept[name]):
            kept[name] = kept[name][np.arange(limit) * len(kept[name]) // limit]
        parts.append(Part(name=name, start=start, stop=start + len(kept[name]), held_out=int(leaks.sum())))
        start += len(kept[name])
    for key in [*languages, *detail_keys(languages)]:
        with ColumnWriter(text / key) as writer:
            for name, table in tables.items():
                column = open_column(corpora[name], key, len(next(iter(table.values()))))
                for rows in chunks(kept[name]):
                    writer.extend(column.utf8.take(rows))
    (text / "parts.json").write_text(Parts(corpora=tuple(parts)).model_dump_json())
