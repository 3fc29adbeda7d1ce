"""A system's folder: all that it needs to translate, with no path that leads outside."""

import json
import shutil
from pathlib import Path

import numpy as np

from cribmt.config.base import Direction, Settings
from cribmt.config.models import Decoding, Retrieval
from cribmt.config.systems import System
from cribmt.corpus.store import Texts

FORMAT = 1


class Route(Settings):
    """The files that serve one direction."""

    direction: Direction
    weights: Path | None = None
    memory: Path | None = None
    aligner: Path | None = None
    vectors: Path | None = None


class PivotFiles(Settings):
    weights: Path
    subwords: Path
    directions: tuple[Direction, ...]
    decoding: Decoding


class Package(Settings):
    """A folder's settings.json. As this stage's input, it has the workflow's paths, and an index for each memory."""

    format: int = FORMAT
    system: System
    decoding: Decoding
    retrieval: Retrieval | None
    subwords: Path
    routes: tuple[Route, ...]
    pivot: PivotFiles | None

    @property
    def files(self) -> list[Path]:
        parts = (part for part in (self, self.pivot, *self.routes) if part)
        return list(dict.fromkeys(value for part in parts for _, value in part if isinstance(value, Path)))


def package_system(*, package: Package, memory_text: Path, folder: Path) -> None:
    """Gather a system's weights, subwords, memory, pivot and settings in one folder."""
    folder.mkdir(parents=True, exist_ok=True)
    copies: dict[Path, Path] = {}

    def copy(path: Path, name: str) -> Path:
        if path not in copies:
            copies[path] = Path(name)
            if path.is_dir():
                shutil.copytree(path, folder / name, ignore=shutil.ignore_patterns(".*"))
            else:
                shutil.copy2(path, folder / name)
        return copies[path]

    routes = []
    for route in package.routes:
        direction = route.direction
        shared = sum(other.weights == route.weights for other in package.routes) > 1
        routes.append(
            Route(
                direction=direction,
                weights=route.weights and copy(route.weights, f"{'model' if shared else direction}.safetensors"),
                memory=route.memory and _write_memory(route.memory, memory_text, direction, folder),
                aligner=route.aligner and copy(route.aligner, f"{direction}.aligner.npz"),
                vectors=route.vectors and copy(route.vectors, f"{direction.source}.vectors.bin"),
            )
        )
    changes: dict[str, object] = {"routes": tuple(routes), "subwords": copy(package.subwords, "subwords")}
    if pivot := package.pivot:
        files = {
            "weights": copy(pivot.weights, "pivot.safetensors"),
            "subwords": copy(pivot.subwords, "pivot.subwords"),
        }
        changes["pivot"] = pivot.model_copy(update=files)
    (folder / "settings.json").write_text(package.model_copy(update=changes).model_dump_json(indent=2) + "\n")


def _write_memory(index: Path, text: Path, direction: Direction, folder: Path) -> Path:
    name, columns = (
        Path(f"{direction}.memory.jsonl"),
        {language: Texts(text / language) for language in direction},
    )
    with (folder / name).open("w", encoding="utf-8") as file:
        for row in np.load(index / "rows.npy"):
            print(
                json.dumps({language: column[row] for language, column in columns.items()}, ensure_ascii=False),
                file=file,
            )
    return name
