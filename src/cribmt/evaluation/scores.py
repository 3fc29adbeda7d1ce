"""BLEU and chrF with confidence intervals and paired bootstrap tests, all by sacreBLEU."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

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

    def resampled_bleu(self, systems: Sequence[Sequence[str]]) -> Array:
        """(systems, 1 + resamples): the real BLEU, then that of each resample that sacreBLEU's test would draw."""
        metric, size = self._metric("bleu"), len(self._references)
        draws = np.random.default_rng(_SEED).choice(size, (self._settings.resamples, size))
        weights = np.array([np.ones(size), *(np.bincount(draw, minlength=size) for draw in draws)])
        scores = []
        for system in systems:
            totals = weights @ np.array(metric._extract_corpus_statistics(self._prepared(system), None), float)
            scores.append([metric._compute_score_from_stats(row).score for row in totals.tolist()])
        return np.array(scores)

    def compare(self, systems: Sequence[Sequence[str]], metrics: Sequence[str] = METRICS) -> list[list[Score]]:
        """Each system's score in each metric. The first system is the baseline."""
        named = [(str(i), self._prepared(system)) for i, system in enumerate(systems)]
        chosen = {name: self._metric(name) for name in metrics}
        signatures, results = PairedTest(named, chosen, None, "bs", self._settings.resamples)()
        scores: list[list[Score]] = [[] for _ in systems]
        for name, (key, signature) in zip(metrics, signatures.items(), strict=True):
            column: list[Any] = results[key]
            text = f"{signature}|words:cribmt" if self._settings.tokenized else str(signature)
            for i, result in enumerate(column):
                # sacreBLEU counts the resamples that exceed the real difference. Where that is zero, as between
                # two copies of one file, none does, and it reports its smallest p-value.
                p_value = 1.0 if i and result.score == column[0].score else result.p_value
                low, high = float(result.mean - result.ci), float(result.mean + result.ci)
                scores[i].append(Score(name, result.score, max(0.0, low), min(100.0, high), p_value, text))
        return scores
