"""Every system through the whole workflow, and what a change to a finished run rebuilds."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from cribmt.config.systems import CATALOGUE
from cribmt.corpus.split import split_keys
from cribmt.corpus.store import Ragged, open_table

from toy import SETTINGS, planned, snakemake, toy_rows, write_config, write_corpora, write_tsv

pytestmark = pytest.mark.xdist_group("workflow")

STAGE_RULES = {
    "preprocess": "subwords",
    "pivot": "train_model",
    "synthesize": "synthesize_shard",
    "retrieve": "candidates",
    "mask": "mask_examples",
    "train": "train_model",
    "translate": "translate_test_set",
    "evaluate": "score",
    "report": "write_report",
}


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_every_system_is_trained_and_scored(finished):
    rows = table(finished / "results/scores.tsv")
    assert (
        " ".join(rows[0])
        == "system seed mode auxiliary test_set source target metric score ci_low ci_high baseline p_value signature"
    )
    assert {row["system"] for row in rows} == set(CATALOGUE)
    assert all((row["system"] == "bilingual") == (row["p_value"] == "") for row in rows)
    chrf = {(row["system"], row["mode"]): float(row["score"]) for row in rows if row["metric"] == "chrf"}
    assert chrf.keys() >= {("bisource", "single"), ("bisource", "bi-source"), ("pivot", "pivot")}
    assert min(chrf.values()) > 25
    assert chrf["bilingual", "single"] > 80
    for path in finished.glob("results/translations/*/*/*.txt"):
        assert len(path.read_text().splitlines()) == 40


def test_no_held_out_segment_reaches_training_the_pivot_or_a_memory(finished):
    held = [open_table(finished / "work/sets" / name / "text") for name in ("dev", "test.toy")]
    training = open_table(finished / "work/sets/train/text")  # every model and index reads rows of this table
    memory = [
        json.loads(line) for line in (finished / "results/models/egnmt/en-de.memory.jsonl").read_text().splitlines()
    ]
    assert len(training["en"]) > 1400
    assert len(memory) > 900
    for language in ("en", "de", "fr"):
        keys = set(split_keys(text for part in held for text in part[language]))
        assert len(keys) == 70
        assert not keys & set(split_keys(training[language]))
        assert not keys & set(split_keys(entry.get(language, "") for entry in memory))


def test_no_segment_retrieves_itself(finished):
    (candidates,) = finished.glob("work/sets/train/retrieval/*/en-de.candidates")
    sources = list(open_table(finished / "work/sets/train/text")["en"])
    pairs = [(sources[row], sources[match]) for row, found in enumerate(Ragged.open(candidates)) for match in found]
    assert len(pairs) > 900
    assert all(source != example for source, example in pairs)


def test_a_second_run_does_nothing(copy):
    assert planned(copy) == {}
    assert not list(copy.glob("work/checkpoints/*/*"))


def test_how_a_run_is_scheduled_retrains_nothing(copy):
    write_config(copy, **SETTINGS, gpus=4, checkpoint_updates=7, checkpoint_minutes=1)
    assert planned(copy).keys() == {"write_report", "report"}


def test_a_new_beam_retrains_nothing(copy):
    write_config(copy, **SETTINGS, decoding={"beam": 5})
    jobs = planned(copy)
    assert jobs["translate_test_set"] == len(CATALOGUE) - 1
    assert not jobs.keys() & {"train_model", "synthesize_shard", "subwords", "candidates", "mask_examples"}


def test_a_new_system_rebuilds_nothing_else(copy):
    systems = [{"name": "longer", "like": "egnmt", "training": {"epochs": 9}}, *CATALOGUE]
    write_config(copy, **SETTINGS | {"systems": systems})
    assert planned(copy, "train", "translate") == {
        "train_model": 1,
        "package": 1,
        "translate_test_set": 1,
        "train": 1,
        "translate": 1,
    }


def test_a_new_test_set_retrains_nothing(copy):
    write_config(copy, **SETTINGS | {"corpora": SETTINGS["corpora"] | {"more": {"test": "toy corpus.tsv"}}})
    jobs = planned(copy)
    assert jobs["score"] == jobs["merge"] == 1
    assert not jobs.keys() & {"train_model", "subwords", "index", "align", "package"}


def test_an_edited_corpus_rebuilds_what_depends_on_it(copy):
    os.utime(write_tsv(copy / "extra.tsv", toy_rows(100, seed=1), ("en", "fr")), (0, 0))  # even with an old date
    jobs = planned(copy)
    assert jobs["read"] == 1
    assert jobs["train_model"] == len(list(copy.glob("work/models/*")))
    assert "hold_out" not in jobs


@pytest.mark.parametrize("stage", STAGE_RULES)
def test_forcerun_redoes_a_stage_and_nothing_before_it(copy, stage):
    jobs, rules = planned(copy, stage, "--forcerun", stage), list(STAGE_RULES.values())
    assert STAGE_RULES[stage] in jobs
    assert jobs.keys() & set(rules) == {STAGE_RULES[stage]}


@pytest.mark.slow
def test_stage_by_stage_and_in_shards_the_same_seed_gives_the_same_scores(finished, tmp_path):
    write_corpora(tmp_path)
    write_config(tmp_path, **SETTINGS | {"systems": ["bilingual", "bisource", "egnmt", "crib"], "shards": 3})
    firsts = [
        "work/subwords",
        "work/models/*",
        "work/sets/*/auxiliary",
        "work/memory",
        "work/memory/*/aligner.npz",
    ]
    firsts += ["results/models", "results/translations", "results/scores.tsv"]
    for stage, pattern in zip(STAGE_RULES, firsts, strict=False):
        assert not list(tmp_path.glob(pattern))
        snakemake(tmp_path, stage)
        assert list(tmp_path.glob(pattern))
    assert len(list(tmp_path.glob("work/sets/train/**/*.2-of-3"))) == 5  # words, candidates, matches and both cribs
    again = table(tmp_path / "results/scores.tsv")
    assert again == [
        row
        for row in table(finished / "results/scores.tsv")
        if row["system"] in ("bilingual", "bisource", "egnmt", "crib")
    ]
    for path in tmp_path.glob("work/models/*/model.safetensors"):
        assert path.read_bytes() == (finished / path.relative_to(tmp_path)).read_bytes()


def test_a_log_shows_how_to_rerun_its_job(copy):
    pairs = copy / "work/pairs/train.en-de.npy"
    before = pairs.read_bytes()
    pairs.unlink()
    command = shlex.split((copy / "logs/pairs/train.en-de.npy.log").read_text().splitlines()[0])
    subprocess.run([sys.executable, "-m", *command], cwd=copy, check=True)
    assert pairs.read_bytes() == before


def test_the_report_is_one_page_with_every_analysis(finished):
    page = (finished / "results/report.html").read_text()
    figures = {path.stem for path in finished.glob("results/figures/*.svg")}
    assert figures >= {
        "training",
        "fms_bleu.toy",
        "reuse.toy",
        "word_f1.toy",
        "attention.egnmt",
        "attention.bisource",
    }
    assert page.count("<svg") == len(figures)
    assert " src=" not in page
    assert "\\textbf" in (finished / "results/latex/scores.toy.tex").read_text()
    assert str(finished / "results/report.html") in (finished / "results/summary.txt").read_text()
    assert all(f">{stage}</td>" in page for stage in list(STAGE_RULES)[:-1])


def test_attention_sums_to_one_at_each_step(finished):
    totals = {}
    for row in table(finished / "results/tables/attention.tsv"):
        key = (row["system"], row["step"], row["system"] in ("bisource", "crib") or row["sentence"])
        totals[key] = totals.get(key, 0) + float(row["weight"])
    assert len({system for system, _, _ in totals}) == 8
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-4)


def test_snakemakes_own_report_is_made(copy):
    snakemake(copy, "--report", copy / "snakemake.html")
    assert "fms_bleu.toy.svg" in (copy / "snakemake.html").read_text()
