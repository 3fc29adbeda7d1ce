"""Filling PO and XLIFF files. The translator here writes each word in capitals."""

import re

import pytest

from cribmt.config.base import Direction
from cribmt.corpus.formats.documents import Filling
from cribmt.corpus.formats.fill_po import PoDocument
from cribmt.corpus.formats.fill_xliff import XliffDocument
from cribmt.corpus.read import read_segments
from cribmt.errors import CribmtError

from toy import capitals, po, xliff


def fill(folder, name, content, target="de", translate=capitals, copies=False):
    (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    document = XliffDocument(path, copies) if name.endswith("xlf") else PoDocument(path)
    document.find_gaps(Direction("en", target))
    return document.filled([Filling(text, False) if (text := translate(gap.text)) else None for gap in document.gaps])


BEFORE = r"""# A comment
#: main.c:1
#, c-format
#| msgid "older"
msgctxt ""
"menu"
msgid   "Save \"%s\"\n"
"now"
msgstr ""

msgid "done"
msgstr "fertig"

#, fuzzy
msgid "doubtful"
msgstr "vielleicht"
#. no blank line
msgid "größe"
msgstr ""
""

#~ msgid "gone"
#~ msgstr ""
"""
AFTER = (
    BEFORE.replace("#, c-format", "#, fuzzy, c-format")
    .replace('"now"\nmsgstr ""', '"now"\nmsgstr ""\n"SAVE \\"%s\\"\\n"\n"NOW"')
    .replace('msgid "größe"\nmsgstr ""\n""', '#, fuzzy\nmsgid "größe"\nmsgstr "GRÖSSE"')
)


@pytest.mark.parametrize(("charset", "newline"), [("UTF-8", "\n"), ("ISO-8859-1", "\r\n")])
def test_a_po_file_changes_only_in_its_empty_entries(tmp_path, charset, newline):
    before, after = (
        po(text).replace("UTF-8", charset).replace("\n", newline).encode(charset) for text in (BEFORE, AFTER)
    )
    assert fill(tmp_path, "a.po", before) == (after, {})
    assert fill(tmp_path, "a.po", after) == (after, {})


PLURAL = 'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""'


@pytest.mark.parametrize(
    ("plurals", "forms"),
    [
        ("nplurals=1; plural=0;", ["%d FILES"]),
        ("nplurals=3; plural=(n==1) ? 0 : (n>=2 && n<=4) ? 1 : 2;", ["ONE FILE", "%d FILES", "%d FILES"]),
        ("nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);", ["%d FILES"] * 3),
    ],
)
def test_every_plural_form_is_filled(tmp_path, plurals, forms):
    filled = fill(tmp_path, "a.po", po(PLURAL, "de", plurals)).content.decode()
    assert re.findall(r'msgstr\[(\d)\] "(.*)"', filled) == [(str(i), form) for i, form in enumerate(forms)]


def test_a_plural_entry_is_filled_whole_or_not_at_all(tmp_path):
    content, problems = fill(tmp_path, "a.po", po(PLURAL), translate=lambda text: "eine" * ("One" in text))
    assert (content.decode(), [*problems]) == (po(PLURAL), [0])


def test_a_template_gets_its_language_charset_and_plural_forms(tmp_path):
    template = po(PLURAL, "", "nplurals=INTEGER; plural=EXPRESSION;").replace("UTF-8", "CHARSET")
    filled = fill(tmp_path, "a.pot", template, "cs").content.decode()
    assert all(text in filled for text in ("Language: cs\\n", "charset=UTF-8", "nplurals=", 'msgstr[2] "%d FILES"'))
    assert "INTEGER" not in filled


def test_a_translation_that_the_charset_lacks_is_left_with_the_cause(tmp_path):
    before = po('msgid "a"\nmsgstr ""').replace("UTF-8", "ISO-8859-1")
    content, problems = fill(tmp_path, "a.po", before, translate=lambda _: "…")
    assert content.decode() == before
    assert "msgconv" in problems[0]


@pytest.mark.parametrize(
    ("name", "content"), [("a.po", po("")), ("a.xlf", xliff("<trans-unit><source/></trans-unit>"))]
)
def test_a_file_in_another_language_is_refused(tmp_path, name, content):
    with pytest.raises(CribmtError, match="but the direction is en-fr"):
        fill(tmp_path, name, content, "fr")


MARK = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
TAGS = (
    "<g id='7'>a &amp; <x id=\"1\" /></g>"
    "<bpt id='2'>&lt;b></bpt>b<ept id='2'>&lt;/b></ept><mrk mtype='protected'>c</mrk>"
)
SPLIT = (
    "<source>a. b</source><seg-source><mrk mtype='seg' mid='1'>a.</mrk> <mrk mtype='seg' mid='2'>b</mrk></seg-source>"
)
TRADOS = "<sdl:seg-defs xmlns:sdl='s'><sdl:seg id='1' conf='Translated'/><sdl:seg id='2'{}/></sdl:seg-defs>"
UNITS = [
    ("\n  <source>ä</source>\n  <note/>", f"\n  <source>ä</source>\n  <target {MARK}>Ä</target>\n  <note/>"),
    ("<source>a</source><target xml:lang='de' />", f"<source>a</source><target xml:lang='de' {MARK}>A</target>"),
    ("<source>a</source><target state='new'>a</target>", f"<source>a</source><target {MARK}>A</target>"),
    ("<source>a</source><target state='new'>b</target>", None),
    ("<source>OK</source><target>OK</target><!-- c -->", None),
    (
        f"<source>{TAGS}</source>",
        f"<source>{TAGS}</source><target {MARK}>{TAGS.replace('>a ', '>A ').replace('>b<', '>B<')}</target>",
    ),
    (SPLIT, f"{SPLIT}<target {MARK}><mrk mtype='seg' mid='1'>A.</mrk> <mrk mtype='seg' mid='2'>B</mrk></target>"),
    (
        f"{SPLIT}<target><mrk mtype='seg' mid='1'>x</mrk> <mrk mtype='seg' mid='2'/></target>" + TRADOS.format(""),
        f"{SPLIT}<target><mrk mtype='seg' mid='1'>x</mrk> <mrk mtype='seg' mid='2'>B</mrk></target>"
        + TRADOS.format(' conf="Draft" origin="mt"'),
    ),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_an_xliff_file_changes_only_in_its_empty_targets(tmp_path, encoding):
    before, after = (
        f"<?xml version='1.0' encoding='{encoding.removesuffix('-sig')}'?>\r\n"
        + xliff("".join(f"<trans-unit id='ü'>{unit[side] or unit[0]}</trans-unit>\r\n" for unit in UNITS))
        for side in (0, 1)
    )
    content, problems = fill(tmp_path, "a.xlf", before.encode(encoding))
    assert (content.decode(encoding), problems) == (after, {})
    assert content == after.encode(encoding) == fill(tmp_path, "a.xlf", content).content


def test_copies_are_filled_on_request(tmp_path):
    before = xliff("<trans-unit><source>a</source><target>a</target></trans-unit>")
    assert b">A</target>" in fill(tmp_path, "a.xlf", before, copies=True).content


def test_xliff_2_is_marked_for_review_and_not_read_back_as_a_memory(tmp_path):
    done = "<segment state='final'><source>b</source><target>c</target></segment>"
    before = f"<x:xliff xmlns:x='urn' srcLang='en' trgLang='de'><x:file><x:unit>{{}}{done}</x:unit></x:file></x:xliff>"
    source = "<x:source><x:pc id='1'>a</x:pc><x:ph id='2'/></x:source>"
    content = fill(tmp_path, "a.xlf", before.format(f"<x:segment>{source}</x:segment>")).content
    target = source.replace("source", "target").replace(">a<", ">A<")
    state = 'state="translated" subState="cribmt:needs-review"'
    assert content.decode() == before.format(f"<x:segment {state}>{source}{target}</x:segment>")
    (tmp_path / "b.xlf").write_bytes(content)
    assert [segment.get("de") for segment in read_segments([str(tmp_path / "b.xlf")], ["en", "de"])] == [None, "c"]


@pytest.mark.parametrize("translation", ["</g1>x<g1>", "<g1>x", "<g1>\x01</g1>"])
def test_a_translation_that_would_break_the_xml_is_left(tmp_path, translation):
    before = xliff("<trans-unit><source><g id='1'>a</g></source></trans-unit>")
    content, problems = fill(tmp_path, "a.xlf", before, translate=lambda _: translation)
    assert (content.decode(), [*problems]) == (before, [0])
