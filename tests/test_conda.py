"""examples/lucene-fairseq.yaml in its conda environments, on a small share of LibreOffice's help."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

from cribmt.config.models import Fusion
from cribmt.corpus.lines import write_lines
from cribmt.corpus.store import Ragged, open_table
from cribmt.model.inputs import Segments, build_inputs, framed
from cribmt.model.packing import Tokens
from cribmt.model.storage import load_model
from cribmt.text.subwords import EOS, Subwords

from toy import MICRO, ROOT, snakemake

pytestmark = [pytest.mark.conda, pytest.mark.xdist_group("conda")]

ENVIRONMENTS = Path(os.environ.get("SNAKEMAKE_CONDA_PREFIX", ROOT / ".tools" / "envs"))
ODD_QUERIES = [
    'Insert AND (table OR "row*") field:[a TO b]~ \\',
    " ".join(f"word{i} table" for i in range(1500)),
]


def run(folder, *arguments, **changes):
    small = {
        "corpora": {
            "help": {"download": {"name": "libreoffice-help", "max_words": 4}},
            "odd": {"test": "odd.{lang}"},
        },
        "split": {"dev": 100, "test": 100},
        "subwords": {"size": 1000},
        "model": MICRO,
        "training": {"epochs": 3},
        "pivot": {"training": {"epochs": 2}},
    }
    (folder / "small.yaml").write_text(json.dumps(small | changes))
    configs = ["--configfile", ROOT / "examples/lucene-fairseq.yaml", folder / "small.yaml"]
    snakemake(folder, *configs, "--sdm", "conda", "--conda-prefix", ENVIRONMENTS, *arguments)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    if not shutil.which("conda"):
        pytest.skip("needs conda on the PATH")
    folder = tmp_path_factory.mktemp("conda run")
    write_lines(folder / "odd.en", ODD_QUERIES)
    write_lines(folder / "odd.de", ["Tabelle einfügen"] * 2)
    run(folder)
    return folder


def fairseq(program, *arguments):
    binaries = max(ENVIRONMENTS.glob("*/bin/fairseq-train"), key=os.path.getmtime).parent
    environment = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run([binaries / program, *arguments], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


def assert_equal_logits(checkpoint, data, model, subwords, symbol):
    source, target = subwords.encode(["Insert a table"], "en"), subwords.encode(["Insérer un tableau"], "fr")
    lines = (" ".join(map(symbol, side.values)) for side in (source, target))
    theirs = json.loads(fairseq("python", ROOT / "tests/fairseq_logits.py", checkpoint, data, *lines).splitlines()[-1])
    ours = load_model(model, torch.device("cpu"))
    contexts = ours.encode(build_inputs(Segments(source), Fusion(), None, ours.device))
    logits = ours.output_weight @ ours.decode(Tokens.of(framed(target, [EOS], []), device=ours.device), contexts)[0].T
    shared = [i for i in subwords.ids("fr") if symbol(i) in theirs and symbol(i) not in ("<unk>", "<s>", "</s>")]
    assert len(shared) > 200
    expected = torch.tensor([theirs["</s>"], *(theirs[symbol(i)] for i in shared)])
    torch.testing.assert_close(logits[[EOS, *shared]], expected, atol=1e-4, rtol=1e-4)


def test_every_system_is_scored(finished):
    with (finished / "results/scores.tsv").open() as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if (row["test_set"], row["metric"]) == ("help", "chrf")
        ]
    assert {row["system"] for row in rows} == {"bilingual", "match", "bisource", "egnmt"}
    assert next(float(row["score"]) for row in rows if row["system"] == "match") > 20
    assert list(finished.glob("work/vectors/en.bin"))


def test_lucene_finds_ten_that_share_a_word_and_never_the_segment_itself(finished):
    words = [text.lower().split() for text in open_table(finished / "work/sets/train/words")["en"]]
    (path,) = finished.glob("work/sets/train/retrieval/lucene.*/en-de.candidates")
    candidates = Ragged.open(path)
    assert np.median(candidates.lengths) == candidates.lengths.max() == 10
    for row, found in enumerate(candidates):
        assert all(words[match] != words[row] and {*words[match]} & {*words[row]} for match in found)


def test_lucene_takes_syntax_and_thousands_of_words_as_words(finished):
    (path,) = finished.glob("work/sets/test.odd/retrieval/lucene.*/en-de.candidates")
    assert Ragged.open(path).lengths.tolist() == [10, 10]


def test_the_imported_pivot_has_fairseqs_logits(finished):
    (folder,) = finished.glob("work/fairseq/*")
    model = finished / "work/models" / folder.name / "model.safetensors"
    assert_equal_logits(
        folder / "trained/checkpoint_best.pt",
        folder / "data",
        model,
        Subwords(finished / "work/subwords"),
        str,
    )


def test_a_users_own_checkpoint_serves_as_the_pivot(finished, tmp_path):
    """Post-norm, with three embedding matrices and a dictionary for each side, as fairseq makes by default."""
    subwords, text = Subwords(finished / "work/subwords"), open_table(finished / "work/sets/train/text")
    rows = np.flatnonzero(text["fr"].present)
    for code in ("en", "fr"):
        write_lines(
            tmp_path / f"train.{code}",
            (" ".join(subwords.pieces[i] for i in ids) for ids in subwords.encode(text[code].take(rows), code)),
        )
    data, checkpoint = tmp_path / "data", tmp_path / "checkpoint_last.pt"
    prefixes = [f"--{part}pref={tmp_path / 'train'}" for part in ("train", "valid")]
    fairseq("fairseq-preprocess", "-s", "en", "-t", "fr", *prefixes, "--destdir", data)
    shape = {"layers": 1, "embed-dim": 32, "ffn-embed-dim": 48, "attention-heads": 2}
    options = [f"--{side}-{name}={value}" for side in ("encoder", "decoder") for name, value in shape.items()]
    options += ["--arch=transformer", "--optimizer=adam", "--lr=0.01", "--max-tokens=500", "--max-update=30"]
    fairseq("fairseq-train", data, *options, "--disable-validation", "--num-workers=0", "--save-dir", tmp_path)

    given = {
        "path": checkpoint,
        "subwords": finished / "work/subwords/shared.model",
        "dictionary": data / "dict.{lang}.txt",
    }
    copy = shutil.copytree(finished, tmp_path / "copy", symlinks=True)
    run(copy, "--", "synthesize", pivot={"checkpoint": {key: str(path) for key, path in given.items()}})
    imported = Subwords(copy / "work/models/imported/subwords")
    assert_equal_logits(
        checkpoint,
        data,
        copy / "work/models/imported/model.safetensors",
        imported,
        imported.pieces.__getitem__,
    )
    assert open_table(copy / "work/sets/test.help/auxiliary/imported/en")["fr"].present.mean() > 0.9
