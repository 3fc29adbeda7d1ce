"""The aligner, the phrases and the marks that `crib` reads."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cribmt.config.base import Direction
from cribmt.config.models import Retrieval
from cribmt.corpus.store import Ragged, Texts
from cribmt.memory import agreement
from cribmt.memory.layer import Reader
from cribmt.memory.live import Memory
from cribmt.memory.mark import Lookup, marked_rows
from cribmt.memory.phrases import PhraseIndex, longest_runs
from cribmt.text.marks import MARKED, Kind
from cribmt.text.sides import Side
from cribmt.text.subwords import EOS
from cribmt.text.words import Words

from toy import lexicon, toy_rows

sentences = st.lists(st.lists(st.integers(-2, 1), max_size=12), min_size=1, max_size=6)


@given(sentences, sentences, st.integers(-1, 2))
def test_the_longest_runs_equal_brute_force(memory, queries, banned):
    sources, asked = Ragged.of(memory, np.int64), Ragged.of(queries, np.int64)
    runs = {
        tuple(words[start : start + size])
        for entry, words in enumerate(memory)
        for start, size in product(range(12), range(9))
        if entry != banned
    }
    expected = [
        max((size for size in range(len(words) - start + 1) if tuple(words[start : start + size]) in runs), default=0)
        for words in queries
        for start in range(len(words))
    ]
    found = longest_runs(PhraseIndex.build(sources, sources), asked.values, asked.offsets, np.full(len(asked), banned))
    assert found.tolist() == expected


def test_the_posteriors_equal_a_sum_over_all_alignments():
    (m, n), far = (4, 6), 0.2
    c = np.random.default_rng(0).uniform(0.1, 3, (m + 2, n + 2))
    t, expected, total = (c[:m] + 0.001) / (c[m] + 2), np.zeros((m, n)), 0.0
    jumps = dict(zip(range(-3, 5), agreement._JUMPS, strict=True))
    for links in product([None, *range(n)], repeat=m):
        p, place = 1.0, -1
        for j, i in enumerate(links):
            if i is None:
                p *= 0.15 * t[j, n + 1]
            else:
                p, place = p * 0.85 * t[j, i] * ((1 - far) * jumps.get(i - place, 0) + far / n), i
        total += p
        for j, i in enumerate(links):
            expected[j, i or 0] += p * (i is not None)
    assert agreement.posteriors(c, far) == pytest.approx(expected / total)


def test_the_aligner_finds_reordered_words_and_carries_them_to_a_new_memory():
    chance = np.random.default_rng(0)
    x = [chance.choice(30, 5, replace=False) * 2 for _ in range(400)]
    orders = [chance.permutation(5) for _ in x]
    source = Ragged.of(x, np.int64)
    target = Ragged.of([words[order] + 1000 for words, order in zip(x, orders, strict=True)], np.int64)
    first, last, counts = agreement.align(source, target)
    assert np.mean((first == last) & (first == np.concatenate(orders) + 1)) > 0.98
    one = np.array([1])
    assert agreement.align(source.take(one), target.take(one), counts)[0].tolist() == (orders[1] + 1).tolist()
    assert agreement.align(source.take(one), target.take(one))[0].tolist() != (orders[1] + 1).tolist()


def test_each_subword_belongs_to_its_word(subwords):
    texts = ["Save  %(name)s, größe.", "", "中文"]
    side = Side(Texts.of(texts), Words.of(texts, "en"), subwords.encode(texts, "en"))
    owners = side.owners(subwords)[0]
    words = side.words.text[0].split()
    spelled = {words[word]: subwords.decode(side.ids[0][owners == word]) for word in owners}
    assert [spelled[word] for word in ("Save", ",", "größe", ".")] == ["Save", ",", "größe", "."]


@pytest.fixture
def memory(subwords_folder):
    memory = Memory(Reader(Direction("en", "de"), Retrieval(), subwords_folder, phrases=True), 1)
    for row in toy_rows(300):
        memory.add(row)
    return memory


def parts(memory, subwords, text, banned=None):
    """The source, the example and the phrases."""
    source = Side(Texts.of([text]), Words.of([text], "en"), subwords.encode([text], "en"))
    lookups = memory.lookups(source.words)
    if banned is not None:
        lookups = [Lookup.of(memory.layers[0].phrases, source.hashes, np.array([-1]), np.array([banned]))]
    row = marked_rows(source, subwords, lookups)[0].view(MARKED)
    return [part[part["id"] != EOS] for part in np.split(row, np.flatnonzero(row["id"] == EOS))]


def test_marks_show_what_changed_and_phrases_what_it_should_become(memory, subwords):
    (en, de), row = (lexicon("en"), lexicon("de")), next(row for row in toy_rows(300) if row["en"].count(" ") == 5)
    words = row["en"].split()
    old, new = en.index(words[2]), next(i for i, word in enumerate(en) if word not in row["en"])
    source, example, phrases = parts(memory, subwords, " ".join([*words[:2], en[new], *words[3:]]))
    assert subwords.decode(example["id"]) == row["de"]
    assert subwords.decode(source["id"][source["kind"] == Kind.NEW]) == en[new]
    replaced = example[example["kind"] == Kind.REPLACED]
    assert subwords.decode(replaced["id"]) == de[old]
    assert {*source["kind"][replaced["link"] - 1]} == {Kind.NEW}
    assert de[new] in subwords.decode(phrases["id"][source["kind"][phrases["link"] - 1] == Kind.NEW])


def test_a_training_segment_gets_no_phrase_from_itself(memory, subwords):
    memory.add({"en": "unique", "de": "einmalig"})
    own = len(memory.layers[0].rows) - 1
    assert subwords.decode(parts(memory, subwords, "unique")[2]["id"]) == "einmalig"
    assert not len(parts(memory, subwords, "unique", banned=own)[2])


def test_a_memory_on_another_subject_only_adds_the_words_that_the_own_one_lacks(memory, subwords, tmp_path):
    (word, *more), (meaning, *_) = lexicon("en"), lexicon("de")
    (tmp_path / "other.tsv").write_text(f"en\tde\n{word}\tfalsch\nunique\teinmalig\n")
    memory.add_files(str(tmp_path / "other.tsv"))
    text = f"{more[0]} so {word} or {more[1]} , unique"
    assert [len(part) for part in parts(memory, subwords, text)] == [0]  # it suits neither memory
    memory.own = 1
    phrases = subwords.decode(parts(memory, subwords, text)[2]["id"])
    assert [found in phrases for found in (meaning, "falsch", "einmalig")] == [True, False, True]
    assert "falsch" in subwords.decode(parts(memory, subwords, f"{word} unique")[2]["id"])
