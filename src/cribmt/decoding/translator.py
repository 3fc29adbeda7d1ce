"""Translation with a system's folder and a live memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.config.systems import SYNTHETIC
from cribmt.corpus.segments import MAX_CHARACTERS, fits, with_details
from cribmt.decoding.channel import Channel
from cribmt.decoding.package import Package
from cribmt.decoding.requests import Request, Translation, answer
from cribmt.errors import CribmtError
from cribmt.memory.live import THREADS

if TYPE_CHECKING:
    from cribmt.decoding.engine import Engine

Auxiliary = Mapping[str, Sequence[str] | None]
_BATCH = 5000  # segments whose cribs are held at once


class Translator:
    """A trained system. Make one with `Translator.load`, and use it from one thread at a time.

    Wherever `source` and `target` are taken, they choose among the system's directions, if it has several.
    Problems that a caller can mend raise `cribmt.CribmtError`.
    """

    def __init__(self, folder: Path, package: Package, own_memory: bool, int8: bool, threads: int) -> None:
        @cache
        def load(weights: Path, subwords: Path, decoding: Decoding) -> "Engine":
            from cribmt.decoding.engine import Engine

            settings = decoding.overridden({"precision": "int8"}) if int8 else decoding
            return Engine(folder / weights, folder / subwords, settings, threads)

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
        int8: bool = False,
        threads: int | None = None,
    ) -> Self:
        """Open a folder such as `results/models/crib`.

        Without `own_memory`, the memory that it was trained with is not looked up. `beam` replaces the config's,
        `int8` its precision, and `threads` is by default the number of cores, up to eight.
        """
        package = Package.load(Path(folder))
        if beam is not None:
            if not 1 <= beam <= 100:
                raise CribmtError(f"the beam must be from 1 to 100, not {beam}")
            package = package.model_copy(update={"decoding": package.decoding.overridden({"beam": beam})})
        return cls(Path(folder).absolute(), package, own_memory, int8, threads or THREADS)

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
        requests = map(Request, given, contexts or repeat(""), strict or repeat(False), sentences or repeat(None))
        results: list[Translation] = []
        while batch := list(islice(requests, _BATCH)):
            results += answer(channel, batch, language, min_score, matches)
        return results

    def _auxiliary(self, asked: Auxiliary | None, direction: Direction) -> tuple[str | None, Sequence[str] | None]:
        """By default, the first language that the system was tested with, if it was tested with any."""
        system = self._package.system
        tested = {*system.modes} & SYNTHETIC
        synthetic = [code for code in self._package.auxiliaries if tested and code not in direction]
        if not asked:
            wanted = asked is None or system.modes == ("pivot",)
            return next(iter(synthetic), None) if wanted else None, None
        (language, sentences), *others = asked.items()
        known = [*synthetic, *(system.human if sentences is not None else ())]
        if others or language not in known:
            choice = f"It takes one of {', '.join(known)}" if known else "That needs fusion.auxiliary in its config"
            raise CribmtError(f"{system.name} was not trained to read {' and '.join(asked)} as given. {choice}.")
        return language, sentences and _checked(sentences)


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
