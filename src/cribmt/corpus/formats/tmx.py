"""TMX 1.1 to 1.4."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cribmt.corpus.formats.inline import Codes
from cribmt.corpus.formats.xml import Element, elements
from cribmt.corpus.lines import read_blocks
from cribmt.corpus.segments import CONTEXT, Segment, date_key, language_places, sortable_date

_CONTEXTS = {"context", "x-context", "msgctxt", "x-msgctxt", "id"}  # types of <prop>


def read_tmx(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    for unit in elements(path, read_blocks(path), "tmx", {"tu"}):
        by_code: dict[str, list[Element]] = {}
        for variant in unit.children("tuv"):
            code = variant.attributes.get("xml:lang") or variant.attributes.get("lang", "")
            by_code.setdefault(code.lower(), []).append(variant)
        groups = list(by_code.values())
        places = language_places(list(by_code), languages, f"{path}, line {unit.line}")
        found = {language: groups[place] for language, place in sorted(places.items(), key=lambda item: item[1])}
        # A unit may have several variants in one language. The nth go together, with the first language's.
        for number in range(max(map(len, found.values()), default=0)):
            chosen = {language: group[number] for language, group in found.items() if number < len(group)}
            alone = {language: group[0] for language, group in list(found.items())[:2] if len(chosen) < 2}
            hub = next((language for language in alone if language not in chosen), None)
            yield _segment(unit, chosen if hub is None else {hub: alone[hub]} | chosen)


def _segment(unit: Element, variants: dict[str, Element]) -> Segment:
    segment, codes = {}, Codes()
    for language, variant in variants.items():
        text = variant.child("seg")
        segment[language] = codes.text(text).strip() if text else ""
        if date := variant.inherited("changedate", "creationdate"):
            segment[date_key(language)] = sortable_date(date)
    for prop in unit.children("prop"):
        if prop.attributes.get("type", "").lower() in _CONTEXTS:
            segment.setdefault(CONTEXT, prop.text.strip())
    return segment
