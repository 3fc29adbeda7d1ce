"""Words, language identification and the length filters, on English–German pairs. Models are loaded beforehand."""

from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from multiprocessing import Pool

from benchmarks.shared import DATA
from benchmarks.speed.measure import WORK, Table, compared, measured, timed
from cribmt.config.base import Direction
from cribmt.config.data import Filters
from cribmt.corpus.lines import read_lines
from cribmt.corpus.split import Part, Parts
from cribmt.corpus.store import write_table
from cribmt.text.clean import Selection, clean_pairs
from cribmt.text.tokenize import tokenize_table

DIRECTION = Direction("en", "de")


def _pairs() -> list[tuple[str, ...]]:
    corpora = ("help-en-de/train", "multi30k/train", "ntrex/test")
    sides = ([line for name in corpora for line in read_lines(DATA / f"{name}.{code}")] for code in DIRECTION)
    return list(zip(*sides, strict=True))


def ours(threads: int) -> tuple[float, str]:
    text, words, pairs, counts = (WORK / "cleaning" / name for name in ("text", "words", "pairs.npy", "counts.tsv"))

    def clean() -> None:
        tokenize_table(text=text, identify=True, threads=threads, words=words)
        corpora = {"all": Selection(filters=Filters())}
        clean_pairs(text=text, words=words, direction=DIRECTION, corpora=corpora, pairs=pairs, counts=counts)

    for rows in (_pairs()[:10], _pairs()):
        write_table(text, DIRECTION, rows)
        parts = Parts(corpora=(Part(name="all", start=0, stop=len(rows), held_out=0),))
        (text / "parts.json").write_text(parts.model_dump_json())
        seconds, _ = timed(clean)
    return len(rows) / seconds, f"{len(rows):,} pairs"


@cache
def _moses(language: str) -> object:
    return import_module("sacremoses").MosesTokenizer(language)


def _kept(identifier: str, pair: tuple[str, ...]) -> bool:
    lengths = [len(_moses(code).tokenize(text, escape=False)) for code, text in zip(DIRECTION, pair, strict=True)]
    languages = tuple(import_module(identifier).classify(text)[0] for text in pair)
    return languages == DIRECTION and 0 < max(lengths) <= min(250, 3 * min(lengths))


def in_turn(identifier: str, step: int, threads: int) -> tuple[float, str]:
    pairs, kept = _pairs()[::step], partial(_kept, identifier)
    kept(pairs[0])
    with Pool(threads) as pool:
        seconds, _ = timed(lambda: pool.map(kept, pairs, 100))
    return len(pairs) / seconds, f"{len(pairs):,} pairs"


def cleaning(threads: int) -> Iterator[Table]:
    alone = {"OMP_NUM_THREADS": "1"}  # each contender has a process for each thread
    figures = {
        "cribmt": measured(ours, threads, **alone),
        "sacremoses, langid": measured(in_turn, "langid", 20, threads, **alone),
        "sacremoses, py3langid": measured(in_turn, "py3langid", 2, threads, **alone),
    }
    yield compared("Cleaning and tokenising", "pairs/s", figures)
