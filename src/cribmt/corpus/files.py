"""Which files a path in the config stands for, and how each is read."""

import glob
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from pkgutil import resolve_name

from cribmt.config.data import Files
from cribmt.corpus.formats.tables import NoHeaderError, read_header
from cribmt.corpus.lines import format_suffix, read_lines
from cribmt.corpus.segments import Segment
from cribmt.errors import CribmtError

logger = logging.getLogger(__name__)

LANGUAGE_FIELD = "{lang}"
XLIFF, PO = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), (".po", ".pot")
_TABLE = "tables:read_table"
_READERS = {
    **dict.fromkeys((".tsv", ".csv"), _TABLE),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl:read_jsonl"),
    **dict.fromkeys(XLIFF, "xliff:read_xliff"),
    **dict.fromkeys(PO, "po:read_po"),
    **dict.fromkeys((".mo", ".gmo"), "mo:read_mo"),
    ".tmx": "tmx:read_tmx",
}
_CATALOGUES = {suffix for suffix, reader in _READERS.items() if reader.startswith(("po", "mo", "xliff", "tmx"))}


def is_aligned(pattern: Files) -> bool:
    """Whether it names line-aligned text, and not files that know their languages, as `po/{lang}.po` does."""
    return isinstance(pattern, dict) or (LANGUAGE_FIELD in pattern and format_suffix(Path(pattern)) not in _CATALOGUES)


def is_bilingual(path: Path) -> bool:
    """Whether the file is of a format that names its languages."""
    return format_suffix(path) in _READERS


def aligned_files(pattern: Files, languages: Sequence[str]) -> dict[str, Path]:
    """The file that holds each of the languages, for those that are there."""
    if isinstance(pattern, dict):
        paths = {language: Path(pattern[language]) for language in languages if language in pattern}
        if len(paths) < 2:
            raise CribmtError(f"{', '.join(pattern)} does not name two of the languages {', '.join(languages)}")
    else:
        paths = {language: Path(pattern.replace(LANGUAGE_FIELD, language)) for language in languages}
    files = {language: path for language, path in paths.items() if path.is_file()}
    if len(files) < (len(paths) if isinstance(pattern, dict) else 2):
        raise CribmtError(f"no such file: {', '.join(str(path) for path in paths.values() if not path.is_file())}")
    return files


def named_files(pattern: Files, languages: Sequence[str]) -> list[Path]:
    """The file itself, or those of known formats in a folder or matching a glob, in the order of their names."""
    if is_aligned(pattern) or isinstance(pattern, dict):
        return list(aligned_files(pattern, languages).values())
    if Path(pattern).is_dir():
        patterns = [f"{glob.escape(pattern)}/**"]
    elif Path(pattern).exists() or not (glob.has_magic(pattern) or LANGUAGE_FIELD in pattern):
        return [Path(pattern)]
    else:
        patterns = [pattern.replace(LANGUAGE_FIELD, language) for language in languages]
    found = {Path(name) for each in {*patterns} for name in glob.iglob(each, recursive=True)}  # noqa: PTH207 (absolute too)
    if files := sorted(path for path in found if is_bilingual(path) and path.is_file()):
        return files
    raise CribmtError(f"{pattern} has no file that ends in {', '.join(sorted(_READERS))}")


def file_segments(pattern: Files, languages: Sequence[str]) -> Iterator[Segment]:
    """Line-aligned files keep their blank lines. Other files give the segments that have any of the languages."""
    if is_aligned(pattern):
        yield from _aligned_segments(aligned_files(pattern, languages))
        return
    paths, unused = named_files(pattern, languages), []
    for path in paths:
        name = _READERS.get(format_suffix(path), _TABLE)
        reader: Callable[[Path, Sequence[str]], Iterator[Segment]] = resolve_name(f"cribmt.corpus.formats.{name}")
        used = False
        with suppress(*[NoHeaderError] * (len(paths) > 1)):  # a folder may hold other languages' files
            for segment in reader(path, languages):
                if any(map(segment.get, languages)):
                    used = True
                    yield segment
        unused += [path.name] * (not used)
    if unused and len(paths) > 1:
        logger.info(f"{pattern}: {len(unused)} files have no text in these languages: {', '.join(unused[:10])}")


def _aligned_segments(files: dict[str, Path]) -> Iterator[Segment]:
    for lines in zip_longest(*map(read_lines, files.values())):
        if None in lines:
            counts = (f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in files.values())
            raise CribmtError(f"line-aligned files differ in their number of lines: {', '.join(counts)}")
        yield {language: line.strip() for language, line in zip(files, lines, strict=True)}


def languages_in(pattern: Files, languages: Sequence[str]) -> set[str]:
    """Which of the languages the files have. It reads no further than it must."""
    if is_aligned(pattern):
        return {*aligned_files(pattern, languages)}
    path = Path(str(pattern))
    if path.is_file() and _READERS.get(format_suffix(path), _TABLE) == _TABLE:
        return {*read_header(path, languages).columns}
    found = set[str]()
    for segment in file_segments(pattern, languages):
        found.update(filter(segment.get, languages))
        if len(found) == len(languages):
            break
    return found
