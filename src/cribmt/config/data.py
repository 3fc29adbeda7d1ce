"""Settings for the corpora and their preprocessing."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cribmt.config.base import Count, Direction, Language, OnePath, Settings


def _listed(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    for item in items:
        if not all(isinstance(path, str) for path in (item.values() if isinstance(item, dict) else [item])):
            raise ValueError("give a path, a file for each language, or a list; put a path with {lang} in quotes")
    return items


# A table, line-aligned files with {lang} in their path, or a line-aligned file for each language.
Files = OnePath | dict[str, OnePath]
Paths = Annotated[tuple[Files, ...], BeforeValidator(_listed)]


class Filters(Settings):
    """Which pairs are kept for training. The memory that is looked up is never filtered."""

    deduplicate: bool = True
    drop_equal: bool = False
    min_words: Count = 1
    max_words: Count = 250
    max_ratio: Annotated[float, Field(ge=1)] = 3.0
    ratio_above: Annotated[int, Field(ge=0)] = 10
    language: Literal["confident", "strict", "off"] = "confident"


class Download(Settings):
    name: Literal["libreoffice-help"]
    max_words: Count | None = None


class Corpus(Settings):
    path: Paths = ()
    download: Download | None = None
    train: Paths = ()
    dev: Paths = ()
    test: Paths = ()
    senses: OnePath | None = None  # a MuCoW key for the test set
    languages: tuple[Language, ...] | None = None
    role: Literal["train", "pivot", "memory"] = "train"
    sample: Count | dict[Language, Count] | None = None
    filters: dict[str, Any] = Field(default_factory=dict)

    def pairs(self, direction: Direction) -> int | None:
        """The most training pairs to keep. In a mapping, the target language's number counts before the source's."""
        if isinstance(self.sample, dict):
            return self.sample.get(direction.target, self.sample.get(direction.source))
        return self.sample

    @field_validator("download", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @field_validator("filters")
    @classmethod
    def _known_filters(cls, value: dict[str, Any]) -> dict[str, Any]:
        Filters.model_validate(value)
        return value

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        bodies = sum(map(bool, (self.path, self.download, self.train)))
        if bodies > 1:
            raise ValueError("give only one of path, download and train")
        if not (bodies or self.dev or self.test):
            raise ValueError("give path, download, train, dev or test")
        if self.sample and not bodies and (self.senses or isinstance(self.sample, dict)):
            raise ValueError("a test set's sample is one number, and does not go with senses")
        if self.senses and not self.test:
            raise ValueError("senses needs the test set that it describes")
        if self.test and self.role != "train":
            raise ValueError(f"a corpus with role {self.role} has no test set; list that as its own corpus")
        return self


class Split(Settings):
    """The most segments that are split off each corpus."""

    dev: Count = 1000
    test: Count = 1000


class SubwordSettings(Settings):
    size: Annotated[int, Field(ge=300)] = 8000
    shared: bool = True
    algorithm: Literal["bpe", "unigram"] = "bpe"
    placeholders: bool = True
