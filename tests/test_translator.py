"""cribmt.Translator, and the commands `translate` and `match`."""

import json
import shutil
import stat
import subprocess
import sys

import pytest

from cribmt import CribmtError, Translator
from cribmt.cli.main import main
from cribmt.config.systems import CATALOGUE, System
from cribmt.corpus.markup import placeholders
from cribmt.decoding import engine

from toy import ROOT, SETTINGS, lexicon, po, snakemake, tmx, toy_rows, write_config, write_corpora, xliff

pytestmark = pytest.mark.xdist_group("workflow")

EN, DE = lexicon("en"), lexicon("de")
SOURCE, TARGET = (" ".join(words[:7]) + "." for words in (EN, DE))  # longer than any segment of the memory


@pytest.fixture
def model(finished):
    return finished / "results/models/crib"


@pytest.fixture
def translator(model):
    return Translator.load(model, threads=1)


def cribmt(*arguments, text=""):
    command = [sys.executable, "-m", "cribmt", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True)


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_moved_folder_translates_as_the_workflow_did(finished, tmp_path, name):
    folder, mode = shutil.copytree(finished / "results/models" / name, tmp_path / "m"), System(name=name).modes[-1]
    sources = (finished / "results/test_sets/toy/en.txt").read_text().splitlines()
    (expected,) = finished.glob(f"results/translations/{name}/toy.en-de/{mode}*.txt")
    assert Translator.load(folder, threads=1).translate(sources) == expected.read_text().splitlines()


def test_int8_reaches_the_engine_and_changes_few_translations(finished, model, monkeypatch, capfd):
    asked, sources = [], finished / "results/test_sets/toy/en.txt"
    monkeypatch.setattr(engine, "has_int8", lambda *given: asked.append(given) or True)
    expected = Translator.load(model, threads=1).translate(sources.read_text().splitlines())
    assert not asked
    main(["translate", str(model), str(sources), "--int8", "--threads=1"])
    same = [a == b for a, b in zip(capfd.readouterr().out.splitlines(), expected, strict=True)]
    assert asked
    assert sum(same) > 0.8 * len(same)


def test_a_folder_of_format_1_translates_as_it_did():
    folder = ROOT / "tests/format1"
    sources, expected = ((folder / name).read_text().splitlines() for name in ("sources.txt", "translations.txt"))
    assert Translator.load(folder, threads=1).translate(sources) == expected


def test_a_broken_or_newer_folder_is_refused(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "m")
    (folder / "en-de.safetensors").unlink()
    with pytest.raises(CribmtError, match=r"lacks en-de\.safetensors"):
        Translator.load(folder)
    (folder / "settings.json").write_text('{"format": 99}')
    with pytest.raises(CribmtError, match="needs a newer cribmt"):
        Translator.load(folder)
    with pytest.raises(CribmtError, match="not a system's folder"):
        Translator.load(tmp_path)


def test_loading_runs_no_pickle(model):
    script = "import sys, cribmt.decoding.engine\nfrom cribmt import Translator\n"
    script += "sys.addaudithook(lambda event, a: event == 'pickle.find_class' and print(sys._getframe(1).f_code))\n"
    script += f"print(Translator.load(sys.argv[1]).translate([{SOURCE!r}]))"
    *callers, output = subprocess.check_output([sys.executable, "-c", script, model], text=True).splitlines()
    assert DE[0] in output
    assert all("numba" in caller for caller in callers)  # it keeps its compiled code that way, beside the package


def test_a_correction_changes_its_segment_and_its_neighbours(translator):
    neighbour = SOURCE.replace(EN[6], EN[7])
    assert all(DE[20] not in text for text in translator.translate([SOURCE, neighbour]))
    translator.add(SOURCE, corrected := TARGET.replace(DE[2], DE[20]))
    first, second = translator.explain([SOURCE, neighbour])
    assert first == (corrected, "memory", (SOURCE, corrected, 1.0))
    assert (second.origin, second.match.target, second.match.score) == ("model", corrected, 7 / 8)
    assert DE[20] in second.text


