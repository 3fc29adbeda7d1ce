"""The stages that translate a test set."""

from pathlib import Path

import numpy as np

from cribmt.config.base import Direction, Settings
from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding
from cribmt.config.outputs import Output
from cribmt.config.systems import HUMAN
from cribmt.corpus.lines import write_lines
from cribmt.corpus.store import Array, Ragged, Texts, chunks


class Translation(Settings):
    output: Output
    feed: Feed


def referenced_rows(feed: Feed) -> Array:
    """Every row, with -1 for those without a reference: in a multilingual set they are other directions'."""
    lengths = Ragged.open(feed.ids / feed.direction.target).lengths
    return np.where(lengths > 0, np.arange(len(lengths)), -1)


def translate_set(
    *, model: Path, subwords: Path, text: Path, jobs: list[Translation], decoding: Decoding, threads: int
) -> None:
    """Translate a set in each of a system's modes: with its cribs or, in pivot mode, from a crib alone."""
    from cribmt.decoding.engine import Engine  # planning and `copy_examples` need no torch
    from cribmt.model.inputs import Segments

    engine = Engine(model, subwords, decoding, threads)
    for job in jobs:
        auxiliary, direction = job.output.auxiliary, job.feed.direction
        sources = Texts(text / direction.source)
        segments = Segments.open(job.feed, auxiliary, job.output.mode in HUMAN)
        if job.output.mode == "pivot" and auxiliary and segments.auxiliary is not None:
            segments, direction = Segments(segments.auxiliary), Direction(auxiliary, direction.target)
        batches = chunks(referenced_rows(job.feed))
        parts = (engine.translate(segments.take(rows), direction, sources.take(rows)) for rows in batches)
        write_lines(job.output.path, (line for part in parts for line in part))


def copy_examples(*, matches: Path, memory_text: Path, target: str, translation: Path) -> None:
    """Give each segment its example's translation, or an empty line if it has no example."""
    write_lines(translation, Texts(memory_text / target).take(np.load(matches)["row"]))
