"""The whole config."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from cribmt.config.base import Count, Direction, Language, Name, OnePath, Settings, Share
from cribmt.config.data import Corpus, Filters, Split, SubwordSettings
from cribmt.config.models import Architecture, Decoding, Retrieval, Training, TrainingEngine
from cribmt.config.systems import System


class FairseqCheckpoint(Settings):
    """A user's model. In `subwords` and `dictionary`, {lang} stands for each side's language."""

    path: OnePath
    subwords: OnePath
    dictionary: OnePath


class Pivot(Settings):
    """The model that translates sources into the auxiliary languages."""

    engine: TrainingEngine = "cribmt"
    checkpoint: FairseqCheckpoint | None = None
    model: str | dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    # Not the config's `decoding`: the beam of the tests must not change the training data.
    decoding: Decoding = Field(default_factory=Decoding)
    shards: Count = 2
    per_segment: Count | None = None
    ctranslate2: bool = True


class Scoring(Settings):
    lowercase: bool = False
    tokenized: bool = False
    resamples: Annotated[int, Field(ge=100)] = 1000


class SourceMasking(Settings):
    """Xu et al.'s test of robustness, which translates the first test set again at each rate."""

    rates: tuple[Share, ...] = (0.05, 0.1)
    auxiliary_from: tuple[Literal["clean", "masked"], ...] = Field(("clean",), min_length=1)


class Config(Settings):
    corpora: dict[Name, Corpus] = Field(min_length=1)
    sources: tuple[Language, ...] = Field(min_length=1)
    targets: tuple[Language, ...] = Field(min_length=1)
    auxiliary: tuple[Language, ...] = ()
    systems: tuple[System, ...] = Field(min_length=1)
    seeds: tuple[Annotated[int, Field(ge=0)], ...] = Field((1,), min_length=1)
    split: Split = Field(default_factory=Split)
    filters: Filters = Field(default_factory=Filters)
    subwords: SubwordSettings = Field(default_factory=SubwordSettings)
    pivot: Pivot = Field(default_factory=Pivot)
    retrieval: Retrieval = Field(default_factory=Retrieval)
    model: Architecture = Field(default_factory=lambda: Architecture.model_validate("tiny"))
    training: Training = Field(default_factory=Training)
    decoding: Decoding = Field(default_factory=Decoding)
    scoring: Scoring = Field(default_factory=Scoring)
    source_masking: SourceMasking = Field(default_factory=SourceMasking)
    threads: Count = 8
    gpus: Annotated[int, Field(ge=0)] | None = None
    shards: Count | None = None
    checkpoint_minutes: Count = 10
    checkpoint_updates: Count = 5000

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(sorted({*self.sources, *self.targets, *self.auxiliary}))

    @property
    def directions(self) -> tuple[Direction, ...]:
        return tuple(Direction(s, t) for s in self.sources for t in self.targets if s != t)

    @property
    def pivot_directions(self) -> tuple[Direction, ...]:
        return tuple(Direction(s, a) for s in self.sources for a in self.auxiliary if s != a)

    def auxiliaries(self, direction: Direction) -> tuple[str, ...]:
        return tuple(language for language in self.auxiliary if language not in direction)

    def architecture(self, owner: System | Pivot) -> Architecture:
        if isinstance(owner.model, str) or "preset" in owner.model:
            return Architecture.model_validate(owner.model)
        return self.model.overridden(owner.model)

    def training_of(self, owner: System | Pivot) -> Training:
        if owner.engine == "fairseq":
            if self.training.overridden(owner.training).init_from:
                raise ValueError("fairseq cannot start from training.init_from")
            if owner.training.get("optimizer", "adam") != "adam" or owner.training.get("average", 1) != 1:
                raise ValueError("fairseq trains with Adam, and without averaging")
            rate = {} if self.training.optimizer == "adam" else {"learning_rate": None}
            return self.training.overridden({"optimizer": "adam", "average": 1} | rate | owner.training)
        return self.training.overridden(owner.training)

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        lists: dict[str, tuple[object, ...]] = {
            "sources": self.sources,
            "targets": self.targets,
            "auxiliary": self.auxiliary,
            "seeds": self.seeds,
            "systems": tuple(system.name for system in self.systems),
        }
        for key, values in lists.items():
            for value in values:
                if values.count(value) > 1:
                    raise ValueError(f"{key}: {value} is listed twice")
        return self

    @model_validator(mode="after")
    def _possible_languages(self) -> Self:
        if not self.directions:
            raise ValueError(f"{self.sources[0]} is the only source and the only target: nothing to translate")
        if self.pivot.checkpoint and len(self.pivot_directions) != 1:
            raise ValueError("pivot.checkpoint serves one direction: give one source and one auxiliary language")
        for system in self.systems:
            if system.needs_pivot and not any(map(self.auxiliaries, self.directions)):
                raise ValueError(
                    f"system {system.name} needs a language in `auxiliary` that is neither source nor target"
                )
            if unknown := {*system.human} - {*self.languages}:
                raise ValueError(f"system {system.name}: human names {min(unknown)}. List it in `auxiliary` too")
            if unknown := system.model_by_target.keys() - {*self.targets}:
                raise ValueError(f"system {system.name}: model_by_target names {min(unknown)}, which is not a target")
            if system.own_pivot and not set(self.auxiliary) <= set(self.targets):
                raise ValueError(f"system {system.name} is its own pivot, so each auxiliary must be a target")
        return self

    @model_validator(mode="after")
    def _valid_overrides(self) -> Self:
        owners: dict[str, System | Pivot] = {f"systems.{system.name}": system for system in self.systems}
        for where, owner in (owners | {"pivot": self.pivot}).items():
            try:
                self.architecture(owner)
                self.training_of(owner)
                if isinstance(owner, System):
                    self.decoding.overridden(owner.decoding)
                    self.retrieval.overridden(owner.retrieval)
            except ValidationError as error:
                raise ValueError(f"{where}: {explain(error)}") from None
            except ValueError as error:
                raise ValueError(f"{where}: {error}") from None
        return self


def explain(error: ValidationError) -> str:
    """One line about the first problem. An unknown key goes first: a misspelt key is a missing one too."""
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    where = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key {where!r}"
        case "missing":
            return f"the key {where!r} is missing"
        case "value_error":
            message = str(problem["ctx"]["error"])
        case "tuple_type":
            message = f"should be a list, such as [{problem['input']}]"
        case "model_type" | "dict_type":
            message = f"should be a mapping of keys to values, not {problem['input']!r}"
        case _:
            message = f"{problem['msg']}, not {problem['input']!r}"
    return f"{where}: {message}" if where else message
