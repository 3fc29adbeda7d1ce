"""The aligner's error rate on gold links, beside thot's fast_align trained on the same text.

Usage: python benchmarks/alignment.py

Each aligner learns from the gold set's own sentences, without their links, and from LibreOffice's help and
interface strings, NTREX and Multi30k where those have the pair. The gold sets are those gathered by Dou and
Neubig 2021, in $CRIBMT_DATA/word-alignment.
"""

import os
import re
import time
from contextlib import suppress

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from tabulate import tabulate
from thot.alignment import FastAlignModel, SymmetrizationHeuristic, SymmetrizedAligner

from cribmt.corpus.lines import read_lines
from cribmt.corpus.read import read_segments
from cribmt.corpus.store import Ragged
from cribmt.errors import CribmtError
from cribmt.memory.align import Aligner
from cribmt.text.words import lowercased_words, word_hashes

from shared import DATA

EXTRA = ("libreoffice/help.tsv.xz", "libreoffice/ui.tsv.xz", "ntrex/test.{lang}", "multi30k/train.{lang}")


def ours(pairs, tested):
    source, target = (Ragged.of([word_hashes(pair[side]) for pair in pairs], np.int64) for side in (0, 1))
    aligner = Aligner.train(source, target, np.arange(len(pairs)))
    return [aligner.links(source[i], target[i]) for i in range(tested)]


def thot(pairs, tested):
    models = FastAlignModel(), FastAlignModel()
    for model, order in zip(models, (1, -1), strict=True):
        for pair in pairs:
            model.add_sentence_pair(*pair[::order])
        model.start_training()
        for _ in range(4):
            model.train()
        model.end_training()
    aligner = SymmetrizedAligner(*models)
    aligner.heuristic = SymmetrizationHeuristic.GROW_DIAG_FINAL_AND
    return [links.to_numpy() for _, links in aligner.get_best_alignments(*zip(*pairs[:tested], strict=True))]


def error_rate(matrices, gold):
    """Och and Ney 2003: 1 − (|A ∩ S| + |A ∩ P|) / (|A| + |S|)"""
    found = {(row, i + 1, j + 1) for row, links in enumerate(matrices) for i, j in np.argwhere(links).tolist()}
    links = [(row, *link) for row, line in enumerate(gold) for link in re.findall(r"(\d+)([-p])(\d+)", line)]
    sure = {(row, int(i), int(j)) for row, i, kind, j in links if kind == "-"}
    possible = {(row, int(i), int(j)) for row, i, _, j in links}
    return 100 * (1 - (len(found & sure) + len(found & possible)) / (len(found) + len(sure)))


ours([(["a"], ["b"])], 1)  # compiles the kernels, or loads them
results = []
for languages in (("en", "fr"), ("ro", "en"), ("ja", "en"), ("zh", "en")):
    stem = DATA / "word-alignment" / "".join(languages)
    gold = list(read_lines(stem.with_suffix(".gold")))
    pairs = [
        [side.lower().split() for side in line.split(" ||| ")] for line in read_lines(stem.with_suffix(".src-tgt"))
    ]
    for pattern in EXTRA:
        with suppress(CribmtError):  # the corpus lacks one of the languages
            for segment in read_segments([str(DATA / pattern)], languages):
                pair = [list(lowercased_words(segment.get(code, ""), code)) for code in languages]
                if all(0 < len(side) <= 100 for side in pair):
                    pairs.append(pair)
    results.append(["-".join(languages), len(gold), len(pairs)])
    for aligner in (ours, thot):
        start = time.process_time()
        results[-1] += [error_rate(aligner(pairs, len(gold)), gold), time.process_time() - start]
print(tabulate(results, ["pair", "gold", "trained on", "AER", "CPU s", "thot AER", "thot CPU s"], floatfmt=".1f"))
