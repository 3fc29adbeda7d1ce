"""What the config's corpora hold, found from their file names and headers before anything runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cribmt.config.base import Direction, base_language
from cribmt.config.data import Corpus, Files
from cribmt.config.schema import Config
from cribmt.corpus.files import LANGUAGE_FIELD, is_aligned, languages_in, named_files
from cribmt.errors import CribmtError
from cribmt.workflow import layout


class Part(NamedTuple):
    """A corpus's body, or the dev or test set that comes with it."""

    patterns: list[Files]
    languages: list[str]
    files: list[str]
    sizes: list[int]  # Snakemake goes by dates, and would miss a file that is replaced by an older one


class Corpora:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.parts: dict[tuple[str, str], Part] = {}
        for name, corpus in config.corpora.items():
            try:
                self.parts |= {(name, part): found for part, found in self._find(name, corpus)}
            except CribmtError as error:
                raise CribmtError(f"corpora.{name}: {error}") from None

    def _find(self, name: str, corpus: Corpus) -> Iterator[tuple[str, Part]]:
        wanted = [code for code in self._config.languages if corpus.languages is None or code in corpus.languages]
        if len(wanted) < 2:
            raise CribmtError("`languages` must name at least two of the sources, targets and auxiliaries")
        if corpus.senses and not Path(corpus.senses).is_file():
            raise CribmtError(f"no such file: {corpus.senses}")
        if corpus.download:
            table = layout.DOWNLOAD.format(corpus=name)
            yield "body", Part([table], wanted, [table], [])
        for part, patterns in (
            ("body", corpus.path or corpus.train),
            ("dev", corpus.dev),
            ("test", corpus.test),
        ):
            found = [languages_in(pattern, wanted) for pattern in patterns]
            languages = [code for code in wanted if any(code in files for files in found)]
            if patterns and part == "body" and corpus.languages and languages != wanted:
                raise CribmtError(self._lacks(patterns[0], wanted, languages))
            if patterns and len(languages) < 2:
                raise CribmtError(self._lacks(patterns[0], wanted, languages))
            if patterns:
                paths = sorted({str(path) for pattern in patterns for path in named_files(pattern, wanted)})
                yield part, Part(list(patterns), languages, paths, [Path(path).stat().st_size for path in paths])

    @staticmethod
    def _lacks(pattern: Files, wanted: list[str], found: list[str]) -> str:
        code = next(code for code in wanted if code not in found)
        if isinstance(pattern, dict):
            return f"no file is given for {code}"
        if is_aligned(pattern):
            return f"no such file: {pattern.replace(LANGUAGE_FIELD, code)}"
        return f"{pattern} has no column or translation for {code}"

    def packs(self, name: str) -> dict[str, str]:
        """The help packs of a download. The English one is needed to tell what is untranslated."""
        languages = self.parts[name, "body"].languages
        extra = [] if "en" in map(base_language, languages) else ["en"]
        return {language: layout.PACK.format(language=language) for language in [*languages, *extra]}

    def is_split(self, name: str, part: str) -> bool:
        corpus = self._config.corpora[name]
        wanted = {"train": ("dev", "test"), "pivot": ("dev",), "memory": ()}[corpus.role]
        return bool(corpus.path or corpus.download) and part in wanted and (name, part) not in self.parts

    def split_targets(self, name: str) -> tuple[str, ...]:
        return self._config.auxiliary if self._config.corpora[name].role == "pivot" else self._config.targets

    def members(self, set_name: str) -> dict[str, str]:
        """The tables that make up a set, by corpus."""
        kind, _, only = set_name.partition(".")
        part, tables = "body" if kind == "train" else kind, {}
        for name in [only] if only else self._config.corpora:
            if (name, part) in self.parts:
                tables[name] = layout.PART.format(corpus=name, part=part)
            elif self.is_split(name, part):
                tables[name] = layout.HELD_OUT.format(corpus=name, part=part)
        return tables

    def limit(self, set_name: str) -> int | None:
        """The `sample` of a corpus that has no training text limits its test set."""
        name = set_name.partition(".")[2]
        sample = self._config.corpora[name].sample if name and (name, "body") not in self.parts else None
        return sample if isinstance(sample, int) else None

    def held_out(self, set_name: str) -> list[str]:
        """The split-off segments that a set must not hold."""
        pairs = [(name, part) for name in self._config.corpora for part in ("dev", "test") if set_name == "train"]
        return [layout.HELD_OUT.format(corpus=name, part=part) for name, part in pairs if self.is_split(name, part)]

    def having(self, direction: Direction, *roles: str) -> list[str]:
        """The corpora with one of the roles whose bodies have both languages."""
        return [
            name
            for (name, part), found in self.parts.items()
            if part == "body" and self._config.corpora[name].role in roles and {*direction} <= {*found.languages}
        ]

    def tests(self, name: str, direction: Direction) -> bool:
        part = self.parts.get((name, "body" if self.is_split(name, "test") else "test"))
        return part is not None and {*direction} <= {*part.languages}

    def require(self, direction: Direction, purpose: str, *roles: str) -> None:
        if not self.having(direction, *roles):
            bodies = [found for (_, part), found in self.parts.items() if part == "body"]
            causes = [
                self._lacks(b.patterns[0], [*direction], b.languages) for b in bodies if {*direction} - {*b.languages}
            ]
            detail = f" ({'; '.join(causes)})" if causes else ""
            raise CribmtError(f"no corpus has {direction} training text for {purpose}{detail}")

    @property
    def megabytes(self) -> float:
        """About how much text there is to train on. Compressed files count four times."""
        bodies = (found for (_, part), found in self.parts.items() if part == "body")
        files = (pair for found in bodies for pair in zip(found.files, found.sizes, strict=False))
        return sum(size * (4 if name.endswith((".gz", ".xz")) else 1) for name, size in files) / 1e6
