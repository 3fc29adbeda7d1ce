"""Streams the elements of an XML file, with their places in it. No entity is ever fetched or expanded."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from cribmt.corpus.segments import MAX_CHARACTERS
from cribmt.errors import CribmtError

MAX_DEPTH = 200


@dataclass(slots=True, eq=False)
class Element:
    name: str  # without its prefix
    attributes: dict[str, str]
    parent: "Element | None"
    line: int
    start: int  # the byte at which its start tag begins
    close: int = 0  # the byte at which its end tag begins, if it has one
    content: list["Element | str"] = field(default_factory=list)

    def children(self, name: str) -> list["Element"]:
        return [part for part in self.content if isinstance(part, Element) and part.name == name]

    def child(self, name: str) -> "Element | None":
        return next(iter(self.children(name)), None)

    def descendants(self, name: str) -> Iterator["Element"]:
        for part in self.content:
            if isinstance(part, Element):
                yield from [part] if part.name == name else ()
                yield from part.descendants(name)

    def inherited(self, *attributes: str) -> str:
        """The value of one of the attributes, here or on the nearest ancestor that has one."""
        for key in attributes:
            if key in self.attributes:
                return self.attributes[key]
        return self.parent.inherited(*attributes) if self.parent else ""

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.content)


class _Builder:
    """Keeps the content of the wanted elements only, so memory does not grow with the file."""

    def __init__(self, path: Path, root: str, wanted: Collection[str], encoding: str | None) -> None:
        self.path, self.root, self.wanted = path, root, wanted
        self.finished: list[Element] = []
        self.current: Element | None = None
        self.kept: Element | None = None
        self.depth = self.size = 0
        parser = self.parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = lambda name, *_: self._refuse(f"it declares the entity {name}. Spell entities out")
        parser.SkippedEntityHandler = lambda name, _: self._refuse(f"&{name}; is not defined. Write the character")

    def _refuse(self, cause: str) -> NoReturn:
        raise CribmtError(f"{self.path}, line {self.parser.CurrentLineNumber}: {cause}.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name, parser = name.rpartition(":")[2], self.parser
        if not self.depth and name != self.root:
            self._refuse(f"the root is <{name}>, not <{self.root}>")
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self._refuse(f"elements are nested more than {MAX_DEPTH} deep")
        element = Element(name, attributes, self.current, parser.CurrentLineNumber, parser.CurrentByteIndex)
        if self.kept and self.current:
            self.current.content.append(element)
        elif name in self.wanted:
            self.kept = element
        self.current, self.size = element, self.size * (name not in ("seg", "source", "target"))

    def _end(self, _: str) -> None:
        if element := self.current:
            element.close, self.current, self.depth = self.parser.CurrentByteIndex, element.parent, self.depth - 1
            if element is self.kept:
                self.finished.append(element)
                self.kept = None

    def _text(self, text: str) -> None:
        if self.kept and self.current:
            self.current.content.append(text)
            self.size += len(text)
            if self.size > MAX_CHARACTERS:
                self._refuse(f"a segment has more than {MAX_CHARACTERS:,} characters. Split it up")


def elements(
    path: Path, blocks: Iterable[bytes], root: str, wanted: Collection[str], encoding: str | None = None
) -> Iterator[Element]:
    """The outermost elements with the wanted names. The encoding is the one declared, unless it is given."""
    builder = _Builder(path, root, wanted, encoding)
    try:
        for block in blocks:
            builder.parser.Parse(block)
            yield from builder.finished
            builder.finished.clear()
        builder.parser.Parse(b"", True)
        yield from builder.finished
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise CribmtError(
            f"{path}, line {error.lineno}: not well-formed XML, or not in its declared encoding ({cause})"
        ) from None
    except (ValueError, LookupError) as error:
        raise CribmtError(f"{path}, line 1: its encoding cannot be read ({error}). Save it as UTF-8.") from None