def test_context_wins_then_date_then_file(translator, tmp_path):
    def add(name, *entries):
        lines = (
            json.dumps({"en": "Open", "de": de, "context": context, "date": date}) for de, context, date in entries
        )
        (tmp_path / name).write_text("\n".join(lines))
        translator.add_memory(tmp_path / name)
        return translator.translate(["Open", "Open"], contexts=["state", "other"])

    assert add("a.jsonl", ("Offen", "state", "2020-01-01"), ("neu", "", "2024-01-01"), ("alt", "", "2021-01-01")) == [
        "Offen",
        "neu",
    ]
    assert translator.explain(["Open it"])[0].match.target == "neu"
    assert add("b.jsonl", ("älter", "", "2019-01-01")) == ["Offen", "neu"]
    assert translator.explain(["Open it"])[0].match.target == "neu"
    assert add("c.jsonl", ("später", "", "")) == ["Offen", "später"]


def test_the_index_is_cached_privately_until_the_file_changes(model, tmp_path, cache):
    def translated(word):
        (tmp_path / "m.csv").write_text(f"en,de\nOpen,{word}\n")
        translator = Translator.load(model, own_memory=False)
        assert translator.add_memory(tmp_path / "m.csv") == 1
        (layer,) = cache.glob("memories/*/*")
        assert stat.S_IMODE(layer.parent.stat().st_mode) == 0o700
        return translator.translate(["Open"]), (layer.name, (layer / "sources.npy").stat().st_mtime_ns)

    first, again, changed = map(translated, ["eins", "eins", "zwei"])
    assert first == again
    assert (first[0], changed[0]) == (["eins"], ["zwei"])


def test_an_empty_memory_or_none_still_translates(model, tmp_path):
    (tmp_path / "m.tmx").write_text(tmx(""))
    translator, text = Translator.load(model, own_memory=False), f"{EN[0]} {EN[1]} {EN[2]}."
    alone = translator.translate([text])
    assert translator.add_memory(tmp_path / "m.tmx") == 0
    assert translator.translate([text]) == alone == [f"{DE[0]} {DE[1]} {DE[2]}."]


def test_placeholders_layout_and_odd_text_come_through(translator):
    texts = [f"  {EN[0]} %s <b>{EN[1]} {{0}}</b> $VAR %(name)s.\n\n{EN[2]} {EN[3]} %d\n", "%s: %s", "", " "]
    odd = [f"{EN[0]} <mask> <2de> ▁ @@ ||| ，？ 𝐀", "a AND (b~ " * 3000, f"{EN[0]} {EN[1]} {EN[2]}. " * 300]
    first, *rest = translator.translate([*texts, *odd])
    assert sorted(placeholders(first)) == sorted(placeholders(texts[0]))
    assert (first[:2], first[-1], first.count("\n")) == ("  ", "\n", 3)
    assert rest[:3] == ["%s: %s", "", ""]
    assert all(text and "⁇" not in text and "<unk>" not in text for text in rest[3:])
    assert rest[-1].count(DE[2]) == 300


def test_icu_choices_are_left_unless_the_memory_has_them(translator):
    text = "{count, plural, one {# file} other {# files}}"
    assert translator.explain([text])[0][:2] == ("", "icu")
    translator.add(text, known := text.replace("file", "Datei"))
    assert translator.translate([text]) == [known]


def test_misuse_is_named(translator):
    with pytest.raises(TypeError, match="not one string"):
        translator.translate("text")
    with pytest.raises(CribmtError, match="translates en-de"):
        translator.translate(["a"], target="fr")
    with pytest.raises(CribmtError, match="crib was not trained to read fr"):
        translator.translate(["a"], auxiliary={"fr": None})
    with pytest.raises(CribmtError, match=r"gone\.tmx: No such file"):
        translator.add_memory("gone.tmx")
    with pytest.raises(CribmtError, match="more than 1,000,000 characters"):
        translator.translate(["a" * 1_000_001])


