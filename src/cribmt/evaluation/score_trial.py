"""The stages that fill scores.tsv."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cribmt.config.schema import Scoring
from cribmt.corpus.records import write_records
from cribmt.corpus.split import NO_KEY, split_keys
from cribmt.corpus.store import Array, Texts
from cribmt.evaluation.rows import Overlap, ScoreRow
from cribmt.evaluation.scores import Scorer
from cribmt.evaluation.trials import Trial

logger = logging.getLogger(__name__)


def _scores(trial: Trial, rows: Array, name: str, settings: Scoring) -> Iterator[ScoreRow]:
    """Each seed's systems are tested against the baseline with that seed, or against its only one."""
    scorer, outputs = Scorer(trial.references(rows), trial.direction.target, settings), trial.outputs
    translations = trial.translations(rows)
    for seed in dict.fromkeys(output.seed for output in outputs):
        members = [i for i, output in enumerate(outputs) if output.seed == seed]
        baseline = next((i for i in members if outputs[i].system == outputs[0].system), 0)
        compared = list(dict.fromkeys([baseline, *members]))
        for i, scores in zip(compared, scorer.compare([translations[i] for i in compared]), strict=True):
            variant = trial.keys[i] | {"test_set": name}
            for score in scores if i in members else ():
                yield ScoreRow(**variant, **score._asdict(), baseline=None if i == baseline else outputs[0].system)


def score_trial(*, trial: Trial, training_text: Path, settings: Scoring, scores: Path, overlap: Path) -> None:
    """Score one test set in one direction and, if it overlaps the training text, its seen and unseen parts."""
    rows, (source, target) = trial.rows(), (Texts(training_text / language) for language in trial.direction)
    keys = split_keys(trial.sources(rows))
    seen = (keys != NO_KEY) & np.isin(keys, split_keys(source[row] for row in np.flatnonzero(target.present)))
    parts = {trial.test_set: rows}
    if seen.any():
        logger.warning(
            f"{trial.test_set} {trial.direction}: {seen.sum():,} of {len(rows):,} sources are in the training text"
        )
        parts |= {f"{trial.test_set}:seen": rows[seen], f"{trial.test_set}:unseen": rows[~seen]}
    write_records(overlap, Overlap, [Overlap(**trial.key, segments=len(rows), seen=int(seen.sum()))])
    found = (row for name, part in parts.items() if len(part) for row in _scores(trial, part, name, settings))
    write_records(scores, ScoreRow, found)
