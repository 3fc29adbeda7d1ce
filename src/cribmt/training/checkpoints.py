"""Resumable checkpoints. They live outside Snakemake's outputs, which it deletes when a job fails."""

import fcntl
import os
import pickle
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import xxhash

from cribmt.config.models import Recipe
from cribmt.errors import CribmtError, advice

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


@contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """Keeps other jobs out of a model's checkpoints. The system lifts the lock when its process ends, in any way."""
    root.parent.mkdir(parents=True, exist_ok=True)
    with root.with_name(f"{root.name}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CribmtError(
                f"another job is training {root.name}. Let it finish or stop it, then run again."
            ) from None
        yield


class Checkpoints:
    """The saved states of one training run, in a folder that no other settings or data lead to."""

    def __init__(self, root: Path, key: str) -> None:
        self.folder = root / key
        self.folder.mkdir(parents=True, exist_ok=True)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.pt"

    def save(self, name: str, state: dict[str, Any]) -> None:
        """Either the whole new state is there afterwards, or the old one."""
        draft = self.folder / f"{name}.part"
        try:
            with draft.open("wb") as file:
                torch.save(state, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path(name))
        finally:
            draft.unlink(missing_ok=True)

    def load(self, name: str) -> dict[str, Any]:
        try:
            return torch.load(self.path(name), map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            if advice(error):
                raise
            raise CribmtError(f"{self.path(name)} is damaged. Delete {self.folder} to train from the start.") from None

    def keep_only(self, prefix: str, names: Iterable[str]) -> None:
        kept = set(map(self.path, names))
        for path in set(self.folder.glob(f"{prefix}*.pt")) - kept:
            path.unlink()

    def inherit(self, lineage: str, epochs: int) -> None:
        """Starts from the checkpoint of a run that differs only in having fewer epochs, if there is one.

        Each run leaves a file named after its `lineage` and its epochs.
        """
        marks = self.folder.parent.parent.glob(f"*/*/{lineage}.*")
        for count, mark in sorted(((int(mark.suffix[1:]), mark) for mark in marks), reverse=True):
            if count < epochs and not self.path("last").exists():
                with suppress(CribmtError), exclusive(mark.parent.parent):  # not from one that is under way
                    for path in sorted(mark.parent.glob("*.pt")):  # "last" comes last
                        shutil.copyfile(path, self.folder / "last.part")
                        (self.folder / "last.part").replace(self.folder / path.name)
        (self.folder / f"{lineage}.{epochs}").touch()
