import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from cribmt.config.base import Direction
from cribmt.config.models import Retrieval
from cribmt.corpus.split import merge_corpora
from cribmt.corpus.store import Ragged, write_table
from cribmt.memory import exact
from cribmt.memory.rerank import rerank_candidates, train_vectors
from cribmt.memory.retrieve import index_memory, retrieve_candidates
from cribmt.text.tokenize import tokenize_table

from toy import toy_rows


def exhaustive(memory, query, banned, count, threshold):
    scores = [(round(Levenshtein.normalized_similarity(query, entry), 12), i) for i, entry in enumerate(memory)]
    best = [i for score, i in sorted(scores, reverse=True) if score > 0 and score >= threshold and i != banned]
    return [*best, *[-1] * count][:count]


@given(
    seed=st.integers(0, 10**6),
    words=st.sampled_from([2, 8, 300]),
    longest=st.sampled_from([4, 12, 200]),
    count=st.sampled_from([1, 3]),
    threshold=st.sampled_from([0, 0.3, 0.5, 0.75, 1]),
)
def test_the_embedded_engine_equals_exhaustive_search(tmp_path, seed, words, longest, count, threshold):
    chance = np.random.default_rng(seed)

    def edited(row):
        return [int(chance.integers(words + 1)) if chance.random() < 0.2 else w for w in row if chance.random() < 0.9]

    stems = [chance.integers(words, size=chance.integers(1, longest)).tolist() for _ in range(6)]
    memory = [edited(stems[i % 6]) or [0] for i in range(40)]
    queries, banned = [*map(edited, stems), memory[0], [], [-5]], chance.integers(-1, 40, 9)
    exact.build_index(Ragged.of(memory, np.int64), tmp_path)
    found = exact.Searcher(tmp_path, threshold, 2).search(Ragged.of(queries, np.int64), banned, count)
    assert found.tolist() == [exhaustive(memory, q, b, count, threshold) for q, b in zip(queries, banned, strict=True)]


def matches(folder, memory, queries=None, fasttext=False):
    for name, pairs in (("train", memory), ("test", queries or [])):
        write_table(folder / name / "body", ["en", "de"], pairs)
        merge_corpora(
            corpora={"a": folder / name / "body"},
            held_out=[],
            languages=["en", "de"],
            text=folder / name / "text",
        )
        tokenize_table(text=folder / name / "text", identify=False, threads=1, words=folder / name / "words")
    direction, known, words = (
        Direction("en", "de"),
        folder / "train/words",
        folder / ("test" if queries else "train") / "words",
    )
    index_memory(
        text=folder / "train/text",
        words=known,
        direction=direction,
        corpora=["a"],
        engine="embedded",
        index=folder / "index",
    )
    settings = Retrieval(rerank="fasttext" if fasttext else "fms")
    candidates, vectors = folder / "candidates", folder / "vectors.bin" if fasttext else None
    retrieve_candidates(
        index=folder / "index",
        words=words,
        direction=direction,
        settings=settings,
        training=not queries,
        threads=1,
        candidates=candidates,
    )
    if fasttext:
        train_vectors(words=known, language="en", vectors=vectors)
    rerank_candidates(
        candidates=candidates,
        words=words,
        memory_words=known,
        language="en",
        vectors=vectors,
        matches=folder / "matches.npy",
    )
    return np.load(folder / "matches.npy").tolist()


MEMORY = [
    ("Open the file.", "eins"),
    ("open  the FILE .", "zwei"),
    ("Open the door.", "drei"),
    ("Nothing alike", "vier"),
]


def test_a_training_segment_gets_neither_itself_nor_its_duplicate(tmp_path):
    assert matches(tmp_path, MEMORY) == [(2, 0.75), (2, 0.75), (1, 0.75), (-1, 0)]


def test_a_test_segment_gets_the_last_of_equal_sources(tmp_path):
    assert matches(tmp_path, MEMORY, [("Open the file.", "x"), ("", "x"), ("word " * 3000, "x")]) == [
        (1, 1),
        (-1, 0),
        (-1, 0),
    ]


def test_an_empty_memory_gives_no_example(tmp_path):
    assert matches(tmp_path, [("untranslated", "")], [("untranslated", "x")]) == [(-1, 0)]


def test_fasttext_picks_the_highest_cosine_not_the_highest_fms(tmp_path):
    filler = [(row["en"], row["de"]) for row in toy_rows(200)]
    memory = [("red green blue black white", "x"), ("red green blue white pink", "x"), *filler]
    query = [("red green blue white black", "x")]
    assert matches(tmp_path, memory, query) == [(1, 0.8)]
    assert matches(tmp_path, memory, query, fasttext=True) == [(0, pytest.approx(0.6))]  # the same bag of words
