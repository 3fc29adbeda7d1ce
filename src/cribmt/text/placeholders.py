"""Placeholders and tags: a model sees a slot for each, and a translation gets each back exactly as often."""

import re
from collections import Counter, defaultdict, deque

from cribmt.corpus.markup import PLACEHOLDER, TAG, UNNUMBERED, placeholders

# Unicode's noncharacters: one for whatever is filled in by its order, then for variables, start tags and end tags.
SLOTS = "".join(map(chr, range(0xFDD1, 0xFDE1)))
_IN_ORDER, _VARIABLES, _STARTS, _ENDS = SLOTS[0], SLOTS[1:8], SLOTS[8:12], SLOTS[12:]
_SLOT = re.compile(f"[{SLOTS}]")
_SYNTAX = "%{}"


def _slots(found: list[str]) -> dict[str, str]:
    """Slots go by the placeholders' sorted order, so a segment and its translation agree without meeting."""
    slots, used = {}, Counter[str]()
    for text in sorted(set(found)):
        tag = TAG.fullmatch(text)
        kind = _IN_ORDER if UNNUMBERED.fullmatch(text) else _VARIABLES if not tag else _ENDS if tag[1] else _STARTS
        slots[text] = kind[used[kind] % len(kind)]
        used[kind] += 1
    return slots


def protect(text: str) -> str:
    slots = _slots(placeholders(text))
    return PLACEHOLDER.sub(lambda match: slots[match[0]], text) if slots else text


def restore(source: str, translation: str) -> str:
    """Fill a translation's slots, and mend it so that it has the source's placeholders and no others.

    It also takes a translation that spells them out, as from a model that has no slots.
    """
    wanted = placeholders(source)
    slots, waiting = _slots(wanted), defaultdict[str, deque[str]](deque)
    for text in wanted:
        waiting[slots[text]].append(text)
    parts, place = list[str](), 0  # text at even places, and placeholders at odd ones
    for match in PLACEHOLDER.finditer(translation):
        if not wanted and match[0][0] in source:  # such as the Turkish %5, for 5%
            continue
        slot = match[0] if _SLOT.match(match[0]) else slots.get(match[0], "")
        before, place = translation[place : match.start()], match.end()
        parts += [before, waiting[slot].popleft() if waiting[slot] else ""]
    parts.append(translation[place:])
    if not wanted:
        return _tidied(parts)[0].strip()
    # A stray % or brace would break a format string.
    stray = {ord(sign): None for sign in _SYNTAX if sign not in PLACEHOLDER.sub("", source)}
    parts[::2] = (text.translate(stray) for text in parts[::2])
    parts = _tidied(parts)
    _add_missing(parts, source)
    _put_in_order(parts, wanted, UNNUMBERED)
    if _nested(wanted) and not _nested(parts[1::2]):
        _put_in_order(parts, wanted, TAG)
    return _joined(parts, wanted)


def _tidied(parts: list[str]) -> list[str]:
    """Without the places of the placeholders that were dropped."""
    kept = parts[:1]
    for found, text in zip(parts[1::2], parts[2::2], strict=True):
        if found:
            kept += [found, text]
        else:
            kept[-1] += text.lstrip(" ") if kept[-1].endswith(" ") else text
    return kept


def _add_missing(parts: list[str], source: str) -> None:
    """Each goes to the gap between words that is about as far into the translation as it was into the source."""
    present, size, place, done = Counter(parts[1::2]), len(PLACEHOLDER.sub("", source)), 0, 0
    for match in PLACEHOLDER.finditer(source):
        done, place = done + match.start() - place, match.end()
        present[match[0]] -= 1
        if present[match[0]] >= 0:
            continue
        goal, i = round(done / max(1, size) * sum(map(len, parts[::2]))), 0
        while i + 1 < len(parts) and goal >= len(parts[i]):
            goal, i = goal - len(parts[i]), i + 2
        text = parts[i]
        gaps = [0, len(text), *(gap.start() for gap in re.finditer(r"\s|[.:!?]$|(?<=[\u3000-\u9fff])", text))]
        if (tag := TAG.fullmatch(match[0])) and not tag[3]:  # outwards, so that a pair of tags holds a word
            gaps = [gap for gap in gaps if (gap >= min(goal, len(text)) if tag[1] else gap <= goal)]
        cut = min(gaps, key=lambda gap: abs(gap - goal))
        space_before, space_after = source[: match.start()].endswith(" "), source.startswith(" ", place)
        left, right = text[:cut], text[cut:]
        if space_before and not space_after and right.startswith(" ") and source[place : place + 1].isalnum():
            right = right[1:]  # a start tag holds on to the next word
        left += " " * (space_before and bool(left or i) and not left.endswith(" "))
        apart = space_after or (right[:1].isalnum() and not source[place : place + 1].isalnum())
        parts[i : i + 1] = [left, match[0], " " * (apart and not right.startswith(" ")) + right]


def _put_in_order(parts: list[str], wanted: list[str], kind: re.Pattern[str]) -> None:
    ordered = filter(kind.fullmatch, wanted)
    parts[1::2] = (next(ordered) if kind.fullmatch(text) else text for text in parts[1::2])


def _nested(found: list[str]) -> bool:
    """Whether every end tag closes the latest start tag. Tags without an end, such as <br>, don't count."""
    tags = [tag for text in found if (tag := TAG.fullmatch(text)) and not tag[3]]
    paired, opened = {tag[2] for tag in tags if tag[1]} & {tag[2] for tag in tags if not tag[1]}, []
    for tag in (tag for tag in tags if tag[2] in paired):
        if not tag[1]:
            opened.append(tag[2])
        elif not opened or opened.pop() != tag[2]:
            return False
    return True


def _joined(parts: list[str], wanted: list[str]) -> str:
    """Text must not run into a placeholder, as `$HOME` into `$HOMEs`, nor form a new one."""
    if sorted(placeholders(text := "".join(parts))) == sorted(wanted):
        return text.strip()
    parts[::2] = (re.sub("[%${}<>&]", "", text).strip() for text in parts[::2])
    return " ".join(filter(None, parts))
