"""Kills the whole workflow with SIGKILL at random moments, and checks that it ends as an unbroken run does.

python benchmarks/chaos.py [--kills 20] [--seed 1]
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from shared import DATA, ROOT

CONFIG = {
    "corpora": {"captions": {"path": [f"{DATA}/multi30k/{part}.{{lang}}" for part in ("val", "test2016")]}},
    "sources": ["en"],
    "targets": ["de"],
    "auxiliary": ["fr"],
    "systems": ["bisource", "match", "egnmt", "crib"],
    "split": {"dev": 50, "test": 100},
    "subwords": {"size": 800},
    "model": {"width": 64, "feed_forward": 128, "heads": 2, "encoder_layers": 1, "decoder_layers": 1},
    "training": {"epochs": 6, "batch_tokens": 500},
    "pivot": {"shards": 4},
    "shards": 2,
    "checkpoint_updates": 20,
    "threads": 1,
}
COMMAND = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2", "--rerun-incomplete"]


def run(folder: Path, seconds: float | None) -> bool:
    """Whether it finished. If not, it has been killed, and unlocked as docs/workflow.md says."""
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(json.dumps(CONFIG))
    with (folder / "output").open("a") as log:
        process = subprocess.Popen(COMMAND, cwd=folder, stdout=log, stderr=log, start_new_session=True)
        try:
            if process.wait(seconds):
                sys.exit(f"{(folder / 'output').read_text()[-3000:]}\nThe run failed.")
            return True
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            subprocess.run([*COMMAND, "--unlock"], cwd=folder, stdout=log, stderr=log, check=True)
            return False


def results(folder: Path) -> dict[Path, bytes]:
    patterns = ("results/scores.tsv", "results/translations/*/*/*.txt", "work/models/*/model.safetensors")
    return {path.relative_to(folder): path.read_bytes() for pattern in patterns for path in folder.glob(pattern)}


def redone(folder: Path) -> list[str]:
    """The jobs that Snakemake saw finish more than once."""
    finished = Counter[str]()
    for log in folder.glob(".snakemake/log/*.snakemake.log"):
        text = log.read_text()
        jobs = {number: name for name, number in re.findall(r"log: (.*)\n\s+jobid: (\d+)", text)}
        finished.update(jobs[number] for number in re.findall(r"Finished jobid: (\d+)", text) if number in jobs)
    assert finished, "the logs name no finished job"
    return [name for name, count in finished.items() if count > 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, kills = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as work:
        start = time.monotonic()
        run(unbroken := Path(work, "unbroken"), None)
        longest = 3 + 3 * (time.monotonic() - start) / options.kills
        while kills < options.kills:  # a run that ends too soon is followed by another
            folder = Path(work, f"after {kills} kills")
            while not run(folder, chance.uniform(0.5, longest) if kills < options.kills else None):
                kills += 1
            if results(folder) != results(unbroken) or redone(folder):
                sys.exit(f"After {kills} kills the results differ, or these were redone: {redone(folder)}")
            print(
                f"After {kills} kills, all {len(results(folder))} files are the same, and no finished job was redone."
            )


if __name__ == "__main__":
    main()
