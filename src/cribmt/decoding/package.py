"""A system's folder: all that it needs to translate, with no path that leads outside."""

import json
from pathlib import Path

from cribmt.config.base import Direction, Settings
from cribmt.config.models import Decoding, Retrieval
from cribmt.config.systems import System
from cribmt.errors import CribmtError

FORMAT = 2


class Route(Settings):
    """The files that serve one direction."""

    direction: Direction
    weights: Path | None = None
    memory: Path | None = None
    aligner: Path | None = None
    vectors: Path | None = None
    index: Path | None = None  # the memory, ready to be searched


class PivotFiles(Settings):
    weights: Path
    subwords: Path
    directions: tuple[Direction, ...]
    decoding: Decoding


class Package(Settings):
    """A folder's settings.json. As `gather`'s input, it has the workflow's paths."""

    format: int = FORMAT
    system: System
    decoding: Decoding
    retrieval: Retrieval | None
    subwords: Path
    routes: tuple[Route, ...]
    pivot: PivotFiles | None
    own_auxiliaries: tuple[str, ...] = ()  # of a system that is its own pivot

    @property
    def files(self) -> list[Path]:
        parts = (part for part in (self, self.pivot, *self.routes) if part)
        return list(dict.fromkeys(value for part in parts for _, value in part if isinstance(value, Path)))

    @property
    def auxiliaries(self) -> list[str]:
        """The languages of its synthetic sentences."""
        return [*dict.fromkeys(d.target for d in self.pivot.directions)] if self.pivot else [*self.own_auxiliaries]

    @classmethod
    def load(cls, folder: Path) -> "Package":
        try:
            settings = json.loads((folder / "settings.json").read_bytes())
            if settings["format"] > FORMAT:
                raise CribmtError(f"{folder} has format {settings['format']}, which needs a newer cribmt")
            package = cls.model_validate(settings)
        except (OSError, ValueError, KeyError, TypeError):
            raise CribmtError(
                f"{folder} is not a system's folder, such as results/models/crib: settings.json is missing or damaged"
            ) from None
        for path in package.files:
            if path.is_absolute() or ".." in path.parts or not (folder / path).exists():
                raise CribmtError(f"{folder} is not whole: it lacks {path}")
        return package
