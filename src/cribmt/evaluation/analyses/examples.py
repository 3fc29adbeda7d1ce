"""Cao et al.'s analyses, all by fuzzy match score: BLEU (Tables 1–3), noise (Table 4) and reuse (Figure 5)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from stopwordsiso import stopwords

from cribmt.config.base import base_language
from cribmt.config.schema import Scoring
from cribmt.corpus.records import write_records
from cribmt.corpus.store import Array, Ragged
from cribmt.evaluation.rows import FmsBleu, Noise, Reuse
from cribmt.evaluation.scores import Scorer, f_measure
from cribmt.evaluation.trials import Trial
from cribmt.text.words import Words, lowercased_words

_EDGES = (0.0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def fms_bins(scores: Array, rows: Array) -> Iterator[tuple[str, Array]]:
    """The rows in each bin that has any, from the best matches down. A bin includes its lower edge."""
    bins = np.digitize(scores[rows], _EDGES[1:-1])
    for i in np.unique(bins)[::-1]:
        yield f"{_EDGES[i]}–{_EDGES[i + 1]}", rows[bins == i]


class _Content:
    """The words that count: no stop words and no punctuation."""

    def __init__(self, language: str) -> None:
        self._language, self._stop = language, stopwords(base_language(language))

    def counts(self, word: str) -> bool:
        return word not in self._stop and any(map(str.isalnum, word))

    def of(self, text: str) -> set[str]:
        return set(filter(self.counts, lowercased_words(text, self._language)))


def bleu_by_fms(*, trial: Trial, matches: Path, settings: Scoring, table: Path) -> None:
    """Score the segments of each bin."""
    records = []
    for name, rows in fms_bins(np.load(matches)["score"], trial.rows()):
        scores = Scorer(trial.references(rows), trial.direction.target, settings).bleu(trial.translations(rows))
        records += [
            FmsBleu(**key, fms=name, segments=len(rows), bleu=bleu)
            for key, bleu in zip(trial.keys, scores, strict=True)
        ]
    write_records(table, FmsBleu, records)


def count_noise(*, trial: Trial, matches: Path, examples: Path, training_words: Path, table: Path) -> None:
    """Count the examples' words that the reference has (matched) and lacks (noisy), before and after masking."""
    found, masks, records = np.load(matches), Ragged.open(examples / "noise"), []
    content, memory = _Content(trial.direction.target), Words.open(training_words, trial.direction.target).text
    for name, rows in fms_bins(found["score"], trial.rows()):
        counts = dict.fromkeys(("matched", "noisy", "matched_after", "noisy_after"), 0)
        for row, reference in zip(rows, map(content.of, trial.references(rows)), strict=True):
            # An example that is too long to read has no mask.
            for word, masked in zip(memory[found["row"][row]].lower().split(), masks[row], strict=False):
                if content.counts(word):
                    kind = "matched" if word in reference else "noisy"
                    counts[kind] += 1
                    counts[f"{kind}_after"] += not masked
        records.append(Noise(**trial.key, fms=name, **counts))
    write_records(table, Noise, records)


def reuse_f1(*, trial: Trial, matches: Path, training_words: Path, table: Path) -> None:
    """Compare R, the words in both example and reference, with S, those in both example and translation."""
    found, records = np.load(matches), []
    content, memory = _Content(trial.direction.target), Words.open(training_words, trial.direction.target).text
    for name, rows in fms_bins(found["score"], trial.rows()):
        examples = [set(text.lower().split()) for text in memory.take(found["row"][rows])]
        r = [example & content.of(text) for example, text in zip(examples, trial.references(rows), strict=True)]
        if not any(r):
            continue
        for key, lines in zip(trial.keys, trial.translations(rows), strict=True):
            s = [example & content.of(text) for example, text in zip(examples, lines, strict=True)]
            both = sum(len(a & b) for a, b in zip(r, s, strict=True))
            records.append(Reuse(**key, fms=name, **f_measure(both, sum(map(len, s)), sum(map(len, r)))))
    write_records(table, Reuse, records)
