"""Words: Jieba for Chinese, MeCab for Japanese and Moses for the rest."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from cribmt.config.base import base_language
from cribmt.corpus.store import Array, Ragged, Texts

Tokenizer = Callable[[str], list[str]]


class Words(NamedTuple):
    """Some segments' words: as text with spaces between them, and as hashes."""

    text: Texts
    hashes: Ragged

    @classmethod
    def open(cls, folder: Path, language: str) -> "Words":
        return cls(Texts(folder / language), Ragged.open(folder / f"{language}.hashes"))

    @classmethod
    def of(cls, segments: Sequence[str], language: str) -> "Words":
        words = [tokenizer(language)(segment) if segment else [] for segment in segments]
        lines = [*map(" ".join, words)]
        return cls(Texts.of(lines), Ragged.cut(word_hashes(lines), [*map(len, words)]))


@cache
def tokenizer(language: str) -> Tokenizer:
    """A function from a segment to its words, which hold no white space and are not escaped."""
    match base_language(language):
        case "zh":
            import jieba

            jieba.setLogLevel(logging.WARNING)
            return lambda text: " ".join(jieba.cut(text)).split()
        case "ja":
            import ipadic
            import MeCab

            tagger = MeCab.Tagger(f"{ipadic.MECAB_ARGS} -Owakati")
            return lambda text: tagger.parse(text).split()
        case code:
            from cribmt.text.moses import Moses

            return Moses(code).words


@lru_cache(maxsize=20_000)
def lowercased_words(text: str, language: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in tokenizer(language)(text))


def word_hashes(words: Iterable[str]) -> Array:
    """Words, or runs of them with spaces between, as numbers that are equal where the words are in any case."""
    lowercased = " ".join(words).lower().encode().split()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, lowercased), np.uint64, len(lowercased)).view(np.int64)


def word_spans(text: str, words: Sequence[str]) -> Array:
    """Where each word starts and stops in the UTF-8 text: (words, 2). A word that Moses rewrote is empty."""
    data, spans, stop = text.encode(), [], 0
    for word in map(str.encode, words):
        start = data.find(word, stop)
        start, stop = (stop, stop) if start < 0 else (start, start + len(word))
        spans.append((start, stop))
    return np.array(spans, np.int64).reshape(-1, 2)
