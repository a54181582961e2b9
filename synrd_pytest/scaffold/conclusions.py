"""What an example finding asserts: bounds that hold on the table, with room to spare."""

import math

import pandas as pd

from synrd_pytest.scaffold.code import literal, tidy, unit_of
from synrd_pytest.scaffold.examples import Example
from synrd_pytest.study.units import Unit

# An association of this many standard errors stays above two of them when rows are resampled.
_CLEAR = 5
_POSSIBLE = {"share": (0, 1), "correlation": (-1, 1)}


def conclusion_of(example: Example, table: pd.DataFrame, unit: Unit | None) -> str:
    """The condition to assert: the sign of a clear association, and otherwise a band."""
    value, se = example.estimate(table)
    se = se * _widening(table, unit) if math.isfinite(se) else 0
    name = example.statistic
    margin = 1.5 * max(3 * se, example.alpha)
    step = unit_of(margin / 2)
    if example.kind != "DESCRIPTIVE" and abs(value) > max(_CLEAR * se, example.alpha):
        least = max(2 * se, example.alpha / 2)
        least = tidy(math.floor(least / unit_of(least)) * unit_of(least))
        return f"{name} > {literal(least)}" if value > 0 else f"{name} < {literal(-least)}"
    low = tidy(math.floor((value - margin) / step) * step)
    high = tidy(math.ceil((value + margin) / step) * step)
    # A bound that the statistic cannot pass would say nothing.
    lowest, highest = _POSSIBLE.get(example.name, (-math.inf, math.inf))
    if high >= highest:
        return f"{name} > {literal(max(low, lowest))}"
    if low <= lowest:
        return f"{name} < {literal(high)}"
    return f"{literal(low)} < {name} < {literal(high)}"


def _widening(table: pd.DataFrame, unit: Unit | None) -> float:
    """The most by which people with several rows can widen a standard error."""
    if unit is None:
        return 1
    return math.sqrt((table[unit.id].value_counts() ** 2).sum() / len(table))
