"""What all settings share."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import xxhash
from pydantic import AfterValidator, BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    def digest(self) -> str:
        """Eight characters that tell these settings from any others. Defaults count, so that a release
        which changes one does not take up the old results."""
        return xxhash.xxh3_64_hexdigest(self.model_dump_json().encode())[:8]

    def overridden(self, changes: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | changes)


def added(default: Any) -> Any:
    """A setting that is newer than some stored models. At its default it is left out, so their digests hold."""
    return Field(default, exclude_if=lambda value: value == default)


def _language(code: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}([-_][A-Za-z0-9]{2,8})*", code):
        raise ValueError(f"{code!r} is not a language code such as de or pt-BR")
    return code


def _name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError(f"{name!r} names files, so it may hold only letters, digits, - and _")
    return name


def _expanded(path: str) -> str:
    return str(Path(os.path.expandvars(path)).expanduser())


OnePath = Annotated[str, AfterValidator(_expanded)]
Language = Annotated[str, AfterValidator(_language)]
Name = Annotated[str, AfterValidator(_name)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]


def base_language(code: str) -> str:
    """`pt` for `pt-BR` or `PT_br`."""
    return re.split("[-_]", code)[0].lower()


class Direction(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"
