"""Runs each contender in a process of its own, for its peak memory, and in its own environment if it needs one."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from benchmarks.shared import ROOT

WORK = ROOT / ".tools" / "speed"
Table = tuple[str, list[dict[str, str]]]
# Every contender gets the allocator's settings that the workflow gives its jobs.
_ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": "1073741824",
    "MALLOC_MMAP_THRESHOLD_": "1073741824",
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",  # fairseq loads only checkpoints that were made here
    "PYTHONPATH": f"{ROOT}:{ROOT / 'src'}",
}


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float


class Figure(NamedTuple):
    value: float
    megabytes: float
    note: str = ""


def run(*command: object, text: str = "", folder: Path = WORK, **variables: str) -> Finished:
    folder.mkdir(parents=True, exist_ok=True)
    WORK.joinpath("input").write_text(text)
    with WORK.joinpath("input").open() as given, WORK.joinpath("output").open("w+") as log:
        environment, start = os.environ | _ENVIRONMENT | variables, time.perf_counter()
        # A child's peak memory would start at this process's, so a small one stands between.
        timed = [sys.executable, "-S", Path(__file__).with_name("peak.py"), *command]
        failed = subprocess.call([*map(str, timed)], stdin=given, stdout=log, stderr=log, cwd=folder, env=environment)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if failed:
        sys.exit(f"{output[-3000:]}\n{command[0]} failed")
    return Finished(output, seconds, float(output.split()[-1]))


def measured(
    function: Callable[..., tuple[float, str]], *arguments: Any, prefix: Path | None = None, **variables: str
) -> Figure:
    """Calls a function that returns its figure and a note. `prefix` is the environment to do so in."""
    name = f"{function.__module__}:{function.__name__}"
    python = prefix / "bin" / "python" if prefix else sys.executable
    done = run(python, "-m", __name__, name, json.dumps(arguments, default=str), **variables)
    value, note = json.loads(done.output.rpartition("RESULT ")[2].partition("\n")[0])
    return Figure(value, done.megabytes, note)


def medians(one_round: Callable[[], dict[str, Figure]]) -> dict[str, Figure]:
    """Of three rounds, since a timing lasts only seconds."""
    rounds, figures = [one_round() for _ in range(3)], {}
    for name in rounds[0]:
        low, median, high = sorted(found[name] for found in rounds)
        figures[name] = median._replace(note=f"{low.value:,.0f} to {high.value:,.0f}; {median.note}")
    return figures


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compared(title: str, unit: str, figures: dict[str, Figure]) -> Table:
    """The first is ours. For seconds less is better, and for any other unit more."""
    ours = next(iter(figures.values())).value
    return title, [
        {
            "": name,
            unit: f"{value:,.0f}" if value >= 100 else f"{value:.3g}",
            "first is faster by": f"{value / ours if unit == 'seconds' else ours / value:.2f}×",
            "peak MB": f"{megabytes:,.0f}",
            "note": note,
        }
        for name, (value, megabytes, note) in figures.items()
    ]


def conda_environment(name: str) -> Path:
    prefix, tool = ROOT / ".tools" / "peers" / name, shutil.which("micromamba") or shutil.which("conda")
    if not (prefix / "bin" / "python").exists():
        if not tool:
            sys.exit(f"{name} needs micromamba or conda on the PATH")
        run(tool, "env", "create", "--yes", "--prefix", prefix, "--file", ROOT / "envs" / f"{name}.yaml")
    return prefix


def pip_environment(name: str, requirements: Sequence[str]) -> Path:
    prefix = ROOT / ".tools" / "peers" / name
    if not (prefix / "bin" / name).exists():
        run(sys.executable, "-m", "venv", prefix)
        run(prefix / "bin" / "pip", "install", *requirements)
    return prefix


if __name__ == "__main__":
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")  # as cribmt's command sets it
    print("RESULT", json.dumps(resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))), flush=True)
