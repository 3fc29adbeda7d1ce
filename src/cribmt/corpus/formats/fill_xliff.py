"""Fills the empty targets of an XLIFF file, and leaves every other byte as it is."""

import codecs
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape

from cribmt.config.base import Direction
from cribmt.corpus.formats.documents import Filled, Filling, Gap
from cribmt.corpus.formats.inline import Codes, Piece
from cribmt.corpus.formats.xliff import OUR_STATE, Pair, pairs, segment_marks
from cribmt.corpus.formats.xml import Element
from cribmt.corpus.lines import read_blocks
from cribmt.corpus.markup import PLACEHOLDER
from cribmt.corpus.segments import fits
from cribmt.errors import CribmtError

_TAG = re.compile(rb"""<([^\s/>]+|/)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_UNTRANSLATED = ("new", "needs-translation", "initial")


class _Edit(NamedTuple):
    start: int
    stop: int
    text: bytes


def _encoding(content: bytes) -> str:
    """The one that the file declares, by a byte-order mark or in its first line. The mark is kept as a character."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", content)
    return marks.get(content[:2]) or (declared[1].decode() if declared else "utf-8")


class XliffDocument:
    """With `copies`, a target that repeats its source counts as empty even where no state says so."""

    def __init__(self, path: Path, copies: bool) -> None:
        content = b"".join(read_blocks(path))
        self._path, self._copies, self._pairs = path, copies, list(pairs(path, [content]))
        self._encoding = _encoding(content)
        self._xml = content.decode(self._encoding).encode()
        if self._xml != content:  # edits are made in UTF-8
            self._pairs = list(pairs(path, [self._xml], "utf-8"))
        self.source = next((pair.source_code for pair in self._pairs), "")
        self.target = next((pair.target_code for pair in self._pairs), "")
        self.gaps: list[Gap] = []
        self._open: list[tuple[Pair, list[Piece]]] = []
        self.copies_left = 0

    def find_gaps(self, direction: Direction) -> None:
        def suits(pair: Pair) -> bool:
            return all(
                not code or fits(code, language)
                for code, language in zip((pair.source_code, pair.target_code), direction, strict=True)
            )

        suited = list(filter(suits, self._pairs))
        if self._pairs and not suited:
            raise CribmtError(f"{self._path} is from {self.source} to {self.target}, but the direction is {direction}")
        for pair in suited:
            if pair.trados and pair.trados.attributes.get("locked") == "true":
                continue
            empty = pair.target is None or (
                not any(
                    isinstance(part, Element) and part.attributes.get("mtype") != "seg" for part in pair.target.content
                )
                and not pair.target.text.strip()
            )
            if empty or (pair.is_copy and (self._copies or pair.state in _UNTRANSLATED)):
                pieces = pair.pieces(pair.source, Codes(protect=True))
                if not _codes_are_placeholders(pieces):
                    pieces = pair.pieces(pair.source, Codes(native=False, protect=True))
                if (text := "".join(piece.text for piece in pieces)).strip():
                    self.gaps.append(Gap(text, pair.context, any(piece.element for piece in pieces)))
                    self._open.append((pair, pieces))
            else:
                self.copies_left += pair.is_copy and not pair.state

    def filled(self, fillings: Sequence[Filling | None]) -> Filled:
        problems, made = {}, []
        for gap, ((pair, pieces), filling) in enumerate(zip(self._open, fillings, strict=True)):
            if filling and (content := self._content(pieces, filling.text)) is not None:
                made.append((pair, content, filling.exact))
            elif filling:
                problems[gap] = "the translation's inline tags do not fit the source's"
        edits = [
            edit
            for holder, own in groupby(made, lambda item: item[0].holder)
            for edit in self._edits(holder, list(own))
        ]
        return Filled(
            self._edited(0, len(self._xml), edits).decode().encode(self._encoding, "xmlcharrefreplace"), problems
        )

    def _content(self, pieces: list[Piece], translation: str) -> bytes | None:
        """The translation as XML, with the source's own inline elements, if it has each of them once."""
        waiting, codes = defaultdict[str, deque[bytes]](deque), _code_places(pieces)
        for match in PLACEHOLDER.finditer("".join(piece.text for piece in pieces)):
            code = codes.pop(match.span(), None)
            waiting[match[0]].append(self._raw(code) if code else _escaped(match[0]))
        parts, place = [], 0
        for match in PLACEHOLDER.finditer(translation):
            if waiting[match[0]]:
                parts += [_escaped(translation[place : match.start()]), waiting[match[0]].popleft()]
                place = match.end()
        content = b"".join([*parts, _escaped(translation[place:])])
        if codes or any(raw.startswith(b"<") for left in waiting.values() for raw in left):
            return None
        try:
            expat.ParserCreate().Parse(b"<target>%b</target>" % content, True)
        except expat.ExpatError:
            return None
        return content

    def _edits(self, holder: Element, made: list[tuple[Pair, bytes, bool]]) -> Iterator[_Edit]:
        """Those of one <trans-unit> or <segment>."""
        first, exact, target = made[0][0], all(exact for _, _, exact in made), holder.child("target")
        state: dict[str, str] = {}
        if holder.name == "segment":
            yield self._retagged(holder, {"state": "translated", "subState": OUR_STATE})
        elif not first.trados:
            state = {
                "state": "needs-review-translation",
                "state-qualifier": "exact-match" if exact else "mt-suggestion",
            }
        for pair, _, from_memory in made:
            if pair.trados:
                yield self._retagged(pair.trados, {"conf": "Draft", "origin": "tm" if from_memory else "mt"})
        content, outline = made[0][1], holder.child("seg-source")
        if outline and first.source.name == "mrk":
            contents = {pair.source.attributes.get("mid", ""): content for pair, content, _ in made}
            content = self._segmented(outline, target, contents)
        if target:
            yield self._rewritten(target, content, state)
        else:
            before = outline or first.source
            indent, name = re.search(rb"\s*\Z", self._xml[holder.start : before.start]), self._tag(before)[1]
            name = name[: -len(before.name)] + b"target"
            start = _with_attributes(b"<%b>" % name, state)
            yield _Edit(
                self._end(before),
                self._end(before),
                b"%b%b%b</%b>" % (indent[0] if indent else b"", start, content, name),
            )

    def _segmented(self, outline: Element, target: Element | None, contents: dict[str, bytes]) -> bytes:
        """The content of a target that is split into segments. It follows the source's outline if it lacks one."""
        marks = segment_marks(target)
        if target is None or not contents.keys() <= marks.keys():
            kept = {number: self._edited(*self._inside(mark), []) for number, mark in marks.items()}
            target, marks = outline, segment_marks(outline)
            contents = dict.fromkeys(marks, b"") | kept | contents
        edits = [self._rewritten(mark, contents[number], {}) for number, mark in marks.items() if number in contents]
        return self._edited(*self._inside(target), edits)

    def _tag(self, element: Element) -> re.Match[bytes]:
        found = _TAG.match(self._xml, element.start)
        assert found
        return found

    def _inside(self, element: Element) -> tuple[int, int]:
        tag = self._tag(element)
        return tag.end(), tag.end() if tag[0].endswith(b"/>") else element.close

    def _end(self, element: Element) -> int:
        tag = self._tag(element)
        return tag.end() if tag[0].endswith(b"/>") else self._xml.index(b">", element.close) + 1

    def _raw(self, piece: Piece) -> bytes:
        assert piece.element
        (first, last), start, end = self._inside(piece.element), piece.element.start, self._end(piece.element)
        return self._xml[slice(*{"whole": (start, end), "start": (start, first), "end": (last, end)}[piece.part])]

    def _retagged(self, element: Element, attributes: dict[str, str]) -> _Edit:
        tag = self._tag(element)
        return _Edit(*tag.span(), _with_attributes(tag[0], attributes))

    def _rewritten(self, element: Element, content: bytes, attributes: dict[str, str]) -> _Edit:
        tag = self._tag(element)
        start = _with_attributes(re.sub(rb"\s*/>\Z", b">", tag[0]), attributes)
        return _Edit(element.start, self._end(element), b"%b%b</%b>" % (start, content, tag[1]))

    def _edited(self, start: int, stop: int, edits: list[_Edit]) -> bytes:
        parts = []
        for edit in sorted(edits):
            parts += [self._xml[start : edit.start], edit.text]
            start = edit.stop
        return b"".join([*parts, self._xml[start:stop]])


def _code_places(pieces: list[Piece]) -> dict[tuple[int, int], Piece]:
    ends = accumulate(len(piece.text) for piece in pieces)
    return {(end - len(piece.text), end): piece for piece, end in zip(pieces, ends, strict=True) if piece.element}


def _codes_are_placeholders(pieces: list[Piece]) -> bool:
    """A code's own text may run into the text beside it, as $NAME does into a letter."""
    spans = {match.span() for match in PLACEHOLDER.finditer("".join(piece.text for piece in pieces))}
    return _code_places(pieces).keys() <= spans


def _escaped(text: str) -> bytes:
    return escape(text, {"\r": "&#13;"}).encode()


def _with_attributes(tag: bytes, attributes: dict[str, str]) -> bytes:
    for name, value in attributes.items():
        new = f' {name}="{value}"'.encode()
        tag, count = re.subn(rb"""\s%b\s*=\s*("[^"]*"|'[^']*')""" % name.encode(), new, tag)
        tag = tag if count else re.sub(rb"(\s*/?>)\Z", new + rb"\1", tag, count=1)
    return tag
