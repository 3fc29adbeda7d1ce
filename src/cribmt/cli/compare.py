"""cribmt compare"""

import json
from argparse import Namespace

from pydantic import TypeAdapter, ValidationError
from tabulate import tabulate

from cribmt.config.base import Language
from cribmt.config.schema import Scoring, explain
from cribmt.corpus.lines import read_lines
from cribmt.errors import CribmtError
from cribmt.evaluation.scores import Scorer


def run(options: Namespace) -> None:
    try:
        TypeAdapter(Language).validate_python(options.to.lower())
        settings = Scoring(lowercase=options.lowercase, tokenized=options.tokenized, resamples=options.resamples)
    except ValidationError as error:
        raise CribmtError(explain(error)) from None
    references = list(read_lines(options.ref))
    if not any(map(str.strip, references)):
        raise CribmtError(f"{options.ref} has no text")
    paths = [options.baseline, *options.systems]
    systems = [list(read_lines(path)) for path in paths]
    for path, lines in zip(paths, systems, strict=True):
        if len(lines) != len(references):
            raise CribmtError(f"{path} has {len(lines):,} lines, but {options.ref} has {len(references):,}")
    results = Scorer(references, options.to, settings).compare(systems)
    rows = [
        {"system": str(path), **score._asdict()}
        for path, scores in zip(paths, results, strict=True)
        for score in scores
    ]
    for row in rows:
        del row["signature"]
    if options.json:
        print(json.dumps(rows, indent=2, ensure_ascii=False))
        return
    print(
        tabulate(
            rows,
            "keys",
            floatfmt=("", "", ".3f", ".2f", ".2f", ".4f"),
            missingval="baseline",
            disable_numparse=[0],
        )
    )
    print("", *(f"{score.metric}: {score.signature}" for score in results[0]), sep="\n")
