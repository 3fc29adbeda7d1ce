"""Corpus files into the store, and back."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from cribmt.config.data import Files
from cribmt.corpus.lines import read_lines, write_lines
from cribmt.corpus.store import open_table, write_table
from cribmt.corpus.tables import read_header, read_table
from cribmt.errors import CribmtError

LANGUAGE_FIELD = "{lang}"


def is_table(pattern: Files) -> bool:
    return isinstance(pattern, str) and LANGUAGE_FIELD not in pattern


def corpus_files(pattern: Files, languages: Sequence[str]) -> dict[str, Path]:
    """The file that holds each of the languages, for those that are there."""
    if isinstance(pattern, dict):
        paths = {language: Path(pattern[language]) for language in languages if language in pattern}
        if len(paths) < 2:
            raise CribmtError(f"{', '.join(pattern)} does not name two of the languages {', '.join(languages)}")
    elif is_table(pattern):
        return dict.fromkeys(read_header(Path(pattern), languages).columns, Path(pattern))
    else:
        paths = {language: Path(pattern.replace(LANGUAGE_FIELD, language)) for language in languages}
    files = {language: path for language, path in paths.items() if path.is_file()}
    if len(files) < (len(paths) if isinstance(pattern, dict) else 2):
        raise CribmtError(f"no such file: {', '.join(str(path) for path in paths.values() if not path.is_file())}")
    return files


def read_segments(pattern: Files, languages: Sequence[str]) -> Iterator[dict[str, str]]:
    """The segments of a table or of line-aligned files."""
    if is_table(pattern):
        yield from read_table(Path(str(pattern)), languages)
        return
    files = corpus_files(pattern, languages)
    for lines in zip_longest(*map(read_lines, files.values())):
        if None in lines:
            counts = (f"{path} has {sum(1 for _ in read_lines(path)):,}" for path in files.values())
            raise CribmtError(f"line-aligned files differ in their number of lines: {', '.join(counts)}")
        yield {language: line.strip() for language, line in zip(files, lines, strict=True)}


def read_corpus(*, patterns: tuple[Files, ...], languages: list[str], text: Path) -> None:
    """Read a corpus's files into a table."""
    segments = (segment for pattern in patterns for segment in read_segments(pattern, languages))
    write_table(text, languages, ([segment.get(code, "") for code in languages] for segment in segments))


def export_text(*, text: Path, folder: Path) -> None:
    """Write a table as line-aligned plain text."""
    for language, column in open_table(text).items():
        if column.present.any():
            write_lines(folder / f"{language}.txt", column)
