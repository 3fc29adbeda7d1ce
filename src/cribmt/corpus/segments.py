"""A segment as it is read: its text under each language's code, and a few details under keys with a dot."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from cribmt.config.base import base_language
from cribmt.errors import CribmtError

Segment = dict[str, str]
CONTEXT = "segment.context"
MAX_CHARACTERS = 1_000_000

_CODE = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?")
_REGION_LOOKALIKES = {"id"}  # `en_id` is far more often a key than Indonesia's English


def date_key(language: str) -> str:
    return f"{language}.date"


def detail_keys(languages: Sequence[str]) -> list[str]:
    return [CONTEXT, *map(date_key, languages)]


@lru_cache(maxsize=16)  # a unit's languages mostly share one
def sortable_date(text: str) -> str:
    """An ISO 8601 date as UTC text that sorts by time. Any other spelling counts as no date."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None).isoformat()
    except (ValueError, OverflowError):
        return ""


def require_short(characters: int, path: object, number: int, unit: str = "line") -> None:
    if characters > MAX_CHARACTERS:
        raise CribmtError(f"{path}, {unit} {number}: more than {MAX_CHARACTERS:,} characters. Split it up.")


def with_details(texts: Segment, context: str, date: str) -> Segment:
    details = {CONTEXT: context} | dict.fromkeys(map(date_key, texts), date and sortable_date(date))
    return texts | {key: value for key, value in details.items() if value}


def _plain(code: str) -> str:
    return code.strip().lower().replace("_", "-")


def fits(code: str, language: str) -> bool:
    """Whether a file's code is the language, or one is the other with a region or script added."""
    code, wanted = _plain(code), _plain(language)
    if not _CODE.fullmatch(code) or code.rpartition("-")[2] in _REGION_LOOKALIKES:
        return code == wanted
    return code.startswith(wanted + "-") or code in (wanted, base_language(wanted))


def language_places(codes: Sequence[str], languages: Sequence[str], where: str) -> dict[str, int]:
    """Where each of the languages stands among a file's codes, for those that do."""
    try:
        return _places(tuple(codes), tuple(languages))
    except CribmtError as error:
        raise CribmtError(f"{where}: {error}") from None


@lru_cache(maxsize=1000)
def _places(codes: tuple[str, ...], languages: tuple[str, ...]) -> dict[str, int]:
    places: dict[str, int] = {}
    free = [i for i, code in enumerate(codes) if _plain(code) not in map(_plain, languages)]
    for language in languages:
        same = [i for i, code in enumerate(codes) if _plain(code) == _plain(language)]
        found = same or [i for i in free if fits(codes[i], language)]
        if len(found) > 1:
            names = " and ".join(repr(codes[i]) for i in found)
            raise CribmtError(f"{names} could each be {language}. Use the full code, or rename one.")
        if found and found[0] in places.values():
            raise CribmtError(f"{codes[found[0]]!r} fits two of the languages. Give its full code.")
        if found:
            places[language] = found[0]
    return places
