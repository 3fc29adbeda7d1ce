"""Each fusion must learn a task whose answer is only in the crib, and fail it when given another's."""

from itertools import product

import numpy as np
import pytest

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.config.systems import System
from cribmt.decoding.engine import Engine
from cribmt.model.inputs import Segments
from cribmt.text.marks import KIND, Kind
from cribmt.text.subwords import EOS, MASK

from toy import random_ids, recipe, train, write_feed

SYSTEMS = ["bisource", "bisource-gated", "example", "example-nme", "example-ad", "egnmt", "example-gated", "crib"]


def task(folder, system, count, seed):
    """The target is the source's one word and then the crib, which the source says nothing about."""
    sources, cribs = random_ids(count, seed, 1, 1), random_ids(count, seed + 1, 1, 3)
    targets = [np.concatenate(pair) for pair in zip(sources, cribs, strict=True)]
    if system.fusion.auxiliary:  # in a language of its own
        return write_feed(folder, sources, targets, auxiliary=[crib + 20 for crib in cribs]), targets
    if system.fusion.example == "marked":
        marked = [[*a, EOS, *(b + Kind.KEPT * KIND), EOS] for a, b in zip(sources, cribs, strict=True)]
        return write_feed(folder, sources, targets, marked=marked), targets
    # The masked example hides the first word, so a noise-masked encoder must consult the plain one too.
    hidden, reused = [[MASK, *crib[1:]] for crib in cribs], [[MASK, *crib] for crib in cribs]
    return write_feed(folder, sources, targets, example=cribs, masked_example=hidden, masked_reference=reused), targets


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=pytest.mark.cuda)])
@pytest.mark.parametrize("name", SYSTEMS)
def test_a_fusion_reads_its_crib(tmp_path, subwords, subwords_folder, name, gpu):
    system = System.model_validate(name)
    chosen = recipe(
        fusion=system.fusion,
        reuse_loss=system.reuse_loss,
        plain_loss=system.plain_loss,
        auxiliary=["fr"] if system.fusion.auxiliary else [],
        auxiliary_dropout=0.2,
        training={
            "epochs": 5,
            "batch_tokens": 200,
            "learning_rate": 0.015,
            "precision": "auto" if gpu else "fp32",
        },
    )
    model = train(tmp_path / "run", chosen, subwords_folder, task(tmp_path / "train", system, 3000, 0)[0])
    feed, targets = task(tmp_path / "test", system, 100, 10)
    engine, segments = Engine(model, subwords_folder, Decoding(beam=2), 1), Segments.open(feed, "fr")

    def accuracy(given):
        found = engine.translate(given, Direction("en", "de"))
        return np.mean([text == subwords.decode(ids) for text, ids in zip(found, targets, strict=True)])

    assert accuracy(segments) >= 0.9
    assert accuracy(Segments(segments.source)) <= 0.1
    assert accuracy(segments.take(np.roll(np.arange(100), 1))._replace(source=segments.source)) <= 0.1


def test_one_crib_model_reads_any_subset_of_its_cribs(tmp_path, subwords, subwords_folder):
    """The source gives the target's first word, the example its second and the auxiliary sentence its third."""

    def made(name, count, seed):
        a, b, c = (np.concatenate(random_ids(count, seed + i, 1, 1)) for i in range(3))
        marked = np.stack([a, np.full(count, EOS), b + Kind.KEPT * KIND, np.full(count, EOS)], 1)
        targets = np.stack([a + 20, b, c + 40], 1)
        return write_feed(tmp_path / name, a[:, None], targets, c[:, None] + 60, marked=marked), targets

    chosen = recipe(
        fusion={"example": "marked", "auxiliary": "concatenated"},
        plain_loss=True,
        auxiliary=["fr"],
        auxiliary_dropout=0.5,
        training={"epochs": 5, "batch_tokens": 200, "learning_rate": 0.015},
    )
    model = train(tmp_path / "run", chosen, subwords_folder, made("train", 2000, 0)[0])
    (feed, targets), engine = made("test", 50, 10), Engine(model, subwords_folder, Decoding(beam=1), 1)
    for example, auxiliary in product([False, True], repeat=2):
        segments = Segments.open(feed, "fr" if auxiliary else None)
        found = np.array(engine.search(segments if example else segments._replace(marked=None), "de"))
        assert ((found == targets).mean(0) > 0.9).tolist() == [True, example, auxiliary]
