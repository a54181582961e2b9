"""Columns' noisy shares, brought to agree wherever a constraint says that they count one group.

If marital status is missing just for those under 15, then the two columns measure the same number.
The one missing code has less noise than the sum of fifteen ages, so it corrects them.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import bmat, csr_array
from scipy.sparse.csgraph import connected_components

from synrd_pytest.methods.constraints import Allowed
from synrd_pytest.methods.marginals import Table

# Every code is taken to have the same noise, unless its share is so small that it cannot.
_SMALL_SHARE = 0.002
_MOST_EQUATIONS = 1_000


def reconciled(shares: Sequence[Table], tables: Sequence[Allowed]) -> list[Table]:
    """The nearest shares, by least squares, under which each such group has one size."""
    starts = np.cumsum([0, *map(len, shares)])
    equations = [row for table in tables for row in _equations(table, starts)][:_MOST_EQUATIONS]
    if not equations:
        return list(shares)
    # Each column's shares must still add up to what they did.
    totals = np.eye(len(shares)).repeat(np.diff(starts), axis=1)
    matrix, flat = np.vstack([equations, totals]), np.concatenate(shares)
    gaps = np.concatenate([np.array(equations) @ flat, np.zeros(len(shares))])
    moves = matrix * (flat / (flat + _SMALL_SHARE))
    flat = (flat - np.linalg.lstsq(moves @ matrix.T, gaps, rcond=None)[0] @ moves).clip(0)
    return [each / each.sum() for each in np.split(flat, starts[1:-1])]


def _equations(table: Allowed, starts: NDArray[np.intp]) -> Iterator[Table]:
    """For each group of codes that only go together: its share in one column less the other."""
    if len(table.columns) != 2:
        return
    cells = csr_array(table.cells)
    count, groups = connected_components(bmat([[None, cells], [cells.T, None]]))
    first, second = (np.arange(starts[at], starts[at + 1]) for at in table.columns)
    signs = np.repeat([1.0, -1.0], table.cells.shape)
    for group in range(1, count):
        row = np.zeros(starts[-1])
        row[np.concatenate([first, second])] = signs * (groups == group)
        yield row
