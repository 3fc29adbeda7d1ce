"""The bytes and lines of files, plain or compressed."""

import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from cribmt.corpus.segments import MAX_CHARACTERS, require_short
from cribmt.errors import CribmtError

STDIN = Path("-")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def format_suffix(path: Path) -> str:
    """`.tsv` for `help.tsv.xz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with (
            nullcontext(sys.stdin.buffer)
            if path == STDIN
            else _OPENERS.get(path.suffix.lower(), open)(path, "rb") as raw
        ):
            yield raw
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise CribmtError(f"{path}: {error.strerror}") from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, UnicodeDecodeError) as error:
        raise CribmtError(f"{path}: the file is damaged ({error})") from None


def read_blocks(path: Path) -> Iterator[bytes]:
    with _opened(path) as raw:
        yield from iter(partial(raw.read, 2**16), b"")


def read_lines(path: Path) -> Iterator[str]:
    """Lines without their endings. A line ends at LF or CRLF and nowhere else."""
    with _opened(path) as raw:
        declared = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = io.TextIOWrapper(raw, "utf-16" if declared else "utf-8-sig", "surrogateescape", "\n")
        for number, line in enumerate(iter(partial(text.readline, MAX_CHARACTERS + 1), ""), 1):
            if _NOT_TEXT.search(line):
                raise CribmtError(f"{path}, line {number}: not UTF-8 text, or holds a NUL. Save the file as UTF-8.")
            if number == 1 and not line.endswith("\n") and "\r" in line.rstrip("\r"):
                raise CribmtError(f"{path}, line 1: lines end in a bare CR. Save the file with LF or CRLF.")
            require_short(len(line), path, number)
            yield line.removesuffix("\n").rstrip("\r")


def one_line(segment: str) -> str:
    """What some reader would take for a line break becomes a space."""
    return " ".join(segment.splitlines()) + "\n"


def write_lines(path: Path, segments: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(one_line, segments))


def replace_file(path: Path, content: bytes) -> None:
    """All or nothing, so that a full disk cannot leave half of a user's file. It keeps its permissions."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(content)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        with opener(draft := Path(folder, path.name), "wb") as file:
            file.write(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
