"""What a report is made from."""

from pathlib import Path

from cribmt.config.base import Settings
from cribmt.config.history import Epoch
from cribmt.config.models import Recipe
from cribmt.config.schema import Config
from cribmt.config.systems import HUMAN
from cribmt.corpus.records import Record, read_records

PIVOT = "(pivot)"  # stands among the systems that a model serves


class TrainedModel(Settings):
    name: str
    systems: tuple[str, ...]
    recipe: Recipe
    history: Path

    @property
    def epochs(self) -> list[Epoch]:
        return read_records([self.history], Epoch)

    @property
    def label(self) -> str:
        seed = f", seed {self.recipe.seed}" if self.recipe.seed != 1 else ""
        return f"{', '.join(self.systems)} {self.name.partition('.')[0]}{seed}"


class Job(Settings):
    stage: str
    log: Path
    benchmark: Path


class Study(Settings):
    config: Config
    models: tuple[TrainedModel, ...]
    scores: Path
    tables: dict[str, Path]
    data: tuple[Path, ...]
    snakemake: str
    jobs: tuple[Job, ...]

    @property
    def files(self) -> list[Path]:
        return [self.scores, *self.tables.values(), *(model.history for model in self.models), *self.data]

    def rows(self, table: str, kind: type[Record]) -> list[Record]:
        """No rows, for an analysis that did not run."""
        return read_records([self.tables[table]] if table in self.tables else [], kind)

    def label(self, system: str, mode: str) -> str:
        """A system's name, with the mode if it has several or that mode reads a human translation."""
        several = any(found.name == system and len(found.modes) > 1 for found in self.config.systems)
        return f"{system} ({mode})" if several or mode in HUMAN else system
