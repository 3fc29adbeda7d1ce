"""XLIFF 1.1, 1.2, 2.0 and 2.1, and Trados's SDLXLIFF."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cribmt.corpus.formats.inline import Codes, Piece
from cribmt.corpus.formats.xml import Element, elements
from cribmt.corpus.lines import read_blocks
from cribmt.corpus.segments import Segment, language_places, with_details

logger = logging.getLogger(__name__)

OUR_STATE = "cribmt:needs-review"  # a sub-state, since XLIFF 2 has no state that says it
_UNCONFIRMED = re.compile(f"new|initial|needs-.*|Draft|Rejected.*|{OUR_STATE}")
_NAME_WORDS = 3
_INDENT = re.compile(r"(?<![ \t])[ \t]*+\n\s*")


class Pair(NamedTuple):
    """A segment's source, and its target if it has one."""

    holder: Element  # <trans-unit>, or XLIFF 2's <segment>
    source: Element  # <source>, or a <mrk> in <seg-source>
    target: Element | None

    @property
    def source_code(self) -> str:
        source = self.holder.child("source")
        return (source and source.attributes.get("xml:lang")) or self.holder.inherited("source-language", "srcLang")

    @property
    def target_code(self) -> str:
        target = self.holder.child("target")
        return (target and target.attributes.get("xml:lang")) or self.holder.inherited("target-language", "trgLang")

    @property
    def context(self) -> str:
        unit = self.holder.parent if self.holder.name == "segment" and self.holder.parent else self.holder
        return unit.attributes.get("resname") or unit.attributes.get("name", "")

    @property
    def trados(self) -> Element | None:
        """Where SDLXLIFF keeps the segment's status."""
        number = self.source.attributes.get("mid", "").replace("_x0020_", " ")
        return next((found for found in self.holder.descendants("seg") if found.attributes.get("id") == number), None)

    @property
    def state(self) -> str:
        if trados := self.trados:
            return trados.attributes.get("conf", "new" if self.is_copy else "")
        owner = self.holder if self.holder.name == "segment" else self.holder.child("target")
        attributes = owner.attributes if owner else {}
        state = attributes.get("state", "")
        return OUR_STATE if state == "translated" and attributes.get("subState") == OUR_STATE else state

    @property
    def is_copy(self) -> bool:
        return self.target is not None and self.target.text.split() == self.source.text.split()

    @property
    def is_translated(self) -> bool:
        """Many tools start each target as a copy, with no state. Only a name or a term may be meant so."""
        unchanged = not self.state and self.is_copy and len(self.source.text.split()) > _NAME_WORDS
        return not (unchanged or _UNCONFIRMED.fullmatch(self.state))

    def pieces(self, side: Element, codes: Codes) -> list[Piece]:
        """Unless white space is to be preserved, a line break is the file's layout."""
        if side.inherited("xml:space") == "preserve":
            return codes.pieces(side)
        return [piece._replace(text=_INDENT.sub(" ", piece.text)) for piece in codes.pieces(side)]


def segment_marks(element: Element | None) -> dict[str, Element]:
    marks = element.descendants("mrk") if element else ()
    return {mark.attributes.get("mid", ""): mark for mark in marks if mark.attributes.get("mtype") == "seg"}


def pairs(path: Path, blocks: Iterable[bytes], encoding: str | None = None) -> Iterator[Pair]:
    """Every segment that is meant for translation."""
    for holder in elements(path, blocks, "xliff", {"trans-unit", "segment"}, encoding):
        source, target = holder.child("source"), holder.child("target")
        if source is None or holder.inherited("translate") == "no":
            continue
        sources, targets = segment_marks(holder.child("seg-source")), segment_marks(target)
        if sources and (targets or target is None or not target.text.strip()):
            yield from (Pair(holder, mark, targets.get(number)) for number, mark in sources.items())
        else:
            yield Pair(holder, source, target)


def read_xliff(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    """Targets that nobody has confirmed are not translations. An unnamed target language is the other of two."""
    left = 0
    for pair in pairs(path, read_blocks(path)):
        left += bool(pair.target and pair.target.text.strip()) and not pair.is_translated
        places = language_places([pair.source_code, pair.target_code], languages, f"{path}, line {pair.holder.line}")
        if not pair.target_code and len(languages) == 2 and places:
            places = dict.fromkeys(languages, 1) | places
        sides, codes = [pair.source, pair.target if pair.is_translated else None], Codes()
        texts = ["".join(piece.text for piece in pair.pieces(side, codes)).strip() if side else "" for side in sides]
        yield with_details(
            {language: texts[places[language]] for language in sorted(places, key=places.__getitem__)}, pair.context, ""
        )
    if left:
        logger.info(f"{path}: {left:,} targets are unconfirmed, or copies of their source, and are not read")
