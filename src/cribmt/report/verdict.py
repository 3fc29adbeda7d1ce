"""The answer that a report opens with, and what should temper it."""

import math
from collections.abc import Iterator

from cribmt.evaluation.rows import SIGNIFICANT, Overlap, Standing
from cribmt.report.study import PIVOT, Study, TrainedModel
from cribmt.report.tables import grouped

# Still learning: the last epoch lowered the dev perplexity by more than this share.
_STILL_LEARNING = 0.02


def overall(study: Study, test_set: str | None = None) -> list[Standing]:
    """The standings on a test set, by default the first: over all its directions, if it has several."""
    standings = study.rows("standings", Standing)
    rows = [row for row in standings if row.test_set == (test_set or standings[0].test_set)]
    return [row for row in rows if (row.source, row.target) == (rows[-1].source, rows[-1].target)]


def p_text(p: float | None) -> str:
    return "–" if p is None else f"{p:.3f}"


def answer(study: Study) -> str:
    rows = overall(study)
    baseline, best = rows[0], next(row for row in rows if row.rank == "best")
    name, other = study.label(best.system, best.mode), study.label(baseline.system, baseline.mode)
    scope = f"{best.source}→{best.target}" if best.source else "averaged over its directions"
    score = f"{best.bleu:.1f} BLEU on {best.test_set} ({scope})"
    if len(rows) == 1:
        return f"{name} scores {score}, with a 95% interval of {best.ci_low:.1f} to {best.ci_high:.1f}."
    if best is baseline:
        second = max(rows[1:], key=lambda row: row.bleu)
        lead = f"{-second.gain:.1f} above {study.label(second.system, second.mode)}"
        return f"Keep the baseline, {name}: it scores {score}, {lead} ({_sureness(second.p_best)})."
    lead = f"{best.gain:.1f} above {other} ({_sureness(best.p_baseline)})"
    if baseline.rank == "tied":
        return f"Nothing clearly beats the baseline: the best, {name}, scores {score}, {lead}."
    ties = [study.label(row.system, row.mode) for row in rows if row.rank == "tied"]
    return f"Use {name}: it scores {score}, {lead}" + (f", and ties with {', '.join(ties)}." if ties else ".")


def _sureness(p: float | None) -> str:
    return f"p = {p_text(p)}, {'significant' if p is not None and p < SIGNIFICANT else 'not significant'}"


def _undertrained(model: TrainedModel) -> bool:
    losses = [epoch.dev_loss for epoch in model.epochs if epoch.dev_loss is not None]
    return len(losses) == 1 or (len(losses) > 1 and math.exp(losses[-1] - min(losses[:-1])) < 1 - _STILL_LEARNING)


def cautions(study: Study) -> Iterator[str]:
    if learning := [model.label for model in study.models if _undertrained(model)]:
        who = "all models" if len(learning) == len(study.models) > 1 else "; ".join(learning)
        yield f"Undertrained, and still improving in the last epoch: {who}. Raise training.epochs."
    rows, untrained = (
        overall(study),
        {system.name for system in study.config.systems if system.trains == "nothing"},
    )
    for match in (row for row in rows if row.system in untrained):
        if losers := [study.label(r.system, r.mode) for r in rows if r.bleu < match.bleu and r.system not in untrained]:
            copying = f"{match.system}, which only copies from the memory ({match.bleu:.1f} BLEU)"
            yield f"Worse than {copying}: {', '.join(losers)}."
    for name, parts in grouped(study.rows("overlap", Overlap), lambda row: row.test_set):
        if seen := sum(row.seen for row in parts):
            yield (
                f"{seen:,} of the {sum(row.segments for row in parts):,} sources of {name} are in the training text, "
                f"which flatters its scores. scores.tsv has the rest as {name}:unseen."
            )
    recipes = [model.recipe for model in study.models if model.systems != (PIVOT,)]
    if len({(recipe.architecture, recipe.training) for recipe in recipes}) > 1:
        yield "The systems differ in size or training budget. The table of models shows how."
