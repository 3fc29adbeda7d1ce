"""A few segments of a test set, with their cribs and all their translations."""

from pathlib import Path
from typing import Any

import numpy as np

from cribmt.config.outputs import Output
from cribmt.config.systems import HUMAN, SYNTHETIC, WITH_EXAMPLES
from cribmt.corpus.records import write_records
from cribmt.corpus.store import Texts
from cribmt.evaluation.rows import Sample
from cribmt.evaluation.trials import Trial

_COUNT = 5


def _label(output: Output, trial: Trial) -> str:
    several = len({other.mode for other in trial.outputs if other.system == output.system}) > 1
    cribs = ["the memory"] * (several and output.mode in WITH_EXAMPLES)
    cribs += [f"{'human ' * (output.mode in HUMAN)}{output.auxiliary}"] * bool(output.auxiliary)
    return output.system + (f" with {' and '.join(cribs)}" if cribs else "")


def sample_segments(
    *,
    trial: Trial,
    training_text: Path,
    matches: Path | None = None,
    auxiliary: Path | None = None,
    table: Path,
) -> None:
    """Take segments at even steps from the best match to the worst, or through the set. No score has a say."""
    rows, found = trial.rows(), np.load(matches) if matches else None
    if found is not None:
        rows = rows[np.argsort(-found["score"][rows], kind="stable")]
    rows = rows[np.unique((np.arange(_COUNT) * 2 + 1) * len(rows) // (2 * _COUNT))]
    language = next((output.auxiliary for output in trial.outputs if output.mode in SYNTHETIC), None)
    seeds = {output.system: output.seed for output in reversed(trial.outputs)}
    translations, records = trial.translations(rows), []
    for i, (row, source, reference) in enumerate(zip(rows, trial.sources(rows), trial.references(rows), strict=True)):
        lines: list[tuple[Any, str | None, str]] = [("source", None, source)]
        if auxiliary and language:
            lines.append(("auxiliary", language, Texts(auxiliary / language)[row]))
        if found is not None and found["row"][row] >= 0:
            x_m, y_m = (Texts(training_text / code)[found["row"][row]] for code in trial.direction)
            lines += [("example source", f"FMS {found['score'][row]:.2f}", x_m), ("example", None, y_m)]
        lines.append(("reference", None, reference))
        for output, texts in zip(trial.outputs, translations, strict=True):
            if output.seed == seeds[output.system] and (output.mode in HUMAN or output.auxiliary in (None, language)):
                lines.append(("translation", _label(output, trial), texts[i]))
        records += [
            Sample(**trial.key, segment=row + 1, kind=kind, label=label, text=text) for kind, label, text in lines
        ]
    write_records(table, Sample, records)
