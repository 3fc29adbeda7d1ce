"""Training on a GPU, beside `torch.nn.Transformer`. The batches are random, with the lengths of news text."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.speed.measure import Figure, Table, compared, timed
from cribmt.config.data import SubwordSettings
from cribmt.config.models import Recipe
from cribmt.corpus.store import Ragged
from cribmt.model.devices import Compute
from cribmt.model.inputs import Segments, framed
from cribmt.text.learn_subwords import learn_from
from cribmt.text.subwords import EOS, PAD, Subwords
from cribmt.training.batches import Batch, Task, epoch_batches
from cribmt.training.trainer import Trainer

VOCABULARY = 32_000
Update = Callable[[Batch], object]


def _batches(recipe: Recipe) -> list[Batch]:
    random = np.random.default_rng(0)
    lengths = random.gamma(3, 9, 50_000).clip(2, 200)
    sides = (np.ceil(lengths * random.uniform(0.85, 1.15, len(lengths))).astype(int) for _ in range(2))
    source, target = (Ragged.cut(random.integers(9, VOCABULARY, side.sum(), np.int32), side) for side in sides)
    return epoch_batches([Task("de", np.arange(len(lengths)), Segments(source), target)], recipe, 0)


def _ours(recipe: Recipe, compute: Compute) -> Update:
    with tempfile.TemporaryDirectory() as folder:
        learn_from({"en": ["any text"], "de": ["will do"]}, SubwordSettings(size=300), Path(folder))
        subwords = Subwords(Path(folder))
    subwords.size = VOCABULARY
    trainer = Trainer(recipe, subwords, compute, 1000)
    return lambda batch: trainer.update([batch], 1)


def _stock(recipe: Recipe, compute: Compute) -> Update:
    shape, device = recipe.architecture, compute.device
    sizes = (shape.width, shape.heads, shape.encoder_layers, shape.decoder_layers, shape.feed_forward, shape.dropout)
    model = nn.Transformer(*sizes, batch_first=True, norm_first=True, device=device)
    words, places = (nn.Embedding(count, shape.width, device=device) for count in (VOCABULARY, 256))
    weights = [*model.parameters(), words.weight, places.weight]
    optimizer = torch.optim.AdamW(weights, 1e-5, fused=True)

    def padded(rows: Ragged) -> torch.Tensor:
        grid = np.full((len(rows), rows.lengths.max()), PAD)
        grid[np.arange(grid.shape[1]) < rows.lengths[:, None]] = rows.values
        return torch.from_numpy(grid).to(device, non_blocking=True)

    def update(batch: Batch) -> None:
        source = padded(framed(batch.segments.source, [], [EOS]))
        target = padded(framed(batch.task.target.take(batch.rows), [EOS], [EOS]))
        causal, empty = model.generate_square_subsequent_mask(target.shape[1] - 1, device), source == PAD
        with compute.autocast():
            x, y = (words(ids) + places.weight[: ids.shape[1]] for ids in (source, target[:, :-1]))
            masks = {"src_key_padding_mask": empty, "memory_key_padding_mask": empty}
            logits = model(x, y, tgt_mask=causal, tgt_is_causal=True, **masks).flatten(0, 1) @ words.weight.T
            loss = functional.cross_entropy(logits, target[:, 1:].flatten(), ignore_index=PAD, label_smoothing=0.1)
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return update


def _seconds(work: Callable[[], object], device: torch.device) -> float:
    """Of a second call."""
    wait = torch.get_device_module(device).synchronize
    return [timed(lambda: (work(), wait()))[0] for _ in range(2)][1]


def table(preset: str, compute: Compute, tokens: int, updates: int) -> Table:
    training = {"optimizer": "adam", "batch_tokens": tokens}
    recipe = Recipe.model_validate({"directions": [("en", "de")], "architecture": preset, "training": training})
    batches, shape, device = _batches(recipe)[:updates], recipe.architecture, compute.device
    matrix = torch.randn(tokens, tokens, device=device, dtype=compute.dtype)
    ceiling = 20 * 2 * tokens**3 / _seconds(lambda: [(matrix @ matrix)[0, 0].clone() for _ in range(20)], device)
    layer = 4 * shape.width + 2 * shape.feed_forward
    per_token = 6 * shape.width * (shape.encoder_layers * layer + shape.decoder_layers * (layer + 4 * shape.width))
    figures = {}
    for name, build in (("cribmt", _ours), ("torch.nn.Transformer", _stock)):
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats()
        update = build(recipe, compute)
        speed = sum(b.tokens for b in batches) / _seconds(lambda update=update: [*map(update, batches)], device)
        share = speed * (per_token + 6 * shape.width * VOCABULARY) / ceiling
        note = f"{share:.0%} of {ceiling / 1e12:.1f} TFLOP/s"
        figures[name] = Figure(speed, torch.cuda.max_memory_allocated() / 2**20 if device.type == "cuda" else 0, note)
        del update
    return compared(f"Training {preset} on {compute}", "target tokens/s", figures)


def gpu(threads: int) -> Iterator[Table]:
    if not torch.cuda.is_available():
        sys.exit("torch sees no GPU")
    yield from (table(preset, Compute.choose("bf16", threads), 8192, 60) for preset in ("base", "big"))
