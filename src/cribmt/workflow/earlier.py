"""What `training.init_from` takes from an earlier run: its subwords, and weights for each model."""

from pathlib import Path

import xxhash

from cribmt.config.models import Recipe
from cribmt.config.schema import Config
from cribmt.decoding.package import Package
from cribmt.errors import CribmtError
from cribmt.text.subwords import Manifest
from cribmt.workflow.models import Models


class Earlier:
    def __init__(self, config: Config, models: Models) -> None:
        self.subwords: list[Path] = []  # one at most
        self.subwords_digest = ""  # Snakemake goes by dates, and would miss a folder that is swapped for an older one
        self.weights: dict[str, list[Path]] = {}
        for name, recipe in models.recipes.items():
            if recipe.training.init_from:
                try:
                    self._add(config, name, recipe, Path(recipe.training.init_from), bool(models.users(name)))
                except CribmtError as error:
                    raise CribmtError(f"training.init_from: {error}") from None

    def _add(self, config: Config, name: str, recipe: Recipe, folder: Path, is_system: bool) -> None:
        if folder.resolve().is_relative_to(Path("results").resolve()):
            raise CribmtError(f"this run would replace {folder}. Copy it out of results/, and name the copy.")
        package = Package.load(folder)
        subwords = folder / package.subwords
        known = Manifest.model_validate_json((subwords / "subwords.json").read_bytes()).models
        if missing := {*config.languages} - {*known}:
            raise CribmtError(f"{folder} has no subwords for {min(missing)}")
        digest = xxhash.xxh3_64_hexdigest(b"".join((subwords / file).read_bytes() for file in known.values()))
        if self.subwords_digest not in ("", digest):
            raise CribmtError(f"{folder} and {self.subwords[0].parent} have different subwords, and a run has one set")
        self.subwords, self.subwords_digest = [subwords], digest
        found = [route.weights for route in package.routes if route.weights and route.direction in recipe.directions]
        if not found and is_system:
            raise CribmtError(f"{folder} has no model for {recipe.directions[0]}")
        if not found and package.pivot and package.pivot.subwords == package.subwords:
            found = [package.pivot.weights]
        self.weights[name] = [folder / path for path in found[:1]]
