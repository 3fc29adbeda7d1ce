"""The inline codes of TMX and XLIFF, written as placeholders in a segment's text."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cribmt.corpus.formats.xml import Element
from cribmt.corpus.markup import PLACEHOLDER

_WRAPPERS = {"g", "pc", "hi", "mrk"}
_STARTS, _ENDS = {"bpt", "bx", "sc"}, {"ept", "ex", "ec"}


class Piece(NamedTuple):
    text: str
    element: Element | None = None  # none for plain text
    part: Literal["whole", "start", "end"] = "whole"


class Codes:
    """Numbers the codes of one unit as they appear, so that equal segments read alike whatever their ids.

    With `native`, a code whose own text is a placeholder, such as <b> or %s, is written as that text. With
    `protect`, text that is marked as not to be translated becomes a code.
    """

    def __init__(self, *, native: bool = True, protect: bool = False) -> None:
        self._native, self._protect, self._numbers = native, protect, dict[str, int]()

    def text(self, segment: Element) -> str:
        match segment.content:
            case [str(plain)]:
                return plain
        return "".join(piece.text for piece in self.pieces(segment))

    def pieces(self, segment: Element) -> list[Piece]:
        self._opened: dict[str, int] = {}
        self._unnamed = 0
        return list(self._walk(segment))

    def _walk(self, element: Element) -> Iterator[Piece]:
        for part in element.content:
            if isinstance(part, str):
                yield Piece(part)
            elif part.attributes.get("mtype") == "seg":
                yield from self._walk(part)
            elif part.attributes.get("mtype") == "x-sdl-deleted":  # a tracked change
                continue
            elif part.name in _WRAPPERS and not (self._protect and _protected(part)):
                number = self._number(part)
                yield from [
                    Piece(f"<g{number}>", part, "start"),
                    *self._walk(part),
                    Piece(f"</g{number}>", part, "end"),
                ]
            else:
                yield Piece(self._code(part), part)

    def _number(self, element: Element) -> int:
        # In TMX, `x` matches a code across languages. In XLIFF, `id` does.
        key = next((element.attributes[name] for name in ("x", "id", "mid", "i") if name in element.attributes), None)
        self._unnamed += key is None
        kind = "mark" if element.name == "mrk" else "code"
        return self._numbers.setdefault(f"{kind} {key or -self._unnamed}", len(self._numbers) + 1)

    def _code(self, element: Element) -> str:
        attributes = element.attributes
        pair = next((attributes[name] for name in ("i", "rid", "startRef", "id") if name in attributes), "")
        if element.name in _ENDS and pair in self._opened:
            generic = f"</g{self._opened.pop(pair)}>"
        elif element.name in _STARTS:
            generic = f"<g{self._opened.setdefault(pair, self._number(element))}>"
        else:
            generic = f"<x{self._number(element)}/>"
        native = element.text or attributes.get("equiv-text") or attributes.get("equiv") or ""
        return native if self._native and PLACEHOLDER.fullmatch(native) else generic


def _protected(element: Element) -> bool:
    attributes = element.attributes
    return attributes.get("mtype") == "protected" or attributes.get("translate") == "no" or not element.content
