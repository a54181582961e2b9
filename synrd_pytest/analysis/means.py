"""Means, shares and the gaps between groups."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synrd_pytest.analysis.columns import (
    Array,
    Column,
    complete_rows,
    flags,
    levels_of,
    numbers,
    weights_of,
)
from synrd_pytest.analysis.stand_ins import accepts_stand_ins
from synrd_pytest.analysis.survey import design_of, independent_variance
from synrd_pytest.errors import SynrdError


class Mean(float):
    """A number that also has a standard error, `se`.

    >>> found = mean([1, 3])
    >>> found, found.se
    (2.0, 1.0)
    """

    se: float


@dataclass(frozen=True)
class Gap:
    """The means and sizes of groups 1 and 0, and the unpooled standard error of `diff`.

    >>> found = gap([3, 5, 1, 3], by=[1, 1, 0, 0])
    >>> found.mean1, found.mean0, found.ratio
    (4.0, 2.0, 2.0)
    """

    mean1: float
    mean0: float
    se: float
    n1: int
    n0: int

    @property
    def diff(self) -> float:
        """`mean1` minus `mean0`."""
        return self.mean1 - self.mean0

    @property
    def ratio(self) -> float:
        """`mean1` over `mean0`."""
        return self.mean1 / self.mean0 if self.mean0 else math.nan


@accepts_stand_ins
def mean(
    values: Column,
    *,
    weights: Column | None = None,
    strata: Column | None = None,
    clusters: Column | None = None,
) -> Mean:
    """The mean of a column, which for booleans is a share. Its `se` follows any survey design.

    >>> mean([1, 4], weights=[2, 1])
    2.0
    >>> mean([0, 0, 1, 1], clusters=["a", "a", "b", "b"]).se
    0.5
    """
    rows, used = complete_rows(values=values, weights=weights, strata=strata, clusters=clusters)
    weight = weights_of(rows)
    centre, influence = _mean_and_influence(numbers(rows["values"], "values"), weight)
    found = Mean(centre)
    if design := design_of(strata, clusters, used, weight):
        found.se = design.standard_error(influence)
    else:
        found.se = math.sqrt(independent_variance(influence, weight))
    return found


@accepts_stand_ins
def group_means(values: Column, by: Column, *, weights: Column | None = None) -> pd.Series:
    """The mean at each value of `by` that occurs. Look one up with `.loc[value]`.

    >>> group_means([1, 3, 8], by=["a", "a", "b"]).to_dict()
    {'a': 2.0, 'b': 8.0}
    """
    rows, _ = complete_rows(values=values, by=by, weights=weights)
    floats, weight = numbers(rows["values"], "values"), weights_of(rows)
    codes, groups = levels_of(rows["by"])
    totals = np.bincount(codes, floats if weight is None else floats * weight)
    sizes = np.bincount(codes, weight)
    return pd.Series(totals / np.where(sizes > 0, sizes, np.nan), index=groups)


@accepts_stand_ins
def gap(
    values: Column,
    by: Column,
    *,
    weights: Column | None = None,
    strata: Column | None = None,
    clusters: Column | None = None,
) -> Gap:
    """Compare the mean where `by` is 1 (or true) with the mean where it is 0.

    The standard error is Welch's, or follows the survey design if there are weights, strata or
    clusters.

    >>> gap([3, 5, 1, 3], by=[1, 1, 0, 0]).diff
    2.0
    """
    rows, used = complete_rows(
        values=values, by=by, weights=weights, strata=strata, clusters=clusters
    )
    floats, weight = numbers(rows["values"], "values"), weights_of(rows)
    ones = flags(rows["by"], "by")
    count = int(ones.sum())
    if count in (0, len(ones)):
        raise SynrdError(f"a gap needs two groups, but no row is in group {int(count == 0)}")
    weight1, weight0 = (None, None) if weight is None else (weight[ones], weight[~ones])
    mean1, influence1 = _mean_and_influence(floats[ones], weight1)
    mean0, influence0 = _mean_and_influence(floats[~ones], weight0)
    if design := design_of(strata, clusters, used, weight):
        influence = np.empty(len(ones))
        influence[ones], influence[~ones] = influence1, -influence0
        se = design.standard_error(influence)
    else:
        se = math.sqrt(
            independent_variance(influence1, weight1) + independent_variance(influence0, weight0)
        )
    return Gap(mean1, mean0, se, count, len(ones) - count)


def _mean_and_influence(values: Array, weights: Array | None) -> tuple[float, Array]:
    """A mean, and each row's pull on it."""
    if weights is not None and not weights.any():
        raise SynrdError("every weight in a group is zero")
    centre = float(np.average(values, weights=weights))
    shares = 1 / len(values) if weights is None else weights / weights.sum()
    return centre, (values - centre) * shares
