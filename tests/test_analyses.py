"""Each analysis on a case small enough to work out by hand."""

import numpy as np
import pytest

from cribmt.config.base import Direction
from cribmt.config.history import Epoch
from cribmt.config.schema import Config, Scoring
from cribmt.corpus.lines import write_lines
from cribmt.corpus.records import read_records, write_records
from cribmt.corpus.store import write_column, write_table
from cribmt.evaluation import rows
from cribmt.evaluation.analyses.auxiliaries import correlate_gains, uriel_distances
from cribmt.evaluation.analyses.examples import count_noise, fms_bins, reuse_f1
from cribmt.evaluation.analyses.standings import rank_systems
from cribmt.evaluation.analyses.words import word_f1, word_senses
from cribmt.evaluation.trials import Trial
from cribmt.memory.rerank import MATCH
from cribmt.report.samples import differences
from cribmt.report.study import Study, TrainedModel
from cribmt.report.tables import Table
from cribmt.report.verdict import answer, cautions
from cribmt.text.clean import Cleaning
from cribmt.text.tokenize import tokenize_table

from toy import recipe, toy_rows


def trial(folder, references, **systems):
    write_table(folder / "text", ["en", "de"], [("source", reference) for reference in references])
    for name, lines in systems.items():
        write_lines(folder / name, lines)
    outputs = [{"system": name, "seed": 1, "mode": "single", "path": folder / name} for name in systems]
    return Trial(test_set="set", direction=("en", "de"), text=folder / "text", outputs=outputs)


def training_words(folder, targets):
    write_table(folder / "train", ["de"], [[text] for text in targets])
    tokenize_table(text=folder / "train", identify=False, threads=1, words=folder / "words")
    return folder / "words"


def run(stage, kind, folder, **arguments):
    stage(**arguments, table=folder / "table.tsv")
    return read_records([folder / "table.tsv"], kind)


def test_word_f1_by_frequency(tmp_path):
    np.save(tmp_path / "pairs.npy", np.arange(10))
    words = training_words(tmp_path, ["Haus"] * 10 + ["Baum"] * 10)  # no Baum is among the pairs
    made = trial(tmp_path, ["Haus Haus Baum"], a=["haus Baum Hund Katze"])
    found = run(word_f1, rows.WordF1, tmp_path, trial=made, training_words=words, pairs=tmp_path / "pairs.npy")
    assert [(row.frequency, round(row.precision), row.recall, round(row.f1)) for row in found] == [
        ("<10", 33, 100, 50),
        ("10–49", 100, 50, 67),
    ]


def test_a_wrong_sense_is_covered_but_not_right(tmp_path):
    write_lines(tmp_path / "key", ["1\tx\tbank\tufer\tbank kasse"] * 4)
    made = trial(tmp_path, ["x"] * 4, a=["Am Ufer.", "Die Bank am Ufer", "Die Kasse", "Flussufer"])
    (found,) = run(word_senses, rows.Senses, tmp_path, trial=made, key=tmp_path / "key")
    assert (found.right, found.wrong, found.unknown, found.coverage, round(found.precision)) == (
        1,
        2,
        1,
        75,
        33,
    )


def test_a_bin_includes_its_lower_edge():
    bins = dict(fms_bins(np.array([1, 9 / 10, 7 / 10, 3 / 10, 0.29, 0.19, 0]), np.arange(7)))
    expected = {"0.9–1.0": [0, 1], "0.7–0.8": [2], "0.3–0.4": [3], "0.2–0.3": [4], "0.0–0.2": [5, 6]}
    assert {name: found.tolist() for name, found in bins.items()} == expected


def test_noise_and_reuse_leave_out_stop_words(tmp_path):
    np.save(tmp_path / "matches.npy", np.array([(0, 0.5)], MATCH))
    write_column(tmp_path / "examples/noise", [[False, False, True, True, False, False]], np.bool_)
    common = {
        "trial": trial(tmp_path, ["Der Hund jagt Katzen."], a=["Der Hund frisst Mäuse."]),
        "matches": tmp_path / "matches.npy",
        "training_words": training_words(tmp_path, ["Der Hund jagt graue Mäuse."]),
    }
    (noise,) = run(count_noise, rows.Noise, tmp_path, **common, examples=tmp_path / "examples")
    assert (noise.matched, noise.noisy, noise.matched_after, noise.noisy_after) == (2, 2, 1, 1)
    (reuse,) = run(reuse_f1, rows.Reuse, tmp_path, **common)
    assert (reuse.precision, reuse.recall) == (50, 50)


