"""The chart of the overall rates against the budget, for a notebook and for the page.

It is made without pyplot, so that it touches no global state.
"""

import io
import math
import warnings
from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synrd_pytest.labels import power_of_e
from synrd_pytest.parity.measurements import RATES, RateName
from synrd_pytest.report import words
from synrd_pytest.report.grid import UNEVEN, Grid
from synrd_pytest.results.document import BINNED, CEILING, FLOOR, Document

# Okabe and Ito's colours. Markers tell the lines apart without them.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX<>*h"
_DASHES = {CEILING: "--", BINNED: "-.", FLOOR: ":"}
_GREY = "#555555"
_CAVEATS = "* Has caveats: see the report."
TITLES = {
    "conclusion_rate": "Conclusion rate: the claim holds",
    "tolerance_rate": "Tolerance rate: statistics within α",
}


class ChartPoint(NamedTuple):
    """A rate and the ends of its interval, at the logarithm `x` of a budget."""

    x: float
    rate: float
    low: float
    high: float


class _NotebookFigure(Figure):
    """A notebook draws a plain Figure only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def parity_figure(document: Document) -> Figure:
    """Both overall rates against the budget, with their intervals, between the controls."""
    return _figure(Grid(document), is_narrow=False)


def parity_svg(grid: Grid) -> str:
    """The same as an element of a page. It is narrow, so that a phone need not shrink its text."""
    image = io.StringIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "synrd", "text.usetex": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser uses its own fonts.
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        _figure(grid, is_narrow=True).savefig(image, format="svg", transparent=True, metadata=blank)
    return image.getvalue()[image.getvalue().index("<svg") :]


def _figure(grid: Grid, *, is_narrow: bool) -> Figure:
    document = grid.document
    size = (4.8, 4 + 0.15 * len(grid.names)) if is_narrow else (11, 3.7)
    figure = _NotebookFigure(figsize=size, layout="constrained")
    panels = figure.subplots(2, 1, sharex=True) if is_narrow else figure.subplots(1, 2, sharey=True)
    lines = {}
    for axes, rate in zip(panels, RATES, strict=True):
        _frame(axes, grid, rate)
        lines = _draw(axes, grid, rate)
    if is_narrow:
        panels[0].set_xlabel("")
    marked = {
        UNEVEN: {run.synthesizer for run in grid.gaps()},
        _CAVEATS: {n for n, each in grid.synthesizers.items() if each["caveats"] and not is_narrow},
    }
    if lines:
        blank = [" "] * len(lines)
        place: Any = "outside lower center" if is_narrow else "outside right center"
        across = 2 if is_narrow and max(len(grid.names[name]) for name in lines) <= 14 else 1
        legend = figure.legend(lines.values(), blank, loc=place, ncols=across, frameon=False)
        # Set afterwards, since Matplotlib drops a label that starts with "_" and typesets "$".
        for text, name in zip(legend.get_texts(), lines, strict=True):
            role = f" ({grid.role(name)})" if name in grid.controls else ""
            signs = "".join(f" {note[0]}" for note, names in marked.items() if name in names)
            label = words.visible(grid.names[name]) + role + signs
            text.set(text=label, parse_math=False, usetex=False)
    # A saved figure travels without its report, so it carries its own cautions.
    notes = [note for note, names in marked.items() if names & lines.keys()]
    if document["partial"]:
        notes.insert(0, "Partial results.")
    if notes and not is_narrow:
        figure.supxlabel("   ".join(notes), fontsize="small", color=_GREY)
    return figure


def _frame(axes: Axes, grid: Grid, rate: RateName) -> None:
    # Budgets are placed by their logarithm on a linear axis, which needs no minor ticks.
    places = [math.log(epsilon) for epsilon in grid.epsilons]
    axes.set_xticks(places, map(_tick, grid.epsilons))
    axes.set(xlim=_span_of(grid), ylim=(-0.03, 1.03), xlabel="privacy budget ε")
    axes.set_title(TITLES[rate], loc="left", fontsize="medium", fontweight="bold")
    axes.tick_params(labelleft=True)
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _tick(epsilon: float) -> str:
    label = words.budget(epsilon)
    return f"{label}\n({epsilon:.2g})" if power_of_e(epsilon) else f"{epsilon:.3g}"


def _draw(axes: Axes, grid: Grid, rate: RateName) -> dict[str, Any]:
    """Draw each synthesizer that has a rate, and return its line."""
    series = _series_of(grid, rate)
    if not series:
        axes.text(0.5, 0.5, "No finding was scored", ha="center", transform=axes.transAxes)
    styles, apart = zip(cycle(_COLOURS), cycle(_MARKERS)), _shifts(grid, series)
    lines = {}
    for name, points in series.items():
        if name in grid.controls:
            lines[name] = _bound(axes, points, _DASHES[grid.controls[name]])
        else:
            lines[name] = _line(axes, points, apart[name], *next(styles))
    return lines


def _bound(axes: Axes, points: list[ChartPoint], dashes: str) -> Any:
    """A control, as a band."""
    x, rates, lows, highs = zip(*points, strict=True)
    axes.fill_between(x, lows, highs, color=_GREY, alpha=0.15, linewidth=0)
    return axes.plot(x, rates, dashes, color=_GREY)[0]


def _line(axes: Axes, points: list[ChartPoint], shift: float, colour: str, marker: str) -> Any:
    x, rates, lows, highs = zip(*points, strict=True)
    shifted = [place + shift for place in x]
    axes.vlines(shifted, lows, highs, color=colour, linewidth=1.2)
    return axes.plot(shifted, rates, color=colour, marker=marker, markersize=5.5)[0]


def _series_of(grid: Grid, rate: RateName) -> dict[str, list[ChartPoint]]:
    """The points of each synthesizer that has a rate. A control's only point is drawn across."""
    series: dict[str, list[ChartPoint]] = {}
    for run in filter(grid.overall.__contains__, grid.runs):
        summary = grid.overall[run]
        if (value := summary[rate]) is not None:
            is_conclusion = rate == "conclusion_rate"
            ends = summary["conclusion_interval" if is_conclusion else "tolerance_interval"]
            low, high = ends or (value, value)
            point = ChartPoint(math.log(run.epsilon), value, min(low, value), max(high, value))
            series.setdefault(run.synthesizer, []).append(point)
    for name, points in series.items():
        if name in grid.controls and len(points) == 1:
            series[name] = [points[0]._replace(x=edge) for edge in _span_of(grid)]
    return series


def _span_of(grid: Grid) -> tuple[float, float]:
    """The ends of the budgets' axis."""
    places = [math.log(epsilon) for epsilon in grid.epsilons]
    first, last = min(places, default=0), max(places, default=0)
    margin = 0.12 * (last - first) or 0.5
    return first - margin, last + margin


def _shifts(grid: Grid, names: Iterable[str]) -> dict[str, float]:
    """How far to move each synthesizer but the controls, so that no interval hides another."""
    others = [name for name in names if name not in grid.controls]
    left, right = _span_of(grid)
    step = (right - left) * (0.6 if len(grid.epsilons) == 1 else 0.1) / max(len(others), 6)
    return {name: step * (at - (len(others) - 1) / 2) for at, name in enumerate(others)}
