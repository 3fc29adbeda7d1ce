"""BLEU when some source words are masked (Xu et al., Table 5)."""

from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from cribmt.config.base import Direction
from cribmt.config.schema import Scoring, SourceMasking
from cribmt.corpus.records import read_records, write_records
from cribmt.corpus.store import Ragged, Texts, write_column
from cribmt.decoding.translate import referenced_rows
from cribmt.evaluation.probes import Probe
from cribmt.evaluation.rows import Result, Robustness
from cribmt.evaluation.trials import Trial
from cribmt.text.masks import masked_subwords
from cribmt.text.subwords import Subwords
from cribmt.text.words import Words


class _Masked(Result):
    """Names one column of translations."""

    masked: float
    auxiliary_from: Literal["clean", "masked"] | None


def masked_sources(text: Path, words: Path, language: str, rate: float, subwords: Subwords) -> Ragged:
    """Every system gets the same words masked, and a higher rate masks those of a lower one too."""
    texts, random = list(Texts(text / language)), np.random.default_rng(0)
    rows = zip(texts, map(str.split, Words.open(words, language).text), subwords.encode(texts, language), strict=True)
    return Ragged.of(
        [masked_subwords(line, found, random.random(len(found)) < rate, ids, subwords) for line, found, ids in rows]
    )


def translate_masked(
    *, probes: list[Probe], text: Path, words: Path, settings: SourceMasking, threads: int, translations: Path
) -> None:
    """Translate one test set again at each rate of masking."""
    from cribmt.decoding.engine import Engine  # the scoring below needs no torch
    from cribmt.model.inputs import Segments

    load, made = cache(partial(Engine, threads=threads)), list[_Masked]()
    for probe in probes:
        engine, direction = load(probe.model, probe.subwords, probe.decoding), probe.feed.direction
        rows = referenced_rows(probe.feed)
        texts = Texts(text / direction.source).take(rows)
        for rate in settings.rates:
            source = masked_sources(text, words, direction.source, rate, engine.subwords)
            for origin in settings.auxiliary_from if probe.auxiliary else [None]:
                segments = Segments.open(probe.feed, probe.auxiliary)._replace(source=source)
                if origin == "masked" and probe.pivot and probe.auxiliary:
                    pivot = load(probe.pivot.weights, probe.pivot.subwords, probe.pivot.decoding)
                    noisy = Segments(masked_sources(text, words, direction.source, rate, pivot.subwords))
                    sentences = pivot.translate(noisy.take(rows), Direction(direction.source, probe.auxiliary), texts)
                    segments = segments._replace(auxiliary=engine.subwords.encode(sentences, probe.auxiliary))
                write_column(translations / str(len(made)), engine.translate(segments.take(rows), direction, texts))
                made.append(_Masked(**probe.key, masked=rate, auxiliary_from=origin))
    write_records(translations / "index.tsv", _Masked, made)


def score_masked(*, trial: Trial, translations: Path, settings: Scoring, table: Path) -> None:
    """Score the translations of masked sources against those of the clean ones."""
    from cribmt.evaluation.scores import Scorer  # the translation above needs no sacreBLEU

    rows, made = trial.rows(), read_records([translations / "index.tsv"], _Masked)
    scorer = Scorer(trial.references(rows), trial.direction.target, settings)
    clean = dict(zip((Result(**key) for key in trial.keys), scorer.bleu(trial.translations(rows)), strict=True))
    scores = scorer.bleu([Texts(translations / str(i)).take(rows) for i in range(len(made))])
    records = [
        Robustness(
            **dict(found),
            bleu=bleu,
            change=bleu - clean[Result(**found.model_dump(include={*Result.model_fields}))],
        )
        for found, bleu in zip(made, scores, strict=True)
    ]
    write_records(table, Robustness, records)
