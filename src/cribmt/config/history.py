"""What training records about itself."""

from cribmt.config.base import Settings


class Epoch(Settings):
    epoch: int
    updates: int
    seconds: float
    train_loss: float | None  # negative log-likelihood per target token, in nats
    dev_loss: float | None
