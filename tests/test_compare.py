import csv
import json
import subprocess
import sys

import pytest
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest

from cribmt.cli.main import main
from cribmt.config.schema import Scoring
from cribmt.evaluation.scores import Scorer


def compare(capsys, *arguments):
    main(["compare", "--json", *map(str, arguments)])
    return json.loads(capsys.readouterr().out)


def test_wmt22s_official_scores_and_sacrebleus_p_values(data, capsys):
    folder = data / "wmt22-systems"
    reference, systems = (
        folder / "en-de.ref.A.de",
        [folder / f"en-de.hyp.{name}.de" for name in ("OpenNMT", "PROMT")],
    )
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        *systems,
        "-m",
        "bleu",
        "chrf",
        "--paired-bs",
    ]
    peer = subprocess.Popen([*command, "-f", "text", "-q"], stdout=subprocess.PIPE, text=True)
    rows = compare(capsys, "--ref", reference, "--to", "de", *systems)
    with (folder / "automatic-scores.tsv").open() as file:
        official = {
            (r["system"], r["metric"]): r["score"] for r in csv.DictReader(file, delimiter="\t") if r["pair"] == "en-de"
        }
    assert round(rows[0]["score"], 3) == 35.685
    assert [row["score"] for row in rows] == pytest.approx(
        [float(official[name, f"{metric}-A"]) for name in ("OpenNMT", "PROMT") for metric in ("bleu", "chrf")]
    )
    assert list(rows[0]) == ["system", "metric", "score", "ci_low", "ci_high", "p_value"]
    assert rows[0]["p_value"] is None
    assert all(row["ci_low"] < row["score"] < row["ci_high"] for row in rows)
    theirs = peer.communicate()[0]
    assert all(f"(p = {row['p_value']:.4f})" in theirs for row in rows[2:])


def test_p_values_and_intervals_are_sacrebleus_where_systems_are_close(data):
    paths = [data / "wmt22-systems/en-de.ref.A.de", *sorted(data.glob("wmt22-systems/en-de.hyp.*"))]
    reference, *systems = (path.read_text().splitlines()[:151] for path in paths)
    named = [(str(i), system) for i, system in enumerate(systems)]
    signatures, theirs = PairedTest(named, {"bleu": BLEU(), "chrf": CHRF()}, [reference], "bs")()
    for i, scores in enumerate(Scorer(reference, "de", Scoring()).compare(systems)):
        for score, name in zip(scores, ("BLEU", "chrF2"), strict=True):
            assert (score.score, score.p_value) == (theirs[name][i].score, theirs[name][i].p_value)
            assert (score.ci_high - score.ci_low) / 2 == pytest.approx(theirs[name][i].ci, abs=1e-4)
            assert score.signature == str(signatures[name])
    assert sum(result.p_value > 0.01 for result in theirs["BLEU"][1:]) > 3


@pytest.fixture
def files(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_bytes(text.encode())
        return [tmp_path / name for name in texts]

    return write


def test_the_same_translation_saved_otherwise_is_not_a_significant_change(files, capsys):
    text = "Das ist ein kleines Haus.\nEs steht am See und ist rot.\n"
    paths = files(ref=text.replace("rot", "blau"), a=text, b="\ufeff" + text.replace("\n", "\r\n").rstrip())
    rows = compare(capsys, "--to", "de", "--ref", *paths)
    assert rows[2]["score"] == rows[0]["score"]
    assert [row["p_value"] for row in rows[2:]] == [1, 1]


def test_options_and_the_language_choose_how_text_is_split(files, capsys):
    def bleu(reference, text, *options):
        return compare(capsys, *options, "--ref", *files(ref=reference, a=text))[0]["score"]

    assert bleu("Das ist ein Haus.", "das ist ein haus .", "--to", "de") < 50
    assert bleu("Das ist ein Haus.", "das ist ein haus .", "--to", "de", "--lowercase", "--tokenized") == pytest.approx(
        100
    )
    for language, reference, text in (
        ("ja", "私は毎朝公園を散歩します。", "私は毎朝公園を走ります。"),
        ("zh-CN", "我每天在公园散步。", "我每天在公园跑步。"),
    ):
        assert bleu(reference, text, "--to", language) > 30 > bleu(reference, text, "--to", "de")


def test_files_of_unequal_length_are_refused(files):
    with pytest.raises(SystemExit, match=r"a has 1 lines, but .*ref has 2"):
        main(["compare", "--to", "de", "--ref", *map(str, files(ref="x\ny\n", a="x\n"))])


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "cribmt", "--help"], capture_output=True, text=True
    )
    assert "compare" in result.stdout
    assert not {"torch", "numpy", "pydantic"} & set(result.stderr.split())
