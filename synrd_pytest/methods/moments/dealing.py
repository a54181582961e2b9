"""Drawing one column so that its table with each earlier column stays near what is expected.

Rows are drawn a batch at a time. A level that has so far been drawn too often in a row's cells gets
a lower chance in that row, and one that has been drawn too seldom a higher one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from synrd_pytest.methods.marginals import Codes
from synrd_pytest.methods.moments.terms import Floats

_BATCHES = 48
_FEWEST_IN_BATCH = 8
_MOST_EARLIER, _MOST_BREAKDOWNS = 40, 3
# A log chance moves by no more than this, so what the model rules out stays ruled out.
_FURTHEST = 4.0


def dealt(
    chances: Floats,
    levels: Codes,
    earlier: Sequence[int],
    breakdowns: Sequence[int],
    rng: np.random.Generator,
) -> Codes:
    """A level for each row. `chances` is rows × levels, and `levels` holds the earlier columns."""
    cells = _cells(levels, earlier[-_MOST_EARLIER:], breakdowns[:_MOST_BREAKDOWNS])
    (rows, tables), count = cells.shape, int(cells.max()) + 1
    size = max(_FEWEST_IN_BATCH, -(-rows // _BATCHES))
    variances = _members(cells, count).T @ (chances * (1 - chances))
    # A surplus counts in standard deviations, but a batch must not make up for it more than once.
    gains = 1 / (np.sqrt(variances + 1) + variances * (tables * size / rows))
    pressure, found = np.zeros_like(gains), np.empty(rows, np.uint8)
    for start in range(0, rows, size):
        members, own = _members(cells[start : start + size], count), chances[start : start + size]
        tilted = own * np.exp(-(members @ pressure).clip(-_FURTHEST, _FURTHEST))
        bounds = tilted.cumsum(axis=1)
        picks = (bounds[:, :-1] <= rng.random((len(own), 1)) * bounds[:, -1:]).sum(axis=1)
        found[start : start + size] = picks
        pressure += gains * (members.T @ ((picks[:, None] == np.arange(own.shape[1])) - own))
    return found


def _cells(levels: Codes, earlier: Sequence[int], breakdowns: Sequence[int]) -> Codes:
    """Rows × tables: each row's cell in each table, numbered through all the tables."""
    singles = [levels[:, at].astype(np.int32) for at in earlier]
    keys = [np.zeros(len(levels), np.int32), *singles]
    for groups in (levels[:, at] for at in breakdowns):
        keys += [key * (int(groups.max()) + 1) + groups for key in singles]
    offsets = np.cumsum([0, *(key.max() + 1 for key in keys[:-1])], dtype=np.int32)
    return np.column_stack(keys) + offsets


def _members(cells: Codes, count: int) -> csr_array:
    """Rows × cells, with a 1 where the row is in the cell."""
    starts = np.arange(0, cells.size + 1, cells.shape[1], dtype=np.int32)
    return csr_array((np.ones(cells.size, np.float32), cells.ravel(), starts), (len(cells), count))
