"""Sample segments, with the words marked in which they differ from the source or the reference."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from cribmt.evaluation.rows import Sample
from cribmt.report.study import Study
from cribmt.report.tables import grouped

_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+|.", regex.V1 | regex.S
)
_COMPARED_WITH = {"example source": "source", "example": "reference", "translation": "reference"}


class Line(NamedTuple):
    label: str
    language: str
    runs: list[tuple[str, bool]]  # text, and whether it differs


def differences(text: str, other: str) -> list[tuple[str, bool]]:
    tokens = _TOKEN.findall(text)
    steps = SequenceMatcher(str.isspace, tokens, _TOKEN.findall(other), autojunk=False).get_opcodes()
    return [("".join(tokens[start:stop]), step != "equal") for step, start, stop, _, _ in steps if stop > start]


def _line(row: Sample, texts: dict[str, str]) -> Line:
    label = row.label if row.kind == "translation" else f"{row.kind} ({row.label})" if row.label else row.kind
    language = row.label if row.kind == "auxiliary" else row.source if row.kind.endswith("source") else row.target
    text = row.text or ""
    runs = differences(text, texts[_COMPARED_WITH[row.kind]]) if row.kind in _COMPARED_WITH else [(text, False)]
    return Line(str(label), str(language), runs)


def sample_cards(study: Study) -> Iterator[tuple[str, list[Line]]]:
    def title(row: Sample) -> str:
        return f"{row.test_set}, line {row.segment} ({row.source}→{row.target})"

    for name, rows in grouped(study.rows("samples", Sample), title):
        texts: dict[str, str] = {row.kind: row.text or "" for row in rows}
        yield name, [_line(row, texts) for row in rows]
