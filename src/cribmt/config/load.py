"""Reads config files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cribmt.config.schema import Config, explain
from cribmt.errors import CribmtError


def load_config(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Later files change earlier ones, key by key, and `overrides` change them all."""
    merged: dict[str, Any] = {}
    for changes in [*map(_read, paths), overrides or {}]:
        merged = _merge(merged, changes)
    try:
        return Config.model_validate(merged)
    except ValidationError as error:
        raise CribmtError(f"{', '.join(map(str, paths))}: {explain(error)}") from None


def _read(path: Path) -> dict[str, Any]:
    # YAML 1.2, where `no` is Norwegian and a repeated key is an error.
    try:
        content = YAML(typ="safe", pure=True).load(path)
    except YAMLError as error:
        raise CribmtError(f"{path} is not valid YAML: {error}") from None
    except RecursionError:
        raise CribmtError(f"{path} is nested too deeply") from None
    if not isinstance(content, dict):
        raise CribmtError(f"{path} should be a mapping of keys to values")
    return {key: value for key, value in content.items() if value is not None}  # a section with nothing in it


def _merge(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if nested else value
    return merged
