"""Figures, made without pyplot so that they touch no global state."""

import io
import math
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synrd_pytest.labels import power_of_e
from synrd_pytest.parity.measurements import RATES, RateName
from synrd_pytest.report import words
from synrd_pytest.report.grid import UNEVEN, Grid
from synrd_pytest.report.series import TITLES, ChartPoint, series_of, shifts, span_of
from synrd_pytest.results.document import BINNED, CEILING, FLOOR, Document

# Okabe and Ito's colours. Markers tell the lines apart without them.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX<>*h"
_DASHES = {CEILING: "--", BINNED: "-.", FLOOR: ":"}
_GREY = "#555555"
_CAVEATS = "* Has caveats: see the report."


class _NotebookFigure(Figure):
    """A notebook draws a plain Figure only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def parity_figure(document: Document) -> Figure:
    """Both overall rates against the budget, with their intervals, between the controls."""
    grid = Grid(document)
    figure = _NotebookFigure(figsize=(11, 3.7), layout="constrained")
    lines = {}
    for axes, rate in zip(figure.subplots(1, 2, sharey=True), RATES, strict=True):
        _frame(axes, grid, rate)
        lines = _draw(axes, grid, rate)
    marked = {
        UNEVEN: {run.synthesizer for run in grid.gaps()},
        _CAVEATS: {each["synthesizer"] for each in document["synthesizers"] if each["caveats"]},
    }
    if lines:
        blank = [" "] * len(lines)
        legend = figure.legend(lines.values(), blank, loc="outside right center", frameon=False)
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
    if notes:
        figure.supxlabel("   ".join(notes), fontsize="small", color=_GREY)
    return figure


def _frame(axes: Axes, grid: Grid, rate: RateName) -> None:
    # Budgets are placed by their logarithm on a linear axis, which needs no minor ticks.
    places = [math.log(epsilon) for epsilon in grid.epsilons]
    axes.set_xticks(places, map(_tick, grid.epsilons))
    axes.set(xlim=span_of(grid), ylim=(-0.03, 1.03), xlabel="privacy budget ε")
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
    series = series_of(grid, rate)
    if not series:
        axes.text(0.5, 0.5, "No finding was scored", ha="center", transform=axes.transAxes)
    styles, apart = zip(cycle(_COLOURS), cycle(_MARKERS)), shifts(grid, series)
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
