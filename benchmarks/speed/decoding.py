"""Translation of the dev and test sets, from text to text."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from benchmarks.speed import peer_fairseq
from benchmarks.speed.measure import Figure, Table, compared, measured, medians, timed
from benchmarks.speed.study import DIRECTION, MODELS, SUBWORDS, TRAIN, bleu, held_out, plain_model, prepare
from cribmt import Translator
from cribmt.config.models import Decoding
from cribmt.decoding.engine import Engine
from cribmt.interop.ctranslate import Bulk
from cribmt.synthesis.shortlist import shortlist
from cribmt.text.subwords import Subwords

STEPS = {"tiny": 1, "base": 5}  # base takes every fifth segment


def _speed(translate: Callable[[list[str]], list[str]], step: int) -> tuple[float, str]:
    """After a few other segments have loaded all that is lazy."""
    sources, references = (held_out(language)[::step] for language in DIRECTION)
    translate([f"{text} Now." for text in sources[:20]])
    seconds, translations = timed(lambda: translate(sources))
    return len(sources) / seconds, f"BLEU {bleu(translations, references):.1f}"


def ours(model: str, step: int, threads: int, int8: bool) -> tuple[float, str]:
    engine = Engine(Path(model), SUBWORDS, Decoding(precision="int8" if int8 else "auto"), threads)
    return _speed(lambda texts: engine.translate_texts(texts, DIRECTION), step)


def ctranslate(model: str, step: int, threads: int, listed: bool) -> tuple[float, str]:
    subwords = Subwords(SUBWORDS)
    words = shortlist(TRAIN, subwords.size) if listed else None
    engine = Bulk(Path(model), subwords, DIRECTION, Decoding(), threads, words)
    return _speed(lambda texts: engine.translate_texts(texts, DIRECTION), step)


def with_memory(beam: int, threads: int, int8: bool) -> tuple[float, str]:
    return _speed(Translator.load(MODELS / "crib", beam=beam, int8=int8, threads=threads).translate, 1)


@cache
def _plain(preset: str, threads: int) -> dict[str, Figure]:
    given = plain_model(preset), STEPS[preset], threads
    return medians(
        lambda: {
            "cribmt": measured(ours, *given, False),
            "cribmt, int8": measured(ours, *given, True),
            "shortlist": measured(ctranslate, *given, True),
            "fairseq-generate": peer_fairseq.generate(preset, *given[:2]),
            "CTranslate2, int8": measured(ctranslate, *given, False),
        }
    )


def _beside_peers(title: str, names: list[str], threads: int) -> Iterator[Table]:
    prepare()
    for preset in STEPS:
        for name in names:
            figures = {key: _plain(preset, threads)[key] for key in (name, "fairseq-generate", "CTranslate2, int8")}
            yield compared(f"{title}, {preset}, beam 4", "segments/s", figures)


def search(threads: int) -> Iterator[Table]:
    return _beside_peers("Our own search", ["cribmt", "cribmt, int8"], threads)


def synthesis(threads: int) -> Iterator[Table]:
    return _beside_peers("Synthetic translation", ["shortlist"], threads)


def crib(threads: int) -> Iterator[Table]:
    prepare()
    peer = "CTranslate2, int8, plain, beam 4"
    ways = {f"crib, beam {beam}{', int8' * int8}": (beam, threads, int8) for beam in (1, 4) for int8 in (False, True)}
    figures = medians(
        lambda: (
            {name: measured(with_memory, *way) for name, way in ways.items()}
            | {peer: measured(ctranslate, plain_model("tiny"), 1, threads, False)}
        )
    )
    for name in ways:
        yield compared("crib, with retrieval", "segments/s", {key: figures[key] for key in (name, peer)})
