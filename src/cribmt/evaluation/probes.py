"""A translation that an analysis makes again, with a closer look or with other input."""

from pathlib import Path
from typing import Any

from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding
from cribmt.config.outputs import Variant
from cribmt.decoding.package import PivotFiles


class Probe(Variant):
    test_set: str
    model: Path
    subwords: Path
    feed: Feed
    decoding: Decoding
    pivot: PivotFiles | None = None

    @property
    def files(self) -> list[Path]:
        pivot = [self.pivot.weights, self.pivot.subwords] if self.pivot else []
        return [self.model, self.subwords, *self.feed.files, *pivot]

    @property
    def key(self) -> dict[str, Any]:
        """The columns that name this translation in a table."""
        return self.model_dump(include={*Variant.model_fields, "test_set"}) | self.feed.direction._asdict()
