"""Chooses one direction's training pairs, and counts what each filter removes."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cribmt.config.base import Direction, Settings
from cribmt.config.data import Filters
from cribmt.corpus.records import write_records
from cribmt.corpus.split import Parts
from cribmt.corpus.store import Array, Ragged, Texts
from cribmt.errors import CribmtError
from cribmt.text.verdicts import Verdict
from cribmt.text.words import Words

logger = logging.getLogger(__name__)


class Selection(Settings):
    """How one corpus is cleaned."""

    filters: Filters
    sample: int | None = None


class Cleaning(Settings):
    """Of a corpus's segments, how many each step removed, in the order of the steps."""

    corpus: str
    source: str
    target: str
    read: int
    held_out: int
    empty: int = 0
    duplicate: int = 0
    equal: int = 0
    length: int = 0
    ratio: int = 0
    language: int = 0
    sampled_out: int = 0
    kept: int


def _faults(
    filters: Filters, source: Words, target: Words, verdicts: list[Array], rows: Array
) -> Iterator[tuple[str, Array]]:
    lengths = np.stack([source.hashes.lengths[rows], target.hashes.lengths[rows]])
    shorter, longer = lengths.min(axis=0), lengths.max(axis=0)
    yield "length", (shorter < filters.min_words) | (longer > filters.max_words)
    yield "ratio", (longer > filters.max_ratio * shorter) & (longer > filters.ratio_above)
    if filters.language != "off":
        limit = Verdict.FOREIGN if filters.language == "confident" else Verdict.DOUBTFUL
        yield "language", np.maximum(*(side[rows] for side in verdicts)) >= limit


def clean_pairs(
    *, text: Path, words: Path, direction: Direction, corpora: dict[str, Selection], pairs: Path, counts: Path
) -> None:
    """Write the rows of the training set that one direction trains on."""
    source, target = (Texts(text / language) for language in direction)
    source_words, target_words = (Words.open(words, language) for language in direction)
    verdicts = [Ragged.open(words / f"{language}.verdicts").values for language in direction]
    source_hashes, target_hashes = source.utf8.fingerprints(), target.utf8.fingerprints()
    pair_hashes = source_hashes * np.uint64(0x9E3779B97F4A7C15) ^ target_hashes
    kept, reports = np.empty(0, np.int64), []
    for part in Parts.of(text).corpora:
        if part.name not in corpora:
            continue
        selection, rows = corpora[part.name], np.arange(part.start, part.stop)
        faults = {"empty": ~(source.present[rows] & target.present[rows])}
        if selection.filters.deduplicate:
            faults["duplicate"] = _repeats(pair_hashes[rows]) | np.isin(pair_hashes[rows], pair_hashes[kept])
        if selection.filters.drop_equal:
            faults["equal"] = source_hashes[rows] == target_hashes[rows]
        faults.update(_faults(selection.filters, source_words, target_words, verdicts, rows))

        alive, removed = np.ones(len(rows), bool), {}
        for name, faulty in faults.items():
            removed[name] = int((alive & faulty).sum())
            alive &= ~faulty
        rows = rows[alive]
        if selection.filters.language == "confident" and removed["language"] > len(rows):
            raise CribmtError(
                f"corpus {part.name}: most {direction} pairs are in another language. Are its columns or files "
                "swapped? If they are right, give the corpus `filters: {language: 'off'}`."
            )
        sample = np.sort(rows[np.argsort(pair_hashes[rows], kind="stable")[: selection.sample]])
        kept = np.concatenate([kept, sample])
        reports.append(
            Cleaning(
                corpus=part.name,
                source=direction.source,
                target=direction.target,
                read=part.stop - part.start + part.held_out,
                held_out=part.held_out,
                **removed,
                sampled_out=len(rows) - len(sample),
                kept=len(sample),
            )
        )
        logger.info(reports[-1])
    if not len(kept):
        raise CribmtError(f"no {direction} pair is left to train on: {'; '.join(map(str, reports))}")
    np.save(pairs, kept)
    write_records(counts, Cleaning, reports)


def _repeats(hashes: Array) -> Array:
    repeated = np.ones(len(hashes), bool)
    repeated[np.unique(hashes, return_index=True)[1]] = False
    return repeated