def test_uriel_puts_german_nearer_to_english_than_distant_languages():
    directions = [Direction("en", code) for code in ("de", "hi", "zh", "et", "ja", "xx")]
    for feature, distances in uriel_distances(directions).items():
        assert list(distances) == directions[:5]
        assert distances[directions[0]] < distances[directions[4]], feature


def test_gains_are_correlated_with_training_size(tmp_path):
    sizes, common = {"de": 900, "fr": 500, "hi": 100}, {"source": "en"}
    gains = (
        rows.AuxiliaryGain(
            **common,
            target=code,
            test_set="t",
            system="s",
            auxiliary="cs",
            single=0,
            bi_source=0,
            gain=1 / size,
        )
        for code, size in sizes.items()
    )
    write_records(tmp_path / "gains", rows.AuxiliaryGain, gains)
    counts = (
        Cleaning(**common, target=code, corpus="c", read=999, held_out=0, kept=size) for code, size in sizes.items()
    )
    write_records(tmp_path / "cleaning", Cleaning, counts)
    found = run(
        correlate_gains,
        rows.Correlation,
        tmp_path,
        gains=tmp_path / "gains",
        cleaning=[tmp_path / "cleaning"],
    )
    assert [row.spearman for row in found[:2]] == [-1, 0.5]  # Paris is nearer to English's place than Berlin


REFERENCES = [row["de"] for row in toy_rows(80)]


def right(rows_):
    return [text if i in rows_ else "falsch falsch falsch falsch" for i, text in enumerate(REFERENCES)]


def study(folder, losses=(2.0, 2.0), **systems):
    run(rank_systems, rows.Standing, folder, trials=[trial(folder, REFERENCES, **systems)], settings=Scoring())
    epochs = (Epoch(epoch=i, updates=i, seconds=1, train_loss=1, dev_loss=loss) for i, loss in enumerate(losses))
    write_records(folder / "history", Epoch, epochs)
    config = Config(corpora={"set": {"path": "x"}}, sources=["en"], targets=["de"], systems=list(systems))
    model = TrainedModel(name="en-de.0", systems=["bilingual"], recipe=recipe(), history=folder / "history")
    return Study(
        config=config,
        models=[model],
        scores=folder,
        tables={"standings": folder / "table.tsv"},
        data=[],
        snakemake="9",
        jobs=[],
    )


def test_the_answer_names_the_best_and_its_ties(tmp_path):
    made = study(tmp_path, bilingual=right(range(20)), example=right(range(3, 60)), egnmt=right(range(20, 80)))
    assert [row.rank for row in made.rows("standings", rows.Standing)] == ["worse", "tied", "best"]
    assert answer(made).startswith("Use egnmt")
    assert answer(made).endswith("(p = 0.001, significant), and ties with example.")
    assert not list(cautions(made))


def test_the_answer_does_not_oversell(tmp_path):
    assert answer(study(tmp_path, bilingual=right(range(3, 60)), egnmt=right(range(20, 80)))).startswith(
        "Nothing clearly"
    )
    assert answer(study(tmp_path, bilingual=right(range(60)), egnmt=right(range(9)))).startswith("Keep the baseline")


def test_undertraining_and_losing_to_the_match_are_said(tmp_path):
    learning, losing = cautions(study(tmp_path, (2.0, 1.9), bilingual=right(range(20)), match=right(range(40))))
    assert learning.startswith("Undertrained")
    assert losing.startswith("Worse than match") and losing.endswith("bilingual.")


@pytest.mark.parametrize(
    ("text", "other", "marked"),
    [("Open the file", "Open a file", ["the"]), ("打开文件", "关闭文件", ["打开"])],
)
def test_differences_are_marked(text, other, marked):
    assert [run for run, differs in differences(text, other) if differs] == marked


def test_latex_is_escaped():
    assert r"my\_set 5\% $\pm$" in Table.of("name", "caption", ["a"], [["my_set 5% ±"]]).latex()
