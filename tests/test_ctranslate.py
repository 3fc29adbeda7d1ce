import subprocess
import sys

import ctranslate2
import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor

from cribmt.config.base import Direction
from cribmt.config.models import Decoding
from cribmt.corpus.store import Ragged
from cribmt.decoding.engine import Engine
from cribmt.interop.ctranslate import Bulk
from cribmt.model.inputs import Segments
from cribmt.model.storage import save_model
from cribmt.synthesis.shortlist import shortlist

from test_search import restless_model
from toy import random_ids, write_feed

DIRECTION, GREEDY = Direction("en", "de"), Decoding(beam=1, precision="fp32")


@pytest.mark.parametrize(("norm", "tagged"), [("pre", False), ("post", True)])
def test_the_export_writes_what_our_search_writes(tmp_path, subwords, subwords_folder, norm, tagged):
    model, path = restless_model({}, subwords.size, norm=norm), tmp_path / "model"
    save_model(path, model.blueprint.model_copy(update={"tagged": tagged}), model.state_dict())
    segments = Segments(Ragged.of(random_ids(40, 0)))
    for slots in (True, False):
        found = Bulk(path, subwords, DIRECTION, GREEDY, 2, None).search(segments, "de", slots)
        assert found == Engine(path, subwords_folder, GREEDY, 1).search(segments, "de", slots)
    assert len({*map(tuple, found)}) > 10

    listed = np.arange(320, 330), [[i + 30] for i in range(subwords.size - 30)] + [[]] * 30
    found = Bulk(path, subwords, DIRECTION, GREEDY, 1, listed).search(Segments(Ragged.of([[301, 305]] * 2)), "de")
    assert set() < {*found[0]} <= {*range(320, 330), 301, 305, 331, 335}


def test_a_shortlist_holds_each_subwords_translation(tmp_path):
    chance = np.random.default_rng(0)
    sources = [chance.integers(0, 1000, 8) for _ in range(3000)]
    feed = write_feed(tmp_path, sources, [np.append(row + 1000, 2000) for row in sources])
    np.save(tmp_path / "pairs.npy", np.arange(3000))
    common, linked = shortlist(feed.model_copy(update={"pairs": tmp_path / "pairs.npy"}), 2001)
    assert common[0] == 2000
    assert all(i + 1000 in {*common, *linked[i]} and len(linked[i]) <= 25 for i in range(1000))


@pytest.mark.xdist_group("workflow")
def test_an_exported_folder_works_with_the_two_libraries_alone(finished, tmp_path):
    def export(name):
        command = [sys.executable, "-m", "cribmt", "export", finished / "results/models" / name, tmp_path / name]
        return subprocess.run(command, capture_output=True, text=True).stderr

    assert "only plain models" in export("crib")
    assert "wrote" in export("bilingual")
    source, target = (SentencePieceProcessor(f"{tmp_path}/bilingual/{side}.spm") for side in ("source", "target"))
    lines = (finished / "results/test_sets/toy/en.txt").read_text().splitlines()
    results = ctranslate2.Translator(f"{tmp_path}/bilingual").translate_batch(source.encode(lines, out_type=str))
    expected = (finished / "results/translations/bilingual/toy.en-de/single.txt").read_text().splitlines()
    assert sum(target.decode(found.hypotheses[0]) == line for found, line in zip(results, expected, strict=True)) >= 36
