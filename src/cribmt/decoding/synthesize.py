"""Synthetic auxiliary sentences: the pivot's translations of a set's sources (Xu et al., section 2.2)."""

import logging
from pathlib import Path

import numpy as np
import xxhash

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.corpus.store import Array, ColumnWriter, Texts, chunks
from cribmt.text.subwords import Subwords

logger = logging.getLogger(__name__)


def _distinct(sources: Texts, wanted: Array) -> tuple[Array, Array]:
    """The first row of each distinct wanted source, and every row's place among them (-1 if it is not wanted)."""
    rows = np.flatnonzero(wanted)
    _, firsts, inverse = np.unique(sources.utf8.fingerprints(rows), return_index=True, return_inverse=True)
    places = np.full(len(sources), -1)
    places[rows] = inverse
    return rows[firsts], places


def _wanted(sources: Texts, pairs: list[Path]) -> Array:
    if not pairs:
        return sources.present
    wanted = np.zeros(len(sources), bool)
    for path in pairs:
        wanted[np.load(path)] = True
    return wanted


def _chosen(text: str, languages: list[str], count: int | None) -> list[str]:
    return sorted(languages, key=lambda language: xxhash.xxh3_64_intdigest(f"{language} {text}".encode()))[:count]


def synthesize_shard(
    *,
    model: Path,
    subwords: Path,
    text: Path,
    pairs: list[Path],
    source: str,
    languages: list[str],
    per_segment: int | None = None,
    decoding: Decoding,
    shard: int,
    shards: int,
    threads: int,
    translations: Path,
) -> None:
    """Translate one share of a set's distinct sources: those in the training pairs, if any are given."""
    from cribmt.decoding.engine import Engine  # the merge below needs no torch

    engine, sources = Engine(model, subwords, decoding, threads), Texts(text / source)
    rows = np.array_split(_distinct(sources, _wanted(sources, pairs))[0], shards)[shard]
    for language in languages:
        with ColumnWriter(translations / language) as writer:
            for part in chunks(rows):
                texts = [s if language in _chosen(s, languages, per_segment) else "" for s in sources.take(part)]
                for translation in engine.translate_texts(texts, Direction(source, language)):
                    writer.add(translation)
        logger.info(f"shard {shard + 1} of {shards}: {len(rows):,} segments, {source}-{language}")


def merge_shards(
    *,
    shards: list[Path],
    subwords: Path,
    text: Path,
    pairs: list[Path],
    source: str,
    languages: list[str],
    auxiliary: Path,
) -> None:
    """Give each segment its auxiliary sentences, as text and as subwords."""
    vocabulary, sources = Subwords(subwords), Texts(text / source)
    places = _distinct(sources, _wanted(sources, pairs))[1]
    for language in languages:
        parts = [Texts(shard / language) for shard in shards]
        starts = np.cumsum([0, *map(len, parts)])
        with (
            ColumnWriter(auxiliary / language) as texts,
            ColumnWriter(auxiliary / f"{language}.ids", np.int32) as ids,
        ):
            for chunk in chunks(places):
                owners = np.searchsorted(starts, chunk, side="right") - 1
                found = [
                    parts[i][place - starts[i]] if place >= 0 else "" for i, place in zip(owners, chunk, strict=True)
                ]
                for sentence in found:
                    texts.add(sentence)
                ids.extend(vocabulary.encode(found, language))
