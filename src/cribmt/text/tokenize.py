"""The stage that finds a table's words."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.corpus.shards import WHOLE, Shard
from cribmt.corpus.store import Array, ColumnWriter, Ragged, Texts, chunks, open_table
from cribmt.text.words import Words

_BATCH = 2000


class _Batch(NamedTuple):
    words: Words
    verdicts: Ragged


def _tokenize_rows(column: Path, identify: bool, rows: Array) -> _Batch:
    segments, language = Texts(column).take(rows), column.name
    verdicts = Ragged.repeated([], len(rows))
    if identify:
        from cribmt.text.language_id import judge  # it takes a second to load

        verdicts = Ragged(judge(segments, language), np.arange(len(rows) + 1))
    return _Batch(Words.of(segments, language), verdicts)


def tokenize_table(*, text: Path, identify: bool, threads: int, words: Path, shard: Shard = WHOLE) -> None:
    """Split each segment into words and, if asked, check its language."""
    for language, column in open_table(text).items():
        work = partial(_tokenize_rows, text / language, identify)
        batches = list(chunks(shard.rows(len(column)), _BATCH))
        if threads > 1 and len(batches) > 2:
            work(batches[0][:1])  # forked workers inherit the loaded tokeniser and identifier
            with ProcessPoolExecutor(threads) as pool:
                _write(words, language, pool.map(work, batches))
        else:
            _write(words, language, map(work, batches))


def _write(folder: Path, language: str, batches: Iterator[_Batch]) -> None:
    with (
        ColumnWriter(folder / language) as text,
        ColumnWriter(folder / f"{language}.hashes", np.int64) as hashes,
        ColumnWriter(folder / f"{language}.verdicts", np.int8) as verdicts,
    ):
        for batch in batches:
            text.extend(batch.words.text.utf8)
            hashes.extend(batch.words.hashes)
            verdicts.extend(batch.verdicts)
