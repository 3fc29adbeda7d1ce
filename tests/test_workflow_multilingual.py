"""Several targets and seeds, a system as its own pivot, and a test set that the user supplies."""

import csv

import pytest

from toy import lexicon, snakemake, toy_rows, write_config, write_tsv

pytestmark = pytest.mark.xdist_group("multilingual")

HOSTILE = "<script>alert(1)</script> =1+1 $x$ {0}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("multilingual"), toy_rows(700)
    write_tsv(folder / "train.tsv", rows)
    tests = [*rows[:4], {"en": "", "de": "leer"}, {"en": HOSTILE, "de": HOSTILE}, *toy_rows(2, seed=9)]
    for code in ("en", "de"):
        (folder / f"news.{code}").write_text("".join(f"{row[code]}\r\n" for row in tests))
    (folder / "key").write_text("".join(f"1\tx\tword\t{row['de'].split()[0]}\t{lexicon('fr')[0]}\n" for row in tests))
    write_tsv(folder / "test.tsv", toy_rows(25, seed=5))
    write_config(
        folder,
        corpora={
            "toy": {"train": "train.tsv", "test": "test.tsv", "sample": {"cs": 400, "fr": 550}},
            "news": {"test": {"en": "news.en", "de": "news.de"}, "senses": "key"},
        },
        targets=["de", "fr", "cs"],
        auxiliary=["de", "fr", "cs"],
        systems=[{"name": "bisource", "own_pivot": True}],
        seeds=[1, 2],
        subwords={"size": 320, "shared": False},
        training={"epochs": 3, "batch_tokens": 200, "average": 2},
        pivot={"shards": 1, "per_segment": 2},
        source_masking={"rates": [0.4], "auxiliary_from": ["clean", "masked"]},
    )
    snakemake(folder)
    return folder / "results"


def table(path, **where):
    with path.open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if where.items() <= row.items()]


def test_the_tag_chooses_the_target_language(results):
    for target in ("de", "fr", "cs"):
        words = (results / f"translations/bisource/toy.en-{target}/single.txt").read_text().replace(".", "").split()
        assert sum(word in lexicon(target) for word in words) > 0.9 * len(words) > 0


def test_each_seed_and_auxiliary_is_scored_and_the_auxiliary_is_never_the_target(results):
    rows = table(results / "scores.tsv", test_set="toy", metric="bleu")
    assert len(rows) == 2 * 3 * 3
    assert all(row["auxiliary"] != row["target"] for row in rows)
    folders = [results / "models" / name / "model.safetensors" for name in ("bisource", "bisource.seed2")]
    assert folders[0].read_bytes() != folders[1].read_bytes()
    (average,) = table(results / "tables/standings.tsv", test_set="toy", mode="single", target="")
    by_seed = [
        sum(float(row["score"]) for row in rows if (row["mode"], row["seed"]) == ("single", seed)) / 3 for seed in "12"
    ]
    assert float(average["bleu"]) == pytest.approx(sum(by_seed) / 2, abs=1e-4)
    assert float(average["seed_sd"]) == pytest.approx(abs(by_seed[0] - by_seed[1]) / 2**0.5, abs=1e-4)


def test_a_supplied_test_set_keeps_its_lines_and_its_overlap_is_scored_apart(results):
    lines = (results / "translations/bisource/news.en-de/single.txt").read_text().split("\n")[:-1]
    assert [bool(line) for line in lines] == [True] * 4 + [False] + [True] * 3
    assert [(row["segments"], row["seen"]) for row in table(results / "tables/overlap.tsv", test_set="news")] == [
        ("7", "4")
    ]
    assert {row["test_set"] for row in table(results / "scores.tsv")} >= {"news", "news:seen", "news:unseen"}
    assert "4 of the 7 sources of news are in the training text" in (results / "summary.txt").read_text()
    assert {row["held_out"] for row in table(results / "tables/cleaning.tsv")} == {"0"}


def test_the_analyses_of_auxiliaries_run(results):
    masked = table(results / "tables/robustness.tsv")
    assert {row["auxiliary_from"] for row in masked} == {"", "clean", "masked"}
    assert sum(float(row["change"]) for row in masked) < 0
    assert len(table(results / "tables/auxiliary_gain.tsv", test_set="toy")) == 6
    assert len(table(results / "tables/correlations.tsv")) == 5
    assert all(int(row["right"]) > 0 for row in table(results / "tables/senses.tsv"))


def test_markup_in_a_segment_stays_text_in_the_report(results):
    page = (results / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
