"""Training on the CPU."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import torch

from benchmarks.speed import peer_eole, peer_fairseq
from benchmarks.speed.measure import WORK, Figure, Table, compared, measured, medians, run, timed
from benchmarks.speed.study import DIRECTION, SUBWORDS, TRAIN, bleu, held_out, prepare, recipe
from cribmt.config.models import Decoding
from cribmt.decoding.engine import Engine
from cribmt.interop.fairseq_import import Checkpoint
from cribmt.model.devices import Compute
from cribmt.model.storage import save_model
from cribmt.model.transformer import Blueprint
from cribmt.text.subwords import Subwords
from cribmt.training.batches import epoch_batches, open_tasks
from cribmt.training.trainer import Trainer


def ours(preset: str, optimizer: str, tokens: int, updates: int, threads: int) -> tuple[float, str]:
    chosen, compute = recipe(preset, optimizer=optimizer, batch_tokens=tokens), Compute.choose("auto", threads)
    batches = epoch_batches(open_tasks([TRAIN], chosen, pseudo=False), chosen, 0)
    trainer = Trainer(chosen, Subwords(SUBWORDS), compute, len(batches))
    for part in (batches[:updates], batches[updates : 2 * updates]):
        seconds, _ = timed(lambda part=part: [trainer.update([batch], 1) for batch in part])
    return sum(batch.tokens for batch in part) / seconds, f"{compute}, {tokens:,} tokens a batch"


def _round(preset: str, updates: int, threads: int) -> dict[str, Figure]:
    fairseq, tokens = peer_fairseq.throughput(preset, updates)
    return {
        "cribmt, Adam": measured(ours, preset, "adam", tokens, 2 * updates, threads),
        "cribmt, Muon (the default)": measured(ours, preset, "muon", tokens, updates, threads),
        "fairseq": fairseq,
        "eole": peer_eole.throughput(preset, updates),
    }


def throughput(threads: int) -> Iterator[Table]:
    prepare()
    for preset, updates in (("tiny", 50), ("base", 6)):
        yield compared(f"Training {preset}", "target tokens/s", medians(partial(_round, preset, updates, threads)))


def _scores(model: Path) -> list[float]:
    engine = Engine(model, SUBWORDS, Decoding(), torch.get_num_threads())
    sets = (("dev",), ("test",))
    return [bleu(engine.translate_texts(held_out("en", part), DIRECTION), held_out("de", part)) for part in sets]


def time_to_bleu(threads: int) -> Iterator[Table]:
    """The fewest epochs that reach fairseq's dev BLEU under default settings, from two up by quarters."""
    prepare()
    settings = {"learning_rate": 3e-3, "schedule": "inverse_sqrt", "warmup": 400, "weight_decay": 0}
    done, model = peer_fairseq.train("tiny", epochs=6, **settings), WORK / "model.safetensors"
    checkpoint, size = Checkpoint(peer_fairseq.FOLDER / "tiny/checkpoint_last.pt"), Subwords(SUBWORDS).size
    embedding = {"embedding.weight": checkpoint.embeddings()[0][:size]}
    save_model(model, Blueprint.of(recipe("tiny"), size), embedding | checkpoint.layers()[1])
    goal, note = _scores(model), "BLEU {:.1f} on dev, {:.1f} on test"
    updates = len(epoch_batches(open_tasks([TRAIN], recipe("tiny"), pseudo=False), recipe("tiny"), 0))
    for epochs in count(2, 0.25):
        options = {
            "recipe": recipe("tiny", max_updates=round(epochs * updates)).model_dump_json(),
            "subwords": SUBWORDS,
            "train": TRAIN.model_dump_json(),
            "checkpoints": WORK / "checkpoints",
            "checkpoint-minutes": 10,
            "tensorboard": WORK / "tensorboard",
            "threads": threads,
            "model": model,
            "history": WORK / "history.tsv",
        }
        arguments = (f"--{key}={value}" for key, value in options.items())
        trained = run(sys.executable, "-m", "cribmt", "stage", "train", *arguments, "--dev")
        if (scores := _scores(model))[0] >= goal[0]:
            break
    figures = {
        f"cribmt, epochs: {epochs}": Figure(trained.seconds, trained.megabytes, note.format(*scores)),
        "fairseq, epochs: 6": Figure(done.seconds, done.megabytes, note.format(*goal)),
    }
    yield compared("Time to fairseq's BLEU", "seconds", figures)
