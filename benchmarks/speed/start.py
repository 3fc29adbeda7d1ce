"""How long small commands take, from start to exit."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shared import ROOT
from benchmarks.speed.measure import WORK, Table, run
from benchmarks.speed.study import MODELS, prepare
from cribmt.config.load import load_config


def _stand_ins(recipe: Path, folder: Path) -> None:
    for corpus in load_config([recipe]).corpora.values():
        names = [corpus.senses] if corpus.senses else []
        for files in (*corpus.train, *corpus.dev, *corpus.test):
            if isinstance(files, dict):
                names += files.values()
            else:
                names += [files.format(lang=code) for code in Path(files).parent.name.split("-")]
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("stand-in\n")


def start_up(_: int) -> Iterator[Table]:
    prepare()
    recipe, folder, rows = ROOT / "examples/papers/xu2021-en-x.yaml", WORK / "recipe", []
    _stand_ins(recipe, folder)
    commands = {
        "dry run of En→X": ["run", "--configfile", recipe, "--dry-run"],
        "--help": ["--help"],
        "one sentence, bilingual": ["translate", MODELS / "bilingual"],
        "one sentence, crib": ["translate", MODELS / "crib"],
    }
    for name, arguments in commands.items():
        command = (sys.executable, "-m", "cribmt", *arguments)
        runs = [run(*command, text="Click the icon to open a new table.\n", folder=folder) for _ in range(3)]
        median = sorted(runs, key=lambda done: done.seconds)[1]
        rows.append({"": name, "seconds": f"{median.seconds:.2f}", "peak MB": f"{median.megabytes:,.0f}"})
    yield "Start to exit, the median of three", rows
