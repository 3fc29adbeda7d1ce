"""What a job asks a scheduler for. docs/performance.md has the measurements behind the rates."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cribmt.config.models import Architecture, Recipe
from cribmt.errors import STOPPED
from cribmt.workflow import layout
from cribmt.workflow.plan import Plan

Amount = Callable[..., int]
_LONGEST = 24 * 60  # minutes; many partitions allow no more, and longer training goes on from its checkpoint
_TOKENS_PER_MEGABYTE = 150_000  # on the target side
_FLOPS = {"gpu": 3e13, "thread": 2e10}  # low, for older hardware and for the smallest models


class Needs:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._config = plan, plan.config
        self.training_gpus = plan.config.gpus or 0
        self.decoding_gpus = min(1, self.training_gpus)

    def _size(self, wildcards: Any, sharded: bool) -> float:
        """Megabytes of text. Dev and test sets count for nothing."""
        whole = self._plan.corpora.megabytes * (wildcards.get("set", "train") == "train")
        return whole / int(wildcards.get("shards") or self._plan.shards if sharded else 1)

    def memory(self, base: int, per_megabyte: float = 0) -> Amount:
        """It grows with the training text, and with each further attempt."""
        return lambda wildcards, attempt: round(base + per_megabyte * self._plan.corpora.megabytes) * attempt

    def minutes(self, base: int, per_megabyte: float = 0, sharded: bool = False) -> Amount:
        return lambda wildcards, attempt: min(
            _LONGEST * attempt, round(base + per_megabyte * self._size(wildcards, sharded)) * attempt
        )

    def _parameters(self, shape: Architecture) -> int:
        layer = 4 * shape.width + 2 * shape.feed_forward
        layers = (shape.encoder_layers + shape.decoder_layers) * layer + 4 * shape.decoder_layers * shape.width
        return shape.width * (layers + self._config.subwords.size)

    @property
    def _largest(self) -> int:
        shapes = [recipe.architecture for recipe in self._plan.models.recipes.values()]
        shapes += [Architecture.model_validate("big")] * bool(self._config.pivot.checkpoint)
        return max(map(self._parameters, shapes), default=0)

    def decoding_memory(self, per_megabyte: float = 0) -> Amount:
        return self.memory(2000 + 2000 * self.decoding_gpus + 30 * self._largest // 10**6, per_megabyte)

    def _minutes_for(self, flops: float, gpus: int) -> float:
        return flops / 60 / (gpus * _FLOPS["gpu"] or self._config.threads * _FLOPS["thread"])

    def synthesis_minutes(self) -> Amount:
        languages = self._config.pivot.per_segment or len(self._config.auxiliary)
        flops = 2 * self._largest * _TOKENS_PER_MEGABYTE * self._config.pivot.decoding.beam * languages
        return self.minutes(30, 10 * self._minutes_for(flops, self.decoding_gpus), sharded=True)

    def training_minutes(self, wildcards: Any) -> int:
        recipe = self._plan.models.recipes[wildcards.model]
        tokens = self._plan.corpora.megabytes * _TOKENS_PER_MEGABYTE * recipe.training.epochs
        flops = 6 * self._parameters(recipe.architecture) * tokens * cost(recipe)
        return min(_LONGEST, 60 + round(self._minutes_for(flops, self.training_gpus)))

    def training_memory(self) -> Amount:
        """It grows after each failure, except where training was told to stop: for its time limit, or by a user."""
        factors: dict[tuple[str, int], int] = {}

        def amount(wildcards: Any, attempt: int) -> int:
            name, recipe = wildcards.model, self._plan.models.recipes[wildcards.model]
            if (name, attempt) not in factors:
                log = Path(layout.log(layout.MODEL.format(model=name)))
                stopped = log.exists() and STOPPED in log.read_text(errors="replace")
                factors[name, attempt] = factors.get((name, attempt - 1), 1) + (attempt > 1 and not stopped)
            shape, size = recipe.architecture, self._plan.corpora.megabytes
            tokens = recipe.training.tokens_per_batch(int(size * _TOKENS_PER_MEGABYTE)) * cost(recipe)
            states = (
                0 if self.training_gpus else 80 * tokens * shape.width * (shape.encoder_layers + shape.decoder_layers)
            )
            process = 2500 + 1500 * self.decoding_gpus + (30 * self._parameters(shape) + states) / 1e6 + size / 2
            return round(process * max(1, self.training_gpus)) * factors[name, attempt]

        return amount

    def priority(self, wildcards: Any) -> int:
        """The pivot first, since others wait for it, and then the longest."""
        models = self._plan.models
        return 5 if wildcards.model == models.pivot else cost(models.recipes[wildcards.model])


def cost(recipe: Recipe) -> int:
    """About how many times as long as a plain model it takes."""
    return 1 + any(way for _, way in recipe.fusion) + bool(recipe.fusion.example) + recipe.plain_loss


def small(group: str) -> Callable[[Any], str | None]:
    """On a cluster, a dev or test set's steps share a job."""
    return lambda wildcards: None if wildcards.set == "train" else group
