import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cribmt.config.data import SubwordSettings
from cribmt.text.learn_subwords import learn_from
from cribmt.text.masks import masked_subwords
from cribmt.text.placeholders import protect, restore
from cribmt.text.subwords import MASK, Subwords
from cribmt.text.words import tokenizer

from toy import toy_rows


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\ufdd0")).map(str.strip))
@example("<2de> <mask> <unk> </s> ▁ @@ ||| <0x41>")
@example("你好，世界？　ｆｕｌｌ  two\tspaces")
def test_any_text_comes_back_unchanged_and_is_never_a_symbol(subwords, text):
    ids = subwords.encode([text], "de")[0]
    assert restore(text, subwords.decode(ids)) == text
    assert subwords.writable("de")[ids].all() == all(c >= " " or c in "\t\n" for c in protect(text))
    assert (ids > subwords.tag("fr")).all()


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_each_language_can_have_its_own_subwords_from_too_little_text(tmp_path, algorithm):
    rows = toy_rows(50)
    settings = SubwordSettings(size=30_000, shared=False, algorithm=algorithm)
    learn_from({code: [row[code] for row in rows] for code in ("en", "de")}, settings, tmp_path)
    subwords = Subwords(tmp_path)
    english, german = (subwords.encode(["bala"], code)[0] for code in ("en", "de"))
    assert subwords.size < 2000
    assert subwords.decode(english) == subwords.decode(german) == "bala"
    assert subwords.writable("de")[german].all()
    assert not subwords.writable("de")[english].any()


@given(
    chosen=st.lists(st.tuples(st.sampled_from(["bala", "Zürich", "中文", "x1", "runolari"]), st.booleans()), min_size=1)
)
def test_a_mask_covers_its_words_and_no_others(subwords, chosen):
    words, flags = [word for word, _ in chosen], np.array([flag for _, flag in chosen])
    ids = subwords.encode([" ".join(words)], "de")[0]
    masked = masked_subwords(" ".join(words), words, flags, ids, subwords)
    assert len(masked) == len(ids)
    assert subwords.decode(masked) == " ".join(word for word, flag in chosen if not flag)
    assert (masked == MASK).any() == flags.any()


@pytest.mark.parametrize(
    ("language", "text", "hidden", "left"),
    [("de", "(Datei) öffnen.", "Datei", "() öffnen."), ("zh", "打开文件。", "文件", "打开。")],
)
def test_a_mask_finds_words_without_spaces(subwords, language, text, hidden, left):
    words = tokenizer(language)(text)
    flags = np.array([word == hidden for word in words])
    assert subwords.decode(masked_subwords(text, words, flags, subwords.encode([text], "de")[0], subwords)) == left
