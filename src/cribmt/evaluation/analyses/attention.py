"""Where the decoder looks, in the source and the crib (Xu et al., Figure 4; Cao et al., Figure 6)."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cribmt.corpus.records import write_records
from cribmt.decoding.engine import Engine
from cribmt.evaluation.probes import Probe
from cribmt.evaluation.rows import Attention, Part
from cribmt.model.inputs import Inputs, Segments, framed
from cribmt.model.packing import Tokens
from cribmt.model.transformer import Transformer
from cribmt.text.subwords import EOS, MASK

_LEGIBLE = 14  # subwords


@torch.inference_mode()
def attention_weights(model: Transformer, inputs: Inputs, prefix: Tokens) -> tuple[Tensor, Tensor | None]:
    """The last layer's weights over one source and over its crib, as the mean of the heads: (steps, keys)."""
    layer, queries, keys = model.layers[-1], list[Tensor](), list[Tensor]()
    hooks = [
        projection.register_forward_hook(lambda _, __, result, found=found: found.append(result))
        for attention in {layer.source_attention, layer.crib_attention}
        for projection, found in ((attention.query, queries), (attention.key_value, keys))
    ]
    model.decode(prefix, model.encode(inputs))
    for hook in hooks:
        hook.remove()
    if layer.example_residual:  # the source is read first, but an example is attended to first
        queries.reverse()

    def weights(i: int, tokens: Tokens) -> Tensor:
        heads = (layer.source_attention.heads, -1)
        q, k = (
            queries[i][: prefix.count].unflatten(1, heads),
            keys[i][: tokens.count].chunk(2, 1)[0].unflatten(1, heads),
        )
        return (torch.einsum("thd,khd->htk", q, k) / k.shape[-1] ** 0.5).softmax(2).mean(0)

    crib = inputs.masked_example or inputs.example or inputs.auxiliary
    return weights(0, inputs.source), None if crib is None else weights(1, crib)


def _legible_row(segments: Segments) -> int:
    """A segment of handy length with a crib and, if there is one, a little noise in its example."""
    crib = segments.example or segments.auxiliary or segments.source
    costs = np.abs(segments.longest - _LEGIBLE) + 1000 * (crib.lengths * segments.source.lengths == 0)
    if segments.masked_example:
        costs = costs + [10 * (not 0 < (ids == MASK).sum() <= len(ids) / 3) for ids in segments.masked_example]
    return int(costs.argmin())


def _map(probe: Probe) -> Iterator[Attention]:
    exactly = probe.decoding.overridden({"precision": "fp32"})
    engine, direction = Engine(probe.model, probe.subwords, exactly, 1), probe.feed.direction
    everything = Segments.open(probe.feed, probe.auxiliary)
    row = _legible_row(everything)
    segments = everything.take(np.array([row]))
    output = engine.subwords.encode(engine.translate(segments, direction), direction.target)
    inputs = engine.inputs(segments, direction.target)
    prefix = Tokens.of(framed(output, [EOS], []), device=engine.model.device)
    over_source, over_crib = attention_weights(engine.model, inputs, prefix)

    ids = inputs.source.ids[: inputs.source.count].tolist()
    names: list[Part] = ["source", "auxiliary"] if segments.marked is None else ["source", "example", "phrases"]
    edges = pairwise([0, *(place + 1 for place, subword in enumerate(ids) if subword == EOS)])
    parts = [(name, ids[a:b], over_source[:, a:b]) for name, (a, b) in zip(names, edges, strict=False)]
    if (crib := inputs.masked_example or inputs.example or inputs.auxiliary) and over_crib is not None:
        parts.append(("example" if inputs.example else "auxiliary", crib.ids[: crib.count].tolist(), over_crib))
    pieces = engine.subwords.pieces
    for sentence, keys, weights in parts:
        for step, written in enumerate([*output.values, EOS]):
            for position, (key, weight) in enumerate(zip(keys, weights[step].tolist(), strict=True)):
                place = {"segment": row + 1, "step": step, "position": position}
                yield Attention(
                    **probe.key,
                    **place,
                    output=pieces[written],
                    sentence=sentence,
                    subword=pieces[key],
                    weight=weight,
                )


def attention_maps(*, probes: list[Probe], table: Path) -> None:
    """Translate one segment for each probe, and write the attention at each step."""
    write_records(table, Attention, (record for probe in probes for record in _map(probe)))
