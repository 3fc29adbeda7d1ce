"""The stages that translate a share of the sources, and join the shares."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xxhash

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding
from cribmt.corpus.shards import Shard
from cribmt.corpus.store import Array, ColumnWriter, Texts, chunks
from cribmt.text.subwords import Subwords

if TYPE_CHECKING:  # the merge needs no torch
    from cribmt.decoding.backend import Backend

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


def _chosen(text: str, languages: list[str], count: int) -> list[str]:
    return sorted(languages, key=lambda language: xxhash.xxh3_64_intdigest(f"{language} {text}".encode()))[:count]


def _backends(
    model: Path, subwords: Path, decoding: Decoding, threads: int, bulk: bool, learnt: list[Feed]
) -> Callable[[Direction], "Backend"]:
    import torch

    if not bulk or torch.cuda.is_available():
        from cribmt.decoding.engine import Engine

        engine = Engine(model, subwords, decoding, threads)
        return lambda _: engine
    from cribmt.interop.ctranslate import Bulk
    from cribmt.synthesis.shortlist import shortlist

    vocabulary, feeds = Subwords(subwords), {feed.direction: feed for feed in learnt}

    def backend(direction: Direction) -> Bulk:
        listed = shortlist(feeds[direction], vocabulary.size) if feeds else None
        return Bulk(model, vocabulary, direction, decoding, threads, listed)

    return backend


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
    bulk: bool,
    learnt: list[Feed],
    shard: int,
    shards: int,
    threads: int,
    translations: Path,
) -> None:
    """Translate one share of a set's distinct sources: those in the training pairs, if any are given.

    With `bulk` and no GPU, CTranslate2 translates, with a shortlist from the pairs that the model has `learnt`.
    """
    backends, sources = _backends(model, subwords, decoding, threads, bulk, learnt), Texts(text / source)
    rows = _distinct(sources, _wanted(sources, pairs))[0]
    rows = rows[Shard(shard, shards).rows(len(rows))]
    for language in languages:
        engine = backends(Direction(source, language))
        with ColumnWriter(translations / language) as writer:
            for part in chunks(rows):
                texts = sources.take(part)
                if per_segment:
                    texts = [s if language in _chosen(s, languages, per_segment) else "" for s in texts]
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
