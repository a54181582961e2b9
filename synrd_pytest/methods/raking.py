"""Weights that give a pool of rows the wanted counts in each column, and rows drawn by them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from synrd_pytest.methods.marginals import Codes, Table

_ROUNDS = 30
# Half steps settle between noisy counts that contradict each other, where whole ones would swing.
_STEP = 0.5
_TOLERANCE = 1e-3
# Raking stops before the weights leave less than this share of the pool's worth.
_LEAST_WORTH = 0.05
_SORTED_COLUMNS = 8


def shares_of(codes: Codes, sizes: Sequence[int]) -> list[Table]:
    """The share of each code in each column."""
    pairs = zip(codes.T, sizes, strict=True)
    return [np.bincount(column, minlength=size) / len(codes) for column, size in pairs]


def worth(weights: Table) -> float:
    """The number of evenly weighted rows that would be as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def raked(codes: Codes, weights: Table, targets: Sequence[Table]) -> Table:
    """Weights near the given ones, summing to 1, under which each column has its target shares."""
    weights = weights / weights.sum()
    least_worth, one_row = _LEAST_WORTH * worth(weights), 1 / len(codes)
    for _ in range(_ROUNDS):
        before, gap = weights, 0.0
        for column, target in zip(codes.T, targets, strict=True):
            shares = np.bincount(column, weights, len(target))
            gap = max(gap, abs(shares - target).sum() / 2)
            weights = weights * (((target + one_row) / (shares + one_row)) ** _STEP).take(column)
            weights /= weights.sum()
        if worth(weights) < least_worth:
            return before
        if gap < _TOLERANCE:
            break
    return weights


def chosen_evenly(
    codes: Codes, weights: Table, rows: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """The positions of some rows, in random order. Each comes about as often as its weight says."""
    # Like rows lie together, so that the rounding errors of a group cancel.
    order = np.lexsort([rng.random(len(codes)), *codes.T[:_SORTED_COLUMNS][::-1]])
    bounds = weights[order].cumsum()
    points = (np.arange(rows) + rng.random()) * (bounds[-1] / rows)
    return rng.permutation(order[np.searchsorted(bounds[:-1], points, side="right")])
