"""`crib` without each of its parts, on the dev set, after a run of examples/crib/en-de.yaml.

python benchmarks/ablations.py RUN_FOLDER [--updates N]
"""

import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np

from cribmt.config.base import Direction
from cribmt.config.feeds import Feed
from cribmt.config.models import Decoding, Recipe
from cribmt.config.schema import Scoring
from cribmt.corpus.store import ColumnWriter, Ragged, Texts
from cribmt.decoding.engine import Engine
from cribmt.evaluation.scores import Scorer
from cribmt.model.copying import CopyHead
from cribmt.model.inputs import Segments
from cribmt.text.marks import MARKED, Kind
from cribmt.training.loop import train_model

DIRECTION = Direction("en", "de")
# The last three lack the plain loss too, which halves their time.
ABLATIONS = ["nothing", "plain loss", "marks", "example", "copy head"]


def cribs_without(part, rows):
    rows = Ragged(rows.values.copy(), rows.offsets)
    tokens = rows.values.view(MARKED)
    kinds = tokens["kind"]
    if part == "marks":  # a subword still shows whether it is the source's, the example's or a phrase's
        kinds[:], tokens["grade"], tokens["link"] = kinds // 4 * 4, 0, 0
    if part == "example":
        kept, source = (kinds < Kind.KEPT) | (kinds > Kind.UNLINKED), (kinds > Kind.PLAIN) & (kinds < Kind.KEPT)
        kinds[source], tokens["grade"][source] = Kind.NEW, 0
        return Ragged(rows.values[kept], np.append(0, kept.cumsum())[rows.offsets])
    return rows


def dev_bleu(work, part, updates, folder):
    feeds = {}
    for name, pairs in (("train", work / "pairs/train.en-de.npy"), ("dev", None)):
        (marked,) = work.glob(f"sets/{name}/retrieval/*/en-de.marked/marked")
        with ColumnWriter(folder / name / "marked", np.int64) as writer:
            writer.extend(cribs_without(part, Ragged.open(marked)))
        feeds[name] = Feed(direction=DIRECTION, ids=work / f"sets/{name}/ids", pairs=pairs, examples=folder / name)
    recipe = Recipe(
        directions=[DIRECTION],
        architecture={"dropout": 0},
        training={"epochs": 2, "max_updates": updates},
        fusion={"example": "marked"},
        plain_loss=part == "nothing",
    )
    files = {name: folder / name for name in ("checkpoints", "tensorboard", "model", "history")}
    sets = {name: [feed] for name, feed in feeds.items()}
    train_model(recipe=recipe, subwords=work / "subwords", checkpoint_minutes=10, threads=1, **sets, **files)
    engine = Engine(files["model"], work / "subwords", Decoding(precision="bf16"), 1)
    sources, references = (list(Texts(work / "sets/dev/text" / language)) for language in DIRECTION)
    translations = engine.translate(Segments.open(feeds["dev"]), DIRECTION, sources)
    return Scorer(references, "de", Scoring()).bleu([translations])[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--updates", type=int, help="stop each training early")
    options = parser.parse_args()
    for part in ABLATIONS:
        headless = mock.patch.multiple(CopyHead, forward=lambda *_: None, recall=lambda *_: 0)
        with tempfile.TemporaryDirectory() as folder, headless if part == "copy head" else nullcontext():
            print(
                f"without {part}: {dev_bleu(options.run / 'work', part, options.updates, Path(folder)):.1f}", flush=True
            )


if __name__ == "__main__":
    main()
