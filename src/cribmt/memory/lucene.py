"""Cao et al.'s engine: Lucene's BM25, through pyserini. Lucene sees each word as its hash, never as syntax."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from cribmt.corpus.store import Array, Ragged
from cribmt.errors import CribmtError

_MAX_TERMS = 1000  # Lucene refuses a query with more than 1,024


def _java(name: str) -> Any:
    try:
        # pyserini's own searcher asks for an OpenAI key on import; its Java classes do not.
        from pyserini.pyclass import autoclass

        return autoclass(name)
    except Exception as error:  # pyjnius raises plain exceptions when it finds no Java
        raise CribmtError(
            f"retrieval.engine is lucene, which needs pyserini and Java 21 ({error}). Run with --sdm conda, or "
            'install Java and `pip install ".[lucene]"`, or choose the embedded engine.'
        ) from None


def _terms(words: Array) -> str:
    return " ".join(map("{:x}".format, words.view(np.uint64).tolist()))


def build_index(sources: Ragged, folder: Path) -> None:
    indexer = _java("io.anserini.index.IndexCollection")
    with tempfile.TemporaryDirectory(dir=folder) as documents:
        with Path(documents, "entries.jsonl").open("w") as file:
            for entry, words in enumerate(sources):
                print(json.dumps({"id": str(entry), "contents": _terms(words)}), file=file)
        options = ["-collection", "JsonCollection", "-pretokenized", "-quiet", "-threads", "1"]
        indexer.main([*options, "-input", documents, "-index", str(folder / "lucene")])


class Searcher:
    def __init__(self, folder: Path, threads: int) -> None:
        analyzer = _java("org.apache.lucene.analysis.core.WhitespaceAnalyzer")()
        self._searcher = _java("io.anserini.search.SimpleSearcher")(str(folder / "lucene"), analyzer)
        self._threads = threads

    def search(self, queries: Ragged, banned: Array, count: int) -> Array:
        """(queries, count) entries, best first, then -1."""
        found = np.full((len(queries), count), -1)
        texts, numbers = _java("java.util.ArrayList")(), _java("java.util.ArrayList")()
        rows = np.flatnonzero(queries.lengths)
        for row in rows:
            texts.add(_terms(queries[row][:_MAX_TERMS]))
            numbers.add(str(row))
        results = self._searcher.batch_search(texts, numbers, count + 1, self._threads)
        for row in rows:
            entries = [entry for hit in results.get(str(row)) if (entry := int(hit.docid)) != banned[row]][:count]
            found[row, : len(entries)] = entries
        return found
