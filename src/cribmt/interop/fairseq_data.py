"""Writes what `fairseq-preprocess` and `fairseq-train` need to train a recipe. A subword is written as its id."""

import math
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cribmt.config.feeds import Feed
from cribmt.config.models import Recipe
from cribmt.corpus.lines import write_lines
from cribmt.corpus.store import Array
from cribmt.model.transformer import Blueprint
from cribmt.text.subwords import MASK, Subwords
from cribmt.training.batches import Task, batch_size, open_tasks, temperature_counts, total_updates
from cribmt.training.checkpoints import training_key


def _write_pairs(prefix: Path, parts: Sequence[tuple[Task, Array]], recipe: Recipe, subwords: Subwords) -> None:
    def line(*ids: int | None) -> str:
        return " ".join(str(i) for i in ids if i is not None)

    tag = partial(Blueprint.of(recipe, subwords.size).tag, subwords)
    sources = (line(tag(task.target_language), *task.segments.source[row]) for task, rows in parts for row in rows)
    write_lines(prefix.with_suffix(".source"), sources)
    write_lines(prefix.with_suffix(".target"), (line(*task.target[row]) for task, rows in parts for row in rows))


def _options(recipe: Recipe, updates: int, batch_tokens: int) -> dict[str, object]:
    """fairseq-train's options. True is a flag, and None or False leaves one out."""
    model, training = recipe.architecture, recipe.training
    options: dict[str, object] = {
        "arch": "transformer",
        "share-all-embeddings": True,
        "dropout": model.dropout,
    }
    for side, layers in (("encoder", model.encoder_layers), ("decoder", model.decoder_layers)):
        options[f"{side}-layers"] = layers
        options[f"{side}-embed-dim"] = model.width
        options[f"{side}-ffn-embed-dim"] = model.feed_forward
        options[f"{side}-attention-heads"] = model.heads
        options[f"{side}-normalize-before"] = model.norm == "pre"
    linear = training.schedule == "linear"
    return options | {
        "criterion": "label_smoothed_cross_entropy",
        "label-smoothing": training.label_smoothing,
        "optimizer": "adam",
        "adam-betas": "(0.9, 0.98)",
        "weight-decay": training.decay(model.width, updates),
        "clip-norm": training.clip_norm,
        "lr": training.peak_rate(model.width),
        "lr-scheduler": "polynomial_decay" if linear else "inverse_sqrt",
        "total-num-update": updates if linear else None,
        "warmup-updates": training.warmup_updates(updates),
        "max-tokens": batch_tokens,
        "required-batch-size-multiple": 1,
        "update-freq": training.accumulate,
        "max-epoch": training.epochs,
        "max-update": training.max_updates,
        "patience": training.patience,
        "fp16": training.precision == "fp16",
        "seed": recipe.seed,
        "skip-invalid-size-inputs-valid-test": True,
        "no-epoch-checkpoints": True,
        "save-interval-updates": 5000,
        "keep-interval-updates": 1,
        "distributed-world-size": 1,  # more GPUs would multiply the batch
        "num-workers": 0,
        "log-format": "json",
    }


def write_fairseq_data(*, recipe: Recipe, subwords: Path, train: list[Feed], dev: list[Feed], data: Path) -> None:
    """Write a recipe's pairs, dictionary and options for fairseq, and the key of its checkpoints."""
    vocabulary, random = Subwords(subwords), np.random.default_rng(recipe.seed)
    tasks, dev_tasks = open_tasks(train, recipe, pseudo=False), open_tasks(dev, recipe, pseudo=False)
    # fairseq reads the same file in every epoch, so the temperature repeats pairs and never leaves any out.
    sizes = np.array([len(task.rows) for task in tasks])
    counts = temperature_counts(sizes.tolist(), recipe.training.temperature)
    counts = np.ceil(counts * (sizes / counts).max()).astype(int)
    drawn = [(task, np.resize(random.permutation(task.rows), count)) for task, count in zip(tasks, counts, strict=True)]
    _write_pairs(data / "train", drawn, recipe, vocabulary)
    # Without a dev set, a few training pairs stand in: fairseq then keeps about its last epoch, as our trainer does.
    checks = [(task, task.rows) for task in dev_tasks] or [(task, task.rows[:100]) for task in tasks]
    _write_pairs(data / "valid", checks, recipe, vocabulary)
    write_lines(data / "dict.txt", (f"{i} 1" for i in range(MASK, vocabulary.size)))

    # fairseq counts padding and the longer side, so it makes up to a quarter more batches than our trainer.
    updates = math.ceil(1.25 * total_updates(tasks, recipe) * counts.sum() / sizes.sum())
    options = _options(recipe, min(updates, recipe.training.max_updates or updates), batch_size(tasks, recipe))
    lines = (
        f"--{name}" if value is True else f"--{name} {shlex.quote(str(value))}"
        for name, value in options.items()
        if value is not None and value is not False
    )
    write_lines(data / "options", lines)
    write_lines(data / "key", [training_key(recipe, [data])])
