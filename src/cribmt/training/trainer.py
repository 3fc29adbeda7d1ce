"""One update of a model, and its validation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cribmt.config.models import Recipe
from cribmt.corpus.store import Ragged
from cribmt.errors import CribmtError
from cribmt.model.devices import Compute
from cribmt.model.inputs import build_inputs, framed
from cribmt.model.packing import Tokens, to_device
from cribmt.model.storage import load_model
from cribmt.model.transformer import Blueprint, Encoded, Transformer
from cribmt.text.subwords import EOS, REUSE, Subwords
from cribmt.training.batches import Batch
from cribmt.training.loss import output_loss
from cribmt.training.optimizers import build_optimizers, rate_factor
from cribmt.training.workers import ALONE, Workers


class Trainer:
    def __init__(
        self, recipe: Recipe, subwords: Subwords, compute: Compute, total: int, workers: Workers = ALONE
    ) -> None:
        self.recipe, self.subwords, self.compute = recipe, subwords, compute
        self.total, self.workers = total, workers
        torch.manual_seed(recipe.seed)
        self.model = Transformer(Blueprint.of(recipe, subwords.size)).to(compute.device)
        self.parameters = list(self.model.parameters())
        self.optimizers = build_optimizers(self.model, recipe.training, total, compute.dtype)
        self.scaler = torch.amp.GradScaler(compute.device.type, enabled=compute.dtype == torch.float16)

    def start_from(self, path: Path) -> None:
        """Takes the weights that an earlier model has too. Those of another fusion keep their random start."""
        earlier = load_model(path, self.compute.device)
        theirs, ours = (model.blueprint.architecture.model_dump(exclude={"dropout"}) for model in (earlier, self.model))
        if theirs != ours:
            raise CribmtError(f"training.init_from: {path} has another shape. Give the config `model: {theirs}`.")
        self.model.load_state_dict(earlier.state_dict(), strict=False)

    def rate(self, number: int) -> float:
        training = self.recipe.training
        return training.peak_rate(self.recipe.architecture.width) * rate_factor(training, number, self.total)

    def update(self, batches: Sequence[Batch], number: int) -> Tensor:
        """Learn from the batches at once. Returns their summed negative log-likelihood, still on the device."""
        self.model.train()
        tokens = sum(batch.tokens for batch in batches)
        total = torch.zeros((), device=self.compute.device)
        for index, batch in self.workers.share(batches):
            # Dropout follows from the seed and the batch's place, so a resumed run needs no random state.
            torch.manual_seed(int(np.random.SeedSequence([self.recipe.seed, number, index]).generate_state(1)[0]))
            loss, nll = self._losses(batch)
            self.scaler.scale(loss / tokens).backward()
            total += nll
        for parameter in self.parameters:
            if parameter.grad is None:  # a gate, when no batch had an auxiliary sentence
                parameter.grad = torch.zeros_like(parameter)
        self.workers.add_up([total, *(parameter.grad for parameter in self.parameters if parameter.grad is not None)])
        self.scaler.scale(total)  # the scaler sets itself up at its first call, which a process without a piece lacks
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        limit = self.recipe.training.clip_norm or torch.inf
        norm = torch.nn.utils.clip_grad_norm_(self.parameters, limit, foreach=True)
        # After an overflow in fp16, both optimisers skip the update. The scaler would ask each on its own.
        if not self.scaler.is_enabled() or norm.isfinite():
            for optimizer in self.optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = self.rate(number)
                optimizer.step()
        self.scaler.update()
        self.model.zero_grad()
        return total

    @torch.no_grad()
    def validate(self, batches: Sequence[Batch]) -> float:
        """The negative log-likelihood per target token."""
        self.model.eval()
        total = torch.zeros((), device=self.compute.device)
        for _, batch in self.workers.share(batches):
            total += self._losses(batch)[1]
        self.workers.add_up([total])
        return float(total) / sum(batch.tokens for batch in batches)

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        task, blueprint = batch.task, self.model.blueprint
        tag = blueprint.tag(self.subwords, task.target_language)
        segments, target = batch.segments, task.target.take(batch.rows)
        with self.compute.autocast():
            encoded = self.model.encode(build_inputs(segments, blueprint.fusion, tag, self.compute.device))
            loss, nll = self._predict(target, EOS, encoded)
            if self.recipe.plain_loss and segments.marked is not None and self.model.training:
                plain = build_inputs(segments._replace(marked=None), blueprint.fusion, tag, self.compute.device)
                loss = loss + self._predict(target, EOS, self.model.encode(plain))[0]
            if task.masked_target is not None and self.model.training:  # Cao et al.'s auxiliary decoder, section 3.4
                loss = loss + self._predict(task.masked_target.take(batch.rows), REUSE, encoded)[0]
        return loss, nll

    def _predict(self, target: Ragged, start: int, encoded: Encoded) -> tuple[Tensor, Tensor]:
        prefix = Tokens.of(framed(target, [start], []), device=self.compute.device)
        states, choice = self.model.decode(prefix, encoded)
        labels = to_device(framed(target, [], [EOS]).values, self.compute.device)
        smoothing = self.recipe.training.label_smoothing
        return output_loss(states, self.model.output_weight, labels, smoothing, self.compute.dtype, choice)

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
