"""The corpus and the trained models that the rows share."""

import sys
from pathlib import Path

import numpy as np
import sacrebleu
import torch

from benchmarks.shared import DATA
from benchmarks.speed.measure import WORK, run
from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Architecture, Recipe
from cribmt.corpus.lines import read_lines
from cribmt.model.storage import load_model, save_model
from cribmt.model.transformer import Transformer

DIRECTION, STUDY = Direction("en", "de"), WORK / "study"
SUBWORDS, MODELS = STUDY / "work/subwords", STUDY / "results/models"
TRAIN = Feed(direction=DIRECTION, ids=STUDY / "work/sets/train/ids", pairs=STUDY / "work/pairs/train.en-de.npy")
DEV = Feed(direction=DIRECTION, ids=STUDY / "work/sets/dev/ids")


def prepare() -> None:
    if not all((MODELS / name / "settings.json").exists() for name in ("bilingual", "crib")):
        config = Path(__file__).with_name("study.yaml")
        run(sys.executable, "-m", "cribmt", "run", "--configfile", config, "train", folder=STUDY, CRIBMT_DATA=str(DATA))


def recipe(preset: str, **training: object) -> Recipe:
    return Recipe.model_validate({"directions": [DIRECTION], "architecture": preset, "training": training})


def held_out(language: str, parts: tuple[str, ...] = ("dev", "test")) -> list[str]:
    return [line for part in parts for line in read_lines(DATA / "help-en-de" / f"{part}.{language}")]


def bleu(translations: list[str], references: list[str]) -> float:
    return sacrebleu.corpus_bleu(translations, [references]).score


def plain_model(preset: str) -> Path:
    """Training `base` takes hours on a CPU, so it is `tiny` grown to that size, computing nearly the same.

    Each of tiny's units is repeated, and the further layers add nothing. All of base's arithmetic is still done.
    """
    path, grown = MODELS / "bilingual/en-de.safetensors", WORK / "base.safetensors"
    if preset == "tiny":
        return path
    tiny = load_model(path, torch.device("cpu"))
    blueprint = tiny.blueprint.model_copy(update={"architecture": Architecture.model_validate("base")})
    weights, small = Transformer(blueprint).state_dict(), tiny.state_dict()
    # Two of base's heads stand for one of tiny's, and each has all of its 32 units twice.
    units, in_heads = np.arange(2048) // 4, np.arange(1536) // 128 * 32 + np.arange(1536) % 32
    for name, weight in weights.items():
        if name not in small:
            weight *= not name.endswith(("output.weight", "reduce.weight"))
        elif name == "embedding.weight":
            weight[:] = small[name][:, units[:512]] / 2
        else:
            value = small[name][(in_heads if "query" in name or "key" in name else units)[: len(weight)]]
            if weight.dim() == 2:
                value = value[:, (in_heads if "output" in name else units)[: weight.shape[1]]] / 4
            value[: 512 * ("query" in name)] *= 0.5**0.5
            weight[:] = value / (2 if name.startswith("norm.") else 1)
    save_model(grown, blueprint, weights)
    return grown
