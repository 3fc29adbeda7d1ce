"""The one model. Its fusion decides which parts it has."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from cribmt.config.base import Settings
from cribmt.config.models import Architecture, Fusion, Recipe
from cribmt.model.attention.padded import Cache
from cribmt.model.decoder import Context, DecoderLayer
from cribmt.model.encoders import Encoder
from cribmt.model.inputs import Inputs
from cribmt.model.layers import Embedding, Encoding, final_norm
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

    def encode(self, inputs: Inputs) -> list[Context]:
        """What each decoder layer attends to."""
        source = self._encode(self.encoder, inputs.source)
        crib = self._encode_crib(inputs, source)
        return [layer.read(source, crib) for layer in self.layers]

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
        return encoder(self.embedding(tokens.ids, tokens.positions, tokens.grid.length), tokens.grid, *others)

    def decode(self, prefix: Tokens, contexts: Sequence[Context]) -> Tensor:
        """The state after each token of whole targets: (tokens, D)."""
        x = self._decoder_embedding(prefix.ids, prefix.positions, prefix.grid.length)
        for layer, context in zip(self.layers, contexts, strict=True):
            x = layer(x, prefix.grid, context, partial(layer.self_attention, grid=prefix.grid, causal=True))
        return self.norm(x)[: prefix.count]

    def step(
        self,
        ids: Tensor,
        position: int,
        parents: Tensor,
        contexts: Sequence[Context],
        caches: Sequence[Cache],
    ) -> Tensor:
        """The state after one more token of K hypotheses for each of B sources: ids (B, K) -> (B * K, D)."""
        # The hypotheses of a source query it like the positions of one target, so they share its keys.
        grid = Grid.full(*ids.shape)
        x = self._decoder_embedding(ids.flatten(), ids.new_full((ids.numel(),), position), position + 1)
        for layer, context, cache in zip(self.layers, contexts, caches, strict=True):
            x = layer(x, grid, context, partial(layer.self_attention.step, cache=cache, parents=parents))
        return self.norm(x)
