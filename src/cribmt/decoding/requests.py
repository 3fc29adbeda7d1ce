"""What becomes of a segment that a user asks for: the memory settles it, or the model translates it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cribmt.corpus.markup import ICU_CHOICE, PLACEHOLDER, same_placeholders
from cribmt.decoding.channel import Channel
from cribmt.memory.layer import Entry
from cribmt.memory.live import Match
from cribmt.text.layout import padded_like, paragraphs
from cribmt.text.placeholders import protect, restore
from cribmt.text.words import Words

Origin = Literal["memory", "model", "copied", "no match", "icu"]


class Translation(NamedTuple):
    """A segment's translation, where it came from, and the segment's best match in the memory.

    The origin is `memory` for an entry as it stands, `model`, or `copied` for a source without words. A segment
    is left, with empty text, for `no match` that is good enough or for the `icu` plural or select syntax in it.
    """

    text: str
    origin: Origin
    match: Match | None = None


class Request(NamedTuple):
    text: str
    context: str
    strict: bool
    human: str | None  # its human translation into the auxiliary language


def answer(
    channel: Channel, requests: Sequence[Request], auxiliary: str | None, min_score: float, matches: bool
) -> list[Translation]:
    bare = [request._replace(text=request.text.strip()) for request in requests]
    entries = channel.memory.exact([request.text for request in bare], [request.context for request in bare])
    found = [entry and Match(entry.source, entry.target, 1.0) for entry in entries]
    if matches or min_score or not channel.route.weights:
        unmatched = ["" if entry else request.text for request, entry in zip(bare, entries, strict=True)]
        for row, hits in enumerate(channel.memory.search(Words.of(unmatched, channel.route.direction.source))):
            found[row] = channel.memory.match(hits[0]) if hits else found[row]
    settled = [_settled(channel, *row, min_score) for row in zip(bare, entries, found, strict=True)]
    made = iter(
        _generated(channel, [request for request, done in zip(bare, settled, strict=True) if not done], auxiliary)
    )
    results = (done or Translation(next(made), "model", match) for done, match in zip(settled, found, strict=True))
    return [
        result._replace(text=result.text and padded_like(request.text, result.text))
        for request, result in zip(requests, results, strict=True)
    ]


def _settled(
    channel: Channel, request: Request, entry: Entry | None, match: Match | None, min_score: float
) -> Translation | None:
    """The answer, if it needs no model."""
    text = request.text
    if entry and (not request.strict or same_placeholders(text, entry.target)):
        return Translation(entry.target, "memory", match)
    if text and (match.score if match else 0.0) < min_score:
        return Translation("", "no match", match)
    if ICU_CHOICE.search(text):
        return Translation("", "icu", match)
    if not _has_words(text):
        return Translation(text, "copied", match)
    if channel.route.weights:
        return None
    return Translation(restore(text, protect(match.target)), "model", match) if match else Translation("", "no match")


def _generated(channel: Channel, requests: Sequence[Request], auxiliary: str | None) -> list[str]:
    """Each distinct paragraph is translated once. One that the memory has is taken from there, and mended."""
    layouts = [paragraphs(request.text) for request in requests]
    # A human translation of several paragraphs cannot be shared out among them.
    parts = [
        [(part.text, request.human and request.human * (len(layout) == 1)) for part in layout]
        for request, layout in zip(requests, layouts, strict=True)
    ]
    keys = list(dict.fromkeys(key for found in parts for key in found))
    entries = channel.memory.exact([text for text, _ in keys], [""] * len(keys))
    made = {key: protect(entry.target) for key, entry in zip(keys, entries, strict=True) if entry}
    if wanted := [key for key in keys if key not in made and _has_words(key[0])]:
        sources, cribs = [text for text, _ in wanted], [human or "" for _, human in wanted]
        if auxiliary and wanted[0][1] is None:
            cribs = channel.pivoted(sources, auxiliary)
        made |= zip(wanted, channel.translate(sources, (auxiliary, cribs) if auxiliary else None), strict=True)
    texts = []
    for request, layout, found in zip(requests, layouts, parts, strict=True):
        done = (
            part.laid_out(restore(part.text, made.get(key, part.text))) for part, key in zip(layout, found, strict=True)
        )
        texts.append(restore(request.text, "".join(done)))
    return texts


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, PLACEHOLDER.sub("", text)))
