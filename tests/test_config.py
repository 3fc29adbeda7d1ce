import re
import shutil
import tomllib
from importlib.util import find_spec

import pytest
from ruamel.yaml import YAML

from cribmt.config.load import load_config
from cribmt.config.schema import Config
from cribmt.errors import CribmtError
from cribmt.workflow.plan import Plan
from cribmt.workflow.stages import study

from toy import ROOT, planned, snakemake, toy_rows, write_config, write_tsv


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tsv(tmp_path / "toy corpus.tsv", toy_rows(5))
    for name in ("pair.en", "pair.fr"):
        (tmp_path / name).write_text("a\n")
    return tmp_path


def plan(folder, **changes):
    return Plan(load_config([write_config(folder, **changes)]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trainign": {}}, "unknown key 'trainign'"),
        ({"training": {"epoch": 3}}, "unknown key 'training.epoch'"),
        ({"training": {"epochs": 0}}, "training.epochs: Input should be greater"),
        ({"targets": "de"}, "targets: should be a list, such as [de]"),
        ({"targets": ["German"]}, "'German' is not a language code"),
        ({"targets": ["en"]}, "nothing to translate"),
        ({"targets": ["de", "de"]}, "de is listed twice"),
        (
            {"targets": ["fi"]},
            "no corpus has en-fi training text for the systems (toy corpus.tsv has no column or translation for fi)",
        ),
        ({"systems": ["bisauce"]}, "unknown system 'bisauce'"),
        ({"systems": ["bisource"], "auxiliary": ["de"]}, "neither source nor target"),
        ({"systems": ["bisource"], "auxiliary": ["fi"]}, "en-fi training text for the pivot"),
        ({"systems": [{"name": "egnmt", "engine": "fairseq"}]}, "plain Transformers"),
        ({"systems": [{"name": "egnmt", "training": {"x": 1}}]}, "systems.egnmt: unknown key 'x'"),
        ({"systems": [{"name": "a/b", "like": "match"}]}, "only letters, digits"),
        ({"systems": [{"name": "crib", "modes": ["example-human"]}]}, "needs fusion.auxiliary"),
        ({"systems": [{"name": "bisource", "modes": ["human"]}]}, "a human mode needs `human`"),
        ({"systems": [{"name": "bisource", "human": ["fi"]}]}, "human names fi"),
        ({"training": {"init_from": "gone"}}, "training.init_from: gone is not a system's folder"),
        ({"model": {"heads": 3}}, "multiple of 3 heads"),
        ({"model": "huge"}, "unknown model 'huge'"),
        ({"corpora": {"a": {"path": "gone.tsv"}}}, "corpora.a: gone.tsv: No such file"),
        ({"corpora": {"a": {"path": "pair.{lang}"}}}, "no such file: pair.de"),
        ({"corpora": {"a": {"path": "gone.{lang}"}}}, "no such file: gone.de, gone.en"),
        ({"corpora": {"a": {"train": "toy corpus.tsv"}}}, "no corpus has a test set"),
        ({"corpora": {"a": {"path": "toy corpus.tsv", "filters": {"ratio": 2}}}}, "unknown key"),
        (
            {"corpora": {"a": {"path": "toy corpus.tsv"}, "b": {"test": "pair.{lang}"}}},
            "a source and a target",
        ),
    ],
)
def test_a_bad_config_gets_one_clear_line(folder, changes, message):
    with pytest.raises(CribmtError, match=re.escape(message)) as caught:
        plan(folder, **changes)
    assert "\n" not in str(caught.value)


def test_human_cribs_are_read_only_on_request_and_always_labelled(folder):
    default = plan(folder, systems=["crib"])
    assert default.models.pivot is None
    assert [(recipe.auxiliary, recipe.human) for recipe in default.models.recipes.values()] == [((), ())]

    system = {"name": "crib", "fusion": {"auxiliary": "concatenated"}, "human": ["fr"], "modes": ["example-human"]}
    asked = plan(folder, systems=[system])
    (run,) = asked.runs
    assert (asked.models.pivot, run.output.path.name) == (None, "example-human.fr.txt")
    assert study(asked).label("crib", run.output.mode) == "crib (example-human)"


