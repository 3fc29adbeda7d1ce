"""What `crib` reads: the source, its example and its phrases, in one row of marked subwords."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.shards import WHOLE, Shard
from cribmt.corpus.store import Array, ColumnWriter, Ragged, chunks
from cribmt.memory import agreement
from cribmt.memory.edits import link_subwords, linked, mark_edits
from cribmt.memory.entries import duplicates, memory_rows
from cribmt.memory.phrases import PhraseIndex, covering_runs, longest_runs, translate_runs
from cribmt.text.sides import Side
from cribmt.text.subwords import EOS, MAX_SUBWORDS, Subwords
from cribmt.text.words import Words


def build_phrases(
    text: Path,
    words: Path,
    ids: Path,
    subwords: Path,
    direction: Direction,
    rows: Array,
    known: Path | None,
    folder: Path,
) -> None:
    """Align a memory's entries and index their phrases. An entry that no model could read stays empty."""
    sides = [Side.open(text, words, ids, language) for language in direction]
    fitting = np.max([side.ids.lengths[rows] for side in sides], axis=0) <= MAX_SUBWORDS
    source, target = (side.take(np.where(fitting, rows, -1)) for side in sides)
    first, last, counts = agreement.align(source.hashes, target.hashes, agreement.Counts.load(known) if known else None)
    PhraseIndex.build(source.hashes, target.spread(linked(first, last), target.owners(Subwords(subwords)))).save(folder)
    counts.save(folder)


class Lookup(NamedTuple):
    """What some sources find in one layer of a memory. Each array has a value for each source, and -1 for none."""

    phrases: PhraseIndex
    examples: Array
    banned: Array  # the entry that a source must not use
    runs: Array  # for each word, the length of the longest run from there on
    trusted: Array

    @classmethod
    def of(cls, index: PhraseIndex, x: Ragged, examples: Array, banned: Array) -> "Lookup":
        return cls(index, examples, banned, longest_runs(index, x.values, x.offsets, banned), np.ones(len(x), bool))

    def coverage(self, x: Ragged) -> Array:
        """For each source, from 0 to 1, how many of its words and pairs of words the layer has."""
        lengths = np.repeat(x.lengths, x.lengths)
        shares = np.minimum(self.runs, 2) / np.minimum(lengths - x.positions, 2) / lengths
        return np.bincount(np.repeat(np.arange(len(x)), x.lengths), shares, len(x))


def marked_rows(source: Side, subwords: Subwords, layers: Sequence[Lookup]) -> Ragged:
    """A source has its example in one layer at most. One that trusts no layer gets an empty row."""
    x = source.hashes
    x_m, y_m = map(Ragged.join, zip(*(layer.phrases.take(layer.examples) for layer in layers), strict=True))
    marks, example = mark_edits(x.values, x.offsets, x_m.values, x_m.offsets, y_m.values, y_m.offsets)
    end, owners = Ragged.repeated([EOS], len(x)), source.owners(subwords)
    rows = Ragged.join([source.spread(marks, owners), end, Ragged(example, y_m.offsets), end, _phrases(x, layers)])
    link_subwords(rows.values, rows.offsets, owners.values, owners.offsets)
    return rows.only(np.any([layer.trusted for layer in layers], axis=0) & (source.ids.lengths > 0))


def _phrases(x: Ragged, layers: Sequence[Lookup]) -> Ragged:
    """Of the trusted layers that have a run, the last gives its phrase. The others only add words that those lack."""
    trusted = np.max([layer.runs * np.repeat(layer.trusted, x.lengths) for layer in layers], axis=0)
    runs = covering_runs(np.where(trusted, trusted, np.max([layer.runs for layer in layers], axis=0)), x.offsets)
    found = Ragged.repeated([], len(runs))
    for layer in layers:
        later = Ragged(*translate_runs(layer.phrases, runs, x.values, x.offsets, layer.banned))
        taken = (later.lengths > 0) & (layer.trusted[runs[:, 0]] | (found.lengths == 0))
        found = Ragged.join([found.only(~taken), later.only(taken)])
    rows = Ragged(found.values, found.offsets[np.searchsorted(runs[:, 0], np.arange(len(x) + 1))])
    return rows.only(rows.lengths <= 2 * MAX_SUBWORDS)


def index_phrases(
    *, text: Path, words: Path, ids: Path, subwords: Path, direction: Direction, corpora: list[str], phrases: Path
) -> None:
    """Align one direction's memory, and index its phrases."""
    rows = memory_rows(text, words, direction, corpora)
    build_phrases(text, words, ids, subwords, direction, rows, None, phrases)
    np.save(phrases / "rows.npy", rows)
    np.save(phrases / "keys.npy", Words.open(words, direction.source).hashes.fingerprints(rows))


def mark_cribs(
    *,
    direction: Direction,
    matches: Path,
    phrases: Path,
    subwords: Path,
    text: Path,
    words: Path,
    ids: Path,
    training: bool,
    examples: Path,
    shard: Shard = WHOLE,
) -> None:
    """Write each segment with its example and its phrases. A training segment takes nothing from itself."""
    source, vocabulary = Side.open(text, words, ids, direction.source), Subwords(subwords)
    memory, own = PhraseIndex.load(phrases), shard.rows(len(source.ids))
    entries = duplicates(np.load(matches, "r")["row"][own], np.load(phrases / "rows.npy"))
    banned, wanted = np.full(len(own), -1), source.ids.lengths[own] <= MAX_SUBWORDS
    if training:
        banned = duplicates(source.hashes.fingerprints(own), np.load(phrases / "keys.npy"))
        wanted &= Ragged.open(ids / direction.target).lengths[own] > 0
    with ColumnWriter(examples / "marked", np.int64) as writer:
        for rows in chunks(np.arange(len(own))):
            part = source.take(np.where(wanted[rows], own[rows], -1))
            lookup = Lookup.of(memory, part.hashes, entries[rows], banned[rows])
            writer.extend(marked_rows(part, vocabulary, [lookup]))
