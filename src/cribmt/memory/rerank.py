"""Chooses each segment's example among its candidates."""

import errno
import tempfile
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from cribmt.corpus.lines import write_lines
from cribmt.corpus.shards import WHOLE, Shard
from cribmt.corpus.store import Array, Ragged
from cribmt.text.words import Words

# A segment's example as a row of the training set, or -1, and its fuzzy match score.
MATCH = np.dtype([("row", np.int64), ("score", np.float64)])
Embedder = Callable[[str], Array]


def fuzzy_match_score(x: Sequence[int], x_m: Sequence[int]) -> float:
    """1 − word edit distance / max(|x|, |xᵐ|)"""
    longer = max(len(x), len(x_m))
    return (longer - Levenshtein.distance(x, x_m)) / longer if longer else 0.0


def train_vectors(*, words: Path, language: str, vectors: Path) -> None:
    """Train fastText's skip-gram vectors on one language of the training set."""
    import fasttext

    sentences = Words.open(words, language)
    with tempfile.NamedTemporaryFile(dir=vectors.parent) as file:
        write_lines(Path(file.name), (text.lower() for text in sentences.text if text))
        size = len(sentences.hashes.values)
        model = fasttext.train_unsupervised(
            file.name,
            minCount=1 if size < 10**6 else 5,
            bucket=min(2_000_000, max(1000, size // 4)),  # the default takes 800 MB whatever the text
            label="LABEL",  # no lowercased word is taken for a label
            thread=1,  # more would make the result differ from run to run
            verbose=0,
        )
    model.save_model(str(vectors))
    ending = model.get_output_matrix()[-1].tobytes()
    if np.memmap(vectors, np.uint8, "r")[-len(ending) :].tobytes() != ending:  # fastText ignores a failed write
        raise OSError(errno.ENOSPC, "cut short", str(vectors))


def sentence_vectors(path: Path) -> Embedder:
    import fasttext

    model = fasttext.load_model(str(path))

    @lru_cache(maxsize=200_000)
    def unit_vector(text: str) -> Array:
        vector = model.get_sentence_vector(text.lower())
        return vector / (np.linalg.norm(vector) or 1)

    return unit_vector


def ranked(queries: Words, row: int, memory: Words, found: Array, embed: Embedder | None) -> list[tuple[int, float]]:
    """A query's candidates, best first, as places in `found` with their FMS. By cosine, only the best counts."""
    places: Sequence[int] = range(len(found))
    if embed and places:
        places = [(np.stack([embed(text) for text in memory.text.take(found)]) @ embed(queries.text[row])).argmax()]
    x = queries.hashes[row].tolist()
    scores = ((place, fuzzy_match_score(x, memory.hashes[found[place]].tolist())) for place in places)
    return sorted(scores, key=lambda pair: -pair[1])


def rerank_candidates(
    *,
    candidates: Path,
    words: Path,
    memory_words: Path,
    language: str,
    vectors: Path | None = None,
    matches: Path,
    shard: Shard = WHOLE,
) -> None:
    """Keep the candidate with the highest fastText cosine or, without vectors, the highest FMS."""
    queries, memory = Words.open(words, language), Words.open(memory_words, language)
    embed = sentence_vectors(vectors) if vectors else None
    rows, found = shard.rows(len(queries.text)), Ragged.open(candidates)
    best = np.full(len(rows), np.array((-1, 0.0), MATCH))
    for number, row in enumerate(rows):
        for place, score in ranked(queries, row, memory, found[row], embed)[:1]:
            best[number] = found[row][place], score
    with matches.open("wb") as file:  # given a shard's name, NumPy would add a suffix
        np.save(file, best)
