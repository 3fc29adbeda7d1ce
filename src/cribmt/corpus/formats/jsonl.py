"""JSON Lines: an object for each segment, with its text under language codes."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from cribmt.corpus.lines import read_lines
from cribmt.corpus.segments import CONTEXT, Segment, date_key, language_places, sortable_date, with_details
from cribmt.errors import CribmtError


def read_jsonl(path: Path, languages: Sequence[str]) -> Iterator[Segment]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            where = f"{path}, line {number}"
            record = _object(line, where)
            nested = record.get("translation")  # as Hugging Face's datasets have it
            record |= nested if isinstance(nested, dict) else {}
            keys = list(record)
            places = language_places(keys, languages, where)
            texts = {language: _text(record, keys[place], where) for language, place in places.items()}
            context = _text(record, CONTEXT if CONTEXT in record else "context", where)
            dates = {key: sortable_date(_text(record, key, where)) for key in map(date_key, texts) if key in record}
            yield with_details(texts, context, str(record.get("date", ""))) | dates


def _object(line: str, where: str) -> dict[str, object]:
    try:
        record = json.loads(line, parse_int=str, parse_float=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise CribmtError(f"{where}: not JSON ({getattr(error, 'msg', 'nested too deeply')})") from None
    if not isinstance(record, dict):
        raise CribmtError(f'{where}: each line should be one object, such as {{"en": "Open", "de": "Öffnen"}}')
    return record


def _text(record: dict[str, object], key: str, where: str) -> str:
    text = record.get(key) or ""
    if not isinstance(text, str) or text.encode(errors="ignore").decode() != text:
        raise CribmtError(f"{where}: the value of {key!r} is not text")
    return text.strip()
