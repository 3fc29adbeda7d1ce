"""The catalogue of systems. No code branches on a system's name."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cribmt.config.base import Language, Name, Settings, Share
from cribmt.config.models import Architecture, Fusion, TrainingEngine

Mode = Literal["single", "bi-source", "pivot", "example", "example-auxiliary", "human", "example-human"]
# The modes that read the memory, a synthetic auxiliary sentence, and a human translation.
WITH_EXAMPLES: set[Mode] = {"example", "example-auxiliary", "example-human"}
SYNTHETIC: set[Mode] = {"bi-source", "pivot", "example-auxiliary"}
HUMAN: set[Mode] = {"human", "example-human"}

_BISOURCE = {"trains": "multilingual", "modes": ("single", "bi-source")}
_EXAMPLE = {"modes": ("example",)}

CATALOGUE: dict[str, dict[str, Any]] = {
    # Xu et al. 2021
    "bilingual": {},
    "multilingual": {"trains": "multilingual"},
    "pseudo": {"trains": "multilingual", "pseudo": "all"},
    "pivot": {"trains": "multilingual", "pseudo": "missing", "modes": ("pivot",)},
    "bisource": _BISOURCE | {"fusion": {"auxiliary": "concatenated"}},
    "bisource-gated": _BISOURCE | {"fusion": {"auxiliary": "gated"}},
    # Cao et al. 2019
    "match": _EXAMPLE | {"trains": "nothing"},
    "example": _EXAMPLE | {"fusion": {"example": "attended"}},
    "example-nme": _EXAMPLE | {"fusion": {"example": "masked"}},
    "example-ad": _EXAMPLE | {"fusion": {"example": "attended"}, "reuse_loss": True},
    "egnmt": _EXAMPLE | {"fusion": {"example": "masked"}, "reuse_loss": True},
    "example-gated": _EXAMPLE | {"fusion": {"example": "gated"}},
    # Ours
    "crib": _EXAMPLE | {"trains": "multilingual", "fusion": {"example": "marked"}, "plain_loss": True},
}


class System(Settings):
    """A name from the catalogue, or a mapping that changes the row named by `like` (by default, by `name`)."""

    name: Name
    like: str
    trains: Literal["bilingual", "multilingual", "nothing"] = "bilingual"
    # Adds (synthetic auxiliary, target) pairs: for all auxiliaries, or for those that are not sources.
    pseudo: Literal["all", "missing"] | None = None
    fusion: Fusion = Field(default_factory=Fusion)
    auxiliary_dropout: Share = 0.5
    reuse_loss: bool = False
    plain_loss: bool = False
    human: tuple[Language, ...] = ()
    modes: tuple[Mode, ...] = Field(("single",), min_length=1)
    own_pivot: bool = False
    engine: TrainingEngine = "cribmt"
    # Changes to the config's sections of these names.
    model: str | dict[str, Any] = Field(default_factory=dict)
    model_by_target: dict[str, Architecture] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    decoding: dict[str, Any] = Field(default_factory=dict)
    retrieval: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_catalogue(cls, value: Any) -> Any:
        changes = {"name": value} if isinstance(value, str) else value
        if not isinstance(changes, dict) or "name" not in changes:
            return value
        like = str(changes.get("like", changes["name"]))
        if like not in CATALOGUE:
            raise ValueError(
                f"unknown system {like!r}; choose from {', '.join(CATALOGUE)}, or define a variant with `like`"
            )
        row = CATALOGUE[like]
        if row.get("plain_loss") and isinstance(changes.get("fusion"), dict):  # a further crib, not another way
            changes = changes | {"fusion": row["fusion"] | changes["fusion"]}
        return row | changes | {"like": like}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        marked = self.fusion.example == "marked"
        if (self.human or {*self.modes} & (SYNTHETIC | HUMAN) - {"pivot"}) and not self.fusion.auxiliary:
            raise ValueError("an auxiliary sentence, in `human` or in a mode, needs fusion.auxiliary")
        if {*self.modes} & HUMAN and not self.human:
            raise ValueError("a human mode needs `human`, the languages whose human translations may be read")
        if self.reuse_loss and (marked or not self.fusion.example):
            raise ValueError("reuse_loss needs fusion.example: attended, masked or gated")
        if self.plain_loss and not marked:
            raise ValueError("plain_loss needs fusion.example: marked")
        if self.trains == "nothing" and (self.modes != ("example",) or self.fusion != Fusion()):
            raise ValueError("a system that trains nothing has no fusion, and only the mode example")
        if {*self.modes} & WITH_EXAMPLES and not self.reads_examples:
            raise ValueError("mode example needs fusion.example")
        if self.fusion.example and not marked and (self.pseudo or {"single", "pivot"} & set(self.modes)):
            raise ValueError("a system that reads examples has no pseudo pairs, nor the modes single and pivot")
        if self.engine == "fairseq" and (self.fusion != Fusion() or self.pseudo or self.trains == "nothing"):
            raise ValueError("fairseq trains plain Transformers on real pairs only")
        if self.model_by_target and self.trains != "bilingual":
            raise ValueError("model_by_target needs a model for each direction")
        if self.own_pivot and self.trains != "multilingual":
            raise ValueError("only a multilingual system can be its own pivot")
        return self

    @property
    def reads_examples(self) -> bool:
        return self.trains == "nothing" or self.fusion.example is not None

    @property
    def needs_pivot(self) -> bool:
        return bool(self.reads_synthetic or self.pseudo or "pivot" in self.modes)

    @property
    def reads_synthetic(self) -> bool:
        """A system with human cribs learns from synthetic ones too only if one of its modes reads them."""
        return bool(self.fusion.auxiliary) and (not self.human or bool({*self.modes} & SYNTHETIC))
