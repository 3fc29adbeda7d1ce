"""Corpus files into the store, and back."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import xxhash

from cribmt.config.data import Files
from cribmt.corpus.files import file_segments, is_aligned, named_files
from cribmt.corpus.lines import write_lines
from cribmt.corpus.segments import CONTEXT, Segment, detail_keys
from cribmt.corpus.store import Array, Texts, open_table, write_column, write_table
from cribmt.errors import CribmtError


def read_segments(patterns: Sequence[Files], languages: Sequence[str]) -> Iterator[Segment]:
    """The segments of some files, in order, with bilingual ones joined on their source."""
    segments = (segment for pattern in patterns for segment in file_segments(pattern, languages))
    files = [
        path for pattern in patterns for path in named_files(pattern, languages)[: 1 if is_aligned(pattern) else None]
    ]
    joinable = len(files) > 1 and (len(languages) > 2 or not all(map(is_aligned, patterns)))
    keys, translated = [*languages, *detail_keys(languages)], False
    for segment in _joined(segments) if joinable else segments:
        wanted = {key: segment[key] for key in keys if segment.get(key)}
        translated = translated or len(wanted.keys() & languages) > 1
        yield wanted
    if not translated:
        raise CribmtError(
            f"{', '.join(map(str, patterns))}: no segment is in two of the languages {', '.join(languages)}. "
            "Check the files' language codes. Fuzzy and unconfirmed translations do not count."
        )


def _joined(segments: Iterator[Segment]) -> Iterator[Segment]:
    """Joins pairs that share a source and a context. A source's nth translations go together, so none repeats.

    The source is the language that most pairs have. The segments wait on disk, so memory holds only their keys.
    """
    with tempfile.TemporaryDirectory() as folder:
        counts, spool = Counter[str](), Path(folder, "segments")

        def spelled() -> Iterator[str]:
            for segment in segments:
                counts.update(_pair(segment))
                yield json.dumps(segment, ensure_ascii=False)

        write_column(spool, spelled())
        stored, source = Texts(spool), max(counts, key=counts.__getitem__, default="")
        keys = np.fromiter((_keys(json.loads(text), source) for text in stored), np.dtype((np.uint64, 2)))
        leaders = _leaders(keys[:, 0], keys[:, 1])
        order = np.argsort(leaders, kind="stable")
        joined: Segment | None = None
        for row in order:
            segment = {key: text for key, text in json.loads(stored[row]).items() if text}
            if joined is not None and leaders[row] == row:
                yield joined
            joined = segment if joined is None or leaders[row] == row else segment | joined
        yield from [] if joined is None else [joined]


def _pair(segment: Segment) -> list[str]:
    languages = [key for key, text in segment.items() if text and "." not in key]
    return languages if len(languages) == 2 else []


def _keys(segment: Segment, source: str) -> tuple[int, int]:
    """Hashes of a pair's source with its context, and of that with the other language; 0 for what cannot join."""
    if source not in (pair := _pair(segment)):
        return 0, 0
    shared = f"{segment[source]}\0{segment.get(CONTEXT, '')}"
    return xxhash.xxh3_64_intdigest(shared.encode()), xxhash.xxh3_64_intdigest(f"{shared}\0{sorted(pair)}".encode())


def _leaders(sources: Array, pairs: Array) -> Array:
    """For each segment, the first of those that it joins."""
    order, places = np.argsort(pairs, kind="stable"), np.arange(len(pairs))
    ranks = np.empty(len(pairs), np.uint64)
    ranks[order] = places - np.searchsorted(pairs[order], pairs[order])
    _, firsts, groups = np.unique(sources + ranks, return_index=True, return_inverse=True)
    return np.where(sources == 0, places, firsts[groups])


def write_segments(folder: Path, languages: Sequence[str], segments: Iterable[Segment]) -> None:
    keys = [*languages, *detail_keys(languages)]
    write_table(folder, keys, ([segment.get(key, "") for key in keys] for segment in segments))


def read_corpus(*, patterns: tuple[Files, ...], languages: list[str], text: Path) -> None:
    """Read a corpus's files into a table."""
    write_segments(text, languages, read_segments(patterns, languages))


def export_text(*, text: Path, folder: Path) -> None:
    """Write a table as line-aligned plain text."""
    for language, column in open_table(text).items():
        if column.present.any():
            write_lines(folder / f"{language}.txt", column)
