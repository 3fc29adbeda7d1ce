"""Keeps the layers that are built from users' files, so that a second call starts quickly."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import xxhash
from platformdirs import user_cache_path

from cribmt import __version__
from cribmt.corpus.files import file_segments, named_files
from cribmt.corpus.lines import read_blocks
from cribmt.memory.layer import Reader, build_layer

logger = logging.getLogger(__name__)


def _digest(paths: Iterable[Path], *more: object) -> str:
    total = xxhash.xxh3_128(repr(more).encode())
    for path in paths:
        for block in read_blocks(path):
            total.update(block)
    return total.hexdigest()


def cached_layer(pattern: str, reader: Reader, threads: int) -> Path:
    """The folder for the files as they are now. It replaces the one for their earlier content."""
    model = sorted(reader.subwords.iterdir()) if reader.subwords else []
    model += [reader.known / "pair_counts.npy"] if reader.known else []
    needs = (reader.direction, reader.retrieval.engine, reader.phrases, Path(pattern).resolve())
    root = Path(os.environ.get("CRIBMT_CACHE") or user_cache_path("cribmt"))
    home = root / "memories" / _digest(model, *needs)
    files = named_files(pattern, reader.direction)
    folder = home / _digest(files, files, __version__)
    if not folder.exists():
        logger.info(f"indexing {pattern}")
        home.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the user's text
        with tempfile.TemporaryDirectory(dir=home, prefix=".") as scratch:
            build_layer(file_segments(pattern, reader.direction), reader, threads, Path(scratch, "layer"))
            with suppress(OSError):  # another process has just built the same
                Path(scratch, "layer").rename(folder)
        for stale in {*home.glob("[!.]*")} - {folder}:
            shutil.rmtree(stale, ignore_errors=True)
    return folder
