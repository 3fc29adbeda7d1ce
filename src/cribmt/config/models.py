"""Settings for a model, its training, its search and its examples."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cribmt.config.base import Count, Direction, OnePath, Settings, Share, added

Precision = Literal["auto", "fp32", "bf16", "fp16"]
TrainingEngine = Literal["cribmt", "fairseq"]

PRESETS: dict[str, dict[str, int]] = {
    "tiny": {"width": 128, "feed_forward": 512, "heads": 4, "encoder_layers": 3, "decoder_layers": 2},
    "small": {"width": 256, "feed_forward": 1024, "heads": 4, "encoder_layers": 6, "decoder_layers": 3},
    "base": {"width": 512, "feed_forward": 2048, "heads": 8, "encoder_layers": 6, "decoder_layers": 6},
    "big": {"width": 1024, "feed_forward": 4096, "heads": 16, "encoder_layers": 6, "decoder_layers": 6},
}


class Architecture(Settings):
    """A preset's name, or a mapping that changes a preset (`tiny` unless it names one)."""

    width: Count
    feed_forward: Count
    heads: Count
    encoder_layers: Count
    decoder_layers: Count
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    norm: Literal["pre", "post"] = "pre"

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, value: Any) -> Any:
        changes = {"preset": value} if isinstance(value, str) else value
        if not isinstance(changes, dict):
            return value
        preset = str(changes.get("preset", "tiny"))
        if preset not in PRESETS:
            raise ValueError(f"unknown model {preset!r}; choose from {', '.join(PRESETS)}")
        return PRESETS[preset] | {key: value for key, value in changes.items() if key != "preset"}

    @model_validator(mode="after")
    def _divisible(self) -> Self:
        if self.width % self.heads or self.width % 2 or self.width < 4:
            raise ValueError(f"width {self.width} must be even, at least 4 and a multiple of {self.heads} heads")
        return self


class Training(Settings):
    epochs: Count = 10
    max_updates: Count | None = None
    patience: Count | None = None
    batch_tokens: Count | None = None
    accumulate: Count = 1
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    schedule: Literal["linear", "inverse_sqrt"] = "linear"
    warmup: Count | None = None
    weight_decay: Annotated[float, Field(ge=0)] | None = None
    clip_norm: Annotated[float, Field(gt=0)] | None = 1.0
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0.1
    temperature: Annotated[float, Field(gt=0)] = 5.0
    average: Count = 1
    precision: Precision = "auto"
    init_from: OnePath | None = added(None)

    @property
    def open_ended(self) -> bool:
        """Whether no update depends on how many follow it."""
        return self.schedule == "inverse_sqrt" and self.warmup is not None and self.weight_decay is not None

    def peak_rate(self, width: int) -> float:
        """The learning rate after the warm-up. Wider models need lower ones, and so does fine-tuning."""
        return self.learning_rate or {"muon": 0.64, "adam": 0.256}[self.optimizer] / width / (
            4 if self.init_from else 1
        )

    def tokens_per_batch(self, corpus_tokens: int) -> int:
        """A small corpus needs small batches to get enough updates, and a large one keeps a GPU busy."""
        return self.batch_tokens or min(8192, max(1024, corpus_tokens // 1000))

    def decay(self, width: int, total: int) -> float:
        """By default, the weights forget their past over about a quarter of a short run. Fine-tuned ones must not."""
        if self.weight_decay is not None:
            return self.weight_decay
        return 0.1 if self.init_from else min(1.0, max(0.1, 4 / (self.peak_rate(width) * total)))

    def warmup_updates(self, total: int) -> int:
        return self.warmup or min(4000, max(1, total // 10))


class Decoding(Settings):
    beam: Annotated[int, Field(ge=1, le=100)] = 4
    length_penalty: Annotated[float, Field(ge=0)] = 1.0
    batch_tokens: Count = 16000
    precision: Precision | Literal["int8"] = "auto"


class Retrieval(Settings):
    engine: Literal["embedded", "lucene"] = "embedded"
    candidates: Annotated[int, Field(ge=1, le=1000)] = 10
    rerank: Literal["fms", "fasttext"] = "fms"
    min_score: Share = 0.3


class Fusion(Settings):
    """Which cribs a model reads, and how."""

    auxiliary: Literal["concatenated", "gated"] | None = None
    example: Literal["attended", "masked", "gated", "marked"] | None = None

    @model_validator(mode="after")
    def _one_crib_beside_the_source(self) -> Self:
        if self.auxiliary == "gated" and self.example:
            raise ValueError("a gated auxiliary cannot be combined with an example")
        return self


class Recipe(Settings):
    """All that decides a model's weights, apart from the text. Systems with equal recipes share the model."""

    directions: tuple[Direction, ...]
    architecture: Architecture
    training: Training
    seed: int = 1
    engine: TrainingEngine = "cribmt"
    fusion: Fusion = Field(default_factory=Fusion)
    auxiliary_dropout: Share = 0.0
    reuse_loss: bool = False
    auxiliary: tuple[str, ...] = ()
    pseudo: tuple[str, ...] = ()
    retrieval: Retrieval | None = None
    pivot_corpora: bool = False
    plain_loss: bool = added(False)
    human: tuple[str, ...] = added(())

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(direction.target for direction in self.directions))
