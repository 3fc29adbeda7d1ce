"""fairseq's commands, on the study's subwords."""

import json
import re
import shlex
import shutil
from pathlib import Path

import torch

from benchmarks.speed.measure import WORK, Figure, Finished, conda_environment, run
from benchmarks.speed.study import DEV, DIRECTION, SUBWORDS, TRAIN, bleu, held_out, recipe
from cribmt.corpus.lines import write_lines
from cribmt.interop.fairseq_data import write_fairseq_data
from cribmt.interop.fairseq_import import Checkpoint
from cribmt.model.storage import load_model
from cribmt.text.placeholders import restore
from cribmt.text.subwords import Subwords

FOLDER = WORK / "fairseq"
TEXT = FOLDER / "text"
_LANGUAGES = ("--source-lang", "source", "--target-lang", "target")


def _call(name: str, *arguments: object) -> Finished:
    return run(conda_environment("fairseq") / "bin" / f"fairseq-{name}", *arguments)


def _binarized(name: str, *parts: object) -> Path:
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    dictionary = ("--joined-dictionary", "--srcdict", TEXT / "dict.txt")
    _call("preprocess", *_LANGUAGES, *dictionary, *parts, "--destdir", FOLDER / name)
    return FOLDER / name


def train(preset: str, *options: object, **training: object) -> Finished:
    """Leaves its last checkpoint in FOLDER / preset."""
    chosen = recipe(preset, optimizer="adam", batch_tokens=2048, **training)
    write_fairseq_data(recipe=chosen, subwords=SUBWORDS, train=[TRAIN], dev=[DEV], data=TEXT)
    if not (FOLDER / "pairs" / "valid.source-target.target.idx").exists():
        _binarized("pairs", "--trainpref", TEXT / "train", "--validpref", TEXT / "valid")
    shutil.rmtree(FOLDER / preset, ignore_errors=True)
    given = shlex.split((TEXT / "options").read_text())
    more = ("--cpu", "--disable-validation", "--no-save-optimizer-state", "--save-dir", FOLDER / preset)
    return _call("train", FOLDER / "pairs", *given, *more, *options)


def throughput(preset: str, updates: int) -> tuple[Figure, int]:
    """Its own count of target tokens a second, after as many updates again; and of target tokens in a batch."""
    done = train(preset, "--log-interval", updates, max_updates=2 * updates)
    last = json.loads(re.findall(r'\{"epoch": \d+, "update".*\}', done.output)[-1])
    return Figure(float(last["wps"]), done.megabytes, "fp32"), round(float(last["wpb"]))


def _with_weights(preset: str, model: Path) -> Path:
    """A checkpoint with our weights. Importing one whose values are their own places shows where each goes."""
    path = FOLDER / preset / "checkpoint_last.pt"
    if not path.exists():
        train(preset, max_updates=1)
    state, ours = torch.load(path, weights_only=False), load_model(model, torch.device("cpu")).state_dict()
    theirs = {name: x for name, x in state["model"].items() if x.dim() and len(x) > 1}
    rows = [(name, row) for name, x in theirs.items() for row in range(len(x))]
    places = torch.arange(len(rows)).float().split([len(x) for x in theirs.values()])
    numbered = {
        name: at.view(-1, *[1] * (x.dim() - 1)).expand_as(x)
        for (name, x), at in zip(theirs.items(), places, strict=True)
    }
    torch.save(state | {"model": numbered}, FOLDER / "checkpoint.pt")
    checkpoint = Checkpoint(FOLDER / "checkpoint.pt")
    embeddings = [("embedding.weight", x) for x in checkpoint.embeddings()]
    for name, numbers in [*embeddings, *checkpoint.layers()[1].items()]:
        for number, values in zip(numbers.reshape(len(numbers), -1)[:, 0].long().tolist(), ours[name], strict=False):
            theirs[rows[number][0]][rows[number][1]] = values
    torch.save(state, FOLDER / "checkpoint.pt")
    return FOLDER / "checkpoint.pt"


def generate(preset: str, model: Path, step: int) -> Figure:
    """Its own count of sentences a second, which leaves out loading, subwords and output."""
    checkpoint, subwords = _with_weights(preset, model), Subwords(SUBWORDS)
    sources, references = (held_out(language)[::step] for language in DIRECTION)
    write_lines(FOLDER / "test.source", (" ".join(map(str, ids)) for ids in subwords.encode(sources, "en")))
    data = _binarized("test", "--only-source", "--testpref", FOLDER / "test")
    shutil.copy(data / "dict.source.txt", data / "dict.target.txt")
    search = ("--beam", 4, "--max-len-a", 3, "--max-len-b", 10, "--max-tokens", 2000)
    done = _call("generate", data, *_LANGUAGES, "--path", checkpoint, "--cpu", *search)
    found = {int(row): ids.split() for row, ids in re.findall(r"(?m)^H-(\d+)\t\S+\t(.*)$", done.output)}
    texts = [subwords.decode([int(i) for i in found[row] if i.isdigit()]) for row in range(len(sources))]
    speed = float(re.findall(r"([\d.]+) sentences/s", done.output)[-1])
    return Figure(speed, done.megabytes, f"BLEU {bleu([*map(restore, sources, texts)], references):.1f}")
