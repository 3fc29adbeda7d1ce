"""Which system is best, and which tie with it (Xu et al., Table 3).

sacreBLEU's paired bootstrap, extended to averages: every translation of a test set is scored on the same
resamples, and the resampled scores are averaged as the real ones are.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cribmt.config.schema import Scoring
from cribmt.config.systems import Mode
from cribmt.corpus.records import write_records
from cribmt.corpus.store import Array
from cribmt.evaluation.rows import SIGNIFICANT, Standing
from cribmt.evaluation.scores import Scorer
from cribmt.evaluation.trials import Trial

# For each system and mode: (seeds, 1 + resamples), the real BLEU first.
Column = dict[tuple[str, Mode], Array]


def p_value(a: Array, b: Array) -> float:
    differences = np.abs(a - b)
    centred = differences[1:] - differences[1:].mean()
    return (np.count_nonzero(centred >= differences[0]) + 1) / len(differences) if differences[0] else 1.0


def _column(trial: Trial, settings: Scoring) -> Column:
    rows = trial.rows()
    scores = Scorer(trial.references(rows), trial.direction.target, settings).resampled_bleu(trial.translations(rows))
    groups: dict[tuple[str, Mode], dict[int, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for output, resampled in zip(trial.outputs, scores, strict=True):
        groups[output.system, output.mode][output.seed].append(resampled)
    return {key: np.array([np.mean(found, axis=0) for found in seeds.values()]) for key, seeds in groups.items()}


def _standings(column: Column, test_set: str, source: str | None, target: str | None) -> Iterator[Standing]:
    means = {key: seeds.mean(0) for key, seeds in column.items()}
    baseline, best = next(iter(means)), max(means, key=lambda key: means[key][0])
    for key, scores in means.items():
        low, high = np.percentile(scores[1:], [2.5, 97.5])
        p_best = None if key == best else p_value(scores, means[best])
        yield Standing(
            system=key[0],
            mode=key[1],
            test_set=test_set,
            source=source,
            target=target,
            bleu=scores[0],
            ci_low=low,
            ci_high=high,
            seeds=len(column[key]),
            seed_sd=column[key][:, 0].std(ddof=1) if len(column[key]) > 1 else None,
            gain=scores[0] - means[baseline][0],
            p_baseline=None if key == baseline else p_value(scores, means[baseline]),
            p_best=p_best,
            rank="best" if p_best is None else "tied" if p_best >= SIGNIFICANT else "worse",
        )


def rank_systems(*, trials: list[Trial], settings: Scoring, table: Path) -> None:
    """Rank the systems in each direction of each test set, and on its average."""
    standings: list[Standing] = []
    for test_set in dict.fromkeys(trial.test_set for trial in trials):
        columns = {trial.direction: _column(trial, settings) for trial in trials if trial.test_set == test_set}
        for direction, column in columns.items():
            standings += _standings(column, test_set, *direction)
        common = [key for key in next(iter(columns.values())) if all(key in column for column in columns.values())]
        if len(columns) > 1 and common:
            average = {key: np.mean([column[key] for column in columns.values()], axis=0) for key in common}
            standings += _standings(average, test_set, None, None)
    write_records(table, Standing, standings)
