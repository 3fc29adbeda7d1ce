import numpy as np
from thot.alignment import FastAlignModel

from cribmt.corpus.store import Ragged
from cribmt.memory import fast_align
from cribmt.memory.align import Aligner
from cribmt.memory.mask import lacking, noise
from cribmt.text.words import word_hashes


def hashes(text):
    return word_hashes(text.split())


def test_the_aligner_learns_a_lexicon_against_the_diagonal(tmp_path):
    chance = np.random.default_rng(0)
    meanings = [chance.permutation(30)[:6] for _ in range(400)]
    orders = [np.argsort(np.arange(6) + chance.normal(0, 1.5, 6)) for _ in meanings]
    source = Ragged.of([word_hashes(f"s{i}" for i in row) for row in meanings], np.int64)
    target = Ragged.of(
        [word_hashes(f"t{i}" for i in row[order]) for row, order in zip(meanings, orders, strict=True)],
        np.int64,
    )
    Aligner.train(source, target, np.arange(380), threads=2).save(tmp_path / "aligner.npz")
    aligner = Aligner.load(tmp_path / "aligner.npz")
    for row in range(380, 400):
        assert (aligner.links(source[row], target[row]) == np.eye(6, dtype=bool)[:, orders[row]]).all()
    assert aligner.links(source[0], hashes("")).shape == (6, 0)


def test_the_aligner_agrees_with_thots_fast_align(data):
    sides = [(data / "multi30k" / f"val.{code}").read_text().lower().splitlines() for code in ("en", "de")]
    sources, targets = ([line.split() for line in side] for side in sides)
    peer = FastAlignModel()
    for pair in zip(sources, targets, strict=True):
        peer.add_sentence_pair(*pair)
    peer.start_training()
    for _ in range(4):
        peer.train()
    peer.end_training()
    x, y = (Ragged.of(list(map(word_hashes, side)), np.int64) for side in (sources, targets))
    model = fast_align.train(x, y, np.arange(len(x)))
    same = [
        (fast_align.best_links(*model, x[i], y[i]) == theirs.to_numpy()).all(0)
        for i, (_, theirs) in enumerate(peer.get_best_alignments(sources, targets))
    ]
    assert np.concatenate(same).mean() > 0.93


def test_noise_is_what_is_linked_to_words_the_source_lacks():
    x, x_m = hashes("Close the red file"), hashes("close the blue door")
    links = np.zeros((4, 5), bool)  # yᵐ: bitte die blaue Tür schließen
    links[[0, 1, 2, 3], [4, 1, 2, 3]] = True
    assert noise(x, x_m, links).tolist() == [False, False, True, True, False]


def test_a_masked_reference_keeps_what_the_example_has():
    assert lacking(hashes("Die rote Datei schließen"), hashes("die blaue Tür schließen")).tolist() == [
        False,
        True,
        True,
        False,
    ]
