"""Trains Transformer-Tiny (Wu et al. 2021) on Multi30k en-de through the workflow, and scores it as published.

Usage: python benchmarks/multi30k.py FOLDER [--test]

Without --test only the validation set is scored. The data are those of github.com/multi30k/dataset (Elliott
et al. 2016), in $CRIBMT_DATA/multi30k.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from sacrebleu import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from cribmt.corpus.lines import read_lines, write_lines

from shared import DATA, ROOT

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--test", action="store_true")
parser.add_argument("--cores", type=int, default=1)
options = parser.parse_args()

# The published figure is for lowercased, normalised and tokenised text.
for language in ("en", "de"):
    normalizer, tokenizer = MosesPunctNormalizer(language), MosesTokenizer(language)
    for part in ("train", "val"):
        if not (path := options.folder / f"{part}.{language}").exists():
            lines = read_lines(DATA / "multi30k" / path.name)
            write_lines(path, (" ".join(tokenizer.tokenize(normalizer.normalize(line.lower()))) for line in lines))

tests = {"val": "val.{lang}"} | ({"test2016": f"{DATA}/multi30k/test2016.lc.norm.tok.{{lang}}"} if options.test else {})
config = {
    "corpora": {"multi30k": {"train": "train.{lang}", "dev": "val.{lang}"}}
    | {name: {"test": path} for name, path in tests.items()},
    "sources": ["en"],
    "targets": ["de"],
    "systems": ["bilingual"],
    "subwords": {"size": 6000, "placeholders": False},
    "model": {
        "width": 128,
        "feed_forward": 256,
        "heads": 4,
        "encoder_layers": 4,
        "decoder_layers": 4,
        "dropout": 0.2,
    },
    "training": {"epochs": 36, "batch_tokens": 2048, "weight_decay": 0.2},
    "decoding": {"beam": 5},
    "threads": options.cores,
}
(options.folder / "config.yaml").write_text(json.dumps(config))
workflow = ["--snakefile", ROOT / "Snakefile", "--directory", options.folder, "--cores", str(options.cores)]
subprocess.run([sys.executable, "-m", "snakemake", "translate", *workflow], check=True)
for name, path in tests.items():
    translation = options.folder / f"results/translations/bilingual/{name}.en-de/single.txt"
    references = list(read_lines(options.folder / path.format(lang="de")))
    print(name, BLEU(tokenize="none", force=True).corpus_score(list(read_lines(translation)), [references]))
