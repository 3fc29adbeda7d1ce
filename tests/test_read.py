import csv
import gzip
import io
import json
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cribmt.cli.main import main
from cribmt.config.base import Settings
from cribmt.corpus.lines import read_lines
from cribmt.corpus.read import read_segments
from cribmt.corpus.records import read_records, write_records
from cribmt.corpus.store import Ragged, Texts, write_column
from cribmt.errors import CribmtError

CLEAN = 'en\tde\nOpen, please\tÖffnen; bitte\n"Save" it\tSichern\n'
ROWS = [{"en": "Open, please", "de": "Öffnen; bitte"}, {"en": '"Save" it', "de": "Sichern"}]


def read(tmp_path, content, name="table.tsv", languages=("en", "de")):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_segments([str(tmp_path / name)], languages))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.tsv", CLEAN),
        ("crlf.tsv", CLEAN.replace("\n", "\r\n")),
        ("bom.tsv", "\ufeff" + CLEAN),
        ("unended.tsv", CLEAN.rstrip()),
        ("utf16.txt", CLEAN.encode("utf-16")),
        ("packed.tsv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("packed.tsv.xz", lzma.compress(CLEAN.encode())),
        ("titled.tsv", "Export of May\n\n" + CLEAN.replace("bitte\n", "bitte\n\t\n\n")),
        (
            "columns.tsv",
            'doc\tde_DE\tEN-us\ten_id\na\tÖffnen; bitte\tOpen, please\t1\nb\tSichern\t"Save" it\t2\n',
        ),
        ("spreadsheet.tsv", 'en\tde\n"Open, please"\tÖffnen; bitte\n"""Save"" it"\tSichern\n'),
        ("commas.csv", 'en,de\n"Open, please",Öffnen; bitte\n"""Save"" it",Sichern\n'),
        ("semicolons.csv", 'en;de;\nOpen, please;"Öffnen; bitte";\n"""Save"" it";Sichern;\n'),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_table_reads_as_the_clean_one(tmp_path, name, content):
    assert read(tmp_path, content, name) == ROWS


def test_the_command_prints_the_segments(tmp_path, capsys):
    (tmp_path / "table.tsv").write_text(CLEAN + "Alone\t\n")
    main(["read", str(tmp_path / "table.tsv"), "--languages", "en,de"])
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [*ROWS, {"en": "Alone"}]


def test_a_spreadsheet_may_quote_only_cells_with_commas(tmp_path):
    assert read(tmp_path, 'en\tde\n"Yes, do"\tJa\n')[0]["en"] == "Yes, do"
    assert read(tmp_path, 'en\tde\n"Yes, do"\tJa, bitte\n')[0]["en"] == '"Yes, do"'


def test_quotes_in_a_plain_tsv_are_text(tmp_path):
    rows = read(tmp_path, 'en\tde\n"Open\tÖffnen\nnow\tjetzt"\n"Yes"\t"Ja"\n')
    assert [row["en"] for row in rows] == ['"Open', "now", '"Yes"']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("en\tde\nOpen\tÖffnen\n".encode("cp1252"), "line 2: not UTF-8"),
        ("en\tde\nOpen\tAuf\n".encode("utf-16-le"), "line 1: not UTF-8"),
        ("en\tde\rOpen\tAuf\r", "bare CR"),
        ("English\tGerman\nOpen\tAuf\n", "no header names two of the languages en, de"),
        ("en\tde-AT\tde-DE\na\tb\tc\n", "'de-AT' and 'de-DE' could each be de"),
        ("en\tde\na\tb\nc\td\te\n", "line 3: 3 cells, but the header has 2"),
        ('en,de\na,b\n"c,d\ne,f\n', "line 3: unbalanced quotes"),
        ("", "empty"),
        pytest.param("en\tde\n" + "x" * 10**6 + "\ty\n", "line 2: more than 1,000,000", id="long"),
    ],
)
def test_a_bad_table_is_refused_with_its_name_and_the_cause(tmp_path, content, message):
    with pytest.raises(CribmtError, match=rf"table\.tsv.*{message}"):
        read(tmp_path, content)


def test_a_truncated_archive_is_refused(tmp_path):
    with pytest.raises(CribmtError, match="damaged"):
        read(tmp_path, gzip.compress(CLEAN.encode())[:-12], "table.tsv.gz")


def test_a_full_code_picks_its_column(tmp_path):
    assert read(tmp_path, "en\tpt-PT\tpt_br\na\tb\tc\n", languages=("en", "pt-BR")) == [{"en": "a", "pt-BR": "c"}]


def test_only_a_line_feed_ends_a_segment(tmp_path):
    odd = "a\rb\u2028c\x85d\x0ce\tf"
    (tmp_path / "x.en").write_bytes(f"{odd}\n\nlast".encode())
    (tmp_path / "x.de").write_bytes(b"one\r\ntwo\r\nthree\r\n")
    rows = list(read_segments([f"{tmp_path}/x.{{lang}}"], ["en", "de"]))
    assert rows == [{"en": odd, "de": "one"}, {"de": "two"}, {"en": "last", "de": "three"}]


def test_files_of_unequal_length_are_refused_with_both_counts(tmp_path):
    (tmp_path / "x.en").write_text("a\nb\nc\n")
    (tmp_path / "x.de").write_text("a\n")
    with pytest.raises(CribmtError, match=r"x\.en has 3.*x\.de has 1"):
        list(read_segments([f"{tmp_path}/x.{{lang}}"], ["en", "de"]))


CELLS = st.text('aä中 ,;"\t\n\u2028', max_size=8).map(lambda text: f"x{text}y")


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1), delimiter=st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("en", "de"), *rows])
    assert read(tmp_path, text.getvalue(), "table.csv") == [{"en": en, "de": de} for en, de in rows]


@given(texts=st.lists(st.text()))
def test_the_store_keeps_text(tmp_path, texts):
    write_column(tmp_path / "en", texts)
    assert list(Texts(tmp_path / "en")) == texts
    assert Texts(tmp_path / "en")[-1] == ""


@given(rows=st.lists(st.lists(st.integers(0, 99), max_size=5), min_size=1))
def test_ragged_rows_are_taken_and_joined_like_lists(rows):
    order = np.arange(len(rows))[::-1]
    joined = Ragged.join([Ragged.of(rows), Ragged.of(rows).take(order)])
    assert [row.tolist() for row in joined] == [a + b for a, b in zip(rows, rows[::-1], strict=True)]


class Note(Settings):
    text: str


def test_a_formula_stays_text_in_a_table(tmp_path):
    notes = [Note(text=text) for text in ("=1+1", "'=1+1", "@x", "-y", "'plain")]
    write_records(tmp_path / "notes.tsv", Note, notes)
    assert all(line.startswith("'") for line in list(read_lines(tmp_path / "notes.tsv"))[1:])
    assert read_records([tmp_path / "notes.tsv"], Note) == notes
