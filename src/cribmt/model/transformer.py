"""The one model. Its fusion decides which parts it has."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from cribmt.config.base import Settings
from cribmt.config.models import Architecture, Fusion, Recipe
from cribmt.corpus.store import Array
from cribmt.model.attention.keys import Cache
from cribmt.model.copying import Choice, Copyable, CopyHead, Trail, latest_subwords
from cribmt.model.decoder import Context, DecoderLayer
from cribmt.model.encoders import Encoder
from cribmt.model.inputs import Inputs
from cribmt.model.layers import Embedding, Encoding, Marking, final_norm
from cribmt.model.packing import Grid, Tokens
from cribmt.text.subwords import Subwords


class Blueprint(Settings):
    """All that is needed to build a model, and to give it input."""

    architecture: Architecture
    fusion: Fusion
    vocabulary: int
    tagged: bool  # whether the source starts with the target language's tag
    # Only imported models have three embedding matrices, or subwords that they were never taught to write.
    tied: bool = True
    unwritable: tuple[int, ...] = ()

    @classmethod
    def of(cls, recipe: Recipe, vocabulary: int) -> "Blueprint":
        tagged = len(recipe.targets) > 1
        return cls(architecture=recipe.architecture, fusion=recipe.fusion, vocabulary=vocabulary, tagged=tagged)

    def tag(self, subwords: Subwords, target: str) -> int | None:
        return subwords.tag(target) if self.tagged else None

    def writable(self, subwords: Subwords, target: str, slots: bool = True) -> Array:
        """Which ids the model may write."""
        allowed = subwords.writable(target, slots)
        allowed[list(self.unwritable)] = False
        return allowed


class Encoded(NamedTuple):
    """What the decoder reads of its inputs."""

    contexts: list[Context]  # one for each layer
    copyable: Copyable | None

    def select(self, rows: Tensor) -> "Encoded":
        copyable = None if self.copyable is None else self.copyable.select(rows)
        return Encoded([context.select(rows) for context in self.contexts], copyable)


class Transformer(nn.Module):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        architecture, fusion = blueprint.architecture, blueprint.fusion
        self.embedding = Embedding(blueprint.vocabulary, architecture)
        if not blueprint.tied:
            self.target_embedding = Embedding(blueprint.vocabulary, architecture)
            self.output = nn.Parameter(torch.empty(blueprint.vocabulary, architecture.width))
        self.encoder = Encoder(architecture, architecture.encoder_layers)
        self.layers = [DecoderLayer(architecture, fusion) for _ in range(architecture.decoder_layers)]
        self.decoder = nn.ModuleList(self.layers)
        self.norm = final_norm(architecture)
        if fusion.example in ("masked", "gated"):
            self.plain_example_encoder = Encoder(architecture, 1)
        if fusion.example in ("attended", "masked"):
            self.example_encoder = Encoder(architecture, 1, others=2 if fusion.example == "masked" else 1)
        if fusion.example == "marked":
            self.marking, self.copy_head = Marking(architecture.width), CopyHead(architecture.width)

    @property
    def output_weight(self) -> Tensor:
        """(V, D). Logits are the decoder's states times its transpose."""
        return self.embedding.weight if self.blueprint.tied else self.output

    @property
    def _decoder_embedding(self) -> Embedding:
        return self.embedding if self.blueprint.tied else self.target_embedding

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def encode(self, inputs: Inputs) -> Encoded:
        source = self._encode(self.encoder, inputs.source)
        crib = self._encode_crib(inputs, source)
        copyable = None if inputs.source.marks is None else self.copy_head.read(source, inputs.source)
        return Encoded([layer.read(source, crib) for layer in self.layers], copyable)

    def _encode_crib(self, inputs: Inputs, source: Encoding) -> Encoding | None:
        if inputs.auxiliary is not None:
            return self._encode(self.encoder, inputs.auxiliary)
        if inputs.example is None:
            return None
        if self.blueprint.fusion.example == "attended":
            return self._encode(self.example_encoder, inputs.example, source)
        example = self._encode(self.plain_example_encoder, inputs.example)
        if inputs.masked_example is None:
            return example
        return self._encode(self.example_encoder, inputs.masked_example, example, source)

    def _encode(self, encoder: Encoder, tokens: Tokens, *others: Encoding) -> Encoding:
        x = self.embedding(tokens.ids, tokens.positions, tokens.grid.length)
        return encoder(x if tokens.marks is None else self.marking(x, tokens.marks), tokens.grid, *others)

    def decode(self, prefix: Tokens, encoded: Encoded) -> tuple[Tensor, Choice | None]:
        """The state after each token of whole targets, (tokens, D), and what a copy head makes of it."""
        x = self._decoder_embedding(prefix.ids, prefix.positions, prefix.grid.length)
        look_backs = [partial(layer.self_attention, grid=prefix.grid, causal=True) for layer in self.layers]
        states, choice = self._decode(x, prefix.grid, encoded, look_backs, partial(latest_subwords, prefix))
        return states[: prefix.count], choice

    def step(
        self, latest: Tensor, position: int, parents: Tensor, encoded: Encoded, caches: Sequence[Cache]
    ) -> tuple[Tensor, Choice | None]:
        """The same for K hypotheses of each of B sources, (B * K, D), from their `latest` subwords, (B, K, RUN)."""
        # The hypotheses of a source query it like the positions of one target, so they share its keys.
        grid, ids = Grid.full(*latest.shape[:2]), latest[:, :, 0].flatten()
        x = self._decoder_embedding(ids, torch.full_like(ids, position), position + 1)
        look_backs = [
            partial(layer.self_attention.step, cache=cache, parents=parents)
            for layer, cache in zip(self.layers, caches, strict=True)
        ]
        return self._decode(x, grid, encoded, look_backs, partial(latest.flatten, 0, 1))

    def _decode(
        self,
        x: Tensor,
        grid: Grid,
        encoded: Encoded,
        look_backs: Sequence[Callable[[Tensor], Tensor]],
        latest: Callable[[], Tensor],
    ) -> tuple[Tensor, Choice | None]:
        if copyable := encoded.copyable:
            trail = Trail.of(latest(), grid, copyable)
            x = x + self.copy_head.recall(trail, grid, copyable)
        for layer, context, look_back in zip(self.layers, encoded.contexts, look_backs, strict=True):
            x = layer(x, grid, context, look_back)
        states = self.norm(x)
        return states, self.copy_head(states, trail, grid, copyable) if copyable else None
