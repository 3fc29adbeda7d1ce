import pytest

from cribmt.corpus.split import hold_out, merge_corpora, split_keys
from cribmt.corpus.store import open_table, write_table
from cribmt.errors import CribmtError

from toy import toy_rows

CODES = ["en", "de", "fr"]


def table(folder, rows):
    write_table(folder, CODES, ([row.get(code, "") for code in CODES] for row in rows))
    return folder


def split(folder, rows, size=20):
    body = table(folder / "body", rows)
    for part in ("dev", "test"):
        hold_out(corpus=body, part=part, size=size, sources=["en"], targets=["de"], text=folder / part)
    merge_corpora(
        corpora={"a": body},
        held_out=[folder / "dev", folder / "test"],
        languages=CODES,
        text=folder / "train",
    )
    return {part: set(open_table(folder / part)["en"]) for part in ("train", "dev", "test")}


def test_the_key_ignores_case_digits_and_punctuation_but_not_vowel_signs():
    a, b, c, d = split_keys(["Open 3 files.", "OPEN 12 FILES", "कल", "काल"])
    assert a == b
    assert len({b, c, d}) == 3


@pytest.mark.parametrize("size", [20, 10_000])
def test_growth_never_moves_training_text_into_a_test_set(tmp_path, size):
    rows = toy_rows(2000)
    before, after = split(tmp_path / "small", rows[:300], size), split(tmp_path / "large", rows, size)
    assert not (before["train"] | before["dev"]) & after["test"]
    assert not before["train"] & after["dev"]
    assert len(after["test"]) == 20 if size == 20 else 150 < len(after["test"]) < 250


def test_the_order_of_the_rows_does_not_matter(tmp_path):
    rows = toy_rows(500)
    assert split(tmp_path / "a", rows) == split(tmp_path / "b", rows[::-1])


def test_a_held_out_segment_leaves_other_corpora_with_any_of_its_translations(tmp_path):
    split(tmp_path, toy_rows(500))
    en, de, fr = (open_table(tmp_path / "test")[code][0] for code in CODES)
    other = [
        {"en": f"{en.upper()} 7!", "de": "anders"},
        {"de": "neu", "fr": fr},
        {"en": "new", "de": de},
        {"en": "kept", "de": "1"},
    ]
    corpora = {"other": table(tmp_path / "other", other)}
    merge_corpora(corpora=corpora, held_out=[tmp_path / "test"], languages=CODES, text=tmp_path / "merged")
    assert list(open_table(tmp_path / "merged")["en"]) == ["kept"]


def test_too_small_a_corpus_is_refused(tmp_path):
    with pytest.raises(CribmtError, match="too few"):
        split(tmp_path, toy_rows(1))
