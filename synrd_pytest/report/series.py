"""The overall rates against the budget, as the figure and the page's chart draw them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from synrd_pytest.parity.measurements import RateName
from synrd_pytest.report.grid import Grid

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


def series_of(grid: Grid, rate: RateName) -> dict[str, list[ChartPoint]]:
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
            series[name] = [points[0]._replace(x=edge) for edge in span_of(grid)]
    return series


def span_of(grid: Grid) -> tuple[float, float]:
    """The ends of the budgets' axis."""
    places = [math.log(epsilon) for epsilon in grid.epsilons]
    first, last = min(places, default=0), max(places, default=0)
    margin = 0.12 * (last - first) or 0.5
    return first - margin, last + margin


def shifts(grid: Grid, names: Iterable[str]) -> dict[str, float]:
    """How far to move each synthesizer but the controls, so that no interval hides another."""
    others = [name for name in names if name not in grid.controls]
    left, right = span_of(grid)
    step = (right - left) * (0.6 if len(grid.epsilons) == 1 else 0.1) / max(len(others), 6)
    return {name: step * (at - (len(others) - 1) / 2) for at, name in enumerate(others)}
