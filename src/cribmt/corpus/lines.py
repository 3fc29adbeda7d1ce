"""Lines of text files, plain or compressed."""

import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cribmt.errors import CribmtError

MAX_LINE = 1_000_000
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def format_suffix(path: Path) -> str:
    """`.tsv` for `help.tsv.xz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_lines(path: Path) -> Iterator[str]:
    """Lines without their endings. A line ends at LF or CRLF and nowhere else."""
    number = 0
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as raw:
            declared = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            encoding = "utf-16" if declared else "utf-8-sig"
            text = io.TextIOWrapper(raw, encoding, "surrogateescape", "\n")
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if _NOT_TEXT.search(line):
                    raise CribmtError(f"{path}, line {number}: not UTF-8 text, or holds a NUL. Save the file as UTF-8.")
                if number == 1 and not line.endswith("\n") and "\r" in line.rstrip("\r"):
                    raise CribmtError(f"{path}, line 1: lines end in a bare CR. Save the file with LF or CRLF.")
                if len(line) > MAX_LINE:
                    raise CribmtError(f"{path}, line {number}: more than {MAX_LINE:,} characters. Split it up.")
                yield line.removesuffix("\n").rstrip("\r")
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise CribmtError(f"{path}: {error.strerror}") from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, UnicodeDecodeError) as error:
        raise CribmtError(f"{path}, after line {number}: the file is damaged ({error})") from None


def write_lines(path: Path, segments: Iterable[str]) -> None:
    """One line per segment, for any reader: what some would take for a line break becomes a space."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(" ".join(segment.splitlines()) + "\n" for segment in segments)
