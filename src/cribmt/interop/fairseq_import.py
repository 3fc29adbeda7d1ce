"""Imports a fairseq Transformer, with equal logits. Needs no fairseq, and runs no code from the checkpoint."""

import json
import pickle
import re
import shutil
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cribmt.config.base import Direction
from cribmt.config.history import Epoch
from cribmt.config.models import Architecture, Fusion, Recipe
from cribmt.corpus.lines import read_lines
from cribmt.corpus.records import write_records
from cribmt.errors import CribmtError
from cribmt.model.storage import save_model
from cribmt.model.transformer import Blueprint
from cribmt.text.subwords import MASK, UNKNOWN, Manifest, Subwords

_EMBEDDINGS = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)
_NOT_WEIGHTS = re.compile(r"\.(version|_float_tensor)$")


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with torch.serialization.safe_globals([Namespace]):
                state = torch.load(path, map_location="cpu", weights_only=True)
            self._weights: dict[str, Tensor] = {
                k: v.float() for k, v in state["model"].items() if not _NOT_WEIGHTS.search(k)
            }
            options = state.get("args") or state["cfg"]["model"]
        except (pickle.UnpicklingError, RuntimeError, KeyError, TypeError, EOFError) as error:
            raise CribmtError(f"{path} is not a fairseq checkpoint of plain tensors and settings: {error}") from None
        self._options: Mapping[str, Any] = vars(options) if isinstance(options, Namespace) else options

    def _option(self, side: str, name: str) -> Any:
        return self._options.get(f"{side}_{name}") or self._options.get(side, {}).get(name)

    def _take(self, name: str) -> Tensor:
        if name not in self._weights:
            raise CribmtError(f"{self.path} is not a plain fairseq Transformer: it lacks {name}")
        return self._weights.pop(name)

    def embeddings(self) -> list[Tensor]:
        """The source's, the target's and the output's."""
        output = self._weights.pop("decoder.embed_out", self._weights.get(_EMBEDDINGS[1]))
        if output is not None:
            self._weights.setdefault(_EMBEDDINGS[2], output)
        return [self._take(name) for name in _EMBEDDINGS]

    def layers(self) -> tuple[Architecture, dict[str, Tensor]]:
        """All the weights that `embeddings` left, under our names."""
        options, weights = self._options, {}
        pre = "encoder.layer_norm.weight" in self._weights
        heads = {self._option(side, "attention_heads") for side in ("encoder", "decoder")}
        unusual = options.get("no_scale_embedding") or options.get("no_token_positional_embeddings")
        if unusual or options.get("activation_fn", "relu") != "relu" or len(heads) > 1:
            raise CribmtError(f"{self.path}: only ReLU, scaled embeddings, sinusoids and one count of heads import")

        def copy(ours: str, *theirs: str) -> None:
            for kind in ("weight", "bias"):
                weights[f"{ours}.{kind}"] = torch.cat([self._take(f"{name}.{kind}") for name in theirs])

        depths = {}
        for side, prefix in (("encoder", "encoder.layers"), ("decoder", "decoder")):
            depths[side] = sum(bool(re.fullmatch(rf"{side}\.layers\.\d+\.fc1\.bias", name)) for name in self._weights)
            for i in range(depths[side]):
                ours, theirs, norms = f"{prefix}.{i}", f"{side}.layers.{i}", ["self_attn", "final"]
                copy(f"{ours}.self_attention.query_key_value", *(f"{theirs}.self_attn.{x}_proj" for x in "qkv"))
                copy(f"{ours}.self_attention.output", f"{theirs}.self_attn.out_proj")
                copy(f"{ours}.feed_forward.expand", f"{theirs}.fc1")
                copy(f"{ours}.feed_forward.reduce", f"{theirs}.fc2")
                if side == "decoder":
                    norms.insert(1, "encoder_attn")
                    copy(f"{ours}.source_attention.query", f"{theirs}.encoder_attn.q_proj")
                    copy(
                        f"{ours}.source_attention.key_value",
                        *(f"{theirs}.encoder_attn.{x}_proj" for x in "kv"),
                    )
                    copy(f"{ours}.source_attention.output", f"{theirs}.encoder_attn.out_proj")
                for place, norm in enumerate(norms):
                    copy(f"{ours}.residuals.{place}.norm", f"{theirs}.{norm}_layer_norm")
        if pre:
            copy("encoder.norm", "encoder.layer_norm")
            copy("norm", "decoder.layer_norm")
        shapes = {tensor.shape for name, tensor in weights.items() if name.endswith("expand.weight")}
        if self._weights or len(shapes) != 1:
            found = next(iter(self._weights), "layers of different sizes")
            raise CribmtError(f"{self.path} is not a plain fairseq Transformer: it has {found}")
        feed_forward, width = shapes.pop()
        architecture = Architecture(
            width=width,
            feed_forward=feed_forward,
            heads=heads.pop(),
            encoder_layers=depths["encoder"],
            decoder_layers=depths["decoder"],
            norm="pre" if pre else "post",
        )
        return architecture, weights