def test_models_keep_the_names_that_earlier_releases_gave_them(folder):
    """Or else their folders and checkpoints would not be found again."""
    (name,) = plan(folder, model={"preset": "tiny", "dropout": 0}, training={"epochs": 4}).models.recipes
    assert name == "en-de.628a461a"


def test_the_workflow_refuses_a_bad_config_without_a_traceback(folder):
    write_config(folder, beams=4)
    output = snakemake(folder, check=False)
    assert output == f"cribmt: {folder / 'my.yaml'}: unknown key 'beams'\n"
    assert not (folder / "work").exists()


@pytest.mark.parametrize(
    ("changes", "present"),
    [
        ({"systems": [{"name": "bilingual", "engine": "fairseq"}]}, shutil.which("fairseq-train")),
        ({"systems": ["match"], "retrieval": {"engine": "lucene"}}, find_spec("pyserini")),
    ],
)
def test_a_missing_engine_stops_the_run_at_its_start(folder, changes, present):
    if present:
        pytest.skip("the engine is installed")
    write_config(folder, **changes)
    output = snakemake(folder, check=False)
    assert "Run with --sdm conda" in output
    assert "Traceback" not in output
    assert not (folder / "work").exists()


def test_a_config_stands_alone_and_no_is_norwegian(folder):
    (folder / "no.tsv").write_text("en\tno\nyes\tja\n")
    (folder / "my.yaml").write_text("corpora: {a: {path: no.tsv}}\nsources: [en]\ntargets: [no]\nsystems: [match]\n")
    assert load_config([folder / "my.yaml"]).targets == ("no",)
    assert not planned(folder).keys() & {"download", "train_model"}  # the demo's config has both


def test_a_repeated_key_is_refused(folder):
    (folder / "my.yaml").write_text("sources: [en]\nsources: [de]\n")
    with pytest.raises(CribmtError, match="duplicate key"):
        load_config([folder / "my.yaml"])


def test_a_variant_changes_its_row_and_keeps_the_rest(folder):
    variant = {"name": "long", "like": "egnmt", "training": {"epochs": 9}, "reuse_loss": False}
    planning = plan(folder, systems=[variant])
    assert Config.model_validate_json(planning.config.model_dump_json()) == planning.config  # as stages get it
    (made,) = planning.models.recipes.values()
    assert (made.fusion.example, made.reuse_loss) == ("masked", False)
    assert (made.training.epochs, made.training.batch_tokens) == (9, 200)


def test_systems_that_need_the_same_model_share_it(folder):
    models = plan(
        folder, targets=["de", "fr"], auxiliary=["fr", "de"], systems=["multilingual", "pseudo", "pivot"]
    ).models
    assert sorted(map(models.users, models.recipes)) == [["multilingual"], ["pseudo", "pivot"]]
    assert models.users(models.pivot) == ["multilingual"]


def test_a_pivot_corpus_trains_only_the_pivot(folder):
    corpora = {"toy": {"path": "toy corpus.tsv"}, "extra": {"train": "toy corpus.tsv", "role": "pivot"}}
    made = plan(folder, corpora=corpora, systems=["bisource"])
    assert list(made.selections("train", "en-de")) == ["toy"]
    assert list(made.selections("pivot", "en-fr")) == ["toy", "extra"]
    assert made.models.feeds(made.models.pivot, "train")[0].pairs.name == "pivot.en-fr.npy"


def test_the_environments_ask_for_the_packages_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {*project["dependencies"], *project["optional-dependencies"]["lucene"]}
    listed = [YAML().load(path)["dependencies"][-1] for path in (ROOT / "envs").glob("*.yaml")]
    asked = {spec for entry in listed if not isinstance(entry, str) for spec in entry["pip"]}
    assert asked and asked <= wanted
