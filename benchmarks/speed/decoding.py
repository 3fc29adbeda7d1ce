"""Translation of the dev and test sets, from text to text."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from benchmarks.speed import peer_fairseq
from benchmarks.speed.measure import Figure, Table, compared, measured, timed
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


def ours(model: str, step: int, threads: int) -> tuple[float, str]:
    engine = Engine(Path(model), SUBWORDS, Decoding(), threads)
    return _speed(lambda texts: engine.translate_texts(texts, DIRECTION), step)


def ctranslate(model: str, step: int, threads: int, listed: bool) -> tuple[float, str]:
    subwords = Subwords(SUBWORDS)
    words = shortlist(TRAIN, subwords.size) if listed else None
    engine = Bulk(Path(model), subwords, DIRECTION, Decoding(), threads, words)
    return _speed(lambda texts: engine.translate_texts(texts, DIRECTION), step)


def with_memory(beam: int, threads: int) -> tuple[float, str]:
    return _speed(Translator.load(MODELS / "crib", beam=beam, threads=threads).translate, 1)


@cache
def _peers(preset: str, threads: int) -> dict[str, Figure]:
    model = plain_model(preset)
    return {
        "fairseq-generate": peer_fairseq.generate(preset, model, STEPS[preset]),
        "CTranslate2, int8": measured(ctranslate, model, STEPS[preset], threads, False),
    }


def search(threads: int) -> Iterator[Table]:
    prepare()
    for preset, step in STEPS.items():
        figures = {"cribmt": measured(ours, plain_model(preset), step, threads)} | _peers(preset, threads)
        yield compared(f"Our own search, {preset}, beam 4", "segments/s", figures)


def synthesis(threads: int) -> Iterator[Table]:
    prepare()
    for preset, step in STEPS.items():
        figures = {"cribmt": measured(ctranslate, plain_model(preset), step, threads, True)} | _peers(preset, threads)
        yield compared(f"Synthetic translation, {preset}, beam 4", "segments/s", figures)


def crib(threads: int) -> Iterator[Table]:
    prepare()
    peer = {"CTranslate2, int8, plain, beam 4": measured(ctranslate, plain_model("tiny"), 1, threads, False)}
    for beam in (1, 4):
        figures = {f"crib, beam {beam}": measured(with_memory, beam, threads)} | peer
        yield compared("crib, with retrieval", "segments/s", figures)
