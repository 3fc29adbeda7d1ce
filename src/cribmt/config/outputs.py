"""What a translation of a test set is."""

from pathlib import Path

from cribmt.config.base import Settings
from cribmt.config.systems import Mode


class Variant(Settings):
    """One way to run one trained system."""

    system: str
    seed: int
    mode: Mode
    auxiliary: str | None = None


class Output(Variant):
    path: Path
