"""The training loop: epochs, validation, early stopping, checkpoints and the choice of the final weights."""

import logging
import math
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from threading import Event
from typing import NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor

from cribmt.config.feeds import Feed
from cribmt.config.history import Epoch
from cribmt.config.models import Recipe
from cribmt.corpus.records import write_records
from cribmt.errors import STOPPED, CribmtError
from cribmt.model.devices import Compute
from cribmt.model.storage import save_model
from cribmt.text.subwords import Subwords
from cribmt.training.batches import Batch, Task, epoch_batches, open_tasks, total_updates, validation_batches
from cribmt.training.checkpoints import Checkpoints, exclusive, training_key
from cribmt.training.progress import Progress
from cribmt.training.trainer import Trainer
from cribmt.training.workers import joined_workers

logger = logging.getLogger(__name__)

# Reading a loss waits for the GPU, so losses are read in runs.
_UPDATES_PER_READING = 20


class Place(BaseModel):
    """How far a run has come."""

    history: list[Epoch] = []
    updates: int = 0
    seconds: float = 0.0
    # Within the current epoch:
    batches: int = 0
    nll: float = 0.0
    tokens: int = 0

    @property
    def best(self) -> Epoch:
        """The epoch with the lowest dev loss, or the last where there is no dev set."""
        return min(reversed(self.history), key=lambda epoch: epoch.dev_loss or 0.0)


class Interval(NamedTuple):
    """The most that lies between two checkpoints."""

    seconds: float
    updates: int


class Run:
    def __init__(
        self, trainer: Trainer, train: list[Task], dev: list[Task], store: Checkpoints, interval: Interval
    ) -> None:
        self.trainer, self.tasks, self.store, self.interval = trainer, train, store, interval
        self.recipe, self.training = trainer.recipe, trainer.recipe.training
        self.dev = validation_batches(dev, self.recipe)
        self.place = Place()
        if store.path("last").exists():
            state = store.load("last")
            trainer.load_state_dict(state["trainer"])
            self.place = Place.model_validate(state["place"])
            logger.info(f"resuming after update {self.place.updates:,}")
        self._saved = time.monotonic()

    def finish(self, progress: Progress, stop: Event) -> None:
        while not self._finished:
            self._learn(epoch_batches(self.tasks, self.recipe, len(self.place.history)), progress, stop)
            progress.validated(self._close_epoch())

    def weights(self) -> dict[str, Tensor]:
        """Those to keep of a finished run."""
        kept = [self.store.load(name) for name in self._kept_epochs]
        return {name: torch.stack([weights[name] for weights in kept]).mean(0) for name in kept[0]}

    @property
    def _finished(self) -> bool:
        epochs, training = len(self.place.history), self.training
        if not epochs or self.place.batches:
            return False
        stalled = training.patience is not None and epochs - self.place.best.epoch >= training.patience
        return stalled or epochs >= training.epochs or self._out_of_updates

    @property
    def _out_of_updates(self) -> bool:
        return self.place.updates == self.training.max_updates

    @property
    def _kept_epochs(self) -> list[str]:
        average = self.training.average
        epochs = self.place.history[-average:] if average > 1 else [self.place.best]
        return [f"epoch{epoch.epoch}" for epoch in epochs]

    def _learn(self, batches: Sequence[Batch], progress: Progress, stop: Event) -> None:
        place = self.place
        while place.batches < len(batches) and not self._out_of_updates:
            started, nll, tokens = time.monotonic(), torch.zeros((), device=self.trainer.compute.device), 0
            for _ in range(_UPDATES_PER_READING):
                group = batches[place.batches : place.batches + self.training.accumulate]
                place.batches += len(group)
                place.updates += 1
                nll += self.trainer.update(group, place.updates)
                tokens += sum(batch.tokens for batch in group)
                stopped = self.trainer.workers.any(stop.is_set())
                due = (
                    time.monotonic() - self._saved >= self.interval.seconds or not place.updates % self.interval.updates
                )
                if place.batches == len(batches) or self._out_of_updates or stopped or due:
                    break
            place.nll += float(nll)
            place.tokens += tokens
            place.seconds += time.monotonic() - started
            self._require_finite(place.nll)
            progress.updated(place.updates, tokens, float(nll) / tokens, self.trainer.rate(place.updates))
            if stopped or due:
                self._save()
            if stopped:
                self.trainer.workers.any(False)  # torchrun ends all once one has ended, so they wait for the save
                raise CribmtError(f"{STOPPED} {place.updates:,}. Run again to go on from there.")

    def _close_epoch(self) -> Epoch:
        place = self.place
        epoch = Epoch(
            epoch=len(place.history) + 1,
            updates=place.updates,
            seconds=place.seconds,
            train_loss=place.nll / place.tokens,
            dev_loss=self._require_finite(self.trainer.validate(self.dev)) if self.dev else None,
        )
        self.place = Place(history=[*place.history, epoch], updates=place.updates, seconds=place.seconds)
        if self.trainer.workers.leads:
            if f"epoch{epoch.epoch}" in self._kept_epochs:
                self.store.save(f"epoch{epoch.epoch}", self.trainer.model.state_dict())
            self._save()
            self.store.keep_only("epoch", self._kept_epochs)
        return epoch

    def _save(self) -> None:
        if self.trainer.workers.leads:
            self._require_finite(
                float(torch.stack([weight.detach().sum() for weight in self.trainer.parameters]).sum())
            )
            self.store.save("last", {"trainer": self.trainer.state_dict(), "place": self.place.model_dump()})
        self._saved = time.monotonic()

    def _require_finite(self, value: float) -> float:
        if math.isfinite(value):
            return value
        raise CribmtError(
            f"the loss is no longer finite, by update {self.place.updates:,}. Lower training.learning_rate or raise "
            f"training.warmup. Any checkpoint in {self.store.folder} is the last good one."
        )


