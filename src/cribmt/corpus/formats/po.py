"""gettext's PO files, parsed by Babel."""

import codecs
import gettext
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.parser import HeaderParser
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from cribmt.corpus.lines import read_blocks
from cribmt.corpus.markup import placeholders
from cribmt.corpus.segments import Segment, language_places, require_short, with_details
from cribmt.errors import CribmtError

_PLURAL_FORMS = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_KEYWORD = re.compile(r"^(msg[\w\[\]]+)\s*")
_LINE = re.compile(r'\s*+(#.*|(msg[\w\[\]]+)?\s*+"(?:[^"\\]|\\.)*+")?\s*', re.DOTALL)


class Form(NamedTuple):
    """One msgstr of a message, with the msgid that it translates."""

    source: str
    target: str
    context: str


class Messages(Catalog):
    """Every message, in order. Babel's own catalogue merges duplicates, and fails on headers that we never use."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Message] = []
        self.header: Message | None = None
        self.fields = HeaderParser().parsestr("")

    def __setitem__(self, key: Any, message: Message) -> None:
        if message.id or message.context is not None:
            self.found.append(message)
        elif self.header is None:
            lines = re.findall(r"(?m)^[\w-]+:.*\n?", str(message.string))
            self.header, self.fields = message, HeaderParser().parsestr("".join(lines))
            self.charset = self.declared_charset or "utf-8"

    @property
    def num_plurals(self) -> int:
        return 9  # so that Babel keeps every form

    @property
    def declared_charset(self) -> str | None:
        charset = self.fields.get_content_charset()
        return None if charset == "charset" else charset

    @property
    def source_code(self) -> str:
        return self.fields.get("X-Source-Language", "").strip() or "en"

    @property
    def target_code(self) -> str:
        code = self.fields.get("Language") or self.fields.get("X-Language", "")
        return re.split("[.@]", code.strip())[0]

    @cached_property
    def counts(self) -> list[list[int]]:
        """For each plural form, the numbers up to 200 that take it. Empty without a valid Plural-Forms."""
        with suppress(ValueError, ZeroDivisionError, SyntaxError):
            if found := _PLURAL_FORMS.match(self.fields.get("Plural-Forms", "")):
                form = gettext.c2py(found[2].strip())  # it accepts arithmetic on n, and nothing else
                return [[n for n in range(201) if form(n) == i] for i in range(int(found[1]))]
        return []

    def forms(self, message: Message) -> list[Form]:
        context = message.context or ""
        if isinstance(message.id, str):
            return [Form(message.id, str(message.string), context)]
        (one, many), counts, forms = message.id[:2], self.counts or [[1], [0]], list[Form]()
        targets = [*(message.string or ()), *[""] * len(counts)]
        for i, numbers in enumerate(counts):
            # "One file" cannot serve a form that 21 takes too.
            alike = len(counts) > 1 and 1 in numbers and placeholders(one) == placeholders(many)
            source = one if numbers == [1] or alike else many
            repeated = any(form.source == source for form in forms)
            forms.append(Form(source, targets[i], f"{context}[{i}]" if repeated else context))
        return forms


def parse_po(path: Path, lines: Sequence[bytes]) -> Messages:
    """The lines are decoded as the header declares."""
    header = Messages()
    starts = [number for number, line in enumerate(lines) if line.startswith((b"msgid ", b"msgctxt "))]
    _parse(
        path, header, lines[: starts[1]] if starts[1:] and lines[starts[0]].startswith(b"msgid") else lines, "latin-1"
    )
    try:
        encoding = codecs.lookup(header.charset).name
    except LookupError:
        raise CribmtError(f"{path}, line 1: the header's charset, {header.charset}, is unknown") from None
    return _parse(path, Messages(), lines, encoding)


def _parse(path: Path, messages: Messages, lines: Sequence[bytes], encoding: str) -> Messages:
    number = 0

    def decoded() -> Iterator[str]:
        nonlocal number
        size = 0
        for number, line in enumerate(lines, 1):
            text = (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).decode(encoding)
            size = len(text) + size * text.lstrip().startswith('"')  # a string may go on over many lines
            require_short(size, path, number)
            if not _LINE.fullmatch(text):
                raise CribmtError(f"{path}, line {number}: not a PO comment, keyword or string in quotes")
            # Babel takes neither an obsolete entry's previous msgid, nor more than one space after a keyword.
            yield "" if text.startswith("#~|") else _KEYWORD.sub(r"\1 ", text)

    try:
        PoFileParser(messages, ignore_obsolete=True, abort_invalid=True).parse(decoded())
    except UnicodeDecodeError:
        raise CribmtError(
            f"{path}, line {number}: not {encoding} text. Correct the charset in the header, or save the file so."
        ) from None
    except PoFileError as error:
        raise CribmtError(f"{path}, line {error.lineno + 1}: {str(error).rpartition(' on ')[0]}") from None
    except (ValueError, IndexError):
        raise CribmtError(f"{path}, line {number}: not a valid PO entry") from None
    return messages


def po_lines(path: Path) -> list[bytes]:
    return list(io.BytesIO(b"".join(read_blocks(path))))


def read_po(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    return catalogue_segments(path, parse_po(path, po_lines(path)), languages)


def catalogue_segments(path: Path, messages: Messages, languages: Sequence[str]) -> Iterator[Segment]:
    """The msgid comes too where its language is not asked for, so that catalogues can be joined on it."""
    source = messages.source_code
    target = messages.target_code or _language_in_path(path)
    places = language_places([source, target], languages, str(path))
    if not target and len(languages) == 2 and places:
        places = dict.fromkeys(languages, 1) | places
    names = sorted(places, key=places.__getitem__)
    if 1 not in places.values():
        return
    names = names if len(names) == 2 else [source, *names]
    for message in messages.found:
        for form in () if message.fuzzy else messages.forms(message):
            if form.target.strip():
                yield with_details({names[0]: form.source.strip(), names[1]: form.target.strip()}, form.context, "")


def _language_in_path(path: Path) -> str:
    """As in `po/de.po` or `de/LC_MESSAGES/app.mo`."""
    folder = path.absolute().parent
    name = folder.parent.name if folder.name == "LC_MESSAGES" else path.name.partition(".")[0]
    return name if re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2,4})?", name) else ""
