"""The stage that makes a system's folder."""

import json
import shutil
from pathlib import Path

import numpy as np

from cribmt.config.base import Direction
from cribmt.corpus.segments import CONTEXT, date_key
from cribmt.corpus.split import Parts
from cribmt.corpus.store import Array, Texts
from cribmt.decoding.package import Package, Route
from cribmt.memory.layer import copy_layer


def package_system(*, package: Package, table: Path, corpora: list[str], folder: Path) -> None:
    """Gather a system's weights, subwords, memory, pivot and settings in one folder.

    Each route's `memory` is the workflow's index, and its `index` the phrases, if the system reads any.
    """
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
        memory, layer = Path(f"{direction}.memory.jsonl"), Path(f"{direction}.memory")
        if route.memory:
            rows = _memory_rows(table / "text", direction, corpora)
            _write_memory(table / "text", rows, direction, folder / memory)
            indexes = {"index": route.memory} | ({"phrases": route.index} if route.index else {})
            copy_layer(table, rows, direction, indexes, folder / layer)
        routes.append(
            Route(
                direction=direction,
                weights=route.weights and copy(route.weights, f"{'model' if shared else direction}.safetensors"),
                memory=route.memory and memory,
                aligner=route.aligner and copy(route.aligner, f"{direction}.aligner.npz"),
                index=route.memory and layer,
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


def _memory_rows(text: Path, direction: Direction, corpora: list[str]) -> Array:
    rows = np.sort(np.concatenate([Parts.of(text).rows(name) for name in corpora]))
    return rows[np.all([Texts(text / language).present[rows] for language in direction], axis=0)]


def _write_memory(text: Path, rows: Array, direction: Direction, path: Path) -> None:
    columns = {key: Texts(text / key) for key in (*direction, CONTEXT, date_key(direction.target))}
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            record = {key: cell for key, column in columns.items() if (cell := column[row])}
            print(json.dumps(record, ensure_ascii=False), file=file)