def import_trained(*, trained: Path, recipe: Recipe, subwords: Path, model: Path, history: Path) -> None:
    """Import the model that fairseq trained for a recipe."""
    checkpoint, size = Checkpoint(trained / "checkpoint_best.pt"), Subwords(subwords).size
    embedding = checkpoint.embeddings()[0][:size]  # fairseq may round its dictionary up
    save_model(model, Blueprint.of(recipe, size), checkpoint.layers()[1] | {"embedding.weight": embedding})
    write_records(history, Epoch, _epochs(list(read_lines(trained / "log"))))


def _epochs(log: Sequence[str]) -> list[Epoch]:
    figures: dict[int, dict[str, str]] = {}
    for line in log:
        if found := re.search(r'\{"epoch": \d+, "(train|valid)_loss".*\}', line):
            entry = json.loads(found[0])
            figures.setdefault(entry["epoch"], {}).update(entry)
    return [
        Epoch(
            epoch=epoch,
            updates=int(entry["train_num_updates"]),
            seconds=float(entry["train_wall"]),
            train_loss=float(entry["train_nll_loss"]) * np.log(2),  # fairseq counts bits
            dev_loss=float(entry["valid_nll_loss"]) * np.log(2),
        )
        for epoch, entry in figures.items()
    ]


def import_checkpoint(
    *,
    checkpoint: Path,
    direction: Direction,
    models: list[Path],
    dictionaries: list[Path],
    subwords: Path,
    model: Path,
) -> None:
    """Import a user's checkpoint, given the SentencePiece model and the dictionary of its source and its target."""
    files = {language: f"{language}.model" for language in direction}
    subwords.mkdir(parents=True, exist_ok=True)
    for name, path in zip(files.values(), models, strict=True):
        shutil.copyfile(path, subwords / name)
    (subwords / "subwords.json").write_text(Manifest(models=files).model_dump_json())
    try:
        vocabulary = Subwords(subwords)
    except RuntimeError:
        raise CribmtError(f"{' or '.join(map(str, dict.fromkeys(models)))} is not a SentencePiece model") from None

    theirs = Checkpoint(checkpoint)
    source, target, output = theirs.embeddings()
    rows = []  # for each side, the row of fairseq's embedding that each of our ids takes
    for language, path, embedding in zip(direction, dictionaries, (source, target), strict=True):
        symbols = [line.removesuffix(" #fairseq:overwrite").rpartition(" ")[0] for line in read_lines(path)]
        if MASK + len(symbols) != len(embedding):
            raise CribmtError(f"{path} gives {MASK + len(symbols):,} symbols, but {checkpoint} has {len(embedding):,}")
        places = {symbol: MASK + i for i, symbol in enumerate(symbols)}
        ids = vocabulary.ids(language)
        rows.append(np.minimum(np.arange(vocabulary.size), UNKNOWN))
        rows[-1][ids] = [places.get(vocabulary.pieces[i], UNKNOWN) for i in ids]
        if 2 * np.count_nonzero(rows[-1] > UNKNOWN) < len(symbols):
            raise CribmtError(f"most symbols of {path} are not pieces of the SentencePiece model for {language}")
    architecture, weights = theirs.layers()
    weights |= {
        "embedding.weight": source[rows[0]],
        "target_embedding.weight": target[rows[1]],
        "output": output[rows[1]],
    }
    unwritable = tuple(int(i) for i in vocabulary.ids(direction.target) if rows[1][i] == UNKNOWN)
    blueprint = Blueprint(
        architecture=architecture,
        fusion=Fusion(),
        vocabulary=vocabulary.size,
        tagged=False,
        tied=False,
        unwritable=unwritable,
    )
    save_model(model, blueprint, weights)
