"""Tells the user, and TensorBoard, how training goes."""

import logging
import math
import time
from datetime import timedelta
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from cribmt.config.history import Epoch

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, name: str, folder: Path | None, done: int, total: int) -> None:
        self._name, self._first, self._total = name, done, total
        self._writer = SummaryWriter(str(folder), purge_step=done + 1) if folder else None
        self._start = self._shown = time.monotonic()
        self._tokens = 0

    def updated(self, update: int, tokens: int, loss: float, rate: float) -> None:
        self._tokens += tokens
        self._plot("train/loss", loss, update)
        self._plot("train/learning_rate", rate, update)
        if time.monotonic() - self._shown >= _SECONDS_BETWEEN_LINES:
            self._show(update, f"loss {loss:.3f}")

    def validated(self, epoch: Epoch) -> None:
        news = f"epoch {epoch.epoch} done, loss {epoch.train_loss:.3f}"
        if epoch.dev_loss is not None:
            self._plot("dev/loss", epoch.dev_loss, epoch.updates)
            news += f", dev perplexity {math.exp(min(epoch.dev_loss, 99)):.2f}"
        self._show(epoch.updates, news)

    def _plot(self, curve: str, value: float, update: int) -> None:
        if self._writer:
            self._writer.add_scalar(curve, value, update)

    def _show(self, update: int, news: str) -> None:
        self._shown = time.monotonic()
        seconds = self._shown - self._start
        left = timedelta(seconds=round(seconds / max(1, update - self._first) * max(0, self._total - update)))
        speed = f"{self._tokens / seconds:,.0f} tokens/s"
        logger.info(f"{self._name}: {min(1, update / self._total):.0%}, {news}, {speed}, {left} left")

    def close(self) -> None:
        if self._writer:
            self._writer.close()
