"""Where an auxiliary sentence pays: `crib` into Romanian from 2,000 pairs, with French beside it. Dev text only.

python benchmarks/auxiliaries.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from cribmt.corpus.read import read_segments
from cribmt.corpus.split import split_keys

from shared import DATA

WITH_FRENCH = {"like": "crib", "fusion": {"auxiliary": "concatenated"}, "modes": ["example-auxiliary"]}
RUNS = {
    # The pivot has learnt the French of the very sources that it translates for training.
    "seen": [
        "crib",
        WITH_FRENCH | {"name": "synthetic"},
        WITH_FRENCH | {"name": "also-a-source", "pseudo": "all"},
        WITH_FRENCH | {"name": "human", "human": ["fr"], "modes": ["example-human"]},
    ],
    # It has not, as with cross-fitting.
    "unseen": [WITH_FRENCH | {"name": "synthetic"}],
}


def write(path, rows, languages):
    path.write_text("".join(json.dumps({code: row[code] for code in languages}) + "\n" for row in rows))
    return str(path)


def main(folder):
    segments = read_segments([str(DATA / "libreoffice/ui.tsv.xz")], ["en", "fr", "ro"])
    rows = [row for row in segments if "fr" in row]
    keys, firsts = np.unique(split_keys(row["en"] for row in rows), return_index=True)
    # The lowest tenth of the hashes, where test sets come from, is left out.
    rows = [rows[i] for i in firsts[keys >= 2**63 // 10]]
    romanian = [i for i, row in enumerate(rows) if "ro" in row]
    dev, train = ([rows[i] for i in part] for part in (romanian[:1000], romanian[1000:3000]))
    french = [rows[i] for i in sorted({*range(len(rows))} - {*romanian[:3000]})]
    for name, systems in RUNS.items():
        (run := folder / name).mkdir(parents=True, exist_ok=True)
        ours = write(run / "train.jsonl", train, ["en", "ro", "fr"][: 3 if name == "seen" else 2])
        config = {
            "corpora": {
                "romanian": {"train": ours, "test": write(run / "dev.jsonl", dev, ["en", "ro", "fr"])},
                "french": {"train": write(run / "french.jsonl", french, ["en", "fr"]), "role": "pivot"},
            },
            **{"sources": ["en"], "targets": ["ro"], "auxiliary": ["fr"], "systems": systems, "threads": 1},
            "subwords": {"size": 2000},
            "model": {"preset": "tiny", "dropout": 0},
            "training": {"epochs": 10, "batch_tokens": 512},
            "pivot": {"training": {"epochs": 4, "batch_tokens": 1024}, "decoding": {"beam": 1}, "shards": 1},
        }
        (run / "config.yaml").write_text(json.dumps(config))
        subprocess.run(
            [sys.executable, "-m", "cribmt", "run", "results/scores.tsv", *sys.argv[2:]], cwd=run, check=True
        )
        print((run / "results/scores.tsv").read_text())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
