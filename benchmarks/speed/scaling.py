"""Each stage's time and memory at the demo's size and at multiples of it, from the workflow's own records."""

import csv
import json
import random
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shared import DATA
from benchmarks.speed.measure import WORK, Table, run
from cribmt.corpus.lines import read_lines, write_lines

LANGUAGES, PAIRS, SCALES, UPDATES = ("en", "de", "fr"), 25_000, (1, 10, 40), 400


def _corpus(count: int) -> Iterator[str]:
    """Each pair is the start of one real pair and the end of another, so lengths and words stay as they are."""
    rows = csv.DictReader(read_lines(DATA / "libreoffice/help.tsv.xz"), delimiter="\t", quoting=csv.QUOTE_NONE)
    real = [[row[code].split() for code in LANGUAGES] for row in rows if all(map(row.get, LANGUAGES))]
    real, chance = [row for row in real if len(row[0]) <= 20], random.Random(0)
    yield "\t".join(LANGUAGES)
    for _ in range(count):
        halves = zip(*chance.sample(real, 2), strict=True)
        yield "\t".join(" ".join(a[: (len(a) + 1) // 2] + b[len(b) // 2 :]).replace('"', "") for a, b in halves)


def _records(scale: int) -> dict[str, tuple[float, float]]:
    folder = WORK / "scaling" / str(scale)
    shutil.rmtree(folder, ignore_errors=True)
    write_lines(folder / "corpus.tsv", _corpus(scale * PAIRS))
    config = {
        "corpora": {"help": {"path": "corpus.tsv"}},
        "sources": ["en"],
        "targets": ["de"],
        "auxiliary": ["fr"],
        "split": {"test": 500 * scale},
        "subwords": {"size": 4000},
        "model": {"preset": "tiny", "dropout": 0},
        "training": {"max_updates": UPDATES, "batch_tokens": 1024},
        "pivot": {"shards": 1, "decoding": {"beam": 1}},
        "threads": 1,
    }
    runs = {"synthesize mask": ["bisource", "egnmt", "crib"], "report": ["bilingual", "match"]}
    for targets, systems in runs.items():
        (folder / "config.yaml").write_text(json.dumps(config | {"systems": systems}))
        run(sys.executable, "-m", "cribmt", "run", *targets.split(), folder=folder)
    longest: dict[str, tuple[float, float]] = {}  # of a stage's jobs
    for path in sorted(folder.glob("logs/**/*.time.tsv")):
        log = Path(str(path).replace(".time.tsv", ".log")).read_text()
        stage, peak = re.match(r"(?s)cribmt stage (\S+).*peak memory: (\d+)", log).groups()
        (row,) = csv.DictReader(read_lines(path), delimiter="\t")
        longest[stage] = max(longest.get(stage, (0, 0)), (float(row["s"]), float(peak)))
    return longest


def scaling(_: int) -> Iterator[Table]:
    records = {scale: _records(scale) for scale in SCALES}
    rows = [
        {"stage": stage}
        | {f"{scale}× s": f"{found[stage][0]:.1f}" for scale, found in records.items()}
        | {f"{scale}× MB": f"{found[stage][1]:,.0f}" for scale, found in records.items()}
        for stage in records[1]
    ]
    yield f"One thread a job, at multiples of {PAIRS:,} pairs. Training stops after {UPDATES} updates", rows
