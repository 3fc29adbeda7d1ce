"""Whether a segment is in the language that it should be in."""

from enum import IntEnum
from functools import cache
from typing import Any

from cribmt.config.base import base_language

_LABELS = {"nb": "no", "fil": "tl"}
_CONFIDENT_BYTES = 30


class Verdict(IntEnum):
    FITS = 0
    DOUBTFUL = 1  # the top guess is another language, as it is for a fifth of clean short segments
    FOREIGN = 2


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # stages that only read verdicts lack it

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def judge(text: str, language: str) -> Verdict:
    """A language that the identifier does not know always fits."""
    label = _LABELS.get(base_language(language), base_language(language))
    if not text or label not in _identifier().nb_classes:
        return Verdict.FITS
    guess, confidence = _identifier().classify(text)
    if guess == label:
        return Verdict.FITS
    sure = confidence > 0.5 and len(text.encode()) >= _CONFIDENT_BYTES
    return Verdict.FOREIGN if sure and dict(_identifier().rank(text))[label] < 0.01 else Verdict.DOUBTFUL
