"""Which segments make up each batch, and with which crib."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cribmt.config.feeds import Feed
from cribmt.config.models import Recipe
from cribmt.corpus.store import Array, Ragged
from cribmt.model.inputs import Segments
from cribmt.text.subwords import MAX_SUBWORDS

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """Pairs to learn from or validate on: one direction, from real or synthetic sources."""

    target_language: str
    rows: Array
    segments: Segments
    target: Ragged
    masked_target: Ragged | None = None
    auxiliaries: dict[str, Ragged] = field(default_factory=dict)
    pseudo: bool = False


class Batch(NamedTuple):
    task: Task
    rows: Array
    auxiliary: str | None

    @property
    def segments(self) -> Segments:
        crib = self.task.auxiliaries[self.auxiliary] if self.auxiliary else None
        return self.task.segments._replace(auxiliary=crib).take(self.rows)

    @property
    def tokens(self) -> int:
        offsets = self.task.target.offsets
        return int((offsets[self.rows + 1] - offsets[self.rows]).sum()) + len(self.rows)


def open_tasks(feeds: Sequence[Feed], recipe: Recipe, *, pseudo: bool) -> list[Task]:
    """A task for each feed and, with `pseudo`, one for each of its synthetic source languages."""
    tasks = []
    for feed in feeds:
        language, segments = feed.direction.target, Segments.open(feed)
        target = Ragged.open(feed.ids / language)
        rows = np.load(feed.pairs) if feed.pairs else np.flatnonzero(segments.source.lengths * target.lengths)
        fitting = np.maximum(segments.source.lengths, target.lengths)[rows] <= MAX_SUBWORDS
        if not fitting.all():
            logger.warning(f"{feed.ids}: left out {np.sum(~fitting):,} pairs of over {MAX_SUBWORDS} subwords")
            rows = rows[fitting]
        synthetic = {
            code: crib
            for code in {*recipe.auxiliary, *recipe.pseudo} - {*feed.direction}
            if (crib := Segments.open(feed, code).auxiliary) is not None
        }
        masked = Ragged.open(feed.examples / "masked_reference") if feed.examples and recipe.reuse_loss else None
        auxiliaries = {code: synthetic[code] for code in recipe.auxiliary if code in synthetic}
        for code in recipe.human:
            if code not in feed.direction:
                auxiliaries[f"human {code}"] = Ragged.open(feed.ids / code)
        tasks.append(Task(language, rows, segments, target, masked, auxiliaries))
        for code in recipe.pseudo if pseudo else ():
            if code in synthetic:
                tasks.append(
                    Task(
                        language,
                        rows[synthetic[code].lengths[rows] > 0],
                        Segments(synthetic[code]),
                        target,
                        pseudo=True,
                    )
                )
    return [task for task in tasks if len(task.rows)]


def temperature_counts(sizes: Sequence[int], temperature: float) -> Array:
    """How many pairs an epoch draws from each task: in all as many as there are, in shares of size^(1/T)."""
    weights = np.asarray(sizes, float) ** (1 / temperature)
    return np.maximum(1, np.round(sum(sizes) * weights / weights.sum())).astype(int)


def batch_size(tasks: Sequence[Task], recipe: Recipe) -> int:
    """In target subwords. Pseudo pairs repeat real targets, so they don't count towards the corpus's size."""
    real = (task.target.lengths[task.rows].sum() for task in tasks if not task.pseudo)
    return recipe.training.tokens_per_batch(int(sum(real)))


def epoch_batches(tasks: Sequence[Task], recipe: Recipe, epoch: int) -> list[Batch]:
    """An epoch's batches, which follow from the seed and the epoch alone.

    Each has one source, one target and at most one auxiliary language, as in Xu et al., section 2.2.
    """
    random = np.random.default_rng([recipe.seed, epoch])
    counts = temperature_counts([len(task.rows) for task in tasks], recipe.training.temperature)
    batches, size = list[Batch](), batch_size(tasks, recipe)
    for task, count in zip(tasks, counts, strict=True):
        rows = np.resize(random.permutation(task.rows), count)
        batches += _task_batches(task, rows, recipe, size, random)
    return [batches[i] for i in random.permutation(len(batches))]


def total_updates(tasks: Sequence[Task], recipe: Recipe) -> int:
    """From the first epoch's count of batches, which later ones match to within a few."""
    training = recipe.training
    total = -(-len(epoch_batches(tasks, recipe, 0)) // training.accumulate) * training.epochs
    return min(total, training.max_updates or total)


def validation_batches(tasks: Sequence[Task], recipe: Recipe) -> list[Batch]:
    random, size = np.random.default_rng(0), batch_size(tasks, recipe)
    return [batch for task in tasks for batch in _task_batches(task, task.rows, recipe, size, random)]


def _task_batches(task: Task, rows: Array, recipe: Recipe, size: int, random: np.random.Generator) -> Iterator[Batch]:
    # Each row takes, of the auxiliaries that it has, the one with the highest draw.
    choices, highest = np.zeros(len(rows), np.int16), np.zeros(len(rows))
    for number, crib in enumerate(task.auxiliaries.values(), 1):
        draws = random.random(len(rows)) * ((crib.lengths[rows] > 0) & (crib.lengths[rows] <= MAX_SUBWORDS))
        choices[draws > highest] = number
        highest = np.maximum(highest, draws)
    if task.auxiliaries:
        choices[random.random(len(rows)) < recipe.auxiliary_dropout] = 0
    lengths, source_lengths = task.target.lengths + 1, task.segments.source.lengths
    for number, language in enumerate([None, *task.auxiliaries]):
        chosen = rows[choices == number]
        if len(chosen):
            chosen = chosen[np.argsort(np.maximum(lengths[chosen], source_lengths[chosen]), kind="stable")]
            for part in _equal_parts(chosen, lengths[chosen], size):
                yield Batch(task, part, language)


def _equal_parts(rows: Array, lengths: Array, tokens: int) -> list[Array]:
    """The fewest runs of about equal weight that hold about `tokens` each, so that no batch is a remnant."""
    totals = np.cumsum(lengths)
    count = -(-totals[-1] // tokens)
    cuts = np.searchsorted(totals, np.arange(1, count) * (totals[-1] / count), side="right")
    return [part for part in np.split(rows, cuts) if len(part)]
