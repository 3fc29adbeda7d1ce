"""The rows of the tables under results/. docs/outputs.md explains their columns."""

from typing import Literal

from cribmt.config.base import Settings
from cribmt.config.outputs import Variant
from cribmt.config.systems import Mode

Part = Literal["source", "auxiliary", "example", "phrases"]  # of a model's input
SIGNIFICANT = 0.05
MIN_DIRECTIONS = 3  # for a correlation
FREQUENCY_EDGES = (10, 50, 100, 1000)
FREQUENCY_BINS = ("<10", "10–49", "50–99", "100–999", "1000+")


class Place(Settings):
    test_set: str
    source: str
    target: str


class Result(Place, Variant):
    """A figure for one variant on one test set, in one direction."""


class ScoreRow(Result):
    metric: str
    score: float
    ci_low: float
    ci_high: float
    baseline: str | None
    p_value: float | None
    signature: str


class Overlap(Place):
    segments: int
    seen: int  # those whose source is in the training text, ignoring case, digits and punctuation


class Standing(Settings):
    """A system's BLEU, averaged over seeds and auxiliaries and, without `source`, over directions."""

    system: str
    mode: Mode
    test_set: str
    source: str | None
    target: str | None
    bleu: float
    ci_low: float
    ci_high: float
    seeds: int
    seed_sd: float | None
    gain: float
    p_baseline: float | None
    p_best: float | None
    rank: Literal["best", "tied", "worse"]


class WordF1(Result):
    frequency: str
    words: int
    precision: float
    recall: float
    f1: float


class AuxiliaryGain(Place):
    system: str
    auxiliary: str
    single: float
    bi_source: float
    gain: float


class Correlation(Settings):
    system: str
    test_set: str
    feature: str
    directions: int
    spearman: float | None
    p_value: float | None


class Robustness(Result):
    masked: float
    auxiliary_from: Literal["clean", "masked"] | None
    bleu: float
    change: float


class Senses(Result):
    right: int
    wrong: int
    unknown: int
    coverage: float
    precision: float


class FmsBleu(Result):
    fms: str
    segments: int
    bleu: float


class Noise(Place):
    fms: str
    matched: int
    noisy: int
    matched_after: int
    noisy_after: int


class Reuse(Result):
    fms: str
    precision: float
    recall: float
    f1: float


class Attention(Result):
    segment: int
    step: int
    output: str
    sentence: Part
    position: int
    subword: str
    weight: float


class Sample(Place):
    segment: int
    kind: Literal["source", "auxiliary", "example source", "example", "reference", "translation"]
    label: str | None
    text: str | None
