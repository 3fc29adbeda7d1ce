"""Fills the empty msgstrs of a PO file, and leaves every other line as it is."""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from babel.core import UnknownLocaleError
from babel.messages import Message
from babel.messages.plurals import get_plural
from babel.messages.pofile import escape

from cribmt.config.base import Direction
from cribmt.corpus.formats.documents import Filled, Filling, Gap
from cribmt.corpus.formats.po import parse_po, po_lines
from cribmt.corpus.segments import fits
from cribmt.errors import CribmtError


class PoDocument:
    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, po_lines(path)
        self._messages = parse_po(path, self._lines)
        self._newline = b"\r\n" if self._lines and self._lines[0].endswith(b"\r\n") else b"\n"
        self.source, self.target = (
            self._messages.fields.get("X-Source-Language", "").strip(),
            self._messages.target_code,
        )
        self.gaps: list[Gap] = []
        self._places: list[tuple[Message, int]] = []

    def find_gaps(self, direction: Direction) -> None:
        for code, language in ((self.source, direction.source), (self.target, direction.target)):
            if code and not fits(code, language):
                raise CribmtError(f"{self._path}: its header names {code}, but the direction is {direction}")
        self._complete_header(direction.target)
        for message in self._messages.found:
            strict = any(flag.endswith("-format") and not flag.startswith("no-") for flag in message.flags)
            for number, form in enumerate(self._messages.forms(message)):
                if form.source and not form.target:
                    self.gaps.append(Gap(form.source, form.context, strict))
                    self._places.append((message, number))

    def _complete_header(self, language: str) -> None:
        """A template gets the language, charset and plural forms that its translations need."""
        messages, fields = self._messages, {}
        if messages.header and not messages.declared_charset:
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        if not messages.counts and any(message.pluralizable for message in messages.found):
            try:
                fields["Plural-Forms"] = str(get_plural(language.replace("-", "_")))
            except (UnknownLocaleError, ValueError):
                raise CribmtError(f"{self._path}: add a Plural-Forms header for {language}") from None
        if fields:
            fields |= {} if self.target else {"Language": language.replace("-", "_")}
            if not messages.header:
                self._lines[:0] = [line + self._newline for line in (b'msgid ""', b'msgstr ""', b"")]
                fields["Content-Type"] = "text/plain; charset=UTF-8"
            lines = str(messages.header.string).splitlines() if messages.header else []
            known = {line.partition(":")[0]: line for line in lines}
            text = "".join(
                f"{line}\n" for line in (known | {key: f"{key}: {new}" for key, new in fields.items()}).values()
            )
            span = self._msgstr_lines(messages.header.lineno or 1 if messages.header else 1)[0]
            self._lines[span] = self._spelled("msgstr", text)
            self._messages = parse_po(self._path, self._lines)

    def filled(self, fillings: Sequence[Filling | None]) -> Filled:
        """A plural entry is filled whole or not at all. Filled entries are marked fuzzy."""
        gaps, lines, problems = defaultdict(list), list(self._lines), dict[int, str]()
        for gap, (message, _) in enumerate(self._places):
            gaps[message.lineno or 1].append(gap)
        for line, own in sorted(gaps.items(), reverse=True):  # from the end, so that line numbers hold
            texts = {self._places[gap][1]: filling.text for gap in own if (filling := fillings[gap])}
            if len(texts) < len(own):
                problems |= {gap: "another of its plural forms was left" for gap in own if fillings[gap]}
                continue
            try:
                self._fill(lines, line, self._places[own[0]][0], texts)
            except UnicodeEncodeError:
                cause = f"{self._messages.charset} cannot spell the translation; convert the file with msgconv -t UTF-8"
                problems |= dict.fromkeys(own, cause)
        return Filled(b"".join(lines), problems)

    def _fill(self, lines: list[bytes], line: int, message: Message, texts: dict[int, str]) -> None:
        spans = self._msgstr_lines(line)
        forms = {number: lines[span] for number, span in spans.items()}
        if message.pluralizable:  # a template has two forms, which may be one too many
            forms = {
                number: old
                for number, old in forms.items()
                if number < len(self._messages.counts) or (message.string and message.string[number])
            }
        for number, text in texts.items():
            forms[number] = self._spelled(f"msgstr[{number}]" if message.pluralizable else "msgstr", text)
        whole = slice(min(span.start for span in spans.values()), max(span.stop for span in spans.values()))
        new = [text.rstrip(b"\r\n") + self._newline for _, form in sorted(forms.items()) for text in form]
        lines[whole] = [*new[:-1], new[-1] if lines[whole.stop - 1].endswith(b"\n") else new[-1].rstrip(b"\r\n")]
        if not message.fuzzy:
            self._mark_fuzzy(lines, line - 1)

    def _msgstr_lines(self, line: int) -> dict[int, slice]:
        """Of the entry whose msgid is on that line, counted from 1."""
        spans, form = dict[int, slice](), None
        for place in range(line, len(self._lines)):
            text = self._lines[place].strip()
            if keyword := re.match(rb"msgstr(?:\[(\d+)\])?", text):
                form = int(keyword[1] or 0)
                spans[form] = slice(place, place + 1)
            elif form is not None and text.startswith(b'"'):
                spans[form] = slice(spans[form].start, place + 1)
            elif form is not None and text:
                break
        return spans

    def _mark_fuzzy(self, lines: list[bytes], msgid: int) -> None:
        """Flags stand after the comments, and before the previous msgid and the context."""
        place = above = msgid
        while above and lines[above - 1].lstrip().startswith(b'"'):
            above -= 1
        if above and lines[above - 1].lstrip().startswith(b"msgctxt"):
            place = above - 1
        while place and lines[place - 1].startswith(b"#|"):
            place -= 1
        above = place
        while above and lines[above - 1].startswith(b"#") and not lines[above - 1].startswith((b"#,", b"#~")):
            above -= 1
        if above and lines[above - 1].startswith(b"#,"):
            lines[above - 1] = b"#, fuzzy," + lines[above - 1][2:]
        else:
            mark = codecs.BOM_UTF8 * lines[place].startswith(codecs.BOM_UTF8)
            lines[place : place + 1] = [mark + b"#, fuzzy" + self._newline, lines[place].removeprefix(mark)]

    def _spelled(self, keyword: str, text: str) -> list[bytes]:
        parts = re.findall(r"[^\n]*\n|[^\n]+", text)
        strings = [escape(part) for part in ([""] * (len(parts) > 1) + parts)]
        return [
            line.encode(self._messages.charset) + self._newline for line in (f"{keyword} {strings[0]}", *strings[1:])
        ]
