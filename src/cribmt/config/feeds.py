"""Where a stage finds a set's segments and their cribs."""

from pathlib import Path

from cribmt.config.base import Direction, Settings


class Feed(Settings):
    """One direction of one set. Every file has one record for each of the set's segments."""

    direction: Direction
    ids: Path
    pairs: Path | None = None  # the rows to use; without it, all that have both languages
    auxiliary: Path | None = None
    examples: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.ids, self.pairs, self.auxiliary, self.examples) if path]
