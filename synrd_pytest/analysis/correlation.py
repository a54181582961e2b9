"""Correlations between two columns."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from synrd_pytest.analysis.columns import Array, Column, complete_rows, numbers, weights_of
from synrd_pytest.analysis.stand_ins import accepts_stand_ins
from synrd_pytest.analysis.survey import design_of, independent_variance
from synrd_pytest.errors import SynrdError


@dataclass(frozen=True)
class Correlation:
    """A coefficient, its two-sided p-value, and the number of rows that have both columns.

    `se` is the linearised error of Pearson's coefficient, and NaN for Spearman's.

    >>> pearson([1, 2, 3, None], [1, 3, 2, 4]).n
    3
    """

    r: float
    p: float
    n: int
    se: float = field(default=math.nan, compare=False)


@accepts_stand_ins
def pearson(
    x: Column,
    y: Column,
    *,
    weights: Column | None = None,
    strata: Column | None = None,
    clusters: Column | None = None,
) -> Correlation:
    """Pearson's correlation. With weights, strata or clusters, `p` follows from `r` and `se`.

    >>> round(pearson([1, 2, 3], [1, 3, 2]).r, 2)
    0.5
    """
    rows, used = complete_rows(x=x, y=y, weights=weights, strata=strata, clusters=clusters)
    xs, ys, weight = numbers(rows["x"], "x"), numbers(rows["y"], "y"), weights_of(rows)
    counted = slice(None) if weight is None else weight > 0
    count = _checked_count(xs[counted], ys[counted])
    r, influence = _r_and_influence(xs, ys, weight)
    if design := design_of(strata, clusters, used, weight):
        se, df = design.standard_error(influence), design.df
    else:
        se, df = math.sqrt(independent_variance(influence, weight)), count - 1
    if design is None and weight is None:
        return Correlation(*_classical(xs, ys), count, se)
    p = float(2 * special.stdtr(df, -abs(r) / se)) if se else 0.0
    return Correlation(r, p, count, se)


@accepts_stand_ins
def spearman(x: Column, y: Column) -> Correlation:
    """Spearman's correlation: Pearson's between the ranks, with ties given their mean rank.

    Ordered categories and dates are ranked in their order.

    >>> round(spearman([1, 2, 3], [1, 10, 1000]).r, 2)
    1.0
    """
    from scipy.stats import rankdata

    rows, _ = complete_rows(x=x, y=y)
    xs, ys = (rankdata(_sortable(values, role)) for role, values in rows.items())
    count = _checked_count(xs, ys)
    return Correlation(*_classical(xs, ys), count)


def _sortable(values: Array, role: str) -> Array:
    if isinstance(values, pd.Categorical):
        return values.codes
    return values.astype(np.int64) if values.dtype.kind == "M" else numbers(values, role)


def _checked_count(x: Array, y: Array) -> int:
    if len(x) < 3:
        raise SynrdError("a correlation needs at least three rows")
    if x.min() == x.max() or y.min() == y.max():
        raise SynrdError("a constant column has no correlation")
    return len(x)


def _r_and_influence(x: Array, y: Array, weights: Array | None) -> tuple[float, Array]:
    shares = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    x, y = x - shares @ x, y - shares @ y
    x, y = x / np.sqrt(shares @ x**2), y / np.sqrt(shares @ y**2)
    r = float(shares @ (x * y))
    return r, shares * (x * y - r * (x**2 + y**2) / 2)


def _classical(x: Array, y: Array) -> tuple[float, float]:
    # Imported on first use: scipy.stats is slow to load, and collecting findings does not need it.
    from scipy.stats import pearsonr

    r, p = pearsonr(x, y)
    return float(r), float(p)
