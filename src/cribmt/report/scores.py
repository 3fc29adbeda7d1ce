"""The tables of scores."""

from collections.abc import Iterator

from cribmt.corpus.records import read_records
from cribmt.evaluation.rows import ScoreRow, Standing
from cribmt.report.study import Study
from cribmt.report.tables import Cell, Table, means
from cribmt.report.verdict import overall, p_text


def _bleu(row: Standing) -> Cell:
    return Cell(f"{row.bleu:.1f}" + ("" if row.seed_sd is None else f" ± {row.seed_sd:.1f}"), row.rank)


def score_tables(study: Study) -> Iterator[Table]:
    """For each test set its overall scores and, if it has several directions, BLEU in each."""
    standings = study.rows("standings", Standing)
    chrf = means(
        (row for row in read_records([study.scores], ScoreRow) if row.metric == "chrf"),
        lambda row: (study.label(row.system, row.mode), row.test_set, row.score),
    )
    for test_set in dict.fromkeys(row.test_set for row in standings):
        rows = []
        for row in overall(study, test_set):
            label = study.label(row.system, row.mode)
            gain = "baseline" if row.p_baseline is None else f"{row.gain:+.1f}"
            rest = (
                f"{row.ci_low:.1f}–{row.ci_high:.1f}",
                gain,
                p_text(row.p_baseline),
                f"{chrf[label][test_set]:.1f}",
            )
            rows.append([Cell(label), _bleu(row), *map(Cell, rest)])
        scope = f"{row.source}→{row.target}" if row.source else "average over directions"
        yield Table(
            f"scores.{test_set}",
            f"{test_set}, {scope}",
            ["System", "BLEU", "95% interval", "Gain", "p", "chrF"],
            rows,
        )

        cells: dict[str, dict[str, Cell]] = {}
        for row in standings:
            if row.test_set == test_set and row.source:
                cells.setdefault(study.label(row.system, row.mode), {})[f"{row.source}→{row.target}"] = _bleu(row)
        if len(columns := list(dict.fromkeys(column for found in cells.values() for column in found))) > 1:
            rows = [
                [Cell(label), *(found.get(column, Cell("–")) for column in columns)] for label, found in cells.items()
            ]
            yield Table(f"directions.{test_set}", f"{test_set}, BLEU by direction", ["System", *columns], rows)
