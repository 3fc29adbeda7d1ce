import numpy as np
import pytest

from cribmt.config.base import Direction
from cribmt.corpus.records import read_records
from cribmt.corpus.split import merge_corpora
from cribmt.corpus.store import write_table
from cribmt.errors import CribmtError
from cribmt.text.clean import Cleaning, Selection, clean_pairs
from cribmt.text.tokenize import tokenize_table

ENGLISH = "The weather was so nice that we decided to walk home through the park."
GERMAN = "Das Wetter war so schön, dass wir durch den Park nach Hause gegangen sind."


def clean(folder, pairs, target="de", sample=None, **filters):
    write_table(folder / "body", ["en", target], pairs)
    merge_corpora(corpora={"a": folder / "body"}, held_out=[], languages=["en", target], text=folder / "text")
    tokenize_table(text=folder / "text", identify=True, threads=1, words=folder / "words")
    clean_pairs(
        text=folder / "text",
        words=folder / "words",
        direction=Direction("en", target),
        corpora={"a": Selection(filters=filters, sample=sample)},
        pairs=folder / "pairs.npy",
        counts=folder / "counts.tsv",
    )
    return np.load(folder / "pairs.npy").tolist(), read_records([folder / "counts.tsv"], Cleaning)[0]


def test_each_filter_removes_its_own_and_is_counted(tmp_path):
    pairs = [
        (ENGLISH, GERMAN),
        ("LibreOffice", "LibreOffice"),
        ("Data Pilot", "Datenpilot"),
        ("Do not show it again", "Ausblenden"),
        (ENGLISH, GERMAN),
        (ENGLISH, ""),
        (ENGLISH * 30, GERMAN * 30),
        (ENGLISH, "Ja"),
        (ENGLISH, "Il faisait si beau que nous avons décidé de rentrer à pied par le parc."),
    ]
    kept, counts = clean(tmp_path, pairs)
    assert kept == [0, 1, 2, 3]
    assert (counts.read, counts.duplicate, counts.empty, counts.length, counts.ratio, counts.language) == (
        9,
        1,
        1,
        1,
        1,
        1,
    )
    assert clean(tmp_path, pairs, drop_equal=True, max_ratio=2, ratio_above=0)[0] == [0, 2]
    assert len(clean(tmp_path, pairs, sample=2)[0]) == 2


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "天气非常好，所以我们决定穿过公园走路回家。"),
        ("ja", "天気がとても良かったので、公園を通って歩いて帰りました。"),
    ],
)
def test_ratios_count_segmented_words(tmp_path, language, text):
    assert clean(tmp_path, [(ENGLISH, text)], language, max_ratio=2, ratio_above=0)[0] == [0]


def test_swapped_columns_are_refused(tmp_path):
    with pytest.raises(CribmtError, match="swapped"):
        clean(tmp_path, [(GERMAN, ENGLISH)])


def test_the_defaults_keep_clean_text(tmp_path, data):
    sides = [(data / "help-en-de" / f"train.{code}").read_text().splitlines()[:3000] for code in ("en", "de")]
    assert len(clean(tmp_path, list(zip(*sides, strict=True)))[0]) > 0.995 * 3000
