"""Times each stage beside its peers, on the same data and threads. docs/performance.md has the method.

python -m benchmarks.speed [ROW…] [--threads 2]
"""

import argparse
import os
from importlib import import_module

from tabulate import tabulate

ROWS = {
    "training": "training:throughput",
    "learning": "training:time_to_bleu",
    "search": "decoding:search",
    "synthesis": "decoding:synthesis",
    "crib": "decoding:crib",
    "retrieval": "retrieval:retrieval",
    "cleaning": "cleaning:cleaning",
    "start": "start:start_up",
}
ON_REQUEST = {"gpu": "gpu:gpu", "scaling": "scaling:scaling"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (the default); gpu, scaling")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if unknown := {*options.rows} - {*ROWS, *ON_REQUEST}:
        parser.error(f"no such row: {min(unknown)}")
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    for name in options.rows or ROWS:
        module, function = (ROWS | ON_REQUEST)[name].split(":")
        for title, rows in getattr(import_module(f"benchmarks.speed.{module}"), function)(options.threads):
            print(f"\n{title}\n{tabulate(rows, 'keys', 'github', disable_numparse=True)}", flush=True)


main()
