"""Each query's best match, among words that are already found. Lucene's environment imports this file too."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.shared import DATA
from benchmarks.speed.measure import WORK, Table, compared, conda_environment, measured, timed
from cribmt.corpus.lines import read_lines
from cribmt.corpus.store import Ragged, write_column
from cribmt.text.words import Words

QUERIES, CHECKED, THRESHOLDS = 10_000, 200, (0.5, 0.3, 0)


def _segments() -> Iterator[tuple[str, str]]:
    for path in sorted(DATA.glob("libreoffice/*.tsv.xz")):
        header, *rows = (line.split("\t")[1:] for line in read_lines(path))
        yield from (pair for row in rows for pair in zip(header, row, strict=True))
    for name in ("help-en-de", "multi30k", "ntrex", "wmt22-systems"):
        for path in sorted((DATA / name).glob("*.??")):
            if path.suffix != ".md" and ".tok." not in path.name and ".hyp." not in path.name:
                yield from ((path.suffix[1:], line) for line in read_lines(path))


def _collections() -> dict[str, Path]:
    """Distinct segments, of which some are drawn as queries and left out."""
    folders = {name: WORK / "retrieval" / name for name in ("English", "all languages")}
    if not all((folder / "entries").exists() for folder in folders.values()):
        texts: dict[str, list[str]] = {}
        for language, text in _segments():
            texts.setdefault(language, []).append(text)
        words = {language: Words.of(found, language).hashes for language, found in texts.items()}
        for folder, parts in zip(folders.values(), ([words["en"]], words.values()), strict=True):
            rows = list({row.tobytes(): row for part in parts for row in part if len(row)}.values())
            np.random.default_rng(0).shuffle(rows)
            write_column(folder / "queries", rows[:QUERIES], np.int64)
            write_column(folder / "entries", rows[QUERIES:], np.int64)
    return folders


def _opened(folder: str, engine: str) -> tuple[Ragged, Ragged, Path]:
    index = Path(folder, engine)
    shutil.rmtree(index, ignore_errors=True)
    index.mkdir()
    return Ragged.open(index.parent / "entries"), Ragged.open(index.parent / "queries"), index


def ours(folder: str, threshold: float, threads: int) -> tuple[float, str]:
    from cribmt.memory import exact

    entries, queries, index = _opened(folder, "embedded")
    indexing, _ = timed(lambda: exact.build_index(entries, index))
    searcher, none = exact.Searcher(index, threshold, threads), np.full(len(queries), -1)
    searcher.search(entries.take(np.arange(1000)), none, 1)
    seconds, found = timed(lambda: searcher.search(queries, none, 1))
    np.save(Path(folder, f"{threshold}.npy"), found)
    return len(queries) / seconds, f"{np.mean(found >= 0):.0%} matched; indexed in {indexing:.1f} s"


def _check(folder: Path, threads: int) -> None:
    """That the first queries' scores are those of an exhaustive search."""
    from rapidfuzz import distance, process

    score = distance.Levenshtein.normalized_similarity
    entries, queries = ([row.tolist() for row in Ragged.open(folder / name)] for name in ("entries", "queries"))
    best = process.cdist(queries[:CHECKED], entries, scorer=score, dtype=np.float64, workers=threads).max(axis=1)
    for threshold in THRESHOLDS:
        found = zip(queries, np.load(folder / f"{threshold}.npy")[:CHECKED, 0], strict=False)
        scores = [score(query, entries[entry]) if entry >= 0 else 0 for query, entry in found]
        np.testing.assert_allclose(scores, np.where(best >= threshold - 1e-9, best, 0), atol=1e-9)


def lucene(folder: str, threads: int) -> tuple[float, str]:
    """Java's search alone, without the conversions from and to Python."""
    from cribmt.memory import lucene

    entries, queries, index = _opened(folder, "lucene")
    indexing, _ = timed(lambda: lucene.build_index(entries, index))
    searcher = lucene.Searcher(index, threads)._searcher
    for rows in (entries.take(np.arange(QUERIES)), queries):  # the first warms it up
        texts, numbers = (lucene._java("java.util.ArrayList")() for _ in range(2))
        for number, row in enumerate(rows):
            texts.add(lucene._terms(row))
            numbers.add(str(number))
        seconds, _ = timed(lambda texts=texts, numbers=numbers: searcher.batch_search(texts, numbers, 10, threads))
    return len(queries) / seconds, f"indexed in {indexing:.1f} s"


def bm25(folder: str, threads: int) -> tuple[float, str]:
    import bm25s

    entries, queries = ([[*map(str, row.tolist())] for row in part] for part in _opened(folder, "bm25s")[:2])
    model = bm25s.BM25(backend="numba")
    indexing, _ = timed(lambda: model.index(entries, show_progress=False))
    for rows in (entries[:1000], queries):
        seconds, _ = timed(lambda rows=rows: model.retrieve(rows, k=10, n_threads=threads, show_progress=False))
    return len(queries) / seconds, f"indexed in {indexing:.1f} s"


def retrieval(threads: int) -> Iterator[Table]:
    prefix = conda_environment("lucene")
    for name, folder in _collections().items():
        figures = {f"cribmt, FMS ≥ {score}": measured(ours, folder, score, threads) for score in THRESHOLDS}
        _check(folder, threads)
        figures["Lucene, top 10"] = measured(lucene, folder, threads, prefix=prefix, JAVA_HOME=f"{prefix}/lib/jvm")
        figures["bm25s, top 10"] = measured(bm25, folder, threads)
        yield compared(
            f"Retrieval from {len(Ragged.open(folder / 'entries')):,} segments, {name}", "queries/s", figures
        )
