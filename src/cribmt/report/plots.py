"""Plots as SVG. Their text stays text, so that the viewer shapes Devanagari and finds fonts for Chinese."""

import io
import warnings
from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import matplotlib
from matplotlib import figure
from matplotlib.ticker import MaxNLocator

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "cribmt",
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")

# Anchored at their ends, labels line up even if the viewer's font is not the one that was measured.
_UPRIGHT: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
_MARKERS = "osD^v<>pP*"


class Plot(NamedTuple):
    name: str
    caption: str
    svg: str


def _svg(sheet: figure.Figure) -> str:
    text = io.StringIO()
    sheet.savefig(text, format="svg", bbox_inches="tight", pad_inches=0.25, metadata={"Date": None})
    return text.getvalue()


def lines(series: Mapping[str, Mapping[Any, float]], x: str, y: str, order: Sequence[str] = ()) -> str:
    """One line for each series, over numbers or over the labels in `order`."""
    sheet = figure.Figure((7.5, 3.4))
    axes = sheet.subplots()
    for i, (label, points) in enumerate(series.items()):
        places = sorted((order.index(key) if order else key, value) for key, value in points.items())
        axes.plot(*zip(*places, strict=True), marker=_MARKERS[(i + i // 10) % 10], markersize=3.5, label=label)
    if order:
        axes.set_xticks(range(len(order)), order)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=x, ylabel=y)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(sheet)


def heat(
    values: Sequence[Sequence[float]],
    rows: Sequence[str],
    columns: Sequence[str],
    x: str,
    y: str,
    *,
    signed: bool,
    borders: Sequence[int] = (),
) -> str:
    """Signed values are written in their cells. `borders` are the columns at which a new sentence starts."""
    cell = 0.45 if signed else 0.2
    sheet = figure.Figure((cell * len(columns), cell * len(rows)))
    axes = sheet.add_axes((0, 0, 1, 1))
    # A tenth of a BLEU point should look like nothing, even where it is the largest gain.
    limit = max(float(signed), *(abs(value) for row in values for value in row if not isnan(value)))
    axes.pcolormesh(values, cmap="RdBu" if signed else "Blues", vmin=-2 * limit * signed, vmax=limit * (1 + signed))
    axes.set_xticks([i + 0.5 for i in range(len(columns))], columns, **({} if signed else _UPRIGHT))
    axes.set_yticks([i + 0.5 for i in range(len(rows))], rows)
    axes.invert_yaxis()
    axes.set_xlabel(x, labelpad=12)
    axes.set_ylabel(y, labelpad=12)
    for border in borders:
        axes.axvline(border, color="black", linewidth=1)
    for i, row in enumerate(values if signed else ()):
        for j, value in enumerate(row):
            axes.text(j + 0.5, i + 0.5, "" if isnan(value) else f"{value:+.1f}", ha="center", va="center")
    return _svg(sheet)
