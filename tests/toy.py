"""Made-up languages that translate word for word, and ways to put them through the product."""

import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from cribmt.config.feeds import Feed
from cribmt.config.models import Recipe
from cribmt.config.systems import CATALOGUE
from cribmt.corpus.store import write_column
from cribmt.text.placeholders import protect, restore

ROOT = Path(__file__).parent.parent
LANGUAGES = ("en", "de", "fr", "cs")
MICRO = {"width": 32, "feed_forward": 64, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0}
SETTINGS = {
    "corpora": {"toy": {"path": "toy corpus.tsv"}, "extra": {"train": "extra.tsv", "role": "pivot"}},
    "systems": list(CATALOGUE),
    "training": {"epochs": 4, "batch_tokens": 150},
}


def lexicon(language):
    chance = random.Random(language)
    return chance.sample([a + b + c for a in "bdgklmnprst" for b in "aeiou" for c in ("la", "no", "ri")], 24)


def toy_rows(count, seed=0):
    chance, words = random.Random(seed), {language: lexicon(language) for language in LANGUAGES}
    meanings = (chance.choices(range(24), k=chance.randint(3, 6)) for _ in range(count))
    return [{code: " ".join(words[code][i] for i in meaning) + "." for code in LANGUAGES} for meaning in meanings]


def write_tsv(path, rows, languages=LANGUAGES):
    lines = ["\t".join(languages), *("\t".join(row.get(code, "") for code in languages) for row in rows)]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_config(folder, **changes):
    """JSON is YAML."""
    config = {
        "corpora": {"toy": {"path": "toy corpus.tsv"}},
        "sources": ["en"],
        "targets": ["de"],
        "auxiliary": ["fr"],
        "systems": ["bilingual"],
        "split": {"dev": 30, "test": 40},
        "filters": {"language": "off"},
        "subwords": {"size": 450},
        "model": MICRO,
        "training": {"epochs": 5, "batch_tokens": 200},
        "decoding": {"beam": 2},
        "scoring": {"resamples": 100},
        "threads": 1,
    }
    (folder / "my.yaml").write_text(json.dumps(config | changes))
    return folder / "my.yaml"


def write_corpora(folder):
    rows = toy_rows(900)
    twins = [row | {"en": f"{row['en'].upper()} 12"} for row in rows[:300]]
    write_tsv(folder / "toy corpus.tsv", rows + twins + rows[:50])
    write_tsv(folder / "extra.tsv", rows[::2], ("en", "fr"))


def snakemake(folder, *arguments, config="my.yaml", check=True):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--directory", folder]
    result = subprocess.run(
        [*command, "--configfile", folder / config, "--cores", "2", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert (result.returncode == 0) == check, result.stdout[-6000:]
    return result.stdout


def planned(folder, *arguments, **options):
    """How many jobs of each rule a run would have."""
    output = snakemake(folder, "--dry-run", *arguments, **options)
    table = output.rpartition("Job stats:")[2] if "Job stats:" in output else ""
    return {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", table) if rule != "total"}


def write_feed(folder, source, target, auxiliary=None, **examples):
    """An en-de feed from rows of ids."""
    write_column(folder / "ids" / "en", source, np.int32)
    write_column(folder / "ids" / "de", target, np.int32)
    if auxiliary is not None:
        write_column(folder / "auxiliary" / "fr.ids", auxiliary, np.int32)
    for name, rows in examples.items():
        write_column(folder / "examples" / name, rows, np.int64 if name == "marked" else np.int32)
    return Feed(
        direction=("en", "de"),
        ids=folder / "ids",
        auxiliary=None if auxiliary is None else folder / "auxiliary",
        examples=folder / "examples" if examples else None,
    )


def random_ids(count, seed, shortest=2, longest=6):
    """Ids from 300 up are ordinary pieces of the tests' vocabulary."""
    chance = np.random.default_rng(seed)
    return [chance.integers(300, 312, chance.integers(shortest, longest + 1)) for _ in range(count)]


def recipe(model=None, **changes):
    training = {"epochs": 2, "batch_tokens": 150, "precision": "fp32"} | changes.pop("training", {})
    return Recipe(directions=[("en", "de")], architecture=MICRO | (model or {}), training=training, **changes)


def training_options(folder, chosen, subwords, feed, dev=None, minutes=10, threads=1, **changes):
    folder.mkdir(exist_ok=True)
    return {
        "recipe": chosen,
        "subwords": subwords,
        "train": [feed],
        "dev": [dev] if dev else [],
        "checkpoints": folder / "checkpoints",
        "checkpoint_minutes": minutes,
        "tensorboard": folder / "tensorboard",
        "threads": threads,
        "model": folder / "model.safetensors",
        "history": folder / "history.tsv",
    } | changes


def train(folder, *arguments, **changes):
    from cribmt.training.loop import train_model

    train_model(**training_options(folder, *arguments, **changes))
    return folder / "model.safetensors"


def training_command(folder, *arguments, **changes):
    """The arguments of Python that do the same, with a log as in the rule."""
    command = ["-m", "cribmt", "stage", "train", "--log", f"{folder}.log"]
    for key, value in training_options(folder, *arguments, **changes).items():
        values = value if isinstance(value, list) else [value]
        command += [f"--{key.replace('_', '-')}", *(getattr(v, "model_dump_json", v.__str__)() for v in values)]
    return command


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def tmx(units):
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
    return f'{head}<tmx version="1.4"><header srclang="en"/><body>\n{units}\n</body></tmx>\n'


def xliff(units):
    file = '<file original="a" source-language="en-US" target-language="de" datatype="plaintext">'
    return (
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{file}<body>{units}</body></file></xliff>'
    )


def po(entries, language="de", plurals="nplurals=2; plural=(n != 1);"):
    fields = [f"Language: {language}", "Content-Type: text/plain; charset=UTF-8", f"Plural-Forms: {plurals}"]
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields) + f"\n{entries}\n"


def capitals(text):
    """A stand-in for a translation: the words in capitals, and the placeholders as they are."""
    return restore(text, protect(text).upper())
