"""`crib` with memories that it was not trained with, and by FMS band, after a run of examples/crib/en-de.yaml.

python benchmarks/memories.py RUN_FOLDER [--test]
"""

import argparse
from pathlib import Path

import numpy as np
from tabulate import tabulate

from cribmt import Translator
from cribmt.config.schema import Scoring
from cribmt.corpus.lines import read_lines
from cribmt.corpus.read import read_segments
from cribmt.corpus.split import split_keys
from cribmt.evaluation.scores import Scorer

from shared import DATA

BANDS = {"all": (0, 2), "under 0.4": (0, 0.4), "0.4 to 0.7": (0.4, 0.7), "0.7 and up": (0.7, 2)}


def pairs(pattern):
    segments = read_segments([str(DATA / pattern)], ["en", "de"])
    return [(segment["en"], segment["de"]) for segment in segments if {"en", "de"} <= segment.keys()]


def interface(part):
    """A thousand strings that neither the help nor the rest of the interface has, and that rest."""
    strings, sides = pairs("libreoffice/ui.tsv.xz"), {}
    for side, language in enumerate(("en", "de")):
        sides[language] = split_keys(pair[side] for pair in strings)
    keys, firsts = np.unique(sides["en"], return_index=True)
    new = firsts[(keys >= 0) & ~np.isin(keys, split_keys(read_lines(DATA / "help-en-de/train.en")))]
    rows = {"test": new[:1000], "dev": new[1000:2000]}[part]
    leaks = np.any([np.isin(found, found[rows]) for found in sides.values()], axis=0)
    return [strings[row] for row in rows], [strings[row] for row in np.flatnonzero(~leaks)]


def translate(folder, segments, memory=None, own=False):
    translator = Translator.load(folder, own_memory=own, threads=1)
    for pair in memory or ():
        translator.add(*pair)
    return translator.translate([source for source, _ in segments])


def show(title, segments, systems, rows=None):
    """BLEU, and the p-value of each system's difference from the first."""
    rows = range(len(segments)) if rows is None else rows
    scorer = Scorer([segments[row][1] for row in rows], "de", Scoring())
    scores = scorer.compare([[lines[row] for row in rows] for lines in systems.values()])
    table = [(name, bleu.score, bleu.p_value) for name, (bleu, _) in zip(systems, scores, strict=True)]
    print(f"\n{title}, {len(rows)} segments\n{tabulate(table, ['', 'BLEU', 'p'], floatfmt=('', '.1f', '.3f'))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--test", action="store_true", help="score the test sets, not the dev sets")
    options = parser.parse_args()
    part, models = "test" if options.test else "dev", options.run / "results/models"

    segments, memory = interface(part)
    systems = {
        "crib, interface memory": translate(models / "crib", segments, memory),
        "crib, both memories": translate(models / "crib", segments, memory, own=True),
        "crib, its own memory": translate(models / "crib", segments, own=True),
        "crib, no memory": translate(models / "crib", segments),
        "match, interface memory": translate(models / "match", segments, memory),
    }
    show("Interface strings", segments, systems)

    matcher = Translator.load(models / "match", own_memory=False)
    for pair in memory:
        matcher.add(*pair)
    matches = [found.match for found in matcher.explain([source for source, _ in segments])]
    near = [row for row, match in enumerate(matches) if match and match.score >= 0.6]
    corrected = translate(models / "crib", segments, [matches[row][:2] for row in near], own=True)
    systems = {"before": systems["crib, its own memory"], "after its neighbour is added": corrected}
    show("Interface strings with a neighbour of FMS 0.6 or more", segments, systems, near)

    segments, captions = pairs(f"help-en-de/{part}.{{lang}}"), pairs("multi30k/train.{lang}")
    bilingual = translate(models / "bilingual", segments)
    systems = {
        "bilingual": bilingual,
        "crib, Multi30k as memory": translate(models / "crib", segments, captions),
        "crib, no memory": translate(models / "crib", segments),
        "crib, its own memory and Multi30k": translate(models / "crib", segments, captions, own=True),
    }
    show("Help", segments, systems)

    matched = Translator.load(models / "match").explain([source for source, _ in segments])
    scores = np.array([found.match.score if found.match else 0 for found in matched])
    systems = {"crib": translate(models / "crib", segments, own=True), "bilingual": bilingual}
    systems["match"] = [found.text for found in matched]
    for name, (low, high) in BANDS.items():
        show(f"Help, FMS {name}", segments, systems, np.flatnonzero((scores >= low) & (scores < high)))


if __name__ == "__main__":
    main()
