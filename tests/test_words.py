"""Words and language verdicts, against the libraries whose rules and model they use."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from sacremoses import MosesTokenizer

from cribmt.corpus.lines import read_lines
from cribmt.text.language_id import judge
from cribmt.text.verdicts import Verdict
from cribmt.text.words import Words, tokenizer, word_hashes

PARTS = [*".,'`-( \t\x01\xa0", " ", ". ", ", ", "a", "B", "s", "é", "7", "Mr", "No", "z.B", "DOT", "MULTI", "中", "😀"]
moses = cache(MosesTokenizer)


@pytest.mark.parametrize("language", ["en", "fr", "de"])
@settings(max_examples=500)
@given(text=st.lists(st.sampled_from(PARTS), max_size=9).map("".join))
def test_words_are_those_of_sacremoses(language, text):
    assert tokenizer(language)(text) == moses(language).tokenize(text, escape=False)


@pytest.mark.parametrize("language", ["en", "fr", "cs", "hi", "tr"])
def test_so_are_those_of_real_text(data, language):
    lines = list(read_lines(data / f"ntrex/test.{language}"))[::2]
    expected, words = [moses(language).tokenize(line, escape=False) for line in lines], Words.of(lines, language)
    assert [text.split() for text in words.text] == expected
    assert [row.tolist() for row in words.hashes] == [[word_hashes([w])[0] for w in row] for row in expected]


def test_verdicts_are_py3langids(data):
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    lines = [line for name in ("dev.en", "dev.de") for line in read_lines(data / "help-en-de" / name)]
    lines += ["?", "THIS IS ALL IN CAPITALS, AND ENGLISH TOO", "Ovo je rečenica na srpskom jeziku, latinicom."]

    def verdict(text):
        (guess, confidence), own = identifier.classify(text), dict(identifier.rank(text))["de"]
        foreign = confidence > 0.5 and own < 0.01 and len(text.encode()) >= 30
        return Verdict.FITS if guess == "de" else Verdict.FOREIGN if foreign else Verdict.DOUBTFUL

    found = judge(lines, "de").tolist()
    assert found == [*map(verdict, lines)]
    assert set(found) == set(Verdict)
