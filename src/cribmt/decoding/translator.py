"""Translation with a system's folder and a live memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.config.systems import SYNTHETIC
from cribmt.corpus.markup import ICU_CHOICE, PLACEHOLDER, same_placeholders
from cribmt.corpus.segments import MAX_CHARACTERS, fits, with_details
from cribmt.decoding.channel import Channel
from cribmt.decoding.package import Package
from cribmt.errors import CribmtError
from cribmt.memory.live import Match
from cribmt.text.layout import padded_like, paragraphs
from cribmt.text.placeholders import protect, restore
from cribmt.text.words import Words

if TYPE_CHECKING:
    from cribmt.decoding.engine import Engine

Origin = Literal["memory", "model", "copied", "no match", "icu"]
Auxiliary = Mapping[str, Sequence[str] | None]
_BATCH = 5000  # segments whose cribs are held at once


class Translation(NamedTuple):
    """A segment's translation, where it came from, and the segment's best match in the memory.

    The origin is `memory` for an entry as it stands, `model`, or `copied` for a source without words. A segment
    is left, with empty text, for `no match` that is good enough or for the `icu` plural or select syntax in it.
    """

    text: str
    origin: Origin
    match: Match | None = None


class Translator:
    """A trained system. Make one with `Translator.load`, and use it from one thread at a time.

    Wherever `source` and `target` are taken, they choose among the system's directions, if it has several.
    Problems that a caller can mend raise `cribmt.CribmtError`.
    """

    def __init__(self, folder: Path, package: Package, own_memory: bool, threads: int) -> None:
        @cache
        def load(weights: Path, subwords: Path, decoding: Decoding) -> "Engine":
            from cribmt.decoding.engine import Engine

            return Engine(folder / weights, folder / subwords, decoding, threads)

        self._package = package
        self._channels = {route.direction: Channel(folder, package, route, load, threads) for route in package.routes}
        self._unopened = set(self._channels) if own_memory else set()

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        own_memory: bool = True,
        beam: int | None = None,
        threads: int | None = None,
    ) -> Self:
        """Open a folder such as `results/models/crib`.

        Without `own_memory`, the memory that it was trained with is not looked up. `beam` replaces the config's,
        and `threads` is by default the number of cores, up to eight.
        """
        package = Package.load(Path(folder))
        if beam is not None:
            if not 1 <= beam <= 100:
                raise CribmtError(f"the beam must be from 1 to 100, not {beam}")
            package = package.model_copy(update={"decoding": package.decoding.overridden({"beam": beam})})
        return cls(Path(folder).absolute(), package, own_memory, threads or min(8, os.cpu_count() or 1))

    @property
    def directions(self) -> list[Direction]:
        """Each as a (source, target) pair of language codes."""
        return list(self._channels)

    def direction(self, source: str | None = None, target: str | None = None) -> Direction:
        """The one direction that has these languages."""
        found = self.directions
        for side, code in enumerate((source, target)):
            if code:
                found = [d for d in found if d[side] == code] or [d for d in found if fits(code, d[side])]
        if len(found) != 1:
            asked = (
                "Name one" if found else f"It has none from {source or 'any language'} to {target or 'any language'}"
            )
            raise CribmtError(f"the model translates {', '.join(map(str, self.directions))}. {asked}.")
        return found[0]

    def _channel(self, source: str | None, target: str | None) -> Channel:
        direction = self.direction(source, target)
        if direction in self._unopened:
            self._channels[direction].open_own_memory()
            self._unopened.remove(direction)
        return self._channels[direction]

    def add(
        self, text: str, translation: str, *, context: str = "", source: str | None = None, target: str | None = None
    ) -> None:
        """Add an entry to the memory. It counts from the next call on, and is not saved."""
        channel = self._channel(source, target)
        texts = [found.strip() for found in _checked([text, translation])]
        if not all(texts):
            raise CribmtError("an entry needs both a text and its translation")
        channel.memory.add(with_details(dict(zip(channel.route.direction, texts, strict=True)), context, ""))

    def add_memory(self, path: str | os.PathLike[str], *, source: str | None = None, target: str | None = None) -> int:
        """Add a file, a folder or a glob to the memory, and return its count of entries. Its index is cached."""
        return self._channel(source, target).memory.add_files(os.fspath(path))

    def translate(
        self,
        texts: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        contexts: Sequence[str] | None = None,
        auxiliary: Auxiliary | None = None,
    ) -> list[str]:
        """A translation for each text, in order. One that is left (see `Translation`) is empty.

        `contexts` choose among a source's translations in the memory. `auxiliary` has one language, with a human
        translation of each text or with None for the pivot's: `{"fr": None}`. An empty mapping means no auxiliary.
        """
        results = self.explain(
            texts, source=source, target=target, contexts=contexts, auxiliary=auxiliary, matches=False
        )
        return [result.text for result in results]

    def explain(
        self,
        texts: Iterable[str],
        *,
        source: str | None = None,
        target: str | None = None,
        contexts: Sequence[str] | None = None,
        auxiliary: Auxiliary | None = None,
        min_score: float = 0.0,
        strict: Sequence[bool] | None = None,
        matches: bool = True,
    ) -> list[Translation]:
        """As `translate`, with each translation's origin and, unless `matches` is false, its best match.

        A text whose best match is under `min_score` is left. Where `strict` is true, an entry of the memory is
        not taken as it stands if its placeholders differ from the text's.
        """
        channel, given = self._channel(source, target), _checked(texts)
        language, sentences = self._auxiliary(auxiliary, channel.route.direction)
        for name, values in (("contexts", contexts), ("auxiliary sentences", sentences), ("strict flags", strict)):
            if values is not None and len(values) != len(given):
                raise CribmtError(f"there are {len(given):,} segments, but {len(values):,} {name}")
        plain = [text.strip() for text in given]
        results: list[Translation] = []
        for start in range(0, len(plain), _BATCH):
            part = slice(start, start + _BATCH)
            found = self._look_up(
                channel, plain[part], contexts and contexts[part], strict and strict[part], min_score, matches
            )
            rows = [row for row, result in enumerate(found) if result.origin == "model" and not result.text]
            human = sentences and [sentences[start + row] for row in rows]
            made = self._generate(channel, [plain[start + row] for row in rows], language, human)
            for row, text in zip(rows, made, strict=True):
                found[row] = found[row]._replace(text=text)
            results += found
        return [
            result._replace(text=padded_like(text, result.text)) if result.text else result
            for text, result in zip(given, results, strict=True)
        ]

    def _auxiliary(self, asked: Auxiliary | None, direction: Direction) -> tuple[str | None, Sequence[str] | None]:
        """By default, the first language that the system was tested with, if it was tested with any."""
        system = self._package.system
        synthetic = (
            [code for code in self._package.auxiliaries if code not in direction] if {*system.modes} & SYNTHETIC else []
        )
        if not asked:
            wanted = asked is None or system.modes == ("pivot",)
            return next(iter(synthetic), None) if wanted else None, None
        (language, sentences), *others = asked.items()
        known = [*synthetic, *(system.human if sentences is not None else ())]
        if others or language not in known:
            choice = f"one auxiliary language of {', '.join(known)}" if known else "no such auxiliary sentences"
            raise CribmtError(f"{system.name} reads {choice}, and was given {', '.join(asked)}")
        return language, sentences and _checked(sentences)

    def _look_up(
        self,
        channel: Channel,
        texts: list[str],
        contexts: Sequence[str] | None,
        strict: Sequence[bool] | None,
        min_score: float,
        matches: bool,
    ) -> list[Translation]:
        """What the memory settles. The rest has the origin `model`, and no text yet."""
        memory, results = channel.memory, []
        entries = memory.exact(texts, contexts or [""] * len(texts))
        found = [entry and Match(entry.source, entry.target, 1.0) for entry in entries]
        if matches or min_score or not channel.route.weights:
            unmatched = ["" if entry else text for text, entry in zip(texts, entries, strict=True)]
            for row, hits in enumerate(memory.search(Words.of(unmatched, channel.route.direction.source))):
                found[row] = memory.match(hits[0]) if hits else found[row]
        for row, (text, entry, match) in enumerate(zip(texts, entries, found, strict=True)):
            if entry and not (strict and strict[row] and not same_placeholders(text, entry.target)):
                results.append(Translation(entry.target, "memory", match))
            elif (match.score if match else 0.0) < min_score and text:
                results.append(Translation("", "no match", match))
            elif ICU_CHOICE.search(text):
                results.append(Translation("", "icu", match))
            elif not _has_words(text):
                results.append(Translation(text, "copied", match))
            elif channel.route.weights:
                results.append(Translation("", "model", match))
            else:
                results.append(
                    Translation(restore(text, protect(match.target)), "model", match)
                    if match
                    else Translation("", "no match")
                )
        return results

    def _generate(
        self, channel: Channel, texts: list[str], language: str | None, human: Sequence[str] | None
    ) -> list[str]:
        """Each distinct paragraph is translated once. One that the memory has is taken from there."""
        layouts = [paragraphs(text) for text in texts]
        cribs = [
            sentence if len(layout) == 1 else ""
            for sentence, layout in zip(human or [""] * len(texts), layouts, strict=True)
        ]
        keys = list(
            dict.fromkeys((part.text, crib) for layout, crib in zip(layouts, cribs, strict=True) for part in layout)
        )
        entries = channel.memory.exact([text for text, _ in keys], [""] * len(keys))
        made = {key: entry.target if entry else key[0] for key, entry in zip(keys, entries, strict=True)}
        if wanted := [key for key, entry in zip(keys, entries, strict=True) if not entry and _has_words(key[0])]:
            sources, sentences = ([key[side] for key in wanted] for side in (0, 1))
            auxiliary = (language, sentences if human else channel.pivoted(sources, language)) if language else None
            made |= zip(wanted, channel.translate(sources, auxiliary), strict=True)
        return [
            restore(text, "".join(part.laid_out(restore(part.text, made[part.text, crib])) for part in layout))
            for text, layout, crib in zip(texts, layouts, cribs, strict=True)
        ]


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, PLACEHOLDER.sub("", text)))


def _checked(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one string")
    listed = list(texts)
    for number, text in enumerate(listed, 1):
        if len(text) > MAX_CHARACTERS:
            raise CribmtError(f"segment {number} has more than {MAX_CHARACTERS:,} characters. Split it up.")
        if text.encode(errors="ignore").decode() != text:
            raise CribmtError(f"segment {number} holds a lone surrogate, which is not text")
    return listed
