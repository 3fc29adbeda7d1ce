"""Files that CAT tools wrote, from the reference data. lxml and msgfmt are the independent readers."""

import re
import shutil
import subprocess

import pytest
from lxml import etree

from cribmt.config.base import Direction
from cribmt.corpus.formats.documents import Filling
from cribmt.corpus.formats.fill_po import PoDocument
from cribmt.corpus.formats.fill_xliff import XliffDocument
from cribmt.corpus.markup import PLACEHOLDER
from cribmt.corpus.read import read_segments
from cribmt.errors import CribmtError

from toy import capitals

# By file: the languages, and how many finished translations it has.
FILES = {
    "Test_stati_sdlxliff.txt_it-IT_en-US.sdlxliff": ("it,en", 4),
    "calibre.docx.xliff": ("en,id", 151),
    "file-with-nested-group.xliff": ("ru,sk", 5),
    "file-with-notes-nobase64.po.sdlxliff": ("en,fr", 6),
    "long-segment-id.xliff": ("en,it", 2),
    "sample-20-with-group.xlf": ("en,fr", 3),
    "sample-20.xlf": ("en,fr", 2),
    "xliff12-with-segment-state.xliff": ("en,it", 3),
    "en-ca.xlf": ("en,ca", 3),
    "ex.9.5.xlf": ("en,fr", 1),
    "file-XLIFFFilter-tags.xlf": ("en,be", 9),
    "file-XLIFFFilter.xlf": ("en,be", 2),
    "file-POFilter-be.po": ("en,be", 885),
    "file-POFilter-be-utf8.po": ("en,be", 885),
    "file-POFilter-fuzzyCtx-plural.po": ("en,be", 2),
    "file-POFilter-match-stat-en-ca.po": ("en,ca", 0),
    "file-POFilter-multilines.po": ("en,de", 2),
}


def find(data, name):
    return next((data / "cat-files").glob(f"*/{name}"))


def translations(path, languages):
    return [segment for segment in read_segments([str(path)], languages) if segment.keys() >= {*languages}]


def test_every_tmx_file_reads_as_lxml_reads_it(data):
    paths = sorted((data / "cat-files").glob("*/*.tmx"))
    for path in paths:
        units = [
            [(variant.values()[0].lower(), variant.find("seg")) for variant in unit.iter("tuv")]
            for unit in etree.parse(path, etree.XMLParser(resolve_entities=False)).iter("tu")
        ]
        codes = [units[0][0][0], units[0][1][0]]
        words = "text() | hi/text() | hi/hi/text()"  # not the codes' own text
        expected = [
            [PLACEHOLDER.sub("", "".join(found[code].xpath(words))).strip() for code in codes]
            for found in map(dict, units)
            if found.keys() >= {*codes}
        ]
        read = [[PLACEHOLDER.sub("", segment[code]).strip() for code in codes] for segment in translations(path, codes)]
        assert [pair for pair in read if all(pair) and pair in expected] == list(filter(all, expected)), path.name
    assert len(paths) == 20


@pytest.mark.parametrize("name", FILES)
def test_each_xliff_and_po_file_gives_its_translations(data, name):
    languages, count = FILES[name]
    if count:
        assert len(translations(find(data, name), languages.split(","))) == count
    else:
        with pytest.raises(CribmtError, match="no segment is in two of the languages"):
            translations(find(data, name), languages.split(","))


def test_a_real_catalogue_reads_the_same_once_compiled(data, tmp_path):
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    subprocess.run(["msgfmt", "-o", tmp_path / "a.mo", source := find(data, "file-POFilter-be.po")], check=True)
    read = (sorted(map(str, translations(path, ["en", "be"]))) for path in (source, tmp_path / "a.mo"))
    assert next(read) == next(read)


def filled(document, name):
    source, target = FILES[name][0].split(",")
    document.find_gaps(Direction(document.source or source, document.target or target))
    content, problems = document.filled([Filling(capitals(gap.text.strip()), False) for gap in document.gaps])
    assert not problems
    return content


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(".po")])
def test_a_real_xliff_file_gets_its_tags_back_and_changes_nowhere_else(data, tmp_path, name):
    targets = re.compile(rb"\s*<target[ >].*?</target>", re.DOTALL)
    (path := tmp_path / name).write_bytes(bare := targets.sub(b"", find(data, name).read_bytes()))
    content = filled(XliffDocument(path, copies=False), name)
    marks = re.compile(rb' (state|subState|conf|origin)="[^"]*"')
    assert marks.sub(b"", targets.sub(b"", content)) == marks.sub(b"", bare)

    def outline(element):
        return [(part.tag, part.attrib) for part in element.iterdescendants()], "".join(
            element.itertext()
        ).upper().split()

    made = list(etree.fromstring(content).iter("{*}target"))
    assert [outline(target) for target in made] == [outline(target.getprevious()) for target in made] != []


@pytest.mark.parametrize("name", ["file-POFilter-be.po", "file-POFilter-multilines.po"])
def test_a_real_po_file_keeps_every_line_and_satisfies_msgfmt(data, name):
    if not shutil.which("msgfmt"):
        pytest.skip("needs gettext's msgfmt")
    before, after = find(data, name).read_bytes(), filled(PoDocument(find(data, name)), name)
    lines = iter(after.splitlines(keepends=True))
    assert all(line in lines for line in before.splitlines(keepends=True) if not line.startswith((b'msgstr ""', b"#,")))
    result = subprocess.run(["msgfmt", "--statistics", "-o", "-", "-"], input=after, capture_output=True, check=True)
    assert b"fuzzy" in result.stderr
    assert b"untranslated" not in result.stderr
