"""The stages that translate a test set."""

from pathlib import Path

import numpy as np

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding
from cribmt.corpus.lines import write_lines
from cribmt.corpus.store import Texts, chunks


def translate_set(
    *,
    model: Path,
    subwords: Path,
    feed: Feed,
    auxiliary: str | None = None,
    through_pivot: bool = False,
    decoding: Decoding,
    threads: int,
    translation: Path,
) -> None:
    """Translate a set with its cribs or, through the pivot, from its auxiliary sentences alone."""
    from cribmt.decoding.engine import Engine  # `copy_examples` needs no torch
    from cribmt.model.inputs import Segments

    engine, segments, direction = (
        Engine(model, subwords, decoding, threads),
        Segments.open(feed, auxiliary),
        feed.direction,
    )
    if through_pivot and auxiliary and segments.auxiliary is not None:
        segments, direction = Segments(segments.auxiliary), Direction(auxiliary, direction.target)
    parts = (
        engine.translate(segments.take(rows), direction) for rows in chunks(np.arange(len(segments.source)))
    )
    write_lines(translation, (line for part in parts for line in part))


def copy_examples(*, matches: Path, memory_text: Path, target: str, translation: Path) -> None:
    """Give each segment its example's translation, or an empty line if it has no example."""
    write_lines(translation, Texts(memory_text / target).take(np.load(matches)["row"]))
