"""Correlations between two columns."""

from dataclasses import dataclass

from synrd_pytest.analysis.columns import Array, Column, complete_rows, numbers
from synrd_pytest.errors import SynrdError


@dataclass(frozen=True)
class Correlation:
    """A coefficient, its two-sided p-value, and the number of rows that have both columns."""

    r: float
    p: float
    n: int


def pearson(x: Column, y: Column) -> Correlation:
    """Pearson's correlation."""
    return _correlate(*_pair(x, y))


def spearman(x: Column, y: Column) -> Correlation:
    """Spearman's correlation: Pearson's between the ranks, with ties given their mean rank."""
    from scipy.stats import rankdata

    return _correlate(*map(rankdata, _pair(x, y)))


def _pair(x: Column, y: Column) -> list[Array]:
    pair = [numbers(values, role) for role, values in complete_rows(x=x, y=y).items()]
    if len(pair[0]) < 3:
        raise SynrdError("a correlation needs at least three rows")
    if any(values.min() == values.max() for values in pair):
        raise SynrdError("a constant column has no correlation")
    return pair


def _correlate(x: Array, y: Array) -> Correlation:
    # Imported on first use: scipy.stats is slow to load, and collecting findings does not need it.
    from scipy.stats import pearsonr

    r, p = pearsonr(x, y)
    return Correlation(float(r), float(p), len(x))
