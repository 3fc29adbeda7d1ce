"""The stage that writes the report."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from cribmt.corpus.records import read_records
from cribmt.evaluation.rows import ScoreRow
from cribmt.report import analyses, provenance
from cribmt.report.plots import Plot
from cribmt.report.samples import sample_cards
from cribmt.report.scores import score_tables
from cribmt.report.study import Study
from cribmt.report.tables import Table
from cribmt.report.verdict import answer, cautions


def _inline(plot: Plot) -> Markup:
    """Matplotlib has escaped the text. The prologue goes, and the ids, which every plot numbers alike."""
    svg = re.sub(r"<metadata>.*?</metadata>", "", plot.svg[plot.svg.index("<svg") :], flags=re.DOTALL)
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg))


def write_report(*, study: Study, page: Path, summary: Path, figures: Path, latex: Path) -> None:
    """Write the page, its plots as SVG, its tables as LaTeX, and the scores as plain text."""
    scores, warnings = list(score_tables(study)), list(cautions(study))
    sections: dict[str, Sequence[Plot | Table]] = {
        "Scores": scores,
        "Examples": list(analyses.example_blocks(study)),
        "Auxiliary sentences": list(analyses.auxiliary_blocks(study)),
        "Words": list(analyses.word_blocks(study)),
        "Attention": list(analyses.attention_blocks(study)),
        "Training": list(provenance.training_blocks(study)),
        "Data and time": list(provenance.record_blocks(study)),
    }
    figures.mkdir(parents=True, exist_ok=True)
    latex.mkdir(parents=True, exist_ok=True)
    for block in (block for blocks in sections.values() for block in blocks):
        if isinstance(block, Plot):
            (figures / f"{block.name}.svg").write_text(block.svg, "utf-8")
        else:
            (latex / f"{block.name}.tex").write_text(block.latex(), "utf-8")

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    html = environment.from_string((files("cribmt.report") / "page.html").read_text("utf-8")).render(
        answer=answer(study),
        cautions=warnings,
        sections={title: blocks for title, blocks in sections.items() if blocks},
        samples=list(sample_cards(study)),
        signatures=dict.fromkeys(
            f"{row.metric}, {row.target}: {row.signature}" for row in read_records([study.scores], ScoreRow)
        ),
        libreoffice=any(corpus.download for corpus in study.config.corpora.values()),
        config=study.config.model_dump_json(indent=2),
        inline=_inline,
    )
    page.write_text(html, "utf-8")
    parts = [
        *(f"{table.caption}\n{table.plain()}" for table in scores),
        "\n".join([answer(study), *warnings]),
    ]
    summary.write_text("\n\n".join([*parts, f"Report: {page.resolve()}\n"]), "utf-8")
