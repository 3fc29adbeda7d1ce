"""Which system is best, and which tie with it (Xu et al., Table 3).

sacreBLEU's paired bootstrap, extended to averages: every translation of a test set is scored on the same
resamples, and the resampled scores are averaged as the real ones are.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import stdev

from cribmt.config.schema import Scoring
from cribmt.config.systems import Mode
from cribmt.corpus.records import write_records
from cribmt.evaluation.rows import SIGNIFICANT, Standing
from cribmt.evaluation.scores import Resampled, Scorer
from cribmt.evaluation.trials import Trial

Column = dict[tuple[str, Mode], list[Resampled]]  # for each system and mode, a score for each seed


def _column(trial: Trial, settings: Scoring) -> Column:
    rows = trial.rows()
    scores = Scorer(trial.references(rows), trial.direction.target, settings).resampled_bleu(trial.translations(rows))
    groups: dict[tuple[str, Mode], dict[int, list[Resampled]]] = defaultdict(lambda: defaultdict(list))
    for output, resampled in zip(trial.outputs, scores, strict=True):
        groups[output.system, output.mode][output.seed].append(resampled)
    return {key: [Resampled.mean(found) for found in seeds.values()] for key, seeds in groups.items()}


def _standings(column: Column, test_set: str, source: str | None, target: str | None) -> Iterator[Standing]:
    means = {key: Resampled.mean(seeds) for key, seeds in column.items()}
    baseline, best = next(iter(means)), max(means, key=lambda key: means[key].score)
    for key, scores in means.items():
        low, high = scores.interval
        p_best = None if key == best else scores.p_value(means[best])
        yield Standing(
            system=key[0],
            mode=key[1],
            test_set=test_set,
            source=source,
            target=target,
            bleu=scores.score,
            ci_low=low,
            ci_high=high,
            seeds=len(column[key]),
            seed_sd=stdev(seed.score for seed in column[key]) if len(column[key]) > 1 else None,
            gain=scores.score - means[baseline].score,
            p_baseline=None if key == baseline else scores.p_value(means[baseline]),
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
            by_seed = {key: zip(*(column[key] for column in columns.values()), strict=True) for key in common}
            average = {key: [Resampled.mean(found) for found in seeds] for key, seeds in by_seed.items()}
            standings += _standings(average, test_set, None, None)
    write_records(table, Standing, standings)
