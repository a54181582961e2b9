"""Means, shares and the gaps between groups."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synrd_pytest.analysis.columns import Array, Column, complete_rows, flags, numbers, weights_of
from synrd_pytest.errors import SynrdError


@dataclass(frozen=True)
class Gap:
    """The means and sizes of groups 1 and 0, and the unpooled standard error of `diff`."""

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


def mean(values: Column, *, weights: Column | None = None) -> float:
    """The mean of a column, which for booleans is a share."""
    rows = complete_rows(values=values, weights=weights)
    return _mean(numbers(rows["values"], "values"), weights_of(rows))


def group_means(values: Column, by: Column, *, weights: Column | None = None) -> pd.Series:
    """The mean at each value of `by` that occurs. Look one up with `.loc[value]`."""
    rows = complete_rows(values=values, by=by, weights=weights)
    floats, weight = numbers(rows["values"], "values"), weights_of(rows)
    codes, groups = pd.factorize(rows["by"], sort=True)
    totals = np.bincount(codes, floats if weight is None else floats * weight)
    sizes = np.bincount(codes, weight)
    return pd.Series(totals / np.where(sizes > 0, sizes, np.nan), index=groups)


def gap(values: Column, by: Column, *, weights: Column | None = None) -> Gap:
    """Compare the mean where `by` is 1 (or true) with the mean where it is 0.

    The standard error is Welch's, or with weights its linearised form for sampling weights.
    """
    rows = complete_rows(values=values, by=by, weights=weights)
    floats, weight = numbers(rows["values"], "values"), weights_of(rows)
    ones = flags(rows["by"], "by")
    count = int(ones.sum())
    if count in (0, len(ones)):
        raise SynrdError(f"a gap needs two groups, but no row is in group {int(count == 0)}")
    (mean1, variance1), (mean0, variance0) = (
        _mean_and_variance(floats[group], None if weight is None else weight[group])
        for group in (ones, ~ones)
    )
    return Gap(mean1, mean0, math.sqrt(variance1 + variance0), count, len(ones) - count)


def _mean(values: Array, weights: Array | None) -> float:
    if weights is not None and not weights.any():
        raise SynrdError("every weight in a group is zero")
    return float(np.average(values, weights=weights))


def _mean_and_variance(values: Array, weights: Array | None) -> tuple[float, float]:
    """A mean and its sampling variance."""
    centre = _mean(values, weights)
    count = len(values) if weights is None else int(np.count_nonzero(weights))
    pulls = (values - centre) * (1 / count if weights is None else weights / weights.sum())
    return centre, float(pulls @ pulls) * count / (count - 1) if count > 1 else math.nan
