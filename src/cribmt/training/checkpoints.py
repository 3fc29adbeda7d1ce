"""Resumable checkpoints. They live outside Snakemake's outputs, which it deletes when a job fails."""

import os
import pickle
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import xxhash

from cribmt.config.models import Recipe
from cribmt.errors import CribmtError

# Raise it when a checkpoint's content, or the order of the batches, changes.
_VERSION = 1


def training_key(recipe: Recipe, inputs: Iterable[Path]) -> str:
    """A hash of the settings and of every byte of the data."""
    digest = xxhash.xxh3_64(f"{_VERSION} {recipe.model_dump_json()}".encode())
    for path in inputs:
        for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
            with file.open("rb") as stream:
                while block := stream.read(2**20):
                    digest.update(block)
    return digest.hexdigest()


class Checkpoints:
    """The saved states of one training run, in a folder that no other settings or data lead to."""

    def __init__(self, root: Path, key: str) -> None:
        self._root = root
        self.folder = root / key
        self.folder.mkdir(parents=True, exist_ok=True)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.pt"

    def save(self, name: str, state: dict[str, Any]) -> None:
        """Either the whole new state is there afterwards, or the old one."""
        draft = self.folder / f"{name}.part"
        with draft.open("wb") as file:
            torch.save(state, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path(name))

    def load(self, name: str) -> dict[str, Any]:
        try:
            return torch.load(self.path(name), map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise CribmtError(f"{self.path(name)} is damaged. Delete {self.folder} to train from the start.") from None

    def keep_only(self, prefix: str, names: Iterable[str]) -> None:
        kept = set(map(self.path, names))
        for path in set(self.folder.glob(f"{prefix}*.pt")) - kept:
            path.unlink()

    def clear(self) -> None:
        """Once the model is written, nothing is left to resume, from this run or from one on older data."""
        shutil.rmtree(self._root)
