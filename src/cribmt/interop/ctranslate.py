"""Exports one direction of a plain model to CTranslate2, and translates with the export."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch

from cribmt.config.base import Direction
from cribmt.config.models import Decoding, Fusion
from cribmt.corpus.lines import write_lines
from cribmt.corpus.store import Array, chunks
from cribmt.decoding.backend import Backend, length_limits
from cribmt.errors import CribmtError
from cribmt.model.inputs import Segments
from cribmt.model.storage import load_model
from cribmt.model.transformer import Transformer
from cribmt.text.placeholders import SLOTS
from cribmt.text.subwords import EOS, MAX_SUBWORDS, UNKNOWN, Subwords

Shortlist = tuple[Array, Sequence[Array]]  # the target subwords that any source may need, and those for each id
_BATCH = 16  # sources; a larger batch has a longer shortlist, and is slower even without one


def _specification(model: Transformer, written: Array) -> Any:
    shape, weights = model.blueprint.architecture, {name: x.numpy() for name, x in model.state_dict().items()}
    depths = (shape.encoder_layers, shape.decoder_layers)
    spec = ctranslate2.specs.TransformerSpec.from_config(depths, shape.heads, pre_norm=shape.norm == "pre")

    def linear(part: Any, name: str) -> None:
        part.weight, part.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(part: Any, name: str) -> None:
        part.layer_norm.gamma, part.layer_norm.beta = weights[f"{name}norm.weight"], weights[f"{name}norm.bias"]

    for side, prefix, last in ((spec.encoder, "encoder.layers", "encoder."), (spec.decoder, "decoder", "")):
        side.position_encodings.encodings = model.embedding.sinusoids(4 * MAX_SUBWORDS).numpy()
        if shape.norm == "pre":
            norm(side, last)
        for i, layer in enumerate(side.layer):
            attentions = [(layer.self_attention, "self_attention", ["query_key_value", "output"])]
            if side is spec.decoder:
                attentions.append((layer.attention, "source_attention", ["query", "key_value", "output"]))
            for place, (attention, name, projections) in enumerate(attentions):
                norm(attention, f"{prefix}.{i}.residuals.{place}.")
                for part, projection in zip(attention.linear, projections, strict=True):
                    linear(part, f"{prefix}.{i}.{name}.{projection}")
            norm(layer.ffn, f"{prefix}.{i}.residuals.{len(attentions)}.")
            linear(layer.ffn.linear_0, f"{prefix}.{i}.feed_forward.expand")
            linear(layer.ffn.linear_1, f"{prefix}.{i}.feed_forward.reduce")
    spec.encoder.embeddings[0].weight = weights["embedding.weight"]
    spec.decoder.embeddings.weight = weights.get("target_embedding.weight", weights["embedding.weight"])[written]
    spec.decoder.projection.weight = model.output_weight.detach().numpy()[written]
    spec.decoder.projection.bias = np.where(written == UNKNOWN, -1e4, 0).astype(np.float32)
    return spec


def export(model: Path, subwords: Subwords, direction: Direction, folder: Path, quantization: str) -> str | None:
    """Its tokens are SentencePiece's pieces. Returns the tag that each source must start with, if there is one."""
    loaded = load_model(model, torch.device("cpu"))
    if loaded.blueprint.fusion != Fusion():
        raise CribmtError(f"{model} reads a crib, and CTranslate2 runs only plain models such as bilingual")
    written = loaded.blueprint.writable(subwords, direction.target)
    written[UNKNOWN] = True  # CTranslate2 requires it, so its bias bans it
    spec, pieces = _specification(loaded, np.flatnonzero(written)), np.array(subwords.pieces, object)
    # Where each language has its own subwords, a piece may be another language's too.
    others = np.setdiff1d(np.concatenate([*map(subwords.ids, subwords.languages)]), subwords.ids(direction.source))
    sources = pieces.copy()
    sources[others] = [f"<unused {i}>" for i in others]
    spec.register_source_vocabulary(sources.tolist())
    spec.register_target_vocabulary(pieces[written].tolist())
    spec.config.add_source_eos, spec.config.decoder_start_token = True, pieces[EOS]
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    tag = loaded.blueprint.tag(subwords, direction.target)
    return None if tag is None else pieces[tag]


class Bulk(Backend):
    """One direction of a plain model, on the CPU. With a shortlist, a translation can depend on its batch."""

    def __init__(
        self,
        model: Path,
        subwords: Subwords,
        direction: Direction,
        decoding: Decoding,
        threads: int,
        shortlist: Shortlist | None,
    ) -> None:
        self.subwords, self._decoding, self._listed = subwords, decoding, shortlist is not None
        self._ids = {subwords.pieces[i]: i for i in subwords.ids(direction.target)}
        with tempfile.TemporaryDirectory() as folder:
            tag = export(
                model, subwords, direction, Path(folder), "float32" if decoding.precision == "fp32" else "int8"
            )
            if shortlist:
                self._write_shortlist(shortlist, direction, Path(folder, "vmap.txt"))
            self._translator = ctranslate2.Translator(folder, inter_threads=threads, intra_threads=1)
        self._start = [tag] if tag else []

    def _write_shortlist(self, shortlist: Shortlist, direction: Direction, path: Path) -> None:
        """Each source subword may also be copied."""
        pieces, (common, linked) = self.subwords.pieces, shortlist
        rows: list[tuple[str, Iterable[int]]] = [
            ("", common),
            *((pieces[i], [i, *linked[i]]) for i in self.subwords.ids(direction.source)),
        ]
        write_lines(path, (f"{key}\t{' '.join(pieces[i] for i in ids if pieces[i] in self._ids)}" for key, ids in rows))

    def search(self, segments: Segments, target: str, slots: bool = True) -> list[list[int]]:
        pieces, limits = self.subwords.pieces, length_limits(segments.source)
        pending = [
            result
            for rows in chunks(np.arange(len(limits)), _BATCH)
            for result in self._translator.translate_batch(
                [[*self._start, *map(pieces.__getitem__, segments.source[row].tolist())] for row in rows],
                asynchronous=True,
                beam_size=self._decoding.beam,
                length_penalty=self._decoding.length_penalty,
                max_input_length=0,
                max_decoding_length=int(limits[rows].max()),
                suppress_sequences=None if slots else [[slot] for slot in SLOTS],
                use_vmap=self._listed,
            )
        ]
        found = (result.result().hypotheses[0][:limit] for result, limit in zip(pending, limits, strict=True))
        return [[self._ids[piece] for piece in row] for row in found]
