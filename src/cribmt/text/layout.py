"""Segments of several lines. A model reads one paragraph at a time, and the layout is put back around its output."""

import re
import textwrap
from typing import NamedTuple

_BREAK = re.compile(r"((?<![^\S\n])[^\S\n]*+\n\s*+)")
# A line that was only wrapped: it stops in mid-sentence, and the next goes on with a word, unindented.
_OPEN_END = re.compile(r"[\w,]\Z")
_WRAP_WIDTH = 40  # characters; shorter lines were broken on purpose


class Paragraph(NamedTuple):
    before: str  # white space
    text: str
    width: int | None = None  # of its longest line, if it was wrapped

    def laid_out(self, translation: str) -> str:
        lines = (
            textwrap.wrap(translation, self.width, break_long_words=False, break_on_hyphens=False)
            if self.width
            else [translation]
        )
        return self.before + "\n".join(lines)


def paragraphs(text: str) -> list[Paragraph]:
    """Of a text without space at its ends."""
    first, *rest = _BREAK.split(text)
    found, previous = [Paragraph("", first)], first
    for space, line in zip(rest[::2], rest[1::2], strict=True):
        last = found[-1]
        if space == "\n" and len(previous) >= _WRAP_WIDTH and _OPEN_END.search(previous) and line[:1].islower():
            found[-1] = Paragraph(last.before, f"{last.text} {line}", max(last.width or 0, len(previous), len(line)))
        else:
            found.append(Paragraph(space, line))
        previous = line
    return found


def padded_like(source: str, translation: str) -> str:
    """With the white space that the source has at its ends."""
    return source[: len(source) - len(source.lstrip())] + translation + source[len(source.rstrip()) :]