@contextmanager
def _termination() -> Iterator[Event]:
    """Turns SIGTERM, a scheduler's warning, into a request to save and stop."""
    stop = Event()
    previous = signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        yield stop
    finally:
        signal.signal(signal.SIGTERM, previous)


def train_model(
    *,
    recipe: Recipe,
    subwords: Path,
    train: list[Feed],
    dev: list[Feed],
    initial: Path | None = None,
    checkpoints: Path,
    checkpoint_minutes: float,
    checkpoint_updates: int = 5000,
    tensorboard: Path,
    threads: int,
    model: Path,
    history: Path,
) -> None:
    """Train a model, going on from its checkpoint if there is one. `threads` are shared among a node's processes."""
    with joined_workers() as workers, exclusive(checkpoints) if workers.leads else nullcontext():
        compute = Compute.choose(recipe.training.precision, max(1, threads // int(os.getenv("LOCAL_WORLD_SIZE", "1"))))
        files = [subwords, *(path for feed in train + dev for path in feed.files), *([initial] if initial else [])]
        store = Checkpoints(checkpoints, training_key(recipe, dict.fromkeys(files)))
        if workers.leads and recipe.training.open_ended:
            shortest = recipe.model_copy(update={"training": recipe.training.overridden({"epochs": 1})})
            store.inherit(training_key(shortest, dict.fromkeys(files)), recipe.training.epochs)
        workers.any(False)  # the others wait for the lock and the checkpoint
        tasks = open_tasks(train, recipe, pseudo=True), open_tasks(dev, recipe, pseudo=False)
        if not tasks[0]:
            raise CribmtError(f"{checkpoints.name} has no pair that is short enough to train on")
        trainer = Trainer(recipe, Subwords(subwords), compute, total_updates(tasks[0], recipe), workers)
        if initial:
            trainer.start_from(initial)
        run = Run(trainer, *tasks, store, Interval(60 * checkpoint_minutes, checkpoint_updates))
        size = sum(parameter.numel() for parameter in trainer.parameters)
        where = f"{compute}, in each of {workers.count} processes" if workers.count > 1 else compute
        logger.info(f"{checkpoints.name}: {size:,} parameters, {trainer.total:,} updates, on {where}")
        curves = tensorboard if workers.leads else None
        with (
            closing(Progress(checkpoints.name, curves, run.place.updates, trainer.total)) as progress,
            _termination() as stop,
        ):
            run.finish(progress, stop)
        if workers.leads:
            model.parent.mkdir(parents=True, exist_ok=True)
            save_model(model, trainer.model.blueprint, run.weights())
            write_records(history, Epoch, run.place.history)
