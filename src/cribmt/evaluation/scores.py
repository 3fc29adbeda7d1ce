"""BLEU and chrF by sacreBLEU, with its confidence intervals and paired bootstrap test."""

import logging
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from cribmt.config.base import base_language
from cribmt.config.schema import Scoring
from cribmt.corpus.store import Array
from cribmt.text.words import tokenizer

logging.getLogger("sacrebleu").setLevel(logging.ERROR)

METRICS = ("bleu", "chrf")
_SEED = 12345  # sacreBLEU's
_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab"} | dict.fromkeys(("ko", "th", "lo", "km", "my"), "char")


class Score(NamedTuple):
    metric: str
    score: float
    ci_low: float
    ci_high: float
    p_value: float | None  # against the baseline
    signature: str


def share(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def f_measure(right: int, written: int, wanted: int) -> dict[str, Any]:
    return {
        "precision": share(right, written),
        "recall": share(right, wanted),
        "f1": share(2 * right, written + wanted),
    }


class Resampled(NamedTuple):
    """A score, and the scores of the test set's resamples."""

    score: float
    resamples: Array

    @classmethod
    def mean(cls, parts: Sequence["Resampled"]) -> "Resampled":
        return cls(fmean(part.score for part in parts), np.mean([part.resamples for part in parts], axis=0))

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the resamples."""
        ordered, tail = np.sort(self.resamples), len(self.resamples) // 40
        return float(ordered[tail]), float(ordered[-1 - tail])

    def p_value(self, other: "Resampled") -> float:
        """sacreBLEU's, but for equal scores: no resample of two copies exceeds their difference, so it gives them
        its smallest p-value."""
        if self.score == other.score:
            return 1.0
        differences = np.abs(self.resamples - other.resamples)
        exceeding = np.count_nonzero(differences - differences.mean() > abs(self.score - other.score))
        return (int(exceeding) + 1) / (len(differences) + 1)


class Scorer:
    """Scores translations against one set of references."""

    def __init__(self, references: Sequence[str], language: str, settings: Scoring) -> None:
        self._language, self._settings = language, settings
        self._references = self._prepared(references)

    def _prepared(self, segments: Sequence[str]) -> Sequence[str]:
        if self._settings.tokenized:
            return [" ".join(tokenizer(self._language)(segment)) for segment in segments]
        return list(segments)

    def _metric(self, name: str) -> Metric:
        if name == "chrf":
            return CHRF(lowercase=self._settings.lowercase, references=[self._references])
        tokenize = "none" if self._settings.tokenized else _TOKENIZERS.get(base_language(self._language), "13a")
        return BLEU(lowercase=self._settings.lowercase, force=True, tokenize=tokenize, references=[self._references])

    def bleu(self, systems: Sequence[Sequence[str]]) -> list[float]:
        metric = self._metric("bleu")
        return [metric.corpus_score(self._prepared(system), None).score for system in systems]

    def resampled_bleu(self, systems: Sequence[Sequence[str]]) -> list[Resampled]:
        return self._resampled(self._metric("bleu"), systems)

    def _resampled(self, metric: Metric, systems: Sequence[Sequence[str]]) -> list[Resampled]:
        """The resamples and arithmetic of sacreBLEU's paired test, with each resample summed as one product."""
        statistics = [metric._extract_corpus_statistics(self._prepared(system), None) for system in systems]
        table, random, size = np.hstack(statistics, dtype=float), np.random.default_rng(_SEED), len(self._references)
        totals = [
            np.bincount(random.choice(size, size), minlength=size) @ table for _ in range(self._settings.resamples)
        ]
        return [
            Resampled(
                metric._aggregate_and_compute(segments).score,
                np.array([metric._compute_score_from_stats(row).score for row in sums]),
            )
            for segments, sums in zip(statistics, np.hsplit(np.array(totals, np.float32), len(systems)), strict=True)
        ]

    def compare(self, systems: Sequence[Sequence[str]]) -> list[list[Score]]:
        """Each system's score in each metric. The first system is the baseline."""
        scores: list[list[Score]] = [[] for _ in systems]
        for name in METRICS:
            metric = self._metric(name)
            results, signature = self._resampled(metric, systems), metric.get_signature()
            signature.update("bs", self._settings.resamples)
            signature.update("seed", _SEED)
            text = f"{signature}|words:cribmt" if self._settings.tokenized else str(signature)
            for i, result in enumerate(results):
                p_value = result.p_value(results[0]) if i else None
                scores[i].append(Score(name, result.score, *result.interval, p_value, text))
        return scores
