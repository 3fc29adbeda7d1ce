"""Language identification by py3langid's model, a batch at a time.

The model is naive Bayes over byte n-grams, which an automaton finds. py3langid walks it in Python.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from cribmt.config.base import base_language
from cribmt.corpus.store import Array, Texts
from cribmt.text.verdicts import Verdict

_LABELS = {"nb": "no", "fil": "tl"}
_CONFIDENT_BYTES = 30


class _Model(NamedTuple):
    moves: Array  # (rows, 256) the next state, by the row of a state and a byte
    rows: Array
    features: Array  # the n-gram that a state ends, or -1
    weights: Array  # (features, classes)
    priors: Array


@cache
def _model() -> tuple[_Model, list[str]]:
    found = LanguageIdentifier.from_model_file(MODEL_FILE)
    moves, rows, features = (np.asarray(part) for part in (found.tk_nextmove, found.tk_row, found.tk_output))
    return _Model(
        moves.reshape(-1, 256), rows, features, found.nb_ptc.astype(np.float32), found.nb_pc
    ), found.nb_classes


@njit(cache=True, nogil=True)
def _scores(model: _Model, text: Array, offsets: Array) -> Array:
    scores = np.zeros((len(offsets) - 1, len(model.priors)), np.float32)
    counts, found = np.zeros(len(model.weights), np.int32), np.empty(len(model.weights), np.int32)
    for row in range(len(scores)):
        state, distinct = np.uint32(0), 0
        for place in range(offsets[row], offsets[row + 1]):
            state = model.moves[model.rows[state], text[place]]
            feature = model.features[state]
            if feature >= 0:
                found[distinct] = feature
                distinct += counts[feature] == 0
                counts[feature] += 1
        for i in range(distinct):
            feature = found[i]
            weight, counts[feature] = np.float32(np.log(2) if counts[feature] == 1 else np.log1p(counts[feature])), 0
            for label in range(len(model.priors)):
                scores[row, label] += weight * model.weights[feature, label] + (i == 0) * model.priors[label]
    return scores


def judge(segments: Sequence[str], language: str) -> Array:
    """Each segment's verdict. An empty one fits, and so does any in a language that the model does not know."""
    label, (model, classes) = _LABELS.get(base_language(language), base_language(language)), _model()
    if label not in classes:
        return np.full(len(segments), Verdict.FITS)
    text = Texts.of(unicodedata.normalize("NFC", s.lower() if s.isupper() else s) for s in segments).utf8
    scores = _scores(model, text.values, text.offsets) / np.sqrt(np.maximum(1, text.lengths, dtype=np.float32))[:, None]
    p = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60))
    for column, name in enumerate(classes):  # a language that has two scripts has two classes
        if (first := classes.index(name)) < column:
            p[:, first], p[:, column] = p[:, first] + p[:, column], 0
    own, whole = classes.index(label), p.sum(axis=1)
    foreign = (p.max(axis=1) > 0.5 * whole) & (p[:, own] < 0.01 * whole) & (text.lengths >= _CONFIDENT_BYTES)
    fits = (p.argmax(axis=1) == own) | (text.lengths == 0)
    return np.select([fits, foreign], [Verdict.FITS, Verdict.FOREIGN], Verdict.DOUBTFUL)
