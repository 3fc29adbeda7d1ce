"""Reading TMX, XLIFF, PO, MO and JSON Lines, and joining bilingual files."""

import gzip
import json
import subprocess
import sys
import tracemalloc

import pytest
from babel.messages import Catalog, mofile
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from cribmt.corpus.read import read_segments
from cribmt.errors import CribmtError

from toy import po, tmx, xliff


def read(folder, files, languages=("en", "de"), patterns=None):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_segments([str(folder / name) for name in patterns or files], languages))


def pairs(*arguments, **options):
    return [(segment.get("en"), segment.get("de")) for segment in read(*arguments, **options)]


UNIT = '<tu><tuv xml:lang="EN-us"><seg>Size\nnow</seg></tuv><tuv xml:lang="de_DE"><seg>Größe\u2028</seg></tuv></tu>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tmx", tmx(UNIT)),
        ("a.TMX", tmx(UNIT).replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.tmx", tmx(UNIT).replace("UTF-8", "UTF-16").encode("utf-16")),
        ("a.tmx", tmx(UNIT).replace("UTF-8", "windows-1252").encode("cp1252", "xmlcharrefreplace")),
        ("a.tmx", tmx(UNIT.replace("xml:lang", "lang"))),
        ("a.tmx.gz", gzip.compress(tmx(UNIT).encode())),
        ("a.po", po('msgid ""\n"Size\\n"\n"now"\nmsgstr "Größe"')),
        ("a.po", po('msgid  "Size\\nnow"\nmsgstr\t"Größe"').replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.po", po('msgid "Size\\nnow"\nmsgstr "Größe"').replace("UTF-8", "ISO-8859-1").encode("latin-1")),
        (
            "a.xlf",
            xliff('<trans-unit xml:space="preserve"><source>Size\nnow</source><target>Größe</target></trans-unit>'),
        ),
        ("a.jsonl", '\n{"EN-us": "Size\\nnow", "id": 4, "de": "Größe"}'),
        ("a.jsonl", '{"translation": {"en": "Size\\nnow", "de": "Größe"}}\r\n'),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_each_format_as_it_is_saved(tmp_path, name, content):
    assert pairs(tmp_path, {name: content}) == [("Size\nnow", "Größe")]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"], include_characters="\n\t\r\x85"), min_size=1))
def test_any_text_is_read_as_it_was_written(tmp_path, text):
    text, seg = f"a{text}z", etree.Element("seg")
    seg.text = text
    unit = f'<tu><tuv xml:lang="en"><seg>x</seg></tuv><tuv xml:lang="de">{etree.tostring(seg).decode()}</tuv></tu>'
    files = {
        "a.tmx": tmx(unit),
        "a.po": po(f'msgid "x"\nmsgstr {json.dumps(text, ensure_ascii=False)}'),
        "a.jsonl": json.dumps({"en": "x", "de": text}, ensure_ascii=False),
    }
    assert pairs(tmp_path, files) == [("x", text)] * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.tmx",
            tmx(UNIT).encode("latin-1", "replace"),
            "line 5: not well-formed XML, or not in its declared encoding",
        ),
        ("a.tmx", tmx(UNIT)[:-20], r"line \d+: not well-formed"),
        ("a.tmx", xliff(""), "the root is <xliff>, not <tmx>"),
        ("a.tmx", tmx(UNIT.replace("Size", "&nbsp;")), "line 4: &nbsp; is not defined"),
        ("a.tmx", tmx(UNIT.replace("Size", "<hi>" * 300)), "nested more than 200 deep"),
        ("a.tmx", tmx(UNIT.replace("Size", "x" * 1_000_001)), "more than 1,000,000 characters"),
        ("a.tmx", tmx(UNIT.replace("de_DE", "fr")), "no segment is in two of the languages en, de"),
        ("a.tmx", tmx(UNIT.replace("EN-us", "de-AT")), "line 4: 'de-at' and 'de_de' could each be de"),
        ("a.po", po('msgid "a"\nmsgstr "Größe"').encode("latin-1"), "line 8: not utf-8 text"),
        ("a.po", 'msgid "a"\nmsgstr "Größe"'.encode("latin-1"), "line 2: not utf-8 text"),
        ("a.po", po('msgid "a"\nmsgstr "unended'), "line 8: not a PO comment, keyword or string"),
        ("a.po", po('msgid "a"\n\nmsgid "b"\nmsgstr "c"'), "line 7: missing msgstr"),
        ("a.po", po('msgid "a"\nmsgstr "b"').replace("UTF-8", "klingon"), "klingon, is unknown"),
        ("a.mo", b"not a catalogue", "not a whole MO file"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": ', "line 2: not JSON"),
        ("a.jsonl", '{"en": "a", "de": ["b"]}', "line 1: the value of 'de' is not text"),
        ("a.jsonl", '["a", "b"]', "line 1: each line should be one object"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(CribmtError, match=message) as caught:
        read(tmp_path, {name: content})
    assert name in str(caught.value)


@pytest.mark.parametrize("entity", ['SYSTEM "secret.txt"', '"&f;&f;&f;"'])
def test_entities_are_never_fetched_or_expanded(tmp_path, entity):
    (tmp_path / "secret.txt").write_text("secret")
    content = tmx(UNIT.replace("Size", "&e;")).replace('SYSTEM "tmx14.dtd"', f"[<!ENTITY e {entity}>]")
    with pytest.raises(CribmtError, match="line 2: it declares the entity e"):
        read(tmp_path, {"a.tmx": content})


def test_a_large_memory_streams(tmp_path):
    (tmp_path / "a.tmx").write_text(tmx(UNIT.replace("now", "x" * 6000) * 5000))
    tracemalloc.start()
    count = sum(1 for _ in read_segments([str(tmp_path / "a.tmx")], ["en", "de"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < (tmp_path / "a.tmx").stat().st_size / 5


def test_inline_codes_become_placeholders_that_agree_across_languages(tmp_path):
    bold, rich = (
        '<bpt i="1" x="1">&lt;b></bpt>a<ept i="1">&lt;/b></ept>',
        '<bpt i="7" x="2">{\\i </bpt>b<ept i="7">}</ept>',
    )
    unit = UNIT.replace("Size\nnow", f'{bold} {rich}<ph x="3"/>').replace("Größe", f'<ph x="3"/>{rich} {bold}')
    assert pairs(tmp_path, {"a.tmx": tmx(unit)}) == [("<b>a</b> <g2>b</g2><x3/>", "<x3/><g2>b</g2> <b>a</b>")]


PLURALS = """
#, fuzzy
msgid "fuzzy"
msgstr "nein"

msgid "untranslated"
msgstr ""

msgctxt "menu"
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d soubor"
msgstr[1] "%d soubory"
msgstr[2] "%d souborů"

#~| msgid "older"
#~ msgid "obsolete"
#~ msgstr "nein"
"""
CZECH = "nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;"


def test_only_finished_po_entries_are_translations_and_each_plural_form_is_kept(tmp_path):
    assert [[*segment.values()] for segment in read(tmp_path, {"a.po": po(PLURALS, "cs", CZECH)}, ["en", "cs"])] == [
        ["%d file", "%d soubor", "menu"],
        ["%d files", "%d soubory", "menu"],
        ["%d files", "%d souborů", "menu[2]"],
    ]


def test_an_mo_file_reads_like_its_po_file(tmp_path):
    catalogue = Catalog("cs", charset="iso-8859-2")
    catalogue.mime_headers = [("Plural-Forms", CZECH)]
    catalogue.add(("%d file", "%d files"), ("%d soubor", "%d soubory", "%d souborů"), context="menu")
    with (tmp_path / "a.mo").open("wb") as file:
        mofile.write_mo(file, catalogue)
    expected = read(tmp_path, {"a.po": po(PLURALS, "cs", CZECH)}, ["en", "cs"])
    assert read(tmp_path, {}, ["en", "cs"], ["a.mo"]) == expected


def test_a_compiled_catalogue_is_held_to_the_limit_on_length(tmp_path):
    catalogue = Catalog("de")
    catalogue.add("a", "b" * 1_000_001)
    with (tmp_path / "a.mo").open("wb") as file:
        mofile.write_mo(file, catalogue)
    with pytest.raises(CribmtError, match=r"a\.mo, entry 1: more than 1,000,000 characters"):
        read(tmp_path, {}, ["en", "de"], ["a.mo"])


def test_unconfirmed_xliff_targets_are_not_translations(tmp_path):
    states = ["new", "needs-review-translation", "translated", "final"]
    units = [
        f'<trans-unit><source>{state}</source><target state="{state}">ja</target></trans-unit>' for state in states
    ]
    units.append('<group translate="no"><trans-unit><source>a</source><target>b</target></trans-unit></group>')
    assert pairs(tmp_path, {"a.xlf": xliff("".join(units))}) == list(zip(states, [None, None, "ja", "ja"], strict=True))


def catalogue(language, *entries):
    return po("\n".join(f'msgctxt "{c}"\nmsgid "{a}"\nmsgstr "{b}"\n' for c, a, b in entries), language)


JOINED = {
    "po/de.po": catalogue("de", ("verb", "Open", "Öffnen"), ("state", "Open", "Offen"), ("", "Cut", "Schnitt")),
    "po/fr.po": catalogue("fr", ("state", "Open", "Ouvert"), ("", "New", "Nouveau"), ("verb", "Open", "Ouvrir")),
    "po/it.po": catalogue("it", ("", "New", "Nuovo")),
    "po/README": "not a catalogue",
}


@pytest.mark.parametrize("patterns", [["po"], ["**/*.po"], ["po/{lang}.po"], ["po/de.po", "po/fr.po"]])
def test_bilingual_files_join_on_source_and_context(tmp_path, patterns):
    found = read(tmp_path, JOINED, ["en", "de", "fr"], patterns)
    assert [[segment.get(code) for code in ("en", "de", "fr")] for segment in found] == [
        ["Open", "Öffnen", "Ouvrir"],
        ["Open", "Offen", "Ouvert"],
        ["Cut", "Schnitt", None],
        ["New", None, "Nouveau"],
    ]


def test_catalogues_join_on_a_source_that_is_not_asked_for(tmp_path):
    assert read(tmp_path, JOINED, ["fr", "de"], ["po"])[0] == {
        "fr": "Ouvrir",
        "de": "Öffnen",
        "segment.context": "verb",
    }


def test_several_translations_are_all_kept_without_a_cross_product(tmp_path):
    files = {"a.tsv": "en\tde\nx\ta\nx\tb\nx\tc\n", "b.csv": "fr,en\n1,x\n2,x\n"}
    found = read(tmp_path, files, ["de", "en", "fr"])
    assert [(segment["de"], segment.get("fr")) for segment in found] == [("a", "1"), ("b", "2"), ("c", None)]


def test_the_command_prints_contexts_and_dates_on_request(tmp_path):
    unit = UNIT.replace("<tu>", '<tu creationdate="20240131T120000Z"><prop type="x-context">menu</prop>')
    (tmp_path / "a.tmx").write_text(tmx(unit))
    command = [sys.executable, "-m", "cribmt", "read", tmp_path / "a.tmx", "--languages", "en,de"]
    plain, detailed = (json.loads(subprocess.check_output(command + more)) for more in ([], ["--details"]))
    assert plain == {"en": "Size\nnow", "de": "Größe"}
    assert (detailed["segment.context"], detailed["de.date"]) == ("menu", "2024-01-31T12:00:00")
