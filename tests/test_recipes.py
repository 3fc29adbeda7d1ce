import pytest

from cribmt.config.load import load_config
from cribmt.workflow.plan import Plan

from toy import ROOT, planned

TRAININGS = {
    "cao2019-en-de": 3,
    "cao2019-en-es": 3,
    "cao2019-zh-en": 6,
    "xu2021-en-x": 13,  # ten bilingual, multilingual (the pivot too), pseudo (for `pivot` too), bisource
    "xu2021-zh-en-ja": 7,  # two bilingual, multilingual (for `pivot` too), pseudo, two bi-source, the pivot
}
SMALL = sorted(path for name in ("small", "crib") for path in (ROOT / "examples" / name).glob("*.yaml"))
PAIRS = {"aspec-jc": "zh ja", "aspec-je": "en ja", "wmt20": "en ja", "wmt18": "zh en"}


@pytest.mark.parametrize("path", sorted((ROOT / "examples" / "papers").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_papers_recipe_passes_a_dry_run(path, tmp_path):
    config = load_config([path])
    for corpus in config.corpora.values():
        names = [corpus.senses] if corpus.senses else []
        for pattern in (*corpus.train, *corpus.dev, *corpus.test):
            if isinstance(pattern, dict):
                names += pattern.values()
            else:
                folder = pattern.split("/")[-2]
                names += [pattern.format(lang=code) for code in PAIRS.get(folder, "").split() or folder.split("-")[-2:]]
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("stand-in\n")
    jobs = planned(tmp_path, "--quiet", "rules", config=path)
    assert jobs["train_model"] == TRAININGS[path.stem]
    analyses = {
        "xu2021-en-x": {"senses", "correlations", "robustness"},
        "xu2021-zh-en-ja": {"word_f1", "attention"},
    }
    assert jobs.keys() >= analyses.get(path.stem, {"fms_bleu", "noise", "reuse", "attention", "vectors"})


@pytest.mark.parametrize("path", SMALL, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_small_recipe_is_valid(path, data, monkeypatch):
    monkeypatch.setenv("CRIBMT_DATA", str(data))
    assert Plan(load_config([path])).runs.trials
