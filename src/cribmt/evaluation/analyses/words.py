"""Word F1 by training frequency (Xu et al., Figure 3) and word senses (their Table 6)."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cribmt.corpus.lines import read_lines
from cribmt.corpus.records import write_records
from cribmt.corpus.store import Texts
from cribmt.errors import CribmtError
from cribmt.evaluation.rows import FREQUENCY_BINS, FREQUENCY_EDGES, Senses, WordF1
from cribmt.evaluation.scores import f_measure, share
from cribmt.evaluation.trials import Trial
from cribmt.text.words import Words, lowercased_words


def word_f1(*, trial: Trial, training_words: Path, pairs: Path, table: Path) -> None:
    """Match each translation's words with its reference's, and group them by their count in the training targets."""
    language, rows = trial.direction.target, trial.rows()
    training, frequency = Words.open(training_words, language).text, Counter[str]()
    for row in np.load(pairs):
        frequency.update(training[row].lower().split())

    def binned(segments: Sequence[Counter[str]]) -> Counter[str]:
        return Counter(
            FREQUENCY_BINS[bisect(FREQUENCY_EDGES, frequency[word])] for words in segments for word in words.elements()
        )

    references = [Counter(lowercased_words(text, language)) for text in trial.references(rows)]
    wanted, records = binned(references), []
    for key, lines in zip(trial.keys, trial.translations(rows), strict=True):
        outputs = [Counter(lowercased_words(text, language)) for text in lines]
        written, right = binned(outputs), binned([a & b for a, b in zip(outputs, references, strict=True)])
        for name in filter(wanted.get, FREQUENCY_BINS):
            records.append(
                WordF1(
                    **key,
                    frequency=name,
                    words=wanted[name],
                    **f_measure(right[name], written[name], wanted[name]),
                )
            )
    write_records(table, WordF1, records)


def word_senses(*, trial: Trial, key: Path, table: Path) -> None:
    """Score MuCoW's ambiguous words. A wrong sense anywhere in a translation outweighs a right one."""
    senses = [line.lower().split("\t") for line in read_lines(key)]
    if len(senses) != (count := len(Texts(trial.text / trial.direction.source))):
        raise CribmtError(f"{key} has {len(senses):,} lines, but test set {trial.test_set} has {count:,}")
    for number, cells in enumerate(senses, 1):
        if len(cells) != 5:
            raise CribmtError(f"{key}, line {number}: a MuCoW key has five tab-separated cells, not {len(cells)}")
    rows, records = trial.rows(), []
    for names, lines in zip(trial.keys, trial.translations(rows), strict=True):
        verdicts = Counter[str]()
        for row, line in zip(rows, lines, strict=True):
            words, (right, wrong) = (
                set(lowercased_words(line, trial.direction.target)),
                map(str.split, senses[row][3:]),
            )
            verdicts["wrong" if words & {*wrong} else "right" if words & {*right} else "unknown"] += 1
        covered = verdicts["right"] + verdicts["wrong"]
        counts = {name: verdicts[name] for name in ("right", "wrong", "unknown")}
        records.append(
            Senses(
                **names,
                **counts,
                coverage=share(covered, len(rows)),
                precision=share(verdicts["right"], covered),
            )
        )
    write_records(table, Senses, records)