def test_an_auxiliary_file_is_read_in_place_of_the_pivots_sentences(finished, tmp_path):
    row, other = toy_rows(2, seed=77)
    (tmp_path / "fr.po").write_text(po(f'msgid "{row["en"]}"\nmsgstr "{other["fr"]}"', "fr"))
    model = finished / "results/models/pivot"  # it reads the auxiliary sentence alone
    found = cribmt("translate", model, "--auxiliary", f"fr={tmp_path / 'fr.po'}", text=row["en"]).stdout
    assert [found.strip()] == Translator.load(model).translate([row["en"]], auxiliary={"fr": [other["fr"]]})
    assert [found.strip()] != Translator.load(model).translate([row["en"]])


def test_text_keeps_its_lines_and_only_data_goes_to_standard_output(model):
    result = cribmt("translate", model, text=f"{SOURCE}\r\n\r\n{EN[0]}\x0c{EN[1]}\u2028{EN[2]}")
    assert [bool(line) for line in result.stdout.splitlines()] == [True, False, True]
    assert result.stderr == "2 translated\n"
    assert "line 2: not plain text" in cribmt("translate", model, text=po("")).stderr


def test_a_po_file_is_filled_above_a_score_and_only_overwritten_when_named(model, tmp_path):
    path, memory = tmp_path / "my app.po", tmp_path / "memory.xlf"
    entries = [("Open %s", "c-format"), (SOURCE.replace(EN[6], EN[7]), "x"), (SOURCE, "x"), ("nothing alike", "x")]
    path.write_text(before := po("\n".join(f'#, {flag}\nmsgid "{text}"\nmsgstr ""\n' for text, flag in entries)))
    units = [("Open %s", "Öffne %d"), (SOURCE, "genau so")]
    memory.write_text(
        xliff("".join(f"<trans-unit><source>{a}</source><target>{b}</target></trans-unit>" for a, b in units))
    )
    options = ["translate", model, "--memory", memory, path, "--min-score", "0.8"]
    shown = [json.loads(line) for line in cribmt(*options, "--json").stdout.splitlines()]
    assert [row["origin"] for row in shown] == ["model", "model", "memory", "no match"]
    assert placeholders(shown[0]["translation"]) == ["%s"]  # the memory's would crash the program
    assert shown[1]["match"] == {"source": SOURCE, "target": "genau so", "score": 7 / 8}
    assert path.read_text() == before
    assert "is a memory" in cribmt(*options, "-o", memory).stderr
    assert "1 left: no match" in cribmt(*options, "-o", path).stderr
    assert path.read_text().count("#, fuzzy") == 3


def test_match_lists_the_best_entries(tmp_path):
    (tmp_path / "m.tsv").write_text("en\tde\nOpen the file\teins\nopen the file\tzwei\nOpen a file\tdrei\nQuit\tvier\n")
    options = ["--memory", tmp_path / "m.tsv", "--from", "en", "--to", "de", "--top", "3", "--min-score", "0.5"]
    lines = cribmt("match", *options, text="Open the file\n\nelse\n").stdout.splitlines()
    first, *rest = (json.loads(line)["matches"] for line in lines)
    assert [(match["target"], match["score"]) for match in first] == [("eins", 1), ("drei", 2 / 3)]
    assert rest == [[], []]


@pytest.mark.slow
def test_fine_tuning_starts_from_an_earlier_folder(model, tmp_path):
    write_corpora(tmp_path)
    brief = {"systems": ["crib"], "subwords": {"size": 333}, "training": {"max_updates": 2, "init_from": "results/x"}}
    write_config(tmp_path, **SETTINGS | brief)
    assert "this run would replace results/x" in snakemake(tmp_path, "--dry-run", check=False)
    write_config(tmp_path, **SETTINGS | brief | {"training": {"max_updates": 2, "init_from": str(model)}})
    snakemake(tmp_path, "train")
    tuned = Translator.load(tmp_path / "results/models/crib", own_memory=False)
    assert tuned.translate([f"{EN[0]} {EN[1]} {EN[2]}."]) == [f"{DE[0]} {DE[1]} {DE[2]}."]
