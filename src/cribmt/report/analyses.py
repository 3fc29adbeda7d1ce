"""The analyses as plots and tables. Figures are averaged over seeds, auxiliaries and directions."""

from collections import Counter
from collections.abc import Iterator
from math import nan

from cribmt.evaluation import rows as kinds
from cribmt.report import plots
from cribmt.report.plots import Plot
from cribmt.report.study import Study
from cribmt.report.tables import Table, columns_of, grouped, means
from cribmt.report.verdict import p_text

Blocks = Iterator[Plot | Table]


def _test_set(row: kinds.Place) -> str:
    return row.test_set


def example_blocks(study: Study) -> Blocks:
    for name, scores in grouped(study.rows("fms_bleu", kinds.FmsBleu), _test_set):
        grid = means(scores, lambda row: (study.label(row.system, row.mode), row.fms, row.bleu))
        caption = f"{name}: BLEU by the example's fuzzy match score"
        yield Plot(f"fms_bleu.{name}", caption, plots.lines(grid, "FMS", "BLEU", sorted(columns_of(grid))))
        sizes = Counter[str]()
        for (_, _, fms), count in {(row.source, row.target, row.fms): row.segments for row in scores}.items():
            sizes[fms] += count
        lines = ([fms, sizes[fms], *(row.get(fms) for row in grid.values())] for fms in sorted(sizes, reverse=True))
        yield Table.of(f"fms_bleu.{name}", caption, ["FMS", "Segments", *grid], lines)
    for name, reuse in grouped(study.rows("reuse", kinds.Reuse), _test_set):
        grid = means(reuse, lambda row: (study.label(row.system, row.mode), row.fms, row.f1))
        caption = f"{name}: F1 of the words reused from the example"
        yield Plot(f"reuse.{name}", caption, plots.lines(grid, "FMS", "F1", sorted(columns_of(grid))))
    for name, noise in grouped(study.rows("noise", kinds.Noise), _test_set):
        bins = [
            *sorted(grouped(noise, lambda row: row.fms), key=lambda group: group[0], reverse=True),
            ("all", noise),
        ]
        fields = ("matched", "noisy", "matched_after", "noisy_after")
        yield Table.of(
            f"noise.{name}",
            f"{name}: the examples' words that the reference has (matched) and lacks (noisy)",
            ["FMS", "Matched", "Noisy", "Matched, after masking", "Noisy, after masking"],
            ([fms, *(sum(getattr(row, field) for row in found) for field in fields)] for fms, found in bins),
        )


def auxiliary_blocks(study: Study) -> Blocks:
    for name, gains in grouped(
        study.rows("auxiliary_gain", kinds.AuxiliaryGain), lambda row: f"{row.system}.{row.test_set}"
    ):
        grid = means(gains, lambda row: (row.auxiliary, f"{row.source}→{row.target}", row.gain))
        grid, columns = dict(sorted(grid.items())), sorted(columns_of(grid))
        caption = f"{gains[0].test_set}: BLEU that {gains[0].system} gains from each auxiliary, over single mode"
        if len(grid) < 3:
            yield Table.of_grid(f"auxiliary_gain.{name}", caption, "Auxiliary", grid)
        else:
            values = [[row.get(column, nan) for column in columns] for row in grid.values()]
            svg = plots.heat(values, list(grid), columns, "Direction", "Auxiliary", signed=True)
            yield Plot(f"auxiliary_gain.{name}", caption, svg)
    if correlations := study.rows("correlations", kinds.Correlation):
        yield Table.of(
            "correlations",
            "Spearman's correlation of that gain with features of the direction",
            ["System", "Test set", "Feature", "Directions", "ρ", "p"],
            (
                [
                    row.system,
                    row.test_set,
                    row.feature,
                    row.directions,
                    row.spearman and f"{row.spearman:.2f}",
                    p_text(row.p_value),
                ]
                for row in correlations
            ),
            labels=3,
        )
    for name, masked in grouped(study.rows("robustness", kinds.Robustness), _test_set):

        def entry(row: kinds.Robustness) -> tuple[str, str, float]:
            origin = f", auxiliary from the {row.auxiliary_from} source" if row.auxiliary_from else ""
            return study.label(row.system, row.mode) + origin, f"{row.masked:.0%} masked", row.change

        yield Table.of_grid(
            f"robustness.{name}",
            f"{name}: change in BLEU when source words are masked",
            "System",
            means(masked, entry),
        )


def word_blocks(study: Study) -> Blocks:
    for name, words in grouped(study.rows("word_f1", kinds.WordF1), _test_set):
        grid = means(words, lambda row: (study.label(row.system, row.mode), row.frequency, row.f1))
        order = [label for label in kinds.FREQUENCY_BINS if label in columns_of(grid)]
        caption = f"{name}: word F1 by the word's count in the training targets"
        yield Plot(f"word_f1.{name}", caption, plots.lines(grid, "Count", "F1", order))
    for name, senses in grouped(study.rows("senses", kinds.Senses), _test_set):
        entries = [
            (study.label(row.system, row.mode), column, value)
            for row in senses
            for column, value in (("Coverage", row.coverage), ("Precision", row.precision))
        ]
        caption = f"{name}: ambiguous words. Coverage counts wrong senses too; precision is the share that are right"
        yield Table.of_grid(f"senses.{name}", caption, "System", means(entries, lambda entry: entry))


def attention_blocks(study: Study) -> Blocks:
    for system, cells in grouped(study.rows("attention", kinds.Attention), lambda row: row.system):
        steps = {row.step: row.output for row in cells}
        keys = {(row.sentence, row.position): row.subword for row in cells}
        weights = {(row.step, row.sentence, row.position): row.weight for row in cells}
        values = [[weights[step, *key] for key in keys] for step in steps]
        borders = [i for i, (_, position) in enumerate(keys) if i and not position]
        sentences, first = " | ".join(dict.fromkeys(sentence for sentence, _ in keys)), cells[0]
        place = f"{first.test_set}, line {first.segment} ({first.source}→{first.target})"
        caption = f"{system}: the last layer's attention on {place}"
        svg = plots.heat(
            values,
            list(steps.values()),
            list(keys.values()),
            sentences,
            "translation",
            signed=False,
            borders=borders,
        )
        yield Plot(f"attention.{system}", caption, svg)
