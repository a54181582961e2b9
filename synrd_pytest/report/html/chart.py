"""The chart of rates against the budget, in percent of its frame.

The browser scales the frame and not the text, so labels keep their size on any screen.
"""

import math
from typing import NamedTuple

from synrd_pytest.parity.measurements import RATES
from synrd_pytest.report import words
from synrd_pytest.report.grid import Grid
from synrd_pytest.report.series import TITLES, ChartPoint, series_of, shifts, span_of

_COLOURS = 7
# A circle, a square, a diamond, two triangles, and crosses, so that no meaning rests on hue.
_MARKERS = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5 5 0 0 5-5 0z",
    "M0-5 5 4h-10z",
    "M0 5 5-4h-10z",
    "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
)
# The least distance between two labels of the axis, which is room for them on a phone.
_TICK_ROOM = 13


class LineStyle(NamedTuple):
    """How a synthesizer is drawn: a class of the style sheet, and the path of its marker."""

    css: str
    marker: str


class Chart(NamedTuple):
    """Each synthesizer's points, by the panel's title. A rate's place counts from the top."""

    panels: dict[str, dict[str, list[ChartPoint]]]
    styles: dict[str, LineStyle]
    ticks: list[tuple[float, str]]


def chart_of(grid: Grid) -> Chart:
    """Both overall rates against the budget. A control that has one budget is a level line."""
    left, right = span_of(grid)

    def across(x: float) -> float:
        return round(100 * (x - left) / (right - left), 2)

    def placed(point: ChartPoint, shift: float) -> ChartPoint:
        return ChartPoint(across(point.x + shift), *(round(100 * (1 - y), 2) for y in point[1:]))

    panels = {}
    for rate in RATES:
        series = series_of(grid, rate)
        apart = shifts(grid, series)
        panels[TITLES[rate]] = {
            name: [placed(point, apart.get(name, 0.0)) for point in points]
            for name, points in series.items()
        }
    styles = {name: LineStyle(f"bound {grid.role(name)}", "") for name in series}
    for at, name in enumerate(apart):
        styles[name] = LineStyle(f"line{at % _COLOURS}", _MARKERS[at % len(_MARKERS)])
    ticks: list[tuple[float, str]] = []
    for epsilon in grid.epsilons:
        place = across(math.log(epsilon))
        if not ticks or place - ticks[-1][0] >= _TICK_ROOM:
            ticks.append((place, words.budget(epsilon)))
    return Chart(panels, styles, ticks)
